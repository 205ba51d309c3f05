#pragma once

#include "engine/hdf5/objects/object.hpp"

#include <set>
#include <string>
#include <vector>

namespace h5prism::hdf5 {

/// How to make room for new objects in an existing file.
struct RemovalPlan {
    std::set<std::string> linksToRemove;
    /// The file holds nothing else, so it need not be copied.
    bool emptiesFile = false;
};

/// `paths` are the destination's own or lie below it. Throws if one is taken and may not be replaced,
/// or leads into another file.
[[nodiscard]] RemovalPlan planRemovals(const Object& root, const Destination& destination,
                                       const std::vector<std::string>& paths);

} // namespace h5prism::hdf5
