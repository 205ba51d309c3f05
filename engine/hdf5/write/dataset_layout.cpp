#include "engine/hdf5/write/dataset_layout.hpp"

#include "engine/core/error.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/filters/filter_ids.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/values/stored_number.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

constexpr std::uint64_t kUsualChunkBytes = 1 << 20;
constexpr std::uint64_t kMaxOverhangingChunkBytes = 16 << 20;
constexpr std::uint64_t kMaxWrittenChunkBytes = 1 << 30;

bool compresses(const FilterInfo& filter) {
    return filter.id != kShuffleFilter && filter.id != kFletcher32Filter;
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
    return compression == Compression::None && !sparse ? bytes : 0;
}

bool DatasetLayout::canGrow() const { return std::ranges::count(unlimited, true) != 0; }

Extents DatasetLayout::inFile(Extents numbers, std::uint64_t leading) const {
    if (numbers.size() < leastRank) numbers.insert(numbers.begin(), leastRank - numbers.size(), leading);
    return numbers;
}

void DatasetLayout::requireCreatable() const {
    const Gate gate;
    static_cast<void>(makeType(settled().storedType(), complex));
}

DatasetLayout DatasetLayout::settled() const {
    if (!chunk.empty() && (chunk.size() != extents.size() || elementCount(chunk) == 0)) {
        throw Error(Status::InvalidArgument, "A dataset of shape " + formatExtents(extents) +
                                                 " cannot have chunks of " + formatExtents(chunk));
    }
    DatasetLayout layout = *this;
    layout.unlimited.resize(extents.size());
    const bool isFiltered = compression != Compression::None || checksums;
    if (!layout.canGrow() &&
        (extents.empty() || elementCount(extents) == 0 || (chunk.empty() && !isFiltered))) {
        return {.dtype = dtype,
                .extents = extents,
                .complex = complex,
                .fill = fill,
                .sparse = sparse,
                .leastRank = leastRank};
    }
    Extents occupied = extents;
    std::ranges::replace(occupied, std::uint64_t{0}, std::uint64_t{1});
    if (chunk.empty()) {
        const Extents ones(extents.size(), 1);
        layout.chunk = Tiling(occupied, ones).joinedInCubes(kUsualChunkBytes / byteSize(dtype)).tileExtents();
    }
    // HDF5 lets a chunk reach past its dataset only along an unlimited axis.
    const bool mayOverhang = elementCount(layout.chunk) <= kMaxOverhangingChunkBytes / byteSize(dtype);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (!layout.unlimited[axis] || !mayOverhang)
            layout.chunk[axis] = std::min(layout.chunk[axis], occupied[axis]);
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

    const std::vector<FilterInfo> filters = listFilters(source.dataset);
    if (std::ranges::any_of(filters, compresses)) layout.compression = Compression::Gzip;
    layout.checksums = std::ranges::count(filters, kFletcher32Filter, &FilterInfo::id) != 0;
    // The axes of an array type come last, and lie whole in each chunk.
    chunk.insert(chunk.end(), source.leaf.extents.begin(), source.leaf.extents.end());
    std::vector<bool> unlimited = unlimitedAxes(source.dataset);
    unlimited.resize(chunk.size());
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
        if (source.selection[axis].dropped) continue;
        layout.chunk.push_back(chunk[axis]);
        layout.unlimited.push_back(unlimited[axis]);
    }
    return layout;
}

std::vector<std::byte> chosenFillOf(const Located& source) {
    const std::vector<std::byte> element = chosenFillElement(source);
    if (element.empty()) return {};
    std::vector<std::byte> number(byteSize(*source.leaf.type->dtype));
    decodeNumber(*source.leaf.type, element.data() + source.leaf.offset, number.data());
    return number;
}

} // namespace h5prism::hdf5
