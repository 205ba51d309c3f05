#pragma once

// Looking through a file: what is in it, and what each object is.

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"

#include <functional>

namespace h5prism::datasets {

using h5prism::ListOptions;

/// A group's links in natural order, or a compound's fields. A child that does not open says why.
[[nodiscard]] Listing list(const Source& source, const ListOptions& options = {}, const Job& job = {});

/// Like list, but the names are whole paths, and anything but a group lists itself first.
/// `recursive` adds all that hard links lead to, depth first and each group once.
[[nodiscard]] Listing walk(const Source& source, bool recursive, const Job& job = {});

struct SearchOptions {
    /// Part of a name, or with * or ? a whole name, in any case. With a '/' it is matched against the path.
    std::string pattern;
    std::uint64_t limit = 1000;
    /// If set, gets the matches so far a few times a second.
    std::function<void(const Listing&)> onPartial{};
};

/// Links anywhere in a file, nearest to the root first, named by whole paths.
[[nodiscard]] Listing search(const std::string& file, const SearchOptions& options, const Job& job = {});

[[nodiscard]] ObjectInfo describe(const Source& source, const Job& job = {});

} // namespace h5prism::datasets
