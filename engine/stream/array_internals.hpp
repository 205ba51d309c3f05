#pragma once

// What the engine's own jobs ask of an Array, beyond what the library's users get.

#include "engine/stream/array.hpp"
#include "engine/stream/value_form.hpp"

namespace h5prism::stream {

/// Differs for any other file version, dataset, field, unpacking or slice. Empty if the values
/// may change unnoticed, as in a file that this process has open for writing: cache nothing then.
[[nodiscard]] std::string keyOf(const Array& array);
/// The same for all slices of these values.
[[nodiscard]] std::string valuesKeyOf(const Array& array);

/// For reductions: each missing value is replaced by `neutral`. fixedMaskOf and TileReader::missing
/// together tell where that has happened.
[[nodiscard]] Array withNeutral(const Array& array, MissingAs neutral);
/// Bytes over the last axes that are 1 where a detector's mask hides a pixel in every frame. They are
/// valid as long as the array.
[[nodiscard]] std::optional<ConstTensor> fixedMaskOf(const Array& array, const Job& job);
/// The same values of a dataset, but read only by H5Dread and never from a cache, to check the others.
[[nodiscard]] Array viaLibhdf5(const Array& array);
/// The values, if they lie in memory just as the array presents them.
[[nodiscard]] std::optional<ConstTensor> valuesInMemory(const Array& array);

[[nodiscard]] bool isCompressed(const Array& array);
/// Tiles that cut through its chunks would decode or compute the same values several times.
[[nodiscard]] bool hasCostlyChunks(const Array& array);
/// Its origin's numbers are complex, and its values are one part of them.
[[nodiscard]] bool takesComplexPart(const Array& array);
/// The bytes that a value counts for in a tile: more than its own if much is read and passed over for it.
/// A thin slice is then still work for all cores.
[[nodiscard]] std::uint64_t readCostPerValue(const Array& array);
/// The smallest boxes that are worth a read of their own: small chunks are joined.
[[nodiscard]] Tiling smallestTiles(const Array& array);

/// True if the box is known to hold only the fill value; TileReader::view then costs nothing.
[[nodiscard]] bool isUnwritten(const Array& array, const Box& box);
/// The same, and the fill value is one number all over the box.
[[nodiscard]] bool isUniform(const Array& array, const Box& box);

} // namespace h5prism::stream
