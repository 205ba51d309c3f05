#include "engine/hdf5/write/dataset_writer.hpp"

#include "engine/core/error.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/located.hpp"
#include "engine/hdf5/write/chunk_encoder.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/write_driver.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace h5prism::hdf5 {
namespace {

Handle creationProperties(FileFormat format, const DatasetLayout& layout, hid_t type) {
    Handle properties = creationPropertiesFor(format, H5P_DATASET_CREATE);
    const hid_t id = properties.get();
    checkCreation(H5Pset_obj_track_times(id, false)); // The same job gives the same values at any time.
    if (!layout.fill.empty()) checkCreation(H5Pset_fill_value(id, type, layout.fill.data()));
    if (layout.chunk.empty()) {
        if (layout.sparse) return properties;
        // Every element will be written, so the space can be taken at once and left as it is.
        if (elementCount(layout.extents) != 0) checkCreation(H5Pset_alloc_time(id, H5D_ALLOC_TIME_EARLY));
        checkCreation(H5Pset_fill_time(id, H5D_FILL_TIME_NEVER));
        return properties;
    }
    setChunksAndFilters(id, layout);
    return properties;
}

Handle spaceFor(const DatasetLayout& layout) {
    const Extents extents = layout.inFile(layout.extents, 1);
    std::vector<bool> unlimited = layout.unlimited;
    unlimited.insert(unlimited.begin(), extents.size() - unlimited.size(), false);
    return makeSpace(extents, unlimited);
}

} // namespace

struct DatasetWriter::Handles {
    Handle dataset;
    Handle memoryType;
};

struct DatasetWriter::Scratch {
    ChunkEncoder encoder;
    HostBytes gathered{};
};

DatasetWriter::DatasetWriter(std::int64_t location, const std::string& path, const DatasetLayout& layout,
                             const WriteDriver* driver)
    : layout_(layout.settled()),
      takesAnyBox_(layout.chunk.empty() && layout.compression == Compression::None),
      driver_(driver),
      file_(driver != nullptr ? driver->replacement.path() : File::containing(location)->path()),
      path_(path),
      handles_(std::make_unique<Handles>()) {
    const Gate gate(file_, path_);
    handles_->memoryType = makeType(layout_.storedType(), layout_.complex);
    const FileFormat format = driver_ != nullptr ? driver_->format : FileFormat::Plain;
    handles_->dataset = ownCreated(H5Dcreate2(
        location, path.c_str(), handles_->memoryType.get(), spaceFor(layout_).get(), makingGroups().get(),
        creationProperties(format, layout_, handles_->memoryType.get()).get(), H5P_DEFAULT));
    if (driver_ == nullptr || !layout_.chunk.empty() || layout_.sparse || elementCount(layout_.extents) == 0)
        return;
    address_ = H5Dget_offset(handles_->dataset.get());
    if (address_ == HADDR_UNDEF) fail(Status::ObjectCreationFailed, "allocate");
}

DatasetWriter::DatasetWriter(std::int64_t dataset) : handles_(std::make_unique<Handles>()) {
    const Located located = locate(dataset);
    const TypeNode& type = *located.type;
    file_ = located.dataset.file->path();
    path_ = located.dataset.path;
    // libhdf5 may reorder bytes and members, but must not round.
    if (!type.dtype || !type.exact) {
        throw Error(Status::UnsupportedDatatype, fmt::format("Cannot write a tensor to {}, which holds {}",
                                                             located.name(), typeName(type)));
    }
    layout_ = {.dtype = *type.dtype,
               .extents = located.space.extents,
               .complex = layoutLike(located, *type.dtype).complex};
    if (type.kind == TypeClass::Complex) layout_.complex = ComplexSpelling::of(ComplexStyle::Native);
    const Gate gate(file_, path_);
    handles_->dataset = Handle::share(dataset);
    handles_->memoryType = type.kind == TypeClass::Enum || type.kind == TypeClass::Bitfield
                               ? own(H5Tget_native_type(own(H5Dget_type(dataset)).get(), H5T_DIR_DEFAULT))
                               : makeType(layout_.dtype, layout_.complex);
}

DatasetWriter::DatasetWriter(std::int64_t dataset, std::string path, DatasetLayout layout,
                             const WriteDriver& driver, bool takesBytes)
    : layout_(std::move(layout)),
      takesBytes_(takesBytes),
      driver_(&driver),
      file_(driver.replacement.path()),
      path_(std::move(path)),
      handles_(std::make_unique<Handles>()) {
    const Gate gate(file_, path_);
    *handles_ = {Handle::share(dataset), own(H5Dget_type(dataset))};
}

DatasetWriter::~DatasetWriter() = default;

std::size_t DatasetWriter::elementBytes() const {
    return takesBytes_ ? layout_.extents.back() : byteSize(layout_.dtype);
}

Tiling DatasetWriter::chunks() const {
    return {layout_.extents, layout_.chunk.empty() ? Extents(layout_.extents.size(), 1) : layout_.chunk};
}

std::uint64_t DatasetWriter::bytesPerThread() const {
    if (layout_.chunk.empty()) return 0;
    // A chunk as gathered, as shuffled, as compressed and with its checksum.
    return ((layout_.compression == Compression::None ? 1 : 3) + (layout_.checksums ? 1 : 0)) *
           elementCount(layout_.chunk) * byteSize(layout_.dtype);
}

std::uint64_t DatasetWriter::storedBytes() const {
    const Gate gate(file_, path_);
    return H5Dget_storage_size(handles_->dataset.get());
}

void DatasetWriter::requireFitting(const Box& box, const ConstTensor& values) const {
    if (values.dtype() != layout_.storedType() || values.device.isGpu() ||
        box.extents.size() != layout_.extents.size() || box.origin.size() != box.extents.size()) {
        throw Error(Status::TensorMismatch,
                    fmt::format("{}::{} takes host tensors of type {} and rank {}", file_, path_,
                                dtypeName(layout_.storedType()), layout_.extents.size()));
    }
    checkSelection(selectBox(box), layout_.extents);
    if (takesAnyBox_ || !cutsChunks(box)) return;
    throw Error(Status::BadCoordinates, fmt::format("The box at {} cuts through chunks of {}::{}",
                                                    formatCoordinates(box.origin), file_, path_));
}

bool DatasetWriter::cutsChunks(const Box& box) const {
    for (std::size_t axis = 0; axis < layout_.chunk.size(); ++axis) {
        const std::uint64_t end = box.origin[axis] + box.extents[axis];
        if (box.origin[axis] % layout_.chunk[axis] != 0 ||
            (end % layout_.chunk[axis] != 0 && end != layout_.extents[axis]))
            return true;
    }
    return false;
}

bool DatasetWriter::holdsOnlyFill(const ConstTensor& values) const {
    const std::size_t size = elementBytes();
    const auto* const bytes = static_cast<const std::byte*>(values.data);
    const bool startsWithFill =
        layout_.fill.empty()
            ? std::all_of(bytes, bytes + size, [](std::byte part) { return part == std::byte{}; })
            : std::memcmp(bytes, layout_.fill.data(), size) == 0;
    return startsWithFill && std::memcmp(bytes, bytes + size, values.descriptor.spanBytes() - size) == 0;
}

const std::byte* DatasetWriter::laidOutAs(const Extents& extents, const ConstTensor& values,
                                          Scratch& scratch) const {
    const bool whole = values.extents() == extents;
    if (whole && values.descriptor.isDense()) return static_cast<const std::byte*>(values.data);
    const auto layout = TensorDescriptor::rowMajor(values.dtype(), extents);
    const Tensor copy{layout, scratch.gathered.reserve(layout.spanBytes())};
    // The padding comes to light when the dataset grows.
    if (!whole && layout_.fill.empty()) {
        std::memset(copy.data, 0, layout.spanBytes());
    } else if (!whole) {
        Strides repeating(extents.size());
        if (takesBytes_) repeating.back() = 1;
        copyOnHost(copy, {{values.dtype(), extents, repeating}, layout_.fill.data()});
    }
    copyOnHost(copy.sliced(wholeBox(values.extents())), values);
    return scratch.gathered.data();
}

void DatasetWriter::write(const Coordinates& origin, const ConstTensor& values) {
    const Box box{origin, values.extents()};
    requireFitting(box, values);
    if (values.descriptor.size() == 0) return;

    std::list<Scratch> mine;
    {
        const std::scoped_lock lock(idleMutex_);
        if (idle_.empty())
            idle_.push_back({{layout_.compression, elementBytes(), layout_.checksums, layout_.level}});
        mine.splice(mine.end(), idle_, idle_.begin());
    }
    if (!layout_.chunk.empty() && !cutsChunks(box)) writeChunks(box, values, mine.front());
    else if (address_ != 0) writeRuns(box, laidOutAs(box.extents, values, mine.front()));
    else writeSlab(box, laidOutAs(box.extents, values, mine.front()));
    const std::scoped_lock lock(idleMutex_);
    idle_.splice(idle_.begin(), mine);
}

void DatasetWriter::writeChunks(const Box& box, const ConstTensor& values, Scratch& scratch) const {
    const auto whole = TensorDescriptor::rowMajor(values.dtype(), layout_.chunk);
    const Tiling chunks(box.extents, layout_.chunk);
    for (std::uint64_t index = 0; index < chunks.size(); ++index) {
        const Box chunk = chunks[index];
        const Box placed = placeWithin(box, chunk);
        const std::byte* const bytes = laidOutAs(layout_.chunk, values.sliced(chunk), scratch);
        if (mayOmit_ && holdsOnlyFill({whole, bytes}) && mayOmit_(placed)) continue;
        const auto stored = scratch.encoder.encode({bytes, whole.spanBytes()});
        const Gate gate(file_, path_);
        const herr_t result =
            H5Dwrite_chunk(handles_->dataset.get(), H5P_DEFAULT, 0,
                           toSizes(layout_.inFile(placed.origin, 0)).data(), stored.size(), stored.data());
        if (driver_ != nullptr) driver_->throwIfFailed();
        checkWrite(result);
    }
}

void DatasetWriter::writeRuns(const Box& box, const std::byte* values) const {
    const Strides strides = rowMajorStrides(layout_.extents);
    Extents runs = box.extents;
    std::size_t runBytes = elementBytes();
    for (std::size_t axis = runs.size(); axis-- > 0;) {
        runBytes *= std::exchange(runs[axis], 1);
        if (box.extents[axis] != layout_.extents[axis]) break;
    }
    Coordinates at(runs.size());
    do {
        std::uint64_t element = 0;
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            element += (box.origin[axis] + at[axis]) * strides[axis];
        driver_->replacement.writeAt(address_ + element * elementBytes(), {values, runBytes});
        values += runBytes;
    } while (advance(at, runs));
}

void DatasetWriter::writeSlab(const Box& box, const std::byte* values) const {
    const Gate gate(file_, path_);
    const Handle inFile = own(H5Dget_space(handles_->dataset.get()), Status::DataspaceError, "write");
    if (!box.extents.empty()) {
        checkWrite(H5Sselect_hyperslab(inFile.get(), H5S_SELECT_SET,
                                       toSizes(layout_.inFile(box.origin, 0)).data(), nullptr,
                                       toSizes(layout_.inFile(box.extents, 1)).data(), nullptr));
    }
    checkWrite(H5Dwrite(handles_->dataset.get(), handles_->memoryType.get(), makeSpace(box.extents).get(),
                        inFile.get(), H5P_DEFAULT, values));
}

} // namespace h5prism::hdf5
