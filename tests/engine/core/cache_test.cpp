#include "engine/core/cache.hpp"

#include <gtest/gtest.h>

#include <array>

namespace h5prism::test {
namespace {

constexpr std::uint64_t kMiB = 1U << 20;

bool keepInt(Cache& cache, const std::string& key, const CacheTerms& terms) {
    return cache.keep(key, std::make_shared<int>(1), terms);
}

/// Those of the one-letter keys that are kept. Looking counts as using them.
std::string keptOf(Cache& cache, std::string keys) {
    std::erase_if(keys, [&](char key) { return !cache.find<int>({key}); });
    return keys;
}

TEST(Cache, EvictsWhatWasUsedLongestAgoWhateverItsType) {
    Cache cache(3 * kMiB + 4096);
    keepInt(cache, "a", {kMiB});
    cache.keep("a", std::make_shared<double>(2.5), {kMiB});
    keepInt(cache, "b", {kMiB});
    EXPECT_EQ(*cache.find<double>("a"), 2.5);
    EXPECT_EQ(*cache.find<int>("a"), 1);
    keepInt(cache, "c", {2 * kMiB});
    EXPECT_EQ(cache.find<double>("a"), nullptr);
    EXPECT_EQ(keptOf(cache, "abc"), "ac");
    EXPECT_FALSE(keepInt(cache, "d", {4 * kMiB}));
    EXPECT_EQ(keptOf(cache, "abcd"), "ac");
}

TEST(Cache, TellsWhatItHoldsOfEachFile) {
    Cache cache(100 * kMiB);
    const std::array<FileVersion, 2> files{{{.inode = 1}, {.inode = 2}}};
    cache.noteVersion("/first.h5", files[0]);
    cache.noteVersion("/second.h5", files[1]);
    const Device gpu = Device::gpu(); // There, the cache adds nothing for its own records.
    keepInt(cache, "a", {2 * kMiB, gpu, files});
    keepInt(cache, "b", {3 * kMiB, gpu, std::span(files).first(1)});
    keepInt(cache, "c", {7 * kMiB, gpu, std::span(files).last(1)});
    keepInt(cache, "d", {kMiB, gpu});
    std::string listed;
    for (const Holding& each : cache.holdings(gpu))
        listed += each.file + '=' + std::to_string(each.bytes / kMiB);
    EXPECT_EQ(listed, "/second.h5=7/first.h5=5=1");
    EXPECT_TRUE(cache.holdings(Device::cpu()).empty());
}

TEST(Cache, GoesOnCountingWhatACallerHolds) {
    Cache cache(3 * kMiB);
    keepInt(cache, "a", {2 * kMiB});
    auto held = cache.find<int>("a");
    EXPECT_GE(cache.bytesInUse(Device::cpu()), 2 * kMiB);
    EXPECT_FALSE(keepInt(cache, "b", {2 * kMiB}));
    held.reset();
    EXPECT_TRUE(keepInt(cache, "b", {2 * kMiB}));
    EXPECT_EQ(keptOf(cache, "ab"), "b");
}

TEST(Cache, KeepsSomeMetadataUnderAnyBudget) {
    Cache cache(0);
    for (const char* key : {"a", "b", "c"}) keepInt(cache, key, {.bytes = 30 * kMiB, .isMetadata = true});
    cache.evictExcess(Device::cpu());
    EXPECT_EQ(keptOf(cache, "abc"), "bc");
}

TEST(Cache, LimitsHowManyOfATypeItKeeps) {
    Cache cache(kMiB);
    cache.keep("other", std::make_shared<double>(), {});
    for (const char* key : {"a", "b", "c"}) keepInt(cache, key, {.mostOfType = 2});
    EXPECT_EQ(keptOf(cache, "abc"), "bc");
    EXPECT_NE(cache.find<double>("other"), nullptr);
}

TEST(Cache, DropsAllThatWasMadeFromAnOldVersionOnEveryDevice) {
    Cache cache(kMiB);
    const std::array<FileVersion, 2> files{{{1, 1, 100}, {1, 2, 100}}};
    cache.noteVersion("/source", files[1]);
    keepInt(cache, "a", {.files = std::span(files).first(1)});
    keepInt(cache, "b", {.files = files});
    keepInt(cache, "c", {.bytes = 5, .device = Device::gpu(), .files = files});
    cache.noteVersion("/source", files[1]);
    EXPECT_EQ(keptOf(cache, "abc"), "abc");

    cache.noteVersion("/source", {1, 2, 200});
    EXPECT_EQ(keptOf(cache, "abc"), "a");
    EXPECT_EQ(cache.bytes(Device::gpu()), 0);
    EXPECT_FALSE(keepInt(cache, "b", {.files = files})) << "A job that began earlier must not bring it back";
}

TEST(Cache, DropsAClosedFileWithThoseItLedToUntilItIsOpenedAgain) {
    Cache cache(kMiB);
    const std::array<FileVersion, 4> files{{{1, 1}, {1, 2}, {1, 3}, {1, 4}}};
    for (std::size_t i = 0; i < files.size(); ++i) {
        const std::string name{static_cast<char>('a' + i)};
        cache.noteVersion(name, files.at(i));
        keepInt(cache, name, {.files = {&files.at(i), 1}});
    }
    cache.noteLink("a", "b");
    cache.noteLink("b", "c");
    cache.noteLink("c", "a");
    cache.dropFile("a");
    EXPECT_EQ(keptOf(cache, "abcd"), "d");
    EXPECT_FALSE(keepInt(cache, "a", {.files = std::span(files).first(1)}));
    cache.noteVersion("a", files[0]);
    EXPECT_TRUE(keepInt(cache, "a", {.files = std::span(files).first(1)}));
}

TEST(Cache, HandsOutEachSpareOnceAndOnlyForItsDevice) {
    Cache cache(kMiB);
    cache.keepSpare(Device::gpu(1), std::make_shared<int>(7), {100});
    cache.clear();
    EXPECT_EQ(cache.takeSpare<int>(Device::gpu(0)), nullptr);
    std::shared_ptr<int> spare = cache.takeSpare<int>(Device::gpu(1));
    ASSERT_NE(spare, nullptr);
    EXPECT_EQ(cache.takeSpare<int>(Device::gpu(1)), nullptr);
    cache.keepSpare(Device::gpu(1), std::move(spare), {100});
    cache.dropSpares();
    EXPECT_EQ(cache.bytes(Device::cpu()), 0);
}

TEST(Cache, LetsAValuesDestructorUseIt) {
    Cache cache(kMiB);
    bool isDestroyed = false;
    cache.keep("a", std::shared_ptr<int>(nullptr, [&](int*) { isDestroyed = !cache.find<int>("a"); }), {});
    cache.clear();
    EXPECT_TRUE(isDestroyed);
}

} // namespace
} // namespace h5prism::test
