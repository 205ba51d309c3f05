#include "engine/device/lane.hpp"

#include "engine/core/parallel.hpp"
#include "engine/device/copy.hpp"

#include <cstring>

namespace h5prism::device {

Lane::Lane(Device gpu)
    : stream_(gpu), copied_{Event(gpu), Event(gpu)}, pinned_(Memory::pinned(gpu, kBytes)) {}

std::byte* Lane::nextBuffer(std::uint64_t bytes) {
    const bool wasWhole = std::exchange(isWhole_, bytes > kHalfBytes);
    half_ = isWhole_ ? 0 : 1 - half_;
    copied_.at(half_).synchronize();
    if (isWhole_ || wasWhole) copied_.at(1 - half_).synchronize();
    return pinned_.data() + half_ * kHalfBytes;
}

void download(std::byte* to, const std::byte* from, Device gpu, std::uint64_t bytes) {
    constexpr std::uint64_t kHugePage = 2U << 20;
    Borrowed<Lane> lanes(gpu, availableThreads());
    parallelFor(divideUp(bytes, kHugePage), availableThreads(), [&](std::uint64_t page, unsigned worker) {
        const std::uint64_t start = page * kHugePage;
        const std::uint64_t size = std::min(kHugePage, bytes - start);
        Lane& lane = lanes[worker];
        std::byte* const pinned = lane.nextBuffer(size);
        copyBytes(pinned, Device::cpu(), from + start, gpu, size, lane.stream());
        lane.stream().synchronize();
        std::memcpy(to + start, pinned, size);
    });
    lanes.giveBack();
}

} // namespace h5prism::device
