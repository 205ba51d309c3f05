#include "engine/stream/gpu_computing.hpp"

#include "engine/core/engine.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/origin.hpp"
#include "engine/stream/tile_buffer.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>
#include <future>

namespace h5prism::stream {

/// The operands of one box, on the GPU.
struct Operands {
    std::vector<std::pair<Array, ResidentTensor>> all;

    [[nodiscard]] const ResidentTensor* find(const Array& wanted) const {
        const ValueForm& form = wanted.unpacking().form();
        const auto found = std::ranges::find_if(all, [&](const auto& each) {
            const ValueForm& own = each.first.unpacking().form();
            return &each.first.origin() == &wanted.origin() && own.missing == form.missing &&
                   own.part == form.part && each.first.selection() == wanted.selection();
        });
        return found != all.end() ? &found->second : nullptr;
    }
};

namespace {

/// The target as the origin's recipe takes it: in the origin's type, and with the axes that are dropped.
Tensor forRecipe(const Array& array, const Tensor& target) {
    const DType dtype = takesComplexPart(array) ? array.dtype() : array.origin().storedType;
    const auto ratio = static_cast<std::int64_t>(byteSize(target.dtype()) / byteSize(dtype));
    Strides strides;
    auto next = target.strides().begin();
    for (const Range& range : array.selection()) strides.push_back(range.dropped ? 0 : *next++ * ratio);
    return {{dtype, selectedExtents(undropped(array.selection())), std::move(strides)},
            target.data,
            target.device};
}

/// The values that lie on the GPU already, or else new ones.
ResidentTensor bring(const Array& input, Device gpu, const Job& job, const UploadOptions& options) {
    if (const ResidentTensor* const brought =
            options.operands != nullptr ? options.operands->find(input) : nullptr)
        return *brought;
    if (std::optional<ResidentTensor> present = findOnDevice(input, gpu, Match::Within)) return *present;
    device::OwnedTensor values(gpu, input.dtype(), input.extents());
    if (input.bytes() != 0) upload(input, values.view(), job, options);
    // Another expression on the same data then needs no decoding.
    Job keeping = job.quiet();
    keeping.settings.keepResident &= isCompressed(input) && !recipeOf(input);
    return keepOnGpu(input, std::move(values), keeping);
}

/// `options.operands` are those of the box before, which often shares some, such as a dark frame.
Operands bringOperands(const Array& array, Device gpu, const Job& job, const UploadOptions& options) {
    const std::vector<Array> wanted = Computation::of(array, gpu).operands;
    const auto largest = std::ranges::max_element(wanted, {}, &Array::bytes);
    Operands operands;
    for (const Array& operand : wanted) {
        if (operands.find(operand) == nullptr)
            operands.all.emplace_back(
                operand, bring(operand, gpu, &operand == &*largest ? job : job.quiet(), options));
    }
    return operands;
}

void computeFromOperands(const Array& array, const Tensor& target, const Job& job,
                         const UploadOptions& options) {
    const GpuRecipe recipe = recipeOf(array, job).value();
    std::vector<ResidentTensor> held;
    std::vector<ConstTensor> inputs;
    for (const Array& input : recipe.inputs) {
        held.push_back(bring(input, target.device, job, options));
        inputs.push_back(held.back().values);
    }
    job.throwIfStopped();
    device::Stream stream(target.device);
    recipe.run(inputs, forRecipe(array, target), stream);
    stream.synchronize();
}

} // namespace

// While the cores bring the operands of one box, another thread has the GPU compute the box before it.
void computeOnGpu(const Array& array, const Tensor& target, const Job& job, const UploadOptions& options) {
    if (options.operands != nullptr) return computeFromOperands(array, target, job, options);
    const Tiling boxes = boxesToCompute(array, engine().limit(target.device, job));
    Operands current;
    UploadOptions withCurrent = options;
    withCurrent.operands = &current;
    std::future<void> computing;
    for (std::uint64_t index = 0; index < boxes.size(); ++index) {
        Job bringing = job.quiet();
        bringing.settings.keepResident &= boxes.size() == 1;
        if (job.onProgress) {
            bringing.onProgress = [&](Progress progress) {
                job.onProgress({index * progress.total + progress.done, boxes.size() * progress.total});
            };
        }
        const Array part = array.sliced(selectBox(boxes[index]));
        Operands next = bringOperands(part, target.device, bringing, withCurrent);
        if (computing.valid()) computing.get();
        current = std::move(next);
        const bool isLast = index + 1 == boxes.size();
        computing = std::async(isLast ? std::launch::deferred : std::launch::async, [&, part, index] {
            const NeverWait helping;
            computeFromOperands(part, target.sliced(boxes[index]), job.quiet(), withCurrent);
        });
    }
    computing.get();
}

} // namespace h5prism::stream
