#include "engine/hdf5/write/succession.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/write/file_format.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

unsigned countNames(const Object& object) {
    const Gate gate = object.enter();
    H5O_info_t info{};
    check(getObjectInfo(object.id(), ".", info, H5O_INFO_BASIC));
    return info.rc;
}

} // namespace

Succession::Succession(const Object& root, const std::set<std::string>& links,
                       const std::vector<std::string>& paths, const Job& job)
    : file_(root.file->path()), links_(links) {
    std::map<std::uint64_t, unsigned> namesLost;
    for (const std::string& path : links) {
        if (findLink(openPath(root, parentOf(path)), nameOf(path))->kind != LinkKind::Hard) continue;
        const Object object = openPath(root, path);
        if (++namesLost[object.address] < countNames(object)) continue;
        Predecessor& old =
            predecessors_.emplace_back(Predecessor{path, object.address, object.kind == ObjectKind::Dataset});
        if (object.kind == ObjectKind::Datatype && formatOfFile(root) == FileFormat::Netcdf)
            refuse(old, "it is a type, which netCDF's variables need");
        if (!old.isDataset) continue;
        old.extents = spaceOf(object).extents;
        old.unlimited = unlimitedAxes(object);
        old.dimension = describeDimension(object);
    }
    if (!predecessors_.empty()) findDependants(root, job);
    for (const Predecessor& old : predecessors_) {
        const bool hasSuccessor = old.isDataset && std::ranges::count(paths, old.path) != 0;
        if (!hasSuccessor && !old.users.empty()) refuse(old, "it is an axis of " + old.users.front());
        for (const Referrer& referrer : old.referrers) {
            if (hasSuccessor ? referrer.obstacle.empty() : removes(referrer.path)) continue;
            refuse(old, fmt::format("{} refers to it, and {}", referrer.name(),
                                    hasSuccessor ? referrer.obstacle : "it would be another kind of object"));
        }
    }
}

void Succession::findDependants(const Object& root, const Job& job) {
    std::map<std::uint64_t, std::set<Referrer>> found;
    std::map<long double, Predecessor*> dimensionIds;
    for (Predecessor& old : predecessors_) {
        found[old.address];
        if (!old.dimension.isScale) continue;
        for (const long double id : numbersOf(openPath(root, old.path), "_Netcdf4Dimid"))
            dimensionIds[id] = &old;
    }
    forEachObject(root.file, job, [&](const Object& object) {
        findReferences(object, found, job);
        // A netCDF coordinate with several axes names its dimensions only by their numbers.
        if (dimensionIds.empty() || found.contains(object.address) || !isScale(object)) return;
        for (const long double id : numbersOf(object, "_Netcdf4Coordinates")) {
            if (dimensionIds.contains(id)) dimensionIds[id]->users.push_back(object.path);
        }
    });
    for (Predecessor& old : predecessors_) {
        for (const Referrer& referrer : found[old.address]) {
            if (referrer.attribute == "REFERENCE_LIST" && referrer.obstacle.empty()) {
                old.scales.push_back(referrer.path);
            } else if (referrer.attribute != "DIMENSION_LIST") {
                old.referrers.insert(referrer);
            } else if (!removes(referrer.path)) {
                old.users.push_back(referrer.path);
                old.referrers.insert(referrer);
            }
        }
    }
}

const Succession::Predecessor* Succession::at(const std::string& path) const {
    const auto found = std::ranges::find(predecessors_, path, &Predecessor::path);
    return found == predecessors_.end() ? nullptr : &*found;
}

void Succession::refuse(const Predecessor& old, const std::string& reason) const {
    throw Error(Status::NotAllowed, fmt::format("Cannot replace {}::{}: {}", file_, old.path, reason));
}

std::optional<std::vector<bool>> Succession::inheritedScale(const std::string& path,
                                                            const Extents& extents) const {
    const Predecessor* const old = at(path);
    if (old == nullptr || !old->dimension.isScale) return std::nullopt;
    const bool fits = (extents == old->extents && old->dimension.hasValues) ||
                      (old->extents.size() == 1 && extents == Extents{old->dimension.length});
    return fits ? std::optional(old->unlimited) : std::nullopt;
}

void Succession::requireFitting(const std::string& path, const Extents& extents) const {
    const Predecessor* const old = at(path);
    if (old == nullptr) return;
    if (old->dimension.isScale && !old->users.empty() && !inheritedScale(path, extents)) {
        const Extents needed = old->extents.size() == 1 ? Extents{old->dimension.length} : old->extents;
        refuse(*old, fmt::format("it is an axis of {}, so its shape must stay {} and cannot become {}",
                                 old->users.front(), formatExtents(needed), formatExtents(extents)));
    }
    const auto region = std::ranges::find_if(old->referrers, &Referrer::takesRegion);
    if (region == old->referrers.end() || extents == old->extents) return;
    refuse(*old, fmt::format("{} refers to a region of it, so its shape must stay {} and cannot become {}",
                             region->name(), formatExtents(old->extents), formatExtents(extents)));
}

void Succession::removeLinks(std::int64_t file) {
    for (Predecessor& old : predecessors_) {
        for (const std::string& scale : old.scales)
            forgetUser(own(H5Oopen(file, scale.c_str(), H5P_DEFAULT)).get(), old.address);
        if (!old.dimension.isScale && old.referrers.empty()) continue;
        old.kept = own(H5Oopen(file, old.path.c_str(), H5P_DEFAULT));
        // HDF5 1.10 does not follow a region reference to an object that it counts as deleted.
        checkWrite(H5Oincr_refcount(old.kept.get()));
    }
    for (const std::string& link : links_) checkWrite(H5Ldelete(file, link.c_str(), H5P_DEFAULT));
}

void Succession::handOver(std::int64_t file, const std::string& path, const Extents& extents) const {
    if (!inheritedScale(path, extents)) return;
    const Predecessor& old = *at(path);
    const Handle successor = own(H5Oopen(file, path.c_str(), H5P_DEFAULT));
    for (const char* name : {"CLASS", "NAME", "REFERENCE_LIST", "_Netcdf4Dimid", "_Netcdf4Coordinates"})
        duplicateAttribute(old.kept.get(), successor.get(), name);
    if (!old.dimension.hasValues) writeFixedText(successor.get(), "NAME", nameOf(path));
}

void Succession::addReferrer(const std::string& path, const std::string& attribute) {
    for (Predecessor& old : predecessors_) {
        if (!old.referrers.empty()) old.referrers.insert({path, attribute});
    }
}

void Succession::redirectAll(std::int64_t file) {
    // Each referrer is read once, however many of the old objects it refers to.
    std::map<std::uint64_t, std::string> paths;
    std::set<Referrer> referrers;
    for (const Predecessor& old : predecessors_) {
        for (const Referrer& referrer : old.referrers) {
            if (referrer.attribute.empty() && removes(referrer.path)) continue;
            paths[old.address] = old.path;
            referrers.insert({referrer.path, referrer.attribute});
        }
    }
    for (const Referrer& referrer : referrers) redirectReferences(file, referrer, paths);
    for (const Predecessor& old : predecessors_) {
        if (old.kept.valid()) checkWrite(H5Odecr_refcount(old.kept.get()));
    }
    predecessors_.clear();
}

} // namespace h5prism::hdf5
