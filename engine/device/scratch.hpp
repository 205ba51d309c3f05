#pragma once

#include "engine/device/memory.hpp"
#include "engine/device/stream.hpp"

namespace h5prism::device {

/// For scratch space that serves tile after tile in one stream: at least `bytes`. Growing loses the content.
inline std::byte* growTo(Memory& memory, std::uint64_t bytes, const Stream& stream) {
    if (memory.size() < bytes) {
        memory = {};
        memory = Memory(bytes, stream);
    }
    return memory.data();
}

} // namespace h5prism::device
