// Plain passes in long double. Such numbers are decoded bit by bit, which costs more than all the rest.

#include "engine/datasets/measure/exact_reader.hpp"
#include "engine/datasets/measure/population.hpp"
#include "engine/ops/stats/summary.hpp"
#include "engine/stream/gather.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

struct Candidate {
    ExactNumber value;
    std::uint64_t at;
};

/// Keeps the first of the smallest values for a `sign` of 1, and of the largest for -1.
void keepExtreme(std::optional<Candidate>& best, const std::optional<Candidate>& other, int sign) {
    if (!other) return;
    const long double gain = best ? sign * (best->value - other->value).real() : 1;
    if (gain > 0 || (gain == 0 && other->at < best->at)) best = other;
}

struct FirstLook {
    /// Only the counts are filled in, and not the keys and positions.
    ops::stats::Extremes counts;
    std::optional<Candidate> min;
    std::optional<Candidate> max;
    long double mean = 0; ///< The sum of the values, each divided by the number of all elements.

    void merge(const FirstLook& other) {
        counts.merge(other.counts);
        keepExtreme(min, other.min, 1);
        keepExtreme(max, other.max, -1);
        mean += other.mean;
    }
};

struct SecondLook {
    ops::BinCounts bins;
    /// The moments of the distances from a point near the mean, in bin widths.
    long double sum = 0;
    long double squares = 0;

    void merge(const SecondLook& other) {
        bins.merge(other.bins);
        sum += other.sum;
        squares += other.squares;
    }
};

void carryFields(Letter& letter, SecondLook& look) { letter.carry(look.bins.counts, look.sum, look.squares); }

void countValue(ops::BinCounts& bins, const Histogram& histogram, long double value) {
    const std::size_t count = histogram.counts.size();
    bins.counts.resize(count + 2);
    // Where the edges are multiples of the width, nothing need be subtracted from a value, which would round
    // it.
    const long double first = histogram.start / histogram.width;
    const long double distance = first == std::floor(first) ? std::floor(value / histogram.width) - first
                                                            : (value - histogram.start) / histogram.width;
    if (value < histogram.start) ++bins.counts.front();
    else if (value > histogram.high) ++bins.counts.back();
    else ++bins.counts[1 + std::min(static_cast<std::size_t>(distance), count - 1)];
}

/// The narrowest power-of-two bins of which 256 span the range, and that are no finer than a long double.
Histogram fitBins(long double low, long double high) {
    const long double largest = std::max({-low, high, std::numeric_limits<long double>::min()});
    long double width = std::ldexp(1.0L, std::ilogb(largest) - 63);
    const auto span = [&] { return std::floor(high / width) - std::floor(low / width); };
    while (span() >= ops::stats::kBins) width *= 2;
    return {std::floor(low / width) * width, width,
            std::vector<std::uint64_t>(static_cast<std::size_t>(span()) + 1), low, high};
}

class WidePopulation : public Population {
public:
    WidePopulation(const stream::Array& array, const Job& job) : array_(array), job_(job) {}

    Statistics describe(long double low, long double high) override {
        const auto elements = static_cast<long double>(elementCount(array_.extents()));
        const auto first =
            gather<FirstLook>([&](FirstLook& look, const ExactNumber& number, std::uint64_t at) {
                const long double value = number.nearest().real();
                if (number.isNan()) ++(number.isMissing() ? look.counts.missing : look.counts.nan);
                else if (value < low || value > high || std::isinf(value))
                    ++(value > high || value == HUGE_VALL ? look.counts.above : look.counts.below);
                else
                    look.merge({{.count = 1, .zeros = value == 0 ? 1U : 0U},
                                {{number, at}},
                                {{number, at}},
                                value / elements});
            });
        const ops::stats::Extremes& counts = first.counts;
        Statistics found = ops::toStatistics({.extremes = {.missing = counts.missing,
                                                           .nan = counts.nan,
                                                           .above = counts.above,
                                                           .below = counts.below}},
                                             array_.dtype(), array_.extents());
        found.wide = true;
        if (counts.count == 0) return found;
        found.count = counts.count;
        found.zeros = counts.zeros;
        found.min = toExtreme(*first.min);
        found.max = toExtreme(*first.max);

        Histogram& histogram = found.histogram =
            fitBins(first.min->value.nearest().real(), first.max->value.nearest().real());
        const long double guess =
            std::clamp(first.mean * (elements / counts.count), histogram.low, histogram.high);
        const ExactNumber centre(guess);
        const auto second =
            gather<SecondLook>([&](SecondLook& look, const ExactNumber& number, std::uint64_t /*at*/) {
                const long double value = number.nearest().real();
                if (!(value >= histogram.low && value <= histogram.high)) return;
                countValue(look.bins, histogram, value);
                const long double distance = (number - centre).real() / histogram.width;
                look.sum += distance;
                look.squares += distance * distance;
            });
        std::copy_n(second.bins.counts.begin() + 1, histogram.counts.size(), histogram.counts.begin());
        const long double offset = second.sum / counts.count;
        const long double mean = guess + offset * histogram.width;
        found.mean = static_cast<double>(mean);
        found.meanText = formatLimit(mean);
        found.deviation = static_cast<double>(
            std::sqrt(std::max(second.squares / counts.count - offset * offset, 0.0L)) * histogram.width);
        return found;
    }

    ops::BinCounts count(const Histogram& histogram) override {
        const auto add = [&](SecondLook& look, const ExactNumber& number, std::uint64_t /*at*/) {
            if (number.isFinite()) countValue(look.bins, histogram, number.nearest().real());
        };
        return gather<SecondLook>(add).bins;
    }

private:
    /// Calls `add(result, number, index)` for each element, on all cores.
    template <class Result, class Add>
    [[nodiscard]] Result gather(const Add& add) const {
        stream::TilePlan plan{.tiles = array_.tiles(),
                              .scratchBytes = stream::bytesPerValue(hdf5::kMaxNumberBytes),
                              .progressBytes = array_.bytes()};
        const ExactReader reader(array_, plan);
        return stream::gatherShared(stream::Pass(job_), plan, [&](stream::PassTile& tile) {
            const ExactTile values = reader.read(tile);
            Result partial;
            for (std::uint64_t at = 0, count = elementCount(tile.box().extents); at < count; ++at)
                add(partial, values[at], indexInWhole(at, tile.box(), array_.extents()));
            return partial;
        });
    }

    [[nodiscard]] Extreme toExtreme(const Candidate& candidate) const {
        const Coordinates at = unravel(candidate.at, array_.extents());
        return {static_cast<double>(candidate.value.nearest().real()), exactValueAt(array_, at, job_).text,
                at};
    }

    const stream::Array& array_;
    const Job& job_;
};

} // namespace

std::unique_ptr<Population> widePopulationOf(const stream::Array& array, const Job& job) {
    return std::make_unique<WidePopulation>(array, job);
}

} // namespace h5prism::datasets
