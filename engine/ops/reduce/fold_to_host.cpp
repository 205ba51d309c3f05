#include "engine/ops/reduce/fold_to_host.hpp"

#include "engine/device/copy.hpp"
#include "engine/device/lane.hpp"

namespace h5prism::ops {

void foldToHost(std::span<const HostStates> all, const ConstTensor& values, const Context& context) {
    constexpr std::uint64_t kAlignment = 256;
    constexpr std::uint64_t kLargeBytes = 4U << 20;
    Folding folding{values.descriptor};
    std::uint64_t stateBytes = 0;
    for (const HostStates& states : all) {
        folding.targets.push_back(states.target);
        stateBytes += roundUp(states.memory.size(), kAlignment);
    }
    const auto plan = context.plan(folding);
    device::Stream stream(context.device());
    const device::Memory memory(stateBytes + plan->workspaceBytes(), stream);
    Folding::Operands operands{values.data};
    std::byte* next = memory.data();
    for (const HostStates& states : all)
        operands.outputs.push_back(std::exchange(next, next + roundUp(states.memory.size(), kAlignment)));

    plan->execute(operands, {next, plan->workspaceBytes()}, stream);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const std::span<std::byte> to = all[i].memory;
        const auto* const from = static_cast<const std::byte*>(operands.outputs[i]);
        if (to.size() < kLargeBytes) {
            device::copyBytes(to.data(), Device::cpu(), from, context.device(), to.size(), stream);
            continue;
        }
        stream.synchronize();
        device::download(to.data(), from, context.device(), to.size());
    }
    stream.synchronize();
}

} // namespace h5prism::ops
