#include "engine/hdf5/storage/storage_reader.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/hdf5/file/witness.hpp"
#include "engine/hdf5/library/chunk_compat.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/network_wait.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {

void StorageReader::turnTo(const Storage& storage) {
    if (std::exchange(storage_, &storage) == &storage) return;
    reopened_.reset();
    storedBytes_ = 0;
}

const ByteSource& StorageReader::bytes() {
    if (storage_->dataset_) return *storage_->dataset_->file->bytes();
    try {
        if (!reopened_) reopened_ = storage_->file_.open();
        return *reopened_;
    } catch (const Error& error) {
        if (error.status() != Status::FileIo) throw;
        storage_->requireUnchanged();
        throw Error(Status::ReadFailed, "Cannot read " + storage_->name_ + ": " + error.what());
    }
}

std::size_t StorageReader::readFromMemory(std::uint64_t offset, std::span<std::byte> to) {
    constexpr std::uint64_t kSpanBytes = 8U << 20;
    constexpr std::uint64_t kStepBytes = 256U << 10;
    const std::optional<std::size_t> done = bytes().readIfInMemory({offset, to});
    readsAround_ = done.has_value();
    if (!done || done == to.size()) return done.value_or(0);

    // Small reads in order start the system's own read-ahead, which takes a third of the time that one large
    // read or POSIX_FADV_WILLNEED does.
    const std::optional<std::uint64_t> span = storage_->claimSpan((offset + *done) / kSpanBytes);
    for (std::uint64_t at = 0; span && at < kSpanBytes; at += kStepBytes) {
        if (bytes().readAt(*span * kSpanBytes + at, {discarded_.reserve(kStepBytes), kStepBytes}) == 0) break;
    }
    return *done;
}

std::size_t StorageReader::readAtLeast(std::size_t least, std::uint64_t offset, std::span<std::byte> to) {
    std::size_t done = readsAround_ ? readFromMemory(offset, to) : 0;
    if (done < least) done += bytes().readAt(offset + done, to.subspan(done));
    if (done < least) failAtEnd(offset + done);
    return done;
}

void StorageReader::failAtEnd(std::uint64_t offset) const {
    storage_->requireUnchanged();
    throw Error(Status::Damaged, fmt::format("The data of {} lies past the end of the file, at byte {}",
                                             storage_->name_, offset));
}

std::span<const std::byte> StorageReader::noted(std::uint64_t offset,
                                                std::span<const std::byte> bytes) const {
    if (const auto witness = storage_->file_.witness.lock()) witness->noteBytes(offset, bytes);
    return bytes;
}

void StorageReader::readBytes(std::uint64_t offset, std::span<std::byte> to) {
    readAtLeast(to.size(), offset, to);
    noted(offset, to);
}

void StorageReader::requirePlausible(std::uint64_t storedBytes) const {
    if (storedBytes > maxEncodedBytes(storage_->chunkBytes()))
        throw Error(Status::Damaged, "its stored size is " + formatBytes(storedBytes));
}

std::span<const std::byte> StorageReader::readStored(const ChunkIndex::Entry& entry,
                                                     std::uint64_t following) {
    constexpr std::uint64_t kMostBytes = 128U << 10;
    constexpr std::uint64_t kGapBytes = 8192; // A node of the index may lie between two chunks.
    requirePlausible(entry.bytes);
    const std::uint64_t within = entry.offset - storedOffset_;
    if (within < storedBytes_ && entry.bytes <= storedBytes_ - within)
        return noted(entry.offset, stored_.span().subspan(within, entry.bytes));

    std::uint64_t bytes = entry.bytes;
    for (const ChunkIndex::Entry& next : storage_->index()->after(entry)) {
        const std::uint64_t start = next.offset - entry.offset;
        if (next.number - entry.number > following || start > bytes + kGapBytes || next.bytes > kMostBytes ||
            start + next.bytes > kMostBytes)
            break;
        bytes = std::max(bytes, start + next.bytes);
    }
    storedBytes_ = 0;
    storedOffset_ = entry.offset;
    // Chunks differ a little in size, and each new buffer is new memory to touch.
    if (bytes > stored_.size()) stored_.reserve(bytes + bytes / 8);
    storedBytes_ = readAtLeast(entry.bytes, entry.offset, stored_.span().first(bytes));
    return noted(entry.offset, stored_.span().first(entry.bytes));
}

void StorageReader::readStored(std::span<const StoredChunk> chunks, const Job& job) {
    std::vector<ByteRange> ranges;
    ranges.reserve(chunks.size());
    for (const auto& [entry, to] : chunks) ranges.push_back({entry->offset, {to, entry->bytes}});
    bytes().read(ranges, {job.stop});
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        if (ranges[i].to.size() < chunks[i].entry->bytes) failAtEnd(ranges[i].offset + ranges[i].to.size());
        noted(ranges[i].offset, ranges[i].to);
    }
}

std::span<const std::byte> StorageReader::readThroughLibrary(const Coordinates& origin,
                                                             std::uint32_t& skippedFilters) {
    return givingWay([&]() -> std::span<const std::byte> {
        const Object& dataset = *storage_->dataset_;
        const Gate gate = dataset.enter();
        const std::vector<hsize_t> at = toSizes(origin);
        hsize_t bytes = 0;
        if (H5Dget_chunk_storage_size(dataset.id(), at.data(), &bytes) < 0 || bytes == 0) return {};
        requirePlausible(bytes);
        storedBytes_ = 0;
        const std::span stored(stored_.reserve(bytes), bytes);
        Gate::expectBytes(bytes);
        check(readStoredChunk(dataset.id(), at.data(), skippedFilters, stored));
        return stored;
    });
}

bool StorageReader::readChunk(const Coordinates& cell, std::uint64_t following, std::span<std::byte> to) {
    const auto origin = [&] {
        Coordinates at(cell.size());
        std::ranges::transform(cell, storage_->chunk(), at.begin(), std::multiplies());
        return at;
    };
    try {
        const ChunkIndex* const index = storage_->index();
        const ChunkIndex::Entry* const entry =
            index != nullptr && index->hasOffsets() ? index->find(cell) : nullptr;
        if (entry == nullptr && !storage_->dataset_) return false;
        std::uint32_t skipped = entry != nullptr ? entry->skippedFilters : 0;
        const std::span<const std::byte> stored =
            entry != nullptr ? readStored(*entry, following) : readThroughLibrary(origin(), skipped);
        if (entry == nullptr && stored.empty()) return false;
        decoder_.decode(storage_->pipeline(), storage_->isStoredUnfiltered(cell) ? ~0U : skipped, stored, to);
        return true;
    } catch (const Error& error) {
        storage_->requireUnchanged();
        throw Error(error.status(),
                    fmt::format("Cannot read the chunk at {} of {}: {}", formatCoordinates(origin()),
                                storage_->name_, error.what()),
                    error.remedy());
    }
}

} // namespace h5prism::hdf5
