#include "engine/core/strided_copy.hpp"

#include "engine/core/error.hpp"

#include <cstring>
#include <span>

namespace h5prism {
namespace {

struct Loop {
    std::int64_t extent;
    std::int64_t to;
    std::int64_t from;
};

// A size known when compiling turns memcpy into one move.
template <std::size_t FixedBytes>
void copyLine(std::byte* to, const std::byte* from, Loop loop, std::size_t bytes) {
    for (std::int64_t i = 0; i < loop.extent; ++i) {
        std::memcpy(to + i * loop.to, from + i * loop.from, FixedBytes != 0 ? FixedBytes : bytes);
    }
}

void copyLoops(std::byte* to, const std::byte* from, std::span<const Loop> loops, std::size_t bytes) {
    const Loop loop = loops.front();
    if (loops.size() > 1) {
        for (std::int64_t i = 0; i < loop.extent; ++i)
            copyLoops(to + i * loop.to, from + i * loop.from, loops.subspan(1), bytes);
        return;
    }
    switch (bytes) {
    case 1: copyLine<1>(to, from, loop, bytes); break;
    case 2: copyLine<2>(to, from, loop, bytes); break;
    case 4: copyLine<4>(to, from, loop, bytes); break;
    case 8: copyLine<8>(to, from, loop, bytes); break;
    case 16: copyLine<16>(to, from, loop, bytes); break;
    default: copyLine<0>(to, from, loop, bytes);
    }
}

} // namespace

void copyStrided(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents, std::size_t itemBytes) {
    std::vector<Loop> loops;
    loops.reserve(extents.size() + 1);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const Loop loop{static_cast<std::int64_t>(extents[axis]), toStrides[axis], fromStrides[axis]};
        if (loop.extent == 0) return;
        if (loop.extent == 1) continue;
        if (!loops.empty() && loops.back().to == loop.to * loop.extent &&
            loops.back().from == loop.from * loop.extent) {
            loops.back() = {loops.back().extent * loop.extent, loop.to, loop.from};
        } else {
            loops.push_back(loop);
        }
    }
    if (const auto item = static_cast<std::int64_t>(itemBytes);
        !loops.empty() && loops.back().to == item && loops.back().from == item) {
        itemBytes *= static_cast<std::size_t>(loops.back().extent);
        loops.pop_back();
    }
    if (loops.empty()) loops.push_back({1, 0, 0});
    copyLoops(to, from, loops, itemBytes);
}

void copyOnHost(const Tensor& to, const ConstTensor& from) {
    requireSameExtents(from.extents(), to.extents(), "The target of a copy");
    if (to.dtype() != from.dtype() || to.dtype() == DType::Bit || to.device.isGpu() || from.device.isGpu()) {
        throw Error(Status::TensorMismatch, "A host copy needs two unpacked host tensors of one type");
    }
    copyStrided(static_cast<std::byte*>(to.data), byteStrides(to.descriptor),
                static_cast<const std::byte*>(from.data), byteStrides(from.descriptor), to.extents(),
                byteSize(to.dtype()));
}

Strides byteStrides(const TensorDescriptor& descriptor) {
    Strides strides = descriptor.strides();
    for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(byteSize(descriptor.dtype()));
    return strides;
}

} // namespace h5prism
