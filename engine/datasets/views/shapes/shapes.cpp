#include "engine/datasets/views/shapes/shapes.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/datasets/browse/export_formats.hpp"
#include "engine/datasets/browse/export_writer.hpp"
#include "engine/datasets/views/coordinate_columns.hpp"
#include "engine/datasets/views/shapes/tallies.hpp"
#include "engine/hdf5/write/replacement.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <filesystem>

namespace h5prism::datasets {
namespace {

struct Measured {
    ShapeTallies tallies;
    std::vector<double> means{};
};

Measured measure(const stream::Array& source, ShapeQuery query, bool withSpread, const Job& job) {
    const auto tally = [&] {
        return CutValues(source, query.cut, job).exactlyIfItFits([&](const CutValues& values) {
            return tallyShape(values, query, withSpread, job);
        });
    };
    Measured found{tally()};
    for (const ShapeTally& point : found.tallies.points) found.means.push_back(point.statistics().mean);
    if (CutValues(source, query.cut, job).part() != ComplexPart::Phase) return found;

    // Angles wrap around, so they cannot be averaged.
    query.cut.part = ComplexPart::Real;
    const ShapeTallies real = tally();
    query.cut.part = ComplexPart::Imag;
    const ShapeTallies imaginary = tally();
    for (std::size_t i = 0; i < found.means.size(); ++i)
        found.means[i] = std::atan2(imaginary.points[i].statistics().mean, real.points[i].statistics().mean);
    return found;
}

/// Lines of text with a separator between their cells.
class TextTable {
public:
    explicit TextTable(char separator) : separator_(separator) {}

    void addNames(const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            appendCsvText(text_, name);
            text_ += separator_;
        }
    }
    /// NaN stands for a value that is missing, whose cell is empty.
    void addNumbers(std::initializer_list<double> numbers) {
        for (const double number : numbers) {
            if (!std::isnan(number)) fmt::format_to(std::back_inserter(text_), "{}", number);
            text_ += separator_;
        }
    }
    /// In the column's own type, as a double would lose the last digits of a time in nanoseconds.
    void addElement(const ShownValues& column, const std::byte* element) {
        if (!isMarked(column.missing(), element, byteSize(column.dtype())))
            text_ += formatNumber(column.dtype(), element);
        text_ += separator_;
    }
    void endRow() { text_.back() = '\n'; }
    [[nodiscard]] std::string text() && { return std::move(text_); }

private:
    char separator_;
    std::string text_;
};

/// "z (mm)". The name of a column of dates has its unit already.
std::string withUnit(const std::string& name, const std::string& unit) {
    const std::string ending = " (" + unit + ")";
    return unit.empty() || name.ends_with(ending) ? name : name + ending;
}

void tabulateProfile(TextTable& table, const Measured& found, const ShapeQuery& query,
                     const ShapeLabels& labels) {
    const bool isLine = query.shape.kind == ShapeKind::Line;
    table.addNames({withUnit(isLine ? "distance" : "radius", labels.distanceUnit), "mean"});
    if (!isLine) table.addNames({"count"});
    table.endRow();
    for (std::size_t i = 0; i < found.means.size(); ++i) {
        table.addNumbers({static_cast<double>(i) * found.tallies.step, found.means[i]});
        if (!isLine) table.addNumbers({found.tallies.points[i].weight});
        table.endRow();
    }
}

void tabulateRegion(TextTable& table, const Measured& found, const stream::Array& source,
                    const ShapeQuery& query, const Job& job) {
    Axes stack = query.cut.axes();
    std::erase_if(stack, [&](std::size_t axis) { return axis == query.axes[0] || axis == query.axes[1]; });
    AxisLabels along;
    if (!stack.empty()) {
        Selection line(query.cut.selection.size(), Range::index(0));
        line[stack[0]] = query.cut.selection[stack[0]];
        along = labelsOf(source.sliced(line), job).axes.at(0);
        table.addNames({"index"});
    }
    const std::vector<ShownValues> columns = coordinateColumns(along, found.means.size(), job);
    std::vector<std::vector<std::byte>> coordinates;
    for (const ShownValues& column : columns) {
        table.addNames({withUnit(column.name(), along.units)});
        const std::size_t bytes = byteSize(column.dtype());
        column.read(wholeBox(column.extents()), coordinates.emplace_back(found.means.size() * bytes).data(),
                    {static_cast<std::int64_t>(bytes)});
    }
    table.addNames({"mean", "std", "min", "max", "sum", "count"});
    table.endRow();
    for (std::size_t i = 0; i < found.means.size(); ++i) {
        const ShapeStatistics slice = found.tallies.points[i].statistics();
        if (!stack.empty()) table.addNumbers({static_cast<double>(query.cut.selection[stack[0]].start + i)});
        for (std::size_t k = 0; k < columns.size(); ++k)
            table.addElement(columns[k], &coordinates[k][i * byteSize(columns[k].dtype())]);
        table.addNumbers(
            {found.means[i], slice.deviation, slice.least, slice.greatest, slice.sum, slice.count});
        table.endRow();
    }
}

} // namespace

ShapeValues measureShape(const stream::Array& source, const ShapeQuery& query, const Job& job) try {
    const bool isOneRegion = query.shape.isRegion() && query.cut.axes().size() == 2;
    Measured found = measure(source, query, isOneRegion, job);
    ShapeValues values{std::move(found.means), found.tallies.step};
    if (isOneRegion) {
        values.statistics = found.tallies.points[0].statistics();
        values.statistics.mean = values.means[0];
    }
    if (!found.tallies.holes.empty()) values.problem = found.tallies.holes[0].reason;
    return values;
} catch (const Error& error) {
    // The image must stay in sight, so that the shape can be made smaller.
    if (error.status() != Status::LimitExceeded) throw;
    return {.problem = error.what()};
}

ExportedDrawing exportShape(const stream::Array& source, const ShapeQuery& query, const ShapeLabels& labels,
                            const std::string& file, const Job& job) {
    if (!file.empty() && strcasecmp(std::filesystem::path(file).extension().c_str(), ".csv") != 0)
        throw Error(Status::InvalidArgument, "'" + file + "' does not end in .csv");
    if (!file.empty()) requireNotExported(file, query.cut.source, source.origin().files);
    const Measured found = measure(source, query, true, job);
    if (!found.tallies.holes.empty())
        throw Error(found.tallies.holes[0].status, found.tallies.holes[0].reason);
    TextTable table(file.empty() ? '\t' : ',');
    if (query.shape.isRegion()) tabulateRegion(table, found, source, query, job.quiet());
    else tabulateProfile(table, found, query, labels);
    if (file.empty()) return {.text = std::move(table).text()};
    hdf5::Replacement output(file);
    output.append(std::move(table).text());
    output.commit(job);
    return {.files = {file}};
}

} // namespace h5prism::datasets
