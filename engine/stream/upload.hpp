#pragma once

#include "engine/core/tensor.hpp"
#include "engine/device/memory.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::stream {

/// Fills a GPU tensor. Each thread reads into pinned buffers of its own and copies on its own stream.
/// Returns what TileReader::missing tells, for the whole array and on that GPU, if it tells anything.
std::optional<device::OwnedTensor> upload(const Array& array, const Tensor& target, const Job& job);

/// Frees the pinned buffers and streams that are kept between uploads, as device::reset requires.
void releaseUploadBuffers();

} // namespace h5prism::stream
