#pragma once

#include "engine/decode/chunk.hpp"
#include "engine/decode/tasks.hpp"
#include "engine/device/memory.hpp"

namespace h5prism::decode {

/// Decodes one batch of chunks after another in a stream of its own, and copies their numbers to their
/// places.
///
/// It never accepts a chunk that the CPU's decoders reject. It may reject one that they accept, if no usual
/// encoder writes such chunks, so the CPU has the last word on a rejected chunk.
class Decoder {
public:
    explicit Decoder(Device device) : stream_(device) {}
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    ~Decoder();

    [[nodiscard]] device::Stream& stream() { return stream_; }
    [[nodiscard]] std::uint64_t pinnedBytes() const { return staging_.size(); }

    /// Queues the work, which takes the chunks' `workspaceBytes` on the device. Their stored bytes must stay
    /// until `finish`, which comes before the next batch.
    void start(std::span<const Chunk> chunks, Launcher launcher = launchOnGpu);
    /// Waits for the batch, and returns the numbers of the chunks that were rejected. The values at their
    /// places are undefined.
    [[nodiscard]] std::vector<std::size_t> finish();

private:
    device::Stream stream_;
    /// These two hold the tables of tasks, and then a byte for each chunk that is 1 if it was rejected. The
    /// first is on the host, and the second on the device.
    device::Memory staging_;
    device::Memory tables_;
    device::Memory workspace_;
    std::span<std::byte> verdicts_;
};

} // namespace h5prism::decode
