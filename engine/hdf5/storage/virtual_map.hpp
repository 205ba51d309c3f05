#pragma once

#include "engine/hdf5/storage/lattice.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/storage/storage.hpp"

namespace h5prism::hdf5 {

/// Which source holds each value of a virtual dataset, so that the sources can be read side by side.
class VirtualMap {
public:
    /// What one source gives to a selection.
    struct Share {
        const Storage& storage;
        std::uint64_t source; ///< Tells the map's sources apart.
        /// Of the source's own axes.
        Selection selection;
        /// Where they go, in the units of the strides that `forEachShare` was given.
        std::int64_t targetOffset;
        Strides targetStrides;
    };

    /// From a cache, while no source has changed.
    [[nodiscard]] static std::shared_ptr<const VirtualMap> of(const Located& located);

    [[nodiscard]] const FoundSources& found() const { return found_; }
    /// Whether a selection that is not empty meets a mapping whose source is missing, or too small.
    [[nodiscard]] bool mayMeetGap(const Selection& selection) const;
    /// A grid whose cells cut few of the sources' chunks. Empty if they have none.
    [[nodiscard]] const Extents& chunk() const { return chunk_; }
    [[nodiscard]] std::uint64_t largestChunkBytes() const { return largestChunkBytes_; }
    /// The written ones of all sources.
    [[nodiscard]] std::uint64_t chunks() const { return chunks_; }
    [[nodiscard]] std::uint64_t storedBytes() const { return storedBytes_; }
    /// Of the first source that has filters.
    [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
    /// Whether the cover of some selection is unknown.
    [[nodiscard]] bool needsLibrary() const { return needsLibrary_; }
    /// False only if no two mappings give the same value.
    [[nodiscard]] bool mayOverlap() const;

    enum class Cover : std::uint8_t {
        None,
        Partly,
        Whole,
        Unknown, ///< Only H5Dread can tell: a mapping is irregular, converts, or lacks its source.
    };
    /// Selections are not empty, and may have further axes after the dataset's own.
    [[nodiscard]] Cover cover(const Selection& selection) const;
    /// Unless the cover is unknown. Where shares overlap, the later one counts.
    void forEachShare(const Selection& selection, const Strides& targetStrides,
                      const std::function<void(Share)>& visit) const;

private:
    /// How an axis of the virtual dataset walks through the source's lattices.
    struct Walk {
        std::size_t sourceAxis = 0;
        /// Above 1 for the outer ones of several axes that fold one axis of the source. 0 for an axis with
        /// one index.
        std::uint64_t step = 0;
    };

    struct Part {
        std::vector<Lattice> region;
        std::vector<Lattice> taken;
        std::vector<Walk> walks;
        const Storage* storage = nullptr; ///< Null if only H5Dread can read it.
        std::size_t source = 0;
        bool hasGap = false;
    };

    struct Reach {
        std::uint64_t first = 0;
        std::uint64_t end = 0; ///< Of this part and all that start before it.
        std::size_t part = 0;
    };

    explicit VirtualMap(const Located& located);
    void addPart(const Located& located, const MappedSource& mapped);
    [[nodiscard]] static bool pairAxes(Part& part);
    void indexParts(const Extents& extents);
    void chooseChunk(const Extents& extents, std::uint64_t elementBytes);
    /// Extends `inner` along the first `axes` axes, the last of them first.
    static void shareOut(const Part& part, std::size_t axes, const Selection& selection,
                         const Strides& targetStrides, Share inner, const std::function<void(Share)>& visit);
    /// In the order of their mappings.
    [[nodiscard]] std::vector<std::size_t> partsMeeting(const Selection& selection) const;

    FoundSources found_;
    bool canGrow_ = false;                                // By files that are not there yet.
    std::vector<std::shared_ptr<const Storage>> sources_; // Null for those that only H5Dread can read.
    std::vector<Part> parts_;
    std::size_t indexedAxis_ = 0;
    std::vector<Reach> reaches_;
    Extents chunk_;
    std::uint64_t largestChunkBytes_ = 0;
    std::uint64_t chunks_ = 0;
    std::uint64_t storedBytes_ = 0;
    Pipeline pipeline_;
    bool needsLibrary_ = false;
};

} // namespace h5prism::hdf5
