#include "engine/core/name_list.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/copy/copy_object.hpp"
#include "engine/hdf5/edit/dependants.hpp"
#include "engine/hdf5/edit/edited_file.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/objects/resolve_below.hpp"
#include "engine/hdf5/write/dimension_scales.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/open_attribute.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

using Names = std::set<std::string>;

std::string listed(const Names& names) { return shortList(std::vector(names.begin(), names.end())); }

void addNote(Change& change, std::string_view lead, const Names& names) {
    if (!names.empty()) change.notes.push_back(fmt::format("{}: {}.", lead, listed(names)));
}

bool liesIn(const std::string& path, const std::string& group) {
    return path == group || path.starts_with(joinPath(group, ""));
}

/// A link that exists. It is not followed, so it may dangle or lead into another file.
struct OldLink {
    Object group;
    std::string name;
    std::string path;
    Link link;

    OldLink(const Object& root, const std::string& given) : name(nameOf(normalPath(given))) {
        if (name.empty()) throw Error(Status::InvalidArgument, "The root group cannot be moved or deleted");
        group = openOwn(root, parentOf(normalPath(given)));
        path = joinPath(group.path, name);
        const std::optional<Link> found = findLink(group, name);
        if (!found) throw Error(Status::NoSuchName, text() + " does not exist");
        link = *found;
    }

    [[nodiscard]] std::string text() const { return group.file->path() + "::" + path; }
    [[noreturn]] void refuse(std::string_view deed, const std::string& reason) const {
        throw Error(Status::NotAllowed, fmt::format("Cannot {} {}: {}", deed, text(), reason));
    }
};

/// A path that is free, with the links of its part that exists followed.
struct NewLink {
    Object lastGroup;
    std::string path;

    NewLink(const EditedFile& file, const Object& root, const std::string& given) : lastGroup(root) {
        const std::vector<std::string> names = partsOf(given);
        auto next = names.begin();
        for (; next != names.end() && findLink(lastGroup, *next); ++next) {
            if (next + 1 == names.end()) continue;
            lastGroup = openOwn(lastGroup, *next);
            if (lastGroup.kind != ObjectKind::Group)
                throw Error(Status::WrongObjectKind, lastGroup.name() + " is not a group");
        }
        if (next == names.end()) {
            throw Error(Status::AlreadyExists,
                        fmt::format("{}::{} already exists", root.file->path(), normalPath(given)));
        }
        for (path = lastGroup.path; next != names.end(); ++next) {
            requireFormatName(file.format(), root.file->path(), '/' + *next);
            path = joinPath(path, *next);
        }
    }

    void makeGroups(const EditedFile& file) const {
        const Gate gate(lastGroup.file->path(), path);
        makeGroupsFor(file.format(), file.id, path);
    }
};

/// A virtual dataset's mappings cannot be changed, and libhdf5 would silently read it as its fill value.
void requireSourcesIntact(const Dependants& dependants, const OldLink& old, std::string_view deed) {
    Names broken;
    for (const StoredPath& each : dependants.paths) {
        if (each.linkName.empty() && !each.isReachedBy(each.path)) broken.insert(each.name());
    }
    if (!broken.empty()) old.refuse(deed, "virtual datasets need it as a source: " + listed(broken));
}

/// netCDF looks for a variable's dimensions only in its own group and those above it. Returns why it would
/// miss one; empty if it would not.
std::string findHiddenDimension(const EditedFile& file, const Names& variables) {
    if (file.format() != FileFormat::Netcdf) return {};
    const Object root = file.root();
    for (const std::string& path : variables) {
        const Object variable = openPath(root, path);
        if (variable.kind != ObjectKind::Dataset) continue;
        for (const std::vector<std::string>& scales : scalesOf(variable, file.job)) {
            if (!scales.empty() && !liesIn(path, parentOf(scales.front())))
                return fmt::format("netCDF would not find the dimension {} of {}", scales.front(), path);
        }
    }
    return {};
}

/// Why the program whose file this is could not read what was copied to `path`; empty if it could.
std::string objectionToCopy(const EditedFile& file, const std::string& path) {
    if (file.format() == FileFormat::Matlab && !hasAttribute(openPath(file.root(), path), "MATLAB_class"))
        return "it is not a MATLAB variable; convert writes a dataset as one";
    if (file.format() != FileFormat::Netcdf) return {};
    Names copies;
    std::string objection;
    forEachObject(file.root().file, file.job, [&](const Object& object) {
        if (!liesIn(object.path, path)) return;
        copies.insert(object.path);
        for (const std::string& name : attributeNames(object)) {
            const Gate gate = object.enter();
            const std::string reason =
                netcdfObjection(name, describeSpace(OpenAttribute(object.id(), name).space.get()).extents);
            if (!reason.empty()) objection = fmt::format("{} ({}@{})", reason, object.path, name);
        }
    });
    return objection.empty() ? findHiddenDimension(file, copies) : objection;
}

/// Makes the soft links that a move broke lead to their objects again. Returns their names.
Names mendSoftLinks(const Dependants& dependants, const OldLink& old, const std::string& to) {
    const auto moved = [&](const std::string& path) {
        return liesIn(path, old.path) ? to + path.substr(old.path.size()) : path;
    };
    const Object root = openRoot(old.group.file);
    Names mended;
    // The first round only replaces the moved part of each link's path, so a link to another link stays one.
    // The second round points what is still broken straight at its object.
    for (const bool byTarget : {false, true}) {
        for (StoredPath each : dependants.paths) {
            if (each.linkName.empty()) continue;
            const std::string spelled =
                normalPath(each.path.starts_with('/') ? each.path : joinPath(each.holder.path, each.path));
            const bool isTheLink = each.holder.address == old.group.address && each.linkName == old.name;
            const std::string name = isTheLink ? to : moved(each.name());
            each.holder = isTheLink ? openPath(root, parentOf(to)) : each.holder;
            each.linkName = nameOf(name);
            if (each.isReachedBy(each.linkName)) continue;
            const std::string target = moved(byTarget ? each.target.path : spelled);
            if (!each.isReachedBy(target)) {
                if (byTarget) old.refuse("move", "the soft link " + name + " would lose its target");
                continue;
            }
            const Gate gate(root.file->path(), name);
            checkWrite(H5Ldelete(each.holder.id(), each.linkName.c_str(), H5P_DEFAULT));
            checkWrite(H5Lcreate_soft(target.c_str(), each.holder.id(), each.linkName.c_str(),
                                      makingGroups().get(), H5P_DEFAULT));
            mended.insert(name);
        }
    }
    return mended;
}

void noteMentions(Change& change, const Dependants& dependants) {
    addNote(change, "Attributes that still hold the old name",
            {dependants.mentions.begin(), dependants.mentions.end()});
    addNote(change, "External links to this same file that now lead nowhere", dependants.externalLinks);
}

} // namespace

Change makeGroup(const EditedFile& file, const std::string& path) {
    NewLink link(file, file.root(), path);
    Change change{.kind = EditKind::Group, .place = {link.path}, .summary = "Made the group " + link.path};
    link.path += "/member"; // The groups are made that lead to a path, and not its last part.
    link.makeGroups(file);
    return change;
}

Change moveLink(const EditedFile& file, const std::string& from, const std::string& to) {
    const Object root = file.root();
    const OldLink old(root, from);
    const NewLink link(file, root, to);
    const Dependants dependants(old.group, old.name, file.job);
    if (dependants.below.contains(link.lastGroup.address) || liesIn(link.path, old.path))
        old.refuse("move", link.path + " lies inside it");
    link.makeGroups(file);
    {
        const Gate gate(root.file->path(), old.path);
        checkWrite(H5Lmove(old.group.id(), old.name.c_str(), file.id, link.path.c_str(), makingGroups().get(),
                           H5P_DEFAULT));
        unlistMember(file.format(), old.group.id(), old.name);
    }
    Change change{.kind = EditKind::Move,
                  .place = {old.path},
                  .to = {link.path},
                  .summary = fmt::format("Moved {} to {}", old.path, link.path)};
    addNote(change, "Soft links that were changed to follow", mendSoftLinks(dependants, old, link.path));
    requireSourcesIntact(dependants, old, "move");

    Names users;
    Names scales;
    Names references;
    for (const auto& each : dependants.referrers) {
        for (const Referrer& referrer : each.second) {
            if (referrer.attribute == "DIMENSION_LIST") users.insert(referrer.path);
            else if (referrer.attribute == "REFERENCE_LIST") scales.insert(referrer.path);
            else references.insert(referrer.name());
        }
    }
    addNote(change, "Datasets that keep it as a dimension scale", users);
    addNote(change, "Dimension scales that stay attached", scales);
    addNote(change, "References that still lead to it", references);
    noteMentions(change, dependants);

    if (file.format() != FileFormat::Netcdf || dependants.below.empty()) return change;
    for (const auto& each : dependants.below) users.insert(link.path + each.second.substr(old.path.size()));
    if (const std::string hidden = findHiddenDimension(file, users); !hidden.empty())
        old.refuse("move", hidden);
    // A coordinate variable repeats its name in an attribute.
    const Object object = openPath(root, link.path);
    const Gate gate = object.enter();
    if (object.kind == ObjectKind::Dataset && isScale(object) && textOf(object, "NAME") == old.name)
        writeFixedText(object.id(), "NAME", nameOf(link.path));
    return change;
}

Change deleteLink(const EditedFile& file, const std::string& path) {
    const Object root = file.root();
    const OldLink old(root, path);
    Dependants dependants(old.group, old.name, file.job);
    Change change{.kind = EditKind::Delete, .place = {old.path}, .summary = "Deleted " + old.path};
    if (old.link.kind == LinkKind::Hard && dependants.below.empty())
        change.notes.emplace_back("The object still exists under another name.");
    else if (old.link.kind == LinkKind::Hard && file.format() == FileFormat::Netcdf &&
             openHardLink(old.group, old.name).kind == ObjectKind::Datatype)
        old.refuse("delete", "it is a type, which netCDF's variables need");

    Names users;
    Names scales;
    Names references;
    for (const auto& each : dependants.below) {
        for (const Referrer& referrer : dependants.referrers[each.first]) {
            if (referrer.attribute == "REFERENCE_LIST" && referrer.obstacle.empty()) {
                const Object scale = openHardPath(root.file, referrer.path);
                const Gate gate = scale.enter();
                forgetUser(scale.id(), each.first);
                scales.insert(referrer.path);
            } else if (referrer.attribute == "DIMENSION_LIST") {
                users.insert(referrer.path);
            } else {
                references.insert(referrer.name());
            }
        }
    }
    if (!users.empty()) old.refuse("delete", "datasets would lose a dimension scale: " + listed(users));
    if (!references.empty())
        old.refuse("delete", "references would lose their target: " + listed(references));

    // This also closes those holders, which libhdf5 would not delete while they are open.
    std::erase_if(dependants.paths, [&](const StoredPath& each) {
        return dependants.below.contains(each.holder.address) ||
               (each.holder.address == old.group.address && each.linkName == old.name);
    });
    {
        const Gate gate(root.file->path(), old.path);
        checkWrite(H5Ldelete(old.group.id(), old.name.c_str(), H5P_DEFAULT));
        unlistMember(file.format(), old.group.id(), old.name);
    }
    requireSourcesIntact(dependants, old, "delete");
    Names dangling;
    for (const StoredPath& each : dependants.paths) {
        if (!each.isReachedBy(each.path)) dangling.insert(each.name());
    }
    addNote(change, "Soft links that now lead nowhere", dangling);
    addNote(change, "Dimension scales that were detached", scales);
    noteMentions(change, dependants);
    return change;
}

Change copyIn(const EditedFile& file, const Source& source, const std::string& to) {
    if (source.isExpression())
        throw Error(Status::NotSupported,
                    "An expression cannot be copied into a file; convert writes its values");
    const Object root = file.root();
    const NewLink link(file, root, to);
    // The edited file is its own source as it is by now, and not as it is on the disk.
    const bool isOwn = FileVersion::of(source.file).isSameFile(FileVersion::of(root.file->path()));
    const Resolved original = isOwn ? resolveBelow(root, source.path) : resolve(source);
    if (!original.rest.empty()) {
        throw Error(Status::WrongObjectKind,
                    source.text() + " is only a part of a dataset; convert copies fields and slices");
    }
    if (original.object.file == root.file && liesIn(link.path, original.object.path))
        throw Error(Status::NotAllowed, fmt::format("Cannot copy {} into itself", source.text()));
    link.makeGroups(file);
    CopyTarget target{file.id, &file.driver, root};
    Change change{.kind = EditKind::Copy,
                  .place = {link.path},
                  .summary = fmt::format("Copied {} to {}", source.text(), link.path),
                  .notes = copyObject(original.object, target, link.path, file.job).notes};
    if (const std::string objection = objectionToCopy(file, link.path); !objection.empty())
        throw Error(Status::NotAllowed, fmt::format("Cannot copy {}: {}", source.text(), objection));
    return change;
}

} // namespace h5prism::hdf5
