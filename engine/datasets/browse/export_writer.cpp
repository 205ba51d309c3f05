#include "engine/datasets/browse/export_writer.hpp"

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/strided_copy.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kTileBytes = 128 << 10;

} // namespace

ExportWriter::ExportWriter(const ExportFormat& format, Sink sink, ProgressMeter& progress)
    : format_(format), sink_(std::move(sink)), progress_(progress), encodedTiles_(4 * availableThreads()) {
    append(format.header);
}

void ExportWriter::write(const hdf5::Values& values) {
    const std::uint64_t size = values.type->size;
    if (format_.isVerbatim && values.strides == hdf5::packedStrides(values.extents, size))
        return writeAsItIs({reinterpret_cast<const char*>(values.first), values.size() * size});
    const Tiling tiling = tileInRows(values.extents, (format_.isVerbatim ? 16 : 1) * kTileBytes / size);
    for (std::uint64_t first = 0; first < tiling.size(); first += encodedTiles_.size()) {
        const std::uint64_t count = std::min<std::uint64_t>(encodedTiles_.size(), tiling.size() - first);
        parallelFor(count, availableThreads(), [&](std::uint64_t index, unsigned) {
            const Box box = tiling[first + index];
            encode(values, box, encodedTiles_[index]);
            progress_.add(elementCount(box.extents) * size);
        });
        for (std::uint64_t index = 0; index < count; ++index) append(encodedTiles_[index]);
    }
    valuesWritten_ += values.size();
}

void ExportWriter::writeAsItIs(std::string_view bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += 16 * kTileBytes) {
        const std::string_view encoded = bytes.substr(done, 16 * kTileBytes);
        append(encoded);
        progress_.add(encoded.size());
    }
}

void ExportWriter::encode(const hdf5::Values& values, const Box& box, std::string& encoded) const {
    const std::uint64_t first = ravel(box.origin, values.extents);
    const std::uint64_t count = elementCount(box.extents);
    if (format_.isVerbatim) {
        const std::uint64_t size = values.type->size;
        encoded.resize(count * size);
        copyStrided(reinterpret_cast<std::byte*>(encoded.data()), hdf5::packedStrides(box.extents, size),
                    values.at(first), values.strides, box.extents, size);
        return;
    }
    encoded.clear();
    for (std::uint64_t index = first; index < first + count; ++index)
        format_.append(encoded, values.at(index), valuesWritten_ + index);
}

void ExportWriter::append(std::string_view bytes) {
    sink_(bytes);
    bytesWritten_ += bytes.size();
}

void requireNotExported(const std::string& file, const Source& source, std::vector<FileVersion> inputs) {
    const FileVersion there = FileVersion::of(file);
    inputs.push_back(FileVersion::of(source.file));
    if (there != FileVersion() &&
        std::ranges::any_of(inputs, std::bind_front(&FileVersion::isSameFile, there)))
        throw Error(Status::InvalidArgument, file + " is the file that is being exported");
}

} // namespace h5prism::datasets
