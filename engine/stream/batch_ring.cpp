#include "engine/stream/batch_ring.hpp"

#include <algorithm>

namespace h5prism::stream {

BatchRing::BatchRing(Device device, decode::Launcher launcher, const Limits& limits)
    : launcher_(launcher), limits_(limits), batches_(limits.batches), decoders_(device, limits.batches) {}

bool BatchRing::add(std::uint64_t tile, std::vector<decode::Chunk>& chunks, std::uint64_t bytesToSend,
                    const Send& send) {
    // Each chunk also takes some hundred bytes of tables, and time on the one thread that starts the batch.
    constexpr std::size_t kMostChunks = 4096;
    std::uint64_t bytes = bytesToSend;
    std::uint64_t decodedBytes = 0;
    for (const decode::Chunk& chunk : chunks) {
        bytes += decode::workspaceBytes(chunk);
        decodedBytes += std::max(chunk.decodedBytes, limits_.decodedBytes / kMostChunks);
    }
    if (bytes > limits_.batchBytes) return false;

    Lock lock(mutex_);
    try {
        const std::size_t number = findRoom(bytes, lock);
        Batch& batch = batches_[number];
        device::Stream& stream = decoders_[number].stream();
        ++batch.senders;
        batch.bytes += bytes;
        batch.decodedBytes += decodedBytes;
        if (batch.decodedBytes >= limits_.decodedBytes) closeCurrent();

        lock.unlock();
        std::shared_ptr<const device::Memory> stored = send(stream);
        lock.lock();
        batch.stored.push_back(std::move(stored));
        batch.tiles.insert(batch.tiles.end(), chunks.size(), tile);
        std::ranges::move(chunks, std::back_inserter(batch.chunks));
        if (--batch.senders == 0 && batch.state == State::Closed) start(number, lock);
        return true;
    } catch (...) {
        if (!lock) lock.lock();
        if (!failure_) failure_ = std::current_exception();
        changed_.notify_all();
        throw;
    }
}

std::size_t BatchRing::findRoom(std::uint64_t bytes, Lock& lock) {
    for (;;) {
        if (failure_) std::rethrow_exception(failure_);
        const std::size_t number = current_;
        const Batch& batch = batches_[number];
        if (batch.state == State::Running) {
            reopen(number, lock);
        } else if (batch.state == State::Closed) {
            changed_.wait(lock);
        } else if (batch.bytes + bytes > limits_.batchBytes) {
            closeCurrent();
            if (batch.senders == 0) start(number, lock);
        } else {
            return number;
        }
    }
}

void BatchRing::closeCurrent() {
    batches_[current_].state = State::Closed;
    current_ = (current_ + 1) % batches_.size();
}

void BatchRing::start(std::size_t number, Lock& lock) {
    lock.unlock();
    decoders_[number].start(batches_[number].chunks, launcher_);
    lock.lock();
    batches_[number].state = State::Running;
    changed_.notify_all();
}

void BatchRing::reopen(std::size_t number, Lock& lock) {
    Batch& batch = batches_[number];
    batch.state = State::Closed;
    lock.unlock();
    const std::vector<std::size_t> rejected = decoders_[number].finish();
    batch.chunks.clear();
    batch.stored.clear();
    lock.lock();
    for (const std::size_t chunk : rejected) rejected_.push_back(batch.tiles[chunk]);
    batch = {};
    changed_.notify_all();
}

std::vector<std::uint64_t> BatchRing::finish() {
    Lock lock(mutex_);
    if (batches_[current_].state == State::Open && !batches_[current_].chunks.empty()) start(current_, lock);
    for (std::size_t number = 0; number < batches_.size(); ++number) {
        if (batches_[number].state == State::Running) reopen(number, lock);
    }
    decoders_.giveBack();
    return std::move(rejected_);
}

} // namespace h5prism::stream
