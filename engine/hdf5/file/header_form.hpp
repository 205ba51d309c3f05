#pragma once

#include "engine/hdf5/file/superblock.hpp"

namespace h5prism::hdf5 {

/// How the messages of an object's header are laid out, for reading them without libhdf5.
struct HeaderForm {
    /// Headers come in two versions.
    bool isOld = false;
    /// Where the messages of its first part start and end, counted from the start of the header.
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    /// What each message has before its content.
    std::size_t prefixBytes = 0;

    /// Empty unless a header starts with these bytes.
    [[nodiscard]] static std::optional<HeaderForm> of(std::string_view start) {
        if (start.size() < 16) return std::nullopt;
        if (start[0] == 1) return HeaderForm{true, 16, 16 + numberAt(start, 8, 4), 8};
        if (!start.starts_with("OHDR")) return std::nullopt;
        const std::uint64_t flags = numberAt(start, 5, 1);
        const std::size_t sizeAt = 6 + ((flags & 0x20) != 0 ? 16 : 0) + ((flags & 0x10) != 0 ? 4 : 0);
        const std::size_t sizeWidth = 1U << (flags & 3);
        const std::uint64_t first = sizeAt + sizeWidth;
        return HeaderForm{false, first, first + numberAt(start, sizeAt, sizeWidth),
                          (flags & 4) != 0 ? 6U : 4U};
    }

    /// Calls `visit(type, content)` for the messages from `at` on, as long as it returns true.
    template <class Visit>
    void forEachMessage(std::string_view bytes, std::size_t at, const Visit& visit) const {
        const std::size_t typeWidth = isOld ? 2 : 1;
        while (at + prefixBytes <= bytes.size()) {
            const std::size_t size = numberAt(bytes, at + typeWidth, 2);
            if (!visit(numberAt(bytes, at, typeWidth), bytes.substr(at + prefixBytes, size))) return;
            at += prefixBytes + size;
        }
    }
};

} // namespace h5prism::hdf5
