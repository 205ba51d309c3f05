#pragma once

#include "engine/stream/resident.hpp"

namespace h5prism::stream {

class ShelfTally;

/// All of an array's values, if they lie on that device already: in the caller's memory, or resident.
[[nodiscard]] std::optional<ResidentTensor> findOnDevice(const Array& array, Device device, Match match);

/// Holds one box of an array after another on a device. All free cores fill it.
class TileBuffer {
public:
    /// `present` is what findOnDevice gave.
    TileBuffer(Array array, Device device, std::optional<ResidentTensor> present)
        : array_(std::move(array)), device_(device), present_(std::move(present)) {}

    [[nodiscard]] static std::uint64_t bytesFor(const Array& array, std::uint64_t values);

    /// Valid until another box is asked for.
    [[nodiscard]] ConstTensor fetch(const Box& box, bool withoutGaps, const Job& job);
    /// On a GPU: what TileReader::missing tells of the last box.
    [[nodiscard]] const std::optional<ConstTensor>& missing() const { return missing_; }

    /// Leaves the values on their GPU for the next job, if they are the whole array's.
    void keepIfWhole(const Job& job) &&;

private:
    [[nodiscard]] bool isWorthShelving(const Job& job);
    [[nodiscard]] Tensor roomFor(const Extents& extents);
    [[nodiscard]] ConstTensor takePresent(const Box& box, bool withoutGaps);

    Array array_;
    Device device_;
    std::optional<ResidentTensor> present_;
    device::OwnedTensor memory_;
    std::optional<device::OwnedTensor> flags_;
    std::optional<Box> filled_; ///< The box whose values `memory_` holds.
    std::optional<ConstTensor> missing_;
    std::optional<std::uint64_t> storedBytes_; ///< Of the whole array, counted when first needed.
    std::shared_ptr<ShelfTally> tally_;
};

} // namespace h5prism::stream
