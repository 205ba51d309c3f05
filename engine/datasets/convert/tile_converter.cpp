#include "engine/datasets/convert/tile_converter.hpp"

#include "engine/core/records/convert_options.hpp"
#include "engine/device/copy.hpp"
#include "engine/device/scratch.hpp"

namespace h5prism::datasets {

TileConverter::TileConverter(const ops::Context& context, Extents extents, DType target,
                             std::optional<ComplexPart> part, Axes order)
    : context_(context),
      extents_(std::move(extents)),
      stored_(target == DType::Bit ? DType::UInt8 : target),
      options_{.part = part, .bitsAsBytes = target == DType::Bit},
      order_(std::move(order)),
      stream_(context.device()) {}

std::byte* TileConverter::onHost(device::Memory& memory, std::uint64_t bytes) const {
    if (memory.size() < bytes) {
        memory = {};
        memory = device::Memory::pinned(context_.device(), bytes);
    }
    return memory.data();
}

Tensor TileConverter::inbox(DType dtype, const Extents& extents) {
    const auto layout = TensorDescriptor::rowMajor(dtype, extents);
    return {layout, onHost(inbox_, layout.spanBytes())};
}

ConstTensor TileConverter::convert(const Box& box, const ConstTensor& values) {
    const Device device = context_.device();
    const auto layout = TensorDescriptor::rowMajor(stored_, reordered(box.extents, order_));
    const ops::Conversion conversion(
        values.descriptor, order_.empty() ? layout : layout.permuted(inverseOrder(order_)), options_);
    const bool unchanged =
        conversion.source() == conversion.target() && !options_.part && !options_.bitsAsBytes;
    if (unchanged && !values.device.isGpu() && !device.isGpu()) return {layout, values.data};

    const void* source = values.data;
    if (values.device != device) {
        const std::uint64_t bytes = values.descriptor.spanBytes();
        source = growTo(source_, bytes, stream_);
        device::copyBytes(source_.data(), device, values.data, values.device, bytes, stream_);
    }
    const auto plan = context_.plan(conversion);
    const ops::Workspace workspace{growTo(workspace_, plan->workspaceBytes(), stream_),
                                   plan->workspaceBytes()};
    auto* report = reinterpret_cast<LossReport*>(growTo(report_, sizeof(LossReport), stream_));
    std::byte* results = growTo(target_, layout.spanBytes(), stream_);
    plan->execute({source, results, report}, workspace, stream_);
    if (device.isGpu()) {
        results = onHost(outbox_, layout.spanBytes());
        device::copyBytes(results, Device::cpu(), target_.data(), device, layout.spanBytes(), stream_);
    }
    LossReport loss;
    device::copyBytes(&loss, Device::cpu(), report, device, sizeof loss, stream_);
    stream_.synchronize();
    loss.place(box, extents_);
    loss_.merge(loss);
    return {layout, results};
}

Tensor TileConverter::convert(const Box& box, const Tensor& values) {
    // The results are either those values or in this converter's own memory.
    const ConstTensor results = convert(box, ConstTensor(values));
    return {results.descriptor, const_cast<void*>(results.data)};
}

LossReport totalLoss(const std::vector<std::optional<TileConverter>>& converters) {
    LossReport total;
    for (const std::optional<TileConverter>& converter : converters) {
        if (converter) total.merge(converter->loss());
    }
    return total;
}

} // namespace h5prism::datasets
