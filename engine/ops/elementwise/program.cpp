#include "engine/ops/elementwise/program.hpp"

#include "engine/core/error.hpp"
#include "engine/ops/elementwise/shared_loops.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

namespace h5prism::ops::elementwise {
namespace {

/// A few blocks of float64 fit the first cache, and a kernel's start costs little beside one.
constexpr std::size_t kBlockValues = 1024;

/// Whether a lane holds numbers of this type with the same bytes.
bool isLane(DType dtype) {
    return dtype == DType::Int32 || dtype == DType::Int64 || dtype == DType::Float32 ||
           dtype == DType::Float64;
}

} // namespace

Program::Program(const std::vector<Step>& parts, DType dtype, const Numbering& numberOf)
    : storer_(storerFor(partType(dtype))), partBytes_(byteSize(partType(dtype))) {
    Known known;
    for (const Step& part : parts) parts_.push_back(add(part, numberOf, known));
    listing_ += fmt::format("{} {}", fmt::join(parts_, " "), dtypeName(dtype));
    endsInResult_ = isLane(dtype) && instructions_.back().kernel != nullptr;
    if (const Lane lane = parts[0]->lane; isComplex(dtype) && isLane(partType(dtype)))
        interleaver_ = kernelFor(Op::Interleave, lane, lane, {});
    slots_ = assignSlots(true);
}

std::size_t Program::add(const Step& step, const Numbering& numberOf, Known& known) {
    if (const auto found = known.steps.find(step.node()); found != known.steps.end()) return found->second;
    Instruction instruction{step};
    for (std::size_t i = 0; i < step->operands.size(); ++i)
        instruction.operands.at(i) = add(step->operands[i], numberOf, known);
    std::string line = fmt::format("{} {} ", static_cast<int>(step->op), static_cast<int>(step->lane));
    if (step->op == Op::Load) {
        instruction.input = numberOf(*step->input);
        instruction.loader = loaderFor(partType(step->input->dtype));
        instruction.isVerbatim = isLane(step->input->dtype);
        line += fmt::format("{} {};", instruction.input, step->isImaginary);
    } else if (step->op == Op::Constant) {
        line += fmt::format("{:x};", bitCast<Int128>(step->value));
    } else {
        instruction.kernel = kernelFor(step->op == Op::Unless ? Op::Convert : step->op,
                                       step->operands[0]->lane, step->lane, step->narrow);
        line += fmt::format("{} {};", fmt::join(instruction.operands, " "), static_cast<int>(step->narrow));
    }
    const auto [place, isNew] = known.lines.emplace(line, instructions_.size());
    if (isNew) {
        instructions_.push_back(std::move(instruction));
        listing_ += line;
        widestLaneBytes_ = std::max(widestLaneBytes_, laneBytes(step->lane));
    }
    known.steps.emplace(step.node(), place->second);
    return place->second;
}

Program::Slots Program::assignSlots(bool constantsStay) const {
    const auto stays = [&](std::size_t at) { return constantsStay && instructions_[at].step.isConstant(); };
    const auto operandsOf = [&](std::size_t at) {
        return std::span(instructions_[at].operands).first(instructions_[at].step->operands.size());
    };
    std::vector<std::size_t> lastUse(instructions_.size());
    for (std::size_t at = 0; at < instructions_.size(); ++at) {
        for (const std::size_t operand : operandsOf(at)) lastUse[operand] = at;
    }
    for (const std::size_t part : parts_) lastUse[part] = SIZE_MAX;
    Slots slots;
    std::vector<std::size_t> free;
    for (std::size_t at = 0; at < instructions_.size(); ++at) {
        if (free.empty() || stays(at)) free.push_back(slots.count++);
        slots.ofInstruction.push_back(free.back());
        free.pop_back();
        for (const std::size_t operand : operandsOf(at)) {
            if (lastUse[operand] != at || stays(operand)) continue;
            free.push_back(slots.ofInstruction[operand]);
            lastUse[operand] = SIZE_MAX;
        }
    }
    return slots;
}

std::uint64_t Program::workspaceBytes() const { return slots_.count * kBlockValues * widestLaneBytes_; }

// The weights are from timing the CPU's loops.
double Program::flopsPerValue() const {
    double flops = 0;
    for (const Instruction& instruction : instructions_) {
        const Op op = instruction.step->op;
        const bool isSeries = (op >= Op::Exp && op <= Op::Cosh) || op == Op::Atan2 || op == Op::Power;
        const bool divides = op == Op::Divide || op == Op::FloorDivide || op == Op::Modulo ||
                             op == Op::Sqrt || op == Op::Hypot;
        flops += isSeries ? 25 : divides ? 10 : 3;
    }
    return flops;
}

bool Program::usesLane(Lane lane) const {
    return std::ranges::any_of(instructions_,
                               [lane](const Instruction& each) { return each.step->lane == lane; });
}

Program::Runner::Runner(const Program& program) : program_(program), workspace_(program.workspaceBytes()) {
    for (const Instruction& instruction : program.instructions_) {
        std::byte* const memory = memoryOf(values_.size());
        values_.push_back(memory);
        if (!instruction.step.isConstant()) continue;
        const std::size_t bytes = laneBytes(instruction.step->lane);
        for (std::size_t i = 0; i < kBlockValues; ++i)
            std::memcpy(memory + i * bytes, instruction.step->value, bytes);
    }
}

std::byte* Program::Runner::memoryOf(std::size_t instruction) const {
    return workspace_.data() +
           program_.slots_.ofInstruction[instruction] * kBlockValues * program_.widestLaneBytes_;
}

void Program::Runner::run(std::span<const ConstTensor> inputs, const Tensor& result) {
    std::vector<SharedLoop> loops = loopsThrough(inputs, result);
    // A block is made of short rows along the longest axis, so that it is full.
    if (loops.back().extent < kBlockValues / 2)
        std::iter_swap(std::ranges::max_element(loops.begin(), loops.end() - 1, {}, &SharedLoop::extent),
                       loops.end() - 2);
    const SharedLoop along = loops.back();
    const SharedLoop across = loops[loops.size() - 2];
    loops.resize(loops.size() - 2);
    Extents outer(loops.size());
    std::ranges::transform(loops, outer.begin(), &SharedLoop::extent);

    std::vector<ConstTensor> all(inputs.begin(), inputs.end());
    all.push_back(result);
    Strides itemBytes;
    tensors_.clear();
    for (std::size_t i = 0; i < all.size(); ++i) {
        itemBytes.push_back(static_cast<std::int64_t>(byteSize(all[i].dtype())));
        tensors_.push_back({nullptr, along.strides[i], across.strides[i]});
    }
    const std::uint64_t mostRows = std::max<std::uint64_t>(kBlockValues / along.extent, 1);
    Coordinates at(outer.size());
    do {
        for (std::uint64_t row = 0; row < across.extent; row += mostRows) {
            for (std::uint64_t start = 0; start < along.extent; start += kBlockValues) {
                for (std::size_t i = 0; i < all.size(); ++i) {
                    std::uint64_t offset = row * across.strides[i] + start * along.strides[i];
                    for (std::size_t loop = 0; loop < at.size(); ++loop)
                        offset += at[loop] * loops[loop].strides[i];
                    tensors_[i].first = static_cast<std::byte*>(const_cast<void*>(all[i].data)) +
                                        static_cast<std::int64_t>(offset) * itemBytes[i];
                }
                runBlock(std::min(mostRows, across.extent - row),
                         std::min(kBlockValues, along.extent - start));
            }
        }
    } while (advance(at, outer));
}

void Program::Runner::runBlock(std::size_t rows, std::size_t length) {
    const std::size_t count = rows * length;
    const Rows& result = tensors_.back();
    const bool writesResult = program_.endsInResult_ && result.hasNoGaps(rows, length);
    for (std::size_t at = 0; at < values_.size(); ++at) {
        const Instruction& instruction = program_.instructions_[at];
        std::byte* const memory = memoryOf(at);
        if (instruction.kernel != nullptr) {
            const auto [a, b, c] = instruction.operands;
            if (instruction.step->op == Op::Unless &&
                std::memchr(values_[b], 1, count * laneBytes(Lane::Int32)) != nullptr)
                throw Error(Status::ValueOutOfRange, instruction.step->problem);
            instruction.kernel(writesResult && at + 1 == values_.size() ? result.first : memory, values_[a],
                               values_[b], values_[c], count);
        } else if (instruction.loader != nullptr) {
            const Rows& input = tensors_[instruction.input];
            values_[at] = instruction.isVerbatim && input.hasNoGaps(rows, length) ? input.first : memory;
            if (values_[at] != memory) continue;
            const DType dtype = instruction.step->input->dtype;
            const auto bytes = static_cast<std::int64_t>(byteSize(dtype));
            const std::byte* from = input.first + (instruction.step->isImaginary ? bytes / 2 : 0);
            for (std::size_t row = 0; row < rows; ++row, from += input.rowStride * bytes)
                instruction.loader(memory + row * length * laneBytes(instruction.step->lane), from,
                                   input.stride * (isComplex(dtype) ? 2 : 1), length);
        }
    }
    if (!writesResult) store(rows, length);
}

void Program::Runner::store(std::size_t rows, std::size_t length) {
    const Rows& result = tensors_.back();
    if (program_.interleaver_ != nullptr && result.hasNoGaps(rows, length))
        return program_.interleaver_(result.first, values_[program_.parts_[0]], values_[program_.parts_[1]],
                                     nullptr, rows * length);
    const auto parts = std::ssize(program_.parts_);
    const auto partBytes = static_cast<std::int64_t>(program_.partBytes_);
    for (std::int64_t part = 0; part < parts; ++part) {
        const std::size_t at = program_.parts_[part];
        const std::size_t rowBytes = length * laneBytes(program_.instructions_[at].step->lane);
        std::byte* to = result.first + part * partBytes;
        for (std::size_t row = 0; row < rows; ++row, to += result.rowStride * parts * partBytes)
            program_.storer_(to, static_cast<const std::byte*>(values_[at]) + row * rowBytes,
                             result.stride * parts, length);
    }
}

} // namespace h5prism::ops::elementwise
