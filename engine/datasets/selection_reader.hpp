#pragma once

#include "engine/stream/tile_reader.hpp"

namespace h5prism::datasets {

/// Reads any selections of an array on one thread, as the Reader of a computed origin does with its inputs.
class SelectionReader {
public:
    /// Boxes of `expected` are read fastest. The job must outlive the reader.
    SelectionReader(stream::Array array, Selection expected, const Job& job, stream::Visits visits);

    /// The values with any strides, valid until the next call. The selection is not empty, and its dropped
    /// axes stay, with an extent of 1. Asking for the same one again costs nothing.
    [[nodiscard]] const ConstTensor& view(const Selection& selection);
    /// Does Origin::Reader::read with the array's values.
    void read(const Selection& selection, std::byte* target, const Strides& targetStrides);

private:
    [[nodiscard]] Box boxOf(const Selection& selection);

    stream::Array array_;
    Selection base_;
    const Job& job_;
    stream::Visits visits_;
    std::optional<stream::TileReader> reader_;
    std::optional<Box> lastBox_;
    ConstTensor last_;
};

/// What Origin::Reader::inPlace gives for values in which the selection's dropped axes have stayed.
[[nodiscard]] ConstTensor withoutDropped(const ConstTensor& values, const Selection& selection);
/// The target of Origin::Reader::read as a tensor, in which dropped axes stay.
[[nodiscard]] Tensor targetTensor(DType dtype, const Selection& selection, std::byte* target,
                                  const Strides& targetStrides);
/// Where the indices of `part` lie among those of `whole`, if they are all there and have no others between.
[[nodiscard]] std::optional<Box> boxWithin(const Selection& whole, const Selection& part);
/// The number that one of a selection's axes has once the dropped ones are gone.
[[nodiscard]] std::size_t axisAfterDropping(const Selection& selection, std::size_t axis);

// These ask the array's origin about a selection of the array's own axes. stream::Origin describes them.
void prepare(const stream::Array& array, const Selection& selection, const Job& job);
void requireReadable(const stream::Array& array, const Selection& selection);
[[nodiscard]] std::uint64_t wastedBytesPerValue(const stream::Array& array, const Selection& selection);
/// True if the selection is known to repeat one value.
[[nodiscard]] bool isUniform(const stream::Array& array, const Selection& selection);

} // namespace h5prism::datasets
