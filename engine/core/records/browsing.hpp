#pragma once

// What browsing a file yields, as plain data. Names and texts are the file's bytes, which need not be
// UTF-8 or printable.

#include "engine/core/file_version.hpp"
#include "engine/core/records/object_info.hpp"
#include "engine/core/selection.hpp"
#include "engine/core/source.hpp"
#include "engine/core/status.hpp"
#include "engine/core/type_tree.hpp"

#include <limits>

namespace h5prism {

enum class CellKind : std::uint8_t {
    Text,    ///< Strings, enum names, hex, references, lists.
    Number,  ///< A real number: "1.5", "nan".
    Complex, ///< "1-2.5j"
    Missing, ///< The file marks it as missing. The text is empty.
    Hole,    ///< It could not be read. The text is empty.
};

/// One value as text.
struct Cell {
    std::string text;
    CellKind kind = CellKind::Text;
    /// The text is only the start of the value, and ends with "...".
    bool cut = false;
    /// Where a reference leads, or the first of those in the value.
    std::optional<Source> target{};
};

/// A child of a group, or a field of a compound.
struct Entry {
    /// Relative to what was listed: append it to that path, after a '/'.
    std::string name;
    /// The kind of the link's target, or Link if it has none. Without `detailed`, it may be Unknown.
    ObjectKind kind = ObjectKind::Unknown;
    LinkKind link = LinkKind::Hard;
    /// Whether the members below are filled in.
    bool detailed = false;

    std::string target; ///< Where a soft or external link leads: "/path" or "file.h5::/path".
    /// If the link leads back to a group above it, this is that group's path.
    std::string cycle;
    std::string problem; ///< Why it does not open.
    /// A dataset's own axes; a field also has those of its array type. Empty for a null dataspace.
    std::optional<Extents> shape;
    std::string type;
    std::uint64_t childCount = 0; ///< Links, or fields.
    std::uint64_t attributeCount = 0;
    /// The value of a dataset with one element, if ListOptions::withValues is set.
    std::optional<Cell> value;
    /// The kind of its elements. A compound that is a complex number is no struct.
    bool isText = false;
    bool isStruct = false;
};

struct ListOptions {
    /// The page of the listing to give.
    std::uint64_t first = 0;
    std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
    /// Opens each child, at about 40 microseconds apiece. Without it, names come a hundred times
    /// faster, and the kinds of nearly all hard links with them.
    bool detailed = true;
    /// Also counts each child's attributes, and reads the datasets that have one element.
    bool withValues = false;
};

struct Listing {
    std::vector<Entry> entries;
    /// The number of entries on all pages together.
    std::uint64_t total = 0;
};

/// A block of a two-dimensional view of a source. A struct takes one column for each of its fields,
/// nested ones and the items of short arrays included.
struct TableWindow {
    /// An index for each axis of the source; those of the two axes below do not count. Empty is all 0.
    Coordinates at;
    /// Without an axis there is one row, or one element in a row.
    std::optional<std::size_t> rowAxis;
    std::optional<std::size_t> columnAxis;
    /// The rows and columns to read. They are clipped to the table, and may span at most a million cells.
    std::uint64_t firstRow = 0;
    std::uint64_t rows = 0;
    std::uint64_t firstColumn = 0;
    std::uint64_t columns = 0;
    /// Longer texts are cut.
    std::uint64_t textBytes = 1024;
};

/// The part of a struct that a column of a table shows.
struct ColumnField {
    std::string name; ///< "dmrs/type" or "weights[2]".
    /// For a numeric field, what to append to the dataset's path to name it, such as "/weights".
    std::string path{};
    /// An index for each axis that the arrays on that path add.
    Coordinates item{};
};

/// Why some cells of a table could not be read.
struct TableProblem {
    Status status = Status::ReadFailed;
    std::string message;
    Remedy remedy = Remedy::None;

    bool operator==(const TableProblem&) const = default;
};

struct TablePage {
    std::uint64_t totalRows = 0;
    std::uint64_t totalColumns = 0;
    std::uint64_t firstRow = 0;
    std::uint64_t firstColumn = 0;
    std::uint64_t rows = 0;
    /// One for each column of this page: "7", "dmrs/type", "weights[2]", "7/energy" or "value".
    std::vector<std::string> columnNames;
    std::vector<Cell> cells; ///< Row by row.
    std::vector<TableProblem> problems;
    /// One for each column of this page if the elements are structs; otherwise none.
    std::vector<ColumnField> columnFields;
    /// If the rows were filtered or sorted: the index that each row of this page had before.
    std::vector<std::uint64_t> rowIndices;
};

/// An element, or a member or item of one.
struct ValueNode {
    std::string name; ///< "energy" or "[3]".
    std::string type;
    /// In bytes, from the start of the element; empty within variable-length data.
    std::optional<std::uint64_t> offset;
    Cell value;
    /// Members or items. Of a long list only the first are here.
    std::vector<ValueNode> children;
    bool isList = false; ///< The children are items.
};

struct AttributeInfo {
    std::string name;
    std::string type;
    std::optional<Extents> shape; ///< Empty for a null dataspace.
    /// The whole value, up to 1 MiB. A single string stands as it is, and anything else as in "[1, 2]".
    Cell value;
    /// Each element in row-major order, up to 1,024 of them; none if there is only one.
    std::vector<Cell> elements;
    /// Where its references lead, up to 1,024 of them.
    std::vector<Source> targets;
    std::string problem; ///< Why it could not be read.
    bool isText = false; ///< Its elements are strings.
};

struct FilterInfo {
    int id = 0;
    std::string name;
    std::vector<unsigned> parameters;
    bool available = true;
};

struct StorageInfo {
    std::string layout; ///< "contiguous", "compact", "chunked", "virtual" or "external".
    Extents chunk;
    /// The most that each axis may grow to; empty for no limit.
    std::vector<std::optional<std::uint64_t>> maxExtents;
    std::vector<FilterInfo> filters;
    /// The sizes are doubles, since a dataset may declare more than 2^64 bytes.
    double logicalBytes = 0;
    double storedBytes = 0;
    /// The compression ratio of the chunks that are written; empty without filters.
    std::optional<double> ratio;
    std::string fillValue; ///< Empty unless the writer chose one.
    std::vector<DataSource> sources;
};

/// Where the elements along an axis begin and end, from NeXus bin edges or CF bounds.
struct Bins {
    /// Each has one number for each index along the axis, and is sliced as the axis is.
    Source starts;
    Source ends;
    /// The dataset that holds them: one edge more than there are bins, or two bounds for each.
    std::string path;
    bool areEdges = false;
};

/// What the file says about one axis, through dimension scales and labels or NeXus axes.
struct AxisInfo {
    std::string label; ///< The text to show: long_name, or else `name`.
    std::string units;
    /// One number for each index along the axis, sliced as the axis is. Bin edges are not a scale.
    std::optional<Source> scale{};
    /// The dimension's name in the file, such as "lat". A netCDF dimension has one even without a scale.
    std::string name{};
    std::optional<Bins> bins{};
    /// The uncertainties of `scale`, sliced in the same way.
    std::optional<Source> errors{};
    /// Set only if `units` count from a date: CF's name of the calendar, "standard" by default.
    std::string calendar{};
    /// With a calendar: the dates at the axis's two ends, such as "2023-01-05 12:00".
    std::string firstDate{};
    std::string lastDate{};
    /// Larger values lie lower, as with pressure and depth.
    bool positiveDown = false;
};

/// A NeXus auxiliary signal, which is plotted with the main one. It has the same shape and slice.
struct AuxiliarySignal {
    std::string label;
    std::string units;
    Source source;
    std::optional<Source> errors;
};

/// What the file says its values mean.
struct Meaning {
    std::string label; ///< long_name or the like.
    std::string units;
    /// Set only if `units` count from a date, as in AxisInfo.
    std::string calendar;
    /// One for each of ObjectInfo::extents.
    std::vector<AxisInfo> axes;
    /// The signal that a NeXus file or group names as its default plot.
    std::optional<Source> defaultPlot;
    /// A NeXus signal, which is meant to be plotted.
    bool isSignal = false;
    /// The values' uncertainties, with the same shape and slice.
    std::optional<Source> errors;
    std::vector<AuxiliarySignal> auxiliary;
    bool isImage = false;
    /// The axis that holds red, green, blue and perhaps alpha.
    std::optional<std::size_t> colourAxis;
    std::string matlabClass;
    /// The stored numbers are MATLAB's handle of an object, and are shown only if the source is raw.
    bool isMatlabObject = false;
    /// The text of a MATLAB or netCDF character array, with a line for each string.
    std::optional<Cell> text;
};

/// The facts that the window shows in its own way.
enum class FactKind : std::uint8_t { Plain, Shape, Slice, Maximum, Chunks, Axis, DefaultPlot, Problem };

struct Fact {
    std::string label;
    std::string value;
    FactKind kind = FactKind::Plain;
    std::size_t axis = 0; ///< The one that a fact of the kind Axis is about.
};

struct ObjectInfo {
    /// The source as it was given, but without its slice.
    Source source;
    /// Where the object really is, once links are followed.
    Source location;
    FileVersion version; ///< The version of the file that holds `location`.
    ObjectKind kind = ObjectKind::Unknown;
    std::uint64_t childCount = 0;

    /// The type of an element or a field, or a committed datatype itself.
    std::optional<TypeNode> type;
    /// The dataset's axes, then those of array types; a null dataspace has one, of extent 0.
    Extents fullExtents;
    /// The source's slice of `fullExtents`, and the extents that remain, which views and operations see.
    Selection selection;
    Extents extents;
    bool isNull = false;
    /// The type that operations see, after unpacking; empty unless the values are numbers.
    std::optional<DType> dtype;
    /// It has netCDF's or MATLAB's attributes, so Source::raw changes what is shown.
    bool isEncoded = false;
    /// What was done to the values, such as scaling.
    std::vector<std::string> notes;
    std::optional<StorageInfo> storage;
    Meaning meaning;
    std::vector<AttributeInfo> attributes;

    /// Everything above but the attributes, as text to show in this order: "Shape", "4 x 14 x 3276".
    std::vector<Fact> facts;
};

struct ExportOptions {
    /// Allows replacing a file that is there.
    bool replace = false;
    /// Axis i of the output is axis permute[i] of the source. Empty keeps the order.
    std::vector<std::int64_t> permute{};
};

/// "4 x 14", "scalar", "0 x 3 (empty)" or "null".
[[nodiscard]] inline std::string formatShape(const std::optional<Extents>& shape) {
    if (!shape) return "null";
    for (const std::uint64_t extent : *shape) {
        if (extent == 0) return formatExtents(*shape) + " (empty)";
    }
    return formatExtents(*shape);
}

} // namespace h5prism
