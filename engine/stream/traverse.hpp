#pragma once

// Two ways through a whole array for the library's users. Each works on all cores within the job's budget,
// reports progress, stops when the job is stopped, and fails if the file changed meanwhile.

#include "engine/core/job.hpp"
#include "engine/core/tensor.hpp"
#include "engine/stream/array.hpp"

#include <functional>

namespace h5prism::stream {

struct Tile {
    std::uint64_t index = 0; ///< In the tiling; merge partial results in this order.
    unsigned worker = 0;     ///< Below availableThreads(); a worker has one tile at a time.
    Box box;
    ConstTensor values; ///< Row-major without gaps, on the host; valid during the visit.
};

/// Visits the tiles side by side. Take `tiling` from the array's tiles() or chunks().
void forEachTile(const Array& array, const Tiling& tiling, const Job& job,
                 const std::function<void(const Tile&)>& visit);

/// Fills a host, pinned or GPU tensor of the array's type and extents, and returns when it is full.
void readInto(const Array& array, const Tensor& target, const Job& job);

/// Frees all that the engine keeps between jobs and no job is using, but for the upload buffers.
void releaseResident();
/// Frees the pinned buffers and streams that are kept between uploads, as device::reset requires.
void releaseUploadBuffers();

} // namespace h5prism::stream
