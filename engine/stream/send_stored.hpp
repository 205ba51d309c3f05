#pragma once

#include "engine/decode/tasks.hpp"
#include "engine/stream/read_load.hpp"

namespace h5prism::stream {

/// What became of an array's stored numbers.
struct SentStored {
    Tiling tiles;
    /// The tiles that only the CPU can decode, or that have a chunk which the GPU rejected. In rising order.
    std::vector<std::uint64_t> left{};
    /// What was read from the file and crossed the bus.
    std::uint64_t sentBytes = 0;
};

/// All cores read a dataset's stored bytes and send them to the target's device, which decodes them
/// meanwhile. Each stored number goes to the lowest bytes of its element in `target`, in the host's byte
/// order.
///
/// `load` is the array's, and has filters for the GPU. With `keepsStored`, the chunks stay on the GPU as far
/// as they fit. Returns nothing, and does nothing, if the job's memory has no room for decoding there.
[[nodiscard]] std::optional<SentStored> sendStored(const Array& array, const ReadLoad& load,
                                                   const Tensor& target, bool keepsStored,
                                                   decode::Launcher launcher, const Job& job);

} // namespace h5prism::stream
