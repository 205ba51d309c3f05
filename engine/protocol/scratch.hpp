#pragma once

#include <memory>
#include <string>
#include <vector>

namespace h5prism::protocol {

struct KeptFile {
    std::string file;
    std::string note;
};

/// A folder in the user's cache for the results of one window. It stays locked while it is in use,
/// so that the folder of a window that crashed can be told from that of one that runs.
class ScratchFolder {
public:
    /// Throws FileIo.
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    /// Removes the folder, unless it has files that are kept.
    ~ScratchFolder();

    /// Locks the folders with kept files that no process holds.
    [[nodiscard]] static std::vector<std::unique_ptr<ScratchFolder>> claimAbandoned();
    /// The oldest first.
    [[nodiscard]] std::vector<KeptFile> keptFiles() const;

    /// A path that this folder has not given out before. Any `stem` will do.
    [[nodiscard]] std::string newFile(const std::string& stem);

private:
    ScratchFolder(std::string path, int lock) : path_(std::move(path)), lock_(lock) {}

    std::string path_;
    int lock_ = -1;
    int files_ = 0;
};

/// A name that this process has not given out before, for a scratch file on another machine. The engine there
/// makes its folder when a request first names it, and removes that when the connection is closed.
[[nodiscard]] std::string newScratchFileOn(const std::string& host, const std::string& stem);

/// Where this machine keeps the scratch folders of windows on other machines.
[[nodiscard]] std::string guestScratchFolder();

/// Whether a file lies in a scratch folder, here or on another machine, and so lasts no longer than its
/// window.
[[nodiscard]] bool isScratchFile(const std::string& file);

/// Writes a note beside a scratch file. While that is there, nothing removes the file's folder.
void keepAfterCrash(const std::string& file, const std::string& note);
void stopKeeping(const std::string& file);

/// Removes the folders that no process holds, and that have no kept files.
void removeAbandonedScratch();

} // namespace h5prism::protocol
