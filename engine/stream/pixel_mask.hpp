#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/stream/tile_reader.hpp"

#include <mutex>

namespace h5prism::stream {

/// All of a detector's masks, joined into bytes that are 1 where a pixel is masked and else 0.
class PixelMask {
public:
    /// `extents` are those of the dataset, whose last axes the masks cover.
    PixelMask(std::vector<Array> masks, const Extents& extents);

    /// It is the same for every frame, and is held in memory.
    [[nodiscard]] bool isFixed() const { return isFixed_; }
    /// How many of the dataset's last axes it covers.
    [[nodiscard]] std::size_t rank() const { return extents_.size(); }
    /// Empty if nothing that depends on it may be cached.
    [[nodiscard]] const std::string& key() const { return key_; }

    /// All of a fixed mask. It is read when it is first asked for.
    [[nodiscard]] const HostTensor& whole(const Job& job) const;

    /// Reads the mask of one box after another on one thread, and keeps its last chunks between them.
    class Reader {
    public:
        /// `selection` is of the dataset, and the boxes are of what it takes.
        Reader(const PixelMask& mask, const Selection& selection, const Job& job);
        [[nodiscard]] HostTensor read(const Box& box);

    private:
        std::size_t rank_ = 0;
        std::vector<std::pair<std::size_t, TileReader>> readers_; ///< Each with the rank of its mask.
    };

private:
    std::vector<Array> arrays_;
    Extents extents_;
    bool isFixed_;
    std::string key_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const HostTensor> whole_;
};

/// What a selection takes of the last axes.
[[nodiscard]] inline Selection lastRanges(const Selection& selection, std::size_t count) {
    return {selection.end() - static_cast<std::ptrdiff_t>(count), selection.end()};
}

} // namespace h5prism::stream
