#include "engine/ops/stats/value_reader.hpp"

#include <algorithm>
#include <limits>

namespace h5prism::ops::stats {
namespace {

TileLayout layOut(const TensorDescriptor& values, const DenseTileReader& reader, Device device) {
    const Tiling tiles = cutIntoDenseTiles(values.extents(), device, reader.needsScratch());
    return {tiles, reader.scratchBytes(tiles), values.size() * byteSize(values.dtype())};
}

} // namespace

DType workingType(DType dtype) {
    if (isWideInteger(dtype)) return dtype;
    return fitsFloat32(dtype) && !isComplex(dtype) ? DType::Float32 : DType::Float64;
}

bool givesIntegers(DType dtype) { return isInteger(dtype) && !isComplex(dtype); }

Ruler rulerFor(DType dtype) {
    if (isWideInteger(dtype)) return {dtype == DType::Int64 ? Ruler::Kind::Int64 : Ruler::Kind::UInt64};
    if (givesIntegers(dtype)) return {Ruler::Kind::Float, 0, 52};
    if (workingType(dtype) == DType::Float32) return {Ruler::Kind::Float, -149, 23};
    return {Ruler::Kind::Float, -1074, 52};
}

ValueReader::ValueReader(const TensorDescriptor& values, const Sampling& sampling, Device device)
    : reader_(values, workingType(values.dtype()),
              {.part = isComplex(values.dtype()) ? std::optional(sampling.part) : std::nullopt}),
      layout_(layOut(values, reader_, device)),
      pattern_{.dtype = reader_.dtype(),
               .ruler = rulerFor(values.dtype()),
               .mark = reader_.converted(sampling.mark)} {
    pattern_.visit([&]<class T>(const T* /*data*/) {
        const auto keyOf = [](long double limit) {
            using Limits = std::numeric_limits<T>;
            return Ruler::keyOf(
                static_cast<T>(std::clamp<long double>(limit, Limits::lowest(), Limits::max())));
        };
        pattern_.lowKey = keyOf(sampling.low);
        pattern_.highKey = keyOf(sampling.high);
    });
    // Among floats the mark is a NaN, which is not finite.
    pattern_.isSieved = (sampling.mark && isInteger(values.dtype())) || std::isfinite(sampling.low) ||
                        std::isfinite(sampling.high);
}

Values ValueReader::read(const void* data, const DenseTile& tile, device::Stream& stream) const {
    Values values = pattern_;
    values.data = reader_.read(data, tile.box, tile.scratch, stream);
    values.start = tile.start;
    values.count = static_cast<std::uint32_t>(tile.count);
    return values;
}

} // namespace h5prism::ops::stats
