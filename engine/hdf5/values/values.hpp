#pragma once

// Reading through libhdf5, which hands over the stored bytes and converts nothing.

#include "engine/hdf5/objects/located.hpp"

namespace h5prism::hdf5 {

/// Values of any type in memory, laid out as `type` says. Copies share them.
struct Values {
    /// The dataset, or the attribute's object: references lead into its file.
    Object owner;
    const TypeNode* type = nullptr;
    Extents extents;
    Strides strides; ///< In bytes.
    const std::byte* first = nullptr;
    /// Keeps `type` and `first` alive.
    std::shared_ptr<const void> storage;

    [[nodiscard]] std::uint64_t size() const { return elementCount(extents); }
    /// In row-major order.
    [[nodiscard]] const std::byte* at(std::uint64_t index) const;
};

/// The strides in bytes of row-major items without gaps.
[[nodiscard]] Strides packedStrides(const Extents& extents, std::uint64_t itemBytes);

/// Inside the gate: the dataset's dataspace with the elements of a selection that is not empty.
[[nodiscard]] Handle selectInFile(const Located& located, const Selection& selection);

/// `selection` is of `located.extents`, with any steps. Call requireSources first, and keep slabs to a
/// few MiB: no other thread can use libhdf5 meanwhile.
[[nodiscard]] Values readValues(const Located& located, const Selection& selection);

/// The items of an Array or Sequence, for as long as `value` lives.
[[nodiscard]] Values itemsOf(const TypeNode& type, const std::byte* value);
/// The bytes of a String or VariableString, without the padding.
[[nodiscard]] std::string_view stringAt(const TypeNode& type, const std::byte* value);

} // namespace h5prism::hdf5
