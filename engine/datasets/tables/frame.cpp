#include "engine/datasets/tables/frame.hpp"

#include "engine/datasets/tables/frame_block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

namespace h5prism::datasets {
namespace {

using Form = FrameBlock::Form;

/// A row holds each block's values side by side, and the blocks one after another.
class FrameRecords final : public Records {
public:
    FrameRecords(const hdf5::GroupArray& place, std::optional<hdf5::PandasColumn> column, Form form)
        : place_(place), column_(std::move(column)) {
        const hdf5::PandasTable& table = *place.table;
        name = place.source.text() + (column_ ? '/' + column_->name : "");
        extents = {table.rows};
        owner = place.group;
        notes = table.notes;
        operation = fmt::format("pandas {} {} {} {}", place.group.address, static_cast<int>(form),
                                column_.has_value(), column_ ? column_->item : 0);
        if (column_) addBlock(table.blocks[column_->block], {column_->item, 1}, form);
        for (std::size_t at = 0; !column_ && at < table.blocks.size(); ++at)
            addBlock(table.blocks[at], {0, table.blocks[at].width}, form);
        rowsPerRead = roundUp(divideUp(kReadBytes, bytesPerValue), rowsPerRead);
        if (column_) describeColumn();
        else describeStruct();
    }

    [[nodiscard]] hdf5::Values read(const Box& box, const Job& job) const override {
        const auto made = std::make_shared<std::pair<HostBytes, FrameBlock::Storage>>();
        const auto rowBytes = static_cast<std::int64_t>(rowBytes_);
        std::byte* const first = made->first.reserve(box.extents[0] * rowBytes_);
        // A block is read a few rows at a time, so that it needs little memory of its own.
        for (std::uint64_t done = 0; done < box.extents[0]; done += rowsPerRead) {
            const Range rows{box.origin[0] + done, std::min(rowsPerRead, box.extents[0] - done)};
            for (std::size_t at = 0; at < blocks_.size(); ++at)
                blocks_[at].read(rows, first + done * rowBytes_ + offsets_[at], rowBytes, made->second, job);
        }
        return {owner, type.get(), box.extents, {rowBytes}, first, made};
    }

    [[nodiscard]] Cell cell(const hdf5::ValueText& text, const Column& column,
                            const std::byte* element) const override {
        const auto after = std::ranges::upper_bound(offsets_, column.offset);
        return blocks_[after - offsets_.begin() - 1].cell(text, element + column.offset);
    }

    [[nodiscard]] std::shared_ptr<const Records> codes() const override {
        if (!column_ || place_.source.raw || !place_.table->blocks[column_->block].isCategory) return nullptr;
        return std::make_shared<FrameRecords>(place_, column_, Form::Codes);
    }

private:
    static constexpr std::uint64_t kReadBytes = 512U << 10;

    void addBlock(const hdf5::PandasBlock& block, const Range& items, Form form) {
        const FrameBlock& added = blocks_.emplace_back(block, extents[0], items, form);
        offsets_.push_back(rowBytes_);
        rowBytes_ += items.count * added.type.size;
        bytesPerValue += items.count * (added.type.size + block.values.leaf.type->size);
        inputs.push_back(added.stored);
        if (!block.isPickled && extents[0] != 0)
            rowsPerRead = std::max(rowsPerRead, added.stored.chunks().tileExtents()[block.rowAxis]);
        const std::string zone = (block.labels ? *block.labels : block).zone.value_or("UTC");
        const std::string note = fmt::format("Dates are shown in UTC. pandas shows some of them in {}.",
                                             zone.empty() ? "a time zone" : zone);
        if (zone != "UTC" && form != Form::Stored && std::ranges::count(notes, note) == 0)
            notes.push_back(note);
    }

    void describeColumn() {
        const FrameBlock& block = blocks_.front();
        type = std::make_shared<TypeNode>(block.type);
        mark = block.mark;
        if (!block.isPlain) return;
        Selection selection = selectAll(block.stored.extents());
        if (selection.size() == 2)
            selection[1 - place_.table->blocks[column_->block].rowAxis] = Range::index(column_->item);
        numbers = block.stored.sliced(selection);
    }

    void describeStruct() {
        TypeNode row{.kind = TypeClass::Compound, .size = rowBytes_};
        for (const hdf5::PandasColumn& column : place_.table->columns) {
            TypeNode& field = row.children.emplace_back(blocks_[column.block].type);
            field.name = column.name;
            field.offset = offsets_[column.block] + column.item * field.size;
        }
        type = std::make_shared<TypeNode>(std::move(row));
    }

    hdf5::GroupArray place_;
    std::optional<hdf5::PandasColumn> column_;
    std::deque<FrameBlock> blocks_;
    std::vector<std::uint64_t> offsets_;
    std::uint64_t rowBytes_ = 0;
};

} // namespace

std::shared_ptr<const Records> frameRecords(const hdf5::GroupArray& place, const hdf5::PandasColumn* column) {
    return std::make_shared<FrameRecords>(place, column != nullptr ? std::optional(*column) : std::nullopt,
                                          place.source.raw ? Form::Stored : Form::Shown);
}

std::string unitsOf(const hdf5::PandasTable& table, const hdf5::PandasColumn& column) {
    const hdf5::PandasBlock& block = table.blocks[column.block];
    return hdf5::pandasUnits((block.labels ? *block.labels : block).dtype);
}

} // namespace h5prism::datasets
