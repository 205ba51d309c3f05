#include "engine/stream/read_load.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/values/pack_numbers.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/gpu_filters.hpp"
#include "engine/stream/pixel_mask.hpp"
#include "engine/stream/remote_bytes.hpp"
#include "engine/stream/segments.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

using Kind = hdf5::Storage::Kind;

constexpr std::uint64_t kVastBytes = 16ULL << 30;

/// Null unless the dataset's own chunks are listed with their offsets. Damage is left for the readers to
/// report.
const hdf5::ChunkIndex* indexOf(const StoredArray& dataset) {
    try {
        const hdf5::ChunkIndex* const index =
            dataset.kind() == Kind::Chunked ? dataset.storage.index() : nullptr;
        return index != nullptr && index->hasOffsets() ? index : nullptr;
    } catch (const Error& error) {
        if (error.status() != Status::Damaged) throw;
        return nullptr;
    }
}

bool gpuFindsBytes(const StoredArray& dataset) {
    if (dataset.kind() == Kind::Virtual) return !dataset.map->needsLibrary() && !dataset.map->mayOverlap();
    return dataset.kind() == Kind::Contiguous || indexOf(dataset) != nullptr;
}

bool gpuUnpacks(const Array& array) {
    // A GPU's magnitudes and phases would differ from the CPU's in their last bits.
    const Origin& origin = array.origin();
    const bool changesComplex = isComplex(origin.storedType) && array.unpacking().changesBytes();
    return !changesComplex && (!origin.mask || origin.mask->isFixed());
}

/// Unfiltered numbers that need no change go quickest when the CPU reads them straight into their order. It
/// also picks fields and steps out of them before they cross the bus.
bool isWorthSendingUnfiltered(const Array& array, bool isUnpacked) {
    const StoredArray& dataset = *array.stored();
    const bool hasSteps =
        std::ranges::any_of(array.selection(), [](const Range& range) { return std::abs(range.step) > 1; });
    const bool hasTinyChunks = !dataset.chunk().empty() && dataset.chunkBytes() < 4096;
    if (hasSteps || hasTinyChunks || !dataset.located.fields.empty()) return false;
    const bool hasShortRows = !dataset.chunk().empty() && dataset.chunk().back() < dataset.extents.back();
    return hasShortRows || isUnpacked || !hdf5::isNative(*dataset.located.leaf.type);
}

/// The load that the array would have if its numbers were stored contiguously and without filters.
ReadLoad plainLoadOf(const Array& array) {
    ReadLoad load{.values = elementCount(array.extents()),
                  .bytes = array.bytes(),
                  .isUnpacked = array.unpacking().changesBytes(),
                  .isFloat = !isInteger(array.dtype())};
    load.storedBytes = load.decodedBytes = load.values * byteSize(array.origin().storedType);
    return load;
}

bool isMostlyUnwritten(const Array& array) {
    const StoredArray& dataset = *array.stored();
    const hdf5::ChunkIndex* const index = indexOf(dataset);
    return index != nullptr ? index->size() < dataset.chunksMet(array.selection()) / 4
                            : dataset.isUnwritten(array.selection());
}

ReadLoad loadOfDataset(const Array& array, bool isUnpacked) {
    ReadLoad load = plainLoadOf(array);
    const StoredArray* const dataset = array.stored();
    if (dataset->isFiltered() && dataset->chunkBytes() != 0) {
        load.chunkBytes = dataset->chunkBytes();
        load.hasSlowCodec = hdf5::isSlow(dataset->pipeline());
        std::uint64_t chunks = dataset->chunksMet(array.selection());
        std::uint64_t meanBytes = load.chunkBytes;
        const hdf5::ChunkIndex* const index = indexOf(*dataset);
        if (dataset->map || index != nullptr) {
            const std::uint64_t written = dataset->map ? dataset->map->chunks() : index->size();
            const std::uint64_t stored = dataset->map ? dataset->map->storedBytes() : index->storedBytes();
            chunks = std::min(chunks, written);
            meanBytes = std::min(divideUp(stored, std::max<std::uint64_t>(written, 1)), 2 * load.chunkBytes);
        }
        chunks = std::min(chunks, (UINT64_MAX >> 8) / load.chunkBytes);
        load.storedBytes = chunks * meanBytes;
        load.decodedBytes = chunks * load.chunkBytes;
    }
    const bool isWorthIt = dataset->isFiltered() ? load.chunkBytes < decode::kMaxChunkBytes
                                                 : isWorthSendingUnfiltered(array, isUnpacked);
    const bool hasUsualBits = dataset->located.leaf.type->exact && dataset->storedType != DType::Bit;
    if (isWorthIt && hasUsualBits && gpuFindsBytes(*dataset))
        load.gpuFilters = stream::gpuFilters(dataset->pipeline());
    return load;
}

} // namespace

ReadLoad ReadLoad::of(const Array& array) {
    ReadLoad load = plainLoadOf(array);
    const std::vector<Segment> segments = segmentsOf(array);
    if (segments.empty()) return load;

    // Only the CPU's readers fetch ahead from one remote file into the next.
    bool suitsGpu = gpuUnpacks(array) && (segments.size() == 1 || !RemoteBytes::isRemote(array));
    load.storedBytes = load.decodedBytes = 0;
    for (const Segment& segment : segments) {
        if (const std::optional<Array>& values = segment.unpacked) {
            suitsGpu &= gpuUnpacks(*values) && byteSize(values->dtype()) == byteSize(array.dtype());
            load.isUnpacked = true;
        }
        const ReadLoad own = loadOfDataset(segment.stored, load.isUnpacked);
        load.storedBytes += own.storedBytes;
        load.decodedBytes += own.decodedBytes;
        load.chunkBytes = std::max(load.chunkBytes, own.chunkBytes);
        load.hasSlowCodec |= own.hasSlowCodec;
        load.isVastAndSparse |= own.bytes > kVastBytes && isMostlyUnwritten(segment.stored);
        suitsGpu &= own.gpuFilters.has_value();
        if (load.gpuCodec() == nullptr) load.gpuFilters = own.gpuFilters;
    }
    if (!suitsGpu) load.gpuFilters.reset();
    return load;
}

const decode::Filter* ReadLoad::gpuCodec() const {
    if (!gpuFilters) return nullptr;
    const auto found = std::ranges::find_if(*gpuFilters, &decode::Filter::compresses);
    return found != gpuFilters->end() ? &*found : nullptr;
}

std::uint64_t ReadLoad::serialBytes() const {
    constexpr std::uint64_t kUsualBloscStreamBytes = 128U << 10;
    const decode::Filter* const codec = gpuCodec();
    if (codec == nullptr) return 0;
    if (codec->kind == decode::Filter::Kind::BloscLz4) return std::min(chunkBytes, kUsualBloscStreamBytes);
    return codec->blockBytes != 0 ? std::min<std::uint64_t>(chunkBytes, codec->blockBytes) : chunkBytes;
}

} // namespace h5prism::stream
