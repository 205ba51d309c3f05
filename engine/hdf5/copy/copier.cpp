#include "engine/hdf5/copy/copier.hpp"

#include "engine/core/name_list.hpp"
#include "engine/hdf5/copy/copy_calls.hpp"
#include "engine/hdf5/objects/file_index.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/storage/space_used.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/referrers.hpp"
#include "engine/hdf5/write/write_driver.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {

void copyComment(hid_t from, hid_t to) {
    const auto get = [from](char* text, std::size_t size) { return H5Oget_comment(from, text, size); };
    if (check(get(nullptr, 0)) > 0) checkCopy(H5Oset_comment(to, fetchText(get).c_str()));
}

bool hasCommittedType(const Located& dataset) {
    const Gate gate = dataset.dataset.enter();
    return check(H5Tcommitted(dataset.memoryType->get())) > 0;
}

CopyReport copyObject(const Object& source, CopyTarget& target, const std::string& path, const Job& job,
                      Recoder* recoder) {
    try {
        return Copier(source, target, normalPath(path), job, recoder).run();
    } catch (const Error&) {
        // A failed disk or a changed source is reported in place of the errors that it causes.
        const Gate gate;
        target.driver->throwIfFailed();
        source.file->requireUnchanged();
        throw;
    }
}

Copier::Copier(const Object& source, CopyTarget& target, std::string path, const Job& job, Recoder* recoder)
    : source_(source),
      target_(target),
      path_(std::move(path)),
      job_(job),
      recoder_(recoder),
      relocation_(source, target.driver->path(), path_, target.oldRoot.has_value()),
      progress_(job, source.file->version().size) {
    const Gate gate = source.enter();
    for (Handle& properties : linkProperties_) properties = ownCopy(H5Pcreate(H5P_LINK_CREATE));
    checkCopy(H5Pset_char_encoding(linkProperties_[1].get(), H5T_CSET_UTF8));
}

CopyReport Copier::run() && {
    copyTree(source_, path_);
    writeReferences();
    if (recoder_ != nullptr) recoder_->finish();
    source_.file->requireUnchanged();
    addNotes();
    return std::move(report_);
}

LinkPlace Copier::placeAt(const std::string& path) const {
    return {target_.file, path, linkProperties_.at(isAscii(path) ? 0 : 1).get()};
}

// Groups may nest to any depth, so a list of the open ones takes the place of recursion.
void Copier::copyTree(const Object& top, const std::string& path) {
    std::deque<OpenGroup> groups;
    copyOne(top, placeAt(path), path, groups);
    while (!groups.empty()) {
        job_.throwIfStopped();
        if (groups.back().next == groups.back().links.size()) groups.pop_back();
        else copyNextLink(groups);
    }
}

void Copier::copyNextLink(std::deque<OpenGroup>& groups) {
    OpenGroup& group = groups.back();
    const StoredLink& link = group.links[group.next++];
    const LinkPlace place{group.copy.get(), link.name, linkProperties_.at(link.isUtf8 ? 1 : 0).get()};
    const bool isHard = link.type == H5L_TYPE_HARD;
    const auto known = isHard ? counterparts_.find(link.addressOrSize) : counterparts_.end();
    if (isHard && known == counterparts_.end())
        return copyOne(openHardLink(group.source, link.name), place, joinPath(group.path, link.name), groups);

    const std::string name = joinPath(group.source.path, link.name);
    const Gate gate(source_.file->path(), name);
    if (isHard) {
        const Handle object = ownCopy(openByAddress(target_.file, known->second.address));
        checkCopy(H5Olink(object.get(), place.group, link.name.c_str(), place.properties, H5P_DEFAULT));
    } else if (copyLink(group.source, link, place, relocation_)) {
        redirected_.push_back(name);
    }
}

void Copier::copyOne(const Object& object, const LinkPlace& place, const std::string& path,
                     std::deque<OpenGroup>& groups) {
    if (object.kind == ObjectKind::Dataset) return copyDataset(object, place, path);
    const Gate gate = object.enter();
    if (object.kind == ObjectKind::Datatype) {
        checkCopy(
            H5Olink(typeInCopy(object.id()), place.group, place.name.c_str(), place.properties, H5P_DEFAULT));
        return;
    }
    Handle copy = copyGroup(object, place, path);
    adopt(object, copy.get(), path);
    groups.push_back({object, std::move(copy), path, linksAsCreated(object)});
}

Handle Copier::copyGroup(const Object& group, const LinkPlace& place, const std::string& path) const {
    if (path == "/") return ownCopy(H5Gopen2(target_.file, "/", H5P_DEFAULT));
    // The source's property list cannot be reused, because it holds the addresses of the source's links.
    const Handle properties = target_.driver->format == FileFormat::Netcdf
                                  ? creationPropertiesFor(FileFormat::Netcdf, H5P_GROUP_CREATE)
                                  : orderedLike(H5P_GROUP_CREATE, own(H5Gget_create_plist(group.id())).get());
    return ownCopy(
        H5Gcreate2(place.group, place.name.c_str(), place.properties, properties.get(), H5P_DEFAULT));
}

void Copier::copyDataset(const Object& dataset, const LinkPlace& place, const std::string& path) {
    const Located source =
        locate({dataset.file->path(), dataset.path, true, target_.allowsExternal}, {dataset, ""});
    const bool hasReferences = holdsReferences(*source.type);
    const bool isVirtual = [&] {
        const Gate gate = dataset.enter();
        return H5Pget_layout(dataset.creation()) == H5D_VIRTUAL;
    }();
    std::optional<Recoding> recoding =
        recoder_ != nullptr && !isVirtual ? recoder_->plan(source) : std::nullopt;
    const bool changesType = recoding && recoding->changesType;

    DatasetConversion& row = report_.datasets.emplace_back(DatasetConversion{dataset.path});
    row.type = row.sourceType = typeName(*source.type);
    row.extents = source.space.extents;
    if (recoding)
        row.action = changesType ? DatasetConversion::Action::Converted : DatasetConversion::Action::Repacked;
    CreatedDataset copy;
    bool hasRawFiles = false;
    {
        const Gate gate = dataset.enter();
        target_.driver->throwIfFailed();
        row.storedBytes = row.sourceStoredBytes = storedBytesOf(dataset);
        hasRawFiles = check(H5Pget_external_count(dataset.creation())) > 0;
        if (hasRawFiles) takenIn_.push_back(dataset.path);
        const Handle newType =
            changesType ? makeType(recoding->layout.dtype, recoding->layout.complex) : Handle();
        copy = createCopy(source, changesType ? newType.get() : typeInCopy(source.memoryType->get()),
                          recoding ? &*recoding : nullptr, place, relocation_);
        NewAttributes changes = recoding ? std::move(recoding->attributes) : NewAttributes();
        if (target_.oldRoot) renumberDimensions(dataset, changes);
        adopt(dataset, copy.handle.get(), path, changes);
    }

    if (hasReferences && !isVirtual) {
        referring_.push_back({dataset.address, dataset.path});
    } else if (recoding && !source.type->isIndirect()) {
        DatasetLayout& layout = recoding->layout;
        if (!changesType) {
            layout.extents.push_back(source.type->size);
            layout.chunk.push_back(source.type->size);
            layout.dtype = DType::UInt8;
        }
        recoder_->fill(std::make_unique<DatasetWriter>(copy.handle.get(), path, std::move(layout),
                                                       *target_.driver, !changesType),
                       row);
    } else if (!copy.isComplete) {
        copyStoredValues(source, copy.handle.get(), [&](std::uint64_t bytes) {
            progress_.add(bytes);
            const Gate gate;
            target_.driver->throwIfFailed();
        });
        const Gate gate = dataset.enter();
        if (recoding || hasRawFiles) row.storedBytes = H5Dget_storage_size(copy.handle.get());
    }
}

void Copier::adopt(const Object& object, std::int64_t copy, const std::string& path,
                   const NewAttributes& changes) {
    ++report_.objects;
    // A committed type may have no name yet, so `types_` holds its handle instead.
    if (object.kind != ObjectKind::Datatype) counterparts_[object.address] = {addressOfOpen(copy), path};
    copyComment(object.id(), copy);
    copyAttributes(object, copy, changes);
}

// A type may be needed before its link comes up, or have none. So it is committed without a name.
std::int64_t Copier::typeInCopy(std::int64_t type) {
    if (check(H5Tcommitted(type)) == 0) return type;
    const std::uint64_t address = addressOfOpen(type);
    if (const auto known = types_.find(address); known != types_.end()) return known->second.get();

    const hid_t copy = (types_[address] = ownCopy(H5Tcopy(type))).get();
    const Handle properties = orderedLike(H5P_DATATYPE_CREATE, own(H5Tget_create_plist(type)).get());
    checkCopy(H5Tcommit_anon(target_.file, copy, properties.get(), H5P_DEFAULT));
    const std::optional<std::string> path = FileIndex(source_.file).pathOf(address, job_);
    adopt({source_.file, path.value_or("(a type without a name)"), ObjectKind::Datatype, address,
           std::make_shared<Handle>(Handle::share(type))},
          copy, "");
    // netCDF knows a type only if it has met it under a name.
    if (path && !relocation_.isWithinSource(*path) && !relocation_.staysInFile()) {
        const LinkPlace place = placeAt(pathBesideCopy(nameOf(*path)));
        checkCopy(H5Olink(copy, place.group, place.name.c_str(), place.properties, H5P_DEFAULT));
        broughtAlong_.push_back(*path + " as " + place.name);
    }
    return copy;
}

void Copier::addNotes() {
    const auto list = [this](const char* words, const std::vector<std::string>& names) {
        if (!names.empty()) report_.notes.push_back(fmt::format("{}: {}.", words, shortList(names)));
    };
    list("These objects were copied too, because the copy refers to them", broughtAlong_);
    list("These links were rewritten, so that they still lead to the same objects", redirected_);
    list("The copy refers to files that are still on the server, and needs them beside it",
         {relocation_.leftOnServer().begin(), relocation_.leftOnServer().end()});
    list("Values from external raw files are now in the file itself", takenIn_);
    if (lostReferences_ != 0) {
        report_.notes.push_back(
            fmt::format("References that were broken, or led to a group above the source, are now null: {}.",
                        lostReferences_));
    }
}

} // namespace h5prism::hdf5
