#pragma once

// The other files from which a dataset takes its values: virtual sources and external raw storage.

#include "engine/hdf5/located.hpp"

namespace h5prism::hdf5 {

struct SourceFile {
    std::string path;
    FileVersion version;
    bool mayGrow = false; ///< It has a SWMR writer.

    /// Throws FileChanged.
    void requireUnchanged() const;
};

/// Call this before reading `selection` (of `located.extents`), as libhdf5 gives fill values for what
/// it cannot find. Throws MissingSource, or NotAllowed for raw storage outside the file's folder.
/// Returns the other files that the read depends on.
std::vector<SourceFile> requireSources(const Located& located, const Selection& selection);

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
