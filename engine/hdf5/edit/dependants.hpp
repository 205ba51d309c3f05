#pragma once

#include "engine/hdf5/write/referrers.hpp"

namespace h5prism::hdf5 {

/// A path that the file stores, and that led to an object when the file was searched.
struct StoredPath {
    /// The group that holds the soft link, or the virtual dataset.
    Object holder;
    std::string linkName; ///< Empty for the source of a virtual dataset.
    std::string path;
    /// Where it led.
    Source target;
    std::uint64_t address = 0;

    [[nodiscard]] std::string name() const {
        return linkName.empty() ? holder.path : joinPath(holder.path, linkName);
    }
    /// Whether `spelling`, in place of the path, leads to the same object now.
    [[nodiscard]] bool isReachedBy(const std::string& spelling) const;
};

/// Everything in a file that depends on one of its links. No object knows what refers to it, so this takes a
/// search of the whole file.
struct Dependants {
    /// The objects that can be reached only through the link, by their addresses.
    std::map<std::uint64_t, std::string> below;
    /// The references that lead to those, or to the link's own object, from all other objects.
    std::map<std::uint64_t, std::set<Referrer>> referrers;
    /// All soft links of the file, and all sources that its virtual datasets have in it.
    std::vector<StoredPath> paths;
    /// Attributes of NeXus and CF that hold the link's name, such as "/entry/data@signal".
    std::vector<std::string> mentions;
    /// External links that name their own file, and a path through the link.
    std::set<std::string> externalLinks;

    /// For the link `name` of `group`, which must exist.
    Dependants(const Object& group, const std::string& name, const Job& job);
};

} // namespace h5prism::hdf5
