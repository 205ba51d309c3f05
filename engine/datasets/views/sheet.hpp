#pragma once

#include "engine/datasets/browse/export_writer.hpp"
#include "engine/datasets/views/shown_values.hpp"

namespace h5prism::datasets {

/// What goes into one .csv or .npy file: an array of numbers, or a table with named columns.
class Sheet {
public:
    /// The values must outlive the sheet.
    [[nodiscard]] static Sheet ofArray(const ShownValues& values);
    /// A row for each index along `curveAxis`, or without it for each element. Unless `hasX` says that the
    /// first of `columns` holds the points' X, their indices come first.
    [[nodiscard]] static Sheet ofTable(std::span<const ShownValues> columns,
                                       std::optional<std::size_t> curveAxis, bool hasX);

    /// How many numbers it holds.
    [[nodiscard]] std::uint64_t size() const {
        return checkedProduct(elementCount(extents_), fields_.size());
    }
    [[nodiscard]] std::uint64_t bytes() const { return checkedProduct(elementCount(extents_), record_.size); }

    /// The last axis of an array runs along a row. The sheet must outlive the format.
    [[nodiscard]] ExportFormat textFormat(char separator) const;
    /// A table becomes a structured array.
    [[nodiscard]] ExportFormat npyFormat() const;
    using TileVisitor = std::function<void(const Box& box, const hdf5::Values& tile)>;
    /// Gives `write` all its records in order, a tile at a time. `box` is where they lie in the sheet, and is
    /// made of whole boxes of `chunks`, if there is one.
    void forEachTile(const Job& job, const TileVisitor& write,
                     const std::optional<Tiling>& chunks = {}) const;

private:
    /// One number of each record.
    struct Field {
        std::string name;
        DType dtype;
        MissingMark missing;
        std::uint64_t offset;
    };
    /// The values that fill one field, or one for each index along their axis `laneAxis`.
    struct Supply {
        const ShownValues* values;
        std::optional<std::size_t> laneAxis;
        std::uint64_t offset;
    };

    void addField(std::string name, DType dtype, const MissingMark& missing);
    void addColumns(const ShownValues& values, std::optional<std::size_t> curveAxis);
    void fill(const Box& box, std::byte* records) const;

    Extents extents_;
    bool isTable_ = false;
    /// If the first field holds indices: that of the first row.
    std::optional<std::uint64_t> firstIndex_;
    std::vector<Field> fields_;
    std::vector<Supply> supplies_;
    TypeNode record_; ///< Only its size is set.
};

} // namespace h5prism::datasets
