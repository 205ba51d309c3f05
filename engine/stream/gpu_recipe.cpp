#include "engine/stream/gpu_recipe.hpp"

#include "engine/stream/array_internals.hpp"
#include "engine/stream/origin.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

std::uint64_t sumUpTo63Bits(std::uint64_t a, std::uint64_t b) {
    return std::min<std::uint64_t>(a + b, INT64_MAX);
}

bool isPossible(const std::optional<GpuRecipe>& recipe, DeviceChoice device) {
    return recipe && (!device || !recipe->isPossibleOn || recipe->isPossibleOn(*device));
}

/// The GPU memory that computing one box takes.
struct Needs {
    std::uint64_t operandBytes = 0;
    /// With the operands of the next box, if there is one.
    std::uint64_t allBytes = 0;
};

Needs needsOf(const Array& array, const Tiling& boxes) {
    const Computation computation = Computation::of(array.sliced(selectBox(wholeBox(boxes.tileExtents()))));
    Needs needs;
    for (const Array& operand : computation.operands)
        needs.operandBytes = sumUpTo63Bits(needs.operandBytes, operand.bytes());
    needs.allBytes = sumUpTo63Bits(computation.workingBytes, boxes.size() > 1 ? needs.operandBytes : 0);
    return needs;
}

/// The largest boxes of at most this many values.
Tiling boxesWithin(const Array& array, std::uint64_t values, std::uint64_t memory) {
    // This is enough to decode at the full rate, and smaller boxes let more of the arithmetic overlap that.
    constexpr std::uint64_t kOperandBytes = 1U << 30;
    const Tiling chunks = array.chunks();
    const Needs least = needsOf(array, chunks);
    for (;; values = values / 4 * 3) {
        Tiling boxes = chunks.joinedInRows(values);
        const Needs needs = needsOf(array, boxes);
        if (needs.allBytes <= least.allBytes + memory / 4 &&
            needs.operandBytes <= least.operandBytes + kOperandBytes)
            return boxes;
    }
}

} // namespace

std::optional<GpuRecipe> recipeOf(const Array& array, const Job& job) {
    const auto* const origin = dynamic_cast<const ComputedOnGpu*>(&array.origin());
    if (origin == nullptr || elementCount(array.extents()) == 0) return std::nullopt;
    const Selection selection = undropped(array.selection());
    std::optional<GpuRecipe> recipe = origin->recipeFor(selection, job);
    if (!recipe || !takesComplexPart(array)) return recipe;
    return origin->recipeForPart(Array(array.sharedOrigin(), selection, {}), *array.unpacking().form().part);
}

bool canCompute(const Array& array, Device device) { return isPossible(recipeOf(array), device); }

Computation Computation::of(const Array& array, DeviceChoice device) {
    const std::optional<GpuRecipe> recipe = recipeOf(array);
    if (!isPossible(recipe, device)) return {.operands = {array}};
    Computation all{
        .flops = recipe->flops, .needsFloat64 = recipe->needsFloat64, .workingBytes = recipe->scratchBytes};
    for (const Array& input : recipe->inputs) {
        Computation own = of(input, device);
        std::ranges::move(own.operands, std::back_inserter(all.operands));
        all.flops += own.flops;
        all.needsFloat64 |= own.needsFloat64;
        all.workingBytes = sumUpTo63Bits(all.workingBytes, sumUpTo63Bits(own.workingBytes, input.bytes()));
    }
    return all;
}

Tiling boxesToCompute(const Array& array, std::uint64_t memory) {
    return boxesWithin(array, elementCount(array.extents()), memory);
}

std::uint64_t bytesToCompute(const Array& array, std::uint64_t values, std::uint64_t memory) {
    return recipeOf(array) ? needsOf(array, boxesWithin(array, values, memory)).allBytes : 0;
}

} // namespace h5prism::stream
