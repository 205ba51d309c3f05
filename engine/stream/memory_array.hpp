#pragma once

#include "engine/stream/origin.hpp"

namespace h5prism::stream {

/// A tensor on the host or on a GPU.
class MemoryArray final : public Origin {
public:
    /// `owner` keeps the memory alive, unless it is null. Throws UnsupportedDatatype for packed bits.
    MemoryArray(ConstTensor values, std::shared_ptr<const void> owner);

    [[nodiscard]] std::string name() const override { return "the tensor"; }
    [[nodiscard]] std::unique_ptr<Reader> reader(const Array& array, const Job& job,
                                                 Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override;

private:
    std::shared_ptr<const void> owner_;
};

/// Does Origin::Reader::read for numbers that are at hand on any device. They lack the dropped axes.
void copySelected(const ConstTensor& numbers, const Selection& selection, std::byte* target,
                  const Strides& targetStrides);

} // namespace h5prism::stream
