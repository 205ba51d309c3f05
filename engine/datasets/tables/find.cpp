#include "engine/datasets/tables/find.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/datasets/tables/records.hpp"
#include "engine/datasets/tables/table_source.hpp"
#include "engine/hdf5/values/pack_numbers.hpp"
#include "engine/stream/pass.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace h5prism::datasets {
namespace {

/// A row, and a column.
using Place = std::pair<std::uint64_t, std::uint64_t>;

char lowerCase(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
}

/// What is looked for, as text and as a number.
class Wanted {
public:
    explicit Wanted(const std::string& value) : typed_(value), lower_(value) {
        std::ranges::transform(value, lower_.begin(), lowerCase);
        char* end = nullptr;
        const long double number = std::strtold(typed_.c_str(), &end);
        if (*end == '\0') number_ = number;
    }

    /// Sets a flag for each value, in row-major order, that matches in this column. Missing values may match
    /// too.
    void mark(const Records& records, const hdf5::ValueText& text, const Column& column,
              const hdf5::Values& values, std::vector<std::uint8_t>& flags) const {
        const TypeNode& type = *column.type;
        flags.assign(values.size(), 0);
        if (type.kind == TypeClass::Integer || type.kind == TypeClass::Float) {
            if (number_ && type.dtype) markNumbers(column, values, flags.data());
            return;
        }
        // A few digits would be found in nearly every date.
        if (type.kind == TypeClass::Time && number_) return;
        std::uint8_t* flag = flags.data();
        for (std::int64_t row = 0; std::cmp_less(row, values.extents[0]); ++row) {
            for (std::int64_t at = 0; std::cmp_less(at, values.extents[1]); ++at) {
                const std::byte* const element =
                    values.first + row * values.strides[0] + at * values.strides[1];
                *flag++ = type.isText() ? isIn(hdf5::stringAt(type, element + column.offset))
                                        : isIn(records.cell(text, column, element).text);
            }
        }
    }

private:
    [[nodiscard]] bool isIn(std::string_view text) const {
        return !std::ranges::search(text, lower_, {}, lowerCase).empty();
    }

    void markNumbers(const Column& column, const hdf5::Values& values, std::uint8_t* flags) const {
        HostTensor numbers(*column.type->dtype, values.extents);
        hdf5::packNumbers(*column.type, values.first + column.offset, values.strides, values.extents,
                          static_cast<std::byte*>(numbers.view().data),
                          hdf5::packedStrides(values.extents, byteSize(numbers.dtype())));
        const long double number = *number_;
        visitDType(numbers.dtype(), [&]<class T>(TypeTag<T>) {
            if constexpr (std::is_integral_v<T>) {
                if (number != std::floor(number) || number < std::numeric_limits<T>::min() ||
                    number > std::numeric_limits<T>::max())
                    return;
                std::ranges::transform(numbers.values<T>(), flags,
                                       [own = static_cast<T>(number)](T value) { return value == own; });
            } else if constexpr (std::is_floating_point_v<T>) {
                // Rounding twice could miss the number whose shortest text was typed.
                const T own = sizeof(T) == 4 ? std::strtof(typed_.c_str(), nullptr)
                                             : std::strtod(typed_.c_str(), nullptr);
                std::ranges::transform(numbers.values<T>(), flags, [own, isNan = std::isnan(own)](T value) {
                    return isNan ? std::isnan(value) : value == own;
                });
            } else if constexpr (kIsSmallFloat<T>) {
                std::ranges::transform(numbers.values<T>(), flags, [&](const T& value) {
                    return toDouble(value) == number || formatNumber(kDTypeOf<T>, &value) == lower_;
                });
            }
        });
    }

    std::string typed_;
    std::string lower_;
    std::optional<long double> number_;
};

/// Thrown to end a pass early. If several tiles throw, the pass rethrows the exception of the first.
struct Found : std::exception {
    explicit Found(Place at) : place(std::move(at)) {}

    Place place;
};

class Search {
public:
    Search(const Source& source, const TableWindow& window, const std::string& value, bool backwards,
           const Job& job)
        : records_(openRecords(source)),
          window_(window),
          columns_(columnsOf(*records_->type)),
          wanted_(value),
          backwards_(backwards),
          job_(job) {
        const std::size_t rank = records_->extents.size();
        if (window_.at.empty()) window_.at.resize(rank);
        if (window_.at.size() != rank || std::max(window.rowAxis, window.columnAxis) >= rank ||
            (window.rowAxis && window.rowAxis == window.columnAxis))
            throw Error(Status::InvalidArgument, records_->name + " does not have those axes");
    }

    [[nodiscard]] std::optional<Place> run() const {
        // The rows nearby come first, as one read of a sorted table may otherwise go through all of it.
        constexpr std::uint64_t kNearRows = 256;
        const std::uint64_t rows = extentOf(window_.rowAxis);
        if (elementCount(records_->extents) == 0) return std::nullopt;
        const std::uint64_t row = std::min(window_.firstRow, rows - 1);
        const std::uint64_t near =
            backwards_ ? row - std::min(row, kNearRows) : std::min(row + kNearRows, rows);
        const std::array<Place, 3> stages =
            backwards_ ? std::array<Place, 3>{{{near, row + 1}, {0, near}, {row, rows}}}
                       : std::array<Place, 3>{{{row, near}, {near, rows}, {0, row + 1}}};
        records_->requireReadable();
        std::optional<Place> found;
        for (std::size_t stage = 0; stage < stages.size() && !found; ++stage)
            found = searchRows(stages[stage].first, stages[stage].second, stage == 0);
        records_->requireUnchanged();
        return found;
    }

private:
    [[nodiscard]] std::uint64_t extentOf(const std::optional<std::size_t>& axis) const {
        return axis ? records_->extents[*axis] : 1;
    }

    [[nodiscard]] bool comesFirst(const Place& a, const Place& b) const { return backwards_ ? b < a : a < b; }

    [[nodiscard]] std::optional<Place> searchRows(std::uint64_t first, std::uint64_t end,
                                                  bool isPastStart) const try {
        if (first == end) return std::nullopt;
        const Box area{{first, 0}, {end - first, extentOf(window_.columnAxis)}};
        const Tiling tiles = tileInRows(area.extents, elementCount(records_->tiles().cell()));
        const stream::TilePlan plan{
            .tiles = Tiling({tiles.size()}, {1}),
            .inOrder = records_->isScattered,
            .scratchBytes =
                stream::bytesPerValue(elementCount(tiles.tileExtents()) * (records_->bytesPerValue + 9)),
            .progressBytes = checkedProduct(elementCount(area.extents), records_->type->size)};
        stream::Pass(job_).forEachTile(plan, [&](const stream::PassTile& turn) {
            const std::uint64_t index = turn.box().origin[0];
            const Box tile = placeWithin(area, tiles[backwards_ ? tiles.size() - 1 - index : index]);
            if (const std::optional<Place> place = searchTile(tile, isPastStart)) throw Found(*place);
        });
        return std::nullopt;
    } catch (const Found& found) {
        return found.place;
    }

    /// The values of some rows and of some elements along them, with those two axes.
    [[nodiscard]] hdf5::Values read(const Box& tile) const {
        const std::array axes{window_.rowAxis, window_.columnAxis};
        Box box{window_.at, Extents(window_.at.size(), 1)};
        for (const std::size_t side : {0, 1}) {
            if (!axes[side]) continue;
            box.origin[*axes[side]] = tile.origin[side];
            box.extents[*axes[side]] = tile.extents[side];
        }
        checkSelection(selectBox(box), records_->extents);
        hdf5::Values values = records_->read(box, job_);
        values.strides = {axes[0] ? values.strides[*axes[0]] : 0, axes[1] ? values.strides[*axes[1]] : 0};
        values.extents = tile.extents;
        return values;
    }

    [[nodiscard]] std::optional<Place> searchTile(const Box& tile, bool isPastStart) const {
        const hdf5::Values values = read(tile);
        const hdf5::ValueText text(records_->owner, hdf5::ValueText::kWhole, job_);
        std::optional<Place> best;
        std::vector<std::uint8_t> flags;
        for (std::size_t field = 0; field < columns_.size(); ++field) {
            job_.throwIfStopped();
            wanted_.mark(*records_, text, columns_[field], values, flags);
            for (std::uint64_t turn = 0; turn < flags.size(); ++turn) {
                const std::uint64_t at = backwards_ ? flags.size() - 1 - turn : turn;
                if (flags[at] == 0) continue;
                const Place place{tile.origin[0] + at / tile.extents[1],
                                  (tile.origin[1] + at % tile.extents[1]) * columns_.size() + field};
                if (isPastStart && !comesFirst({window_.firstRow, window_.firstColumn}, place)) continue;
                if (records_->cell(text, columns_[field], values.at(at)).kind == CellKind::Missing) continue;
                if (!best || comesFirst(place, *best)) best = place;
                break;
            }
        }
        return best;
    }

    std::shared_ptr<const Records> records_;
    TableWindow window_;
    std::vector<Column> columns_;
    Wanted wanted_;
    bool backwards_;
    const Job& job_;
};

} // namespace

std::optional<Coordinates> findCell(const Source& source, const TableWindow& from, const std::string& value,
                                    bool backwards, const Job& job) {
    if (value.empty()) throw Error(Status::InvalidArgument, "There is no value to find");
    const std::optional<Place> place = Search(source, from, value, backwards, job).run();
    return place ? std::optional(Coordinates{place->first, place->second}) : std::nullopt;
}

std::optional<std::uint64_t> findRow(const Source& source, std::uint64_t index, const Job& job) {
    constexpr std::uint64_t kRowsAtOnce = 1U << 15;
    const std::shared_ptr<const Records> records = openRecords(source);
    const std::uint64_t rows = records->extents.empty() ? 0 : records->extents[0];
    for (std::uint64_t first = 0; first < rows; first += kRowsAtOnce) {
        job.throwIfStopped();
        const std::vector<std::uint64_t> indices =
            records->indicesOf(first, std::min(kRowsAtOnce, rows - first));
        if (const auto found = std::ranges::find(indices, index); found != indices.end())
            return first + static_cast<std::uint64_t>(found - indices.begin());
    }
    return std::nullopt;
}

} // namespace h5prism::datasets
