#include "engine/datasets/convert/write.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/convert/conversion.hpp"
#include "engine/datasets/convert/label_results.hpp"
#include "engine/datasets/convert/missing_marks.hpp"
#include "engine/datasets/convert/tile_converter.hpp"
#include "engine/stream/pass.hpp"

#include <fmt/format.h>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kTileBytes = 1 << 20;

hdf5::DatasetLayout layoutFor(const ConstTensor& tensor, const WriteOptions& options) {
    return {.dtype = options.to.value_or(tensor.dtype()),
            .extents = tensor.extents(),
            .compression = options.compression,
            .chunk = options.chunk,
            .complex = hdf5::ComplexSpelling::of(options.complex)};
}

/// Converts tile by tile, and writes to `dataset` unless it is null.
LossReport convertTiles(ConstTensor tensor, DType target, const ConversionRules& rules,
                        hdf5::DatasetWriter* dataset, const Job& job) {
    device::OwnedTensor unpacked;
    if (tensor.dtype() == DType::Bit) { // A tile need not start at a byte.
        unpacked = {tensor.device, DType::UInt8, tensor.extents()};
        device::Stream stream(tensor.device);
        ops::convert(unpacked.view(), tensor, stream);
        stream.synchronize();
        tensor = unpacked.view();
    }
    const std::uint64_t elements = kTileBytes / byteSize(target);
    const std::uint64_t writerBytes = dataset != nullptr ? dataset->bytesPerThread() : 0;
    const stream::TilePlan plan{
        .tiles = dataset != nullptr ? dataset->chunks().joinedInRows(elements)
                                    : tileInRows(tensor.extents(), elements),
        .fetch = stream::Fetch::ByWorker,
        .scratchBytes =
            [=](const Extents& tile) { return elementCount(tile) * byteSize(target) + writerBytes; },
        .progressBytes = tensor.descriptor.size() * byteSize(tensor.dtype())};
    LossReport loss;
    stream::Pass::run({.device = tensor.device}, job, [&](const stream::Pass& pass) {
        std::vector<std::optional<TileConverter>> converters(availableThreads());
        pass.forEachTile(plan, [&](const stream::PassTile& tile) {
            std::optional<TileConverter>& converter = converters[tile.worker()];
            if (!converter)
                converter.emplace(ops::Context::shared(tensor.device), tensor.extents(), target, rules.part);
            const ConstTensor values = converter->convert(tile.box(), tensor.sliced(tile.box()));
            if (dataset != nullptr) dataset->write(tile.box().origin, values);
        });
        loss = totalLoss(converters);
    });
    rules.requireAllowed(loss, "the tensor", tensor.extents(), target);
    return loss;
}

/// A write into a caller's file cannot be undone, so a conversion that would fail must do so before any
/// writing.
void rehearse(const ConstTensor& tensor, DType target, const ConversionRules& rules, const Job& job) {
    if (target != tensor.dtype() || rules.part) convertTiles(tensor, target, rules, nullptr, job.quiet());
}

/// netCDF takes its default fill value for missing unless _FillValue names another, which no value may be.
MissingMark markInNetcdf(const ConstTensor& tensor) {
    const DType dtype = tensor.dtype();
    if (!isInteger(dtype) || isComplex(dtype) || byteSize(dtype) == 1 || tensor.device.isGpu() ||
        !tensor.descriptor.isDense() || countMarked(tensor, usualMark(dtype)) == 0)
        return std::nullopt;
    UnusedValues unused(dtype);
    unused.add(tensor);
    if (unused.pick()) return unused.pick();
    throw Error(
        Status::ValueOutOfRange,
        fmt::format("netCDF reserves one value of {} to mean missing, but the result uses every value",
                    dtypeName(dtype)));
}

ConvertOptions asConversion(const WriteOptions& options) {
    return {.to = options.to,
            .saturate = options.rules.saturate,
            .part = options.rules.part,
            .compression = options.compression,
            // The default gives way to a file format that has a style of its own.
            .complexStyle =
                options.complex != ComplexStyle::H5py ? std::optional(options.complex) : std::nullopt};
}

ConversionPlan planWriting(const stream::Array& array, const WriteOptions& options, hdf5::FileFormat format) {
    if (options.missing && options.missing != array.withExactIntegers().missingMark()) {
        throw Error(Status::InvalidArgument,
                    "An array knows its own mark for missing values; give another one to Array::of");
    }
    ConversionPlan plan = ConversionPlan::of(array, asConversion(options), format);
    plan.chunk = options.chunk;
    return plan;
}

} // namespace

LossReport write(const stream::Array& array, const Destination& destination, const WriteOptions& options,
                 const Job& job) {
    ConversionPlan plan = planWriting(array, options, hdf5::formatOfFile(destination.file));
    return convertByPlan(std::move(plan), asConversion(options), destination, job).loss;
}

LossReport write(const stream::Array& array, hdf5::Writer& writer, const std::string& name,
                 const WriteOptions& options, const Job& job) {
    ConversionPlan plan = planWriting(array, options, formatOf(writer));
    return convertInto(writer, name, std::move(plan), asConversion(options), job).loss;
}

LossReport write(const ConstTensor& tensor, const Destination& destination, const WriteOptions& options,
                 const Job& job) {
    const hdf5::DatasetLayout layout = layoutFor(tensor, options);
    hdf5::Writer writer(destination,
                        {.bytes = layout.certainBytes(),
                         .nativeComplex = options.complex == ComplexStyle::Native,
                         .layouts = {layout}},
                        job);
    labelResults(writer, {{"", tensor.extents(), {}}}, job);
    const LossReport loss = write(tensor, writer, "", options, job);
    writer.commit();
    return loss;
}

LossReport write(const ConstTensor& tensor, hdf5::Writer& writer, const std::string& name,
                 const WriteOptions& options, const Job& job) {
    const hdf5::DatasetLayout layout = layoutFor(tensor, options);
    const bool keepsValues = layout.dtype == tensor.dtype() && !options.rules.part;
    MissingMark mark = options.missing;
    if (mark && (!keepsValues || isComplex(layout.dtype)))
        throw Error(Status::InvalidArgument,
                    "A mark for missing values needs real values that keep their type");
    if (!mark && keepsValues && formatOf(writer) == hdf5::FileFormat::Netcdf) mark = markInNetcdf(tensor);
    hdf5::DatasetWriter& dataset = createMarkedDataset(writer, name, layout, mark);
    return convertTiles(tensor, layout.dtype, options.rules, &dataset, job);
}

LossReport write(const ConstTensor& tensor, std::int64_t group, const std::string& name,
                 const WriteOptions& options, const Job& job) {
    if (options.missing)
        throw Error(Status::NotSupported, "A mark for missing values needs a Destination or a Writer");
    const hdf5::DatasetLayout layout = layoutFor(tensor, options);
    rehearse(tensor, layout.dtype, options.rules, job);
    hdf5::DatasetWriter dataset(group, name, layout);
    return convertTiles(tensor, layout.dtype, options.rules, &dataset, job);
}

LossReport write(const ConstTensor& tensor, std::int64_t dataset, const ConversionRules& rules,
                 const Job& job) {
    hdf5::DatasetWriter writer(dataset);
    requireSameExtents(writer.layout().extents, tensor.extents(), "The tensor to write");
    rehearse(tensor, writer.layout().dtype, rules, job);
    return convertTiles(tensor, writer.layout().dtype, rules, &writer, job);
}

ConstTensor asTensor(DType dtype, std::span<const std::byte> bytes, Extents extents) {
    ConstTensor tensor{TensorDescriptor::rowMajor(dtype, std::move(extents)), bytes.data()};
    if (bytes.size() >= tensor.descriptor.spanBytes()) return tensor;
    throw Error(Status::BufferTooSmall,
                fmt::format("A tensor of {} and shape {} needs {} bytes, but the array has {}",
                            dtypeName(dtype), formatExtents(tensor.extents()), tensor.descriptor.spanBytes(),
                            bytes.size()));
}

} // namespace h5prism::datasets
