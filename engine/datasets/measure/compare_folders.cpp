#include "engine/datasets/measure/compare_folders.hpp"

#include "engine/core/name_list.hpp"
#include "engine/datasets/measure/compare_objects.hpp"
#include "engine/hdf5/file/superblock.hpp"
#include "engine/hdf5/objects/children.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace h5prism::datasets {
namespace {

namespace fs = std::filesystem;

enum class FileKind : std::uint8_t { Absent, Other, Hdf5 };

struct FilePair {
    std::array<FileKind, 2> kinds{};
    std::uint64_t bytes = 0;
};

using FilePairs = std::map<std::string, FilePair, bool (*)(std::string_view, std::string_view)>;

/// Whether links have led the walk back into a folder that it is already in.
bool closesCycle(const fs::path& folder, const fs::path& name) {
    fs::path above = folder;
    for (const fs::path& part : name) {
        if (fs::equivalent(above, folder / name)) return true;
        above /= part;
    }
    return false;
}

void addFiles(const fs::path& folder, std::size_t side, FilePairs& files,
              const std::function<bool(const std::string&)>& isExcluded, const Job& job) {
    try {
        for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink),
             end;
             entry != end; ++entry) {
            job.throwIfStopped();
            const std::string name = entry->path().lexically_relative(folder);
            std::error_code dangles;
            if (isExcluded(name) || (entry->is_directory(dangles) && closesCycle(folder, name))) {
                entry.disable_recursion_pending();
            } else if (entry->is_regular_file(dangles)) {
                FilePair& pair = files[name];
                pair.kinds.at(side) = hdf5::findSuperblock(*hdf5::openLocalFile(entry->path()))
                                          ? FileKind::Hdf5
                                          : FileKind::Other;
                if (pair.kinds.at(side) == FileKind::Hdf5) pair.bytes += entry->file_size();
            }
        }
    } catch (const fs::filesystem_error& error) {
        throw Error(Status::FileIo,
                    fmt::format("Cannot list the folder '{}': {}", folder.string(), error.code().message()));
    }
}

Finding unpairedFinding(const FilePair& pair) {
    const auto kindText = [](FileKind kind) {
        return kind == FileKind::Hdf5 ? "an HDF5 file" : "another kind of file";
    };
    if (pair.kinds[0] != FileKind::Absent && pair.kinds[1] != FileKind::Absent)
        return contrastFinding("", Finding::Aspect::Kind, kindText(pair.kinds[0]), kindText(pair.kinds[1]));
    return loneFinding("", pair.kinds[0] == FileKind::Hdf5, "present");
}

Source within(Source folder, const std::string& name) {
    folder.file = fs::path(folder.file) / name;
    return folder;
}

void addFile(Compared& all, Compared one, const std::string& name) {
    ComparisonReport& report = all.report;
    const std::uint64_t mismatches = report.mismatches + one.report.mismatches;
    for (Finding& finding : one.report.findings) {
        finding.file = name;
        report.add(std::move(finding));
    }
    report.mismatches = mismatches;
    report.unlistedFindings += one.report.unlistedFindings;
    report.objects += one.report.objects;
    all.bytes += one.bytes;
    if (one.device.isGpu()) all.device = one.device;
    for (std::string& note : one.notes) {
        if (std::ranges::count(all.notes, note) == 0) all.notes.push_back(std::move(note));
    }
}

} // namespace

bool namesFolder(const Source& source) {
    std::error_code unknown;
    return !source.isExpression() && fs::is_directory(source.file, unknown);
}

Compared compareFolders(const Source& a, const Source& b, const CompareOptions& options, const Job& job) {
    if (!namesFolder(a) || !namesFolder(b)) {
        throw Error(Status::InvalidArgument,
                    fmt::format("'{}' is a folder, and '{}' is not", (namesFolder(a) ? a : b).file,
                                (namesFolder(a) ? b : a).file));
    }
    if (options.difference)
        throw Error(Status::InvalidArgument,
                    "A difference can be written for two datasets, but not for folders");
    FilePairs files(hdf5::naturallyBefore);
    const auto isExcluded = [&](const std::string& name) {
        return Exclusions(options.exclusions, a, b, name).hasFile();
    };
    addFiles(a.file, 0, files, isExcluded, job);
    addFiles(b.file, 1, files, isExcluded, job);

    Progress before;
    for (const auto& each : files) before.total += each.second.bytes;
    Compared all{.device = Device::cpu()};
    std::vector<std::string> others;
    for (const auto& [name, pair] : files) {
        if (std::ranges::count(pair.kinds, FileKind::Hdf5) == 0) {
            others.push_back(name);
        } else if (pair.kinds[0] != pair.kinds[1]) {
            addFile(all, {{.mismatches = 1, .findings = {unpairedFinding(pair)}}, Device::cpu()}, name);
        } else {
            Job part = job.quiet();
            part.onProgress = [&, bytes = pair.bytes](Progress progress) {
                if (job.onProgress)
                    job.onProgress({before.done + std::min(progress.done, bytes), before.total});
            };
            const Source aFile = within(a, name);
            const Source bFile = within(b, name);
            const hdf5::Resolved aPlace = hdf5::resolve(aFile);
            const hdf5::Resolved bPlace = hdf5::resolve(bFile);
            if (!aPlace.rest.empty() || !bPlace.rest.empty())
                throw Error(Status::InvalidArgument,
                            "In folders, only whole objects can be compared, and no fields or slices");
            addFile(all,
                    compareObjects({aFile, aPlace.object}, {bFile, bPlace.object}, options.tolerance,
                                   Exclusions(options.exclusions, a, b, name), part),
                    name);
        }
        before.done += pair.bytes;
    }
    // Two folders with nothing to compare must not pass a test as equal.
    if (others.size() == files.size())
        throw Error(Status::NotHdf5,
                    fmt::format("Neither '{}' nor '{}' holds an HDF5 file to compare", a.file, b.file));
    if (!others.empty())
        all.notes.push_back("Files that are not HDF5 were skipped: " + shortList(others) + '.');
    return all;
}

} // namespace h5prism::datasets
