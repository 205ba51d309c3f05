#pragma once

#include "engine/core/file_version.hpp"

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace h5prism {

/// Which version each path had when it was last opened, and which versions are out of date. The cache's lock
/// guards it.
class KnownFiles {
public:
    using Versions = std::set<FileVersion>;

    /// Returns the version that this one replaces, if there is one.
    [[nodiscard]] std::optional<FileVersion> noteVersion(const std::string& path, const FileVersion& version);
    void noteLink(const std::string& from, const std::string& to);
    /// Forgets a path and all that it led to, and returns their versions.
    [[nodiscard]] Versions close(const std::string& path);

    /// A path for each version that is known.
    [[nodiscard]] std::map<FileVersion, std::string> paths() const;

    void markOutdated(const Versions& versions);
    [[nodiscard]] bool isOutdated(const FileVersion& version) const { return outdated_.contains(version); }

private:
    struct Known {
        FileVersion version;
        std::set<std::string> links;
    };

    std::map<std::string, Known> byPath_;
    Versions outdated_;
    std::deque<FileVersion> outdatedInOrder_;
};

} // namespace h5prism
