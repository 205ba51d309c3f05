#include "engine/core/strided_copy.hpp"

#include "engine/core/error.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace h5prism {
namespace {

/// The fewest loops that cover the extents; there is at least one. They are valid until the thread's next
/// call, because allocating them would take longer than copying a small chunk.
std::span<Loop> loopsOf(const Strides& toStrides, const Strides& fromStrides, const Extents& extents) {
    thread_local std::vector<Loop> all;
    all.resize(extents.size() + 1);
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
        all[axis] = {static_cast<std::int64_t>(extents[axis]), fromStrides[axis], toStrides[axis]};
    const std::size_t count = joinLoops(std::span(all).first(extents.size())).size();
    all[count] = {};
    return std::span(all).first(std::max<std::size_t>(count, 1));
}

template <class Visit>
void walk(std::byte* to, const std::byte* from, std::span<const Loop> loops, const Visit& visit) {
    const Loop loop = loops.front();
    if (loops.size() == 1) return visit(to, from, loop);
    for (std::int64_t i = 0; i < loop.extent; ++i) {
        if (loops.size() == 2) visit(to + i * loop.out, from + i * loop.in, loops[1]);
        else walk(to + i * loop.out, from + i * loop.in, loops.subspan(1), visit);
    }
}

// A size known when compiling turns memcpy into a few moves.
template <std::size_t FixedBytes>
void copyItems(std::byte* to, const std::byte* from, std::span<const Loop> loops, std::size_t bytes) {
    walk(to, from, loops, [bytes](std::byte* target, const std::byte* source, Loop line) {
        if constexpr (FixedBytes != 0 && FixedBytes <= 8) {
            if (line.in == 0 && line.out == FixedBytes) { // A fill value, a vector at a time.
                std::array<std::byte, FixedBytes> item;
                std::memcpy(item.data(), source, FixedBytes);
                for (std::int64_t i = 0; i < line.extent; ++i)
                    std::memcpy(target + i * FixedBytes, item.data(), FixedBytes);
                return;
            }
        }
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < line.extent; ++i)
            std::memcpy(target + i * line.out, source + i * line.in, FixedBytes != 0 ? FixedBytes : bytes);
    });
}

} // namespace

void forEachLine(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents,
                 const std::function<void(std::byte*, const std::byte*, Loop)>& visit) {
    walk(to, from, loopsOf(toStrides, fromStrides, extents), visit);
}

void copyStrided(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents, std::size_t itemBytes) {
    if (std::ranges::find(extents, 0U) != extents.end()) return;
    std::span<Loop> loops = loopsOf(toStrides, fromStrides, extents);
    if (const auto item = static_cast<std::int64_t>(itemBytes);
        loops.back().out == item && loops.back().in == item) {
        itemBytes *= static_cast<std::size_t>(std::exchange(loops.back().extent, 1));
        if (loops.size() > 1) loops = loops.first(loops.size() - 1);
    }
    switch (itemBytes) {
    case 1: return copyItems<1>(to, from, loops, itemBytes);
    case 2: return copyItems<2>(to, from, loops, itemBytes);
    case 4: return copyItems<4>(to, from, loops, itemBytes);
    case 8: return copyItems<8>(to, from, loops, itemBytes);
    case 16: return copyItems<16>(to, from, loops, itemBytes);
    case 32: return copyItems<32>(to, from, loops, itemBytes);
    case 64: return copyItems<64>(to, from, loops, itemBytes);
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
