#include "engine/datasets/measure/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace h5prism::datasets {
namespace {

constexpr std::size_t kDefaultBins = 256;
/// Values that lie within this many of the 129 to 256 bins of a full histogram cannot be told apart.
constexpr std::size_t kFewBins = 8;

using Counts = std::vector<std::uint64_t>;
using BinRange = std::pair<std::size_t, std::size_t>; // The first and the last.

/// The bin of the value that has this fraction of the others below it.
std::size_t binAt(const Counts& counts, long double fraction) {
    const long double below = fraction * (std::accumulate(counts.begin(), counts.end(), 0.0L) - 1);
    std::size_t bin = 0;
    for (std::uint64_t seen = counts[0]; seen <= below && bin + 1 < counts.size();) seen += counts[++bin];
    return bin;
}

/// The bins around the median's, up to the first wide gap on either side.
BinRange clusterOfMedian(const Counts& counts) {
    std::size_t first = binAt(counts, 0.5);
    std::size_t last = first;
    for (std::size_t bin = last; bin < counts.size() && bin <= last + kFewBins; ++bin)
        last = counts[bin] != 0 ? bin : last;
    for (std::size_t above = first; above > 0 && above + kFewBins > first; --above)
        first = counts[above - 1] != 0 ? above - 1 : first;
    return {first, last};
}

} // namespace

std::optional<std::pair<long double, long double>> findBulk(const Statistics& found) {
    const Histogram& histogram = found.histogram;
    // With fewer bins, each is as narrow as the values allow.
    if (histogram.counts.size() <= kDefaultBins / 2) return {};
    const auto edge = [&](std::size_t bin) { return histogram.start + histogram.width * bin; };
    const auto isBulk = [&](BinRange range) {
        const auto bins = histogram.counts.begin();
        return range.second - range.first < kFewBins &&
               std::accumulate(bins + range.first, bins + range.second + 1, std::uint64_t{0}) >
                   found.count / 2;
    };
    BinRange bulk = clusterOfMedian(histogram.counts);
    if (!isBulk(bulk)) {
        // The far values may also be a long thin tail. In sparse data, what is not zero is the data.
        Counts counts = histogram.counts;
        if (found.zeros != 0)
            counts[static_cast<std::size_t>(-histogram.start / histogram.width)] -= found.zeros;
        bulk = {binAt(counts, 0.01), binAt(counts, 0.99)};
        if (!isBulk(bulk)) return {};
    }
    return std::pair(std::max(edge(bulk.first), histogram.low),
                     std::min(edge(bulk.second + 1), histogram.high));
}

Histogram layOutBins(const Binning& binning, const Histogram& fitted, bool integers) {
    long double low = binning.low.value_or(std::min(fitted.low, binning.high.value_or(fitted.low)));
    const long double high = binning.high.value_or(std::max(fitted.high, low));
    std::size_t bins = binning.bins != 0 ? binning.bins : kDefaultBins;
    long double width = (high - low) / bins;
    if (low == high) {
        bins = 1;
        width = fitted.width;
    } else if (integers && binning.bins == 0 && std::ceil(low) <= high) {
        // Bins of unequal numbers of integers would look like a comb.
        low = std::ceil(low);
        const long double values = std::floor(high) - low + 1;
        width = std::ceil(values / kDefaultBins);
        bins = static_cast<std::size_t>(std::ceil(values / width));
    }
    return {.start = low, .width = width, .counts = Counts(bins), .low = low, .high = high};
}

} // namespace h5prism::datasets
