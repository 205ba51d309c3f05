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
    const fs::path given = name;
    // A file may name itself. If all of it is copied, that name must lead to the copy.
    const fs::path nameOfCopy = fs::path(file_).filename();
    if (const std::string& url = source_.file->path(); isUrl(url)) {
        // In a remote file an absolute path meant a file beside it, and must not come to mean one on this
        // disk.
        const std::string beside = given.is_absolute() ? given.filename().string() : name;
        const std::optional<std::string> other = urlBeside(url, beside);
        const bool namesItself = other && withoutSecrets(*other) == withoutSecrets(url);
        return copiesWholeFile() && namesItself ? nameOfCopy.string() : beside;
    }
    const bool isExact = given.is_absolute() && isThere(given);
    // libhdf5 looks for a file that is not at its absolute path under its own name.
    const fs::path relative = given.is_absolute() ? given.filename() : given;
    fs::path found = isExact ? given : sourceFolder_ / relative;
    if (const fs::path pastLink = fs::weakly_canonical(source_.file->path()).parent_path() / relative;
        !isThere(found) && isThere(pastLink))
        found = pastLink;
    if (!keepsOldContent_ && !replacesSourceFile_ && areOneFile(found, file_)) {
        throw Error(Status::NotAllowed,
                    fmt::format("Cannot replace '{}': {} takes values from it", file_, Gate::subject()));
    }
    if (copiesWholeFile() && !replacesSourceFile_ && areOneFile(found, source_.file->path()))
        return nameOfCopy;
    // With "%b" a name stands for a series of files.
    const bool isPattern = name.find("%b") != std::string::npos && given.is_relative();
    if (isExact || !(isThere(found) || isPattern) || found == folder_ / relative) return name;
    return seenFromCopy(found);
}

std::string Relocation::ofMappedFile(const std::string& name) const {
    std::string moved = ofFile(name);
    return moved != name && moved == fs::path(file_).filename() ? "." : std::move(moved);
}

std::string Relocation::seenFromCopy(const fs::path& file) const {
    return (folderOf(file) / file.filename()).lexically_proximate(folder_);
}

} // namespace h5prism::hdf5
