#include "engine/stream/tile_unpacker.hpp"

#include "engine/core/strided_copy.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace h5prism::stream {

void TileUnpacker::Pattern::assign(const ConstTensor& onePeriod) {
    const std::uint64_t size = onePeriod.descriptor.size();
    const std::uint64_t bytes = size * byteSize(onePeriod.dtype());
    period = roundUp(Unpacking::kRunLength, size);
    items.resize(period / size * bytes);
    copyOnHost({TensorDescriptor::rowMajor(onePeriod.dtype(), onePeriod.extents()), items.data()}, onePeriod);
    for (std::uint64_t at = bytes; at < items.size(); at += bytes)
        std::memcpy(&items[at], items.data(), bytes);
}

void TileUnpacker::prepareMask(const Box& box, const Selection& selection) {
    const PixelMask* const mask = array_.origin().mask.get();
    if (mask == nullptr) return;
    Selection pixels = lastRanges(selection, mask->rank());
    if (pixels == mask_.selection) return;
    if (mask->isFixed()) mask_.assign(mask->whole(job_).view().sliced(pixels));
    else
        mask_.assign((maskReader_ ? *maskReader_ : maskReader_.emplace(*mask, array_.selection(), job_))
                         .read(box)
                         .view());
    mask_.selection = std::move(pixels);
}

void TileUnpacker::prepareFactors(const Selection& selection) {
    const std::vector<double>& scales = array_.origin().packing.channelScales;
    if (scales.empty()) return;
    Selection channels = lastRanges(selection, selection.size() - 1);
    if (channels == factors_.selection) return;
    const Extents& extents = array_.origin().extents;
    Strides strides(channels.size());
    strides[0] = 1;
    const ConstTensor all{{DType::Float64, {extents.begin() + 1, extents.end()}, strides}, scales.data()};
    factors_.assign(all.sliced(channels));
    factors_.selection = std::move(channels);
}

void TileUnpacker::keepFlags(std::uint64_t tileSize, std::uint64_t at, std::span<const std::uint8_t> flags,
                             const std::uint8_t* fixedMask) {
    if (!std::exchange(flagged_, true)) flags_.assign(tileSize, 0);
    if (fixedMask == nullptr) std::ranges::copy(flags, flags_.data() + at);
    else
        std::transform(flags.begin(), flags.end(), fixedMask, flags_.data() + at,
                       std::bit_xor<std::uint8_t>());
}

const std::byte* TileUnpacker::unpack(const Box& box, const std::byte* stored, std::byte* unpacked) {
    const Unpacking& unpacking = array_.unpacking();
    const Origin& origin = array_.origin();
    const Selection selection = compose(array_.selection(), selectBox(box));
    const std::uint64_t size = elementCount(box.extents);
    const std::size_t storedBytes = byteSize(origin.storedType);
    const std::size_t valueBytes = byteSize(unpacking.dtype());
    const bool hasFixedMask = origin.mask && origin.mask->isFixed();
    prepareMask(box, selection);
    prepareFactors(selection);
    flagged_ = false;

    // Values that stay as they are stored are copied only once some other value has to change.
    std::uint64_t written = 0;
    const auto copyUpTo = [&](std::uint64_t end) {
        if (stored != unpacked)
            std::memcpy(unpacked + written * valueBytes, stored + written * valueBytes,
                        (end - written) * valueBytes);
        written = end;
    };
    std::array<std::uint8_t, Unpacking::kRunLength> flags;
    for (std::uint64_t at = 0, count = 0; at < size; at += count) {
        count = std::min<std::uint64_t>(flags.size(), size - at);
        const auto itemsOf = [&]<class Item>(const Pattern& pattern, TypeTag<Item>) -> const Item* {
            if (pattern.period == 0) return nullptr;
            count = std::min(count, pattern.period - at % pattern.period);
            return reinterpret_cast<const Item*>(pattern.items.data()) + at % pattern.period;
        };
        const std::uint8_t* const mask = itemsOf(mask_, TypeTag<std::uint8_t>());
        const double* const factors = itemsOf(factors_, TypeTag<double>());
        const std::byte* const run = stored + at * storedBytes;
        const bool found =
            unpacking.marksMissing() && unpacking.missingValues().find(run, count, mask, flags.data());
        if (unpacking.converts()) {
            unpacking.convert(run, count, factors, unpacked + at * valueBytes);
            written = at + count;
        }
        if (!found && mask == nullptr) continue;
        if (!unpacking.converts()) copyUpTo(at + count);
        replaceFlagged(unpacked + at * valueBytes, valueBytes, count, flags.data(), unpacking.missingBits());
        if (unpacking.form().isNeutral() && (found || !hasFixedMask))
            keepFlags(size, at, std::span(flags).first(count), hasFixedMask ? mask : nullptr);
    }
    if (written == 0) return stored;
    if (!unpacking.converts()) copyUpTo(size);
    return unpacked;
}

} // namespace h5prism::stream
