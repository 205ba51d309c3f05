#pragma once

#include "engine/hdf5/conventions/conventions.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/hdf5/values/value_text.hpp"
#include "engine/stream/array.hpp"
#include "engine/stream/file_watch.hpp"

namespace h5prism::datasets {

/// A value that has a column of its own: the element itself, or a field or item in it.
struct Column {
    std::string name; ///< Empty for the element itself.
    const TypeNode* type = nullptr;
    std::uint64_t offset = 0;
};

class Records;

/// The columns that a value of this type takes. They point into it.
[[nodiscard]] std::vector<Column> columnsOf(const TypeNode& type);
/// How a source names one of those.
[[nodiscard]] ColumnField fieldOf(const TypeNode& element, const Column& column);

/// Integers that are shown as truth values.
[[nodiscard]] TypeNode booleanType(DType dtype);
/// Just enough of a type tree for numbers in the host's layout.
[[nodiscard]] TypeNode hostType(DType dtype);

/// Reads a source of any type as the user is to see it, for tables and exports.
class ValueReader {
public:
    /// Values that are shown as text keep digits and names that they would lose as plain numbers.
    enum class Use { Pages, AllAsText, AllAsNumbers };

    ValueReader(const Source& source, Use use);

    /// Of a computed source it has only the name, the extents and the selection.
    [[nodiscard]] const hdf5::Located& located() const { return located_; }
    /// The source is no dataset, but an expression or the like.
    [[nodiscard]] bool isComputed() const { return located_.dataset.file == nullptr; }
    /// Empty unless the values are read as an Array.
    [[nodiscard]] const std::optional<stream::Array>& numbers() const { return numbers_; }
    /// Null unless they are read as Records: those of a pandas table or a query, say.
    [[nodiscard]] const std::shared_ptr<const Records>& records() const { return records_; }
    /// References among the values lead into this object's file.
    [[nodiscard]] const hdf5::Object& owner() const;
    [[nodiscard]] std::vector<FileVersion> files() const;
    /// Watches the files that hold a selection of `located().extents`. Computed values are watched as they
    /// are read.
    [[nodiscard]] stream::FileWatch watch(const Selection& selection) const {
        return isComputed() ? stream::FileWatch() : stream::FileWatch(located_, selection);
    }
    /// The type of the values that `read` gives.
    [[nodiscard]] const TypeNode& type() const { return *type_; }
    [[nodiscard]] const Extents& extents() const { return extents_; }
    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
    /// The name of a table's column, where each element along a row takes `columns()`.
    [[nodiscard]] std::string columnName(std::uint64_t column, bool hasColumnAxis) const;
    /// Whether the values are read as an Array, and not through libhdf5.
    [[nodiscard]] bool isStreamed() const { return numbers_.has_value(); }
    /// Whether they are MATLAB's logical values.
    [[nodiscard]] bool isLogical() const { return matlab_ == hdf5::MatlabKind::Logical; }
    [[nodiscard]] std::vector<std::string> notes() const;

    /// What a box of `extents()` takes of `located().extents`.
    [[nodiscard]] Selection place(const Box& box) const {
        return compose(located_.selection, selectBox(box));
    }
    /// The memory that reading takes for each value.
    [[nodiscard]] std::uint64_t bytesPerValue() const;
    /// The caller must check for missing sources first.
    [[nodiscard]] hdf5::Values read(const Box& box, const Job& job) const;
    /// `element` is one of the values that `read` gave.
    [[nodiscard]] Cell cell(const hdf5::ValueText& text, const Column& column,
                            const std::byte* element) const;

private:
    void openDataset(const Source& source, Use use);

    std::shared_ptr<const Records> records_;
    hdf5::Located located_;
    Extents extents_;
    /// Set if the values are read as an Array, which unpacks them and uses all cores.
    std::optional<stream::Array> numbers_;
    std::shared_ptr<const TypeNode> type_;
    std::vector<Column> columns_;
    hdf5::Packing packing_;
    hdf5::MatlabKind matlab_ = hdf5::MatlabKind::Plain;
};

} // namespace h5prism::datasets
