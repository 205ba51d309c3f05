#include "engine/ops/measure/dense_tiles.hpp"

#include "engine/device/stream.hpp"

#include <algorithm>
#include <utility>

namespace h5prism::ops {
namespace {

constexpr std::uint64_t kGpuScratchElements = 1U << 23;

} // namespace

Tiling cutIntoDenseTiles(const Extents& extents, Device device, bool needsScratch) {
    if (!device.isGpu()) return tileInRows(extents, 1U << 15);
    // The upper limit lets a kernel count in 32 bits.
    return tileInRows(extents, needsScratch ? kGpuScratchElements : 1U << 31);
}

std::uint64_t scratchBytesOnGpu(std::uint64_t elements, std::uint64_t bytesEach) {
    return std::min(elements, kGpuScratchElements) * bytesEach;
}

DenseTileReader::DenseTileReader(TensorDescriptor layout, DType dtype, ConversionOptions options)
    : layout_(std::move(layout)), dtype_(dtype), options_(options) {}

Mark DenseTileReader::converted(const MissingMark& mark) const {
    if (!mark || isComplex(layout_.dtype()) || isComplex(dtype_)) return {};
    if (layout_.dtype() == dtype_) return {true, *mark};
    Mark result{true};
    convert({TensorDescriptor::rowMajor(dtype_, {}), &result.bits},
            {TensorDescriptor::rowMajor(layout_.dtype(), {}), &*mark});
    return result;
}

std::uint64_t DenseTileReader::scratchBytes(const Tiling& tiles) const {
    return needsScratch() ? roundUp(elementCount(tiles.tileExtents()) * byteSize(dtype_), 256) : 0;
}

const void* DenseTileReader::read(const void* data, const Box& tile, void* scratch,
                                  device::Stream& stream) const {
    const ConstTensor values = ConstTensor{layout_, data, stream.device()}.sliced(tile);
    if (!needsScratch()) return values.data;
    convert({TensorDescriptor::rowMajor(dtype_, tile.extents), scratch, stream.device()}, values, stream,
            options_);
    return scratch;
}

} // namespace h5prism::ops
