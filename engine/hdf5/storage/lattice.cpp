#include "engine/hdf5/storage/lattice.hpp"

#include "engine/hdf5/library/compat.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace h5prism::hdf5 {

std::uint64_t Lattice::countBelow(std::uint64_t index) const {
    if (index <= start) return 0;
    return std::min(size, (index - start) / stride * block + std::min((index - start) % stride, block));
}

void Lattice::forEachOverlap(const Range& range, const std::function<bool(const Overlap&)>& visit) const {
    const std::uint64_t step = range.count > 1 ? std::abs(range.step) : 1;
    const bool backwards = range.step < 0;
    const std::uint64_t lowest = backwards ? range.at(range.count - 1) : range.start;
    const std::uint64_t highest = lowest + step * (range.count - 1);
    const std::uint64_t end = countBelow(highest + 1);
    for (std::uint64_t position = countBelow(lowest); position < end;) {
        const std::uint64_t index = at(position);
        const std::uint64_t taken = divideUp(index - lowest, step);
        if (lowest + taken * step != index) {
            position = countBelow(lowest + taken * step);
            continue;
        }
        // A range and a lattice without blocks meet again at regular distances. With blocks, an overlap ends
        // where its block does.
        const std::uint64_t common = block == 1 ? std::gcd(step, stride) : 1;
        const std::uint64_t latticeStep = step / common;
        const std::uint64_t left =
            block == 1 ? end - position : std::min(end - position, block - position % block);
        const std::uint64_t count = divideUp(left, latticeStep);
        const auto rangeStep = static_cast<std::int64_t>(block == 1 && count > 1 ? stride / common : 1);
        if (!visit({{backwards ? range.count - 1 - taken : taken, count, backwards ? -rangeStep : rangeStep},
                    {position, count, static_cast<std::int64_t>(latticeStep)}}))
            return;
        position += left;
    }
}

bool Lattice::meets(const Range& range) const {
    bool found = false;
    forEachOverlap(range, [&](const Overlap&) { return !(found = true); });
    return found;
}

std::vector<Lattice> boundsOf(std::int64_t space, const Extents& extents) {
    std::array<hsize_t, H5S_MAX_RANK> first{}, last{};
    const bool isKnown = H5Sget_select_type(space) == H5S_SEL_HYPERSLABS &&
                         H5Sget_simple_extent_ndims(space) == std::ssize(extents) &&
                         H5Sget_select_bounds(space, first.data(), last.data()) >= 0;
    std::vector<Lattice> bounds(extents.size());
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        bounds[axis].size = extents[axis];
        if (isKnown && last[axis] < extents[axis])
            bounds[axis] = {.start = first[axis], .size = last[axis] - first[axis] + 1};
    }
    return bounds;
}

std::optional<std::vector<Lattice>> latticesOf(std::int64_t space, const Extents& extents) {
    const H5S_sel_type kind = H5Sget_select_type(space);
    if (kind == H5S_SEL_ALL) return boundsOf(space, extents);
    if (kind != H5S_SEL_HYPERSLABS || check(H5Sget_simple_extent_ndims(space)) != std::ssize(extents) ||
        check(H5Sis_regular_hyperslab(space)) == 0)
        return std::nullopt;
    std::array<hsize_t, H5S_MAX_RANK> start{}, stride{}, count{}, block{};
    check(H5Sget_regular_hyperslab(space, start.data(), stride.data(), count.data(), block.data()));
    std::vector<Lattice> lattices;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (block[axis] == 0 || (count[axis] > 1 && stride[axis] < block[axis])) return std::nullopt;
        Lattice& lattice = lattices.emplace_back(Lattice{start[axis], stride[axis], block[axis]});
        if (__builtin_mul_overflow(count[axis], block[axis], &lattice.size))
            lattice.size = Lattice::kUnlimited;
        if (count[axis] <= 1 || stride[axis] == block[axis]) lattice.stride = lattice.block = 1;
    }
    return lattices;
}

Handle blockOf(std::int64_t space, std::uint64_t number) {
    std::array<hsize_t, H5S_MAX_RANK> start{}, stride{}, count{}, block{};
    check(H5Sget_regular_hyperslab(space, start.data(), stride.data(), count.data(), block.data()));
    for (std::size_t axis = 0; axis < count.size(); ++axis) {
        if (count[axis] != H5S_UNLIMITED) continue;
        start[axis] += number * stride[axis];
        count[axis] = 1;
    }
    Handle one = own(H5Scopy(space));
    check(H5Sselect_hyperslab(one.get(), H5S_SELECT_SET, start.data(), stride.data(), count.data(),
                              block.data()));
    return one;
}

std::optional<std::uint64_t> rowsTaken(std::int64_t region, const Extents& extents) {
    const auto count = static_cast<std::uint64_t>(H5Sget_select_npoints(region));
    if (count == elementCount(extents)) return extents.empty() ? 1 : extents.front();
    if (count > elementCount(extents) || extents.empty()) return std::nullopt;
    const std::uint64_t rowSize = elementCount(extents) / extents.front();
    if (count % rowSize != 0) return std::nullopt;

    // The region must end in the shape of a row.
    std::array<hsize_t, H5S_MAX_RANK> whole{};
    const int rank = check(H5Sget_simple_extent_dims(region, whole.data(), nullptr));
    const auto lattices = latticesOf(region, Extents(whole.begin(), whole.begin() + rank));
    if (!lattices) return count / rowSize;
    Extents row(extents.begin() + 1, extents.end());
    Extents shape(rank);
    std::ranges::transform(*lattices, shape.begin(), &Lattice::size);
    std::erase(row, 1);
    std::erase(shape, 1);
    const bool fits = row.size() <= shape.size() && std::equal(row.rbegin(), row.rend(), shape.rbegin());
    return fits ? std::optional(count / rowSize) : std::nullopt;
}

Handle lackingPart(std::int64_t region, std::int64_t taken, const Extents& extents) {
    const auto allUnless = [&](bool fits) { return fits ? Handle() : Handle::share(region); };
    const H5S_sel_type kind = H5Sget_select_type(taken);
    if (kind == H5S_SEL_ALL) return allUnless(rowsTaken(region, extents).has_value());
    if (kind != H5S_SEL_HYPERSLABS) return {};
    if (H5Sget_simple_extent_ndims(taken) != std::ssize(extents)) return allUnless(false);
    if (const auto lattices = latticesOf(taken, extents)) {
        const bool fits =
            std::ranges::equal(*lattices, extents, [](const Lattice& axis, std::uint64_t extent) {
                return axis.isUnlimited() || axis.countBelow(extent) == axis.size;
            });
        if (fits || std::ranges::any_of(*lattices, &Lattice::isUnlimited)) return allUnless(fits);
    }
    const Handle outside = own(H5Scopy(taken));
    const std::array<hsize_t, H5S_MAX_RANK> origin{};
    check(H5Sselect_hyperslab(outside.get(), H5S_SELECT_NOTB, origin.data(), nullptr, toSizes(extents).data(),
                              nullptr));
    if (check(H5Sget_select_npoints(outside.get())) == 0) return {};
    return own(H5Sselect_project_intersection(taken, region, outside.get()));
}

} // namespace h5prism::hdf5
