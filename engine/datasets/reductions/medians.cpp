#include "engine/core/ranks.hpp"
#include "engine/datasets/reductions/reductions.hpp"
#include "engine/ops/reduce/moments.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>

namespace h5prism::datasets {
namespace {

/// As many values as a core puts in order at once, unless one cell has more.
constexpr std::uint64_t kSortedValues = 1U << 16;

/// Empty if every value is left out. It changes their order.
template <class Float>
std::optional<double> medianOf(Float* first, std::uint64_t count, bool hasGaps) {
    Float* const end =
        hasGaps ? std::remove_if(first, first + count, [](Float value) { return isMissing(value); })
                : first + count;
    if (first == end) return std::nullopt;
    if (std::count_if(first, end, [](Float value) { return std::isnan(value); }) != 0)
        return std::numeric_limits<double>::quiet_NaN();
    Float* const upper = first + (end - first) / 2;
    std::nth_element(first, upper, end);
    return (end - first) % 2 != 0 ? *upper : std::midpoint<double>(*std::max_element(first, upper), *upper);
}

/// For cells whose values fit in memory, many cells at a time.
void selectMedians(const Summation& sum, const ops::Fold& fold, const stream::Pass& pass, SumResult& result) {
    const stream::Array& array = sum.array;
    const std::uint64_t terms = termsPerCell(array.extents(), fold);
    const std::uint64_t pieceCells = std::max<std::uint64_t>(kSortedValues / terms, 1);
    const std::uint64_t valueBytes = byteSize(array.dtype());
    stream::TilePlan plan{.inputs = {array},
                          .tiles = tilesOfResult(array, fold, pieceCells),
                          .visits = sum.repeated ? stream::Visits::Many : stream::Visits::One,
                          .heldBytes = availableThreads() * pieceCells * terms * sizeof(double),
                          .fetchShare = 0.25,
                          .isShared = true};
    const std::uint64_t tileValues = elementCount(plan.tiles->tileExtents());
    if (tileValues > pass.valuesPerTile(valueBytes, 64U << 20) ||
        plan.tiles->size() < 2 * ranks::plannedThreads()) {
        // Chunks that reach across more cells than fit are decoded once for each tile that meets them.
        const std::uint64_t most = pass.memory() / 2 / valueBytes;
        if (tileValues > most) plan.tiles = tilesOfCells(array.extents(), fold, most / terms);
        plan.fetch = stream::Fetch::ByAllCores;
        plan.inOrder = true;
    }

    std::vector<ops::TermMaker> makers;
    makers.reserve(availableThreads());
    for (unsigned i = 0; i < availableThreads(); ++i)
        makers.emplace_back(array.marksMissing(), sum.options.skipNan);
    const std::span<double> found = result.values.values<double>();
    std::atomic<std::uint64_t> missing = 0;
    pass.forEachTile(plan, [&](stream::PassTile& tile) {
        const ConstTensor values = tile.view();
        const Tiling pieces = tilesOfCells(tile.box().extents, fold, pieceCells);
        parallelFor(pieces.size(), availableThreads(), [&](std::uint64_t index, unsigned worker) {
            pass.job().throwIfStopped();
            // Either the tiles or their pieces run side by side, so one of these numbers is 0.
            ops::TermMaker& maker = makers[tile.worker() + worker];
            const ops::Terms piece = maker.copy(values.sliced(pieces[index]).permuted(cellsFirst(fold)));
            missing += piece.missing;
            const Box cells = fold.project(placeWithin(tile.box(), pieces[index]));
            const std::uint64_t row = cells.extents.empty() ? 1 : cells.extents.back();
            for (std::uint64_t cell = 0, at = 0, count = elementCount(cells.extents); cell < count; ++cell) {
                at = cell % row == 0 ? indexInWhole(cell, cells, fold.resultExtents) : at + 1;
                const std::optional<double> median =
                    piece.values.dtype() == DType::Float32
                        ? medianOf(static_cast<float*>(maker.data()) + cell * terms, terms, piece.hasGaps)
                        : medianOf(static_cast<double*>(maker.data()) + cell * terms, terms, piece.hasGaps);
                if (median) found[at] = *median;
                else result.empty[at] = 1;
            }
        });
    });
    constexpr double kUnset = std::numeric_limits<double>::quiet_NaN();
    constexpr std::byte kNotEmpty{};
    ranks::combine("the medians", std::as_writable_bytes(found), std::as_bytes(std::span(&kUnset, 1)));
    ranks::combine("the empty cells", std::as_writable_bytes(std::span(result.empty)), {&kNotEmpty, 1});
    result.missing = ranks::sumOverAll("which values are missing", missing);
}

} // namespace

SumResult medians(const Summation& sum, const ops::Fold& fold, const stream::Pass& pass) {
    constexpr std::uint64_t kManyTerms = 1U << 16;
    constexpr std::uint64_t kFewCells = 4;
    const stream::Array& array = sum.array;
    SumResult result{HostTensor(DType::Float64, fold.resultExtents)};
    std::ranges::fill(result.values.values<double>(), std::numeric_limits<double>::quiet_NaN());
    if (array.bytes() == 0) return result;
    result.empty.resize(elementCount(fold.resultExtents));

    const std::uint64_t terms = termsPerCell(array.extents(), fold);
    const std::uint64_t columnBytes =
        elementCount(tilesOfResult(array, fold, 1).tileExtents()) * byteSize(array.dtype());
    const bool fits =
        columnBytes <= pass.memory() / 2 && terms <= pass.valuesPerTile(sizeof(double), UINT64_MAX);
    // Only one core can put a cell's values in order, while all of them count digits.
    if (terms >= kManyTerms && (!fits || (result.empty.size() <= kFewCells && terms >= 64 * kManyTerms)))
        findMediansByDigits(sum, fold, pass, result);
    else selectMedians(sum, fold, pass, result);
    if (!array.marksMissing() || std::ranges::count(result.empty, 1) == 0) result.empty = {};
    return result;
}

} // namespace h5prism::datasets
