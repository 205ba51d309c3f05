#include "engine/hdf5/copy/relocation.hpp"

#include "engine/core/url.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/remote/address.hpp"

#include <fmt/format.h>

namespace h5prism::hdf5 {
namespace {

namespace fs = std::filesystem;

fs::path folderOf(const fs::path& file) { return fs::weakly_canonical(fs::absolute(file).parent_path()); }

bool isThere(const fs::path& file) {
    std::error_code unknown;
    return fs::is_regular_file(file, unknown);
}

bool areOneFile(const fs::path& first, const fs::path& second) {
    std::error_code absent;
    return fs::equivalent(first, second, absent);
}

/// libhdf5 looks for a file that is not at its absolute path under its own name.
fs::path relativeName(const fs::path& name) { return name.is_absolute() ? name.filename() : name; }

} // namespace

Relocation::Relocation(Object source, const std::string& file, std::string path, bool keepsOldContent)
    : source_(std::move(source)),
      file_(file),
      path_(std::move(path)),
      sourceFolder_(isUrl(source_.file->path()) ? fs::path() : folderOf(source_.file->path())),
      folder_(folderOf(file)),
      keepsOldContent_(keepsOldContent),
      replacesSourceFile_(areOneFile(source_.file->path(), file)) {}

bool Relocation::isWithinSource(const std::string& path) const {
    return source_.path == "/" || path == source_.path || path.starts_with(source_.path + '/');
}

Link Relocation::ofPath(const std::string& path) const {
    if (copiesWholeFile()) return {LinkKind::Soft, "", path};
    if (const std::string normal = normalPath(path); isWithinSource(normal))
        return {LinkKind::Soft, "", normalPath(path_ + '/' + normal.substr(source_.path.size()))};
    if (staysInFile()) return {LinkKind::Soft, "", path};
    const std::string& file = source_.file->path();
    return {LinkKind::External, isUrl(file) ? withoutSecrets(file) : seenFromCopy(file), path};
}

std::string Relocation::ofFile(const std::string& name) const {
    if (leadsIntoCopy(name)) return fs::path(file_).filename();
    const fs::path relative = relativeName(name);
    const bool isRemote = isUrl(source_.file->path());
    const fs::path found = isRemote ? folder_ / relative : findLocal(name);
    // The copy would take the place of that file, and its own values would be read instead.
    const bool isTheCopy = isRemote ? found.lexically_normal() == folder_ / fs::path(file_).filename()
                                    : areOneFile(found, file_);
    if (isTheCopy && !keepsOldContent_ && !replacesSourceFile_) {
        throw Error(Status::NotAllowed,
                    fmt::format("Cannot {} '{}': {} takes values from {}", isRemote ? "write" : "replace",
                                file_, Gate::subject(), isRemote ? "a file of that name" : "it"));
    }
    if (isRemote) {
        // An absolute path meant a file beside the remote one, and must not come to mean one on this disk.
        leftOnServer_.insert(relative);
        return relative;
    }
    const bool isAbsolute = fs::path(name).is_absolute();
    // With "%b" a name stands for a series of files.
    const bool isPattern = name.find("%b") != std::string::npos && !isAbsolute;
    if ((isAbsolute && isThere(name)) || !(isThere(found) || isPattern) || found == folder_ / relative)
        return name;
    return seenFromCopy(found);
}

std::string Relocation::ofMappedFile(const std::string& name) const {
    return leadsIntoCopy(name) ? "." : ofFile(name);
}

bool Relocation::leadsIntoCopy(const std::string& name) const {
    if (!copiesWholeFile() || replacesSourceFile_) return false;
    const std::string& own = source_.file->path();
    if (!isUrl(own)) return areOneFile(findLocal(name), own);
    const std::optional<std::string> other = urlBeside(own, name);
    return other && withoutSecrets(*other) == withoutSecrets(own);
}

fs::path Relocation::findLocal(const std::string& name) const {
    if (fs::path(name).is_absolute() && isThere(name)) return name;
    fs::path beside = sourceFolder_ / relativeName(name);
    fs::path pastLink = fs::weakly_canonical(source_.file->path()).parent_path() / relativeName(name);
    return !isThere(beside) && isThere(pastLink) ? std::move(pastLink) : std::move(beside);
}

std::string Relocation::seenFromCopy(const fs::path& file) const {
    return (folderOf(file) / file.filename()).lexically_proximate(folder_);
}

} // namespace h5prism::hdf5
