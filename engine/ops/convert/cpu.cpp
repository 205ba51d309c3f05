// On the CPU a conversion goes tile by tile: gather what is not adjacent, convert, scatter.

#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/core/tiling.hpp"
#include "engine/ops/convert/back_ends.hpp"
#include "engine/ops/convert/simd.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace h5prism::ops::conversion {
namespace {

constexpr std::uint64_t kTileElements = 1U << 15;
constexpr std::uint64_t kTransposedTileElements = 1U << 12; // Must fit the first cache.
constexpr std::uint64_t kElementsPerThread = 1U << 18;

std::int64_t offsetOf(const Coordinates& at, const Strides& strides) {
    return std::inner_product(
        strides.begin(), strides.end(), at.begin(), std::int64_t{0}, std::plus{},
        [](std::int64_t stride, std::uint64_t index) { return stride * static_cast<std::int64_t>(index); });
}

bool isContiguous(const Extents& extents, const Strides& strides, const Strides& dense) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] > 1 && strides[axis] != dense[axis]) return false;
    }
    return true;
}

/// Calls `visit(position in the box, offset in the tensor)` for each element.
template <class Visit>
void forEachOffset(const Box& box, const Strides& strides, const Visit& visit) {
    Extents rows = box.extents;
    const std::uint64_t length = std::exchange(rows.back(), 1);
    const std::int64_t start = offsetOf(box.origin, strides);
    const std::int64_t step = strides.back();
    Coordinates at(rows.size());
    std::size_t position = 0;
    do {
        std::int64_t offset = start + offsetOf(at, strides);
        for (std::uint64_t i = 0; i < length; ++i, offset += step) visit(position++, offset);
    } while (advance(at, rows));
}

/// What one thread needs to convert tile after tile.
class TileWorker {
public:
    TileWorker(const Layout& layout, const Conversion::Addresses& operands)
        : layout_(layout),
          source_(static_cast<const std::byte*>(operands.source)),
          target_(static_cast<std::byte*>(operands.target)),
          reports_(operands.report != nullptr),
          sourceOrder_(fastestFirst(layout.source)),
          targetOrder_(fastestFirst(layout.target)) {}

    [[nodiscard]] const LossReport& report() const { return report_; }

    void convert(const Box& box) {
        const std::size_t count = elementCount(box.extents);
        const Strides dense = rowMajorStrides(box.extents);
        if (layout_.copies && sourceOrder_.front() == targetOrder_.front()) {
            copy(targetAt(box), layout_.target, sourceAt(box), layout_.source, box.extents, targetOrder_,
                 layout_.sourceBytes);
            return;
        }
        const std::byte* values = gather(box, dense, count);
        if (layout_.copies) {
            scatter(box, dense, values);
            return;
        }
        const bool inPlace = layout_.targetBytes != 0 && isContiguous(box.extents, layout_.target, dense);
        std::byte* results =
            inPlace ? targetAt(box) : results_.reserve(count * std::max<std::size_t>(layout_.targetBytes, 1));
        LossReport loss;
        convertAdjacent(layout_.recipe, values, results, count, reports_ ? &loss : nullptr);
        if (!inPlace) scatter(box, dense, results);
        loss.place(box, layout_.extents);
        report_.merge(loss);
    }

private:
    [[nodiscard]] const std::byte* sourceAt(const Box& box) const {
        return source_ +
               offsetOf(box.origin, layout_.source) * static_cast<std::int64_t>(layout_.sourceBytes);
    }
    [[nodiscard]] std::byte* targetAt(const Box& box) const {
        return target_ +
               offsetOf(box.origin, layout_.target) * static_cast<std::int64_t>(layout_.targetBytes);
    }

    const std::byte* gather(const Box& box, const Strides& dense, std::size_t count) {
        if (layout_.sourceBytes == 0) {
            std::byte* bits = values_.reserve(count);
            forEachOffset(box, layout_.source,
                          [bits, packed = source_](std::size_t position, std::int64_t offset) {
                              bits[position] = std::byte{loadBit(packed, offset)};
                          });
            return bits;
        }
        if (isContiguous(box.extents, layout_.source, dense)) return sourceAt(box);
        std::byte* values = values_.reserve(count * layout_.sourceBytes);
        copy(values, dense, sourceAt(box), layout_.source, box.extents, sourceOrder_, layout_.sourceBytes);
        return values;
    }

    void scatter(const Box& box, const Strides& dense, const std::byte* values) {
        if (layout_.targetBytes != 0) {
            copy(targetAt(box), layout_.target, values, dense, box.extents, targetOrder_,
                 layout_.targetBytes);
            return;
        }
        forEachOffset(box, layout_.target,
                      [values, packed = target_](std::size_t position, std::int64_t offset) {
                          std::byte& byte = packed[offset >> 3];
                          byte = (byte & ~(std::byte{1} << (offset & 7))) | values[position] << (offset & 7);
                      });
    }

    /// Walks in the order of the tensor that is not in the cache.
    void copy(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
              const Extents& extents, const Axes& order, std::size_t bytes) {
        const std::size_t rank = order.size();
        walkTo_.resize(rank);
        walkFrom_.resize(rank);
        walkExtents_.resize(rank);
        for (std::size_t i = 0; i < rank; ++i) {
            const std::size_t axis = order[rank - 1 - i];
            walkTo_[i] = toStrides[axis] * static_cast<std::int64_t>(bytes);
            walkFrom_[i] = fromStrides[axis] * static_cast<std::int64_t>(bytes);
            walkExtents_[i] = extents[axis];
        }
        copyStrided(to, walkTo_, from, walkFrom_, walkExtents_, bytes);
    }

    const Layout& layout_;
    const std::byte* source_;
    std::byte* target_;
    bool reports_;
    Axes sourceOrder_;
    Axes targetOrder_;
    Strides walkTo_;
    Strides walkFrom_;
    Extents walkExtents_;
    HostBytes values_;
    HostBytes results_;
    LossReport report_;
};

} // namespace

void convertOnCpu(const Layout& layout, const Conversion::Addresses& operands) {
    const Tiling tiles(layout.extents,
                       chooseTile(layout, layout.transposes() ? kTransposedTileElements : kTileElements));
    // Two tiles of packed bits may write the same byte, so one thread converts them all.
    const std::uint64_t worthwhile =
        layout.targetBytes == 0 ? 1 : elementCount(layout.extents) / kElementsPerThread;
    const auto threads = static_cast<unsigned>(std::clamp<std::uint64_t>(worthwhile, 1, availableThreads()));
    // Several batches for each thread even out the load, and neighbouring tiles stay on one core.
    const std::uint64_t batches = threads == 1 ? 1 : 8 * threads;
    const std::uint64_t tilesPerBatch = divideUp(tiles.size(), batches);
    std::vector<LossReport> reports(batches);
    parallelFor(batches, threads, [&](std::uint64_t batch, unsigned /*worker*/) {
        TileWorker worker(layout, operands);
        const std::uint64_t end = std::min(tiles.size(), (batch + 1) * tilesPerBatch);
        for (std::uint64_t index = batch * tilesPerBatch; index < end; ++index) worker.convert(tiles[index]);
        reports[batch] = worker.report();
    });
    if (operands.report == nullptr) return;
    *operands.report = {};
    for (const LossReport& report : reports) operands.report->merge(report);
}

} // namespace h5prism::ops::conversion
