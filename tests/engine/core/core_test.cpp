#include "engine/core/host_memory.hpp"
#include "engine/core/log.hpp"
#include "engine/core/lru_cache.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/source.hpp"
#include "engine/core/tiling.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/reference_sums.hpp"

#include <gmock/gmock.h>

#include <set>

namespace h5prism::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Status, EachCodeHasItsOwnNameAndDescription) {
    std::set<std::string_view> texts;
    for (int code = 0; code <= static_cast<int>(Status::Internal); ++code) {
        EXPECT_TRUE(texts.insert(statusName(static_cast<Status>(code))).second) << code;
        EXPECT_TRUE(texts.insert(statusDescription(static_cast<Status>(code))).second) << code;
    }
    EXPECT_EQ(statusName(Status::NoSuchName), "no_such_name");
}

TEST(Status, AForeignExceptionIsInternalAndKeepsItsText) {
    EXPECT_TRUE(failsWith(Status::Internal, "surprise", [] {
        try {
            throw std::logic_error("surprise");
        } catch (...) {
            throw currentError();
        }
    }));
}

TEST(Log, TheCallbackGetsLevelFunctionAndMessageFromItsThresholdUp) {
    std::vector<std::string> lines;
    setLogger(LogLevel::Warning, [&](LogLevel level, std::string_view function, std::string_view message) {
        lines.push_back(std::string(logLevelName(level)) + " " + std::string(function) + " " +
                        std::string(message));
    });
    log(LogLevel::Info, "quiet");
    log(LogLevel::Error, "loud");
    setLogger(LogLevel::Off, {});
    EXPECT_THAT(lines, ElementsAre("error TestBody loud"));
}

TEST(TensorDescriptor, LaysOutRowsColumnsPaddingAndBits) {
    EXPECT_THAT(TensorDescriptor::rowMajor(DType::Int8, {2, 3, 5}, 4).strides(), ElementsAre(24, 8, 1));
    EXPECT_THAT(TensorDescriptor::columnMajor(DType::Int8, {2, 3, 5}).strides(), ElementsAre(1, 2, 6));
    EXPECT_EQ(TensorDescriptor::rowMajor(DType::Bit, {3, 33}).spanBytes(), 24);
}

TEST(TensorDescriptor, RefusesWhatCannotBeAddressed) {
    EXPECT_TRUE(failsWith(Status::UnsupportedRank, "33",
                          [] { return TensorDescriptor::rowMajor(DType::Int8, Extents(33, 1)); }));
    EXPECT_TRUE(failsWith(Status::DimensionTooLarge, "limit",
                          [] { return TensorDescriptor::rowMajor(DType::Int16, {1ULL << 62}); }));
    EXPECT_TRUE(failsWith(Status::InvalidTensorDescriptor, "strides",
                          [] { return TensorDescriptor(DType::Int8, {2, 2}, {1}); }));
}

TEST(HostMemory, TooMuchOrTooLittleIsRefused) {
    EXPECT_TRUE(failsWith(Status::AllocationFailed, "1.0 EiB", [] { return HostBytes(1ULL << 60); }));
    EXPECT_TRUE(failsWith(Status::BufferTooSmall, "7 bytes",
                          [] { return HostTensor(DType::Float32, {2}, HostBytes(7)); }));
}

TEST(NumberText, IsTheShortestThatReadsBack) {
    const auto text = []<class T>(T value) { return formatNumber(kDTypeOf<T>, &value); };
    EXPECT_EQ(text(0.1F), "0.1");
    EXPECT_EQ(text(Float16{0x2e66}), "0.1");
    EXPECT_EQ(text(Float16{0x7bff}), "65504");
    EXPECT_EQ(text(Float8E4M3{0x7e}), "448");
    EXPECT_EQ(text(std::int64_t{9007199254740993}), "9007199254740993");
    EXPECT_EQ(text(std::int8_t{65}), "65");
    EXPECT_EQ(text(Complex<double>{1, -2.5}), "1-2.5j");
}

TEST(Source, TheFirstDoubleColonEndsTheFileName) {
    EXPECT_EQ(Source::parse("a.h5::x[::2]"), (Source{"a.h5", "/x[::2]"}));
    EXPECT_EQ(Source::parse("a.h5"), (Source{"a.h5", "/"}));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "a.h5::/name", [] { return Destination::parse("a.h5"); }));
}

TEST(Tiling, JoinedBoxesCoverEachElementOnce) {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 300; ++trial) {
        const Extents extents = randomExtents(random, random() % 5, 500);
        Tiling tiling(extents, randomExtents(random, extents.size(), 20),
                      randomExtents(random, extents.size(), 50));
        tiling = trial % 2 == 0 ? tiling.joinedInRows(random() % 200) : tiling.joinedInCubes(random() % 200);
        std::vector<int> visits(elementCount(extents));
        for (std::uint64_t index = 0; index < tiling.size(); ++index) {
            const Box box = tiling[index];
            ASSERT_LE(elementCount(box.extents), elementCount(tiling.tileExtents()));
            Coordinates at(extents.size());
            do {
                const Coordinates place = placeWithin(box, {at, {}}).origin;
                std::uint64_t offset = 0;
                for (std::size_t axis = 0; axis < place.size(); ++axis)
                    offset = offset * extents[axis] + place[axis];
                ++visits.at(offset);
            } while (advance(at, box.extents));
        }
        ASSERT_THAT(visits, Each(1));
    }
}

TEST(ParallelFor, ThrowsTheFailureOfTheLowestIndex) {
    const auto failFromTen = [](std::uint64_t index, unsigned) {
        if (index >= 10) throw Error(Status::ReadFailed, "at " + std::to_string(index) + ".");
    };
    EXPECT_TRUE(
        failsWith(Status::ReadFailed, "at 10.", [&] { parallelFor(1000, availableThreads(), failFromTen); }));
}

TEST(LruCache, ForgetsWhatWasUsedLongestAgo) {
    LruCache<int, int> cache;
    for (const int key : {1, 2}) cache.insert(key, std::make_shared<int>(key), 4, 10);
    ASSERT_NE(cache.find(1), nullptr);
    cache.insert(3, std::make_shared<int>(3), 4, 10);
    EXPECT_EQ(cache.find(2), nullptr);
    EXPECT_EQ(*cache.find(1), 1);
    EXPECT_EQ(cache.cost(), 8);
}

} // namespace
} // namespace h5prism::test
