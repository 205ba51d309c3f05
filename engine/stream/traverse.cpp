#include "engine/stream/traverse.hpp"

#include "engine/core/error.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/upload.hpp"

namespace h5prism::stream {

void forEachTile(const Array& array, const Tiling& tiling, const Job& job,
                 const std::function<void(const Tile&)>& visit) {
    requireSameExtents(array.extents(), tiling.extents(), "The tiling for " + array.name());
    Pass(job).forEachTile({.inputs = {array}, .tiles = tiling}, [&](PassTile& tile) {
        visit({tile.step().batchIndex, tile.worker(), tile.box(), tile.read()});
    });
}

void readInto(const Array& array, const Tensor& target, const Job& job) {
    if (array.extents() != target.extents())
        requireSameExtents(array.extents(), target.extents(), "The tensor for " + array.name());
    if (target.dtype() != array.dtype()) {
        throw Error(Status::TensorMismatch, array.name() + " holds " + std::string(dtypeName(array.dtype())) +
                                                ", not " + std::string(dtypeName(target.dtype())));
    }
    if (target.device.isGpu()) {
        upload(array, target, job);
        return;
    }
    constexpr std::uint64_t kHugePage = 2U << 20; // So that two threads do not wait for the same one.
    const bool isLarge = array.bytes() > 8 * kHugePage;
    const Tiling tiles = array.tiles().joinedInRows(isLarge ? kHugePage / byteSize(array.dtype()) : 0);
    Pass(job).forEachTile({.inputs = {array}, .tiles = tiles, .visits = Visits::Many}, [&](PassTile& tile) {
        tile.reader().readInto(tile.box(), target.sliced(tile.box()));
    });
}

} // namespace h5prism::stream
