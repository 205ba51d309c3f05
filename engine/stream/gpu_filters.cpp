#include "engine/stream/gpu_filters.hpp"

#include "engine/decode/tasks.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

using decode::Filter;
using Kind = Filter::Kind;

bool isElementSize(unsigned bytes) { return bytes != 0 && bytes <= decode::kMaxElementBytes; }

std::optional<Filter> bitshuffle(unsigned elementBytes, std::uint64_t blockElements, unsigned codec) {
    constexpr unsigned kLz4 = 2;
    if (!isElementSize(elementBytes) || (codec != 0 && codec != kLz4)) return std::nullopt;
    if (blockElements == 0) blockElements = decode::defaultBitshuffleElements(elementBytes);
    if (blockElements % 8 != 0 || blockElements * elementBytes > decode::kMaxChunkBytes) return std::nullopt;
    return Filter{codec == kLz4 ? Kind::BitshuffleLz4 : Kind::Bitshuffle, elementBytes,
                  static_cast<std::uint32_t>(blockElements * elementBytes)};
}

std::optional<Filter> gpuFilter(const hdf5::FilterStep& step) {
    constexpr unsigned kBloscLz4 = 1;
    constexpr unsigned kBloscLz4Hc = 2;
    const auto parameter = [&](std::size_t index) {
        return index < step.parameters.size() ? step.parameters[index] : 0;
    };
    switch (step.id) {
    case hdf5::kDeflateFilter: return Filter{Kind::Deflate};
    case hdf5::kFletcher32Filter: return Filter{Kind::Fletcher32};
    case hdf5::kLz4Filter: return Filter{Kind::Lz4, 1, parameter(0)};
    case hdf5::kBitshuffleFilter: return bitshuffle(parameter(2), parameter(3), parameter(4));
    case hdf5::kShuffleFilter:
        if (!isElementSize(parameter(0))) return std::nullopt;
        return Filter{Kind::Shuffle, parameter(0)};
    case hdf5::kBloscFilter:
        if (parameter(6) != kBloscLz4 && parameter(6) != kBloscLz4Hc) return std::nullopt;
        return Filter{Kind::BloscLz4};
    case hdf5::kBitGroomFilter:
    case hdf5::kGranularBitRoundFilter:
    case hdf5::kBitRoundFilter:
    case hdf5::kEarlyBitGroomFilter:
        if (!hdf5::hasOwnDecoder(step)) return std::nullopt;
        return Filter{Kind::Rounding};
    default: return std::nullopt;
    }
}

} // namespace

std::optional<std::vector<Filter>> gpuFilters(const hdf5::Pipeline& pipeline) {
    std::vector<Filter> filters;
    for (const hdf5::FilterStep& step : pipeline) {
        const std::optional<Filter> filter = gpuFilter(step);
        if (!filter) return std::nullopt;
        filters.push_back(*filter);
    }
    if (std::ranges::count_if(filters, &Filter::compresses) > 1) return std::nullopt;
    return filters;
}

} // namespace h5prism::stream
