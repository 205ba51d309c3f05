#pragma once

#include "engine/core/ranks.hpp"
#include "engine/ops/reduce/fold.hpp"

#include <algorithm>

namespace h5prism::ops {

/// Merges partial results whose order matters, as that of floats does, across the ranks of an MPI job. The
/// cells of each total are cut into stripes, one for each rank. A rank gets its stripe of every partial
/// result, in the order of the batches. So each cell sees the merges that one process would make, and no rank
/// makes them all. `Running` is States or Moments.
template <class Running>
class Stripes {
public:
    /// The totals must outlive it. On each rank, only its own stripes of them are merged into.
    Stripes(std::vector<Running>& totals, std::uint64_t partialBytes)
        : totals_(totals), mailing_{[this](Letter& letter) { read(letter); }, partialBytes} {}
    Stripes(const Stripes&) = delete;
    Stripes& operator=(const Stripes&) = delete;

    /// For the trip's plan.
    [[nodiscard]] ranks::Mailing& mailing() { return mailing_; }

    /// `total` is one of the totals. Call it in the order of the batches.
    void merge(Running& total, const Running& partial) {
        if (mailing_.letters.size() == 1) return total.merge(partial);
        const auto index = static_cast<std::size_t>(&total - totals_.data());
        const std::optional<std::size_t> axis = axisToCut(total);
        const Box& box = partial.input();
        if (!axis) return write(mailing_.letters[0], index, partial, box, 1);

        constexpr std::uint64_t kFewestCells = 1024;
        const std::uint64_t extent = total.input().extents[*axis];
        const std::uint64_t cellsInRow = elementCount(total.fold().resultExtents) / extent;
        const std::uint64_t width =
            std::max(divideUp(extent, mailing_.letters.size()), divideUp(kFewestCells, cellsInRow));
        const std::uint64_t end = box.origin[*axis] + box.extents[*axis];
        for (Box part = box; part.origin[*axis] < end; part.origin[*axis] += part.extents[*axis]) {
            const std::uint64_t rank = part.origin[*axis] / width;
            part.extents[*axis] = std::min(end, (rank + 1) * width) - part.origin[*axis];
            write(mailing_.letters[rank], index, partial, part, *axis);
        }
    }

private:
    /// The first axis of the result that has a row for each rank, or else its longest.
    [[nodiscard]] std::optional<std::size_t> axisToCut(const Running& total) const {
        const Extents& extents = total.input().extents;
        std::optional<std::size_t> best;
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
            if (total.fold().reduced[axis]) continue;
            if (!best || extents[*best] < std::min<std::uint64_t>(extents[axis], mailing_.letters.size()))
                best = axis;
        }
        return best;
    }

    /// `part` is the partial result's box, or a part of it along `axis`.
    static void write(Letter& letter, std::size_t index, const Running& partial, const Box& part,
                      std::size_t axis) {
        letter.put(index, part);
        const Box& box = partial.input();
        if (part == box) {
            std::memcpy(letter.block(partial.bytes()), partial.data(), partial.bytes());
            return;
        }
        std::uint64_t runs = Running::kPlanes;
        for (std::size_t outer = 0; outer < axis; ++outer)
            runs *= partial.fold().reduced[outer] ? 1 : box.extents[outer];
        const std::uint64_t rowBytes = partial.bytes() / runs / box.extents[axis];
        const std::uint64_t runBytes = part.extents[axis] * rowBytes;
        const std::byte* const from = partial.data() + (part.origin[axis] - box.origin[axis]) * rowBytes;
        std::byte* const to = letter.block(runs * runBytes);
        for (std::uint64_t run = 0; run < runs; ++run)
            std::memcpy(to + run * runBytes, from + run * box.extents[axis] * rowBytes, runBytes);
    }

    void read(Letter& letter) {
        Running& total = totals_.at(letter.take<std::size_t>());
        const Running part = total.alikeOver(letter.take<Box>());
        std::memcpy(part.data(), letter.block(part.bytes()), part.bytes());
        total.merge(part);
    }

    std::vector<Running>& totals_;
    ranks::Mailing mailing_;
};

} // namespace h5prism::ops
