#pragma once

// What views ask for and get: never more than a screen can show.

#include "engine/core/device_id.hpp"
#include "engine/core/dtype.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/core/records/reduce_op.hpp"
#include "engine/core/selection.hpp"
#include "engine/core/source.hpp"
#include "engine/core/status.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace h5prism {

/// An axis of the source that is reduced away.
struct ReducedAxis {
    std::size_t axis = 0;
    ReduceOp op = ReduceOp::Sum;

    bool operator==(const ReducedAxis&) const = default;
};

/// The values a view shows. Its axes are those that are neither indexed nor folded, in the source's
/// order, and they keep the source's coordinates.
struct Cut {
    Source source;
    Selection selection;                  ///< Its steps are all 1.
    std::vector<ReducedAxis> folds{};     ///< Sorted by axis. The last axis is reduced first.
    ComplexPart part = ComplexPart::Real; ///< Real values are changed only by Abs.
    bool skipNan = false;
    /// Takes the part of each value before folding, as in "mean |x|". Otherwise it is taken of the folded
    /// values, as in "|mean|".
    bool partFirst = false;

    /// The source's axes that remain.
    [[nodiscard]] Axes axes() const;
    [[nodiscard]] Box bounds() const;
    /// What is shown of values that are complex or not: "x", "|x|", "mean |x|", "|sum|", "phase(max mean)".
    [[nodiscard]] std::string formula(bool complex) const;

    bool operator==(const Cut&) const = default;
};

/// What a cell shows where it stands for several elements. Nearest is the element in its middle.
enum class Merge : std::uint8_t { Mean, Max, Min, Nearest };

/// Asks for a box of a cut in about `pixels` cells along each axis, or fewer.
struct PictureQuery {
    Cut cut;
    Box box;
    Extents pixels;
    bool envelope = false; ///< Gives both the smallest and the largest value of each cell.
    bool total = false;
    Merge merge = Merge::Mean; ///< It is ignored for an envelope.

    bool operator==(const PictureQuery&) const = default;
};

/// Values that could not be read.
struct Hole {
    Box box;
    std::string reason;
    Status status = Status::ReadFailed;
};

/// A whole cut, folded to one number by its own operation.
struct Total {
    std::string text; ///< The number with every digit.
    double re = 0;
    double im = 0;
    double tolerance = 0; ///< How far rounding may have moved it; 0 if it is exact.

    [[nodiscard]] bool agreesWith(const Total& other) const;
};

/// The kinds of value in a cell, as bits. A cell with none has not been read.
enum CellMark : std::uint8_t {
    HasFinite = 1,
    HasNan = 2,
    HasPlusInfinity = 4,
    HasMinusInfinity = 8,
    HasMissing = 16,
};

/// The kind of a value that is not missing.
[[nodiscard]] CellMark markOf(double value);

/// A row-major grid of cells that each stand for `step` elements along each axis.
struct Picture {
    Box box;
    Extents step;
    DType dtype = DType::Float64;
    /// The elements themselves if the picture is exact. Otherwise a float64 for each cell: its finite values,
    /// merged, or a NaN or an infinity that it flags; in an envelope, its largest finite value.
    std::vector<std::uint8_t> values;
    std::vector<double> lows; ///< In an envelope that is not exact: the smallest finite values.
    /// CellMark bits for each cell. An exact picture has only HasMissing, and only if any could be.
    std::vector<std::uint8_t> marks;
    /// Some elements, spread evenly. It is empty if the picture is exact or an envelope.
    std::vector<double> sample;
    std::vector<Hole> holes;
    std::optional<Total> total;
    /// In an envelope that is not exact: what `values` and `lows` count from. See originBetween.
    double origin = 0;

    [[nodiscard]] bool isExact() const;
    [[nodiscard]] Extents cells() const;
    /// Whether a cell has no value left. What `values` holds for it then means nothing.
    [[nodiscard]] bool isMissing(std::size_t cell) const {
        return !marks.empty() && marks[cell] == HasMissing;
    }
    /// The elements that a cell stands for.
    [[nodiscard]] Box cellBox(const Coordinates& cell) const;
};

struct Pictures {
    std::vector<Picture> pictures; ///< One for each query; one that is still to come has no axes.
    std::vector<std::string> notes;
    /// These describe the pass that reduced the values, in this request or an earlier one. `bytes` is 0 if
    /// nothing was reduced.
    Device device;
    double seconds = 0;
    std::uint64_t bytes = 0;
};

/// One coordinate of a scatter plot.
struct ScatterAxis {
    Cut cut;
    bool logarithmic = false; ///< Positions, `low` and `high` are then decimal logarithms.
    /// What is visible. If these are equal, the range of the values is taken.
    double low = 0;
    double high = 0;
    std::uint64_t pixels = 1;
    /// The pixels are bins that the user chose. They span the values exactly, and count even a few points.
    bool isBinned = false;

    bool operator==(const ScatterAxis&) const = default;
};

struct Scatter {
    ScatterAxis x; ///< The axes that were asked for, with their ranges filled in.
    ScatterAxis y;
    std::uint64_t visible = 0;
    /// The visible points if they are few, in the order of their elements, and with no logarithm.
    std::vector<double> xs;
    std::vector<double> ys;
    std::vector<std::uint64_t> indices;
    /// Otherwise the points in each pixel, in rows of rising y.
    std::vector<std::uint64_t> counts;
    std::vector<Hole> holes;
};

/// How folded values compare with those of a plain loop.
struct Verdict {
    std::uint64_t compared = 0;
    std::uint64_t wrong = 0; ///< How many values are further off than rounding allows.
    double largestError = 0;
    double seconds = 0;
};

struct NamedCut {
    /// The name of its dataset, its file or its columns in the export.
    std::string name;
    Cut cut;
    /// Swaps the first two of the cut's axes.
    bool transposed = false;
};

/// What a view draws, to be exported: arrays, or curves that make the columns of one table.
struct Drawing {
    std::vector<NamedCut> cuts;
    /// For curves: the axis of the first cut's source that they run along. A cut with one more axis is a
    /// curve for each index of that.
    std::optional<std::size_t> curveAxis{};
    /// The first column of the table, with one value for each point. Without it, that holds their indices.
    std::optional<NamedCut> x{};
};

struct ExportedDrawing {
    std::vector<std::string> files;
    std::string text; ///< The tab-separated text, if no file was named.
    std::vector<std::string> notes;
};

/// A part of each element of a dense array, as the nearest double.
void widen(DType dtype, const void* elements, ComplexPart part, std::span<double> into);
/// The same less `origin`, which is taken off a 64-bit integer before that is rounded.
void widenFrom(long double origin, DType dtype, const void* elements, ComplexPart part,
               std::span<double> into);

/// 0, or a round number to count from if the values between these are so large and so close together that a
/// double would merge them, as it does times in nanoseconds.
[[nodiscard]] long double originBetween(double low, double high);

} // namespace h5prism
