#include "engine/datasets/tables/sparse_array.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/datasets/tables/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <mutex>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kEntriesAtOnce = 1U << 15;
/// The starts of all lines are held in memory.
constexpr std::uint64_t kMostLines = 1U << 27;
constexpr std::uint64_t kMostHeldPlaces = 1U << 22;

/// The indices that show which parts of a matrix are empty.
struct Outline {
    std::vector<std::uint64_t> starts;
    /// Held only for a matrix that is so sparse that whole tiles are empty.
    std::vector<std::uint64_t> places;
};

/// The lowest index of a range that is not empty, and the one after its highest.
std::pair<std::uint64_t, std::uint64_t> boundsOf(const Range& range) {
    const auto [low, high] = std::minmax({range.start, range.at(range.count - 1)});
    return {low, high + 1};
}

std::vector<std::uint64_t> readIndices(const stream::Array& list, std::uint64_t count) {
    const Job job;
    stream::TileReader reader(list, job, stream::Visits::One);
    std::vector<std::uint64_t> indices(count);
    for (std::uint64_t first = 0; first < count; first += kEntriesAtOnce)
        widenIntegers(reader.read({{first}, {std::min(kEntriesAtOnce, count - first)}}), &indices[first]);
    return indices;
}

class SparseArray final : public SparseOrigin {
public:
    SparseArray(const hdf5::SparseMatrix& matrix, std::string name)
        : starts_(stream::Array::open(matrix.starts, true)) {
        lineAxis = matrix.lineAxis;
        text = std::move(name);
        extents = matrix.extents;
        storedType = matrix.dtype;
        addInput(starts_);
        if (matrix.values) {
            addInput(places.emplace(stream::Array::open(*matrix.places, true)));
            addInput(values.emplace(stream::Array::open(*matrix.values, true)));
            isBoolean = matrix.values->type->isBoolean();
            entries_ = std::min(places->extents()[0], values->extents()[0]);
            costs.readerBytes = stream::readerBytes(*places, 2 * kEntriesAtOnce) +
                                stream::readerBytes(*values, kEntriesAtOnce);
        }
        setKey(fmt::format("sparse {} {} {}", lineAxis, formatExtents(extents), dtypeName(storedType)));
        if (extents[lineAxis] > kMostLines) {
            throw Error(Status::LimitExceeded,
                        fmt::format("The sparse matrix {} has {} lines, and the limit is {}", text,
                                    extents[lineAxis], kMostLines));
        }
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& array, const Job& job,
                                                 stream::Visits visits) const override;

    // A tile must look at every entry of its lines, so tiles normally span whole lines. If the lines have
    // very few entries, the tiles are squares instead, because many of those are empty and can be skipped.
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override {
        constexpr std::uint64_t kSide = 256;
        constexpr std::uint64_t kFewEntries = 4096;
        constexpr std::uint64_t kShortestRow = 16;
        const std::uint64_t values = std::max<std::uint64_t>(stream::kTileBytes / valueBytes, 1)
                                     << (3 * lineAxis);
        const std::uint64_t lines =
            std::clamp(kFewEntries / entriesPerLine(), lineAxis == 0 ? 1 : kShortestRow, kSide);
        const std::uint64_t across = std::max<std::uint64_t>(selection[1 - lineAxis].count, 1);
        Extents cell(2);
        cell[1 - lineAxis] = std::clamp<std::uint64_t>(values / lines, 1, across);
        cell[lineAxis] = std::max<std::uint64_t>(values / cell[1 - lineAxis], 1);
        Extents kept;
        for (const std::size_t axis : {0, 1}) {
            if (!selection[axis].dropped) kept.push_back(cell[axis]);
        }
        return {selectedExtents(selection), kept};
    }

    [[nodiscard]] std::uint64_t wastedBytesPerValue(const Selection& selection) const override {
        return entriesPerLine() / std::max<std::uint64_t>(selection[1 - lineAxis].count, 1);
    }

    [[nodiscard]] bool isUnwritten(const Selection& selection) const override {
        const Outline& known = outline();
        const auto [firstLine, endLine] = boundsOf(selection[lineAxis]);
        const std::uint64_t first = known.starts[firstLine];
        const std::uint64_t count = known.starts[endLine] - first;
        if (count == 0 || known.places.empty()) return count == 0;
        const std::pair<std::uint64_t, std::uint64_t> across = boundsOf(selection[1 - lineAxis]);
        return std::ranges::none_of(std::span(known.places).subspan(first, count), [&](std::uint64_t place) {
            return (place >= across.first && place < across.second) || place >= extents[1 - lineAxis];
        });
    }

    void requireReadable(const Selection& /*selection*/) const override {
        for (const stream::Array& list : inputs()) datasets::requireReadable(list, selectAll(list.extents()));
    }

    [[nodiscard]] const std::vector<std::uint64_t>& lineStarts() const override { return outline().starts; }

private:
    [[nodiscard]] const Outline& outline() const {
        const std::scoped_lock lock(mutex_);
        if (!outline_ && !key.empty()) outline_ = engine().cache().find<Outline>(key);
        if (outline_) return *outline_;
        outline_ = readOutline();
        const std::uint64_t bytes = 8 * (outline_->starts.size() + outline_->places.size());
        if (!key.empty())
            engine().cache().keep(key, outline_, {.bytes = bytes, .files = files, .isMetadata = true});
        return *outline_;
    }

    [[nodiscard]] std::uint64_t entriesPerLine() const {
        return entries_ / std::max<std::uint64_t>(extents[lineAxis], 1) + 1;
    }

    [[nodiscard]] std::shared_ptr<const Outline> readOutline() const {
        constexpr std::uint64_t kValuesPerEntry = 4096;
        requireReadable({});
        const auto made = std::make_shared<Outline>();
        made->starts = readIndices(starts_, starts_.extents()[0]);
        for (std::uint64_t line = 0; line < made->starts.size(); ++line) {
            const std::uint64_t start = made->starts[line];
            if (start > entries_)
                throw damage(starts_, line, start, fmt::format("but it has {} values", entries_));
            if (line == 0 && start != 0) throw damage(starts_, line, start, "and not 0");
            if (line != 0 && start < made->starts[line - 1])
                throw damage(starts_, line, start, "which is less than the one before");
        }
        if (places && entries_ <= kMostHeldPlaces &&
            entriesPerLine() < extents[1 - lineAxis] / kValuesPerEntry)
            made->places = readIndices(*places, entries_);
        return made;
    }

    stream::Array starts_;
    std::uint64_t entries_ = 0;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const Outline> outline_;
};

class SparseReader final : public stream::Origin::Reader {
public:
    SparseReader(const SparseArray& matrix, const Job& job, stream::Visits visits) : matrix_(matrix) {
        if (!matrix.values) return;
        placeReader_.emplace(*matrix.places, job, visits);
        valueReader_.emplace(*matrix.values, job, visits);
    }

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        const std::vector<std::uint64_t>& starts = matrix_.lineStarts();
        const std::size_t size = byteSize(matrix_.storedType);
        const std::array<std::byte, 16> zero{};
        copyStrided(target, targetStrides, zero.data(), {0, 0}, {selection[0].count, selection[1].count},
                    size);

        const std::size_t axis = matrix_.lineAxis;
        const Range& lines = selection[axis];
        const auto put = size == 1   ? &SparseReader::put<1>
                         : size == 2 ? &SparseReader::put<2>
                         : size == 4 ? &SparseReader::put<4>
                         : size == 8 ? &SparseReader::put<8>
                                     : &SparseReader::put<16>;
        for (std::uint64_t turn = 0; turn < lines.count; ++turn) {
            const std::uint64_t position = lines.step > 0 ? turn : lines.count - 1 - turn;
            const std::uint64_t line = lines.at(position);
            std::byte* const into = target + static_cast<std::int64_t>(position) * targetStrides[axis];
            for (std::uint64_t next = starts[line]; next < starts[line + 1];) {
                if (next - first_ >= places_.size())
                    load(next, starts[std::abs(lines.step) == 1 ? boundsOf(lines).second : line + 1]);
                const std::uint64_t end = std::min(starts[line + 1], first_ + places_.size());
                (this->*put)(next - first_, end - first_, selection[1 - axis], into, targetStrides[1 - axis]);
                next = end;
            }
        }
    }

    std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

private:
    void load(std::uint64_t first, std::uint64_t end) {
        const Box box{{first}, {std::min(end - first, kEntriesAtOnce)}};
        // If this fails, nothing counts as loaded.
        std::vector<std::uint64_t> places = std::exchange(places_, {});
        matrix_.widenPlaces(placeReader_->read(box), first, places);
        values_ = static_cast<const std::byte*>(valueReader_->read(box).data);
        first_ = first;
        places_ = std::move(places);
    }

    /// Copies the loaded entries from `first` to `end` into one line of the target, if `across` selects them.
    template <std::size_t Bytes>
    void put(std::uint64_t first, std::uint64_t end, const Range& across, std::byte* line,
             std::int64_t stride) const {
        constexpr std::array<std::byte, Bytes> kZero{};
        const Range range = across;
        const std::uint64_t* const places = places_.data();
        const std::byte* const values = values_;
        for (std::uint64_t entry = first; entry < end; ++entry) {
            auto position = static_cast<std::int64_t>(places[entry] - range.start);
            if (range.step != 1) position = position % range.step == 0 ? position / range.step : -1;
            if (static_cast<std::uint64_t>(position) >= range.count) continue;
            std::byte* const cell = line + position * stride;
            // This is what addTo does with an empty cell, but quicker.
            if (std::memcmp(cell, kZero.data(), Bytes) == 0) std::memcpy(cell, values + entry * Bytes, Bytes);
            else matrix_.addTo(cell, values + entry * Bytes);
        }
    }

    const SparseArray& matrix_;
    std::optional<stream::TileReader> placeReader_;
    std::optional<stream::TileReader> valueReader_;
    /// The loaded entries, and the number of the first.
    std::vector<std::uint64_t> places_;
    const std::byte* values_ = nullptr;
    std::uint64_t first_ = 0;
};

std::unique_ptr<stream::Origin::Reader> SparseArray::reader(const stream::Array& /*array*/, const Job& job,
                                                            stream::Visits visits) const {
    return std::make_unique<SparseReader>(*this, job, visits);
}

} // namespace

void SparseOrigin::widenPlaces(const ConstTensor& stored, std::uint64_t first,
                               std::vector<std::uint64_t>& into) const {
    into.resize(stored.descriptor.size());
    widenIntegers(stored, into.data());
    const std::uint64_t across = extents[1 - lineAxis];
    const auto outside = std::ranges::find_if(into, [=](std::uint64_t place) { return place >= across; });
    if (outside == into.end()) return;
    throw damage(*places, first + (outside - into.begin()), *outside,
                 fmt::format("but that axis has {} indices", across));
}

void SparseOrigin::addTo(std::byte* cell, const std::byte* value) const {
    const std::size_t size = byteSize(storedType);
    if (std::all_of(cell, cell + size, [](std::byte part) { return part == std::byte{}; })) {
        std::memcpy(cell, value, size);
        return;
    }
    if (isBoolean) return;
    const DType part = partType(storedType);
    for (std::size_t at = 0; at < byteSize(storedType); at += byteSize(part)) {
        const bool fits = visitDType(part, [&]<class T>(TypeTag<T>) {
            if constexpr (std::is_arithmetic_v<T>) {
                T& sum = *reinterpret_cast<T*>(cell + at);
                const T term = *reinterpret_cast<const T*>(value + at);
                if constexpr (std::is_integral_v<T>) return !__builtin_add_overflow(sum, term, &sum);
                sum += term;
            } else if constexpr (kIsSmallFloat<T>) {
                T& sum = *reinterpret_cast<T*>(cell + at);
                sum = T::nearest(toDouble(sum) + toDouble(*reinterpret_cast<const T*>(value + at)));
            }
            return std::is_floating_point_v<T> || kIsSmallFloat<T>;
        });
        if (fits) continue;
        throw Error(
            Status::ValueOutOfRange,
            fmt::format("The sparse matrix {} has several values in one place, which cannot be added as {}",
                        text, dtypeName(part)));
    }
}

Error SparseOrigin::damage(const stream::Array& list, std::uint64_t at, std::uint64_t index,
                           const std::string& problem) const {
    return {Status::Damaged, fmt::format("The sparse matrix {} is damaged: {}[{}] is {}, {}", text,
                                         list.name(), at, static_cast<std::int64_t>(index), problem)};
}

stream::Array sparseArray(const hdf5::SparseMatrix& matrix, std::string name) {
    return stream::Array(std::make_shared<const SparseArray>(matrix, std::move(name)));
}

} // namespace h5prism::datasets
