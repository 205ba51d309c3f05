#pragma once

// The other files from which a dataset takes its values: virtual sources and external raw storage.

#include "engine/hdf5/objects/located.hpp"

#include <functional>

namespace h5prism::hdf5 {

/// Call this before reading `selection` (of `located.extents`), as libhdf5 gives fill values for what
/// it cannot find. Throws MissingSource, or NotAllowed for raw storage outside the file's folder.
/// Returns the other files that the read depends on.
std::vector<SourceFile> requireSources(const Located& located, const Selection& selection);

/// The paths of the sources that a virtual dataset has in its own file, each once. None is opened. A pattern
/// gives its first.
[[nodiscard]] std::vector<std::string> ownSourcesOf(const Object& dataset);

/// Inside the gate: the names of files as a dataset stores them, in its mappings or for its raw storage.
[[nodiscard]] std::vector<std::string> mappedFilesOf(const Object& dataset);
[[nodiscard]] std::vector<std::string> rawFilesOf(const Object& dataset);

/// One mapping of a virtual dataset, or one block of a mapping by pattern. Valid inside the gate, for a
/// visit.
struct MappedSource {
    std::int64_t region; ///< A dataspace, as is `taken`.
    std::int64_t taken;  ///< Of the source. Negative if libhdf5 cannot tell.
    bool isPattern;
    /// The source's number, counted from 0. Empty if it is missing, as the one after a pattern's last always
    /// is.
    std::optional<std::size_t> number;
    /// The source itself, the first time that its number comes up. Otherwise null.
    const Located* source;
    /// Some of its values cannot be read.
    bool hasGap = false;
};

/// The other files that all of a dataset depends on, as far as they were found.
struct FoundSources {
    std::vector<SourceFile> files;
    /// All sources were found. Otherwise `requireSources` throws for some selection.
    bool isComplete = false;

    /// The version of the dataset's own file, and then theirs.
    [[nodiscard]] std::vector<FileVersion> versionsWith(const File& own) const;
};

[[nodiscard]] FoundSources visitSources(const Located& located,
                                        const std::function<void(const MappedSource&)>& visit = {});

/// A part of a virtual dataset whose source is missing.
struct Gap {
    std::string problem;
    Handle region;

    [[nodiscard]] bool meets(const Located& located, const Selection& selection) const;
};

/// Like requireSources, for a view, which marks what is missing and shows the rest.
[[nodiscard]] std::vector<Gap> findGaps(const Located& located, const Selection& selection);

/// In the order of their mappings; empty for an ordinary dataset.
[[nodiscard]] std::vector<DataSource> listSources(const Located& located);

} // namespace h5prism::hdf5
