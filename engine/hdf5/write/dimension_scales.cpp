#include "engine/hdf5/write/dimension_scales.hpp"

#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/references.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/open_attribute.hpp"
#include "engine/hdf5/write/referrers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

constexpr std::string_view kBareDimension = "This is a netCDF dimension but not a netCDF variable.";

struct User {
    hobj_ref_t dataset;
    std::uint32_t axis;
};

Handle userType() {
    Handle type = ownCreated(H5Tcreate(H5T_COMPOUND, sizeof(User)));
    checkCreation(H5Tinsert(type.get(), "dataset", offsetof(User, dataset), H5T_STD_REF_OBJ));
    checkCreation(H5Tinsert(type.get(), "dimension", offsetof(User, axis), H5T_NATIVE_UINT32));
    return type;
}

std::vector<User> readUsers(hid_t scale) {
    if (!attributeExists(scale, "REFERENCE_LIST")) return {};
    const OpenAttribute list(scale, "REFERENCE_LIST");
    std::vector<User> users(list.size());
    if (!users.empty()) check(H5Aread(list.attribute.get(), userType().get(), users.data()));
    return users;
}

void writeUsers(hid_t scale, const std::vector<User>& users) {
    if (users.empty()) return removeAttribute(scale, "REFERENCE_LIST");
    writeAttribute(scale, "REFERENCE_LIST", userType().get(), makeSpace({users.size()}).get(), users.data());
}

hobj_ref_t referenceTo(hid_t file, const std::string& path) {
    hobj_ref_t reference = 0;
    checkCreation(H5Rcreate(&reference, file, path.c_str(), H5R_OBJECT, -1));
    return reference;
}

} // namespace

Dimension describeDimension(const Object& dataset) {
    const Extents extents = spaceOf(dataset).extents;
    Dimension dimension{.isScale = isScale(dataset)};
    if (extents.empty()) return dimension;
    dimension.canBeScale =
        dimension.isScale || !(hasAttribute(dataset, "DIMENSION_LIST") || hasAttribute(dataset, "CLASS") ||
                               hasAttribute(dataset, "NAME"));
    dimension.hasValues = !dimension.isScale || !isBareDimension(dataset);
    dimension.unlimited = unlimitedAxes(dataset).front();
    dimension.length = dimension.isScale && dimension.unlimited ? measureDimension(dataset) : extents.front();
    return dimension;
}

ScalePaths scalesOf(const Object& dataset, const Job& job) {
    ScalePaths scales(spaceOf(dataset).extents.size());
    if (!hasAttribute(dataset, "DIMENSION_LIST")) return scales;
    const Values lists = readAttribute(dataset, "DIMENSION_LIST").values;
    if (!lists.type->isList() || !lists.type->children.front().isReference()) return scales;
    for (std::size_t axis = 0; axis < std::min(lists.size(), scales.size()); ++axis) {
        const Values references = itemsOf(*lists.type, lists.at(axis));
        for (std::uint64_t index = 0; index < references.size(); ++index) {
            const auto scale =
                followReference(dataset, *references.type, references.at(index), 0, job).target;
            if (!scale || scale->file != dataset.file->path()) continue;
            if (openHardPath(dataset.file, scale->path).kind == ObjectKind::Dataset)
                scales[axis].push_back(scale->path);
        }
    }
    return scales;
}

std::int32_t nextDimensionId(const std::shared_ptr<const File>& file, const Job& job) {
    // netCDF gives a scale that has no number the next free one as it reads the file.
    std::int32_t next = 0;
    std::int32_t unnumbered = 0;
    forEachObject(file, job, [&](const Object& object) {
        if (object.kind != ObjectKind::Dataset || !isScale(object)) return;
        const std::vector<long double> id = numbersOf(object, "_Netcdf4Dimid");
        constexpr long double kLargestId = 1 << 30;
        if (id.size() != 1 || !(id[0] >= 0 && id[0] < kLargestId)) ++unnumbered;
        else next = std::max(next, static_cast<std::int32_t>(id[0]) + 1);
    });
    return next + unnumbered;
}

void makeScale(std::int64_t dataset, const std::string& name) {
    if (attributeExists(dataset, "CLASS")) return;
    writeFixedText(dataset, "CLASS", "DIMENSION_SCALE");
    writeFixedText(dataset, "NAME", name);
}

std::string nameOfBareDimension(std::uint64_t length) {
    return fmt::format("{}{:10}", kBareDimension, length);
}

void attachScales(std::int64_t file, const std::string& dataset, const ScalePaths& scales) {
    const hobj_ref_t user = referenceTo(file, dataset);
    std::vector<std::vector<hobj_ref_t>> references(scales.size());
    std::vector<hvl_t> lists;
    for (std::uint32_t axis = 0; axis < scales.size(); ++axis) {
        for (const std::string& path : scales[axis]) {
            const Handle scale = own(H5Oopen(file, path.c_str(), H5P_DEFAULT));
            std::vector<User> users = readUsers(scale.get());
            std::erase_if(users, [&](const User& old) { return old.dataset == user && old.axis == axis; });
            users.resize(users.size() + 1); // Its padding is written too, and is zero this way.
            users.back().dataset = user;
            users.back().axis = axis;
            writeUsers(scale.get(), users);
            references[axis].push_back(referenceTo(file, path));
        }
        lists.push_back({references[axis].size(), references[axis].data()});
    }
    writeAttribute(own(H5Oopen(file, dataset.c_str(), H5P_DEFAULT)).get(), "DIMENSION_LIST",
                   ownCreated(H5Tvlen_create(H5T_STD_REF_OBJ)).get(), makeSpace({lists.size()}).get(),
                   lists.data());
}

void forgetUser(std::int64_t scale, std::uint64_t address) {
    std::vector<User> users = readUsers(scale);
    if (std::erase_if(users, [&](const User& user) { return user.dataset == address; }) != 0)
        writeUsers(scale, users);
}

} // namespace h5prism::hdf5
