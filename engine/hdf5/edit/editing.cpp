#include "engine/hdf5/edit/editing.hpp"

#include "engine/core/progress_meter.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/edit/apply_edits.hpp"
#include "engine/hdf5/file/draft.hpp"
#include "engine/hdf5/file/kept_files.hpp"
#include "engine/hdf5/objects/object.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/statvfs.h>

#include <filesystem>
#include <functional>
#include <string_view>

namespace h5prism::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kPieceBytes = 1 << 20;

std::shared_ptr<const File> openToEdit(const std::string& path) {
    if (isUrl(path)) {
        throw Error(Status::NotSupported,
                    fmt::format("Cannot edit {}: a URL can only be read; convert it to a local file first",
                                withoutSecrets(path)));
    }
    return File::open(path);
}

/// Opens a file that can be edited, as it is on the disk or with the edits up to `layer`.
struct Editable {
    std::shared_ptr<const File> file;
    Draft draft;

    Editable(const std::string& path, const std::string& layer)
        : file(openToEdit(path)), draft(file->path(), layer) {
        if (file->isSwmr()) {
            throw Error(Status::FileInUse,
                        fmt::format("Cannot edit '{}': it is marked as open by a SWMR writer", path));
        }
        if (file->bytes()->layout() != ByteSource::Layout::OneFile)
            throw Error(Status::NotSupported,
                        fmt::format("Cannot edit '{}': it consists of several files", path));
    }

    /// The driver's file becomes the draft's next layer.
    void addLayer(WriteDriver& driver, const std::function<void()>& write) {
        driver.format = formatOfFile(openRoot(file));
        driver.draft = &draft;
        draft.beginLayer(fmt::format("/proc/self/fd/{}", driver.replacement.descriptor()));
        try {
            write();
        } catch (const Error&) {
            requireUnchanged(); // A file that is being written looks damaged.
            throw;
        }
    }

    std::vector<Change> apply(WriteDriver& driver, std::span<const Edit> edits, const Job& job) {
        std::vector<Change> changes;
        addLayer(driver, [&] { changes = applyEdits(driver, edits, job); });
        return changes;
    }

    [[nodiscard]] bool isAt(const std::string& path) const {
        return FileVersion::of(path).isSameFile(draft.baseVersion());
    }

    void requireUnchanged() const {
        if (FileVersion::of(draft.path()) == draft.baseVersion()) return;
        throw Error(
            Status::FileChanged,
            fmt::format("Another program changed '{}' meanwhile, so nothing was written", draft.path()));
    }

    [[nodiscard]] FileDescriptor openBase() const {
        FileDescriptor base(open(draft.path().c_str(), O_RDONLY | O_CLOEXEC));
        if (!base) throw systemError(Status::FileIo, "Cannot read '" + draft.path() + "'");
        return base;
    }

    [[nodiscard]] std::uint64_t changedBytes() const {
        std::uint64_t bytes = 0;
        for (const auto& run : draft.changedRuns()) bytes += run.second;
        return bytes;
    }
};

/// Starts to replace the output, which refuses a bad one before any work is done.
std::unique_ptr<Replacement> claimOutput(const Editable& edited, const EditOutput& output) {
    const std::string& path = output.file.empty() ? edited.draft.path() : output.file;
    requireHdf5Name(path);
    const bool isOwn = edited.isAt(path);
    auto replacement = std::make_unique<Replacement>(path, false, isOwn);
    edited.requireUnchanged();
    if (!isOwn && !output.replace && replacement->oldSize())
        throw Error(Status::AlreadyExists, fmt::format("'{}' already exists", path), Remedy::Replace);
    return replacement;
}

/// A layer on the output's disk. It is never committed, so it never gets its name.
Replacement scratchLayer(const Replacement& output, std::string_view purpose) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(output.path())).parent_path();
    return Replacement(folder / fmt::format(".h5prism-{}-{}", purpose, gettid()), true);
}

void writeOut(const Editable& edited, Replacement& replacement, const Job& job) {
    const Draft& draft = edited.draft;
    replacement.copyFrom(edited.openBase().get(), edited.changedBytes(), job);
    replacement.resize(draft.baseEnd());
    ProgressMeter meter(job, draft.baseVersion().size + edited.changedBytes());
    meter.add(draft.baseVersion().size);
    std::vector<std::byte> buffer;
    for (const auto& [offset, size] : draft.changedRuns()) {
        for (std::uint64_t done = 0; done < size; done += buffer.size()) {
            buffer.resize(std::min(kPieceBytes, size - done));
            replacement.writeAt(offset + done, std::span(buffer).first(draft.readAt(offset + done, buffer)));
            meter.add(buffer.size());
        }
    }
    replacement.resize(draft.end());
    edited.requireUnchanged();
    replacement.commit(job);
    dropChangedFiles(); // An open handle would keep the old file's space in use.
}

void save(Editable& edited, Replacement& replacement, const Job& job) {
    if (edited.isAt(replacement.path())) return writeOut(edited, replacement, job);
    // Even a copy in the same folder is searched, because a link or a mapping may name the file itself.
    WriteDriver driver{scratchLayer(replacement, "names")};
    edited.addLayer(driver, [&] { relocateDraft(driver, replacement.path(), job); });
    writeOut(edited, replacement, job);
}

} // namespace

Drafted draftEdit(const std::string& file, const std::string& previous, const Edit& edit,
                  const std::string& layer, const Job& job) {
    Editable edited(file, previous);
    WriteDriver driver{Replacement(layer, true)};
    Change change = edited.apply(driver, {&edit, 1}, job).front();
    const std::string index = edited.draft.indexFor(layer);
    driver.replacement.writeAt(edited.draft.reserve(index.size()), std::as_bytes(std::span(index)));
    driver.replacement.commit(job);
    return {
        {edited.draft.baseVersion(), layer}, Draft(edited.draft.path(), layer).version(), std::move(change)};
}

SaveCost costOfSaving(const std::string& file, const std::string& layer) {
    const Editable edited(file, layer);
    const std::unique_ptr<Replacement> trial = claimOutput(edited, {});
    const FileDescriptor base = edited.openBase();
    struct stat status{};
    struct statvfs disk{};
    if (fstat(base.get(), &status) != 0 || fstatvfs(trial->descriptor(), &disk) != 0)
        throw systemError(Status::FileIo, "Cannot read '" + file + "'");
    const SaveCost cost{trial->cloneFrom(base.get()) ? 0 : occupiedBytes(status), edited.changedBytes(),
                        disk.f_bavail * disk.f_frsize, status.st_nlink - 1};
    trial->requireSpace(cost.copiedBytes + cost.changedBytes);
    return cost;
}

void saveDraft(const std::string& file, const std::string& layer, const EditOutput& output, const Job& job) {
    Editable edited(file, layer);
    save(edited, *claimOutput(edited, output), job);
}

std::vector<Change> editFile(const std::string& file, const std::vector<Edit>& edits,
                             const EditOutput& output, const Job& job) {
    Editable edited(file, {});
    const std::unique_ptr<Replacement> replacement = claimOutput(edited, output);
    WriteDriver driver{scratchLayer(*replacement, "edits")};
    std::vector<Change> changes = edited.apply(driver, edits, job);
    save(edited, *replacement, job);
    return changes;
}

} // namespace h5prism::hdf5
