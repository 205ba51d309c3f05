#pragma once

#include "engine/decode/tasks.hpp"
#include "engine/stream/read_load.hpp"
#include "engine/stream/segments.hpp"

namespace h5prism::stream {

class ShelfTally;

/// What became of an array's stored numbers.
struct SentStored {
    /// The boxes that only the CPU can decode, or that have a chunk which the GPU rejected. They are in the
    /// order in which they were read.
    std::vector<Box> left{};
    /// What was read from the file and crossed the bus.
    std::uint64_t sentBytes = 0;
};

/// All cores read the stored bytes of an array's datasets and send them to the target's device, which decodes
/// them meanwhile. Each stored number goes to the lowest bytes of its element in `target`, in the host's byte
/// order.
/// `segments` and `load` describe the array, and `load.gpuFilters` must be set. Unless `kept` is null, the
/// chunks stay on the GPU as far as they fit, and are added to it. Returns nothing, and does nothing, if the
/// job's memory has no room for decoding there.
[[nodiscard]] std::optional<SentStored> sendStored(const Array& array, std::span<const Segment> segments,
                                                   const ReadLoad& load, const Tensor& target,
                                                   ShelfTally* kept, decode::Launcher launcher,
                                                   const Job& job);

} // namespace h5prism::stream
