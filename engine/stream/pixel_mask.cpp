#include "engine/stream/pixel_mask.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/traverse.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

constexpr std::uint64_t kMostHeldPixels = 256U << 20;

/// Joins a mask into one that covers as many of the last axes, or more. NeXus keeps the upper 16 bits for
/// tags that do not make a pixel invalid.
void addMask(const ConstTensor& mask, std::span<std::uint8_t> masked) {
    visitDType(mask.dtype(), [&]<class T>(TypeTag<T>) {
        if constexpr (std::is_integral_v<T>) {
            const auto* const bits = static_cast<const T*>(mask.data);
            const std::uint64_t period = mask.descriptor.size();
            for (std::uint8_t* frame = masked.data(); frame != masked.data() + masked.size();
                 frame += period) {
                for (std::uint64_t i = 0; i < period; ++i) frame[i] |= (bits[i] & 0xffff) != 0 ? 1 : 0;
            }
        }
    });
}

HostTensor emptyMask(const Extents& extents) {
    HostTensor mask(DType::UInt8, extents);
    std::ranges::fill(mask.values<std::uint8_t>(), 0);
    return mask;
}

Box lastAxes(const Box& box, std::size_t count) {
    const auto skipped = static_cast<std::ptrdiff_t>(box.extents.size() - count);
    return {{box.origin.begin() + skipped, box.origin.end()},
            {box.extents.begin() + skipped, box.extents.end()}};
}

/// Says that it is the mask, and not the frames, that cannot be read.
void readingMask(const std::function<void()>& read) {
    try {
        read();
    } catch (const Error& error) {
        if (error.status() == Status::Cancelled) throw;
        throw Error(error.status(), std::string("The detector's mask cannot be read: ") + error.what(),
                    Remedy::IgnoreMask);
    }
}

} // namespace

PixelMask::PixelMask(std::vector<Array> masks, const Extents& extents) : arrays_(std::move(masks)) {
    bool isCacheable = true;
    for (const Array& array : arrays_) {
        if (array.extents().size() > extents_.size()) extents_ = array.extents();
        isCacheable &= !keyOf(array).empty();
        key_ += ' ' + keyOf(array);
    }
    if (!isCacheable) key_.clear();
    isFixed_ = (rank() < extents.size() || rank() <= 2) && elementCount(extents_) <= kMostHeldPixels;
}

const HostTensor& PixelMask::whole(const Job& job) const {
    const std::scoped_lock lock(mutex_);
    // Each request opens its array anew, and decoding a mask takes longer than showing a frame.
    if (!whole_ && !key_.empty()) whole_ = engine().cache().find<HostTensor>("mask" + key_);
    if (whole_) return *whole_;
    Job once = job.quiet();
    once.settings.keepResident = false;
    HostTensor joined = emptyMask(extents_);
    std::vector<FileVersion> files;
    for (const Array& array : arrays_) {
        files.insert(files.end(), array.origin().files.begin(), array.origin().files.end());
        // Each core joins its tiles into every frame that the mask repeats over, row by row.
        const auto addTile = [&](const Tile& tile) {
            const std::span<std::uint8_t> all = joined.values<std::uint8_t>();
            const Tiling rows =
                tileInRows(tile.box.extents, tile.box.extents.empty() ? 1 : tile.box.extents.back());
            for (std::uint64_t row = 0; row < rows.size(); ++row) {
                const ConstTensor bits = tile.values.sliced(rows[row]);
                for (std::uint64_t at = ravel(placeWithin(tile.box, rows[row]).origin, array.extents());
                     at < all.size(); at += elementCount(array.extents()))
                    addMask(bits, all.subspan(at, bits.descriptor.size()));
            }
        };
        readingMask([&] { forEachTile(array, array.tiles(), once, addTile); });
    }
    whole_ = std::make_shared<const HostTensor>(std::move(joined));
    if (!key_.empty() && job.settings.keepResident)
        engine().cache().keep("mask" + key_, whole_, {.bytes = whole_->bytes().size(), .files = files});
    return *whole_;
}

PixelMask::Reader::Reader(const PixelMask& mask, const Selection& selection, const Job& job) {
    for (const Array& array : mask.arrays_) {
        const Array part = array.sliced(lastRanges(selection, array.extents().size()));
        readingMask([&] { part.origin().requireReadable(part.selection()); });
        rank_ = std::max(rank_, part.extents().size());
        readers_.emplace_back(part.extents().size(), TileReader(part, job));
    }
}

HostTensor PixelMask::Reader::read(const Box& box) {
    HostTensor joined = emptyMask(lastAxes(box, rank_).extents);
    for (auto& each : readers_)
        readingMask(
            [&] { addMask(each.second.read(lastAxes(box, each.first)), joined.values<std::uint8_t>()); });
    return joined;
}

} // namespace h5prism::stream
