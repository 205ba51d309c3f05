#pragma once

#include "engine/core/records/object_info.hpp"
#include "engine/core/source.hpp"
#include "engine/hdf5/file/file.hpp"
#include "engine/hdf5/objects/paths.hpp"

#include <optional>
#include <vector>

namespace h5prism::hdf5 {

/// An open group, dataset or committed datatype. Copies share it and keep its file open.
struct Object {
    /// The file that really holds it, and its path there: links have been followed.
    std::shared_ptr<const File> file;
    std::string path;
    ObjectKind kind = ObjectKind::Group;
    /// The address of its header, counted from the superblock. It tells the objects of a file apart.
    std::uint64_t address = 0;
    std::shared_ptr<const Handle> handle;
    /// A dataset's creation properties. They are kept, as libhdf5 copies every mapping of a virtual dataset
    /// into each new list.
    std::shared_ptr<const Handle> creationList{};

    [[nodiscard]] std::int64_t id() const { return handle->get(); }
    [[nodiscard]] std::int64_t creation() const { return creationList->get(); }
    [[nodiscard]] std::string name() const { return file->path() + "::" + path; }
    /// `const Gate gate = object.enter();`
    [[nodiscard]] Gate enter() const { return {file->path(), path}; }
};

struct Link {
    LinkKind kind = LinkKind::Hard;
    std::string targetFile; ///< As the link spells it.
    std::string targetPath;

    /// "/path" or "file.h5::/path"; empty for a hard link.
    [[nodiscard]] std::string target() const {
        return targetFile.empty() ? targetPath : targetFile + "::" + targetPath;
    }
};

/// These two are quicker than openPath, for names that are known to be hard links.
[[nodiscard]] Object openHardPath(std::shared_ptr<const File> file, const std::string& path);
[[nodiscard]] Object openHardLink(const Object& group, const std::string& name);
[[nodiscard]] inline Object openRoot(std::shared_ptr<const File> file) {
    return openHardPath(std::move(file), "/");
}
/// Empty if `group` has no link of that name.
[[nodiscard]] std::optional<Link> findLink(const Object& group, const std::string& name);
/// Follows links, into other files too. Throws NoSuchName for a name that is not there or a link that
/// dangles, and LimitExceeded for links that form a cycle. `passed` gets the files that external links lead
/// through.
[[nodiscard]] Object openPath(const Object& from, std::string_view path,
                              std::vector<SourceFile>* passed = nullptr);

/// Keeps one dataset open for the next request, as libhdf5 keeps the chunks that it has decoded only that
/// long. `bytes` is the size of all its values.
void keepOpen(const Object& dataset, std::uint64_t bytes);

/// Inside the gate: an open dataset's creation property list.
[[nodiscard]] std::shared_ptr<const Handle> creationListOf(std::int64_t dataset);

struct Resolved {
    Object object;
    /// What follows a dataset's name: fields and slices, such as "/pos/x[10:20]".
    std::string rest;
};

/// The object that a source names or lies in.
[[nodiscard]] Resolved resolve(const Source& source);

} // namespace h5prism::hdf5
