#include "engine/hdf5/objects/references.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/file_index.hpp"
#include "engine/hdf5/values/types.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

struct Pointee {
    std::shared_ptr<const File> file;
    std::uint64_t address = 0;
    Handle region{};
    std::string attribute{};
};

Pointee readRegionReference(const Object& owner, const std::byte* value) {
    const Gate gate = owner.enter();
    const hid_t file = owner.file->id();
    const Handle dataset = own(H5Rdereference2(file, H5P_DEFAULT, H5R_DATASET_REGION, value));
    H5O_info_t info{};
    check(getObjectInfo(dataset.get(), ".", info, H5O_INFO_BASIC));
    return {owner.file, addressOf(info), own(H5Rget_region(file, H5R_DATASET_REGION, value))};
}

Pointee readNewReference(const Object& owner, [[maybe_unused]] const std::byte* value) {
    const Gate gate = owner.enter();
#if H5PRISM_HDF5_HAS_NEW_REFERENCES
    H5R_ref_t reference{};
    std::memcpy(&reference, value, sizeof reference);
    const auto text = [&](auto get) {
        return fetchText([&](char* name, std::size_t size) { return get(&reference, name, size); });
    };
    Pointee pointee{owner.file, addressOf(reference)};
    const std::string file = text(H5Rget_file_name);
    if (file != owner.file->path()) pointee.file = openBeside(*owner.file, file, Prefix::OfLinks);
    const H5R_type_t kind = H5Rget_type(&reference);
    if (kind == H5R_ATTR) pointee.attribute = text(H5Rget_attr_name);
    if (kind == H5R_DATASET_REGION2) {
        const Handle access = own(H5Fget_access_plist(owner.file->id()));
        pointee.region = own(H5Ropen_region(&reference, access.get(), H5P_DEFAULT));
    }
    return pointee;
#else
    throw Error(Status::NotSupported, "This build's HDF5 is too old for the references of " + owner.name());
#endif
}

std::string listIrregular(hid_t region, std::size_t rank, std::size_t maxBytes) {
    const bool points = H5Sget_select_type(region) == H5S_SEL_POINTS;
    const auto count = std::min<hsize_t>(
        check(points ? H5Sget_select_elem_npoints(region) : H5Sget_select_hyper_nblocks(region)),
        maxBytes / 4 + 1);
    const std::size_t corners = points ? 1 : 2;
    std::vector<hsize_t> numbers(count * corners * rank);
    check((points ? H5Sget_select_elem_pointlist : H5Sget_select_hyper_blocklist)(region, 0, count,
                                                                                  numbers.data()));
    std::string text;
    for (std::size_t corner = 0; corner < count * corners; ++corner) {
        if (corner != 0) text += corner % corners == 0 ? ", " : "-";
        text += formatCoordinates({&numbers[corner * rank], &numbers[corner * rank] + rank});
    }
    return "{" + text + "}";
}

/// Adds the region to a cell that names its dataset.
void addRegion(Cell& cell, hid_t region, std::size_t maxBytes) {
    const H5S_sel_type kind = check(H5Sget_select_type(region));
    if (kind == H5S_SEL_NONE) cell.text += "{}";
    if (kind == H5S_SEL_NONE || kind == H5S_SEL_ALL) return;
    const Extents extents = describeSpace(region).extents;
    std::array<hsize_t, H5S_MAX_RANK> first{}, last{}, stride{}, count{}, block{};
    check(H5Sget_select_bounds(region, first.data(), last.data()));
    bool isSlice = kind == H5S_SEL_HYPERSLABS && check(H5Sis_regular_hyperslab(region)) > 0;
    if (isSlice)
        check(H5Sget_regular_hyperslab(region, first.data(), stride.data(), count.data(), block.data()));
    Selection selection;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        selection.push_back({first[axis], last[axis] - first[axis] + 1});
        if (count[axis] <= 1 || stride[axis] == block[axis]) continue;
        if (block[axis] == 1)
            selection.back() = {first[axis], count[axis], static_cast<std::int64_t>(stride[axis])};
        else isSlice = false;
    }
    const std::string slice = formatSlice(selection, extents);
    cell.target->path += slice;
    cell.text += isSlice ? slice : listIrregular(region, extents.size(), maxBytes);
}

} // namespace

Cell followReference(const Object& owner, const TypeNode& type, const std::byte* value, std::size_t maxBytes,
                     const Job& job) {
    if (std::all_of(value, value + type.size, [](std::byte part) { return part == std::byte{}; }))
        return {"null"};
    try {
        Pointee pointee{owner.file};
        if (type.kind == TypeClass::RegionReference) pointee = readRegionReference(owner, value);
        else if (type.kind == TypeClass::Reference) pointee = readNewReference(owner, value);
        else std::memcpy(&pointee.address, value, sizeof pointee.address);

        const std::optional<std::string> path = FileIndex(pointee.file).pathOf(pointee.address, job);
        if (!path) return {fmt::format("(an object without a name, at address {})", pointee.address)};
        Cell cell{.target = Source{pointee.file->path(), *path}};
        cell.text = pointee.file == owner.file ? *path : cell.target->text();
        if (!pointee.attribute.empty()) cell.text += "@" + pointee.attribute;
        if (pointee.region.valid()) {
            const Gate gate = owner.enter();
            addRegion(cell, pointee.region.get(), maxBytes);
        }
        return cell;
    } catch (const Error& error) {
        job.throwIfStopped();
        return {fmt::format("(a broken reference: {})", error.what())};
    }
}

} // namespace h5prism::hdf5
