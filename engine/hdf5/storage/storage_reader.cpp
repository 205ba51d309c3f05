#include "engine/hdf5/storage/storage_reader.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/hdf5/file/superblock.hpp"
#include "engine/hdf5/file/witness.hpp"
#include "engine/hdf5/library/chunk_compat.hpp"
#include "engine/hdf5/library/compat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

namespace h5prism::hdf5 {

void StorageReader::turnTo(const Storage& storage) {
    if (std::exchange(storage_, &storage) == &storage) return;
    ownDescriptor_ = {};
    storedBytes_ = 0;
}

int StorageReader::descriptor() {
    if (storage_->dataset_) return storage_->dataset_->file->descriptor();
    if (!ownDescriptor_) {
        ownDescriptor_ = openForReading(storage_->file_.path);
        if (!ownDescriptor_) {
            const Error error = systemError(Status::ReadFailed, "Cannot read " + storage_->name_);
            storage_->requireUnchanged();
            throw Error(error);
        }
    }
    return ownDescriptor_.get();
}

std::size_t StorageReader::readFromMemory(std::uint64_t offset, std::span<std::byte> to) {
    constexpr std::uint64_t kStretchBytes = 8U << 20;
    constexpr std::uint64_t kStepBytes = 256U << 10;
    const iovec buffer{to.data(), to.size()};
    const ssize_t count = preadv2(descriptor(), &buffer, 1, static_cast<off_t>(offset), RWF_NOWAIT);
    if (count < 0 && errno != EAGAIN) readsAround_ = false; // This file system does not tell.
    const std::size_t done = std::max<ssize_t>(count, 0);
    if (done == to.size() || !readsAround_) return done;

    // Small reads in order start the system's own read-ahead, which takes a third of the time that one large
    // read or POSIX_FADV_WILLNEED does.
    const std::optional<std::uint64_t> stretch = storage_->claimStretch((offset + done) / kStretchBytes);
    for (std::uint64_t at = 0; stretch && at < kStretchBytes; at += kStepBytes) {
        const auto place = static_cast<off_t>(*stretch * kStretchBytes + at);
        if (pread(descriptor(), discarded_.reserve(kStepBytes), kStepBytes, place) <= 0) break;
    }
    return done;
}

std::size_t StorageReader::readAtLeast(std::size_t least, std::uint64_t offset, std::span<std::byte> to) {
    const SourceFile& file = storage_->file_;
    std::size_t done = readsAround_ && !file.members ? readFromMemory(offset, to) : 0;
    if (done < least) done += file.read(descriptor(), offset + done, to.subspan(done));
    if (done >= least) return done;
    storage_->requireUnchanged();
    throw Error(Status::Damaged, fmt::format("The data of {} lies past the end of the file, at byte {}",
                                             storage_->name_, offset + done));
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

std::span<const std::byte> StorageReader::readThroughLibrary(const Coordinates& origin,
                                                             std::uint32_t& skippedFilters) {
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
