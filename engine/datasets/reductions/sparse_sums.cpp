// Sums and means of a sparse matrix that take no time for its zeros.

#include "engine/core/numbers.hpp"
#include "engine/datasets/reductions/reductions.hpp"
#include "engine/datasets/tables/sparse_blocks.hpp"
#include "engine/ops/convert/convert.hpp"

#include <algorithm>
#include <limits>

namespace h5prism::datasets {
namespace {

/// Up to this many floats, a plain sum in long double is as accurate as promised, and it cannot overflow.
constexpr std::uint64_t kMostFloatTerms = 1U << 24;

/// `Wide` is the type of the sums that ops::reducedType gives, and `Running` one that no sum overflows.
template <class Wide, class Running>
class SparseSums {
public:
    SparseSums(const Summation& sum, const SparseBlocks& blocks) : sum_(sum), blocks_(blocks) {}

    [[nodiscard]] std::uint64_t bytes() const { return (sumsAlong(0) + sumsAlong(1)) * sizeof(Running); }

    [[nodiscard]] std::vector<SumResult> run(const stream::Pass& pass) {
        stream::TilePlan plan = blocks_.plan();
        plan.heldBytes = bytes();
        plan.partialBytes = 2 * blocks_.bytesPerBlock();
        plan.onStart = [this] {
            ofLines_.assign(sumsAlong(1 - blocks_.lineAxis()), 0);
            ofPlaces_.assign(sumsAlong(blocks_.lineAxis()), 0);
        };
        pass.fold<Block>(
            plan, [this](stream::PassTile& tile, Block& block) { addLines(tile, block); },
            [this](const Block& block) { merge(block); });

        std::vector<SumResult> results;
        for (const Axes& axes : sum_.axisSets) {
            std::span<const Running> sums(&total_, 1);
            if (axes.size() == 1) sums = axes[0] == blocks_.lineAxis() ? ofPlaces_ : ofLines_;
            results.push_back({finish(sums, ops::reducedExtents(sum_.array.extents(), axes))});
        }
        return results;
    }

private:
    struct Block {
        SparseEntries entries;
        std::vector<Wide> values;
        Running total = 0;
    };

    /// How many sums along an axis are wanted.
    [[nodiscard]] std::uint64_t sumsAlong(std::size_t axis) const {
        return std::ranges::count(sum_.axisSets, Axes{axis}) != 0 ? sum_.array.extents()[1 - axis] : 0;
    }

    void addLines(stream::PassTile& tile, Block& block) {
        blocks_.read(tile, block.entries);
        const Extents count{block.entries.places.size()};
        block.values.resize(count[0]);
        block.total = 0;
        if (block.values.empty()) return;
        ops::convert({TensorDescriptor::rowMajor(kDTypeOf<Wide>, count), block.values.data()},
                     {TensorDescriptor::rowMajor(sum_.array.dtype(), count), block.entries.values.data()});
        std::uint64_t entry = 0;
        for (const SparseEntries::Line& line : block.entries.lines) {
            Running total = 0;
            for (; entry < line.end; ++entry) total += block.values[entry];
            if (!ofLines_.empty()) ofLines_[line.index] = total;
            block.total += total;
        }
    }

    /// Blocks come here in order, so the bits do not depend on the number of cores.
    void merge(const Block& block) {
        total_ += block.total;
        if (ofPlaces_.empty()) return;
        for (std::uint64_t entry = 0; entry < block.values.size(); ++entry)
            ofPlaces_[block.entries.places[entry]] += block.values[entry];
    }

    [[nodiscard]] HostTensor finish(std::span<const Running> sums, const Extents& extents) const {
        const auto fits = [](Running total) {
            return total >= std::numeric_limits<Wide>::lowest() && total <= std::numeric_limits<Wide>::max();
        };
        if (sum_.options.op == ReduceOp::Sum && std::is_integral_v<Wide> && std::ranges::all_of(sums, fits)) {
            HostTensor exact(kDTypeOf<Wide>, extents);
            std::ranges::copy(sums, exact.values<Wide>().begin());
            return exact;
        }
        const std::uint64_t terms = elementCount(sum_.array.extents()) / sums.size();
        HostTensor rounded(DType::Float64, extents);
        std::ranges::transform(sums, rounded.values<double>().begin(), [&](Running total) {
            if (sum_.options.op == ReduceOp::Sum) return static_cast<double>(total);
            return static_cast<double>(static_cast<long double>(total) / terms);
        });
        return rounded;
    }

    const Summation& sum_;
    const SparseBlocks& blocks_;
    Running total_ = 0;
    std::vector<Running> ofLines_;
    std::vector<Running> ofPlaces_;
};

std::optional<SparseBlocks> blocksToSum(const Summation& sum) {
    const DType dtype = sum.array.dtype();
    if ((sum.options.op != ReduceOp::Sum && sum.options.op != ReduceOp::Mean) || isComplex(dtype) ||
        (sum.options.skipNan && !isInteger(dtype)) || std::ranges::count(sum.axisSets, Axes{}) != 0)
        return std::nullopt;
    std::optional<SparseBlocks> blocks = SparseBlocks::of(sum.array);
    if (blocks && !isInteger(dtype) && sum.array.extents()[blocks->lineAxis()] > kMostFloatTerms)
        blocks.reset();
    return blocks;
}

} // namespace

bool sumsSparseEntries(const Summation& sum) { return blocksToSum(sum).has_value(); }

std::optional<std::vector<SumResult>> sumSparseEntries(const Summation& sum, const stream::Pass& pass) {
    const std::optional<SparseBlocks> blocks = blocksToSum(sum);
    if (!blocks || !blocks->suit(pass)) return std::nullopt;
    const auto runIfItFits = [&](auto sums) {
        return sums.bytes() <= pass.memory() / 2 ? std::optional(sums.run(pass)) : std::nullopt;
    };
    if (!isInteger(sum.array.dtype())) return runIfItFits(SparseSums<double, long double>(sum, *blocks));
    if (isUnsigned(sum.array.dtype())) return runIfItFits(SparseSums<std::uint64_t, Int128>(sum, *blocks));
    return runIfItFits(SparseSums<std::int64_t, Int128>(sum, *blocks));
}

} // namespace h5prism::datasets
