#include "engine/hdf5/objects/layout.hpp"

#include "engine/hdf5/filters/pipeline.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/values/value_text.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

double product(const Extents& extents, std::uint64_t factor) {
    auto result = static_cast<double>(factor);
    for (const std::uint64_t extent : extents) result *= static_cast<double>(extent);
    return result;
}

std::string layoutName(hid_t creation) {
    switch (H5Pget_layout(creation)) {
    case H5D_COMPACT: return "compact";
    case H5D_CHUNKED: return "chunked";
    case H5D_VIRTUAL: return "virtual";
    default: return H5Pget_external_count(creation) > 0 ? "external" : "contiguous";
    }
}

std::string fillText(const Located& located) {
    constexpr std::size_t kShownBytes = 256;
    const TypeNode& type = *located.type;
    if (type.size > 1 << 16) return {};
    const std::vector<std::byte> value = chosenFillElement(located);
    return value.empty() ? "" : ValueText(located.dataset, kShownBytes, {}).cell(type, value.data()).text;
}

} // namespace

Extents chunkExtents(const Object& dataset) {
    const Gate gate = dataset.enter();
    if (H5Pget_layout(dataset.creation()) != H5D_CHUNKED) return {};
    std::array<hsize_t, H5S_MAX_RANK> chunk{};
    const int rank = check(H5Pget_chunk(dataset.creation(), H5S_MAX_RANK, chunk.data()));
    return {chunk.begin(), chunk.begin() + std::min(rank, H5S_MAX_RANK)};
}

std::vector<FilterInfo> listFilters(const Object& dataset) {
    const Gate gate = dataset.enter();
    std::vector<FilterInfo> filters(check(H5Pget_nfilters(dataset.creation())));
    for (unsigned index = 0; index < filters.size(); ++index) {
        FilterInfo& filter = filters[index];
        std::array<char, 256> name{};
        filter.parameters.resize(256);
        std::size_t count = filter.parameters.size();
        filter.id = check(H5Pget_filter2(dataset.creation(), index, nullptr, &count, filter.parameters.data(),
                                         name.size() - 1, name.data(), nullptr));
        filter.parameters.resize(std::min(count, filter.parameters.size()));
        // Files carry names of their own for the usual filters, often a whole sentence.
        const char* const known = usualFilterName(filter.id);
        filter.name = known != nullptr ? known : name[0] != '\0' ? name.data() : "unnamed";
        filter.available = H5Zfilter_avail(filter.id) > 0;
    }
    return filters;
}

std::vector<std::byte> chosenFillElement(const Located& located) {
    const Object& dataset = located.dataset;
    const Gate gate = dataset.enter();
    H5D_fill_value_t state{};
    check(H5Pfill_value_defined(dataset.creation(), &state));
    if (state != H5D_FILL_VALUE_USER_DEFINED || located.type->isIndirect()) return {};
    std::vector<std::byte> element(located.type->size);
    check(H5Pget_fill_value(dataset.creation(), own(H5Dget_type(dataset.id())).get(), element.data()),
          Status::Damaged, "read the fill value of");
    return element;
}

StorageInfo describeStorage(const Located& located) {
    return givingWay([&]() -> StorageInfo {
        const Object& dataset = located.dataset;
        StorageInfo storage{
            .chunk = chunkExtents(dataset), .filters = listFilters(dataset), .sources = listSources(located)};
        const Gate gate = dataset.enter();
        storage.layout = layoutName(dataset.creation());
        storage.fillValue = fillText(located);

        const Handle space = own(H5Dget_space(dataset.id()));
        std::array<hsize_t, H5S_MAX_RANK> limits{};
        const int rank = check(H5Sget_simple_extent_dims(space.get(), nullptr, limits.data()));
        for (int axis = 0; axis < rank; ++axis) {
            storage.maxExtents.emplace_back();
            if (limits[axis] != H5S_UNLIMITED) storage.maxExtents.back() = limits[axis];
        }

        storage.logicalBytes = product(located.space.extents, located.type->size);
        storage.storedBytes = static_cast<double>(H5Dget_storage_size(dataset.id()));
        hsize_t chunks = 0;
        if (!storage.filters.empty() && storage.storedBytes > 0 && !located.type->isIndirect() &&
            H5Dget_num_chunks(dataset.id(), space.get(), &chunks) >= 0) {
            const double written = static_cast<double>(chunks) * product(storage.chunk, located.type->size);
            storage.ratio = std::min(written, storage.logicalBytes) / storage.storedBytes;
        }
        return storage;
    });
}

} // namespace h5prism::hdf5
