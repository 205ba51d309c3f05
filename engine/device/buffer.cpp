#include "engine/device/buffer.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>

#include <numeric>

namespace h5prism::device::detail {

void checkPitch(std::uint64_t pitch, std::uint64_t columns, std::size_t itemBytes) {
    if (pitch % itemBytes == 0 && pitch / itemBytes >= columns) return;
    throw Error(Status::InvalidTensorDescriptor,
                fmt::format("A pitch of {} bytes does not suit rows of {} items of {} bytes", pitch, columns,
                            itemBytes));
}

std::uint64_t choosePitch(Space space, std::size_t rank, std::uint64_t columns, std::size_t itemBytes) {
    constexpr std::size_t kRowAlignment = 256;
    const std::uint64_t rowBytes = checkedProduct(columns, itemBytes);
    return space == Space::Gpu && rank > 1 ? roundUp(rowBytes, std::lcm(kRowAlignment, itemBytes)) : rowBytes;
}

void checkPlace(Space space, Device device) {
    if ((space == Space::Gpu) == device.isGpu()) return;
    throw Error(Status::InvalidArgument, fmt::format("{} memory cannot be on {}",
                                                     space == Space::Gpu ? "GPU" : "Host", device.name()));
}

TensorDescriptor itemLayout(Extents extents, std::uint64_t pitch, std::size_t itemBytes) {
    Extents padded = extents;
    padded.back() = pitch / itemBytes;
    padded.push_back(itemBytes);
    extents.push_back(itemBytes);
    return {DType::UInt8, std::move(extents), rowMajorStrides(padded)};
}

} // namespace h5prism::device::detail
