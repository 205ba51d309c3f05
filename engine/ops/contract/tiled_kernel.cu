// Each block goes through its steps. The operands of the next one, even if it belongs to the next
// item, are on their way while this one is multiplied and its result is written.

#include "engine/ops/contract/fragments.cuh"
#include "engine/ops/contract/tile_mover.cuh"

namespace h5prism::ops::contract {
namespace {

template <bool Across, class T, int Rows, int Columns>
__device__ __forceinline__ void stageResult(const TiledLaunch& launch,
                                            const Fragments<T, Rows, Columns>& sums, std::uint32_t firstRow,
                                            std::uint32_t firstColumn, char* tile) {
    const std::uint32_t lane = threadIdx.x % kGroupThreads;
    const std::uint32_t rowBytes = Across ? launch.copies[kD].pitchBytes : sizeof(T);
    const std::uint32_t columnBytes = Across ? sizeof(T) : launch.copies[kD].pitchBytes;
    tile += (skewed(firstRow, Across ? 0 : launch.resultSkew) + lane / 4) * rowBytes +
            2 * (lane % 4) * columnBytes;
#pragma unroll
    for (int j = 0; j < 2 * Columns; ++j) {
        char* const column =
            tile + (skewed(firstColumn + 8 * (j / 2), Across ? launch.resultSkew : 0) + j % 2) * columnBytes;
#pragma unroll
        for (int i = 0; i < 2 * Rows; ++i) {
            storeAligned(column + 8 * i * rowBytes, sums.result(i / 2, j / 2, 2 * (i % 2) + j % 2));
        }
    }
}

template <class T>
__device__ __forceinline__ SharedOperand<T> sharedOperand(const TiledLaunch& launch, Role role,
                                                          const char* tile, std::uint32_t first) {
    const TileCopy& copy = launch.copies[role];
    const std::uint32_t positionBytes = copy.across ? copy.pitchBytes : sizeof(T);
    return {tile + first * positionBytes, positionBytes,
            copy.across ? std::uint32_t{sizeof(T)} : copy.pitchBytes, launch.conjugate[role]};
}

template <class T, int Columns>
__global__ void __launch_bounds__(kMaxTiledThreads)
    multiplyTiles(const H5PRISM_GRID_CONSTANT TiledLaunch launch, const ProductOperands operands) {
    constexpr int kRows = rowFragments(kIsComplex<T>);
    extern __shared__ Step sharedMemory[];
    char* const shared = reinterpret_cast<char*>(sharedMemory);
    Step* const steps = reinterpret_cast<Step*>(shared + launch.stepsStart);
    const std::uint32_t stepCount = launch.walk.stepCount(blockIdx.x, gridDim.x);
    const auto lookAhead = [&](std::uint32_t first) {
        const std::uint32_t number = first + blockDim.x - 1 - threadIdx.x;
        if (number < first + kStepsAhead && number < stepCount) {
            steps[number % (2 * kStepsAhead)] = launch.walk.step(blockIdx.x, gridDim.x, number);
        }
    };

    lookAhead(0);
    const TileMover<T> moverA(launch.copies[kA], shared);
    const TileMover<T> moverB(launch.copies[kB], shared);
    const TileMover<T> moverD(launch.copies[kD], shared);
    std::uint32_t group = threadIdx.x / kGroupThreads;
    const std::uint32_t firstRow = launch.rowGroups.takeDigit(group) * kRows * kFragmentRows;
    const std::uint32_t firstColumn = group * Columns * kFragmentColumns;
    // Once all earlier copies have arrived, and nobody reads the stage any more.
    const auto load = [&](std::uint32_t number) {
        awaitCopies();
        __syncthreads();
        if (number == stepCount) return;
        const Step step = steps[number % (2 * kStepsAhead)];
        const EdgeBits edges = step.exists ? step.edges : kAllEdges;
        char* const stage = shared + number % 2 * launch.secondStage;
        moverA.load(launch.copies[kA].width, static_cast<const char*>(operands.a) + step.offsetBytes[kA],
                    edges, shared, stage);
        moverB.load(launch.copies[kB].width, static_cast<const char*>(operands.b) + step.offsetBytes[kB],
                    edges, shared, stage + launch.startOfB);
    };

    load(0);
    for (std::uint32_t now = 0; now < stepCount; ++now) {
        Fragments<T, kRows, Columns> sums;
        for (;; ++now) {
            load(now + 1);
            if (now % kStepsAhead == 0) lookAhead(now + kStepsAhead);
            const Step& step = steps[now % (2 * kStepsAhead)];
            const char* const stage = shared + now % 2 * launch.secondStage;
            const SharedOperand<T> a = sharedOperand<T>(launch, kA, stage, firstRow);
            const SharedOperand<T> b = sharedOperand<T>(launch, kB, stage + launch.startOfB, firstColumn);
            const int depth = (step.edges & launch.depthEdge) != 0 ? launch.lastDepth : launch.tileDepth;
#pragma unroll 2
            for (int k = 0; k < depth; k += kFragmentDepth) sums.add(a, b, k, threadIdx.x % kGroupThreads);
            if (step.endsItem) break;
        }
        char* const result = shared + now % 2 * launch.secondResult;
        __syncthreads();
        if (launch.copies[kD].across) stageResult<true>(launch, sums, firstRow, firstColumn, result);
        else stageResult<false>(launch, sums, firstRow, firstColumn, result);
        __syncthreads();
        moverD.store(launch, operands, steps[now % (2 * kStepsAhead)], shared, result);
    }
}

template <class T, int Columns = maxColumnFragments(kIsComplex<T>)>
auto kernelFor(std::uint32_t columnFragments) {
    if constexpr (Columns > 1) {
        if (columnFragments < Columns) return kernelFor<T, Columns - 1>(columnFragments);
    }
    return &multiplyTiles<T, Columns>;
}

} // namespace

int tiledRegistersPerThread(DType dtype, std::uint32_t columnFragments, Device gpu) {
    return visitProductType(
        dtype, [&]<class T>(TypeTag<T>) { return registersPerThread(kernelFor<T>(columnFragments), gpu); });
}

void launchTiled(DType dtype, const TiledLaunch& launch, const ProductOperands& operands,
                 device::Stream& stream) {
    visitProductType(dtype, [&]<class T>(TypeTag<T>) {
        device::launch({stream, launch.blocks, launch.threads, launch.sharedBytes},
                       kernelFor<T>(launch.columnFragments), launch, operands);
    });
}

} // namespace h5prism::ops::contract
