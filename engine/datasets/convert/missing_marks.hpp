#pragma once

// A missing value must stay missing in another type, and no other value may become missing.

#include "engine/core/host_memory.hpp"
#include "engine/core/missing.hpp"
#include "engine/core/tensor.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

#include <span>
#include <vector>

namespace h5prism::datasets {

/// A number as an element of some type: rounded, and clamped if it does not fit.
struct Element {
    std::vector<std::byte> bytes;
    bool fits = true;
    bool isExact = true;

    Element(long double number, DType dtype);
    /// The bits of the element, whose type has at most 8 bytes.
    [[nodiscard]] std::uint64_t bits() const;
};

/// The element of a real type at `bytes`.
[[nodiscard]] long double numberAt(DType dtype, const std::byte* bytes);
/// The bytes of the element with these bits.
[[nodiscard]] std::vector<std::byte> bytesOfMark(std::uint64_t bits, DType dtype);
/// The mark of a type that has no other: NaN, or netCDF's default fill value.
[[nodiscard]] std::uint64_t usualMark(DType dtype);
/// Creates a dataset that names its mark, if it has one, in _FillValue. That of floats is always NaN.
hdf5::DatasetWriter& createMarkedDataset(hdf5::Writer& writer, const std::string& name,
                                         hdf5::DatasetLayout layout, const MissingMark& mark);

/// Finds an integer that a result does not hold, among those at the far end of its type.
class UnusedValues {
public:
    /// It finds one for certain if there are more `candidates` than values, and the type has that many.
    explicit UnusedValues(DType integer, std::uint64_t candidates = 1 << 16);

    /// Notes the values of a row-major host tensor without gaps.
    void add(const ConstTensor& values);
    void merge(const UnusedValues& other);
    [[nodiscard]] MissingMark pick() const;

private:
    DType dtype_;
    /// Whether each value was seen, by its distance from the lowest value of a signed type or the highest of
    /// an unsigned one.
    std::vector<std::uint8_t> seen_;
};

/// Makes the cells whose byte in `empty` is 1 missing, and returns their mark. Integers keep their type and
/// are marked with `preferred`, or with another value if a cell holds that. Only if every value of the type
/// is in use do they become float64, which is then exact.
MissingMark markCells(HostTensor& result, std::span<const std::uint8_t> empty, const MissingMark& preferred);

/// Carries missing values past the conversion of a tile. Give each thread its own.
class TileMarks {
public:
    struct Rule {
        /// Empty if the source has no missing values, but the result must avoid its mark all the same.
        MissingMark source;
        std::uint64_t target = 0;
        /// A value that becomes the mark takes the next one towards zero instead.
        bool nudges = false;
        bool isNan = false;
    };
    struct MarkCounts {
        bool anyMissing = false;
        /// Values that are not missing but became the mark, and the row-major index of the first.
        std::uint64_t collisions = 0;
        std::uint64_t firstCollision = kNowhere;

        void merge(const MarkCounts& other);
    };

    /// `extents` are the whole array's.
    TileMarks(Rule rule, Extents extents) : rule_(rule), extents_(std::move(extents)) {}

    /// Notes where a row-major tile is missing, and puts zeros there, which convert without loss.
    void setAside(const Tensor& values);
    /// One byte for each value of that tile, 1 where it is missing; null if none is.
    [[nodiscard]] const std::uint8_t* flags() const { return tileHasMissing_ ? flags_.data() : nullptr; }
    /// Marks those places in the row-major results, whose axis `i` is axis `order[i]` of the tile at `box`.
    void restore(const Box& box, const Tensor& results, const Axes& order);

    [[nodiscard]] const MarkCounts& tally() const { return tally_; }

private:
    Rule rule_;
    Extents extents_;
    std::vector<std::uint8_t> flags_;
    bool tileHasMissing_ = false;
    MarkCounts tally_;
};

/// How many elements of a row-major host tensor without gaps have these bits.
[[nodiscard]] std::uint64_t countMarked(const ConstTensor& values, std::uint64_t mark);

} // namespace h5prism::datasets
