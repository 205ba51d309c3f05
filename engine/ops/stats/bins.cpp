#include "engine/ops/stats/bins.hpp"

#include "engine/device/copy.hpp"
#include "engine/device/scratch.hpp"
#include "engine/ops/stats/value_reader.hpp"

#include <algorithm>
#include <cfloat>

namespace h5prism::ops {
namespace {

using stats::Ruler;

/// The float32 that is written 0.7 lies just below 0.7, and yet belongs in the bin that starts there. So an
/// edge moves to the nearest value of the type, unless that would visibly change a bin's width.
double floatEdge(long double edge, long double width, DType dtype) {
    const auto narrow = static_cast<float>(std::clamp<long double>(edge, -FLT_MAX, FLT_MAX));
    return dtype == DType::Float32 && std::abs(narrow - edge) < width / 1024 ? narrow
                                                                             : static_cast<double>(edge);
}

/// The key of the first value of each bin, and of the first above them. Those that no value of the type
/// reaches are left out.
std::vector<std::int64_t> edgeKeys(const Histogram& histogram, DType dtype) {
    const Ruler::Kind kind = stats::rulerFor(dtype).kind;
    const std::size_t bins = histogram.counts.size();
    const long double span = histogram.width * static_cast<long double>(bins);
    std::vector<std::int64_t> keys;
    for (std::size_t bin = 0; bin <= bins; ++bin) {
        const long double offset = span * static_cast<long double>(bin) / static_cast<long double>(bins);
        if (kind == Ruler::Kind::Float) {
            keys.push_back(bin == bins
                               ? Ruler::keyOf(floatEdge(histogram.high, histogram.width, dtype)) + 1
                               : Ruler::keyOf(floatEdge(histogram.start + offset, histogram.width, dtype)));
            continue;
        }
        // The fractions are added apart, as the start may leave a long double no digits for them.
        const long double whole = std::floor(histogram.start);
        const long double edge = bin == bins ? std::floor(histogram.high) + 1
                                             : whole + std::ceil(histogram.start - whole + offset);
        const long double key = edge - (kind == Ruler::Kind::UInt64 ? 0x1p63L : 0);
        if (key >= 0x1p63L) break;
        keys.push_back(static_cast<std::int64_t>(std::max(key, -0x1p63L)));
    }
    // Rounding may have put an edge past the last.
    for (std::size_t bin = keys.size(); bin-- > 1;) keys[bin - 1] = std::min(keys[bin - 1], keys[bin]);
    return keys;
}

void countOnCpu(const stats::Values& values, const stats::Slots slots, std::uint64_t* counts) {
    values.visit([&]<class T>(const T* typed) {
        const stats::Sieve<T> sieve = values.sieve<T>();
        for (std::uint32_t at = 0, count = values.count; at < count; ++at) {
            if (sieve.keeps(typed[at])) ++counts[slots.of(typed[at])];
        }
    });
}

} // namespace

void BinCounts::merge(const BinCounts& other) {
    counts.resize(std::max(counts.size(), other.counts.size()));
    std::ranges::transform(other.counts, counts, counts.begin(), std::plus());
}

BinCounter::BinCounter(const Histogram& histogram, DType dtype, Sampling sampling, Device device)
    : sampling_(sampling),
      stream_(device),
      slots_(histogram.counts.size() + 2),
      start_(static_cast<double>(histogram.start)),
      binsPerUnit_(static_cast<double>(1 / histogram.width)),
      edges_(device, slots_ * sizeof(std::int64_t)),
      counts_(device, slots_ * sizeof(std::uint64_t)) {
    const std::vector<std::int64_t> keys = edgeKeys(histogram, dtype);
    edgeCount_ = static_cast<std::uint32_t>(keys.size());
    if (!keys.empty())
        device::copyBytes(edges_.data(), device, keys.data(), Device::cpu(), keys.size() * sizeof keys[0],
                          stream_);
    device::fillBytes(counts_.data(), device, 0, counts_.size(), stream_);
    stream_.synchronize();
}

void BinCounter::add(const ConstTensor& values) {
    const Device device = stream_.device();
    const stats::ValueReader reader(values.descriptor, sampling_, device);
    const TileLayout& layout = reader.layout();
    device::growTo(scratch_, layout.scratchBytes, stream_);
    const stats::Slots slots{reinterpret_cast<const std::int64_t*>(edges_.data()), edgeCount_, start_,
                             binsPerUnit_};
    auto* const counts = reinterpret_cast<std::uint64_t*>(counts_.data());
    for (std::uint64_t index = 0; index < layout.tiles.size(); ++index) {
        const stats::Values tile = reader.read(values.data, layout.tile(index, scratch_.data()), stream_);
        if (device.isGpu()) stats::countOnGpu(tile, slots, counts, stream_);
        else countOnCpu(tile, slots, counts);
    }
    stream_.synchronize();
}

BinCounts BinCounter::total() {
    BinCounts found{std::vector<std::uint64_t>(slots_)};
    device::copyBytes(found.counts.data(), Device::cpu(), counts_.data(), stream_.device(), counts_.size(),
                      stream_);
    stream_.synchronize();
    return found;
}

} // namespace h5prism::ops
