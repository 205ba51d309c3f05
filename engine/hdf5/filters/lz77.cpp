#include "engine/hdf5/filters/lz77.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace h5prism::hdf5 {
namespace {

constexpr std::size_t kLongestLiteral = 32;
constexpr std::size_t kWord = 16;

/// The source may overlap what is being written, which repeats it.
void copyMatch(std::byte* to, std::size_t distance, std::size_t length, std::size_t room) {
    const std::byte* const from = to - distance;
    if (distance >= kWord && room >= length + kWord) {
        for (std::size_t done = 0; done < length; done += kWord) std::memcpy(to + done, from + done, kWord);
    } else if (distance == 1) {
        std::memset(to, std::to_integer<int>(*from), length);
    } else {
        for (std::size_t done = 0; done < length; ++done) to[done] = from[done];
    }
}

} // namespace

// A control byte below 32 starts that many literals and one. In any other, the top three bits are a match's
// length less two (7: plus the next byte), and the rest, with a further byte, its distance less one.
std::optional<std::size_t> expandLzf(Bytes input, std::span<std::byte> output) {
    const auto* from = reinterpret_cast<const std::uint8_t*>(input.data());
    const std::uint8_t* const end = from + input.size();
    std::size_t done = 0;
    while (from < end) {
        const std::size_t control = *from++;
        const auto left = static_cast<std::size_t>(end - from);
        const std::size_t room = output.size() - done;
        if (control < kLongestLiteral) {
            const std::size_t length = control + 1;
            if (left >= kLongestLiteral && room >= kLongestLiteral) {
                std::memcpy(output.data() + done, from, kLongestLiteral);
            } else {
                requireIntact(length <= left, kCorrupt);
                if (length > room) return std::nullopt;
                std::memcpy(output.data() + done, from, length);
            }
            from += length;
            done += length;
            continue;
        }
        const bool isLong = control >> 5 == 7;
        requireIntact(left >= (isLong ? 2U : 1U), kCorrupt);
        const std::size_t length = (control >> 5) + 2 + (isLong ? *from++ : 0);
        const std::size_t distance = ((control & 31) << 8 | *from++) + 1;
        requireIntact(distance <= done, kCorrupt);
        if (length > room) return std::nullopt;
        copyMatch(output.data() + done, distance, length, room);
        done += length;
    }
    return done;
}

// Each instruction is a run of literals, or a match whose two spare bits count up to three literals after it.
// What a first byte below 16 means depends on how many literals came just before.
std::optional<std::size_t> expandLzo(Bytes input, std::span<std::byte> output) {
    constexpr std::size_t kFar = 16384;
    std::size_t done = 0;
    const auto next = [&] {
        requireIntact(!input.empty(), kCorrupt);
        return std::to_integer<std::size_t>(std::exchange(input, input.subspan(1)).front());
    };
    const auto lengthIn = [&](std::size_t code, std::size_t mask) {
        if ((code & mask) != 0) return code & mask;
        for (std::size_t length = mask;; length += 255) {
            if (const std::size_t last = next(); last != 0) return length + last;
        }
    };
    std::size_t literals = !input.empty() && input[0] > std::byte{17} ? next() - 17 : 0;
    for (;;) {
        requireIntact(literals <= input.size(), kCorrupt);
        if (literals > output.size() - done) return std::nullopt;
        std::ranges::copy(input.first(literals), output.subspan(done).begin());
        input = input.subspan(literals);
        done += literals;

        std::size_t code = next();
        std::size_t length = 0;
        std::size_t distance = 0;
        if (code < 16 && literals == 0) {
            literals = 3 + lengthIn(code, 15);
            continue;
        }
        if (code < 16) {
            length = literals < 4 ? 2 : 3;
            distance = (next() << 2) + (code >> 2) + (literals < 4 ? 1 : 2049);
        } else if (code >= 64) {
            length = (code >> 5) + 1;
            distance = (next() << 3) + (code >> 2 & 7) + 1;
        } else {
            const bool isFar = code < 32;
            length = 2 + lengthIn(code, isFar ? 7 : 31);
            distance = isFar ? kFar + ((code & 8) << 11) : 1;
            code = next();
            distance += (next() << 6) + (code >> 2);
            if (isFar && distance == kFar) break;
        }
        requireIntact(distance <= done, kCorrupt);
        if (length > output.size() - done) return std::nullopt;
        copyMatch(output.data() + done, distance, length, output.size() - done);
        done += length;
        literals = code & 3;
    }
    requireIntact(input.empty(), kCorrupt);
    return done;
}

} // namespace h5prism::hdf5
