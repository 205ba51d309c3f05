#include "engine/stream/range_sender.hpp"

#include "engine/device/copy.hpp"

#include <algorithm>
#include <cstring>

namespace h5prism::stream {

void RangeSender::send(std::span<const StoredRange> ranges, std::span<decode::Chunk> chunks, std::byte* to,
                       device::Stream& stream) {
    to_ = to;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        if (chunks[i].stored != nullptr) continue;
        chunks[i].stored = to_ + filled_;
        const StoredRange& range = ranges[i];
        for (std::uint64_t done = 0; done < range.entry.bytes;) {
            if (buffer_ == nullptr) buffer_ = lane_.nextBuffer(device::Lane::kHalfBytes);
            const std::uint64_t bytes =
                std::min(range.entry.bytes - done, device::Lane::kHalfBytes - filled_);
            if (range.storage == nullptr) std::memcpy(buffer_ + filled_, range.fill + done, bytes);
            else queueRead(*range.storage, range.entry.offset + done, bytes);
            done += bytes;
            filled_ += roundUp(bytes, kAlignment);
            if (filled_ == device::Lane::kHalfBytes) flush(stream);
        }
    }
    if (filled_ != 0) flush(stream);
}

void RangeSender::queueRead(const hdf5::Storage& storage, std::uint64_t offset, std::uint64_t bytes) {
    if (std::exchange(storage_, &storage) != &storage) {
        read();
        reader_.turnTo(storage);
    }
    entries_.push_back({.offset = offset, .bytes = bytes});
    reads_.push_back({nullptr, buffer_ + filled_});
}

void RangeSender::read() {
    for (std::size_t i = 0; i < reads_.size(); ++i) reads_[i].entry = &entries_[i];
    if (!reads_.empty()) reader_.readStored(reads_, job_);
    reads_.clear();
    entries_.clear();
}

void RangeSender::flush(device::Stream& stream) {
    read();
    device::copyBytes(to_, stream.device(), buffer_, Device::cpu(), filled_, stream);
    lane_.noteCopied(stream);
    to_ += std::exchange(filled_, 0);
    buffer_ = nullptr;
}

} // namespace h5prism::stream
