#pragma once

// Where pandas' HDFStore puts the columns of a DataFrame or a Series, in its fixed and its table format.

#include "engine/hdf5/objects/located.hpp"

namespace h5prism::hdf5 {

/// Columns of one type that are stored together.
struct PandasBlock {
    /// It has an axis of rows, and may have one of columns. A pickled block is one list of bytes instead.
    Located values;
    std::size_t rowAxis = 0;
    std::uint64_t width = 1;
    bool isPickled = false;
    /// pandas' word for the type, such as "bool" or "datetime64[us]". It may be empty.
    std::string dtype{};
    /// Set if the dates belong to a time zone: its name, if that is known. They are stored in UTC.
    std::optional<std::string> zone{};
    /// The text that stands for a missing one.
    std::optional<std::string> missingText{};
    /// Set if the values are codes: each is a row of this block, or -1 where a value is missing.
    std::shared_ptr<const PandasBlock> labels{};
    /// The codes are those of categories, whose order is theirs and not that of their labels.
    bool isCategory = false;

    /// A pickled block must be read for this.
    [[nodiscard]] std::uint64_t rows() const;
};

struct PandasColumn {
    std::string name; ///< No two are alike.
    std::size_t block = 0;
    std::uint64_t item = 0; ///< Its place among the block's columns.
};

struct PandasTable {
    std::string layout; ///< "pandas DataFrame, fixed format" and so on.
    std::uint64_t rows = 0;
    std::vector<PandasBlock> blocks{};
    /// The levels of the index come first.
    std::vector<PandasColumn> columns{};
    std::size_t indexLevels = 1;
    std::vector<std::string> notes{};
};

/// Empty unless pandas wrote the group, which `source` names. Throws if its parts do not fit together.
[[nodiscard]] std::optional<PandasTable> readPandasTable(const Source& source, const Object& group);

/// NumPy's name for dates or durations of this type, such as "datetime64[ns]". Empty for any other type.
[[nodiscard]] std::string numpyTimeType(std::string_view dtype);
/// The unit that dates or durations of this type count in, as CF spells it. Empty for any other type.
[[nodiscard]] std::string pandasUnits(std::string_view dtype);

/// A block that pandas pickled, as it does with text in the fixed format.
struct PickledTexts {
    /// In the row-major order of the block. Each is followed by a null character, and a missing one has no
    /// address.
    std::vector<std::string_view> texts;
    std::shared_ptr<const void> storage;
};

/// Comes from the cache if it is there. Throws Damaged.
[[nodiscard]] std::shared_ptr<const PickledTexts> readPickledTexts(const Located& block);

} // namespace h5prism::hdf5
