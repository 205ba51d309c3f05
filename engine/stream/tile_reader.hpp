#pragma once

#include "engine/core/job.hpp"
#include "engine/core/tensor.hpp"
#include "engine/stream/array.hpp"
#include "engine/stream/origin.hpp"

#include <memory>
#include <optional>

namespace h5prism::stream {

/// Reads boxes of an array on the calling thread. Give each thread its own.
class TileReader {
public:
    /// The job must outlive the reader.
    TileReader(Array array, const Job& job, Visits visits = Visits::Many);
    TileReader(TileReader&& other) noexcept;
    ~TileReader();

    /// Row-major without gaps, in host memory that is valid until the next call.
    [[nodiscard]] ConstTensor read(const Box& box);
    /// Like read, but with any strides, which saves a copy. Unwritten storage has strides of 0.
    [[nodiscard]] ConstTensor view(const Box& box);
    /// Into host memory of the array's type and the box's extents.
    void readInto(const Box& box, const Tensor& target);
    /// For an array from withNeutral, this gives a byte for each value of the last box. It is 1 where the
    /// value is missing, unless fixedMaskOf already says so. Empty if there are none, and valid until the
    /// next call.
    [[nodiscard]] std::optional<ConstTensor> missing() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Whether Visits::InBands is possible, and better than `visits`.
[[nodiscard]] bool prefersBands(const Array& array, Visits visits, const Job& job);
/// The memory that a TileReader needs for tiles of this many values.
[[nodiscard]] std::uint64_t readerBytes(const Array& array, std::uint64_t tileValues);

} // namespace h5prism::stream
