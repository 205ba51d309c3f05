#include "engine/datasets/views/sheet.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace h5prism::datasets {
namespace {

/// These tiles are large, so that a transposed source is not read many times over.
constexpr std::uint64_t kTileBytes = 128 << 20;
constexpr std::uint64_t kMaxColumns = 1 << 12;

/// Which of the values' own axes a curve runs along.
std::size_t pointAxisOf(const ShownValues& values, std::size_t curveAxis) {
    const Axes axes = reordered(values.cut().axes(), values.order());
    const auto found = std::ranges::find(axes, curveAxis);
    if (axes.size() == 1) return 0;
    if (axes.size() == 2 && found != axes.end()) return static_cast<std::size_t>(found - axes.begin());
    throw Error(Status::InvalidArgument,
                fmt::format("{} has no curves along axis {}", values.name(), curveAxis));
}

std::uint64_t firstIndexOf(const ShownValues& values, std::size_t ownAxis) {
    return values.cut().bounds().origin[values.order()[ownAxis]];
}

} // namespace

Sheet Sheet::ofArray(const ShownValues& values) {
    Sheet sheet;
    sheet.extents_ = values.extents();
    sheet.addColumns(values, {});
    return sheet;
}

Sheet Sheet::ofTable(std::span<const ShownValues> columns, std::optional<std::size_t> curveAxis, bool hasX) {
    Sheet sheet;
    sheet.isTable_ = true;
    const ShownValues& model = columns[hasX ? 1 : 0];
    const std::size_t pointAxis = curveAxis ? pointAxisOf(model, *curveAxis) : 0;
    sheet.extents_ = curveAxis ? Extents{model.extents()[pointAxis]} : model.extents();
    if (!hasX) {
        sheet.firstIndex_ = firstIndexOf(model, pointAxis);
        sheet.addField("index", DType::Int64, {});
    }
    for (const ShownValues& values : columns) sheet.addColumns(values, curveAxis);
    return sheet;
}

void Sheet::addField(std::string name, DType dtype, const MissingMark& missing) {
    if (fields_.size() == kMaxColumns)
        throw Error(Status::LimitExceeded,
                    fmt::format("A table of curves cannot have over {} columns", kMaxColumns));
    // NumPy refuses two fields of one name.
    while (std::ranges::count(fields_, name, &Field::name) != 0) name += '_';
    fields_.push_back({std::move(name), dtype, missing, record_.size});
    record_.size += byteSize(dtype);
}

void Sheet::addColumns(const ShownValues& values, std::optional<std::size_t> curveAxis) {
    Extents extents = values.extents();
    if (!curveAxis || (pointAxisOf(values, *curveAxis) == 0 && extents.size() == 1)) {
        requireSameExtents(extents_, extents, values.name());
        supplies_.push_back({&values, {}, record_.size});
        return addField(values.name(), values.dtype(), values.missing());
    }
    const std::size_t laneAxis = 1 - pointAxisOf(values, *curveAxis);
    requireSameExtents(extents_, {extents[1 - laneAxis]}, values.name());
    supplies_.push_back({&values, laneAxis, record_.size});
    for (std::uint64_t lane = 0; lane < extents[laneAxis]; ++lane)
        addField(fmt::format("{}[{}]", values.name(), firstIndexOf(values, laneAxis) + lane), values.dtype(),
                 values.missing());
}

ExportFormat Sheet::textFormat(char separator) const {
    ExportFormat format;
    for (std::size_t i = 0; isTable_ && i < fields_.size(); ++i) {
        appendCsvText(format.header, fields_[i].name);
        format.header += i + 1 == fields_.size() ? '\n' : separator;
    }
    const std::uint64_t perRow = !isTable_ && extents_.size() > 1 ? extents_.back() : 1;
    format.append = [this, separator, perRow](std::string& row, const std::byte* record,
                                              std::uint64_t index) {
        for (const Field& field : fields_) {
            const std::byte* const value = record + field.offset;
            if (!isMarked(field.missing, value, byteSize(field.dtype)))
                row += formatNumber(field.dtype, value);
            else if (perRow * fields_.size() == 1) row += "\"\""; // Readers skip a blank line.
            row += separator;
        }
        if ((index + 1) % perRow == 0) row.back() = '\n';
    };
    return format;
}

ExportFormat Sheet::npyFormat() const {
    if (!isTable_) return {.header = npyHeader(npyTypeText(fields_[0].dtype), extents_), .isVerbatim = true};
    std::string fields;
    // fmt quotes and escapes a string as Python does.
    for (const Field& field : fields_)
        fields += fmt::format("({:?}, {}), ", field.name, npyTypeText(field.dtype));
    return {.header = npyHeader("[" + fields + "]", extents_), .isVerbatim = true};
}

void Sheet::fill(const Box& box, std::byte* records) const {
    for (std::uint64_t row = 0; firstIndex_ && row < box.extents[0]; ++row) {
        const std::uint64_t index = *firstIndex_ + box.origin[0] + row;
        std::memcpy(records + row * record_.size, &index, sizeof index);
    }
    for (const auto& [values, laneAxis, offset] : supplies_) {
        Box taken = box;
        Strides strides = hdf5::packedStrides(box.extents, record_.size);
        if (laneAxis) {
            const auto at = static_cast<std::ptrdiff_t>(*laneAxis);
            taken.origin.insert(taken.origin.begin() + at, 0);
            taken.extents.insert(taken.extents.begin() + at, values->extents()[*laneAxis]);
            strides.insert(strides.begin() + at, static_cast<std::int64_t>(byteSize(values->dtype())));
        }
        values->read(taken, records + offset, strides);
    }
}

void Sheet::forEachTile(const Job& job, const TileVisitor& write, const std::optional<Tiling>& chunks) const {
    if (size() == 0) return;
    const Job quiet = job.quiet();
    const stream::Pass pass(quiet);
    const std::uint64_t room = pass.valuesPerLoneTile(record_.size, kTileBytes);
    const stream::TilePlan plan{.tiles = chunks ? chunks->joinedInRows(room) : tileInRows(extents_, room),
                                .inOrder = true,
                                .scratchBytes = stream::bytesPerValue(record_.size)};
    HostBytes buffer;
    pass.forEachTile(plan, [&](const stream::PassTile& tile) {
        const Box& box = tile.box();
        std::byte* const records = buffer.reserve(elementCount(box.extents) * record_.size);
        fill(box, records);
        write(box, {.type = &record_,
                    .extents = box.extents,
                    .strides = hdf5::packedStrides(box.extents, record_.size),
                    .first = records});
    });
}

} // namespace h5prism::datasets
