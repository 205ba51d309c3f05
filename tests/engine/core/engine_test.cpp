#include "engine/core/engine.hpp"

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <random>

namespace h5prism::test {
namespace {

constexpr std::uint64_t kMiB = 1U << 20;
constexpr Device kHost = Device::cpu();

/// Of its 64 MiB, long jobs may take 56, and up to 2 MiB count as small.
class Budget : public testing::Test {
protected:
    Reservation reserve(std::uint64_t least, std::uint64_t most) {
        return engine.reserve(kHost, least * kMiB, most * kMiB, job);
    }
    /// The same as another job would, on a thread of its own.
    std::future<Reservation> ask(std::uint64_t least, std::uint64_t most) {
        return std::async(std::launch::async, [=, this] { return reserve(least, most); });
    }
    void awaitQueueOf(std::size_t length) const {
        while (engine.waiting() != length) std::this_thread::yield();
    }

    Engine engine;
    std::stop_source stop;
    Job job{{.memory = 64 * kMiB}, stop.get_token()};
};

TEST_F(Budget, GrantsWhatTheOthersLeave) {
    const Reservation first = reserve(10, 40);
    EXPECT_EQ(first.bytes(), 40 * kMiB);
    EXPECT_EQ(ask(10, 40).get().bytes(), 16 * kMiB);
    EXPECT_EQ(engine.reserved(kHost), 40 * kMiB);
}

TEST_F(Budget, EvictsCachedDataToMakeRoomAndKeepsItOutMeanwhile) {
    reserve(0, 0);
    for (const char* key : {"a", "b", "c"}) engine.cache().keep(key, std::make_shared<int>(), {15 * kMiB});
    {
        const Reservation held = reserve(1, 30);
        EXPECT_EQ(engine.cache().bytes(kHost) / kMiB, 15);
        EXPECT_FALSE(engine.cache().keep("d", std::make_shared<int>(), {30 * kMiB}));
    }
    EXPECT_TRUE(engine.cache().keep("d", std::make_shared<int>(), {30 * kMiB}));
    EXPECT_NE(engine.cache().find<int>("c"), nullptr);
}

TEST_F(Budget, ServesThoseThatWaitInTheirOrder) {
    Reservation first = reserve(40, 40);
    auto large = ask(50, 50);
    awaitQueueOf(1);
    auto modest = ask(10, 10); // It would fit now.
    awaitQueueOf(2);
    first.shrinkTo(6 * kMiB);
    Reservation second = large.get();
    EXPECT_EQ(engine.waiting(), 1);
    second = {};
    EXPECT_EQ(modest.get().bytes(), 10 * kMiB);
}

TEST_F(Budget, LetsAWaitingJobBeCancelled) {
    const Reservation first = reserve(50, 50);
    auto waiting = ask(50, 50);
    awaitQueueOf(1);
    stop.request_stop();
    EXPECT_THROW(waiting.get(), Error);
    EXPECT_EQ(engine.waiting(), 0);
}

TEST_F(Budget, NeverMakesASmallRequestOrAViewWait) {
    Reservation first = reserve(1, 1000);
    auto waiting = ask(30, 30);
    awaitQueueOf(1);
    EXPECT_EQ(ask(2, 50).get().bytes(), 2 * kMiB);
    const auto view = [&] {
        const NeverWait urgent;
        return reserve(5, 50).bytes();
    };
    EXPECT_EQ(std::async(std::launch::async, view).get(), 8 * kMiB);
    first = {};
    EXPECT_EQ(waiting.get().bytes(), 30 * kMiB);
}

TEST_F(Budget, NeverMakesAJobWaitForItself) {
    const Reservation outer = reserve(100, 100); // It is alone, so even this is granted.
    EXPECT_EQ(reserve(20, 30).bytes(), 20 * kMiB);
    parallelFor(64, 4, [&](std::uint64_t, unsigned) { EXPECT_EQ(reserve(20, 30).bytes(), 20 * kMiB); });
}

TEST_F(Budget, OfAStepWithALowerLimitIsPartOfItsJobs) {
    const Reservation outer = reserve(30, 30);
    job.settings.memory = 16 * kMiB;
    EXPECT_EQ(reserve(1, 100).bytes(), 16 * kMiB);
}

TEST_F(Budget, HoldsForManyJobsAtOnce) {
    std::atomic<std::uint64_t> held = 0;
    std::vector<std::jthread> jobs;
    jobs.reserve(4);
    for (unsigned seed = 0; seed < 4; ++seed) {
        jobs.emplace_back([&, seed] {
            std::mt19937 random(seed);
            for (int round = 0; round < 300; ++round) {
                const std::uint64_t least = random() % 50;
                const Reservation granted = reserve(least, least + random() % 50);
                EXPECT_GE(granted.bytes(), least * kMiB);
                EXPECT_LE(held += granted.bytes(), 64 * kMiB);
                std::this_thread::yield();
                held -= granted.bytes();
            }
        });
    }
}

TEST(Engine, MakesEachPartOnce) {
    Engine engine;
    engine.part<int>() = 5;
    EXPECT_EQ(engine.part<int>(), 5);
    EXPECT_EQ(engine.part<long>(), 0);
}

} // namespace
} // namespace h5prism::test
