#include "engine/hdf5/copy/relocate_file.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/copy/copy_calls.hpp"
#include "engine/hdf5/copy/dataset_copy.hpp"
#include "engine/hdf5/copy/link_copy.hpp"
#include "engine/hdf5/copy/relocation.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/objects/located.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/referrers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace h5prism::hdf5 {
namespace {

class FileRelocation {
public:
    FileRelocation(const Object& root, const std::string& output, const Job& job)
        : root_(root), output_(output), job_(job), relocation_(root, output, "/", false) {}

    void run() {
        forEachObject(root_.file, job_, [&](const Object& object) {
            if (object.kind == ObjectKind::Group) findLinks(object);
            else if (object.kind == ObjectKind::Dataset) examine(object);
        });
        if (!referrers_.empty()) {
            forEachObject(root_.file, job_, [&](const Object& object) {
                findReferences(object, referrers_, job_);
                if (object.kind == ObjectKind::Group) findNames(object);
            });
        }
        for (const auto& [path, link] : links_) rewriteLink(path, link);
        // An old dataset is deleted only at the end, so that no new one takes an address that is referred to.
        std::vector<Handle> replaced;
        replaced.reserve(names_.size());
        for (const auto& [address, paths] : names_) replaced.push_back(replaceDataset(address, paths));
        redirectAll();
        for (const auto& [path, links] : orders_) restoreOrder(path, links);
        const Gate gate = root_.enter();
        for (const Handle& old : replaced) checkCopy(H5Odecr_refcount(old.get()));
    }

private:
    [[noreturn]] void refuse(const std::string& path, const std::string& reason) const {
        throw Error(Status::NotAllowed,
                    fmt::format("Cannot save the copy as '{}': {} would lose its values, because {}; save "
                                "the copy beside {}",
                                output_, path, reason, root_.file->path()));
    }

    void findLinks(const Object& group) {
        const auto children = listChildren(group, job_);
        for (const Child& child : *children) {
            if (child.link != LinkKind::External) continue;
            const std::string path = joinPath(group.path, child.name);
            Link link = findLink(group, child.name).value();
            const Gate gate(root_.file->path(), path);
            const std::string old = std::exchange(link.targetFile, relocation_.ofFile(link.targetFile));
            if (link.targetFile == old) continue;
            links_.emplace(path, std::move(link));
            noteOrder(group);
        }
    }

    void noteOrder(const Object& group) {
        const Gate gate = group.enter();
        unsigned order = 0;
        check(H5Pget_link_creation_order(own(H5Gget_create_plist(group.id())).get(), &order));
        if (order != 0 && !orders_.contains(group.path)) orders_[group.path] = linksAsCreated(group);
    }

    /// A link that is made anew, or moved, becomes the last of its group.
    void restoreOrder(const std::string& group, const std::vector<StoredLink>& links) const {
        std::string spare = "~";
        for (const StoredLink& link : links) spare.resize(std::max(spare.size(), link.name.size() + 1), '~');
        spare = joinPath(group, spare);
        for (const StoredLink& link : links) {
            job_.throwIfStopped();
            const std::string path = joinPath(group, link.name);
            const Gate gate(root_.file->path(), path);
            const Handle properties = makingGroups();
            if (!link.isUtf8) checkCopy(H5Pset_char_encoding(properties.get(), H5T_CSET_ASCII));
            checkCopy(H5Lmove(root_.id(), path.c_str(), root_.id(), spare.c_str(), H5P_DEFAULT, H5P_DEFAULT));
            checkCopy(
                H5Lmove(root_.id(), spare.c_str(), root_.id(), path.c_str(), properties.get(), H5P_DEFAULT));
        }
    }

    /// Each referrer is read once, however many of the datasets it refers to.
    void redirectAll() const {
        std::map<std::uint64_t, std::string> paths;
        std::set<Referrer> all;
        for (const auto& [address, referrers] : referrers_) {
            for (const Referrer& referrer : referrers) {
                paths[address] = names_.at(address).front();
                all.insert({referrer.path, referrer.attribute});
            }
        }
        for (const Referrer& referrer : all) {
            job_.throwIfStopped();
            const Gate gate(root_.file->path(), referrer.path);
            redirectReferences(root_.file->id(), referrer, paths);
        }
    }

    void examine(const Object& dataset) {
        const Gate gate = dataset.enter();
        // Programs look for raw files in different folders, so no other name would do for all of them.
        for (const std::string& name : rawFilesOf(dataset)) {
            if (relocation_.ofFile(name) != name) refuse(dataset.path, "they lie in the raw file " + name);
        }
        if (changesMappings(dataset, relocation_)) referrers_[dataset.address];
    }

    void findNames(const Object& group) {
        const auto children = listChildren(group, job_);
        for (const Child& child : *children) {
            if (child.link != LinkKind::Hard || !referrers_.contains(child.address)) continue;
            names_[child.address].push_back(joinPath(group.path, child.name));
            noteOrder(group);
        }
    }

    void rewriteLink(const std::string& path, const Link& link) const {
        job_.throwIfStopped();
        const Gate gate(root_.file->path(), path);
        checkCopy(H5Ldelete(root_.id(), path.c_str(), H5P_DEFAULT));
        checkCopy(H5Lcreate_external(link.targetFile.c_str(), link.targetPath.c_str(), root_.id(),
                                     path.c_str(), makingGroups().get(), H5P_DEFAULT));
    }

    /// Mappings cannot be changed, so a new dataset takes the names of the old one, which is returned.
    [[nodiscard]] Handle replaceDataset(std::uint64_t address, const std::vector<std::string>& paths) const {
        job_.throwIfStopped();
        for (const Referrer& referrer : referrers_.at(address)) {
            if (referrer.obstacle.empty()) continue;
            refuse(paths.front(), fmt::format("{} refers to it, and {}", referrer.name(), referrer.obstacle));
        }
        const Object old = openHardPath(root_.file, paths.front());
        const Located source = locate({root_.file->path(), old.path, true}, {old});
        const Gate gate = old.enter();
        const auto attributes = attributesAsCreated(old);
        // HDF5 1.10 does not follow a region reference to an object that it counts as deleted.
        checkCopy(H5Oincr_refcount(old.id()));
        for (const std::string& path : paths) checkCopy(H5Ldelete(root_.id(), path.c_str(), H5P_DEFAULT));
        const Handle properties = makingGroups();
        const CreatedDataset made = createCopy(source, own(H5Dget_type(old.id())).get(), nullptr,
                                               {root_.id(), paths.front(), properties.get()}, relocation_);
        copyComment(old.id(), made.handle.get());
        for (const auto& each : attributes) duplicateAttribute(old.id(), made.handle.get(), each.first);
        for (const std::string& path : paths) {
            if (&path == &paths.front()) continue;
            checkCopy(H5Olink(made.handle.get(), root_.id(), path.c_str(), properties.get(), H5P_DEFAULT));
        }
        return Handle::share(old.id());
    }

    const Object& root_;
    const std::string& output_;
    const Job& job_;
    Relocation relocation_;
    /// The external links that change, by their paths.
    std::map<std::string, Link> links_;
    /// What refers to each virtual dataset that changes, and all its paths. The keys are addresses.
    std::map<std::uint64_t, std::set<Referrer>> referrers_;
    std::map<std::uint64_t, std::vector<std::string>> names_;
    /// For each group that tracks the order of creation and has a link that changes, its links in that order.
    std::map<std::string, std::vector<StoredLink>> orders_;
};

} // namespace

void relocateFile(const Object& root, const std::string& output, const Job& job) {
    FileRelocation(root, output, job).run();
}

} // namespace h5prism::hdf5
