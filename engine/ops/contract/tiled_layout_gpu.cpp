#include "engine/ops/contract/tiled_layout.hpp"

#include "engine/core/shape.hpp"

#include <algorithm>

namespace h5prism::ops::contract {
namespace {

constexpr std::uint32_t kLargestSkew = 4;
constexpr std::uint32_t kLineEntryBytes = 8;

/// One side of a tile in shared memory.
struct StagedSide {
    const Side* side;
    Role order; ///< Its positions follow each other as they do in this tensor.
    std::uint32_t capacity;
    std::uint32_t moved; ///< The depth's padding is filled with zeros; other padding is left alone.
};

struct StagedTile {
    StagedSide run;
    StagedSide lines;
    bool across;
};

std::array<StagedTile, 3> stagedTiles(const MatrixSides& sides, const TiledChoice& choice) {
    const bool acrossA = sides.depth.leastStride(kA) < sides.rows.leastStride(kA);
    const bool acrossB = sides.depth.leastStride(kB) < sides.columns.leastStride(kB);
    const bool acrossD = sides.columns.leastStride(kD) < sides.rows.leastStride(kD);
    const auto tileDepth =
        static_cast<std::uint32_t>(roundUp(sides.depth.positions(choice.box), kFragmentDepth));
    const StagedSide rows{&sides.rows, acrossA ? kD : kA, choice.tileRows(isComplex(sides.product.dtype)),
                          sides.rows.positions(choice.box)};
    const StagedSide columns{&sides.columns, acrossB ? kD : kB, choice.tileColumns(),
                             sides.columns.positions(choice.box)};
    const StagedSide depth{&sides.depth, acrossB && !acrossA ? kB : kA, tileDepth, tileDepth};
    const auto tile = [](const StagedSide& first, const StagedSide& second, bool across) {
        return across ? StagedTile{second, first, true} : StagedTile{first, second, false};
    };
    return {tile(rows, depth, acrossA), tile(columns, depth, acrossB), tile(rows, columns, acrossD)};
}

std::uint32_t positionStride(const StagedSide& staged, const BoxShape& box, std::size_t mode) {
    std::uint32_t stride = 1;
    for (const std::size_t faster : staged.side->modes(staged.order)) {
        if (faster == mode) break;
        stride *= box[faster];
    }
    return stride;
}

/// The positions between neighbours along the tensor's fastest mode.
std::uint32_t leadingStep(const StagedSide& run, const BoxShape& box, Role role) {
    for (const std::size_t mode : run.side->modes(role)) {
        if (box[mode] > 1) return positionStride(run, box, mode);
    }
    return 1;
}

/// The most elements, up to 16 bytes, that a thread can move at once.
std::uint32_t vectorWidth(const Product& product, const StagedSide& run, const BoxShape& box, Role role) {
    if (run.side->modes(role).empty()) return 1;
    const std::size_t fastest = run.side->modes(role).front();
    if (product.modes[fastest].stride[role] != 1 || (role != kD && leadingStep(run, box, role) != 1))
        return 1;
    std::uint64_t divisible = 16 / byteSize(product.dtype) | product.modes[fastest].extent | box[fastest];
    for (std::size_t mode = 0; mode < product.modes.size(); ++mode) {
        if (mode != fastest) divisible |= static_cast<std::uint64_t>(product.modes[mode].stride[role]);
    }
    return static_cast<std::uint32_t>(divisible & -divisible);
}

/// The least pitch of at least `bytes` that is an odd multiple of `unit`. Lines that far apart spread
/// over all banks of shared memory.
std::uint32_t oddMultiple(std::uint32_t bytes, std::uint32_t unit) {
    return static_cast<std::uint32_t>(divideUp(bytes, unit) | 1) * unit;
}

PlaceCounter placeCounter(const Product& product, const StagedSide& staged, const BoxShape& box, Role role) {
    const Boxes boxes(product, box);
    PlaceCounter counter{};
    for (const std::size_t mode : staged.side->modes(role)) {
        if (box[mode] == 1) continue;
        counter.axes[counter.axisCount++] = {
            Divisor::of(box[mode]), static_cast<std::int32_t>(product.modes[mode].stride[role]),
            static_cast<std::uint16_t>(positionStride(staged, box, mode)),
            static_cast<std::uint16_t>(boxes.lastCount(mode)), boxes.edge(mode)};
    }
    return counter;
}

/// The skew with which the first group meets the fewest bank conflicts as it gathers the result.
std::uint32_t bestSkew(const TileCopy& copy, std::uint32_t element) {
    const auto conflicts = [&](std::uint32_t skew) {
        std::array<int, 32> uses{};
        for (std::uint32_t thread = 0; thread < 128 / element; ++thread) {
            std::uint32_t line = thread;
            const std::uint32_t position = copy.run(copy.lanes.takeDigit(line) * copy.width).position;
            ++uses[(skewed(position, skew) * element + copy.lines(line).position * copy.pitchBytes) / 4 % 32];
        }
        return std::ranges::max(uses);
    };
    return std::ranges::min({0U, 1U, 2U, kLargestSkew}, {}, conflicts);
}

/// Memory is quickest when the boxes under way at one time join into long runs, in A and in D. So a
/// long mode is cut in two, which lets the walk turn to the other tensor's modes in between.
Walk localWalk(Product product, const TiledChoice& choice, std::uint64_t partBytes) {
    for (std::size_t index = product.modes.size(); index-- > 0 && product.modes.size() < kMaxModes;) {
        Mode slow = product.modes[index];
        if (slow.kind() != ModeKind::Row || choice.box[index] != 1) continue;
        std::int64_t fast = 8;
        while (slow.extent % fast != 0) --fast;
        if (fast < 3 || slow.extent / fast < 2) continue;
        product.modes[index].extent = fast;
        slow.extent /= fast;
        for (std::int64_t& stride : slow.stride) stride *= fast;
        product.modes.push_back(slow);
    }
    return Boxes(product, choice.box)
        .walk(MatrixSides(product).walkingOrder(choice.box), choice.parts, partBytes);
}

} // namespace

void sizeTiles(const MatrixSides& sides, const TiledChoice& choice, bool vectors, TiledLaunch& launch) {
    const auto element = static_cast<std::uint32_t>(byteSize(sides.product.dtype));
    const std::array<StagedTile, 3> tiles = stagedTiles(sides, choice);
    launch.threads = choice.groups() * kGroupThreads;
    launch.tileDepth = (tiles[kA].across ? tiles[kA].run : tiles[kA].lines).capacity;
    launch.resultStep = leadingStep(tiles[kD].run, choice.box, kD);

    std::array<std::uint32_t, 3> bytes{};
    for (const Role role : {kA, kB, kD}) {
        const auto& [run, lines, across] = tiles[role];
        TileCopy& copy = launch.copies[role];
        copy.across = across;
        copy.width = vectors ? vectorWidth(sides.product, run, choice.box, role) : 1;
        copy.lanes = Divisor::of(run.moved / copy.width);
        copy.lineCount = lines.moved;
        copy.linesAtOnce = Divisor::of(std::min(launch.threads / copy.lanes.value, lines.moved));
        copy.linesPerThread =
            static_cast<std::uint32_t>(roundUp(divideUp(lines.moved, copy.linesAtOnce.value), kLinesPerTurn));
        if (role == kD) {
            const std::uint32_t length = skewed(run.capacity, launch.resultStep > 1 ? kLargestSkew : 0);
            copy.pitchBytes = oddMultiple(length * element, across && element == 4 ? 32 : 16);
        } else {
            copy.pitchBytes = oddMultiple(run.capacity * element, across ? kFragmentDepth * element : 32);
        }
        bytes[role] = lines.capacity * copy.pitchBytes;
    }

    const std::uint32_t stageBytes = bytes[kA] + bytes[kB];
    launch.startOfB = bytes[kA];
    launch.secondResult = stageBytes;
    launch.secondStage = std::max(stageBytes, bytes[kD]);
    launch.stepsStart = launch.secondStage + stageBytes;
    launch.sharedBytes = launch.stepsStart + sizeof(Step) * 2 * kStepsAhead;
    for (TileCopy& copy : launch.copies) {
        copy.tableStart = launch.sharedBytes;
        launch.sharedBytes += copy.linesAtOnce.value * copy.linesPerThread * kLineEntryBytes;
    }
}

TiledLaunch layOutTiles(const Product& product, const TiledChoice& choice, bool vectors,
                        std::uint64_t partBytes) {
    const MatrixSides sides(product);
    const Boxes boxes(product, choice.box);
    TiledLaunch launch{.walk = localWalk(product, choice, partBytes),
                       .conjugate = {product.conjugate[kA], product.conjugate[kB]},
                       .rowGroups = Divisor::of(choice.rowGroups),
                       .columnFragments = choice.columnFragments};
    sizeTiles(sides, choice, vectors, launch);
    const std::array<StagedTile, 3> tiles = stagedTiles(sides, choice);
    for (const Role role : {kA, kB, kD}) {
        launch.copies[role].run = placeCounter(product, tiles[role].run, choice.box, role);
        launch.copies[role].lines = placeCounter(product, tiles[role].lines, choice.box, role);
    }
    if (launch.resultStep > 1) {
        launch.resultSkew = bestSkew(launch.copies[kD], static_cast<std::uint32_t>(byteSize(product.dtype)));
    }
    const StagedSide& depth = tiles[kA].across ? tiles[kA].run : tiles[kA].lines;
    for (const std::size_t mode : sides.depth.modes(depth.order)) {
        if (choice.box[mode] == 1) continue;
        launch.depthEdge = boxes.edge(mode);
        launch.lastDepth = boxes.lastCount(mode) * positionStride(depth, choice.box, mode);
    }
    return launch;
}

} // namespace h5prism::ops::contract
