#include "engine/ops/elementwise/gpu_program.hpp"

#include "engine/core/error.hpp"
#include "engine/core/tiling.hpp"
#include "engine/device/copy.hpp"
#include "engine/ops/elementwise/shared_loops.hpp"

#include <algorithm>

namespace h5prism::ops::elementwise {
namespace {

/// What a block gets on every GPU.
constexpr std::uint64_t kSharedBytes = 48U << 10;
constexpr std::uint32_t kFewestThreads = 32;
/// A GPU that drives a display ends a launch that takes seconds.
constexpr std::uint64_t kMostValuesInLaunch = 1U << 26;

/// A launch takes the innermost loop, which keeps neighbouring threads on neighbouring values, and the
/// longest of the others. They come last.
std::vector<SharedLoop> loopsOnGpu(std::span<const ConstTensor> inputs, const Tensor& result) {
    std::vector<SharedLoop> loops = loopsThrough(inputs, result);
    if (loops.size() > kGpuLoops + 2)
        std::ranges::stable_sort(loops.begin(), loops.end() - 1, {}, &SharedLoop::extent);
    while (loops.size() < kGpuLoops) loops.insert(loops.begin(), SharedLoop(loops.front()));
    return loops;
}

Tiling launchesFor(std::span<const SharedLoop> loops) {
    Extents extents(loops.size());
    std::ranges::transform(loops, extents.begin(), &SharedLoop::extent);
    const std::uint64_t inner = elementCount({extents.end() - kGpuLoops, extents.end()});
    return tileInRows(extents, std::min(inner, kMostValuesInLaunch));
}

} // namespace

GpuProgram::GpuProgram(const Program& program) : program_(program) {
    const Program::Slots slots = program.assignSlots(false);
    const auto slotOf = [&](std::size_t at) { return static_cast<std::uint16_t>(slots.ofInstruction[at]); };
    for (const Program::Instruction& instruction : program.instructions_) {
        const Step& step = instruction.step;
        const auto [a, b, c] = instruction.operands;
        if (step->op == Op::Load)
            accesses_.push_back({instructions_.size(), instruction.input, step->isImaginary});
        instructions_.push_back(
            {.head = {.op = step->op,
                      .from = step->operands.empty() ? step->lane : step->operands[0]->lane,
                      .to = step->lane,
                      .dtype = step->narrow,
                      .slot = slotOf(instructions_.size()),
                      .operands = {slotOf(a), slotOf(b), slotOf(c)}},
             .value = bitCast<Int128>(step->value)});
    }
    for (std::size_t part = 0; part < program.parts_.size(); ++part) {
        accesses_.push_back({instructions_.size(), std::nullopt, part == 1});
        instructions_.push_back({.head = {.stores = true, .slot = slotOf(program.parts_[part])}});
    }
    bytesPerThread_ = slots.count * kValuesPerThread * program.widestLaneBytes_;
    while (threads_ * bytesPerThread_ > kSharedBytes) threads_ /= 2;
}

bool GpuProgram::canRun() const {
    return threads_ >= kFewestThreads && (gpuHas128BitIntegers() || !program_.usesLane(Lane::Int128));
}

void GpuProgram::run(std::span<const ConstTensor> inputs, const Tensor& result,
                     device::Stream& stream) const {
    const Device gpu = stream.device();
    const std::vector<SharedLoop> loops = loopsOnGpu(inputs, result);
    const Tiling launches = launchesFor(loops);
    std::vector<GpuInstruction> instructions = instructions_;
    const std::uint64_t bytes = std::span(instructions).size_bytes();
    const device::Memory memory(bytes + sizeof kNoFailure, stream);
    Interpretation work{.instructions = reinterpret_cast<const GpuInstruction*>(memory.data()),
                        .failure = reinterpret_cast<std::uint32_t*>(memory.data() + bytes),
                        .instructionCount = static_cast<std::uint32_t>(instructions.size()),
                        .threads = threads_,
                        .cellBytes = static_cast<std::uint32_t>(program_.widestLaneBytes_),
                        .sharedBytes = static_cast<std::uint32_t>(threads_ * bytesPerThread_)};
    device::copyBytes(work.failure, gpu, &kNoFailure, Device::cpu(), sizeof kNoFailure, stream);

    device::Event sent(gpu);
    for (std::uint64_t index = 0; index < launches.size(); ++index) {
        sent.synchronize(); // The last launch's instructions may still be on their way.
        const Box box = launches[index];
        for (int loop = 0; loop < kGpuLoops; ++loop)
            work.extents[loop] = static_cast<std::uint32_t>(box.extents.rbegin()[loop]);
        for (const Access& access : accesses_) {
            const std::size_t number = access.input.value_or(inputs.size());
            const ConstTensor tensor = access.input ? inputs[number] : ConstTensor(result);
            const std::int64_t parts = isComplex(tensor.dtype()) ? 2 : 1;
            GpuInstruction& instruction = instructions[access.instruction];
            instruction.head.dtype = partType(tensor.dtype());
            std::int64_t offset = access.isImaginary ? 1 : 0;
            for (std::size_t loop = 0; loop < loops.size(); ++loop)
                offset += static_cast<std::int64_t>(box.origin[loop]) * loops[loop].strides[number] * parts;
            instruction.data = static_cast<std::byte*>(const_cast<void*>(tensor.data)) +
                               offset * static_cast<std::int64_t>(byteSize(instruction.head.dtype));
            for (int loop = 0; loop < kGpuLoops; ++loop)
                instruction.strides[loop] = loops.rbegin()[loop].strides[number] * parts;
        }
        device::copyBytes(memory.data(), gpu, instructions.data(), Device::cpu(), bytes, stream);
        if (index + 1 < launches.size()) sent.record(stream);
        launchInterpreter(work, stream);
    }

    std::uint32_t failure = kNoFailure;
    device::copyBytes(&failure, Device::cpu(), work.failure, gpu, sizeof failure, stream);
    stream.synchronize();
    if (failure != kNoFailure)
        throw Error(Status::ValueOutOfRange, program_.instructions_[failure].step->problem);
}

} // namespace h5prism::ops::elementwise
