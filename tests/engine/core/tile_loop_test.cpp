#include "engine/core/error.hpp"
#include "engine/core/tile_loop.hpp"
#include "tests/support/expect_error.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <random>

namespace h5prism::test {
namespace {

template <class Visit>
void forEachElement(const Box& box, const Extents& extents, const Visit& visit) {
    for (std::uint64_t i = 0; i < elementCount(box.extents); ++i) visit(indexInWhole(i, box, extents));
}

TEST(TileLoop, VisitsEachElementOfItsBoxOnceAndMergesInOrder) {
    std::mt19937_64 random(3);
    for (int trial = 0; trial < 300; ++trial) {
        Extents extents(random() % 4);
        Extents cell;
        Coordinates phase;
        Box box;
        for (std::uint64_t& extent : extents) {
            extent = 1 + random() % 12;
            cell.push_back(1 + random() % 5);
            phase.push_back(random() % 5);
            box.origin.push_back(random() % extent);
            box.extents.push_back(random() % (extent - box.origin.back() + 1));
        }
        const Tiling tiles(extents, cell, phase);
        std::optional<Tiling> batches;
        if (trial % 2 == 0) batches = tiles.joinedInCubes(random() % 200);
        const std::size_t slots = 4 + random() % 3;

        std::vector<std::atomic<int>> visits(elementCount(extents));
        std::vector<std::uint64_t> batchInSlot(slots);
        std::uint64_t merged = 0;
        const TileLoop loop(tiles, batches, box);
        loop.run(4, slots,
                 {[&](const TileLoop::Step& step) {
                      batchInSlot.at(step.slot) = step.batchIndex;
                      forEachElement(step.tile, extents, [&](std::uint64_t at) { ++visits[at]; });
                  },
                  [&](std::size_t slot) { EXPECT_EQ(batchInSlot[slot], merged++); }});

        EXPECT_EQ(merged, loop.size());
        forEachElement(box, extents, [&](std::uint64_t at) { --visits[at]; });
        for (const std::atomic<int>& count : visits) ASSERT_EQ(count, 0) << trial;
    }
}

TEST(TileLoop, TakesFewStepsThroughAHugeArrayThatIsUniformButForOneElement) {
    const Extents extents{1U << 20, 1U << 20};
    const Coordinates odd{123'456, 654'321};
    const auto isUniform = [&](const Box& box) {
        return odd[0] - box.origin[0] >= box.extents[0] || odd[1] - box.origin[1] >= box.extents[1];
    };
    std::uint64_t steps = 0;
    std::uint64_t values = 0;
    std::vector<Box> written;
    TileLoop(Tiling(extents, {256, 256}), {}, wholeBox(extents), isUniform)
        .run(1, 1, {[&](const TileLoop::Step& step) {
                 ++steps;
                 values += elementCount(step.tile.extents);
                 if (!step.isUniform) written.push_back(step.tile);
             }});
    EXPECT_LT(steps, 100);
    EXPECT_EQ(values, elementCount(extents));
    EXPECT_EQ(written, (std::vector<Box>{{{123'392, 654'080}, {256, 256}}}));
}

TEST(TileLoop, KeepsTheOrderOfWrittenTilesAroundALargeUniformRegion) {
    const Extents extents{1000, 1U << 17};
    const Tiling tiles(extents, {7, 50'000}, {3, 11});
    const auto isUniform = [](const Box& box) {
        return box.origin[0] >= 300 && box.origin[0] + box.extents[0] <= 600;
    };
    std::vector<Box> expected;
    for (std::uint64_t index = 0; index < tiles.size(); ++index) {
        if (!isUniform(tiles[index])) expected.push_back(tiles[index]);
    }
    std::uint64_t values = 0;
    std::vector<Box> written;
    TileLoop(tiles, {}, wholeBox(extents), isUniform).run(1, 1, {[&](const TileLoop::Step& step) {
                                                              values += elementCount(step.tile.extents);
                                                              if (!step.isUniform)
                                                                  written.push_back(step.tile);
                                                          }});
    EXPECT_EQ(values, elementCount(extents));
    EXPECT_EQ(written, expected);
}

TEST(TileLoop, ThrowsTheErrorOfTheFirstTileThatFails) {
    const auto visit = [](const TileLoop::Step& step) {
        if (step.batchIndex >= 7)
            throw Error(Status::Damaged, "tile " + std::to_string(step.batchIndex) + ".");
    };
    for (int trial = 0; trial < 50; ++trial) {
        EXPECT_TRUE(failsWith(Status::Damaged, "tile 7.", [&] {
            TileLoop(Tiling({100}, {1}), {}, wholeBox({100})).run(4, 4, {visit, [](std::size_t) {}});
        }));
    }
}

} // namespace
} // namespace h5prism::test
