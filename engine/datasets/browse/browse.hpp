#pragma once

// Looking through a file: what is in it, what each object is, and values of any type as text.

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

inline constexpr std::uint64_t kMaxPageCells = 1'000'000;
inline constexpr std::uint64_t kMaxPageTextBytes = 128 << 20;

/// Gives a page of values as text. Cells that cannot be read, as for a bad chunk or a missing source, are
/// marked as holes.
[[nodiscard]] TablePage readTable(const Source& source, const TableWindow& window, const Job& job = {});

/// Gives one element with all its fields and items. Lists end after 1,000 items, or with `wholeLists` after
/// 250,000. Throws BadCoordinates.
[[nodiscard]] ValueNode readElement(const Source& source, const Coordinates& at, const Job& job = {},
                                    bool wholeLists = false);

using h5prism::ExportOptions;

struct ExportReport {
    Extents extents;
    std::uint64_t bytes = 0;
    std::vector<std::string> notes;
};

/// Streams a source of any size to a .csv or .npy file, which appears only once it is complete.
ExportReport exportValues(const Source& source, const std::string& file, const ExportOptions& options = {},
                          const Job& job = {});

// The same, for a source that is given as "file.h5::/path".

template <StringLike Text>
[[nodiscard]] Listing list(const Text& source, const ListOptions& options = {}, const Job& job = {}) {
    return list(Source::parse(source), options, job);
}
template <StringLike Text>
[[nodiscard]] Listing walk(const Text& source, bool recursive, const Job& job = {}) {
    return walk(Source::parse(source), recursive, job);
}
template <StringLike Text>
[[nodiscard]] ObjectInfo describe(const Text& source, const Job& job = {}) {
    return describe(Source::parse(source), job);
}
template <StringLike Text>
[[nodiscard]] TablePage readTable(const Text& source, const TableWindow& window, const Job& job = {}) {
    return readTable(Source::parse(source), window, job);
}
template <StringLike Text>
[[nodiscard]] ValueNode readElement(const Text& source, const Coordinates& at, const Job& job = {},
                                    bool wholeLists = false) {
    return readElement(Source::parse(source), at, job, wholeLists);
}
template <StringLike Text>
ExportReport exportValues(const Text& source, const std::string& file, const ExportOptions& options = {},
                          const Job& job = {}) {
    return exportValues(Source::parse(source), file, options, job);
}

} // namespace h5prism::datasets
