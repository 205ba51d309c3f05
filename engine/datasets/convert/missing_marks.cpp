#include "engine/datasets/convert/missing_marks.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/missing_values.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace h5prism::datasets {
namespace {

/// Calls `visit(TypeTag<Word>{})` with the unsigned integer of that size.
template <class Visit>
auto visitWord(DType dtype, const Visit& visit) {
    switch (byteSize(dtype)) {
    case 1: return visit(TypeTag<std::uint8_t>{});
    case 2: return visit(TypeTag<std::uint16_t>{});
    case 4: return visit(TypeTag<std::uint32_t>{});
    default: return visit(TypeTag<std::uint64_t>{});
    }
}

/// Xor with this turns an integer into its distance from the far end of its type, and back.
std::uint64_t farEnd(DType integer) {
    const std::uint64_t top = std::uint64_t{1} << (8 * byteSize(integer) - 1);
    return isUnsigned(integer) ? top | (top - 1) : top;
}

} // namespace

Element::Element(long double number, DType dtype) : bytes(byteSize(dtype)) {
    const auto from = [&]<class T>(T value) {
        const LossReport loss = ops::convertAndReport(
            {TensorDescriptor::rowMajor(dtype == DType::Bit ? DType::UInt8 : dtype, {}), bytes.data()},
            {TensorDescriptor::rowMajor(kDTypeOf<T>, {}), &value});
        fits = loss.clamped == 0;
        isExact = loss.changed == 0;
    };
    const bool isWhole = number == std::trunc(number) && number != 0;
    if (isWhole && number > 0 && number < 0x1p64L) from(static_cast<std::uint64_t>(number));
    else if (isWhole && number < 0 && number >= -0x1p63L) from(static_cast<std::int64_t>(number));
    else from(static_cast<double>(number));
}

std::uint64_t Element::bits() const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
    return bits;
}

long double numberAt(DType dtype, const std::byte* bytes) {
    return visitDType(dtype, [bytes]<class T>(TypeTag<T>) -> long double {
        T value{};
        std::memcpy(&value, bytes, sizeof value);
        if constexpr (kIsSmallFloat<T>) return value.toFloat();
        else if constexpr (std::is_arithmetic_v<T>) return value;
        else return 0;
    });
}

std::vector<std::byte> bytesOfMark(std::uint64_t bits, DType dtype) {
    std::vector<std::byte> bytes(byteSize(dtype));
    std::memcpy(bytes.data(), &bits, std::min(bytes.size(), sizeof bits));
    return bytes;
}

std::uint64_t usualMark(DType dtype) {
    if (!isInteger(dtype)) return Element(std::numeric_limits<long double>::quiet_NaN(), dtype).bits();
    return Element(*hdf5::netcdfDefaultFill(dtype == DType::Bit ? DType::UInt8 : dtype), dtype).bits();
}

std::uint64_t countMarked(const ConstTensor& values, std::uint64_t mark) {
    return visitWord(values.dtype(), [&]<class Word>(TypeTag<Word>) -> std::uint64_t {
        const auto* const words = static_cast<const Word*>(values.data);
        const std::uint64_t size = values.descriptor.size();
        // Counting in words no wider than the values lets the loop become vectors.
        constexpr std::uint64_t kValuesPerCount = sizeof(Word) == 1 ? 128 : 4096;
        std::uint64_t total = 0;
        for (std::uint64_t start = 0; start < size; start += kValuesPerCount) {
            Word count = 0;
            for (const Word word : std::span(words + start, std::min(kValuesPerCount, size - start)))
                count += word == static_cast<Word>(mark) ? 1 : 0;
            total += count;
        }
        return total;
    });
}

hdf5::DatasetWriter& createMarkedDataset(hdf5::Writer& writer, const std::string& name,
                                         hdf5::DatasetLayout layout, const MissingMark& mark) {
    if (!mark) return writer.createDataset(name, layout);
    layout.fill = bytesOfMark(isInteger(layout.dtype) ? *mark : usualMark(layout.dtype), layout.dtype);
    hdf5::DatasetWriter& dataset = writer.createDataset(name, layout);
    writer.setAttribute(name, "_FillValue",
                        {TensorDescriptor::rowMajor(layout.storedType(), {1}), layout.fill.data()});
    return dataset;
}

UnusedValues::UnusedValues(DType integer, std::uint64_t candidates)
    : dtype_(integer),
      seen_(isWideInteger(integer) ? candidates
                                   : std::min(candidates, std::uint64_t{1} << 8 * byteSize(integer))) {}

void UnusedValues::add(const ConstTensor& values) {
    const std::uint64_t end = farEnd(dtype_);
    visitWord(dtype_, [&]<class Word>(TypeTag<Word>) {
        for (const Word word : std::span(static_cast<const Word*>(values.data), values.descriptor.size())) {
            if ((word ^ end) < seen_.size()) seen_[word ^ end] = 1;
        }
    });
}

void UnusedValues::merge(const UnusedValues& other) {
    std::ranges::transform(seen_, other.seen_, seen_.begin(), std::bit_or());
}

MissingMark UnusedValues::pick() const {
    const auto unused = std::ranges::find(seen_, 0);
    if (unused == seen_.end()) return std::nullopt;
    return static_cast<std::uint64_t>(unused - seen_.begin()) ^ farEnd(dtype_);
}

MissingMark markCells(HostTensor& result, std::span<const std::uint8_t> empty, const MissingMark& preferred) {
    if (empty.empty()) return std::nullopt;
    std::atomic<bool> collides = false;
    // A result as large as a detector's frame is worth all cores.
    const auto markWith = [&](std::uint64_t mark) {
        constexpr std::uint64_t kTileCells = 1U << 16;
        parallelFor(divideUp(empty.size(), kTileCells), availableThreads(),
                    [&](std::uint64_t tile, unsigned /*worker*/) {
                        const std::uint64_t first = tile * kTileCells;
                        const auto flags = empty.subspan(first, std::min(kTileCells, empty.size() - first));
                        const std::size_t size = byteSize(result.dtype());
                        std::byte* const cells = static_cast<std::byte*>(result.view().data) + first * size;
                        stream::replaceFlagged(cells, size, flags.size(), flags.data(), mark);
                        const ConstTensor marked{TensorDescriptor::rowMajor(result.dtype(), {flags.size()}),
                                                 cells};
                        if (isInteger(result.dtype()) &&
                            std::cmp_not_equal(countMarked(marked, mark), std::ranges::count(flags, 1)))
                            collides = true;
                    });
        return mark;
    };
    const DType dtype = result.dtype();
    if (!isInteger(dtype)) return markWith(dtype == DType::Float32 ? kMissingFloatBits : kMissingDoubleBits);

    const std::uint64_t mark = markWith(preferred.value_or(farEnd(dtype)));
    if (!collides) return mark;
    UnusedValues unused(dtype, empty.size() + 1);
    unused.add(result.view());
    if (const MissingMark other = unused.pick()) return markWith(*other);

    HostTensor floats(DType::Float64, result.extents());
    ops::convert(floats.view(), result.view());
    result = std::move(floats);
    return markWith(kMissingDoubleBits);
}

void TileMarks::MarkCounts::merge(const MarkCounts& other) {
    anyMissing |= other.anyMissing;
    collisions += other.collisions;
    firstCollision = std::min(firstCollision, other.firstCollision);
}

void TileMarks::setAside(const Tensor& values) {
    tileHasMissing_ = rule_.source && countMarked(values, *rule_.source) != 0;
    if (!tileHasMissing_) return;
    tally_.anyMissing = true;
    flags_.resize(values.descriptor.size());
    visitWord(values.dtype(), [&]<class Word>(TypeTag<Word>) {
        auto* const words = static_cast<Word*>(values.data);
        std::uint8_t* const flags = flags_.data();
        const auto mark = static_cast<Word>(*rule_.source);
        for (std::size_t index = 0, count = flags_.size(); index < count; ++index) {
            flags[index] = words[index] == mark ? 1 : 0;
            words[index] = words[index] == mark ? 0 : words[index];
        }
    });
}

void TileMarks::restore(const Box& box, const Tensor& results, const Axes& order) {
    const DType dtype = results.dtype();
    // A NaN that was measured may stay a NaN beside those that are missing.
    const bool mayCollide = !rule_.isNan && countMarked(results, rule_.target) != 0;
    if (!tileHasMissing_ && !mayCollide) return;
    if (!mayCollide && std::ranges::is_sorted(order) && results.descriptor.isDense()) {
        return stream::replaceFlagged(static_cast<std::byte*>(results.data), byteSize(dtype), flags_.size(),
                                      flags_.data(), rule_.target);
    }
    if (!tileHasMissing_) flags_.assign(results.descriptor.size(), 0);
    const TensorDescriptor inTileOrder =
        order.empty() ? results.descriptor : results.descriptor.permuted(inverseOrder(order));
    const auto* const flags = reinterpret_cast<const std::byte*>(flags_.data());
    std::uint64_t first = kNowhere;
    visitWord(dtype, [&]<class Word>(TypeTag<Word>) {
        const auto mark = static_cast<Word>(rule_.target);
        const bool rises = mark == 0 || (!isUnsigned(dtype) && mark >> (8 * sizeof mark - 1) != 0);
        const auto collided = static_cast<Word>(!rule_.nudges ? mark : rises ? mark + 1 : mark - 1);
        forEachLine(static_cast<std::byte*>(results.data), byteStrides(inTileOrder), flags,
                    rowMajorStrides(box.extents), box.extents,
                    [&](std::byte* to, const std::byte* from, Loop line) {
                        for (std::int64_t step = 0; step < line.extent; ++step) {
                            Word& word = *reinterpret_cast<Word*>(to + step * line.out);
                            if (from[step * line.in] != std::byte{}) {
                                word = mark;
                            } else if (mayCollide && word == mark) {
                                word = collided;
                                ++tally_.collisions;
                                first = std::min<std::uint64_t>(first, from + step * line.in - flags);
                            }
                        }
                    });
    });
    tally_.firstCollision = std::min(tally_.firstCollision, indexInWhole(first, box, extents_));
}

} // namespace h5prism::datasets
