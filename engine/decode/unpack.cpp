#include "engine/decode/unpack.hpp"

#include "engine/device/copy.hpp"

#include <algorithm>

namespace h5prism::decode {

bool unpack(const UnpackRules& rules, const Tensor& values, std::byte* flags, device::Stream& stream,
            Launcher launcher) {
    constexpr std::uint64_t kBytesPerBlock = 64U << 10;
    constexpr std::uint64_t kMostBlocks = 1U << 16;
    const Device device = stream.device();
    const std::uint64_t rangesAt = sizeof(UnpackTask);
    const std::uint64_t factorsAt = rangesAt + rules.missingRanges.size_bytes();
    const std::uint64_t maskAt = factorsAt + rules.factors.size_bytes();
    const std::uint64_t answerAt = maskAt + rules.mask.size_bytes();
    const device::Memory memory(answerAt + 1, stream);
    const auto send = [&]<class T>(std::uint64_t at, std::span<const T> items) -> const T* {
        if (items.empty()) return nullptr;
        device::copyBytes(memory.data() + at, device, items.data(), Device::cpu(), items.size_bytes(),
                          stream);
        return reinterpret_cast<const T*>(memory.data() + at);
    };

    const UnpackTask task{
        .conversion = rules.conversion,
        .values = static_cast<std::uint8_t*>(values.data),
        .count = values.descriptor.size(),
        .storedBytes = static_cast<std::uint32_t>(byteSize(rules.conversion.stored)),
        .valueBytes = static_cast<std::uint32_t>(byteSize(rules.conversion.value)),
        .isStoredAsFloat = !isInteger(rules.conversion.stored),
        .missingRanges = send(rangesAt, rules.missingRanges),
        .rangeCount = static_cast<std::uint32_t>(rules.missingRanges.size()),
        .missingBits = rules.missingBits,
        .mask = send(maskAt, rules.mask),
        .maskSize = static_cast<std::uint32_t>(std::max<std::size_t>(rules.mask.size(), 1)),
        .factors = send(factorsAt, rules.factors),
        .factorCount = rules.factors.size(),
        .valuesPerFactor = rules.valuesPerFactor,
        .flags = reinterpret_cast<std::uint8_t*>(flags),
        .anyFlagged = reinterpret_cast<std::uint8_t*>(memory.data() + answerAt),
    };
    device::fillBytes(task.anyFlagged, device, 0, 1, stream);
    const std::uint64_t blocks =
        std::min(divideUp(task.count * task.valueBytes, kBytesPerBlock), kMostBlocks);
    launcher({Kernel::Unpack, send(0, std::span(&task, 1)), 1, static_cast<std::uint32_t>(blocks)}, stream);
    std::uint8_t anyFlagged = 0;
    device::copyBytes(&anyFlagged, Device::cpu(), task.anyFlagged, device, 1, stream);
    stream.synchronize();
    return anyFlagged != 0;
}

} // namespace h5prism::decode
