#pragma once

#include "engine/hdf5/packing/packing.hpp"
#include "engine/hdf5/storage/virtual_map.hpp"

namespace h5prism::stream {

class PixelMask;

/// What all slices of one open dataset or field share.
class StoredArray {
public:
    /// `plain` reads only through H5Dread, and past every cache.
    StoredArray(hdf5::Located place, bool raw, bool plain);

    [[nodiscard]] hdf5::Storage::Kind kind() const {
        return plain ? hdf5::Storage::Kind::Opaque : storage.kind();
    }
    /// These are of the dataset's own chunks, or of its sources'.
    [[nodiscard]] const Extents& chunk() const { return map ? map->chunk() : storage.chunk(); }
    [[nodiscard]] std::uint64_t chunkBytes() const {
        return map ? map->largestChunkBytes() : storage.chunkBytes();
    }
    [[nodiscard]] const hdf5::Pipeline& pipeline() const {
        return map ? map->pipeline() : storage.pipeline();
    }
    [[nodiscard]] bool isFiltered() const { return !pipeline().empty(); }
    /// The chunks that a selection, which is not empty, lies within.
    [[nodiscard]] Box cellsAround(const Selection& selection) const;
    /// Throws MissingSource or NotAllowed if the selection needs a source that cannot be read.
    void requireSources(const Selection& selection) const;
    /// Throws FileChanged if its file, or one of its sources, has changed.
    void requireUnchanged() const;

    const hdf5::Located located;
    const bool raw;
    const bool plain;
    const DType storedType;
    const hdf5::Packing packing;
    /// Null unless the packing has masks.
    const std::shared_ptr<const PixelMask> mask;
    const hdf5::Storage storage;
    /// Null unless the kind is Virtual.
    const std::shared_ptr<const hdf5::VirtualMap> map;
    const hdf5::FoundSources sources;
    /// The versions of all files that it reads, with its sources' and its masks'.
    const std::vector<FileVersion> files;
    /// Names this version of the dataset's bytes; empty if nothing may be cached.
    const std::string datasetKey;
    /// The same for the field that is taken from them, and its masks.
    const std::string fieldKey;
};

} // namespace h5prism::stream
