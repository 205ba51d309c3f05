#include "engine/hdf5/copy/dataset_copy.hpp"

#include "engine/hdf5/copy/copy_calls.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/storage/lattice.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/storage/storage_reader.hpp"
#include "engine/hdf5/values/slabs.hpp"
#include "engine/hdf5/write/new_types.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

constexpr std::uint64_t kSlabBytes = 1U << 20;

void copyFill(const Located& source, hid_t properties) {
    H5D_fill_time_t time{};
    check(H5Pget_fill_time(source.dataset.creation(), &time));
    checkCopy(H5Pset_fill_time(properties, time));
    if (const std::vector<std::byte> fill = chosenFillElement(source); !fill.empty())
        checkCopy(H5Pset_fill_value(properties, source.memoryType->get(), fill.data()));
}

/// The part of its source that a mapping takes. A file does not store the source's shape with "all of it".
Handle takenByMapping(hid_t creation, std::size_t index, hid_t region) {
    Handle taken = own(H5Pget_virtual_srcspace(creation, index));
    if (check(H5Sget_select_type(taken.get())) != H5S_SEL_ALL) return taken;
    // A region without end is filled by a series of sources, a block from each.
    hssize_t count = H5Sget_select_npoints(region);
    if (count < 0) count = check(H5Sget_select_npoints(blockOf(region, 0).get()));
    return makeSpace({static_cast<std::uint64_t>(count)});
}

/// In a mapping's names, '%' starts a placeholder unless it is doubled.
std::string withPercentDoubled(std::string name) {
    for (std::size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 2))
        name.insert(at, 1, '%');
    return name;
}

std::string withPercentSingle(std::string name) {
    for (std::size_t at = name.find("%%"); at != std::string::npos; at = name.find("%%", at + 1))
        name.erase(at, 1);
    return name;
}

bool isSeries(const std::string& file) { return file.find("%b") != std::string::npos; }

/// The copy's name for the file of a mapping.
std::string relocated(const std::string& file, const Relocation& relocation) {
    if (!isSeries(file)) return withPercentDoubled(relocation.ofMappedFile(withPercentSingle(file)));
    // The pattern stays as it is, and the folders that now come before it are plain text.
    const std::string moved = relocation.ofFile(file);
    const auto pattern = std::mismatch(moved.rbegin(), moved.rend(), file.rbegin(), file.rend()).first.base();
    return withPercentDoubled({moved.begin(), pattern}) + std::string(pattern, moved.end());
}

void copyMappings(const Located& source, hid_t properties, const Relocation& relocation) {
    const hid_t creation = source.dataset.creation();
    std::size_t count = 0;
    check(H5Pget_virtual_count(creation, &count));
    checkCopy(H5Pset_layout(properties, H5D_VIRTUAL));
    bool hasSeries = false;
    for (std::size_t index = 0; index < count; ++index) {
        const auto text = [&](auto get) {
            return fetchText([&](char* name, std::size_t size) { return get(creation, index, name, size); });
        };
        std::string file = text(H5Pget_virtual_filename);
        std::string path = text(H5Pget_virtual_dsetname);
        if (file == ".") {
            const Link link = relocation.ofPath(path);
            path = link.targetPath;
            if (!link.targetFile.empty()) file = withPercentDoubled(link.targetFile);
        } else {
            hasSeries = hasSeries || isSeries(file);
            file = relocated(file, relocation);
        }
        const Handle region = own(H5Pget_virtual_vspace(creation, index));
        // libhdf5 cannot give the source's side of an empty mapping.
        if (H5Sget_select_npoints(region.get()) == 0) continue;
        checkCopy(H5Pset_virtual(properties, region.get(), file.c_str(), path.c_str(),
                                 takenByMapping(creation, index, region.get()).get()));
    }
    if (!hasSeries) return;
    // This refuses a copy that would replace a member of the series.
    for (const SourceFile& member : visitSources(source).files)
        static_cast<void>(relocation.ofFile(member.path));
}

/// libhdf5 itself encodes the chunks of variable-length values and references. It lacks some encoders, and
/// fails on such a filter unless it is optional.
void makeFiltersOptional(hid_t properties) {
    for (int index = 0, count = check(H5Pget_nfilters(properties)); index < count; ++index) {
        std::array<unsigned, 256> parameters{};
        std::size_t size = parameters.size();
        const H5Z_filter_t id =
            check(H5Pget_filter2(properties, index, nullptr, &size, parameters.data(), 0, nullptr, nullptr));
        checkCopy(H5Pmodify_filter(properties, id, H5Z_FLAG_OPTIONAL, std::min(size, parameters.size()),
                                   parameters.data()));
    }
}

void recode(hid_t properties, hid_t type, const Recoding& recoding) {
    const DatasetLayout& layout = recoding.layout;
    if (check(H5Pget_nfilters(properties)) > 0) checkCopy(H5Premove_filter(properties, H5Z_FILTER_ALL));
    if (layout.chunk.empty()) checkCopy(H5Pset_layout(properties, H5D_CONTIGUOUS));
    else setChunksAndFilters(properties, layout);
    H5D_fill_value_t fill{};
    check(H5Pfill_value_defined(properties, &fill));
    if (!recoding.changesType || (layout.fill.empty() && fill != H5D_FILL_VALUE_USER_DEFINED)) return;
    const std::vector<std::byte> zero(H5Tget_size(type));
    checkCopy(H5Pset_fill_value(properties, type, layout.fill.empty() ? zero.data() : layout.fill.data()));
}

Handle propertiesOfCopy(const Located& source, hid_t type, const Recoding* recoding,
                        const Relocation& relocation) {
    const hid_t creation = source.dataset.creation();
    const bool isVirtual = H5Pget_layout(creation) == H5D_VIRTUAL;
    // Mappings and raw files cannot be removed from a property list, so a dataset with them needs a new list.
    const bool namesFiles = isVirtual || check(H5Pget_external_count(creation)) > 0;
    Handle properties = namesFiles ? orderedLike(H5P_DATASET_CREATE, creation) : ownCopy(H5Pcopy(creation));
    const hid_t id = properties.get();
    checkCopy(H5Pset_obj_track_times(id, false));
    // Otherwise every header keeps room for attributes, which can be more than a small dataset's values.
    if (!hasAttributes(source.dataset)) checkCopy(H5Pset_dset_no_attrs_hint(id, true));
    if (namesFiles) copyFill(source, id);
    if (isVirtual) copyMappings(source, id, relocation);
    if (recoding != nullptr) recode(id, type, *recoding);
    if (H5Pget_layout(id) != H5D_CHUNKED) return properties;
    // Chunks that were allocated early would be written twice, and leave gaps if they are compressed.
    checkCopy(H5Pset_alloc_time(id, H5D_ALLOC_TIME_INCR));
    if (source.type->isIndirect()) makeFiltersOptional(id);
    return properties;
}

/// A filter may set its parameters anew for each dataset, and stored chunks do not decode with other ones.
bool hasSameFilters(const Object& source, const Handle& copy) {
    const std::vector<FilterInfo> filters = listFilters(source);
    if (std::ranges::all_of(filters, [](const FilterInfo& filter) { return filter.id <= kFletcher32Filter; }))
        return true;
    Object created = source;
    created.creationList = creationListOf(copy.get());
    return std::ranges::equal(filters, listFilters(created), {}, &FilterInfo::parameters,
                              &FilterInfo::parameters);
}

void writeBox(hid_t copy, hid_t type, const Box& box, const void* values) {
    if (box.extents.empty()) return checkCopy(H5Dwrite(copy, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    const Handle inFile = ownCopy(H5Dget_space(copy));
    checkCopy(H5Sselect_hyperslab(inFile.get(), H5S_SELECT_SET, toSizes(box.origin).data(), nullptr,
                                  toSizes(box.extents).data(), nullptr));
    checkCopy(H5Dwrite(copy, type, makeSpace(box.extents).get(), inFile.get(), H5P_DEFAULT, values));
}

void copyChunks(const Located& source, StorageReader& reader, hid_t copy,
                const std::function<void(std::uint64_t)>& onBytes) {
    const Storage& storage = reader.storage();
    const ChunkIndex* const index = storage.index();
    const Tiling chunks(storage.extents(), storage.chunk());
    for (std::uint64_t at = 0; at < (index != nullptr ? index->size() : chunks.size()); ++at) {
        const ChunkIndex::Entry* const entry = index != nullptr ? &index->entries()[at] : nullptr;
        const Coordinates origin = chunks[entry != nullptr ? entry->number : at].origin;
        const bool isPlaced = entry != nullptr && index->hasOffsets();
        std::uint32_t skipped = isPlaced ? entry->skippedFilters : 0;
        const auto stored =
            isPlaced ? reader.readStored(*entry, chunks.size()) : reader.readThroughLibrary(origin, skipped);
        if (!stored.empty()) {
            const Gate gate = source.dataset.enter();
            checkCopy(H5Dwrite_chunk(copy, H5P_DEFAULT, skipped, toSizes(origin).data(), stored.size(),
                                     stored.data()));
        }
        onBytes(stored.size());
    }
}

void copyContiguous(const Located& source, StorageReader& reader, hid_t copy,
                    const std::function<void(std::uint64_t)>& onBytes) {
    const Tiling slabs = tileInRows(source.space.extents, kSlabBytes / source.type->size);
    HostBytes buffer;
    std::uint64_t offset = *reader.storage().offset();
    for (std::uint64_t index = 0; index < slabs.size(); ++index) {
        const Box slab = slabs[index];
        const std::uint64_t bytes = elementCount(slab.extents) * source.type->size;
        reader.readBytes(offset, {buffer.reserve(bytes), bytes});
        offset += bytes;
        {
            const Gate gate = source.dataset.enter();
            writeBox(copy, source.memoryType->get(), slabs.size() == 1 ? Box{} : slab, buffer.data());
        }
        onBytes(bytes);
    }
}

} // namespace

bool changesMappings(const Object& dataset, const Relocation& relocation) {
    return std::ranges::any_of(mappedFilesOf(dataset), [&](const std::string& file) {
        return file != "." && relocated(file, relocation) != file;
    });
}

CreatedDataset createCopy(const Located& source, std::int64_t type, const Recoding* recoding,
                          const LinkPlace& place, const Relocation& relocation) {
    const Object& dataset = source.dataset;
    const Handle properties = propertiesOfCopy(source, type, recoding, relocation);
    const H5D_layout_t layout = H5Pget_layout(properties.get());
    // A dataset in raw files can grow without having chunks, but its contiguous copy cannot.
    const bool mayKeepLimits = layout != H5D_CONTIGUOUS || source.space.isNull;
    const Handle space = mayKeepLimits ? own(H5Dget_space(dataset.id())) : makeSpace(source.space.extents);
    const char* const name = place.name.c_str();
    const hid_t id =
        H5Dcreate2(place.group, name, type, space.get(), place.properties, properties.get(), H5P_DEFAULT);
    if (layout != H5D_CHUNKED || recoding != nullptr) return {ownCopy(id), layout == H5D_VIRTUAL};

    Handle copy(id);
    if (copy.valid() && (source.type->isIndirect() || hasSameFilters(dataset, copy)))
        return {std::move(copy)};
    // libhdf5 creates no dataset whose filter it lacks, but it copies one. It cannot be stopped meanwhile.
    if (copy.valid()) checkCopy(H5Ldelete(place.group, name, H5P_DEFAULT));
    copy = {};
    const Handle options = ownCopy(H5Pcreate(H5P_OBJECT_COPY));
    checkCopy(H5Pset_copy_object(options.get(), H5O_COPY_WITHOUT_ATTR_FLAG));
    checkCopy(H5Ocopy(dataset.id(), ".", place.group, name, options.get(), place.properties));
    return {ownCopy(H5Oopen(place.group, name, H5P_DEFAULT)), true};
}

void copyStoredValues(const Located& source, std::int64_t copy,
                      const std::function<void(std::uint64_t)>& onBytes) {
    const Storage storage(source);
    StorageReader reader;
    reader.turnTo(storage);
    if (!storage.chunk().empty() && !source.type->isIndirect()) {
        copyChunks(source, reader, copy, onBytes);
    } else if (storage.kind() != Storage::Kind::Contiguous) {
        copyValuesInSlabs(source, copy,
                          [&](std::byte*, std::uint64_t count) { onBytes(count * source.type->size); });
    } else if (storage.offset()) {
        copyContiguous(source, reader, copy, onBytes);
    }
}

void copyValuesInSlabs(const Located& source, std::int64_t copy,
                       const std::function<void(std::byte*, std::uint64_t)>& mend) {
    forEachWrittenSlab(source, [&](const Box& box, const Values& values) {
        // Nothing else has seen these values.
        mend(const_cast<std::byte*>(values.first), elementCount(box.extents));
        const Gate gate = source.dataset.enter();
        writeBox(copy, source.memoryType->get(), box, values.first);
    });
}

} // namespace h5prism::hdf5
