#include "engine/ops/convert/convert.hpp"

#include "engine/core/error.hpp"
#include "engine/device/copy.hpp"
#include "engine/ops/convert/back_ends.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::ops {
namespace {

using conversion::Layout;
using Addresses = Conversion::Addresses;

constexpr std::uint64_t kPartialsBytes = conversion::kMaxPartialReports * sizeof(LossReport);
// Rough rates, in bytes a second. They only rank algorithms and estimate times.
constexpr double kCpuRate = 2e10;
constexpr double kGpuRate = 2e12;
constexpr double kScatteredGpuRate = kGpuRate / 8;

void requireAligned(const void* data, std::size_t elementBytes) {
    const std::size_t alignment = elementBytes == 0 ? sizeof(std::uint32_t) : elementBytes;
    if (reinterpret_cast<std::uintptr_t>(data) % alignment == 0) return;
    throw Error(Status::InvalidArgument,
                fmt::format("A tensor to convert on a GPU must start at a multiple of {} bytes", alignment));
}

void requireOperands(const Layout& layout, const Addresses& operands, Device device) {
    if (elementCount(layout.extents) == 0) return;
    if (operands.source == nullptr || operands.target == nullptr) {
        throw Error(Status::InvalidArgument, "A tensor to convert has no memory");
    }
    if (!device.isGpu()) return;
    requireAligned(operands.source, layout.sourceBytes);
    requireAligned(operands.target, layout.targetBytes);
}

/// Contractions feed their matrix products this way, so the permutation kernel knows these pairs.
bool permutesInOnePass(const Layout& layout, const Addresses& operands) {
    return layout.changesPrecisionOnly() && layout.transposes() &&
           (operands.report == nullptr || layout.recipe.to == DType::Float64);
}

/// Needs workspace only for a report.
void runDirectly(const Layout& layout, const Addresses& operands, Workspace workspace,
                 device::Stream& stream) {
    requireOperands(layout, operands, stream.device());
    if (!stream.device().isGpu()) {
        conversion::convertOnCpu(layout, operands);
    } else if (layout.copies || permutesInOnePass(layout, operands)) {
        conversion::permuteOnGpu(layout, operands.source, operands.target, stream);
        if (operands.report == nullptr) return;
        Layout nothing{.extents = {0}, .source = {1}, .target = {1}, .recipe = layout.recipe};
        conversion::convertOnGpu(nothing, operands, nullptr, stream); // Writes a report of no loss.
    } else {
        conversion::convertOnGpu(layout, operands, static_cast<LossReport*>(workspace.data), stream);
    }
}

/// Converts into the workspace in the source's order, and permutes from there.
Algorithm<Addresses> stagedAlgorithm(const Layout& layout, std::uint64_t movedBytes) {
    Layout first = layout;
    std::int64_t size = 1;
    for (const std::size_t axis : conversion::fastestFirst(layout.source)) {
        first.target[axis] = size;
        size *= static_cast<std::int64_t>(layout.extents[axis]);
    }
    Layout second = layout;
    second.source = first.target;
    second.sourceBytes = layout.targetBytes;
    const std::uint64_t stageBytes = checkedProduct(size, layout.targetBytes);
    return {
        {"staged", kPartialsBytes + stageBytes, static_cast<double>(movedBytes + 2 * stageBytes) / kGpuRate},
        [layout, first, second](const Addresses& operands, Workspace workspace, device::Stream& stream) {
            if (permutesInOnePass(layout, operands)) return runDirectly(layout, operands, workspace, stream);
            requireOperands(first, operands, stream.device());
            void* stage = static_cast<std::byte*>(workspace.data) + kPartialsBytes;
            runDirectly(first, {operands.source, stage, operands.report}, workspace, stream);
            conversion::permuteOnGpu(second, stage, operands.target, stream);
        }};
}

Layout layoutOf(const Tensor& target, const ConstTensor& source, const device::Stream& stream,
                const ConversionOptions& options) {
    if (source.device != stream.device() || target.device != stream.device()) {
        throw Error(Status::TensorMismatch,
                    fmt::format("A conversion on {} cannot read from {} and write to {}",
                                stream.device().name(), source.device.name(), target.device.name()));
    }
    return conversion::makeLayout(Conversion(source.descriptor, target.descriptor, options));
}

} // namespace

Conversion::Conversion(TensorDescriptor source, TensorDescriptor target, ConversionOptions options,
                       std::string tag)
    : source_(std::move(source)), target_(std::move(target)), options_(options), tag_(std::move(tag)) {
    requireSameExtents(source_.extents(), target_.extents(), "The target of a conversion");
    for (std::size_t axis = 0; axis < target_.rank() && target_.size() != 0; ++axis) {
        if (target_.strides()[axis] != 0 || target_.extents()[axis] == 1) continue;
        throw Error(
            Status::InvalidTensorDescriptor,
            fmt::format("The target of a conversion, {}, has elements that share memory", target_.text()));
    }
    if (options_.bitsAsBytes && target_.dtype() != DType::UInt8) {
        throw Error(Status::TensorMismatch, "Bits that are stored as bytes need a target of type uint8");
    }
    if (isComplex(source_.dtype()) && !isComplex(target_.dtype()) && !options_.part) {
        throw Error(Status::ConversionFailed,
                    fmt::format("Converting {} to {} needs a part: real, imag, abs or phase",
                                dtypeName(source_.dtype()),
                                dtypeName(options_.bitsAsBytes ? DType::Bit : target_.dtype())));
    }
}

Conversion::Addresses Conversion::addressesOf(const Operands& operands, Device device) const {
    return {operands.source.dataFor(source_, device, "source"),
            operands.target.dataFor(target_, device, "target"), operands.report};
}

std::string Conversion::key() const {
    return fmt::format("{} {} {} {} {} {}", source_.text(), target_.text(),
                       options_.part ? complexPartName(*options_.part) : "whole", options_.bitsAsBytes,
                       options_.overflowToInfinity, tag_);
}

std::uint64_t Conversion::movedBytes() const {
    const auto bytes = [](const TensorDescriptor& tensor) {
        return tensor.dtype() == DType::Bit ? divideUp(tensor.size(), 8)
                                            : tensor.size() * byteSize(tensor.dtype());
    };
    return bytes(source_) + bytes(target_);
}

std::vector<Algorithm<Addresses>> Conversion::algorithms(const Context& context) const {
    const Layout layout = conversion::makeLayout(*this);
    const bool convertsOnGpu = context.device().isGpu() && !layout.copies;
    const bool scatters = convertsOnGpu && layout.transposes() &&
                          !(layout.changesPrecisionOnly() && layout.recipe.to == DType::Float64);
    const double rate = !context.device().isGpu() ? kCpuRate : scatters ? kScatteredGpuRate : kGpuRate;
    std::vector<Algorithm<Addresses>> offered;
    offered.push_back(
        {{"direct", convertsOnGpu ? kPartialsBytes : 0, static_cast<double>(movedBytes()) / rate},
         [layout](const Addresses& operands, Workspace workspace, device::Stream& stream) {
             runDirectly(layout, operands, workspace, stream);
         }});
    if (scatters && layout.targetBytes != 0) offered.push_back(stagedAlgorithm(layout, movedBytes()));
    return offered;
}

void convert(const Tensor& target, const ConstTensor& source, const ConversionOptions& options) {
    device::Stream cpu;
    convert(target, source, cpu, options);
}

void convert(const Tensor& target, const ConstTensor& source, device::Stream& stream,
             const ConversionOptions& options) {
    runDirectly(layoutOf(target, source, stream, options), {source.data, target.data}, {}, stream);
}

LossReport convertAndReport(const Tensor& target, const ConstTensor& source,
                            const ConversionOptions& options) {
    device::Stream cpu;
    return convertAndReport(target, source, cpu, options);
}

LossReport convertAndReport(const Tensor& target, const ConstTensor& source, device::Stream& stream,
                            const ConversionOptions& options) {
    const Layout layout = layoutOf(target, source, stream, options);
    LossReport report;
    if (!stream.device().isGpu()) {
        runDirectly(layout, {source.data, target.data, &report}, {}, stream);
        return report;
    }
    const device::Memory scratch(kPartialsBytes + sizeof report, stream);
    auto* onGpu = reinterpret_cast<LossReport*>(scratch.data() + kPartialsBytes);
    runDirectly(layout, {source.data, target.data, onGpu}, {scratch.data(), kPartialsBytes}, stream);
    device::copyBytes(&report, Device::cpu(), onGpu, stream.device(), sizeof report, stream);
    stream.synchronize();
    return report;
}

} // namespace h5prism::ops
