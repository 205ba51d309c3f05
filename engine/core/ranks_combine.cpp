#include "engine/core/ranks.hpp"

#include <algorithm>
#include <array>

namespace h5prism::ranks {
namespace {

constexpr std::size_t kItemsInBlock = 4096;

// Each rank merges some of the blocks, and then tells them to all. Blank blocks are never sent.
void combineAtOnce(std::string_view step, std::span<std::byte> items, std::span<const std::byte> blank,
                   const MergeItems& merge) {
    const std::size_t blockBytes = kItemsInBlock * blank.size();
    const std::size_t blocks = divideUp(items.size(), blockBytes);
    std::vector<std::byte> blanks;
    while (blanks.size() < blockBytes) blanks.insert(blanks.end(), blank.begin(), blank.end());

    const auto blockAt = [&](std::size_t index) {
        return items.subspan(index * blockBytes, std::min(blockBytes, items.size() - index * blockBytes));
    };
    const auto isBlank = [&](const std::byte* bytes, std::size_t size) {
        return std::memcmp(bytes, blanks.data(), size) == 0;
    };
    const auto write = [&](Letter& letter, std::size_t index) {
        const std::span<std::byte> block = blockAt(index);
        if (isBlank(block.data(), block.size())) return;
        letter.put(index);
        std::ranges::copy(block, letter.block(block.size()));
    };
    const auto readEach = [&](const std::function<void(std::span<std::byte>, const std::byte*)>& use) {
        collect(step, [&](Letter& letter) {
            while (letter.hasMore()) {
                const std::span<std::byte> block = blockAt(letter.take<std::size_t>());
                use(block, letter.block(block.size()));
            }
        });
    };

    std::vector<Letter> toOwners(count());
    for (std::size_t index = 0; index < blocks; ++index) {
        if (index % count() != self()) write(toOwners[index % count()], index);
    }
    post(step, std::move(toOwners));
    readEach([&](std::span<std::byte> block, const std::byte* other) {
        if (merge) return merge(block.data(), other, block.size() / blank.size());
        for (std::size_t at = 0; at < block.size(); at += blank.size()) {
            if (!isBlank(other + at, blank.size())) std::memcpy(&block[at], other + at, blank.size());
        }
    });

    // A block whose parts cancel each other is blank, and must not keep this rank's part.
    Letter merged;
    for (std::size_t index = 0; index < blocks; ++index) {
        if (index % count() == self()) write(merged, index);
        else std::memcpy(blockAt(index).data(), blanks.data(), blockAt(index).size());
    }
    post(step, std::vector<Letter>(count(), merged));
    readEach([](std::span<std::byte> block, const std::byte* all) {
        std::memcpy(block.data(), all, block.size());
    });
}

} // namespace

// The items are combined in parts, so that the letters are small and can reuse the same memory.
void combine(std::string_view step, std::span<std::byte> items, std::span<const std::byte> blank,
             const MergeItems& merge) {
    constexpr std::size_t kBlocksPerRank = 32;
    if (count() == 1) return;
    const std::size_t partBytes = count() * kBlocksPerRank * kItemsInBlock * blank.size();
    for (std::size_t at = 0; at < items.size(); at += partBytes)
        combineAtOnce(step, items.subspan(at, std::min(partBytes, items.size() - at)), blank, merge);
}

void addUp(std::string_view step, std::span<std::uint64_t> counts) {
    constexpr std::array<std::byte, sizeof(std::uint64_t)> kZero{};
    combine(step, std::as_writable_bytes(counts), kZero,
            [](std::byte* into, const std::byte* from, std::size_t count) {
                auto* const sums = reinterpret_cast<std::uint64_t*>(into);
                std::transform(sums, sums + count, reinterpret_cast<const std::uint64_t*>(from), sums,
                               std::plus());
            });
}

} // namespace h5prism::ranks
