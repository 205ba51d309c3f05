#include "engine/hdf5/objects/object.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/file/driver.hpp"
#include "engine/hdf5/file/witness.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/limits.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/objects/resolve_below.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

namespace h5prism::hdf5 {
namespace {

constexpr std::size_t kChunkCacheBytes = 64 << 20;
/// How many datasets stay open: one for a table's next page, and two with long lists of mappings.
constexpr std::size_t kKeptDatasets = 3;

void keepDataset(const std::string& key, const Object& dataset, CacheTerms terms) {
    if (dataset.file->belongsToCaller()) return;
    terms.files = {&dataset.file->version(), 1};
    terms.mostOfType = kKeptDatasets;
    engine().cache().keep(key, std::make_shared<Object>(dataset), terms);
}

hid_t makeDatasetAccess(const char* rawFilePrefix) {
    Handle access = own(H5Pcreate(H5P_DATASET_ACCESS));
    check(H5Pset_efile_prefix(access.get(), rawFilePrefix));
    check(H5Pset_chunk_cache(access.get(), 1009, kChunkCacheBytes, H5D_CHUNK_CACHE_W0_DEFAULT));
    return access.release();
}

std::shared_ptr<const Handle> holdOpened(hid_t object) {
    return std::make_shared<Handle>(own(object, Status::Damaged, "open"));
}

/// Reopens a dataset through a file handle of its own. In one file handle, all handles of a dataset would
/// share its open sources, which may be stale, and would have to agree on the prefix.
void openApart(Object& dataset, hid_t access, bool isVirtual) {
    dataset.handle = nullptr; // Its mappings may take much memory.
    dataset.handle =
        holdOpened(H5Dopen2(dataset.file->openUnsharedHandle(isVirtual).get(), dataset.path.c_str(), access));
    if (!dataset.creationList) dataset.creationList = creationListOf(dataset.id());
}

/// libhdf5 can take minutes over a long list of mappings, so the last few such datasets stay open.
void openLargeVirtual(Object& dataset, hid_t access) {
    constexpr std::uint64_t kMappingBytes = 4096;
    if (!areOpenSourcesCurrent()) engine().cache().drop<Object>();
    const std::string key = dataset.file->version().text() + ' ' + dataset.name();
    if (const auto kept = engine().cache().find<Object>(key)) {
        dataset = *kept;
        return;
    }
    openApart(dataset, access, true);
    std::size_t mappings = 0;
    if (H5Pget_layout(dataset.creation()) == H5D_VIRTUAL)
        check(H5Pget_virtual_count(dataset.creation(), &mappings));
    keepDataset(key, dataset, {.bytes = mappings * kMappingBytes, .isMetadata = true});
}

void openDataset(Object& dataset, hid_t parent, const std::string& name) {
    static const hid_t plain = makeDatasetAccess(nullptr);
    static const hid_t besideFile = makeDatasetAccess("${ORIGIN}");
    const std::optional<hid_t> opened =
        unlessLargeVirtual([&] { return H5Dopen2(parent, name.c_str(), plain); });
    if (!opened) return openLargeVirtual(dataset, plain);
    dataset.handle = holdOpened(*opened);
    dataset.creationList = creationListOf(dataset.id());
    if (dataset.file->belongsToCaller()) return;
    if (H5Pget_external_count(dataset.creation()) > 0) openApart(dataset, besideFile, false);
    else if (H5Pget_layout(dataset.creation()) == H5D_VIRTUAL) openApart(dataset, plain, true);
}

Object openObject(const std::shared_ptr<const File>& file, hid_t parent, const std::string& name,
                  const std::string& path) {
    return givingWay([&]() -> Object {
        Object object{file, path};
        const Gate gate = object.enter();
        H5O_info_t info{};
        check(getObjectInfo(parent, name.c_str(), info, H5O_INFO_BASIC), Status::Damaged, "open");
        object.address = addressOf(info);
        if (info.type == H5O_TYPE_DATASET) object.kind = ObjectKind::Dataset;
        if (info.type == H5O_TYPE_NAMED_DATATYPE) object.kind = ObjectKind::Datatype;
        if (object.kind != ObjectKind::Dataset) {
            object.handle = holdOpened(H5Oopen(parent, name.c_str(), H5P_DEFAULT));
            return object;
        }
        openDataset(object, parent, name);
        if (const auto witness = object.file->witness()) witness->noteLayout(object);
        return object;
    });
}

/// Takes the next name off the front of `path`; empty if there is none.
std::string_view takeName(std::string_view& path) {
    while (!path.empty()) {
        path.remove_prefix(std::min(path.find_first_not_of('/'), path.size()));
        const std::string_view name = path.substr(0, path.find('/'));
        path.remove_prefix(name.size());
        if (name != ".") return name;
    }
    return {};
}

/// Links are followed here and not by libhdf5, which would open other files with its own settings
/// and not tell which link failed.
class Walker {
public:
    explicit Walker(std::vector<SourceFile>* passed = nullptr) : passed_(passed) {}

    Object walk(Object object, std::string_view path) {
        if (path.starts_with('/')) object = openRoot(object.file);
        for (std::string_view name = takeName(path); !name.empty(); name = takeName(path)) {
            object = openChild(object, std::string(name));
        }
        return object;
    }

    Object openChild(const Object& group, const std::string& name) {
        const std::optional<Link> link = findLink(group, name);
        if (link && link->kind == LinkKind::Hard) return openHardLink(group, name);
        const std::string subject = group.file->path() + "::" + joinPath(group.path, name);
        if (!link) throw Error(Status::NoSuchName, subject + " does not exist");
        if (link->kind == LinkKind::UserDefined) {
            throw Error(Status::NotSupported,
                        subject + " is a user-defined link, which only its writer can follow");
        }
        if (++followed_ > kMaxLinkDepth) {
            throw Error(
                Status::LimitExceeded,
                fmt::format("The link {} to {} is part of a cycle, or of a chain of more than {} links",
                            subject, link->target(), kMaxLinkDepth));
        }
        try {
            if (link->kind == LinkKind::Soft) return walk(group, link->targetPath);
            const auto file = openBeside(*group.file, link->targetFile, Prefix::OfLinks);
            if (passed_ != nullptr) passed_->push_back(file->asSource());
            return walk(openRoot(file), link->targetPath);
        } catch (const Error& error) {
            if (error.status() != Status::NoSuchName && error.status() != Status::FileIo) throw;
            throw Error(Status::NoSuchName,
                        fmt::format("The link {} to {} dangles: {}", subject, link->target(), error.what()));
        }
    }

private:
    std::vector<SourceFile>* passed_;
    int followed_ = 0;
};

std::shared_ptr<const File> openFileOf(const Source& source) {
    try {
        return File::open(source.file);
    } catch (const Error& error) {
        std::error_code unknown;
        if (error.status() != Status::FileIo || source.file.find_first_of("*?") == std::string::npos ||
            isUrl(source.file) || std::filesystem::exists(source.file, unknown))
            throw;
        throw Error(Status::FileIo, fmt::format("{}; to join the files that match, write '=concat({})'",
                                                error.what(), asOperand(source)));
    }
}

} // namespace

Object openHardPath(std::shared_ptr<const File> file, const std::string& path) {
    const std::shared_ptr<const File> held = std::move(file);
    return openObject(held, held->id(), path, path);
}

Object openHardLink(const Object& group, const std::string& name) {
    return openObject(group.file, group.id(), name, joinPath(group.path, name));
}

std::optional<Link> findLink(const Object& group, const std::string& name) {
    return givingWay([&]() -> std::optional<Link> {
        if (group.kind != ObjectKind::Group || name.empty()) return std::nullopt;
        const Gate gate = group.enter();
        if (check(H5Lexists(group.id(), name.c_str(), H5P_DEFAULT), Status::Damaged, "look into") == 0) {
            return std::nullopt;
        }
        H5L_info_t info{};
        check(H5Lget_info(group.id(), name.c_str(), &info, H5P_DEFAULT), Status::Damaged, "look into");
        const LinkKind kind = linkKindOf(info.type);
        if (kind == LinkKind::Hard || kind == LinkKind::UserDefined) return Link{kind};
        std::string value(info.u.val_size, '\0');
        check(H5Lget_val(group.id(), name.c_str(), value.data(), value.size(), H5P_DEFAULT));
        if (kind == LinkKind::Soft) return Link{kind, "", value.substr(0, value.find('\0'))};
        const char* file = nullptr;
        const char* path = nullptr;
        check(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &path));
        return Link{kind, file, path};
    });
}

Object openPath(const Object& from, std::string_view path, std::vector<SourceFile>* passed) {
    return Walker(passed).walk(from, path);
}

void keepOpen(const Object& dataset, std::uint64_t bytes) {
    keepDataset("last", dataset, {.bytes = std::min<std::uint64_t>(bytes, kChunkCacheBytes)});
}

std::shared_ptr<const Handle> creationListOf(std::int64_t dataset) {
    return std::make_shared<Handle>(own(H5Dget_create_plist(dataset), Status::Damaged, "read the layout of"));
}

Resolved resolve(const Source& source) {
    if (source.isExpression())
        throw Error(Status::WrongObjectKind, source.text() + " is an expression, not an object in a file");
    return resolveBelow(openRoot(openFileOf(source)), source.path);
}

Resolved resolveBelow(Object group, std::string_view path) {
    Object object = std::move(group);
    std::string_view rest = path;
    while (object.kind != ObjectKind::Dataset) {
        const std::string_view part = takeName(rest);
        if (part.empty()) break;
        std::string name(part);
        // A real name wins over a reading of its end as a slice.
        while (name.ends_with(']') && name.rfind('[') != std::string::npos && !findLink(object, name)) {
            name.resize(name.rfind('['));
        }
        Object child = Walker().openChild(object, name.empty() ? std::string(part) : name);
        if (name.size() < part.size() && child.kind != ObjectKind::Dataset) {
            throw Error(Status::WrongObjectKind, fmt::format("{} is a {}, which cannot be sliced",
                                                             child.name(), objectKindName(child.kind)));
        }
        object = std::move(child);
        rest = {part.data() + name.size(), rest.data() + rest.size()};
    }
    return {std::move(object), std::string(rest)};
}

} // namespace h5prism::hdf5
