#pragma once

#include "engine/device/lane.hpp"
#include "engine/hdf5/storage/storage_reader.hpp"
#include "engine/stream/range_lister.hpp"

namespace h5prism::stream {

/// Reads stored bytes into one thread's pinned memory, and queues their copy to the device.
class RangeSender {
public:
    /// Each range starts at a multiple of this on the device, where the widest loads are aligned.
    static constexpr std::uint64_t kAlignment = 16;

    RangeSender(device::Lane& lane, const Job& job) : lane_(lane), job_(job) {}

    /// Copies the ranges that are not on the device yet to `to`, one after another, and points their chunks
    /// there.
    void send(std::span<const StoredRange> ranges, std::span<decode::Chunk> chunks, std::byte* to,
              device::Stream& stream);

private:
    void queueRead(const hdf5::Storage& storage, std::uint64_t offset, std::uint64_t bytes);
    void read();
    void flush(device::Stream& stream);

    device::Lane& lane_;
    const Job& job_;
    hdf5::StorageReader reader_;
    const hdf5::Storage* storage_ = nullptr;
    std::vector<hdf5::ChunkIndex::Entry> entries_;
    std::vector<hdf5::StorageReader::StoredChunk> reads_;
    /// The pinned buffer, how much of it is spoken for, and where it goes.
    std::byte* buffer_ = nullptr;
    std::uint64_t filled_ = 0;
    std::byte* to_ = nullptr;
};

} // namespace h5prism::stream
