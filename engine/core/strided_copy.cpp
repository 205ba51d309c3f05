#include "engine/core/strided_copy.hpp"

#include "engine/core/error.hpp"

#include <cstring>
#include <span>

namespace h5prism {
namespace {

/// The fewest loops that cover the extents; there is at least one.
std::vector<CopyLine> joinLoops(const Strides& toStrides, const Strides& fromStrides,
                                const Extents& extents) {
    std::vector<CopyLine> loops;
    loops.reserve(extents.size() + 1);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const CopyLine loop{static_cast<std::int64_t>(extents[axis]), toStrides[axis], fromStrides[axis]};
        if (loop.extent == 0) return {{0}};
        if (loop.extent == 1) continue;
        if (!loops.empty() && loops.back().to == loop.to * loop.extent &&
            loops.back().from == loop.from * loop.extent) {
            loops.back() = {loops.back().extent * loop.extent, loop.to, loop.from};
        } else {
            loops.push_back(loop);
        }
    }
    if (loops.empty()) loops.emplace_back();
    return loops;
}

template <class Visit>
void walk(std::byte* to, const std::byte* from, std::span<const CopyLine> loops, const Visit& visit) {
    const CopyLine loop = loops.front();
    if (loops.size() == 1) return visit(to, from, loop);
    for (std::int64_t i = 0; i < loop.extent; ++i)
        walk(to + i * loop.to, from + i * loop.from, loops.subspan(1), visit);
}

// A size known when compiling turns memcpy into one move.
template <std::size_t FixedBytes>
void copyItems(std::byte* to, const std::byte* from, std::span<const CopyLine> loops, std::size_t bytes) {
    walk(to, from, loops, [bytes](std::byte* target, const std::byte* source, CopyLine line) {
        for (std::int64_t i = 0; i < line.extent; ++i) {
            std::memcpy(target + i * line.to, source + i * line.from, FixedBytes != 0 ? FixedBytes : bytes);
        }
    });
}

} // namespace

void forEachLine(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents,
                 const std::function<void(std::byte*, const std::byte*, CopyLine)>& visit) {
    walk(to, from, joinLoops(toStrides, fromStrides, extents), visit);
}

void copyStrided(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents, std::size_t itemBytes) {
    std::vector<CopyLine> loops = joinLoops(toStrides, fromStrides, extents);
    if (const auto item = static_cast<std::int64_t>(itemBytes);
        loops.back().to == item && loops.back().from == item) {
        itemBytes *= static_cast<std::size_t>(loops.back().extent);
        loops.pop_back();
    }
    if (loops.empty()) loops.emplace_back();
    switch (itemBytes) {
    case 1: return copyItems<1>(to, from, loops, itemBytes);
    case 2: return copyItems<2>(to, from, loops, itemBytes);
    case 4: return copyItems<4>(to, from, loops, itemBytes);
    case 8: return copyItems<8>(to, from, loops, itemBytes);
    case 16: return copyItems<16>(to, from, loops, itemBytes);
    default: return copyItems<0>(to, from, loops, itemBytes);
    }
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
