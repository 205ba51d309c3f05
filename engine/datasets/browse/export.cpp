#include "engine/datasets/browse/browse.hpp"

#include "engine/core/current_job.hpp"
#include "engine/core/error.hpp"
#include "engine/core/progress_meter.hpp"
#include "engine/core/records/convert_options.hpp"
#include "engine/datasets/browse/export_writer.hpp"
#include "engine/datasets/browse/spool.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/hdf5/write/replacement.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/traverse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

namespace h5prism::datasets {
namespace {

/// These tiles are large, so that a transposed source is not read many times over.
constexpr std::uint64_t kStreamTileBytes = 128 << 20;
/// These tiles are small, because every view waits while libhdf5 reads one.
constexpr std::uint64_t kLibraryTileBytes = 4 << 20;

/// True for a .csv file and false for a .npy file. Throws InvalidArgument for any other name.
bool namesCsv(const std::string& file) {
    const std::string extension = std::filesystem::path(file).extension();
    if (strcasecmp(extension.c_str(), ".csv") == 0) return true;
    if (strcasecmp(extension.c_str(), ".npy") == 0) return false;
    throw Error(Status::InvalidArgument, "'" + file + "' does not end in .csv or .npy");
}

bool hasIntegersThatMayBeMissing(const ValueReader& reader) {
    return reader.numbers() && isInteger(reader.numbers()->valueType()) && reader.numbers()->marksMissing();
}

/// NumPy's integers have no missing value. So those that may be missing stay integers if none is, and
/// otherwise become floats with NaN, unless that would round one.
bool keepsIntegersInNpy(const ValueReader& reader, const Job& job) {
    const stream::Array array = reader.numbers()->withExactIntegers();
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
                    reader.located().name() +
                        " has missing values, which a .npy file can hold only as NaN, but float64 would "
                        "round its integers; export it as .csv, or export its raw values");
    }
    return !hasMissing;
}

/// `box` is in the output's axes.
void writeBox(const Spool::Read& read, const Box& box, ExportWriter& writer) {
    hdf5::Values values;
    try {
        values = read(box);
    } catch (const Error& error) {
        // The size of variable-length values shows only when they are read.
        const std::uint64_t count = elementCount(box.extents);
        if (error.status() != Status::LimitExceeded || count == 1) throw;
        const Tiling smaller = tileInRows(box.extents, divideUp(count, 16));
        for (std::uint64_t index = 0; index < smaller.size(); ++index)
            writeBox(read, placeWithin(box, smaller[index]), writer);
        return;
    }
    writer.write(values);
}

} // namespace

ExportReport exportValues(const Source& source, const std::string& file, const ExportOptions& options,
                          const Job& job) {
    const bool isCsv = namesCsv(file);
    const CurrentJob current(job);
    ValueReader reader(source, isCsv ? ValueReader::Use::AllAsText : ValueReader::Use::AllAsNumbers);
    requireNotExported(file, source, reader.files());

    hdf5::Replacement output(file);
    if (output.oldSize() && !options.replace)
        throw Error(Status::AlreadyExists, file + " exists", Remedy::Replace);

    bool turnsToFloats = false;
    if (!isCsv && hasIntegersThatMayBeMissing(reader)) {
        turnsToFloats = !keepsIntegersInNpy(reader, job);
        if (!turnsToFloats) reader = {source, ValueReader::Use::AllAsText};
    }
    const Axes order = ConvertOptions{.permutation = options.permute}.order(reader.extents().size());
    const Extents extents = reordered(reader.extents(), order);
    const ExportFormat format = isCsv ? csvFormat(reader, extents, job) : npyFormat(reader, extents);
    const stream::FileWatch files = reader.watch(reader.located().selection);
    const std::uint64_t count = elementCount(extents);
    const std::uint64_t bytes = checkedProduct(count, reader.type().size);
    output.requireSpace(format.isVerbatim ? bytes : count);

    // The reductions within an expression report their own progress, and are then shared by all tiles.
    if (reader.numbers()) prepare(*reader.numbers(), selectAll(reader.extents()), job);
    // The writer reports the rest of the progress, as turning values into text takes most of the time.
    const Job reading = job.quiet();
    const stream::Pass pass(reading);
    const std::uint64_t tileValues = pass.valuesPerLoneTile(
        reader.bytesPerValue(),
        reader.isStreamed() || reader.isComputed() ? kStreamTileBytes : kLibraryTileBytes);
    Spool::Read read = [&, inverse = inverseOrder(order)](const Box& box) {
        hdf5::Values values =
            reader.read({reordered(box.origin, inverse), reordered(box.extents, inverse)}, reading);
        values.extents = box.extents;
        values.strides = reordered(values.strides, order);
        return values;
    };
    const std::unique_ptr<Spool> spool = Spool::ifWorthwhile(reader, order, tileValues, file);
    ProgressMeter progress(job, spool ? 2 * bytes : bytes);
    if (spool) {
        spool->fill(pass, read, progress);
        read = [&spool](const Box& rows) { return spool->read(rows); };
    }
    ExportWriter writer(format, [&output](std::string_view text) { output.append(text); }, progress);
    pass.forEachTile({.files = files,
                      .tiles = tileInRows(extents, tileValues),
                      .inOrder = true,
                      .scratchBytes = stream::bytesPerValue(reader.bytesPerValue())},
                     [&](const stream::PassTile& tile) { writeBox(read, tile.box(), writer); });
    output.commit(job);

    ExportReport report{extents, writer.bytesWritten(), reader.notes()};
    report.notes.insert(report.notes.end(), format.notes.begin(), format.notes.end());
    if (turnsToFloats)
        report.notes.emplace_back("The integers are written as floats, with NaN for each missing value.");
    return report;
}

} // namespace h5prism::datasets
