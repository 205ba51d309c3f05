#pragma once

// Arrays that a GPU computes from others, which are brought there first. So their inputs can be decoded
// there, and what lies between the steps of an expression never crosses the bus.

#include "engine/stream/array.hpp"

#include <functional>
#include <span>

namespace h5prism::device {
class Stream;
}

namespace h5prism::stream {

/// How a GPU gets a selection of an origin's numbers.
struct GpuRecipe {
    std::vector<Array> inputs;
    /// Fills `target`, which may have any strides. The work may only be queued.
    std::function<void(std::span<const ConstTensor> inputs, const Tensor& target, device::Stream& stream)>
        run;
    /// The GPU memory that `run` takes.
    std::uint64_t scratchBytes = 0;
    double flops = 0;
    bool needsFloat64 = false;
    /// If set and false, the CPU computes the numbers after all. It is asked only once a GPU is chosen, since
    /// it may load a library.
    std::function<bool(Device)> isPossibleOn{};
};

/// An origin that a GPU can compute derives from this too.
class ComputedOnGpu {
public:
    virtual ~ComputedOnGpu() = default;
    /// The selection is not empty and drops no axis. The origin and the job outlive the recipe.
    [[nodiscard]] virtual std::optional<GpuRecipe> recipeFor(const Selection& selection,
                                                             const Job& job) const = 0;
    /// The recipe that takes a part, such as the magnitude, of `values`, which are complex numbers of this
    /// origin.
    [[nodiscard]] virtual GpuRecipe recipeForPart(const Array& values, ComplexPart part) const = 0;
};

/// The recipe for the array's numbers, in which the axes that its selection drops stay. If the array takes a
/// part of complex numbers, it is for that part.
[[nodiscard]] std::optional<GpuRecipe> recipeOf(const Array& array, const Job& job = {});

/// Whether the array has a recipe that this device can follow.
[[nodiscard]] bool canCompute(const Array& array, Device device);

/// All that a GPU does to get an array's values.
struct Computation {
    /// What is read or decoded, at the end of all recipes. It is the array itself if that has no recipe.
    std::vector<Array> operands;
    double flops = 0;
    bool needsFloat64 = false;
    /// The GPU memory of all inputs and their scratch space, if all the values are computed at once.
    std::uint64_t workingBytes = 0;

    /// Without a device, every recipe counts as possible.
    [[nodiscard]] static Computation of(const Array& array, DeviceChoice device = {});
};

/// The boxes of an array with a recipe that are computed at once, on a GPU that has this much `memory`.
[[nodiscard]] Tiling boxesToCompute(const Array& array, std::uint64_t memory);
/// The GPU memory that computing this many of the array's values takes there, besides those values.
[[nodiscard]] std::uint64_t bytesToCompute(const Array& array, std::uint64_t values, std::uint64_t memory);

} // namespace h5prism::stream
