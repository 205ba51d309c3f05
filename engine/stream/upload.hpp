#pragma once

// The one way by which an array's values get to a GPU.

#include "engine/core/tensor.hpp"
#include "engine/decode/tasks.hpp"
#include "engine/device/memory.hpp"
#include "engine/stream/traverse.hpp"

#include <span>

namespace h5prism::stream {

class ShelfTally;
struct Operands;

struct UploadOptions {
    /// The values will not stay on the GPU, so their stored chunks should, as far as they fit.
    bool keepsStored = false;
    /// If set, these kernels decode whatever they can, even where the CPU would be quicker. Tests use that,
    /// with the host's memory for a GPU's if there is none.
    decode::Launcher launcher = nullptr;
    /// Set while an array is computed on the GPU. It holds the operands that are there already.
    const Operands* operands = nullptr;
    /// Set if this is one of many tiles, so that what the GPU keeps of their array is counted only once.
    ShelfTally* tally = nullptr;
};

struct Uploaded {
    /// The flags of missing values that TileReader::missing describes, for the whole array and on that GPU.
    /// Empty if there are none.
    std::optional<device::OwnedTensor> missing{};
    /// The stored bytes that were sent for the GPU to decode.
    std::uint64_t storedBytes = 0;
    /// The values that the CPU decoded or computed.
    std::uint64_t valuesFromCpu = 0;
};

/// Fills a GPU tensor. Where it can, and where that is quicker, the GPU gets the stored bytes and decodes
/// them itself. The values have the same bits either way. An array with a GpuRecipe is computed there, and
/// the last bits of its functions and transforms may differ from the CPU's.
Uploaded upload(const Array& array, const Tensor& target, const Job& job, const UploadOptions& options = {});

/// For inputs that do not fit a GPU's `memory` whole: how much of it their tiles may take. The rest is for
/// decoding them there, and for keeping their stored chunks.
[[nodiscard]] std::uint64_t roomForTiles(std::span<const Array> inputs, std::uint64_t memory);

/// Makes the pinned buffers that an upload needs, and leaves them in the cache.
void prepareUploads(Device gpu);

} // namespace h5prism::stream
