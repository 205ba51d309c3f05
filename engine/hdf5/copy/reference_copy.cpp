// A reference holds its object's address, which means nothing in another file. So each is made anew, once the
// object that it leads to has been copied.

#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/copy/copier.hpp"
#include "engine/hdf5/copy/copy_calls.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/file_index.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/packing/reading.hpp"
#include "engine/hdf5/values/slabs.hpp"
#include "engine/hdf5/write/dimension_scales.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/open_attribute.hpp"
#include "engine/hdf5/write/referrers.hpp"
#include "engine/hdf5/write/write_driver.hpp"

namespace h5prism::hdf5 {
namespace {

/// Makes a reference of HDF5 1.12's kind lead to `object`, or with a negative id nowhere.
void remakeNewReference([[maybe_unused]] std::byte* reference, [[maybe_unused]] hid_t object,
                        [[maybe_unused]] hid_t sourceFile) {
#if H5PRISM_HDF5_HAS_NEW_REFERENCES
    H5R_ref_t old{};
    H5R_ref_t made{};
    std::memcpy(&old, reference, sizeof old);
    const H5R_type_t kind = object < 0 ? H5R_BADTYPE : H5Rget_type(&old);
    if (kind == H5R_ATTR) {
        const std::string name =
            fetchText([&](char* text, std::size_t size) { return H5Rget_attr_name(&old, text, size); });
        checkCopy(H5Rcreate_attr(object, ".", name.c_str(), H5P_DEFAULT, &made));
    } else if (kind == H5R_DATASET_REGION2) {
        const Handle region =
            own(H5Ropen_region(&old, own(H5Fget_access_plist(sourceFile)).get(), H5P_DEFAULT));
        checkCopy(H5Rcreate_region(object, ".", region.get(), H5P_DEFAULT, &made));
    } else if (kind != H5R_BADTYPE) {
        checkCopy(H5Rcreate_object(object, ".", H5P_DEFAULT, &made));
    }
    std::memcpy(reference, &made, sizeof made);
    H5Rdestroy(&old);
#endif
}

/// Whether two scales have the same type, shape, unit and values.
bool areEqualScales(const Object& first, const Object& second) {
    if (second.kind != ObjectKind::Dataset || !isScale(second) ||
        isBareDimension(first) != isBareDimension(second))
        return false;
    const Located a = locateObject(first);
    const Located b = locateObject(second);
    bool equal =
        *a.type == *b.type && !a.type->isIndirect() && a.extents == b.extents && a.leaf.extents.empty();
    for (const char* const name : {"units", "calendar"})
        equal = equal && textOf(first, name) == textOf(second, name);
    for (const char* const name : {"scale_factor", "add_offset"})
        equal = equal && numbersOf(first, name) == numbersOf(second, name);
    // Each side may have written what the other has not.
    for (const auto& sides : {std::pair(&a, &b), std::pair(&b, &a)}) {
        if (!equal) break;
        forEachWrittenSlab(*sides.first, [&](const Box& box, const Values& values) {
            equal = equal && std::memcmp(values.first, readValues(*sides.second, selectBox(box)).first,
                                         values.size() * a.type->size) == 0;
        });
    }
    return equal;
}

} // namespace

void Copier::writeReferences() {
    // A scale's list of users comes last, since it names only those that were copied for another reason.
    std::vector<Referring> scales;
    std::vector<std::string> usersOfOldScales;
    for (; !referring_.empty(); referring_.pop_front()) {
        job_.throwIfStopped();
        const Referring next = referring_.front();
        if (next.attribute == "REFERENCE_LIST") {
            scales.push_back(next);
        } else if (!next.attribute.empty()) {
            if (writeAttributeReferences(next) && next.attribute == "DIMENSION_LIST")
                usersOfOldScales.push_back(next.path);
        } else {
            const Located source = locateObject(openHardPath(source_.file, next.path));
            copyValuesInSlabs(source, openCounterpart(next.address).get(),
                              [&](std::byte* values, std::uint64_t count) {
                                  job_.throwIfStopped();
                                  mendReferences(*source.type, values, count);
                              });
        }
    }
    for (const Referring& scale : scales) writeUsersOfScale(scale);
    for (const std::string& path : usersOfOldScales) attachToOldScales(openHardPath(source_.file, path));
}

Handle Copier::openCounterpart(std::uint64_t address) const {
    const Gate gate(target_.driver->path(), "");
    if (const auto type = types_.find(address); type != types_.end())
        return Handle::share(type->second.get());
    return ownCopy(openByAddress(target_.file, counterparts_.at(address).address));
}

bool Copier::writeAttributeReferences(const Referring& holder) {
    std::unique_ptr<ReadBuffer> values;
    {
        const Gate gate(source_.file->path(), holder.path, holder.attribute);
        values = OpenAttribute(own(openByAddress(source_.file->id(), holder.address)).get(), holder.attribute)
                     .read();
    }
    const bool meetsOld =
        mendReferences(*values->tree, values->bytes.data(), values->bytes.size() / values->tree->size);
    const Gate gate(source_.file->path(), holder.path, holder.attribute);
    const Handle copy = openCounterpart(holder.address);
    checkCopy(H5Awrite(ownCopy(H5Aopen(copy.get(), holder.attribute.c_str(), H5P_DEFAULT)).get(),
                       values->type->get(), values->bytes.data()));
    return meetsOld;
}

void Copier::writeUsersOfScale(const Referring& scale) {
    const Gate gate(source_.file->path(), scale.path, scale.attribute);
    const OpenAttribute list(own(openByAddress(source_.file->id(), scale.address)).get(), scale.attribute);
    const TypeNode& type = *list.tree;
    const auto values = list.read();
    std::vector<std::byte> kept;
    for (std::uint64_t index = 0; index < list.size(); ++index) {
        std::byte* const user = values->bytes.data() + index * type.size;
        bool isCopied = true;
        visitReferences(type, user, 1, [&](const TypeNode& kind, std::byte* reference) {
            const auto found = counterparts_.find(targetOfReference(source_.file->id(), kind, reference));
            isCopied = isCopied && found != counterparts_.end() && !found->second.isOld;
        });
        if (!isCopied) continue;
        mendReferences(type, user, 1);
        kept.insert(kept.end(), user, user + type.size);
    }
    const Handle copy = openCounterpart(scale.address);
    if (kept.size() == values->bytes.size()) {
        checkCopy(H5Awrite(ownCopy(H5Aopen(copy.get(), scale.attribute.c_str(), H5P_DEFAULT)).get(),
                           list.type->get(), kept.data()));
    } else if (kept.empty()) {
        removeAttribute(copy.get(), scale.attribute);
    } else {
        writeAttribute(copy.get(), scale.attribute, list.type->get(),
                       makeSpace({kept.size() / type.size}).get(), kept.data());
    }
}

void Copier::attachToOldScales(const Object& dataset) {
    ScalePaths scales = scalesOf(dataset, job_);
    for (std::vector<std::string>& ofAxis : scales) {
        for (std::string& path : ofAxis)
            path = counterparts_.at(openHardPath(source_.file, path).address).path;
    }
    const Gate gate = dataset.enter();
    attachScales(target_.file, counterparts_.at(dataset.address).path, scales);
}

bool Copier::mendReferences(const TypeNode& type, std::byte* values, std::uint64_t count) {
    const hid_t sourceFile = source_.file->id();
    bool meetsOld = false;
    visitReferences(type, values, count, [&](const TypeNode& kind, std::byte* reference) {
        const std::uint64_t address = [&] {
            const Gate gate = source_.enter();
            return targetOfReference(sourceFile, kind, reference);
        }();
        // Only the newest kind can lead into another file, and it names that file itself.
        if (address == kNoAddress && kind.kind == TypeClass::Reference) return;
        const bool leadsSomewhere = address != kNoAddress && provideCounterpart(address);
        if (!leadsSomewhere) ++lostReferences_;
        const auto found = counterparts_.find(address);
        meetsOld = meetsOld || (found != counterparts_.end() && found->second.isOld);
        if (kind.kind == TypeClass::ObjectReference && found != counterparts_.end()) {
            std::memcpy(reference, &found->second.address, sizeof address);
            return;
        }
        const Gate gate = source_.enter();
        const Handle object = leadsSomewhere ? openCounterpart(address) : Handle();
        if (kind.kind == TypeClass::Reference) {
            remakeNewReference(reference, object.get(), sourceFile);
        } else if (!leadsSomewhere) {
            std::memset(reference, 0, kind.size);
        } else if (kind.kind == TypeClass::RegionReference) {
            const Handle region = own(H5Rget_region(sourceFile, H5R_DATASET_REGION, reference));
            checkCopy(H5Rcreate(reference, object.get(), ".", H5R_DATASET_REGION, region.get()));
        } else {
            checkCopy(H5Rcreate(reference, object.get(), ".", H5R_OBJECT, -1));
        }
    });
    return meetsOld;
}

bool Copier::provideCounterpart(std::uint64_t address) {
    const auto isKnown = [&] { return counterparts_.contains(address) || types_.contains(address); };
    if (isKnown()) return true;
    if (const std::optional<std::string> path = FileIndex(source_.file).pathOf(address, job_))
        bringAlong(openHardPath(source_.file, *path));
    return isKnown();
}

void Copier::bringAlong(const Object& outsider) {
    const auto useOld = [&](const std::string& path) {
        const Gate gate = outsider.enter();
        counterparts_[outsider.address] = {
            addressOfOpen(ownCopy(H5Oopen(target_.file, path.c_str(), H5P_DEFAULT)).get()), path, true};
    };
    if (relocation_.staysInFile() && isTaken(outsider.path)) return useOld(outsider.path);
    if (outsider.path == "/" || source_.path.starts_with(outsider.path + '/')) return;

    std::string path;
    if (outsider.kind == ObjectKind::Dataset && isScale(outsider)) {
        const std::string wanted = joinPath(parentOf(path_), nameOf(outsider.path));
        const std::optional<Object> old = target_.oldRoot && isTaken(wanted) ? openOld(wanted) : std::nullopt;
        if (old && areEqualScales(outsider, *old)) return useOld(wanted);
        path = pathBesideCopy(nameOf(outsider.path));
    } else {
        // It keeps its place if it can, since MATLAB looks for the contents of cells in /#refs#.
        path = freePath(outsider.path);
        const Gate gate = outsider.enter();
        makeGroupsFor(FileFormat::Plain, target_.file, path);
    }
    broughtAlong_.push_back(path == outsider.path ? path : outsider.path + " as " + path);
    copyTree(outsider, path);
}

std::optional<Object> Copier::openOld(const std::string& path) const {
    std::optional<Object> object = target_.oldRoot;
    for (const std::string& name : partsOf(path)) {
        const std::optional<Link> link = object ? findLink(*object, name) : std::nullopt;
        object =
            link && link->kind == LinkKind::Hard ? std::optional(openHardLink(*object, name)) : std::nullopt;
    }
    return object;
}

std::string Copier::pathBesideCopy(const std::string& name) const {
    return freePath(joinPath(parentOf(path_), name));
}

std::string Copier::freePath(const std::string& wanted) const {
    // The members of a group that becomes the root have their names, though they may not be there yet.
    const auto isFree = [&](const std::string& path) {
        return path != path_ && !isTaken(path) &&
               !(path_ == "/" && parentOf(path) == "/" && findLink(source_, nameOf(path)));
    };
    std::string path = wanted;
    for (int number = 1; !isFree(path); ++number) path = wanted + '_' + std::to_string(number);
    return path;
}

bool Copier::isTaken(const std::string& path) const {
    const Gate gate;
    // It fails if a group on the way is missing.
    return H5Lexists(target_.file, path.c_str(), H5P_DEFAULT) > 0;
}

} // namespace h5prism::hdf5
