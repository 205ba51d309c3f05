// A float's bits, with those of negative ones flipped, are a key that sorts as the floats do. Counting the
// values by the first digit of their keys tells which digit the middle one has. The next trip counts those
// that begin with it by their second digit, and so on.

#include "engine/core/ranks.hpp"
#include "engine/datasets/reductions/reductions.hpp"
#include "engine/datasets/tile_job.hpp"
#include "engine/ops/reduce/moments.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63;

/// The key of a float32 is in the upper half.
template <class Float>
std::uint64_t keyOf(Float value) {
    std::uint64_t bits = 0;
    if constexpr (sizeof(Float) == 4) bits = std::uint64_t{bitCast<std::uint32_t>(value)} << 32;
    else bits = bitCast<std::uint64_t>(value);
    return bits ^ (static_cast<std::uint64_t>(static_cast<std::int64_t>(bits) >> 63) | kTopBit);
}

double valueOf(std::uint64_t key, bool isFloat32) {
    const std::uint64_t bits = (key & kTopBit) != 0 ? key ^ kTopBit : ~key;
    return isFloat32 ? bitCast<float>(static_cast<std::uint32_t>(bits >> 32)) : bitCast<double>(bits);
}

/// The search for one cell's two middle values, which are the same one if it has an odd number.
struct Search {
    /// The digits that are known.
    std::array<std::uint64_t, 2> keys{};
    /// The place of each among the values that begin so.
    std::array<std::uint64_t, 2> ranks{};
    std::atomic<bool> hasNan = false;
    bool isEmpty = false;
};

/// Finds the medians of all cells of an array.
class DigitCounter {
public:
    DigitCounter(const Summation& sum, const ops::Fold& fold, unsigned digitBits)
        : sum_(sum),
          fold_(fold),
          cells_(fold.project(wholeBox(sum.array.extents())).extents),
          digitBits_(digitBits),
          digits_(std::uint64_t{1} << digitBits),
          searches_(elementCount(cells_)),
          counts_(availableThreads()) {
        for (unsigned i = 0; i < availableThreads(); ++i)
            makers_.emplace_back(sum.array.marksMissing(), sum.options.skipNan);
    }

    [[nodiscard]] unsigned trips() const { return (isFloat32() ? 32 : 64) / digitBits_; }

    void findDigit(unsigned trip, const stream::Pass& pass) {
        for (std::vector<std::uint64_t>& counts : counts_) counts.assign(searches_.size() * 2 * digits_, 0);
        shift_ = 64 - (trip + 1) * digitBits_;
        known_ = trip == 0 ? 0 : ~std::uint64_t{0} << (shift_ + digitBits_);
        pass.forEachTile({.inputs = {sum_.array},
                          .visits = stream::Visits::Many,
                          .scratchBytes = stream::bytesPerValue(sizeof(double)),
                          .isShared = true},
                         [&](stream::PassTile& tile) { countTile(tile); });
        for (const std::vector<std::uint64_t>& counts : std::span(counts_).subspan(1))
            std::ranges::transform(counts, counts_[0], counts_[0].begin(), std::plus());
        combineRanks();
        for (std::uint64_t cell = 0; cell < searches_.size(); ++cell) narrow(cell);
    }

    [[nodiscard]] std::optional<double> median(std::uint64_t cell) const {
        const Search& search = searches_[cell];
        if (search.hasNan) return std::nan("");
        if (search.isEmpty) return std::nullopt;
        return std::midpoint(valueOf(search.keys[0], isFloat32()), valueOf(search.keys[1], isFloat32()));
    }
    [[nodiscard]] std::uint64_t missing() const { return missing_; }

private:
    [[nodiscard]] bool isFloat32() const { return fitsFloat32(sum_.array.dtype()); }

    void combineRanks() {
        if (ranks::count() == 1) return;
        ranks::addUp("the digits of the medians", counts_[0]);
        if (known_ != 0) return;
        missing_ = ranks::sumOverAll("which values are missing", missing_);
        std::vector<std::uint64_t> nans;
        nans.reserve(searches_.size());
        for (const Search& search : searches_) nans.push_back(search.hasNan ? 1 : 0);
        ranks::addUp("which cells hold NaN", nans);
        for (std::size_t cell = 0; cell < nans.size(); ++cell) searches_[cell].hasNan = nans[cell] != 0;
    }

    void countTile(stream::PassTile& tile) {
        const ops::Terms terms = makers_[tile.worker()].copy(tile.view().permuted(cellsFirst(fold_)));
        if (known_ == 0) missing_ += terms.missing;
        const Box cells = fold_.project(tile.box());
        const std::uint64_t each = termsPerCell(tile.box().extents, fold_);
        for (std::uint64_t i = 0; i < elementCount(cells.extents); ++i) {
            const std::uint64_t cell = indexInWhole(i, cells, cells_);
            std::uint64_t* const counts = &counts_[tile.worker()][cell * 2 * digits_];
            const auto countAs = [&]<class Float>(const Float* values) {
                count(std::span(values + i * each, each), terms.hasGaps, searches_[cell], counts);
            };
            if (isFloat32()) countAs(static_cast<const float*>(terms.values.data));
            else countAs(static_cast<const double*>(terms.values.data));
        }
    }

    /// While both middle values begin alike, only the first half of the counts is used.
    template <class Float>
    void count(std::span<const Float> values, bool hasGaps, Search& search, std::uint64_t* counts) const {
        const auto [lower, upper] = search.keys;
        const std::uint64_t known = known_;
        const std::uint64_t digits = digits_;
        const unsigned shift = shift_;
        for (const Float value : values) {
            const std::uint64_t key = keyOf(value);
            const std::uint64_t digit = (key >> shift) & (digits - 1);
            if (std::isnan(value)) {
                if (!hasGaps || !isMissing(value)) search.hasNan.store(true, std::memory_order_relaxed);
            } else if ((key & known) == lower) {
                ++counts[digit];
            } else if ((key & known) == upper) {
                ++counts[digits + digit];
            }
        }
    }

    void narrow(std::uint64_t cell) {
        Search& search = searches_[cell];
        const std::uint64_t* const both = &counts_[0][cell * 2 * digits_];
        if (known_ == 0) {
            const std::uint64_t values = std::reduce(both, both + digits_);
            search.isEmpty = values == 0;
            search.ranks = {(values - 1) / 2, values / 2};
        }
        const bool haveParted = search.keys[0] != search.keys[1];
        for (std::size_t side = 0; side < 2 && !search.isEmpty; ++side) {
            const std::uint64_t* const counts = both + (haveParted ? side * digits_ : 0);
            std::uint64_t digit = 0;
            while (digit + 1 < digits_ && counts[digit] <= search.ranks[side])
                search.ranks[side] -= counts[digit++];
            search.keys[side] |= digit << shift_;
        }
    }

    const Summation& sum_;
    const ops::Fold& fold_;
    Extents cells_;
    unsigned digitBits_;
    std::uint64_t digits_;
    std::vector<Search> searches_;
    /// For each worker, then by cell, middle value and digit.
    std::vector<std::vector<std::uint64_t>> counts_;
    std::vector<ops::TermMaker> makers_;
    std::atomic<std::uint64_t> missing_ = 0;
    /// The bits of a key that earlier trips found, and where this trip's digit lies.
    std::uint64_t known_ = 0;
    unsigned shift_ = 0;
};

} // namespace

void findMediansByDigits(const Summation& sum, const ops::Fold& fold, const stream::Pass& pass,
                         SumResult& result) {
    const auto bytesPerCell = [](unsigned bits) {
        return (2 * sizeof(std::uint64_t) << bits) * ranks::plannedThreads();
    };
    const std::uint64_t room = std::min<std::uint64_t>(pass.memoryForState(), 256U << 20);
    const unsigned digitBits = result.empty.size() <= room / bytesPerCell(16) ? 16 : 8;
    const std::uint64_t cells =
        std::clamp<std::uint64_t>(room / bytesPerCell(digitBits), 1, result.empty.size());
    const stream::TilePlan plan{.tiles = tilesOfCells(sum.array.extents(), fold, cells),
                                .inOrder = true,
                                .heldBytes = cells * bytesPerCell(digitBits),
                                .progressBytes = sum.array.bytes()};
    pass.forEachTile(plan, [&](stream::PassTile& tile) {
        const Summation ofTile{sum.array.sliced(selectBox(tile.box())), {}, sum.options};
        DigitCounter counter(ofTile, fold, digitBits);
        for (unsigned trip = 0; trip < counter.trips(); ++trip) {
            const Job job = jobWithin(tile, pass.job(), 1.0 / counter.trips());
            counter.findDigit(trip, pass.within(job));
        }
        const Box box = fold.project(tile.box());
        for (std::uint64_t cell = 0; cell < elementCount(box.extents); ++cell) {
            const std::uint64_t at = indexInWhole(cell, box, fold.resultExtents);
            if (const std::optional<double> median = counter.median(cell))
                result.values.values<double>()[at] = *median;
            else result.empty[at] = 1;
        }
        result.missing += counter.missing();
    });
}

} // namespace h5prism::datasets
