#pragma once

// Finds and replaces missing values in runs of numbers, by their bits.

#include "engine/core/dtype.hpp"
#include "engine/core/missing.hpp"
#include "engine/decode/value_rules.hpp"
#include "engine/hdf5/packing/packing.hpp"

namespace h5prism::stream {

/// The stored values that are missing, as ranges of keys.
class MissingValues {
public:
    MissingValues() = default;
    /// `mark` is a further missing element.
    MissingValues(DType stored, const hdf5::Packing& packing, const MissingMark& mark);

    [[nodiscard]] std::span<const decode::KeyRange> ranges() const { return ranges_; }
    [[nodiscard]] bool empty() const { return ranges_.empty(); }

    /// Sets each of `flags` to 1 where the value is missing or `mask` is 1, and else to 0. Returns whether a
    /// value is missing where the mask is 0. `mask` may be null.
    bool find(const std::byte* values, std::size_t count, const std::uint8_t* mask,
              std::uint8_t* flags) const;

private:
    std::size_t valueBytes_ = 1;
    bool isFloat_ = false;
    std::vector<decode::KeyRange> ranges_;
};

/// Gives the values whose flag is 1 these bits.
void replaceFlagged(std::byte* values, std::size_t valueBytes, std::size_t count, const std::uint8_t* flags,
                    std::uint64_t bits);

} // namespace h5prism::stream
