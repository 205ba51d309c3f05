#include "engine/decode/launch_plan.hpp"

#include "engine/core/shape.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace h5prism::decode {
namespace {

using Kind = Filter::Kind;

constexpr std::uint64_t kChecksumBytes = 4;
constexpr std::uint64_t kWidestWord = 16;

bool applies(const Chunk& chunk, std::size_t index) {
    const Filter& filter = chunk.filters[index];
    const bool changesNothing =
        filter.kind == Kind::Rounding || (filter.kind == Kind::Shuffle && filter.elementBytes == 1);
    return !changesNothing && (index >= 32 || (chunk.skipped >> index & 1) == 0);
}

/// The size of what the compressing filter was given; of the stored chunk if there is no such filter.
std::uint64_t uncompressedBytes(const Chunk& chunk) {
    std::uint64_t bytes = chunk.decodedBytes;
    for (std::size_t index = 0; index < chunk.filters.size(); ++index) {
        if (!applies(chunk, index)) continue;
        if (chunk.filters[index].compresses()) break;
        if (chunk.filters[index].kind == Kind::Fletcher32) bytes += kChecksumBytes;
    }
    return bytes;
}

/// The chunk's place in the target if it lies there byte for byte, so that it can be decoded right there.
std::byte* placeOfWhole(const Chunk& chunk) {
    if (chunk.placements.size() != 1) return nullptr;
    const Placement& placement = chunk.placements.front();
    std::int64_t bytes = placement.numberBytes;
    for (auto loop = placement.loops.rbegin(); loop != placement.loops.rend(); ++loop) {
        if (loop->extent != 1 && (loop->in != bytes || loop->out != bytes)) return nullptr;
        bytes *= loop->extent;
    }
    const bool isWhole = placement.offset == 0 && static_cast<std::uint64_t>(bytes) == chunk.decodedBytes;
    const bool isAligned = reinterpret_cast<std::uintptr_t>(placement.target) % kWidestWord == 0;
    return isWhole && isAligned && !placement.isBigEndian ? placement.target : nullptr;
}

/// Goes through the steps that undo a chunk's filters. `allocate(bytes)` gives workspace, and `emit(kernel,
/// step)` takes a step. Returns where the decoded chunk then lies.
template <class Allocate, class Emit>
const std::byte* walkSteps(const Chunk& chunk, const Allocate& allocate, const Emit& emit) {
    std::size_t last = 0;
    while (last < chunk.filters.size() && !applies(chunk, last)) ++last;
    const auto* data = reinterpret_cast<const std::uint8_t*>(chunk.stored);
    auto bytes = static_cast<std::uint32_t>(chunk.storedBytes);
    for (std::size_t index = chunk.filters.size(); index-- > last;) {
        if (!applies(chunk, index)) continue;
        const Filter& filter = chunk.filters[index];
        Step step{.from = data, .fromBytes = bytes, .toBytes = bytes};
        if (filter.kind == Kind::Fletcher32) {
            step.toBytes = bytes -= kChecksumBytes;
            emit(Kernel::Fletcher32, step);
            continue;
        }
        if (filter.compresses()) step.toBytes = bytes = static_cast<std::uint32_t>(uncompressedBytes(chunk));
        const bool shufflesBits = filter.kind == Kind::Bitshuffle || filter.kind == Kind::BitshuffleLz4;
        step.shuffling = {shufflesBits ? Shuffling::Kind::Bits : Shuffling::Kind::Bytes, filter.elementBytes,
                          shufflesBits ? filter.blockBytes : bytes};
        std::byte* const whole = index == last ? placeOfWhole(chunk) : nullptr;
        auto* const output = reinterpret_cast<std::uint8_t*>(whole != nullptr ? whole : allocate(bytes));
        const bool unshufflesApart = filter.kind == Kind::BloscLz4 || (filter.kind == Kind::BitshuffleLz4 &&
                                                                       filter.blockBytes > kLz4BytesPerWarp);
        step.to = unshufflesApart ? reinterpret_cast<std::uint8_t*>(allocate(bytes)) : output;
        if (unshufflesApart) step.found = reinterpret_cast<Shuffling*>(allocate(sizeof(Shuffling)));

        if (filter.kind == Kind::Lz4 || filter.kind == Kind::BitshuffleLz4) {
            step.starts = reinterpret_cast<std::uint32_t*>(allocate(lz4Warps(bytes) * sizeof(std::uint32_t)));
            emit(Kernel::FindBlocks, step);
            emit(shufflesBits && !unshufflesApart ? Kernel::ExpandBitshuffled : Kernel::ExpandBlocks, step);
        } else if (filter.compresses()) {
            emit(filter.kind == Kind::Deflate ? Kernel::Inflate : Kernel::ExpandBlosc, step);
        } else {
            emit(Kernel::Unshuffle, step);
        }
        if (unshufflesApart)
            emit(Kernel::Unshuffle, Step{step.to, output, bytes, bytes, 0, step.shuffling, step.found});
        data = output;
    }
    return reinterpret_cast<const std::byte*>(data);
}

std::uint32_t blocksFor(Kernel kernel, const Step& step) {
    constexpr std::uint64_t kUnshuffledBytes = 32U << 10;
    switch (kernel) {
    case Kernel::ExpandBlocks:
    case Kernel::ExpandBitshuffled:
    case Kernel::ExpandBlosc: return divideUp(lz4Warps(step.toBytes), kLz4WarpsPerBlock);
    case Kernel::Unshuffle: return divideUp(step.toBytes, kUnshuffledBytes);
    default: return 1;
    }
}

/// Adds a strided copy, split into several if one Copy cannot hold it. `words` gives the size and byte order
/// of the words that the loops count.
void addCopy(const std::byte* from, std::byte* to, std::span<Loop> loops, const Copy& words,
             std::vector<Copy>& copies) {
    constexpr std::int64_t kMostWords = 1 << 30;
    std::int64_t count = 1;
    for (const Loop& loop : loops) count *= loop.extent;
    if (count == 0) return;
    if (loops.size() > Copy::kMaxLoops || count > kMostWords) {
        const Loop outer = loops.front();
        if (outer.extent == 1) return addCopy(from, to, loops.subspan(1), words, copies);
        const std::int64_t half = outer.extent / 2;
        loops.front().extent = half;
        addCopy(from, to, loops, words, copies);
        loops.front().extent = outer.extent - half;
        addCopy(from + half * outer.in, to + half * outer.out, loops, words, copies);
        loops.front() = outer;
        return;
    }
    Copy& copy = copies.emplace_back(words);
    copy.from = reinterpret_cast<const std::uint8_t*>(from);
    copy.to = reinterpret_cast<std::uint8_t*>(to);
    copy.words = static_cast<std::uint32_t>(count);
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop, ++copy.loops) {
        copy.extents[copy.loops] = static_cast<std::uint32_t>(loop->extent);
        copy.fromStrides[copy.loops] = static_cast<std::int32_t>(loop->in);
        copy.toStrides[copy.loops] = loop->out;
    }
}

void addCopies(const std::byte* decoded, const Placement& placement, std::vector<Copy>& copies) {
    const std::byte* from = decoded + placement.offset;
    const std::int64_t size = placement.numberBytes;
    // The bytes of a number are one more loop. Where that joins the loops around it, words can be wider.
    std::vector<Loop> all = placement.loops;
    all.push_back({size, 1, 1});
    std::span<Loop> loops = joinLoops(all);
    const bool hasRows = !loops.empty() && loops.back().in == 1 && loops.back().out == 1;
    std::uint64_t multiples = kWidestWord | reinterpret_cast<std::uintptr_t>(from) |
                              reinterpret_cast<std::uintptr_t>(placement.target) |
                              (hasRows ? loops.back().extent : 1);
    for (const Loop& loop : loops.first(loops.size() - (hasRows ? 1 : 0))) multiples |= loop.in | loop.out;
    const std::int64_t word = std::int64_t{1} << std::countr_zero(multiples);

    Copy words;
    if (placement.isBigEndian && word < size) {
        // Numbers that are not aligned are read backwards, byte by byte.
        all = placement.loops;
        all.push_back({size, -1, 1});
        loops = joinLoops(all);
        from += size - 1;
    } else {
        words.wordBytes = static_cast<std::uint8_t>(word);
        words.swapBytes = static_cast<std::uint8_t>(placement.isBigEndian ? size : 1);
        if (hasRows) loops.back() = {loops.back().extent / word, word, word};
        loops = joinLoops(loops);
    }
    addCopy(from, placement.target, loops, words, copies);
}

} // namespace

bool canDecode(const Chunk& chunk) {
    if (chunk.decodedBytes == 0 || std::max(chunk.storedBytes, uncompressedBytes(chunk)) > kMaxChunkBytes)
        return false;
    std::uint64_t bytes = chunk.storedBytes;
    bool isExpanded = false;
    for (std::size_t index = chunk.filters.size(); index-- > 0;) {
        if (!applies(chunk, index)) continue;
        const Filter& filter = chunk.filters[index];
        if (filter.compresses()) {
            if (std::exchange(isExpanded, true)) return false;
            bytes = uncompressedBytes(chunk);
        } else if (filter.kind == Kind::Fletcher32) {
            if (bytes <= kChecksumBytes) return false;
            bytes -= kChecksumBytes;
        } else if (bytes == 0 || (filter.kind == Kind::Bitshuffle && bytes % filter.elementBytes != 0)) {
            return false;
        }
    }
    return bytes == chunk.decodedBytes;
}

std::uint64_t workspaceBytes(const Chunk& chunk) {
    if (!canDecode(chunk)) return 0;
    std::uint64_t total = 0;
    const auto count = [&](std::uint64_t bytes) -> std::byte* {
        total += roundUp(bytes, kWidestWord);
        return nullptr;
    };
    walkSteps(chunk, count, [](Kernel /*kernel*/, const Step& /*step*/) {});
    return total;
}

void LaunchPlan::add(const Chunk& chunk, std::uint32_t number) {
    const auto allocate = [&](std::uint64_t bytes) {
        return workspace_ + std::exchange(used_, used_ + roundUp(bytes, kWidestWord));
    };
    unsigned order = 0;
    const std::byte* const decoded = walkSteps(chunk, allocate, [&](Kernel kernel, Step step) {
        step.chunk = number;
        steps_[{order++, kernel}].push_back(step);
    });
    if (decoded == placeOfWhole(chunk)) return;
    for (const Placement& placement : chunk.placements)
        addCopies(decoded, placement, placement.isBackground ? backgrounds_ : copies_);
}

std::uint64_t LaunchPlan::tableBytes() const {
    std::uint64_t bytes = (backgrounds_.size() + copies_.size()) * sizeof(Copy);
    for (const auto& [place, steps] : steps_) bytes += steps.size() * sizeof(Step);
    return bytes;
}

std::vector<Launch> LaunchPlan::write(std::byte* tables, const std::byte* onDevice) const {
    std::vector<Launch> launches;
    std::uint64_t at = 0;
    const auto append = [&]<class Task>(Kernel kernel, const std::vector<Task>& tasks, std::uint64_t blocks) {
        constexpr std::uint64_t kMostBlocks = 1U << 30;
        std::memcpy(tables + at, tasks.data(), tasks.size() * sizeof(Task));
        for (std::uint64_t done = 0; done < tasks.size(); done += launches.back().taskCount) {
            launches.push_back(
                {kernel, onDevice + at + done * sizeof(Task),
                 static_cast<std::uint32_t>(std::min(tasks.size() - done, kMostBlocks / blocks)),
                 static_cast<std::uint32_t>(blocks)});
        }
        at += tasks.size() * sizeof(Task);
    };
    const auto appendCopies = [&](const std::vector<Copy>& copies) {
        // Large copies among small ones get fewer blocks than they could use, so that few blocks are idle.
        constexpr std::uint64_t kWordsPerBlock = 2048;
        std::uint64_t words = 0;
        for (const Copy& copy : copies) words += copy.words;
        if (words != 0) append(Kernel::Gather, copies, divideUp(words, copies.size() * kWordsPerBlock));
    };
    appendCopies(backgrounds_);
    for (const auto& [place, steps] : steps_) {
        std::uint32_t blocks = 1;
        for (const Step& step : steps) blocks = std::max(blocks, blocksFor(place.second, step));
        append(place.second, steps, blocks);
    }
    appendCopies(copies_);
    return launches;
}

} // namespace h5prism::decode
