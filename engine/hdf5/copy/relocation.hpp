#pragma once

#include "engine/hdf5/objects/object.hpp"

#include <filesystem>
#include <set>

namespace h5prism::hdf5 {

/// Rewrites the names in links and in the mappings of virtual datasets, so that from the copy they lead to
/// the same values.
class Relocation {
public:
    /// `source` is copied to `path` in the file `file`. With `keepsOldContent`, all that this file had stays.
    Relocation(Object source, const std::string& file, std::string path, bool keepsOldContent);

    /// The copy is made within the source's own file, so whatever lies outside the source stays in reach.
    [[nodiscard]] bool staysInFile() const { return replacesSourceFile_ && keepsOldContent_; }
    [[nodiscard]] bool isWithinSource(const std::string& path) const;

    /// Where an absolute path of the source's file leads from the copy. `targetFile` is empty within its
    /// file.
    [[nodiscard]] Link ofPath(const std::string& path) const;
    /// The name by which the copy finds a file that the source names. Throws NotAllowed if the copy is about
    /// to replace that file.
    [[nodiscard]] std::string ofFile(const std::string& name) const;
    /// The same for the file of a virtual mapping. One that leads into the copy itself is ".", which stays
    /// right when the copy is renamed or downloaded.
    [[nodiscard]] std::string ofMappedFile(const std::string& name) const;
    /// The other files that a source on a server names. The copy looks for them beside itself.
    [[nodiscard]] const std::set<std::string>& leftOnServer() const { return leftOnServer_; }

private:
    /// A file may name itself. If all of it is copied, that name must lead to the copy.
    [[nodiscard]] bool leadsIntoCopy(const std::string& name) const;
    /// Where libhdf5 looks for a file that a local source names.
    [[nodiscard]] std::filesystem::path findLocal(const std::string& name) const;
    [[nodiscard]] bool copiesWholeFile() const { return source_.path == "/" && path_ == "/"; }
    [[nodiscard]] std::string seenFromCopy(const std::filesystem::path& file) const;

    Object source_;
    std::string file_;
    std::string path_;
    std::filesystem::path sourceFolder_;
    std::filesystem::path folder_;
    bool keepsOldContent_;
    bool replacesSourceFile_;
    mutable std::set<std::string> leftOnServer_;
};

} // namespace h5prism::hdf5
