#include "engine/hdf5/write/removal_plan.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/children.hpp"

#include <fmt/format.h>

namespace h5prism::hdf5 {
namespace {

/// The link that stands in the way of `path`; empty if none does.
std::string findObstacle(const Object& root, const Destination& destination, const std::string& path) {
    Object group = root;
    std::string walked = "/";
    for (const std::string& part : partsOf(path)) {
        const std::optional<Link> link = findLink(group, part);
        if (!link) return {};
        walked = joinPath(walked, part);
        // A link that is replaced is not followed, so it may dangle.
        if (walked == path && link->kind != LinkKind::Hard) break;
        const auto refuse = [&](Status status, const char* reason) {
            return Error(status,
                         fmt::format("Cannot write {}::{}: {} {}", destination.file, path, walked, reason));
        };
        const Object next = openPath(group, part);
        if (link->kind == LinkKind::External || !next.file->version().isSameFile(root.file->version())) {
            throw refuse(Status::NotAllowed, "is a link into another file");
        }
        if (next.kind != ObjectKind::Group) {
            if (walked == path || walked == destination.path) break;
            throw refuse(Status::WrongObjectKind, "is not a group");
        }
        if (walked == path && countChildren(next) != 0) {
            throw refuse(Status::AlreadyExists, "already exists, and is a group whose members would be lost");
        }
        group = next;
    }
    return walked;
}

} // namespace

RemovalPlan planRemovals(const Object& root, const Destination& destination,
                         const std::vector<std::string>& paths) {
    if (root.file->isSwmr()) {
        throw Error(Status::FileInUse, fmt::format("Cannot write '{}': it is marked as open by a SWMR writer",
                                                   destination.file));
    }
    RemovalPlan removals;
    for (const std::string& path : paths) {
        const std::string obstacle = findObstacle(root, destination, path);
        if (obstacle.empty()) continue;
        if (!destination.replace) {
            throw Error(Status::AlreadyExists,
                        fmt::format("{}::{} already exists", destination.file, obstacle), Remedy::Replace);
        }
        removals.linksToRemove.insert(obstacle);
    }
    removals.emptiesFile = removals.linksToRemove.size() == 1 &&
                           partsOf(*removals.linksToRemove.begin()).size() == 1 && countChildren(root) == 1 &&
                           attributeNames(root).empty() && root.file->userBlock() == 0;
    return removals;
}

} // namespace h5prism::hdf5
