#pragma once

#include "engine/device/memory.hpp"

namespace h5prism::device {

/// For scratch space that serves tile after tile: at least `bytes` on that device. Growing loses the content.
inline std::byte* growTo(Memory& memory, Device device, std::uint64_t bytes) {
    if (memory.size() < bytes) {
        memory = {};
        memory = Memory(device, bytes);
    }
    return memory.data();
}

} // namespace h5prism::device
