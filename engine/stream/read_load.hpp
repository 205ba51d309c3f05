#pragma once

#include "engine/decode/filter.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::stream {

/// What it takes to get all of an array's values, as far as that can be told without reading any.
struct ReadLoad {
    std::uint64_t values = 0;
    /// The size of the values once they are unpacked.
    std::uint64_t bytes = 0;
    /// The chunks that the array meets, as they are stored and when they are decoded. Without filters these
    /// are the same, and count only the elements that are taken.
    std::uint64_t storedBytes = 0;
    std::uint64_t decodedBytes = 0;
    /// The size of one decoded chunk, or 0 without filters.
    std::uint64_t chunkBytes = 0;
    bool hasSlowCodec = false;
    /// It is too large to fill in, and most of it was never written. The CPU jumps over that best.
    bool isVastAndSparse = false;
    /// The numbers are scaled, masked or searched for missing values.
    bool isUnpacked = false;
    bool isFloat = false;
    /// The job does not go through these values itself. It goes through others that are computed from them.
    bool isOperand = false;
    /// Set if a GPU can turn the stored bytes into the values, and that takes more than a copy. For several
    /// datasets, these are the filters of the first that is compressed.
    std::optional<std::vector<decode::Filter>> gpuFilters{};

    [[nodiscard]] static ReadLoad of(const Array& array);

    /// The GPU's filter that compresses, or null.
    [[nodiscard]] const decode::Filter* gpuCodec() const;
    /// How many bytes one of the GPU's thread blocks or warps must decode by itself, from the first to the
    /// last.
    [[nodiscard]] std::uint64_t serialBytes() const;
};

} // namespace h5prism::stream
