#pragma once

#include "engine/hdf5/objects/children.hpp"

#include <functional>

namespace h5prism::hdf5 {

struct WalkStep {
    const Object& group;
    const Child& child;
    const std::string& path;
    /// How many groups lie between the top and the link.
    std::size_t depth;
    /// The path under which the walk has met the object before. Empty if it has not, or the link is not hard.
    const std::string& earlierPath;
};

/// Visits each link below a group, depth first and in natural order. It goes into each group once, and only
/// by hard links. Paths start with `path`. If a group cannot be listed, `onDamage` gets its path and the
/// cause.
void walkTree(const Object& top, const std::string& path, const Job& job,
              const std::function<void(const WalkStep&)>& visit,
              const std::function<void(const std::string& path, const Error&)>& onDamage);

} // namespace h5prism::hdf5
