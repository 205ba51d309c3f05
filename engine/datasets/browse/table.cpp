#include "engine/datasets/browse/browse.hpp"

#include "engine/core/current_job.hpp"
#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/datasets/tables/records.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/stream/file_watch.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kReadBytes = 16 << 20;
constexpr std::size_t kListedProblems = 20;

/// A sparse dataset may have more bytes than 64 bits can count.
std::uint64_t bytesOfValues(const hdf5::Located& located) {
    double bytes = located.type->size;
    for (const std::uint64_t extent : located.space.extents) bytes *= static_cast<double>(extent);
    return static_cast<std::uint64_t>(std::min(bytes, 1e18));
}

/// Fills a page's cells, halving what fails until the holes are as small as they can be.
class PageFiller {
public:
    PageFiller(const ValueReader& reader, const TableWindow& window, TablePage& page, const Job& job)
        : reader_(reader),
          window_(window),
          page_(page),
          job_(job),
          text_(reader.owner(), std::min(window.textBytes, kMaxPageTextBytes), job),
          chunk_(reader.isComputed() ? Extents() : hdf5::chunkExtents(reader.located().dataset)) {}

    void fillPage(const Box& box) {
        if (reader_.isComputed()) return fill(box);
        if (!chunk_.empty()) hdf5::keepOpen(reader_.located().dataset, bytesOfValues(reader_.located()));
        gaps_ = hdf5::findGaps(reader_.located(), reader_.place(box));
        stream::FileWatch(reader_.located().dataset).during([&] { fill(box); });
    }

private:
    void fill(const Box& box) {
        job_.throwIfStopped();
        const std::uint64_t count = elementCount(box.extents);
        if (count > 1 && count > kReadBytes / reader_.bytesPerValue()) return halve(box);
        hdf5::Values values;
        try {
            values = reader_.read(box, job_);
        } catch (const Error& error) {
            return fillAround(box, error);
        }
        visit(box, [&](std::uint64_t index, const Coordinates& at) -> const std::byte* {
            for (const hdf5::Gap& gap : gaps_) {
                if (!gap.meets(reader_.located(), reader_.place({at, Extents(at.size(), 1)}))) continue;
                report({Status::MissingSource, gap.problem});
                return nullptr;
            }
            return values.at(index);
        });
    }

    void fillAround(const Box& box, const Error& error) {
        constexpr std::array kLocal{Status::ReadFailed, Status::Damaged, Status::MissingFilter,
                                    Status::MissingSource, Status::LimitExceeded};
        if (std::ranges::count(kLocal, error.status()) == 0) throw Error(error);
        const bool mayHitSingleElements =
            error.status() == Status::MissingSource || error.status() == Status::LimitExceeded;
        if (mayHitSingleElements && elementCount(box.extents) > 1) return halve(box);
        if (splitAtChunk(box)) return;
        report({error.status(), error.what(), error.remedy()});
        visit(box, [](std::uint64_t, const Coordinates&) -> const std::byte* { return nullptr; });
    }

    void split(Box box, std::size_t axis, std::uint64_t firstCount) {
        const std::uint64_t count = std::exchange(box.extents[axis], firstCount);
        fill(box);
        box.origin[axis] += firstCount;
        box.extents[axis] = count - firstCount;
        fill(box);
    }

    void halve(const Box& box) {
        const auto longest = std::ranges::max_element(box.extents);
        split(box, static_cast<std::size_t>(longest - box.extents.begin()), *longest / 2);
    }

    /// Splits the box at the border of a chunk. Returns false if it lies in one chunk.
    bool splitAtChunk(const Box& box) {
        const Selection placed = reader_.place(box);
        for (std::size_t stored = 0, axis = 0; stored < chunk_.size(); ++stored) {
            const Range& range = placed[stored];
            if (range.dropped) continue;
            const auto chunkAt = [&](std::uint64_t position) { return range.at(position) / chunk_[stored]; };
            if (chunkAt(0) != chunkAt(range.count - 1)) {
                std::uint64_t edge = range.count / 2;
                const std::uint64_t step = chunkAt(edge) == chunkAt(0) ? 1 : -1;
                while (chunkAt(edge) == chunkAt(edge - 1)) edge += step;
                split(box, axis, edge);
                return true;
            }
            ++axis;
        }
        return false;
    }

    /// Sets the cells of each element in the box. They become holes where `find` returns no bytes.
    void visit(const Box& box,
               const std::function<const std::byte*(std::uint64_t, const Coordinates&)>& find) {
        const std::uint64_t perElement = reader_.columns().size();
        const std::uint64_t width = page_.columnNames.size();
        Coordinates within(box.extents.size());
        Coordinates at = box.origin;
        std::uint64_t index = 0;
        do {
            job_.throwIfStopped();
            std::ranges::transform(box.origin, within, at.begin(), std::plus());
            const std::byte* const element = find(index++, at);
            const std::uint64_t row = (window_.rowAxis ? at[*window_.rowAxis] : 0) - page_.firstRow;
            const std::uint64_t first = (window_.columnAxis ? at[*window_.columnAxis] : 0) * perElement;
            const std::uint64_t end = std::min(first + perElement, page_.firstColumn + width);
            for (std::uint64_t column = std::max(first, page_.firstColumn); column < end; ++column) {
                Cell& cell = page_.cells[row * width + column - page_.firstColumn];
                cell = element != nullptr ? reader_.cell(text_, reader_.columns()[column - first], element)
                                          : Cell{.kind = CellKind::Hole};
                textBytes_ += cell.text.size();
            }
            if (textBytes_ > kMaxPageTextBytes) {
                throw Error(Status::LimitExceeded,
                            fmt::format("These cells of {} hold more than {} of text; export them instead",
                                        reader_.located().name(), formatBytes(kMaxPageTextBytes)));
            }
        } while (advance(within, box.extents));
    }

    void report(const TableProblem& problem) {
        std::vector<TableProblem>& problems = page_.problems;
        if (problems.size() == kListedProblems || std::ranges::count(problems, problem) != 0) return;
        problems.push_back(problem);
    }

    const ValueReader& reader_;
    const TableWindow& window_;
    TablePage& page_;
    const Job& job_;
    hdf5::ValueText text_;
    Extents chunk_;
    std::vector<hdf5::Gap> gaps_;
    std::uint64_t textBytes_ = 0;
};

} // namespace

TablePage readTable(const Source& source, const TableWindow& window, const Job& job) {
    const CurrentJob current(job);
    const ValueReader reader(source, ValueReader::Use::Pages);
    const Extents& extents = reader.extents();
    const auto extentOf = [&](const std::optional<std::size_t>& axis) -> std::uint64_t {
        if (axis && (*axis >= extents.size() || window.rowAxis == window.columnAxis)) {
            throw Error(Status::InvalidArgument,
                        fmt::format("{} has no free axis {}", reader.located().name(), *axis));
        }
        return axis ? extents[*axis] : 1;
    };
    const std::uint64_t perElement = reader.columns().size();
    TablePage page{extentOf(window.rowAxis), checkedProduct(extentOf(window.columnAxis), perElement)};
    if (std::ranges::count(extents, 0U) != 0) page.totalRows = 0;
    page.firstRow = std::min(window.firstRow, page.totalRows);
    page.firstColumn = std::min(window.firstColumn, page.totalColumns);
    page.rows = std::min(window.rows, page.totalRows - page.firstRow);
    const std::uint64_t width = std::min(window.columns, page.totalColumns - page.firstColumn);
    if (width > kMaxPageCells / std::max<std::uint64_t>(page.rows, 1)) {
        throw Error(Status::LimitExceeded,
                    fmt::format("{} x {} cells of {} are more than the limit of {}; export them instead",
                                page.rows, width, reader.located().name(), kMaxPageCells));
    }
    for (std::uint64_t column = 0; column < width; ++column) {
        page.columnNames.push_back(
            reader.columnName(page.firstColumn + column, window.columnAxis.has_value()));
        if (!reader.type().isStruct()) continue;
        const Column& field = reader.columns()[(page.firstColumn + column) % perElement];
        page.columnFields.push_back(field.type->dtype ? fieldOf(reader.type(), field)
                                                      : ColumnField{field.name});
    }
    page.cells.resize(page.rows * width);
    if (page.cells.empty()) return page;
    if (reader.records() && window.rowAxis == 0)
        page.rowIndices = reader.records()->indicesOf(page.firstRow, page.rows);

    Coordinates corner = window.at.empty() ? Coordinates(extents.size()) : window.at;
    if (corner.size() == extents.size()) {
        if (window.rowAxis) corner[*window.rowAxis] = page.firstRow;
        if (window.columnAxis) corner[*window.columnAxis] = page.firstColumn / perElement;
    }
    // This throws if the corner lies outside.
    static_cast<void>(reader.located().selectElement(corner));
    Box box{corner, Extents(corner.size(), 1)};
    if (window.rowAxis) box.extents[*window.rowAxis] = page.rows;
    if (window.columnAxis)
        box.extents[*window.columnAxis] = divideUp(page.firstColumn % perElement + width, perElement);
    PageFiller(reader, window, page, job).fillPage(box);
    return page;
}

ValueNode readElement(const Source& source, const Coordinates& at, const Job& job, bool wholeLists) {
    constexpr std::size_t kTextBytes = 1 << 20;
    const CurrentJob current(job);
    const ValueReader reader(source, ValueReader::Use::Pages);
    const hdf5::Values values = reader.watch(reader.located().selectElement(at)).during([&] {
        return reader.read({at, Extents(at.size(), 1)}, job);
    });
    const hdf5::ValueText text(reader.owner(), kTextBytes, job);
    ValueNode root = text.tree(reader.type(), values.first, wholeLists);
    root.name = at.empty() ? "value" : formatCoordinates(at);
    if (root.children.empty()) root.value = reader.cell(text, reader.columns().front(), values.first);
    return root;
}

} // namespace h5prism::datasets
