#pragma once

// Every kernel, for whoever launches them.

#include "engine/decode/kernels/blosc.cuh"
#include "engine/decode/kernels/fletcher32.cuh"
#include "engine/decode/kernels/framed_lz4.cuh"
#include "engine/decode/kernels/gather.cuh"
#include "engine/decode/kernels/inflate.cuh"
#include "engine/decode/kernels/unpack.cuh"

namespace h5prism::decode {

/// Calls `visit(TypeTag<Body>{})` with the struct that implements the kernel.
template <class Visitor>
void visitKernel(Kernel kernel, const Visitor& visit) {
    switch (kernel) {
    case Kernel::Fletcher32: return visit(TypeTag<Fletcher32>{});
    case Kernel::Inflate: return visit(TypeTag<Inflate>{});
    case Kernel::FindBlocks: return visit(TypeTag<FindBlocks>{});
    case Kernel::ExpandBlocks: return visit(TypeTag<ExpandBlocks>{});
    case Kernel::ExpandBitshuffled: return visit(TypeTag<ExpandBitshuffled>{});
    case Kernel::ExpandBlosc: return visit(TypeTag<ExpandBlosc>{});
    case Kernel::Unshuffle: return visit(TypeTag<Unshuffle>{});
    case Kernel::Gather: return visit(TypeTag<Gather>{});
    case Kernel::Unpack: return visit(TypeTag<Unpack>{});
    }
}

/// What each thread of one block of a launch does.
template <class Body, class Block>
H5PRISM_DEVICE void runBlock(const Launch& launch, unsigned block, typename Body::Shared& shared) {
    using Task = typename Body::Task;
    const Task task = static_cast<const Task*>(launch.tasks)[block / launch.blocksPerTask];
    [[maybe_unused]] const bool isIntact =
        Body::template run<Block>(task, {block % launch.blocksPerTask, launch.blocksPerTask}, shared);
    if constexpr (std::is_same_v<Task, Step>) {
        if (!isIntact) launch.rejected[task.chunk] = 1;
    }
}

} // namespace h5prism::decode
