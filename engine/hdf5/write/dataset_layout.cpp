#include "engine/hdf5/write/dataset_layout.hpp"

#include "engine/core/error.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/compat.hpp"
#include "engine/hdf5/layout.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

constexpr std::uint64_t kUsualChunkBytes = 1 << 20;
constexpr std::uint64_t kMaxOverhangingChunkBytes = 16 << 20;
constexpr std::uint64_t kMaxWrittenChunkBytes = 1 << 30;

bool compresses(const FilterInfo& filter) {
    return filter.id != H5Z_FILTER_SHUFFLE && filter.id != H5Z_FILTER_FLETCHER32;
}

} // namespace

ComplexSpelling ComplexSpelling::of(ComplexStyle style) {
    switch (style) {
    case ComplexStyle::H5py: break;
    case ComplexStyle::Cuphy: return {"re", "im"};
    case ComplexStyle::Matlab: return {"real", "imag"};
    case ComplexStyle::Native: return {"", ""};
    }
    return {};
}

std::uint64_t DatasetLayout::certainBytes() const {
    const std::uint64_t bytes = checkedProduct(elementCount(extents), byteSize(dtype));
    return compression == Compression::None ? bytes : 0;
}

DatasetLayout DatasetLayout::settled() const {
    if (!chunk.empty() && (chunk.size() != extents.size() || elementCount(chunk) == 0)) {
        throw Error(Status::InvalidArgument, "A dataset of shape " + formatExtents(extents) +
                                                 " cannot have chunks of " + formatExtents(chunk));
    }
    DatasetLayout layout = *this;
    layout.unlimited.resize(extents.size());
    if (extents.empty() || elementCount(extents) == 0)
        return {.dtype = dtype, .extents = extents, .complex = complex};
    if (chunk.empty()) {
        layout.unlimited.clear();
        if (compression == Compression::None) return layout;
        const Extents ones(extents.size(), 1);
        layout.chunk = Tiling(extents, ones).joinedInCubes(kUsualChunkBytes / byteSize(dtype)).tileExtents();
        layout.unlimited.resize(extents.size());
    }
    // HDF5 lets a chunk reach past its dataset only along an unlimited axis.
    const bool mayOverhang = elementCount(layout.chunk) <= kMaxOverhangingChunkBytes / byteSize(dtype);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (!layout.unlimited[axis] || !mayOverhang)
            layout.chunk[axis] = std::min(layout.chunk[axis], extents[axis]);
    }
    while (elementCount(layout.chunk) > kMaxWrittenChunkBytes / byteSize(dtype)) {
        std::uint64_t& slowest =
            *std::ranges::find_if(layout.chunk, [](std::uint64_t side) { return side > 1; });
        slowest = divideUp(slowest, 2);
    }
    return layout;
}

DatasetLayout DatasetLayout::permuted(const Axes& order) const {
    DatasetLayout layout = *this;
    for (std::size_t axis = 0; axis < order.size(); ++axis) {
        layout.extents[axis] = extents[order[axis]];
        if (!chunk.empty()) layout.chunk[axis] = chunk[order[axis]];
        if (!unlimited.empty()) layout.unlimited[axis] = unlimited[order[axis]];
    }
    return layout;
}

DatasetLayout layoutLike(const Located& source, DType dtype) {
    DatasetLayout layout{dtype, selectedExtents(source.selection)};
    if (const auto parts = complexParts(*source.leaf.type);
        parts && source.leaf.type->kind == TypeClass::Compound) {
        layout.complex = {parts->first->name, parts->second->name};
    }
    Extents chunk = chunkExtents(source.dataset);
    if (chunk.empty()) return layout;

    if (std::ranges::any_of(listFilters(source.dataset), compresses)) layout.compression = Compression::Gzip;
    // The axes of an array type come last, and lie whole in each chunk.
    chunk.insert(chunk.end(), source.leaf.extents.begin(), source.leaf.extents.end());
    std::vector<hsize_t> limits(chunk.size());
    const Gate gate = source.dataset.enter();
    check(H5Sget_simple_extent_dims(own(H5Dget_space(source.dataset.id())).get(), nullptr, limits.data()));
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
        if (source.selection[axis].dropped) continue;
        layout.chunk.push_back(chunk[axis]);
        layout.unlimited.push_back(limits[axis] == H5S_UNLIMITED);
    }
    return layout;
}

} // namespace h5prism::hdf5
