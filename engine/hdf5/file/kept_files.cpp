#include "engine/hdf5/file/kept_files.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/file/driver.hpp"
#include "engine/hdf5/file/members.hpp"
#include "engine/hdf5/objects/object.hpp"
#include "engine/hdf5/remote/open_remote.hpp"

namespace h5prism::hdf5 {
namespace {

/// libhdf5 opens the sources of a virtual dataset by itself, and holds them until that dataset is closed. So
/// the cache does not know which of its open datasets depends on the file, and must drop them all.
void releaseAsSource(const FileVersion& version) {
    const Gate gate;
    if (isOpenAsSource(version)) engine().cache().drop<Object>();
}

} // namespace

void closeFile(const std::string& path) {
    const std::string first = firstMember(path);
    if (isUrl(first)) doubtRemoteVersion(first);
    engine().cache().dropFile(first);
    releaseAsSource(versionByName(first));
}

FileVersion currentVersion(const std::string& path) {
    if (isUrl(path)) return knownRemoteVersion(path);
    const std::string first = firstMember(path);
    FileVersion version;
    try {
        version = openByteSource(first)->version();
    } catch (const Error&) {
        version = FileVersion::of(first); // Whoever opens it is told what is wrong.
    }
    noteVersion(first, version);
    return version;
}

void dropChangedFiles() {
    std::vector<SourceFile> held;
    for (const auto& file : engine().cache().all<File>()) held.push_back(file->asSource());
    for (const auto& dataset : engine().cache().all<Object>()) held.push_back(dataset->file->asSource());
    for (const SourceFile& file : held) {
        if (!file.isCurrent()) engine().cache().dropVersions({&file.version, 1});
    }
}

void noteVersion(const std::string& path, const FileVersion& version) {
    if (const auto old = engine().cache().noteVersion(path, version)) releaseAsSource(*old);
}

} // namespace h5prism::hdf5
