#include "engine/stream/strided_read.hpp"

#include "engine/core/strided_copy.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/values/pack_numbers.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

constexpr std::uint64_t kScratchBytes = 256U << 10;

} // namespace

Strides stridesFor(const Selection& selection, const TensorDescriptor& target) {
    Strides strides = byteStrides(target);
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        if (selection[axis].dropped) strides.insert(strides.begin() + static_cast<std::ptrdiff_t>(axis), 0);
    }
    return strides;
}

StridedRead::StridedRead(const TypeNode& type, const Piece& piece)
    : type_(type), piece_(piece), cost_(~0ULL) {
    std::uint64_t reads = 1;
    for (std::size_t axis = 0; axis <= piece.extents.size(); ++axis) {
        const std::uint64_t cost = reads * (kSystemCallBytes + spanFrom(axis, piece.extents));
        if (cost < cost_) {
            cost_ = cost;
            firstAxis_ = axis;
        }
        if (axis < piece.extents.size()) reads *= piece.extents[axis];
    }
}

std::uint64_t StridedRead::spanFrom(std::size_t axis, const Extents& extents) const {
    std::uint64_t span = type_.size;
    for (; axis < extents.size(); ++axis) span += (extents[axis] - 1) * std::abs(piece_.strides[axis]);
    return span;
}

bool StridedRead::isWasteful() const {
    const std::uint64_t span = spanFrom(0, piece_.extents);
    return span >= 4 * kScratchBytes && cost_ >= span / 4 &&
           cost_ >= 16 * elementCount(piece_.extents) * type_.size;
}

void StridedRead::run(const ReadBytes& readBytes, HostBytes& scratch) const {
    const std::size_t rank = piece_.extents.size();
    bool direct = hdf5::isNative(type_);
    for (std::size_t axis = firstAxis_; axis < rank; ++axis) {
        const auto dense = static_cast<std::int64_t>(spanFrom(axis + 1, piece_.extents));
        direct &= piece_.extents[axis] == 1 ||
                  (piece_.strides[axis] == dense && piece_.targetStrides[axis] == dense);
    }
    Extents cell = piece_.extents;
    std::fill_n(cell.begin(), firstAxis_, 1);
    for (std::size_t axis = firstAxis_; !direct && axis < rank && spanFrom(axis, cell) > kScratchBytes;
         ++axis) {
        cell[axis] = std::clamp<std::uint64_t>(kScratchBytes / std::abs(piece_.strides[axis]), 1, cell[axis]);
    }

    const Tiling reads(piece_.extents, cell);
    for (std::uint64_t index = 0; index < reads.size(); ++index) {
        const Box box = reads[index];
        std::int64_t first = piece_.offset;
        std::int64_t below = 0; // How far the lowest number lies before the first.
        std::byte* target = piece_.target;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            first += static_cast<std::int64_t>(box.origin[axis]) * piece_.strides[axis];
            below -= static_cast<std::int64_t>(box.extents[axis] - 1) *
                     std::min<std::int64_t>(piece_.strides[axis], 0);
            target += static_cast<std::int64_t>(box.origin[axis]) * piece_.targetStrides[axis];
        }
        const std::uint64_t span = spanFrom(0, box.extents);
        std::byte* const into = direct ? target : scratch.reserve(span);
        readBytes(first - below, {into, span});
        if (!direct)
            hdf5::packNumbers(type_, into + below, piece_.strides, box.extents, target, piece_.targetStrides);
    }
}

} // namespace h5prism::stream
