#include "engine/datasets/measure/stored_rows.hpp"

#include "engine/hdf5/storage/sources.hpp"

namespace h5prism::datasets {
namespace {

/// No other thread can use libhdf5 while it reads these.
constexpr std::uint64_t kLibraryRows = 4096;

/// The same place, with each element seen as an array of bytes.
hdf5::Located asBytes(hdf5::Located located) {
    static const TypeNode kByte{
        .kind = TypeClass::Integer, .size = 1, .dtype = DType::UInt8, .exact = true, .number = {.bits = 8}};
    const std::uint64_t size = std::exchange(located.leaf.type, &kByte)->size;
    located.leaf.extents.push_back(size);
    located.leaf.strides.push_back(1);
    located.extents.push_back(size);
    located.selection.push_back({0, size});
    located.source.raw = true;
    return located;
}

Box withBytes(Box box, std::uint64_t size) {
    box.origin.push_back(0);
    box.extents.push_back(size);
    return box;
}

} // namespace

StoredRows::StoredRows(hdf5::Located located, const Job& job) : located_(std::move(located)), job_(job) {
    hdf5::requireSources(located_, located_.selection);
    if (located_.extents.size() >= kMaxRank || located_.padding) return;
    bytes_ = stream::Array::open(asBytes(located_), true);
    if (!located_.leaf.type->isIndirect()) readers_.emplace(*bytes_, job, stream::Visits::One);
}

Tiling StoredRows::grain() const {
    const Extents extents = selectedExtents(located_.selection);
    if (!bytes_ || (!readers_ && !bytes_->isCompressed()))
        return tileInRows(extents, std::min(kLibraryRows, (1U << 20) / located_.type->size));
    const Tiling grain = bytes_->grain();
    const Box first = grain[0];
    Extents cell(grain.cell().begin(), grain.cell().end() - 1);
    Coordinates phase;
    for (std::size_t axis = 0; axis < cell.size(); ++axis) phase.push_back(cell[axis] - first.extents[axis]);
    return {extents, std::move(cell), std::move(phase)};
}

unsigned StoredRows::affordableReaders(std::uint64_t extraBytes) const {
    return readers_ ? stream::affordableReaders(*bytes_, job_, extraBytes) : 1;
}

bool StoredRows::isUniform(const Box& box) const {
    // The fill value of an array type may differ along that type's axes.
    return bytes_ && located_.leaf.extents.empty() &&
           bytes_->isUnwritten(withBytes(box, located_.leaf.type->size));
}

hdf5::Values StoredRows::read(const Box& box, unsigned worker) {
    if (!readers_) return hdf5::readValues(located_, compose(located_.selection, selectBox(box)));
    const TypeNode* const type = located_.leaf.type;
    const ConstTensor bytes = (*readers_)[worker].read(withBytes(box, type->size));
    return {located_.dataset,
            type,
            box.extents,
            hdf5::packedStrides(box.extents, type->size),
            static_cast<const std::byte*>(bytes.data),
            located_.type};
}

void StoredRows::requireUnchanged() const {
    if (bytes_) bytes_->requireUnchanged();
    else located_.dataset.file->requireUnchanged();
}

} // namespace h5prism::datasets
