#include "engine/hdf5/edit/dependants.hpp"

#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/storage/sources.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <unordered_set>

namespace h5prism::hdf5 {
namespace {

/// Empty if the path leads nowhere.
std::optional<Object> tryToOpen(const Object& from, const std::string& path) {
    try {
        return openPath(from, path);
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// The objects that lose their last path from the root with the link `name` of `group`.
std::map<std::uint64_t, std::string> findBelow(const Object& group, const std::string& name, const Job& job) {
    std::unordered_set<std::uint64_t> seen;
    const auto reach = [&](const Object& start) {
        std::map<std::uint64_t, std::string> found;
        if (!seen.insert(start.address).second) return found;
        found[start.address] = start.path;
        std::deque<std::string> waiting(start.kind == ObjectKind::Group ? 1 : 0, start.path);
        for (; !waiting.empty(); waiting.pop_front()) {
            const Object next = openHardPath(group.file, waiting.front());
            const auto children = listChildren(next, job);
            for (const Child& child : *children) {
                const bool isTheLink = next.address == group.address && child.name == name;
                if (child.link != LinkKind::Hard || isTheLink || !seen.insert(child.address).second) continue;
                const std::string& path = found[child.address] = joinPath(next.path, child.name);
                if (child.kind == ObjectKind::Group) waiting.push_back(path);
            }
        }
        return found;
    };
    reach(openRoot(group.file));
    return reach(openHardLink(group, name));
}

void addPaths(const Object& object, std::vector<StoredPath>& paths, const Job& job) {
    const auto add = [&](const std::string& linkName, const std::string& path) {
        if (const std::optional<Object> target = tryToOpen(object, path))
            paths.push_back({object, linkName, path, {target->file->path(), target->path}, target->address});
    };
    if (object.kind == ObjectKind::Dataset) {
        for (const std::string& source : ownSourcesOf(object)) add("", source);
    } else if (object.kind == ObjectKind::Group) {
        const auto children = listChildren(object, job);
        for (const Child& child : *children) {
            if (child.link == LinkKind::Soft) add(child.name, findLink(object, child.name)->targetPath);
        }
    }
}

void addExternalLinks(const Object& group, const std::string& path, std::set<std::string>& links,
                      const Job& job) {
    const std::filesystem::path own = group.file->path();
    const auto children = listChildren(group, job);
    for (const Child& child : *children) {
        if (child.link != LinkKind::External) continue;
        const Link link = *findLink(group, child.name);
        std::error_code absent;
        if (joinPath(normalPath(link.targetPath), "").starts_with(path + '/') &&
            std::filesystem::equivalent(own, own.parent_path() / link.targetFile, absent))
            links.insert(joinPath(group.path, child.name));
    }
}

void addMentions(const Object& object, std::initializer_list<const char*> attributes, const std::string& name,
                 std::vector<std::string>& mentions) {
    for (const char* attribute : attributes) {
        if (std::ranges::count(namesOf(object, attribute), name) != 0)
            mentions.push_back(object.path + '@' + attribute);
    }
}

} // namespace

bool StoredPath::isReachedBy(const std::string& spelling) const {
    const std::optional<Object> now = tryToOpen(holder, spelling);
    return now && now->address == address && now->file->path() == target.file;
}

Dependants::Dependants(const Object& group, const std::string& name, const Job& job) {
    // A netCDF coordinate with several axes names its dimensions only by their numbers.
    std::map<long double, std::uint64_t> dimensions;
    std::vector<std::pair<std::string, long double>> dimensionUsers;
    if (findLink(group, name)->kind == LinkKind::Hard) {
        below = findBelow(group, name, job);
        referrers[openHardLink(group, name).address];
    }
    for (const auto& each : below) referrers[each.first];

    addMentions(group, {"default", "signal", "axes", "auxiliary_signals"}, name, mentions);
    forEachObject(group.file, job, [&](const Object& object) {
        addPaths(object, paths, job);
        const bool isAScale = object.kind == ObjectKind::Dataset && isScale(object);
        if (below.contains(object.address)) {
            if (!isAScale) return;
            for (const long double id : numbersOf(object, "_Netcdf4Dimid")) dimensions[id] = object.address;
            return;
        }
        if (object.kind == ObjectKind::Group)
            addExternalLinks(object, joinPath(group.path, name), externalLinks, job);
        if (!referrers.empty()) findReferences(object, referrers, job);
        if (parentOf(object.path) == group.path)
            addMentions(object, {"coordinates", "bounds", "ancillary_variables", "grid_mapping"}, name,
                        mentions);
        if (!isAScale) return;
        for (const long double id : numbersOf(object, "_Netcdf4Coordinates"))
            dimensionUsers.emplace_back(object.path, id);
    });
    for (const auto& [user, id] : dimensionUsers) {
        if (dimensions.contains(id)) referrers[dimensions[id]].insert({user, "DIMENSION_LIST"});
    }
}

} // namespace h5prism::hdf5
