#include "engine/datasets/tables/query.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/query_text.hpp"
#include "engine/datasets/tables/row_sorter.hpp"
#include "engine/datasets/tables/table_columns.hpp"
#include "engine/datasets/tables/table_source.hpp"
#include "engine/stream/pass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace h5prism::datasets {
namespace {

/// The cache keeps only this many lists, since one that spilled to disk holds a file descriptor.
constexpr std::size_t kKeptLists = 32;

/// Orders numbers as unsigned integers. Both zeros have the same key.
template <class T>
std::uint64_t keyOfNumber(T value) {
    constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
    if constexpr (std::is_unsigned_v<T>) {
        return value;
    } else if constexpr (std::is_integral_v<T>) {
        return static_cast<std::uint64_t>(value) ^ kSign;
    } else {
        const auto bits = std::bit_cast<std::int64_t>(toDouble(value) + 0.0);
        return static_cast<std::uint64_t>(bits) ^ (static_cast<std::uint64_t>(bits >> 63) | kSign);
    }
}

/// Runs a query. It reads the columns that the query names once, in tiles and on all cores.
class Scan {
public:
    Scan(const Source& table, const RowQuery& query) : descending_(query.descending) {
        const TableColumns columns(table);
        rows_ = columns.records().extents[0];
        picked_.operation =
            fmt::format("rows {} {} {}", !query.filter.empty(), !query.sortColumn.empty(), descending_);
        if (!query.filter.empty()) plan_.inputs.push_back(keep_.emplace(columns.evaluate(query.filter)));
        if (!query.sortColumn.empty()) takeSortColumn(query.sortColumn, columns.named(query.sortColumn));
        picked_.inputs.insert(picked_.inputs.end(), plan_.inputs.begin(), plan_.inputs.end());
    }

    PickedRows run(const Job& job) && {
        const std::string key = keyOf(picked_.operation, picked_.inputs);
        if (!key.empty()) picked_.list = engine().cache().find<RowList>(key);
        if (picked_.list) return std::move(picked_);

        const std::uint64_t listBytes = job.hostBudget() / 16;
        const std::uint64_t sortBytes = job.hostBudget() / 4;
        const std::uint64_t needed =
            std::min(rows_, listBytes / 8) * 8 +
            (picked_.isSorted ? RowSorter::bytesFor(rows_, texts_ != nullptr, sortBytes) : 0);
        const auto list = std::make_shared<RowList>(rows_, listBytes);
        {
            const Reservation memory = engine().reserve(Device::cpu(), needed, needed, job);
            if (picked_.isSorted) sort(*list, sortBytes, job);
            else filter(*list, job);
        }
        const std::vector<FileVersion> files = filesOf(picked_.inputs);
        if (!key.empty())
            engine().cache().keep(key, list,
                                  {.bytes = list->heldBytes(), .files = files, .mostOfType = kKeptLists});
        picked_.list = list;
        return std::move(picked_);
    }

private:
    void takeSortColumn(const std::string& name, const Source& column) {
        picked_.isSorted = true;
        const std::shared_ptr<const Records> records = openRecords(column);
        const std::shared_ptr<const Records> codes = records->codes();
        const TypeNode& type = *records->type;
        if (!codes && type.isText()) {
            texts_ = records;
            picked_.inputs = texts_->inputs;
            picked_.operation += " texts " + texts_->operation;
            plan_.tiles = texts_->tiles();
            plan_.inOrder = texts_->isScattered;
        } else if (codes || (type.dtype && !isComplex(*type.dtype))) {
            plan_.inputs.push_back(
                (codes ? arrayOf(codes) : stream::Array::open(column)).withExactIntegers());
        } else {
            throw Error(Status::UnsupportedDatatype,
                        fmt::format("The column {} holds {} values, which cannot be sorted",
                                    quotedColumn(name), typeName(type)));
        }
    }

    /// Lists the tile's rows that are kept, counting its first as `from`.
    static void findKept(stream::PassTile& tile, std::uint64_t from, std::vector<std::uint64_t>& kept) {
        const std::uint64_t count = tile.box().extents[0];
        const auto* const flags = static_cast<const std::uint8_t*>(tile.read().data);
        kept.resize(static_cast<std::size_t>(std::count(flags, flags + count, 1)) + 1);
        std::uint64_t* next = kept.data();
        for (std::uint64_t at = 0; at < count; ++at) {
            *next = from + at;
            next += flags[at] == 1 ? 1 : 0;
        }
        kept.pop_back();
    }

    void filter(RowList& list, const Job& job) {
        plan_.partialBytes = keep_->tiles().tileExtents()[0] * sizeof(std::uint64_t);
        stream::Pass(job).fold<std::vector<std::uint64_t>>(
            plan_, [&](stream::PassTile& tile, auto& kept) { findKept(tile, tile.box().origin[0], kept); },
            [&](const auto& kept) { list.append(kept); });
    }

    void sort(RowList& list, std::uint64_t memory, const Job& job) {
        RowSorter sorter(rows_, texts_ != nullptr, descending_, memory, job);
        const std::uint64_t tileRows = (texts_ ? *plan_.tiles : plan_.inputs.back().tiles()).tileExtents()[0];
        plan_.partialBytes = tileRows * (sizeof(Keyed) + (texts_ ? texts_->bytesPerValue : 0));
        if (texts_) {
            plan_.progressBytes = checkedProduct(rows_, texts_->type->size);
            texts_->requireReadable();
        }
        std::vector<std::vector<std::uint64_t>> kept(availableThreads());
        const auto add = [&](stream::PassTile& tile, SortBatch& batch) {
            std::vector<std::uint64_t>& places = kept[tile.worker()];
            if (keep_) findKept(tile, 0, places);
            // Without a filter the places are 0, 1, 2 and so on, which later tiles reuse.
            while (!keep_ && places.size() < tile.box().extents[0]) places.push_back(places.size());
            const auto some = std::span(places).first(keep_ ? places.size() : tile.box().extents[0]);
            if (some.empty()) return;
            if (texts_) addTexts(tile.box(), some, batch, job);
            else addNumbers(tile, some, batch);
        };
        stream::Pass(job).fold<SortBatch>(plan_, add, [&](SortBatch& batch) {
            sorter.add(batch);
            batch.clear();
        });
        if (texts_) texts_->requireUnchanged();
        std::move(sorter).finish(list);
    }

    void addTexts(const Box& box, std::span<const std::uint64_t> places, SortBatch& batch,
                  const Job& job) const {
        const hdf5::Values values = texts_->read(box, job);
        for (const std::uint64_t at : places) {
            const auto text =
                textAt(*texts_, values.first + static_cast<std::int64_t>(at) * values.strides[0]);
            if (text) batch.addText(box.origin[0] + at, *text, descending_);
            else batch.missing.push_back(box.origin[0] + at);
        }
    }

    void addNumbers(stream::PassTile& tile, std::span<const std::uint64_t> places, SortBatch& batch) const {
        const ConstTensor numbers = tile.read(plan_.inputs.size() - 1);
        const MissingMark mark = plan_.inputs.back().missingMark();
        const std::uint64_t first = tile.box().origin[0];
        const std::uint64_t flip = descending_ ? UINT64_MAX : 0;
        batch.items.resize(places.size());
        Keyed* next = batch.items.data();
        visitDType(numbers.dtype(), [&]<class T>(TypeTag<T>) {
            if constexpr (std::is_arithmetic_v<T> || kIsSmallFloat<T>) {
                for (const std::uint64_t at : places) {
                    const T value = static_cast<const T*>(numbers.data)[at];
                    const bool isAbsent = std::is_integral_v<T> ? isMarked(mark, &value, sizeof value)
                                                                : std::isnan(toDouble(value));
                    if (isAbsent) batch.missing.push_back(first + at);
                    else *next++ = {keyOfNumber(value) ^ flip, first + at};
                }
            }
        });
        batch.items.resize(places.size() - batch.missing.size());
    }

    bool descending_;
    std::uint64_t rows_ = 0;
    std::optional<stream::Array> keep_;
    /// The column to sort by, if it holds text. A column of numbers is the plan's last input instead.
    std::shared_ptr<const Records> texts_;
    stream::TilePlan plan_;
    PickedRows picked_;
};

} // namespace

PickedRows pickRows(const Source& table, const RowQuery& query, const Job& job) {
    if (query.empty())
        throw Error(Status::InvalidExpression, "[where] needs a condition, and [sort] needs a column");
    return Scan(table, query).run(job);
}

} // namespace h5prism::datasets
