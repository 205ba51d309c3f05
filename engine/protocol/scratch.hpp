#pragma once

#include <string>

namespace h5prism::protocol {

/// A folder in the user's cache for the results of one window. It stays locked while it is in use,
/// so that the folder of a window that crashed can be told from that of one that runs.
class ScratchFolder {
public:
    /// Throws FileIo.
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    /// A path that this folder has not given out before. Any `stem` will do.
    [[nodiscard]] std::string newFile(const std::string& stem);

private:
    std::string path_;
    int lock_ = -1;
    int files_ = 0;
};

/// Whether a file lies in a scratch folder, and so lasts no longer than its window.
[[nodiscard]] bool isScratchFile(const std::string& file);

/// Removes the folders that no process holds.
void removeAbandonedScratch();

} // namespace h5prism::protocol
