#include "engine/datasets/convert/read.hpp"

#include "engine/core/error.hpp"
#include "engine/device/memory.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/traverse.hpp"

namespace h5prism::datasets {
namespace {

/// The caller needs the rest of its GPU, and larger tiles are no quicker.
constexpr std::uint64_t kGpuTileBytes = 256 << 20;

LossReport convertInto(const stream::Pass& pass, const stream::Array& array, const Tensor& target,
                       const ops::ConversionOptions& options, device::Stream& stream) {
    stream::TilePlan plan{.inputs = {array}};
    if (pass.device().isGpu())
        plan.tiles =
            array.chunks().joinedInRows(std::min(kGpuTileBytes, pass.memory()) / byteSize(array.dtype()));
    return pass.gather(plan, [&](stream::PassTile& tile) {
        LossReport loss = ops::convertAndReport(target.sliced(tile.box()), tile.read(), stream, options);
        loss.place(tile.box(), array.extents());
        return loss;
    });
}

/// `stream` is of the target's device.
LossReport readConverting(const stream::Array& array, const Tensor& target,
                          const ops::ConversionOptions& options, device::Stream& stream, const Job& job) {
    if (target.dtype() == DType::Bit) { // A tile need not start at a byte.
        device::OwnedTensor bytes(target.device, DType::UInt8, target.extents());
        const LossReport loss =
            readConverting(array, bytes.view(), {.part = options.part, .bitsAsBytes = true}, stream, job);
        ops::convert(target, bytes.view(), stream);
        stream.synchronize();
        return loss;
    }
    if (target.dtype() == array.dtype() && target.descriptor.isDense() && !options.part &&
        !options.bitsAsBytes) {
        stream::readInto(array, target, job);
        return {};
    }
    LossReport loss;
    stream::Pass::run({.device = target.device}, job, [&](const stream::Pass& pass) {
        loss = convertInto(pass, array, target, options, stream);
    });
    return loss;
}

} // namespace

LossReport read(const stream::Array& array, const Tensor& target, const ConversionRules& rules,
                const Job& job) {
    device::Stream stream(target.device);
    return read(array, target, stream, rules, job);
}

LossReport read(const stream::Array& array, const Tensor& target, device::Stream& stream,
                const ConversionRules& rules, const Job& job) {
    requireSameExtents(array.extents(), target.extents(), "The tensor for " + array.name());
    rules.requirePart(array.name(), array.dtype(), target.dtype());
    stream.synchronize();
    device::Stream cpu;
    const LossReport loss =
        readConverting(array, target, {.part = rules.part}, target.device.isGpu() ? stream : cpu, job);
    rules.requireAllowed(loss, array.name(), array.extents(), target.dtype());
    return loss;
}

} // namespace h5prism::datasets
