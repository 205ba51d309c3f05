#include "engine/ops/contract/blas.hpp"

#include "engine/core/error.hpp"
#include "engine/device/stream.hpp"
#include "engine/ops/convert/convert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>
#include <optional>

namespace h5prism::ops::contract {
namespace {

constexpr std::uint64_t kAlignment = 256;

/// A copy of a tensor in the workspace.
struct Packed {
    TensorDescriptor source;
    TensorDescriptor copy;
    std::uint64_t offset = 0;
};

struct Arrangement {
    Gemm gemm;
    std::array<std::optional<Packed>, 3> packed;
    bool swapped = false; ///< The library computes the transposed product.
    std::uint64_t workspaceBytes = 0;
    double copiedBytes = 0;
};

/// The stride of the modes taken as one index, fastest first, if they have one. 0 for no modes.
std::optional<std::int64_t> jointStride(const Modes& modes, Role role) {
    for (std::size_t i = 1; i < modes.size(); ++i) {
        if (modes[i].stride[role] != Int128{modes[i - 1].stride[role]} * modes[i - 1].extent) return {};
    }
    return modes.empty() ? 0 : modes.front().stride[role];
}

/// The tensor as it lies, if its `fast` modes have no gaps and its `slow` ones a pitch.
std::optional<Matrix> inPlace(Role role, const Modes& fast, const Modes& slow, const Modes& batch) {
    const auto length = static_cast<std::int64_t>(elementsOf(fast));
    const std::optional<std::int64_t> pitch = slow.empty() ? length : jointStride(slow, role);
    const std::optional<std::int64_t> batchStride = jointStride(batch, role);
    if (!fast.empty() && jointStride(fast, role) != 1) return {};
    if (!pitch || *pitch < length || *pitch > INT_MAX || !batchStride || *batchStride < 0) return {};
    return Matrix{.pitch = static_cast<int>(*pitch), .batchStride = *batchStride};
}

/// cuBLAS is slower on columns that are not aligned. Short ones are not worth the gaps.
std::int64_t packedPitch(const Modes& fast) {
    const auto length = static_cast<std::uint64_t>(elementsOf(fast));
    return static_cast<std::int64_t>(length < 256 ? length
                                                  : std::min<std::uint64_t>(roundUp(length, 16), INT_MAX));
}

Packed pack(Role role, DType from, DType to, const Modes& fast, const Modes& slow, const Modes& batch) {
    Extents extents;
    Strides strides;
    Strides copyStrides;
    std::int64_t stride = 1;
    for (const Modes* modes : {&fast, &slow, &batch}) {
        if (modes == &slow) stride = packedPitch(fast);
        for (const Mode& mode : *modes) {
            extents.push_back(mode.extent);
            strides.push_back(mode.stride[role]);
            copyStrides.push_back(stride);
            stride *= static_cast<std::int64_t>(mode.extent);
        }
    }
    return {TensorDescriptor(from, extents, strides), TensorDescriptor(to, extents, copyStrides)};
}

std::uint64_t leastStride(const Modes& modes, Role role) {
    return modes.empty() ? UINT64_MAX : sortedByStride(modes, role).front().distance(role);
}

/// The groups are in the order in which the matrices count them.
Arrangement arrange(const Product& product, const BlasLibrary& library, const Modes& rows,
                    const Modes& columns, const Modes& depth, const Modes& batch) {
    Arrangement plan{.swapped = leastStride(columns, kD) < leastStride(rows, kD),
                     .workspaceBytes = library.workspaceBytes};
    const Modes& down = plan.swapped ? columns : rows;
    const Modes& across = plan.swapped ? rows : columns;
    const auto place = [&](Role role, const Modes& first, const Modes& second) {
        // A BLAS conjugates only what it also transposes.
        const bool conjugate = role != kD && product.conjugate[role] && isComplex(product.dtype);
        const bool transposed =
            role != kD && (conjugate || leastStride(second, role) < leastStride(first, role));
        const Modes& fast = transposed ? second : first;
        const Modes& slow = transposed ? first : second;
        std::optional<Matrix> matrix = inPlace(role, fast, slow, batch);
        if (!matrix || library.dtype != product.dtype) {
            Packed& packed =
                plan.packed[role].emplace(pack(role, product.dtype, library.dtype, fast, slow, batch));
            packed.offset = plan.workspaceBytes;
            plan.workspaceBytes += roundUp(packed.copy.spanBytes(), kAlignment);
            // A copy that keeps the fastest mode is quicker than a transposition.
            const bool straight = !fast.empty() && fast.front().stride[role] == 1;
            plan.copiedBytes +=
                (product.bytes(role) + static_cast<double>(packed.copy.spanBytes())) * (straight ? 1 : 1.2);
            matrix = {.pitch = static_cast<int>(packedPitch(fast)),
                      .batchStride = packedPitch(fast) * static_cast<std::int64_t>(elementsOf(slow))};
        }
        if (transposed)
            matrix->transposition = conjugate ? Transposition::Conjugated : Transposition::Transposed;
        return *matrix;
    };
    plan.gemm = {.dtype = library.dtype,
                 .rows = static_cast<int>(elementsOf(down)),
                 .columns = static_cast<int>(elementsOf(across)),
                 .depth = static_cast<int>(elementsOf(depth)),
                 .batches = static_cast<int>(elementsOf(batch)),
                 .matrices = {place(plan.swapped ? kB : kA, down, depth),
                              place(plan.swapped ? kA : kB, depth, across), place(kD, down, across)}};
    return plan;
}

void run(const Arrangement& plan, const BlasLibrary& library, const TensorDescriptor& result,
         const ProductOperands& given, Workspace workspace, device::Stream& stream) {
    const auto copy = [&](const TensorDescriptor& target, void* to, const TensorDescriptor& source,
                          const void* from) {
        convert({target, to, stream.device()}, {source, from, stream.device()}, stream,
                {.overflowToInfinity = true});
    };
    const auto copyOf = [&](Role role) {
        return static_cast<std::byte*>(workspace.data) + plan.packed[role]->offset;
    };
    const auto matrixOf = [&](Role role, const void* tensor) -> const void* {
        if (!plan.packed[role]) return tensor;
        copy(plan.packed[role]->copy, copyOf(role), plan.packed[role]->source, tensor);
        return copyOf(role);
    };
    ProductOperands operands = given;
    operands.a = matrixOf(kA, given.a);
    operands.b = matrixOf(kB, given.b);
    if (plan.swapped) std::swap(operands.a, operands.b);
    if (plan.packed[kD]) operands.d = copyOf(kD);
    if (given.c == nullptr) {
        operands.beta = {0, 0};
    } else {
        if (matrixOf(kD, given.c) != operands.d) copy(result, given.d, result, given.c);
        operands.c = operands.d;
    }
    library.multiply(plan.gemm, operands, {workspace.data, library.workspaceBytes}, stream);
    if (plan.packed[kD]) copy(plan.packed[kD]->source, given.d, plan.packed[kD]->copy, operands.d);
}

} // namespace

void offerBlas(const Product& product, const BlasLibrary& library, ProductAlgorithms& offered) {
    const Modes rows = product.modesOf(ModeKind::Row);
    const Modes columns = product.modesOf(ModeKind::Column);
    const Modes depth = product.modesOf(ModeKind::Depth);
    const Modes batch = product.modesOf(ModeKind::Batch);
    for (const auto& [first, second] : {std::pair(&rows, &depth), {&columns, &depth}, {&rows, &columns}}) {
        constexpr double kMostElements = 1e15;
        if (first->size() + second->size() + batch.size() > kMaxRank ||
            std::max({elementsOf(*first), elementsOf(*second), elementsOf(batch)}) > INT_MAX ||
            elementsOf(*first) * elementsOf(*second) * elementsOf(batch) > kMostElements) {
            return;
        }
    }

    // Each group of modes may be counted in the order of any tensor that has it.
    std::shared_ptr<Arrangement> best;
    for (unsigned order = 0; order < 8 * (batch.size() > 1 ? 3 : 1); ++order) {
        Arrangement plan = arrange(product, library, sortedByStride(rows, (order & 1) != 0 ? kD : kA),
                                   sortedByStride(columns, (order & 2) != 0 ? kD : kB),
                                   sortedByStride(depth, (order & 4) != 0 ? kB : kA),
                                   sortedByStride(batch, static_cast<Role>(order / 8)));
        if (!best || plan.copiedBytes < best->copiedBytes)
            best = std::make_shared<Arrangement>(std::move(plan));
    }
    const AlgorithmCost cost{std::string(library.name), best->workspaceBytes,
                             library.seconds(best->gemm) + best->copiedBytes / library.copiedBytesPerSecond};
    const bool isOutdone = std::ranges::any_of(offered, [&](const ProductAlgorithm& other) {
        return other.cost.seconds < cost.seconds && other.cost.workspaceBytes <= cost.workspaceBytes;
    });
    if (!isOutdone && !library.load()) return;
    offered.push_back(
        {cost, [best, library, result = pack(kD, product.dtype, product.dtype, rows, columns, batch).source](
                   const ProductOperands& operands, Workspace workspace, device::Stream& stream) {
             run(*best, library, result, operands, workspace, stream);
         }});
}

std::string adviceWithoutBlas() {
    return fmt::format("The algorithms '{}' and '{}' need no library", kTiledAlgorithm, kDirectAlgorithm);
}

} // namespace h5prism::ops::contract
