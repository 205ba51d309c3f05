#pragma once

#include "engine/core/file_version.hpp"

#include <string>

namespace h5prism {

/// Names the edits that are pending on one version of a file.
struct ShownDraft {
    FileVersion base;
    /// The scratch file that the newest edit wrote. It names those of the earlier edits.
    std::string layer;
};

} // namespace h5prism
