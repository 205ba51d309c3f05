#include "engine/datasets/measure/stored_rows.hpp"

#include "engine/stream/array_internals.hpp"

namespace h5prism::datasets {
namespace {

/// Tiles are no larger than this, because no other thread can use libhdf5 while it reads one.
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

stream::Array bytesOfElements(const hdf5::Located& located) {
    return stream::Array::open(asBytes(located), true);
}

StoredRows::StoredRows(hdf5::Located located, stream::TilePlan& plan) : located_(std::move(located)) {
    if (located_.extents.size() < kMaxRank && !located_.padding) bytes_ = bytesOfElements(located_);
    if (bytes_ && !located_.leaf.type->isIndirect()) {
        input_ = plan.inputs.size();
        plan.inputs.push_back(*bytes_);
    } else {
        plan.files.add({located_, located_.selection});
        plan.inOrder = true; // Other threads would only wait for libhdf5.
    }
}

Tiling StoredRows::chunks() const {
    const Extents extents = selectedExtents(located_.selection);
    if (!bytes_ || (!input_ && !stream::isCompressed(*bytes_)))
        return tileInRows(extents, std::min(kLibraryRows, (1U << 20) / located_.type->size));
    return bytes_->chunks().without({extents.size()});
}

bool StoredRows::isUniform(const Box& box) const {
    // The fill value of an array type may differ along that type's axes.
    return bytes_ && located_.leaf.extents.empty() &&
           stream::isUnwritten(*bytes_, withBytes(box, located_.leaf.type->size));
}

hdf5::Values StoredRows::read(stream::PassTile& tile, const Box& box) const {
    if (!input_) return hdf5::readValues(located_, compose(located_.selection, selectBox(box)));
    const TypeNode* const type = located_.leaf.type;
    const ConstTensor bytes = tile.reader(*input_).read(withBytes(box, type->size));
    return {located_.dataset,
            type,
            box.extents,
            hdf5::packedStrides(box.extents, type->size),
            static_cast<const std::byte*>(bytes.data),
            located_.type};
}

} // namespace h5prism::datasets
