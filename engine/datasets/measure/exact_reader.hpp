#pragma once

// An array's values with every digit that the file has of them.

#include "engine/datasets/measure/exact_number.hpp"
#include "engine/datasets/measure/stored_rows.hpp"

namespace h5prism::datasets {

/// Whether the array gives as float64 what the file has with more digits or in a wider range.
[[nodiscard]] bool hasWideNumbers(const stream::Array& array);
/// Adds a note that starts with `prefix` if the array's values may have lost digits on their way to float64.
void addRoundingNote(const stream::Array& array, const std::string& prefix, std::vector<std::string>& notes);

/// A box of an array, in row-major order.
class ExactTile {
public:
    [[nodiscard]] ExactNumber operator[](std::uint64_t index) const;
    /// The value with every digit, or "missing".
    [[nodiscard]] std::string text(std::uint64_t index) const;

private:
    friend class ExactReader;

    [[nodiscard]] const std::byte* element(std::uint64_t index) const;
    [[nodiscard]] bool isMissing(std::uint64_t index) const;

    ConstTensor values_; ///< As the array gives them. Not read if `stored_` says everything.
    MissingMark mark_;
    /// The stored bytes, if the numbers are wider than float64.
    std::optional<hdf5::Values> stored_;
};

/// Adds an array to the inputs of a pass, and gives the kernel every digit of its values.
class ExactReader {
public:
    /// Adds what it needs to the plan.
    ExactReader(const stream::Array& array, stream::TilePlan& plan);

    /// The values are valid until the next call by the same worker.
    [[nodiscard]] ExactTile read(stream::PassTile& tile) const;

private:
    MissingMark mark_;
    std::size_t input_;
    std::optional<StoredRows> stored_;
};

struct ExactValue {
    ExactNumber number;
    std::string text;
};

[[nodiscard]] ExactValue exactValueAt(const stream::Array& array, const Coordinates& at, const Job& job);

} // namespace h5prism::datasets
