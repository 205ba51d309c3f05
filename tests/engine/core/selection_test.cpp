#include "engine/core/selection.hpp"
#include "tests/support/expect_error.hpp"

#include <gtest/gtest.h>

#include <random>

namespace h5prism::test {
namespace {

std::vector<std::uint64_t> indicesOf(const Range& range) {
    std::vector<std::uint64_t> indices(range.count);
    for (std::uint64_t i = 0; i < range.count; ++i) indices[i] = range.at(i);
    return indices;
}

TEST(Slice, TakesWhatNumPyTakes) {
    const std::vector<std::pair<const char*, std::vector<std::uint64_t>>> cases{
        {":", {0, 1, 2, 3, 4}}, {"::2", {0, 2, 4}}, {"::-1", {4, 3, 2, 1, 0}},
        {"-2:", {3, 4}},        {"3:1", {}},        {"3:0:-2", {3, 1}},
        {"-99:99:3", {0, 3}},   {"99::-3", {4, 1}}, {"-1", {4}},
        {":-99:-4", {4, 0}},    {"2:2:5", {}},      {"1:3:-1", {}},
        {" 1 : 3 ,", {1, 2}},
    };
    for (const auto& [text, expected] : cases)
        EXPECT_EQ(indicesOf(parseSlice(text, {5})[0]), expected) << text;
}

TEST(Slice, AnEllipsisStandsForTheAxesNotNamed) {
    EXPECT_EQ(selectedExtents(parseSlice("::2, ..., -1", {5, 6, 7, 8})), (Extents{3, 6, 7}));
    EXPECT_EQ(selectedExtents(parseSlice("...", {})), Extents{});
}

TEST(Slice, BadTextIsRefusedWithItsCause) {
    EXPECT_TRUE(failsWith(Status::BadCoordinates, "length is 5", [] { return parseSlice("5", {5}); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "step", [] { return parseSlice("::0", {5}); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "rank 1", [] { return parseSlice("1,1", {5}); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "'1.5'", [] { return parseSlice("1.5", {5}); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "only one", [] { return parseSlice("...,...", {5}); }));
}

TEST(Slice, ComposingAndFormattingKeepTheIndices) {
    std::mt19937 random(1);
    const auto anySlice = [&] {
        const auto bound = [&] {
            return random() % 3 == 0 ? "" : std::to_string(static_cast<int>(random() % 50) - 25);
        };
        return bound() + ":" + bound() + (random() % 2 == 0 ? ":-" : ":") + std::to_string(1 + random() % 3);
    };
    for (int trial = 0; trial < 2000; ++trial) {
        const Selection outer = parseSlice(anySlice(), {20});
        const Selection inner = parseSlice(anySlice(), selectedExtents(outer));
        std::vector<std::uint64_t> expected = indicesOf(inner[0]);
        for (std::uint64_t& index : expected) index = indicesOf(outer[0])[index];
        const Selection both = compose(outer, inner);
        ASSERT_EQ(indicesOf(both[0]), expected);
        const std::string text = formatSlice(both, {20});
        ASSERT_EQ(indicesOf(parseSlice(text.empty() ? ":" : text.substr(1, text.size() - 2), {20})[0]),
                  expected);
    }
}

} // namespace
} // namespace h5prism::test
