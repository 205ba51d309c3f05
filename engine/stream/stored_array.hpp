#pragma once

#include "engine/hdf5/storage/virtual_map.hpp"
#include "engine/stream/origin.hpp"

namespace h5prism::stream {

/// An open dataset, or a field of one.
class StoredArray final : public Origin {
public:
    /// With `onlyLibhdf5` it reads only through H5Dread, and past every cache.
    StoredArray(hdf5::Located place, bool isRaw, bool onlyLibhdf5);
    /// For closed_array.cpp: a copy that holds no file open and has no mask. It must not call libhdf5.
    [[nodiscard]] std::shared_ptr<const StoredArray> withoutFile() const;

    [[nodiscard]] std::string name() const override { return located.source.text(); }
    [[nodiscard]] std::unique_ptr<Reader> reader(const Array& array, const Job& job,
                                                 Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override;
    [[nodiscard]] std::uint64_t wastedBytesPerValue(const Selection& selection) const override;
    [[nodiscard]] bool isUnwritten(const Selection& selection) const override;
    void requireReadable(const Selection& selection) const override;
    void requireUnchanged() const override;

    [[nodiscard]] hdf5::Storage::Kind kind() const {
        return viaLibhdf5 ? hdf5::Storage::Kind::Opaque : storage.kind();
    }
    /// These describe the dataset's own chunks, or those of its sources if it is virtual.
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
    /// At most how many stored chunks it takes numbers from.
    [[nodiscard]] std::uint64_t chunksMet(const Selection& selection) const;
    /// The same place with another selection, for what reads through libhdf5.
    [[nodiscard]] hdf5::Located locate(Selection selection) const;

    const hdf5::Located located;
    const bool raw;
    const bool viaLibhdf5;
    const hdf5::Storage storage;
    /// Null unless the kind is Virtual.
    const std::shared_ptr<const hdf5::VirtualMap> map;
    const hdf5::FoundSources sources;
    /// Names this version of the dataset's bytes, whichever field is taken; empty if nothing may be cached.
    const std::string datasetKey;

private:
    StoredArray(const StoredArray& open, hdf5::Located place);
};

} // namespace h5prism::stream
