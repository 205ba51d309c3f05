#pragma once

#include "engine/datasets/browse/value_reader.hpp"
#include "engine/datasets/tables/spill.hpp"

namespace h5prism::datasets {

/// Values of any type, whose first axis runs along a table's rows. They are to text and structs what an Array
/// is to numbers. Immutable, and usable from any thread.
class Records {
public:
    Records() = default;
    Records(const Records&) = delete;
    Records& operator=(const Records&) = delete;
    virtual ~Records() = default;

    /// The box is not empty. The values may have any strides.
    [[nodiscard]] virtual hdf5::Values read(const Box& box, const Job& job) const = 0;
    /// `element` is one of the values that `read` gave, and `column` a part of `type`.
    [[nodiscard]] virtual Cell cell(const hdf5::ValueText& text, const Column& column,
                                    const std::byte* element) const;
    /// For categories: their codes, as an enum whose members are the labels. Otherwise null.
    [[nodiscard]] virtual std::shared_ptr<const Records> codes() const { return nullptr; }
    /// For rows that were filtered or sorted: the indices that these had before. Otherwise none.
    [[nodiscard]] virtual std::vector<std::uint64_t> indicesOf(std::uint64_t first,
                                                               std::uint64_t count) const;

    /// Throws now what reading would throw for a file that is missing or not allowed.
    void requireReadable() const;
    void requireUnchanged() const;
    /// Boxes of whole rows that are cheap to read.
    [[nodiscard]] Tiling tiles() const;

    std::string name; ///< For messages.
    std::shared_ptr<const TypeNode> type;
    Extents extents;
    /// The number that stands for a missing value, or for a VariableString the address.
    MissingMark mark;
    /// The same values as an array, if they are plain numbers.
    std::optional<stream::Array> numbers;
    /// References among the values lead into this object's file.
    hdf5::Object owner;
    std::vector<std::string> notes;

    /// The stored arrays that the values come from, and how they are made from those. Together they are the
    /// key in the cache.
    std::vector<stream::Array> inputs;
    std::string operation;
    /// Reading is quickest in runs of this many rows that start at a multiple of this number.
    std::uint64_t rowsPerRead = 1;
    /// The memory that reading takes for each value.
    std::uint64_t bytesPerValue = 1;
    /// Whether the rows come from all over the table. A read then uses all cores, and takes about as long for
    /// a few rows as for many.
    bool isScattered = false;
};

[[nodiscard]] std::shared_ptr<const Records> recordsOf(const stream::Array& array);
/// The source must lie in a dataset.
[[nodiscard]] std::shared_ptr<const Records> storedRecords(const Source& source);
/// Throws UnsupportedDatatype unless the values are numbers.
[[nodiscard]] stream::Array arrayOf(const std::shared_ptr<const Records>& records);

/// The rows that a filter keeps, in their new order.
struct PickedRows {
    std::shared_ptr<const RowList> list;
    bool isSorted = false;
    /// The columns and the query that the rows were picked by, as in Records.
    std::vector<stream::Array> inputs{};
    std::string operation{};
    std::string name{}; ///< For messages.
};

/// Takes the listed rows, or all rows if there is no list, and then applies the selection to them.
[[nodiscard]] std::shared_ptr<const Records> picked(std::shared_ptr<const Records> all,
                                                    const PickedRows& rows, Selection selection);

/// The cache's key for an operation on some inputs. It is empty if one of them may not be cached.
[[nodiscard]] std::string keyOf(const std::string& operation, const std::vector<stream::Array>& inputs);
[[nodiscard]] std::vector<FileVersion> filesOf(const std::vector<stream::Array>& inputs);

/// Converts row-major integers of any type to 64 bits. A negative number wraps around to a very large one.
void widenIntegers(const ConstTensor& integers, std::uint64_t* into);
/// The bytes of a String or a VariableString. It is empty for a missing text, whose address is the mark.
[[nodiscard]] std::optional<std::string_view> textAt(const Records& records, const std::byte* element);

} // namespace h5prism::datasets
