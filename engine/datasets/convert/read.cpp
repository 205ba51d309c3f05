#include "engine/datasets/convert/read.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/convert/missing_marks.hpp"
#include "engine/device/memory.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/traverse.hpp"

#include <fmt/format.h>

#include <cstring>

namespace h5prism::datasets {
namespace {

/// The caller needs the rest of its GPU, and larger tiles are no quicker.
constexpr std::uint64_t kLargestGpuReadBytes = 256 << 20;

/// Converting turns every NaN into the usual one, so those that stand for missing values are put back. Both
/// tensors are on the host, and `values` is row-major without gaps.
void restoreMissing(const Tensor& target, const ConstTensor& values, std::uint64_t mark) {
    const bool isDouble = target.dtype() == DType::Float64;
    if ((!isDouble && target.dtype() != DType::Float32) || countMarked(values, mark) == 0) return;
    const std::uint64_t missing = isDouble ? kMissingDoubleBits : kMissingFloatBits;
    const std::size_t valueBytes = byteSize(values.dtype());
    forEachLine(static_cast<std::byte*>(target.data), byteStrides(target.descriptor),
                static_cast<const std::byte*>(values.data), byteStrides(values.descriptor), values.extents(),
                [&](std::byte* to, const std::byte* from, Loop line) {
                    for (std::int64_t step = 0; step < line.extent; ++step) {
                        if (isMarked(mark, from + step * line.in, valueBytes))
                            std::memcpy(to + step * line.out, &missing, isDouble ? 8 : 4);
                    }
                });
}

LossReport convertTiles(const stream::Pass& pass, const stream::Array& array, const Tensor& target,
                        const ops::ConversionOptions& options, device::Stream& stream) {
    stream::TilePlan plan{.inputs = {array}};
    if (pass.device().isGpu())
        plan.tiles = array.chunks().joinedInRows(std::min(kLargestGpuReadBytes, pass.memory()) /
                                                 byteSize(array.dtype()));
    const MissingMark mark = array.missingMark();
    return pass.gather(plan, [&](stream::PassTile& tile) {
        const Tensor into = target.sliced(tile.box());
        const ConstTensor values = tile.read();
        LossReport loss = ops::convertAndReport(into, values, stream, options);
        if (mark && !into.device.isGpu()) restoreMissing(into, values, *mark);
        loss.place(tile.box(), array.extents());
        return loss;
    });
}

/// `stream` belongs to the target's device.
LossReport readConverting(const stream::Array& array, const Tensor& target,
                          const ops::ConversionOptions& options, device::Stream& stream, const Job& job) {
    if (target.dtype() == DType::Bit) { // A tile need not start at a byte.
        device::OwnedTensor bytes(target.device, DType::UInt8, target.extents());
        const LossReport loss =
            readConverting(array, bytes.view(), {.part = options.part, .bitsAsBytes = true}, stream, job);
        ops::convert(target, bytes.view(), stream);
        stream.synchronize();
        return loss;
    }
    if (target.dtype() == array.dtype() && target.descriptor.isDense() && !options.part &&
        !options.bitsAsBytes) {
        stream::readInto(array, target, job);
        return {};
    }
    LossReport loss;
    stream::Pass::run({.device = target.device}, job, [&](const stream::Pass& pass) {
        loss = convertTiles(pass, array, target, options, stream);
    });
    return loss;
}

/// The row-major index of the first missing value, or kNowhere.
std::uint64_t findMissing(const stream::Array& exact, const Job& job) {
    struct First {
        std::uint64_t at = kNowhere;

        void merge(const First& other) { at = std::min(at, other.at); }
    };
    const MissingMark mark = exact.missingMark();
    const std::size_t size = byteSize(exact.dtype());
    const auto search = [&](stream::PassTile& tile) {
        const ConstTensor values = tile.read();
        if (countMarked(values, *mark) == 0) return First{};
        std::uint64_t index = 0;
        while (!isMarked(mark, static_cast<const std::byte*>(values.data) + index * size, size)) ++index;
        return First{indexInWhole(index, tile.box(), exact.extents())};
    };
    return stream::Pass(job).gather({.inputs = {exact}, .visits = stream::Visits::Many}, search).at;
}

void requireNoneMissing(const stream::Array& array, DType target, const Job& job) {
    const std::uint64_t missing = findMissing(array.withExactIntegers(), job.quiet());
    if (missing == kNowhere) return;
    throw Error(Status::ValueOutOfRange,
                fmt::format("The value of {} at {} is missing, which {} cannot express", array.name(),
                            formatCoordinates(unravel(missing, array.extents())), dtypeName(target)),
                Remedy::Saturate);
}

/// Integers that may be missing come as floats or with a mark. The target's type decides which is right.
stream::Array presentedFor(DType target, const stream::Array& array, const ConversionRules& rules,
                           const Job& job) {
    if (!array.missingMark() || !isInteger(array.valueType())) return array;
    // As a float, the mark would pass for a measured number.
    if (!isInteger(target)) return stream::withNeutral(array, stream::MissingAs::Nan);
    // Floats hold all but 64-bit integers exactly.
    if (isInteger(array.dtype()) || !isWideInteger(array.valueType())) return array;
    if (!rules.saturate) requireNoneMissing(array, target, job);
    return stream::withNeutral(array, stream::MissingAs::Zero);
}

} // namespace

TensorDescriptor detail::layoutInMemory(const stream::Array& array, DType dtype) {
    TensorDescriptor layout = TensorDescriptor::rowMajor(dtype, array.extents());
    if (layout.spanBytes() <= usableHostMemory()) return layout;
    throw Error(Status::AllocationFailed,
                fmt::format("{} takes {} as {}, which is more than the memory", array.name(),
                            formatBytes(layout.spanBytes()), dtypeName(dtype)));
}

LossReport read(const stream::Array& array, const Tensor& target, const ConversionRules& rules,
                const Job& job) {
    device::Stream stream(target.device);
    return read(array, target, stream, rules, job);
}

LossReport read(const stream::Array& array, const Tensor& target, device::Stream& stream,
                const ConversionRules& rules, const Job& job) {
    requireSameExtents(array.extents(), target.extents(), "The tensor for " + array.name());
    rules.requirePart(array.name(), array.dtype(), target.dtype());
    stream.synchronize();
    device::Stream cpu;
    const stream::Array values = presentedFor(target.dtype(), array, rules, job);
    const LossReport loss =
        readConverting(values, target, {.part = rules.part}, target.device.isGpu() ? stream : cpu, job);
    // A missing value is one of those that did not fit, but deserves its own words.
    if (loss.clamped != 0 && !rules.saturate && values.missingMark() && !isInteger(values.dtype()) &&
        isInteger(target.dtype()))
        requireNoneMissing(values, target.dtype(), job);
    rules.requireAllowed(loss, array.name(), array.extents(), target.dtype());
    return loss;
}

} // namespace h5prism::datasets
