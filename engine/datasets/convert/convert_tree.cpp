#include "engine/datasets/convert/convert_tree.hpp"

#include "engine/datasets/convert/tree_recoder.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/hdf5/copy/file_copy.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

#include <algorithm>
#include <filesystem>

namespace h5prism::datasets {
namespace {

void requireTreeOptions(const Source& source, const ConvertOptions& options) {
    options.check();
    const char* const choice = options.part                   ? "A complex part can be taken"
                               : !options.permutation.empty() ? "Axes can be reordered"
                               : options.to == DType::Bit     ? "The type bit can be written"
                                                              : nullptr;
    if (choice == nullptr) return;
    throw Error(Status::InvalidArgument,
                std::string(choice) + " only for one dataset, and " + source.text() + " is not a dataset");
}

/// FileCopy sees only the file that holds the group, and not one whose external link led there.
void requireLinkingFileKept(const Source& source, const hdf5::Object& group, const Destination& destination) {
    std::error_code absent;
    if (!std::filesystem::equivalent(source.file, destination.file, absent) ||
        std::filesystem::equivalent(group.file->path(), destination.file, absent))
        return;
    throw Error(Status::NotAllowed, "Cannot replace '" + destination.file + "' with what its link " +
                                        source.path + " leads to: everything else in the file would be lost");
}

ConvertedTree copyWithChanges(const hdf5::Object& top, const ConvertOptions& options, hdf5::CopyTarget target,
                              hdf5::FileFormat format, const Destination& destination, const Job& job) {
    // The copier and the recoder each count the stored bytes that they have gone through.
    std::array<std::uint64_t, 2> done{};
    const auto counting = [&](std::uint64_t& own) {
        Job part = job.quiet();
        if (!job.onProgress) return part;
        part.onProgress = [&](Progress progress) {
            own = progress.done;
            job.onProgress({done[0] + done[1], std::max(progress.total, done[0] + done[1])});
        };
        return part;
    };
    const Job copying = counting(done[0]);
    const Job recoding = counting(done[1]);
    TreeRecoder recoder(top, options, format, destination.file, recoding);
    hdf5::CopyReport copied = hdf5::copyObject(top, target, destination.path, copying, &recoder);

    ConvertedTree result{
        {.writtenTo = {destination.file, hdf5::normalPath(destination.path)}, .objects = copied.objects},
        recoder.notes()};
    std::ranges::move(copied.notes, std::back_inserter(result.notes));
    TreeConversion& report = result.report;
    for (DatasetConversion& row : copied.datasets) {
        report.sourceStoredBytes += row.sourceStoredBytes;
        report.storedBytes += row.storedBytes;
        report.datasets.push_back(std::move(row));
    }
    std::ranges::stable_sort(report.datasets, {}, [](const DatasetConversion& row) {
        return std::pair(-row.relativeError, row.action);
    });
    return result;
}

} // namespace

bool convertsAsTree(const Source& source, const ConvertOptions& options) {
    if (!isInHdf5(source)) return false;
    const hdf5::Resolved resolved = hdf5::resolve(source);
    if (resolved.object.kind != ObjectKind::Dataset) return true;
    const bool onlyRepacks = !options.to && !options.part && options.permutation.empty();
    return onlyRepacks && resolved.rest.empty() && !hdf5::typeOf(resolved.object).innermost().dtype;
}

ConvertedTree convertTree(const Source& source, const ConvertOptions& options, const Destination& destination,
                          const Job& job) {
    requireTreeOptions(source, options);
    const hdf5::Resolved resolved = hdf5::resolve(source);
    const hdf5::Object& top = resolved.object;
    if (!resolved.rest.empty())
        throw Error(Status::WrongObjectKind,
                    source.text() + " is only a part of a dataset, and cannot be copied whole");
    const auto copyTo = [&](hdf5::CopyTarget target, hdf5::FileFormat format) {
        target.allowsExternal = source.allowExternal;
        return copyWithChanges(top, options, std::move(target), format, destination, job);
    };

    if (top.kind == ObjectKind::Group && hdf5::normalPath(destination.path) == "/") {
        requireLinkingFileKept(source, top, destination);
        hdf5::FileCopy file(top, destination);
        ConvertedTree result = copyTo(file.target(), hdf5::formatOfFile(hdf5::openRoot(top.file)));
        file.commit(job);
        return result;
    }
    // Any type may be among the objects, so the file must allow the newest.
    hdf5::Writer writer(destination, {.nativeComplex = true}, job);
    ConvertedTree result = copyTo(copyTargetOf(writer), formatOf(writer));
    writer.commit();
    return result;
}

} // namespace h5prism::datasets
