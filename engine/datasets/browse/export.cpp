#include "engine/datasets/browse/export.hpp"

#include "engine/core/error.hpp"
#include "engine/core/progress_meter.hpp"
#include "engine/core/records/convert_options.hpp"
#include "engine/datasets/browse/slab_writer.hpp"
#include "engine/datasets/browse/spool.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/write/replacement.hpp"
#include "engine/stream/traverse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

namespace h5prism::datasets {
namespace {

/// Large, so that a transposed source is not read many times over.
constexpr std::uint64_t kStreamSlabBytes = 128 << 20;
/// Small, as libhdf5 holds up every view while it reads one.
constexpr std::uint64_t kLibrarySlabBytes = 4 << 20;

/// False for .npy.
bool namesCsv(const std::string& file) {
    const std::string extension = std::filesystem::path(file).extension();
    if (strcasecmp(extension.c_str(), ".csv") == 0) return true;
    if (strcasecmp(extension.c_str(), ".npy") == 0) return false;
    throw Error(Status::InvalidArgument, "'" + file + "' does not end in .csv or .npy");
}

/// NumPy's integers have no missing value. So those that may be missing stay integers if none is, and
/// otherwise become floats with NaN, unless that would round one.
ValueReader::Use useForNpy(const hdf5::Located& located, const Job& job) {
    const hdf5::Packing packing = hdf5::readPacking(located);
    const std::optional<DType> stored = located.leaf.type->dtype;
    if (!stored || !isInteger(*stored) || packing.scales() || !packing.marksMissing())
        return ValueReader::Use::AllAsNumbers;

    const stream::Array array = stream::Array::open(located, false).withExactIntegers();
    const MissingMark mark = array.missingMark();
    std::atomic<bool> hasMissing = false;
    std::atomic<bool> wouldRound = false;
    stream::forEachTile(array, array.tiles(), job, [&](const stream::Tile& tile) {
        visitDType(array.dtype(), [&]<class T>(TypeTag<T>) {
            if constexpr (std::is_integral_v<T>) {
                bool missing = false;
                bool rounds = false;
                for (const T value :
                     std::span(static_cast<const T*>(tile.values.data), tile.values.descriptor.size())) {
                    const bool isMark = value == static_cast<T>(*mark);
                    missing |= isMark;
                    if constexpr (sizeof(T) == 8)
                        rounds |= !isMark && static_cast<long double>(static_cast<double>(value)) != value;
                }
                if (missing) hasMissing = true;
                if (rounds) wouldRound = true;
            }
        });
    });
    if (hasMissing && wouldRound) {
        throw Error(Status::ValueOutOfRange,
                    located.name() +
                        " has missing values, which a .npy file holds only among floats, and integers that "
                        "float64 would round; export it as .csv, or export its raw values");
    }
    return hasMissing ? ValueReader::Use::AllAsNumbers : ValueReader::Use::AllAsText;
}

/// `box` is in the output's axes.
void writeInSlabs(const Spool::Read& read, const Box& box, std::uint64_t slabValues, SlabWriter& writer) {
    const Tiling slabs = tileInRows(box.extents, slabValues);
    for (std::uint64_t index = 0; index < slabs.size(); ++index) {
        const Box slab = placeWithin(box, slabs[index]);
        hdf5::Values values;
        try {
            values = read(slab);
        } catch (const Error& error) {
            // The size of variable-length values shows only when they are read.
            const std::uint64_t count = elementCount(slab.extents);
            if (error.status() != Status::LimitExceeded || count == 1) throw;
            writeInSlabs(read, slab, divideUp(count, 16), writer);
            continue;
        }
        writer.write(values);
    }
}

} // namespace

ExportReport exportValues(const Source& source, const std::string& file, const ExportOptions& options,
                          const Job& job) {
    const bool isCsv = namesCsv(file);
    const hdf5::Located located = hdf5::locate(source);
    if (FileVersion::of(file).isSameFile(located.dataset.file->version()) ||
        FileVersion::of(file).isSameFile(FileVersion::of(source.file))) {
        throw Error(Status::InvalidArgument, file + " is the file that is being exported");
    }

    hdf5::Replacement output(file);
    if (output.oldSize() && !options.replace)
        throw Error(Status::AlreadyExists, file + " exists", Remedy::Replace);

    const ValueReader reader(source, isCsv ? ValueReader::Use::AllAsText : useForNpy(located, job));
    const Axes order = ConvertOptions{.permutation = options.permute}.order(reader.extents().size());
    const Extents extents = reordered(reader.extents(), order);
    const ExportFormat format = isCsv ? csvFormat(reader, extents, job) : npyFormat(reader, extents);
    const std::vector<hdf5::SourceFile> sources = hdf5::requireSources(located, located.selection);
    const std::uint64_t count = elementCount(extents);
    const std::uint64_t bytes = checkedProduct(count, reader.type().size);
    output.requireSpace(format.isVerbatim ? bytes : count);

    Job reading = job;
    reading.settings.memory = job.hostBudget() / 2;
    const std::uint64_t slabValues =
        std::min(reader.isStreamed() ? kStreamSlabBytes : kLibrarySlabBytes, reading.settings.memory) /
        reader.bytesPerValue();
    Spool::Read read = [&, inverse = inverseOrder(order)](const Box& box) {
        hdf5::Values values =
            reader.read({reordered(box.origin, inverse), reordered(box.extents, inverse)}, reading);
        values.extents = box.extents;
        values.strides = reordered(values.strides, order);
        return values;
    };
    const std::unique_ptr<Spool> spool = Spool::ifWorthwhile(reader, order, slabValues, file);
    ProgressMeter progress(job, spool ? 2 * bytes : bytes);
    if (spool) {
        spool->fill(read, progress);
        read = [&spool](const Box& slab) { return spool->read(slab); };
    }
    SlabWriter writer(format, [&output](std::string_view piece) { output.append(piece); }, progress);
    writeInSlabs(read, wholeBox(extents), slabValues, writer);
    located.dataset.file->requireUnchanged();
    for (const hdf5::SourceFile& other : sources) other.requireUnchanged();
    output.commit(job);

    ExportReport report{extents, writer.bytesWritten(), reader.notes()};
    report.notes.insert(report.notes.end(), format.notes.begin(), format.notes.end());
    return report;
}

} // namespace h5prism::datasets
