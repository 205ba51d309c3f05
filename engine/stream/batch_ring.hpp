#pragma once

#include "engine/decode/decoder.hpp"
#include "engine/device/lane.hpp"

#include <condition_variable>

namespace h5prism::stream {

/// Joins the chunks that many threads send to a GPU into batches, and decodes a few batches side by side. A
/// thread sends a little at a time, which needs little pinned memory, while a launch needs hundreds of chunks
/// to fill the GPU.
class BatchRing {
public:
    /// CUDA gives a process eight hardware queues by default, and streams that share one hold each other up.
    static constexpr std::size_t kMostBatches = 6;

    struct Limits {
        std::size_t batches = 1;
        /// The device memory of each batch: its stored bytes and its workspace.
        std::uint64_t batchBytes = 0;
        /// A batch starts once its chunks decode to this much.
        std::uint64_t decodedBytes = 0;
    };

    /// Queues the copies of a tile's stored bytes in the stream, and points its chunks at them. It returns
    /// the memory that they go to.
    using Send = std::function<std::shared_ptr<const device::Memory>(device::Stream&)>;

    BatchRing(Device device, decode::Launcher launcher, const Limits& limits);

    /// Adds all chunks of a tile to one batch, and takes them out of `chunks`. Returns false, and does
    /// nothing, if they are too much for a batch. Usable from any thread. Once one call has thrown, later
    /// calls throw the same error.
    bool add(std::uint64_t tile, std::vector<decode::Chunk>& chunks, std::uint64_t bytesToSend,
             const Send& send);
    /// Waits for all batches, and returns the tiles that have a rejected chunk.
    [[nodiscard]] std::vector<std::uint64_t> finish();

private:
    /// A closed batch belongs to whoever is still sending to it, starting it or waiting for it.
    enum class State : std::uint8_t { Open, Closed, Running };

    struct Batch {
        State state = State::Open;
        unsigned senders = 0;
        std::uint64_t bytes = 0;
        std::uint64_t decodedBytes = 0;
        std::vector<decode::Chunk> chunks;
        /// The tile that each chunk belongs to.
        std::vector<std::uint64_t> tiles;
        std::vector<std::shared_ptr<const device::Memory>> stored;
    };

    using Lock = std::unique_lock<std::mutex>;

    /// Returns the number of an open batch with room for that many bytes.
    [[nodiscard]] std::size_t findRoom(std::uint64_t bytes, Lock& lock);
    void closeCurrent();
    /// These two release the lock while they call the batch's decoder.
    void start(std::size_t number, Lock& lock);
    void reopen(std::size_t number, Lock& lock);

    const decode::Launcher launcher_;
    const Limits limits_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Batch> batches_;
    /// Declared after the batches, so that each decoder waits for its stream before the batches' memory is
    /// freed.
    device::Borrowed<decode::Decoder> decoders_;
    std::size_t current_ = 0;
    std::vector<std::uint64_t> rejected_;
    std::exception_ptr failure_;
};

} // namespace h5prism::stream
