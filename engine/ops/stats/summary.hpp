#pragma once

// Statistics that can be gathered in parts and merged, by the same rules on the CPU and the GPU.
//
// A bin's width is a power of two and its edges are multiples of that, so histograms of different
// ranges merge exactly and one pass is enough. Moments are kept in units of that width, about a bin's
// edge near the mean, so neither a large offset nor a huge or tiny scale costs precision.

#include "engine/core/numbers.hpp"
#include "engine/core/records/statistics.hpp"
#include "engine/ops/measure/dense_tiles.hpp"

#include <cmath>
#include <cstdint>

namespace h5prism::ops::stats {

inline constexpr int kBins = 256;

/// Turns values into 64-bit keys that sort as they do, and keys into bins.
struct Ruler {
    enum class Kind : std::uint8_t { Float, Int64, UInt64 };

    Kind kind = Kind::Float;
    /// Bins are never finer than the values: 2^finestExponent, or the last bit of the largest one.
    int finestExponent = 0;
    int fractionBits = 0;

    /// Flips the bits that make negative floats sort backwards. It is its own inverse.
    H5PRISM_HOST_DEVICE static std::int64_t ordered(std::int64_t bits) {
        return bits < 0 ? bits ^ INT64_MAX : bits;
    }
    H5PRISM_HOST_DEVICE static std::int64_t keyOf(double value) {
        return value == 0 ? 0 : ordered(bitCast<std::int64_t>(value));
    }
    H5PRISM_HOST_DEVICE static std::int64_t keyOf(std::int64_t value) { return value; }
    H5PRISM_HOST_DEVICE static std::int64_t keyOf(std::uint64_t value) {
        return static_cast<std::int64_t>(value) ^ INT64_MIN;
    }
    H5PRISM_HOST_DEVICE static double floatOf(std::int64_t key) { return bitCast<double>(ordered(key)); }
    template <class T>
    H5PRISM_HOST_DEVICE static T valueOf(std::int64_t key) {
        if constexpr (std::is_floating_point_v<T>) return static_cast<T>(floatOf(key));
        else return static_cast<T>(key ^ keyOf(T{0}));
    }

    /// `scaled` is `value` in bin widths, where a tiny negative value may have become zero.
    H5PRISM_HOST_DEVICE static double floorOf(double value, double scaled) {
        return scaled == 0 && value < 0 ? -1.0 : ::floor(scaled);
    }
    [[nodiscard]] H5PRISM_HOST_DEVICE std::int64_t binOf(std::int64_t key, int exponent) const {
        if (kind != Kind::Float) return key >> exponent;
        return static_cast<std::int64_t>(floorOf(floatOf(key), ::ldexp(floatOf(key), -exponent)));
    }

    /// Of the narrowest bins of which kBins cover the range. It never falls as the range grows.
    [[nodiscard]] H5PRISM_HOST_DEVICE int exponentFor(std::int64_t lowKey, std::int64_t highKey) const {
        int exponent = finestExponent;
        const double largest = kind == Kind::Float ? ::fmax(-floatOf(lowKey), floatOf(highKey)) : 0;
        if (largest > 0 && ::ilogb(largest) - fractionBits > exponent)
            exponent = ::ilogb(largest) - fractionBits;
        const auto covers = [&](int tried) {
            return static_cast<std::uint64_t>(binOf(highKey, tried)) -
                       static_cast<std::uint64_t>(binOf(lowKey, tried)) <
                   kBins;
        };
        if (covers(exponent)) return exponent;
        for (int step = 32; step > 0; step /= 2) {
            if (!covers(exponent + step)) exponent += step;
        }
        return exponent + 1;
    }
};

/// What a first look at the values finds.
struct Extremes {
    std::int64_t minKey = INT64_MAX;
    std::int64_t maxKey = INT64_MIN;
    std::uint64_t minAt = kNowhere;
    std::uint64_t maxAt = kNowhere;
    std::uint64_t count = 0; ///< Of the values that the sieve keeps.
    std::uint64_t zeros = 0;
    std::uint64_t missing = 0;
    std::uint64_t nan = 0;
    /// The sieve's range. These count the infinities too.
    std::uint64_t above = 0;
    std::uint64_t below = 0;

    H5PRISM_HOST_DEVICE void merge(const Extremes& other) {
        if (other.minKey < minKey || (other.minKey == minKey && other.minAt < minAt)) {
            minKey = other.minKey;
            minAt = other.minAt;
        }
        if (other.maxKey > maxKey || (other.maxKey == maxKey && other.maxAt < maxAt)) {
            maxKey = other.maxKey;
            maxAt = other.maxAt;
        }
        count += other.count;
        nan += other.nan;
        missing += other.missing;
        above += other.above;
        below += other.below;
        zeros += other.zeros;
    }
};

/// Keeps the values within a finite range that are not missing.
template <class T>
struct Sieve {
    T low;
    T high;
    Mark mark;

    [[nodiscard]] H5PRISM_HOST_DEVICE bool keeps(T value) const {
        return value >= low && value <= high && !mark.is(value);
    }
};

/// Gathers Extremes from values that come in the order of their positions, fewer than 2^32 of them.
template <class T>
class ExtremesFinder {
public:
    H5PRISM_HOST_DEVICE void add(T value, std::uint32_t at, const Sieve<T>& sieve) {
        if (!sieve.keeps(value)) {
            if (sieve.mark.is(value)) ++missing_;
            else if (value > sieve.high) ++above_;
            else if (value < sieve.low) ++below_;
            else ++nan_;
            return;
        }
        if (value < min_ || count_ == 0) {
            min_ = value;
            minAt_ = at;
        }
        if (value > max_ || count_ == 0) {
            max_ = value;
            maxAt_ = at;
        }
        zeros_ += value == 0 ? 1 : 0;
        ++count_;
    }

    /// Positions count from `start`.
    [[nodiscard]] H5PRISM_HOST_DEVICE Extremes found(std::uint64_t start) const {
        Extremes all{.missing = missing_, .nan = nan_, .above = above_, .below = below_};
        if (count_ != 0)
            all.merge(
                {Ruler::keyOf(min_), Ruler::keyOf(max_), start + minAt_, start + maxAt_, count_, zeros_});
        return all;
    }

private:
    T min_ = 0;
    T max_ = 0;
    std::uint32_t minAt_ = 0;
    std::uint32_t maxAt_ = 0;
    std::uint32_t count_ = 0;
    std::uint32_t zeros_ = 0;
    std::uint32_t missing_ = 0;
    std::uint32_t nan_ = 0;
    std::uint32_t above_ = 0;
    std::uint32_t below_ = 0;
};

/// Sums of the distances from the centre and of their squares, in bin widths.
struct Moments {
    double sum = 0;
    double squares = 0;

    H5PRISM_HOST_DEVICE void add(double distance) { merge({distance, distance * distance}); }
    H5PRISM_HOST_DEVICE void merge(const Moments& other) {
        sum += other.sum;
        squares += other.squares;
    }
    /// After each of `count` distances has grown by `by`.
    [[nodiscard]] H5PRISM_HOST_DEVICE Moments moved(double by, std::uint64_t count) const {
        const double all = by * static_cast<double>(count);
        return {sum + all, squares + by * (2 * sum + all)};
    }
};

/// The bins, and the one from whose lower edge distances are measured.
struct Grid {
    int exponent = 0; ///< A bin is 2^exponent wide.
    /// Their product is 2^-exponent. The second is 1 unless that is beyond a double, as for subnormal values.
    double scale = 1;
    double boost = 1;
    std::int64_t first = 0;
    std::int64_t centre = 0;

    /// Adds a finite value to the moments, and returns its bin, counted from the first.
    template <class T>
    H5PRISM_HOST_DEVICE unsigned place(T value, Moments& moments) const {
        if constexpr (std::is_integral_v<T>) {
            const std::int64_t key = Ruler::keyOf(value);
            const std::int64_t within = key & ((std::int64_t{1} << exponent) - 1);
            moments.add(static_cast<int>((key >> exponent) - centre) + static_cast<double>(within) * scale);
            return static_cast<unsigned>((key >> exponent) - first);
        } else {
            const double scaled = value * scale * boost;
            moments.add(scaled - static_cast<double>(centre));
            return static_cast<unsigned>(Ruler::floorOf(value, scaled) - static_cast<double>(first));
        }
    }
};

struct Summary {
    Ruler ruler;
    Extremes extremes;
    Grid grid;
    Moments moments;
    std::uint64_t bins[kBins] = {};

    /// Chooses the grid once `extremes` are known. A middle one of three values serves as the centre.
    template <class T>
    H5PRISM_HOST_DEVICE void chooseGrid(const T* values, std::uint64_t count, const Sieve<T>& sieve) {
        if (extremes.count == 0) return;
        fitGrid();
        const std::int64_t nearestZero = middle(extremes.minKey, Ruler::keyOf(T{0}), extremes.maxKey);
        const auto sample = [&](std::uint64_t thousandths) {
            const T value = values[count * thousandths / 1000];
            return sieve.keeps(value) ? Ruler::keyOf(value) : nearestZero;
        };
        const std::int64_t bin = ruler.binOf(middle(sample(237), sample(563), sample(859)), grid.exponent);
        // Towards zero, so that the distances are no larger than the values.
        grid.centre = bin < ruler.binOf(nearestZero, grid.exponent) ? bin + 1 : bin;
    }

    H5PRISM_HOST_DEVICE void merge(const Summary& other) {
        const std::uint64_t count = extremes.count;
        const Grid before = grid;
        extremes.merge(other.extremes);
        if (other.extremes.count == 0) return;
        ruler = other.ruler;
        fitGrid();
        Weight mine = rescaled(before, moments, count);
        const Weight theirs = rescaled(other.grid, other.moments, other.extremes.count);
        if (count == 0) mine.centre = theirs.centre;
        const double mean =
            (mine.moments.sum + theirs.about(mine.centre).sum) / static_cast<double>(extremes.count);
        grid.centre = mine.centre + static_cast<std::int64_t>(::rint(mean));
        moments = mine.about(grid.centre);
        moments.merge(theirs.about(grid.centre));

        if (count != 0 && (grid.exponent != before.exponent || grid.first != before.first)) {
            const Summary old = *this;
            for (std::uint64_t& bin : bins) bin = 0;
            addBins(before, old.bins);
        }
        addBins(other.grid, other.bins);
    }

private:
    struct Weight {
        std::int64_t centre;
        Moments moments;
        std::uint64_t count;

        [[nodiscard]] H5PRISM_HOST_DEVICE Moments about(std::int64_t other) const {
            return moments.moved(static_cast<double>(centre - other), count);
        }
    };

    H5PRISM_HOST_DEVICE static std::int64_t middle(std::int64_t a, std::int64_t b, std::int64_t c) {
        if ((a < b) == (b < c)) return b;
        return (b < a) == (a < c) ? a : c;
    }
    H5PRISM_HOST_DEVICE static std::int64_t coarser(std::int64_t bin, int shift) {
        return bin >> (shift < 63 ? shift : 63);
    }

    H5PRISM_HOST_DEVICE void fitGrid() {
        grid.exponent = ruler.exponentFor(extremes.minKey, extremes.maxKey);
        const int boost = grid.exponent < -1022 ? 52 : 0;
        grid.scale = ::ldexp(1.0, -grid.exponent - boost);
        grid.boost = ::ldexp(1.0, boost);
        grid.first = ruler.binOf(extremes.minKey, grid.exponent);
    }

    /// Moments on a finer grid as moments on this one, about the nearest edge.
    [[nodiscard]] H5PRISM_HOST_DEVICE Weight rescaled(const Grid& finer, Moments sums,
                                                      std::uint64_t count) const {
        const int shift = grid.exponent - finer.exponent;
        if (shift == 0 || count == 0) return {finer.centre, sums, count};
        const std::int64_t centre = coarser(finer.centre, shift) + (coarser(finer.centre, shift - 1) & 1);
        const std::uint64_t edge = shift < 64 ? static_cast<std::uint64_t>(centre) << shift : 0;
        const auto rest = static_cast<std::int64_t>(static_cast<std::uint64_t>(finer.centre) - edge);
        const Moments scaled{::ldexp(sums.sum, -shift), ::ldexp(sums.squares, -2 * shift)};
        return {centre, scaled.moved(::ldexp(static_cast<double>(rest), -shift), count), count};
    }

    H5PRISM_HOST_DEVICE void addBins(const Grid& finer, const std::uint64_t* counts) {
        const int shift = grid.exponent - finer.exponent;
        for (int i = 0; i < kBins; ++i) {
            if (counts[i] != 0) bins[coarser(finer.first + i, shift) - grid.first] += counts[i];
        }
    }
};

} // namespace h5prism::ops::stats

namespace h5prism::ops {

// These do for a Summary what those of stats.hpp do for a Summarization::Result.
void placeWithin(stats::Summary& summary, const Box& box, const Extents& extents);
[[nodiscard]] Statistics toStatistics(const stats::Summary& summary, DType dtype, const Extents& extents);

} // namespace h5prism::ops
