#pragma once

// Call these inside the gate.

#include "engine/hdf5/copy/dataset_copy.hpp"

namespace h5prism::hdf5 {

/// A link with all that its copy needs.
struct StoredLink {
    std::string name;
    int type = 0; ///< libhdf5's number for its kind.
    bool isUtf8 = false;
    /// A hard link's object, or else the size of the link's value.
    std::uint64_t addressOrSize = 0;
};

/// In the order of their creation, if the group keeps that, and else by name.
[[nodiscard]] std::vector<StoredLink> linksAsCreated(const Object& group);

/// Copies a link that is not hard. Returns true if it had to be rewritten to lead into another file.
bool copyLink(const Object& group, const StoredLink& link, const LinkPlace& place,
              const Relocation& relocation);

} // namespace h5prism::hdf5
