#include "engine/ops/contract/matrix_sides.hpp"

#include "engine/core/shape.hpp"

#include <algorithm>

namespace h5prism::ops::contract {
namespace {

/// The count that cuts the mode into equal boxes of at most `limit`, in whole vectors and sectors
/// where a tensor could use them.
std::uint32_t evenCount(const Mode& mode, std::uint64_t limit) {
    std::uint64_t multiple = 1;
    if (std::ranges::count(mode.stride, 1) != 0) {
        while (multiple < 8 && mode.extent % (2 * multiple) == 0 && 2 * multiple <= limit) multiple *= 2;
    }
    const std::uint64_t boxes = divideUp(mode.extent, limit / multiple * multiple);
    return static_cast<std::uint32_t>(roundUp(divideUp(mode.extent, boxes), multiple));
}

ModeIndices interleaved(const ModeIndices& first, const ModeIndices& second) {
    ModeIndices order;
    for (std::size_t i = 0; i < first.size(); ++i) {
        for (const std::size_t mode : {first[i], second[i]}) {
            if (std::ranges::count(order, mode) == 0) order.push_back(mode);
        }
    }
    return order;
}

} // namespace

ModeIndices modesByStride(const Modes& modes, ModeKind kind, Role role) {
    ModeIndices found;
    for (std::size_t mode = 0; mode < modes.size(); ++mode) {
        if (modes[mode].kind() == kind) found.push_back(mode);
    }
    std::ranges::stable_sort(found, {}, [&](std::size_t mode) { return modes[mode].distance(role); });
    return found;
}

Side::Side(const Product& product, ModeKind kind, Role first, Role second)
    : modes_(product.modes),
      first_(first),
      orders_{modesByStride(modes_, kind, first), modesByStride(modes_, kind, second)},
      size_(product.count(kind)) {}

std::uint64_t Side::leastStride(Role role) const {
    return modes(role).empty() ? UINT64_MAX : modes_[modes(role).front()].distance(role);
}

std::uint32_t Side::positions(const BoxShape& shape) const {
    std::uint32_t count = 1;
    for (const std::size_t mode : orders_[0]) count *= shape[mode];
    return count;
}

std::vector<BoxShape> Side::shapes(std::uint32_t capacity) const {
    std::vector<BoxShape> found;
    const auto& [first, second] = orders_;
    for (const ModeIndices& order : {interleaved(first, second), interleaved(second, first), first, second}) {
        for (const std::uint32_t limit : {capacity, 64U, 48U, 32U, 24U, 16U, 12U, 8U, 4U}) {
            if (limit > capacity || (limit < capacity && order.size() < 2)) continue;
            BoxShape shape = singleElement();
            std::uint32_t room = capacity;
            for (const std::size_t mode : order) {
                shape[mode] = evenCount(modes_[mode], mode == order.front() ? limit : room);
                room /= shape[mode];
            }
            if (std::ranges::count(found, shape) == 0) found.push_back(shape);
        }
    }
    return found;
}

void Side::assign(BoxShape& to, const BoxShape& from) const {
    for (const std::size_t mode : orders_[0]) to[mode] = from[mode];
}

MatrixSides::MatrixSides(const Product& seen)
    : product(seen),
      rows(seen, ModeKind::Row, kA, kD),
      columns(seen, ModeKind::Column, kB, kD),
      depth(seen, ModeKind::Depth, kA, kB) {}

ModeIndices MatrixSides::walkingOrder(const BoxShape& shape) const {
    ModeIndices order = rows.modes(kA);
    for (const std::size_t mode : modesByStride(product.modes, ModeKind::Batch, kA)) order.push_back(mode);
    // Next come the boxes that lie nearest in A or D, as they share sectors and pages.
    const Role larger = product.bytes(kA) >= product.bytes(kD) ? kA : kD;
    std::ranges::stable_sort(order, {}, [&](std::size_t index) {
        const auto jump = [&](Role role) {
            return static_cast<double>(product.modes[index].distance(role)) * shape[index] *
                   (role == larger ? 1 : 4);
        };
        return std::min(jump(kA), jump(kD));
    });
    order.insert(order.begin(), columns.modes(kD).begin(), columns.modes(kD).end());
    order.insert(order.end(), depth.modes(kA).begin(), depth.modes(kA).end());
    return order;
}

} // namespace h5prism::ops::contract
