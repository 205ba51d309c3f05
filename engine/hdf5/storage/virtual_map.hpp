#pragma once

#include "engine/hdf5/storage/lattice.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/storage/storage.hpp"

namespace h5prism::hdf5 {

/// Which source holds each value of a virtual dataset, so that the sources can be read side by side.
class VirtualMap {
public:
    /// The values that one source gives to a selection of the virtual dataset.
    struct SourceRead {
        const Storage& storage;
        std::uint64_t source; ///< Tells the map's sources apart.
        /// Which values, along the source's own axes.
        Selection selection;
        /// Where they go, in the units of the strides that `forEachSourceRead` was given.
        std::int64_t targetOffset;
        Strides targetStrides;
    };

    /// The map, from the cache if no source has changed.
    [[nodiscard]] static std::shared_ptr<const VirtualMap> of(const Located& located);

    [[nodiscard]] const FoundSources& found() const { return found_; }
    /// Whether a selection that is not empty meets a mapping whose source is missing, or too small.
    [[nodiscard]] bool mayMeetGap(const Selection& selection) const;
    /// A grid whose cells cut few of the sources' chunks. Empty if they have none.
    [[nodiscard]] const Extents& chunk() const { return chunk_; }
    [[nodiscard]] std::uint64_t largestChunkBytes() const { return largestChunkBytes_; }
    /// How many written chunks all sources have together.
    [[nodiscard]] std::uint64_t chunks() const { return chunks_; }
    [[nodiscard]] std::uint64_t storedBytes() const { return storedBytes_; }
    /// The filters of the first source that has any.
    [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
    /// Whether `cover` is Unknown for some selection.
    [[nodiscard]] bool needsLibrary() const { return needsLibrary_; }
    /// False only if no two mappings give the same value.
    [[nodiscard]] bool mayOverlap() const;

    enum class Cover : std::uint8_t {
        None,
        Partly,
        Whole,
        Unknown, ///< Only H5Dread can tell: a mapping is irregular, converts, or lacks its source.
    };
    /// How much of a selection the sources cover. The selection must not be empty, and may have further axes
    /// after the dataset's own.
    [[nodiscard]] Cover cover(const Selection& selection) const;
    /// Visits what must be read from the sources for a selection whose cover is known. Where two reads
    /// overlap, the later one counts.
    void forEachSourceRead(const Selection& selection, const Strides& targetStrides,
                           const std::function<void(SourceRead)>& visit) const;

private:
    /// How an axis of the virtual dataset walks through the source's lattices.
    struct Walk {
        std::size_t sourceAxis = 0;
        /// Above 1 for the outer ones of several axes that fold one axis of the source. 0 for an axis with
        /// one index.
        std::uint64_t step = 0;
    };

    struct Mapping {
        std::vector<Lattice> region;
        std::vector<Lattice> taken;
        std::vector<Walk> walks;
        const Storage* storage = nullptr; ///< Null if only H5Dread can read it.
        std::size_t source = 0;
        bool hasGap = false;
    };

    struct Reach {
        std::uint64_t first = 0;
        std::uint64_t end = 0; ///< The furthest end of this mapping and of all that start before it.
        std::size_t mapping = 0;
    };

    explicit VirtualMap(const Located& located);
    void addMapping(const Located& located, const MappedSource& mapped);
    [[nodiscard]] static bool pairAxes(Mapping& mapping);
    void indexMappings(const Extents& extents);
    void chooseChunk(const Extents& extents, std::uint64_t elementBytes);
    /// Extends `inner` along the first `axes` axes, the last of them first.
    static void extendRead(const Mapping& mapping, std::size_t axes, const Selection& selection,
                           const Strides& targetStrides, SourceRead inner,
                           const std::function<void(SourceRead)>& visit);
    /// The numbers of the mappings that a selection meets, in rising order.
    [[nodiscard]] std::vector<std::size_t> mappingsMeeting(const Selection& selection) const;

    FoundSources found_;
    // A mapping by pattern may take in files that do not exist yet.
    bool canGrow_ = false;
    std::vector<std::shared_ptr<const Storage>> sources_; // Null for those that only H5Dread can read.
    std::vector<Mapping> mappings_;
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
