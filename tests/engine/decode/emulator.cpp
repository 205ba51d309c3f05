#include "tests/engine/decode/emulator.hpp"

#include "engine/decode/kernels/all.cuh"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

namespace h5prism::test {
namespace {

using decode::kLanes;
using decode::Word;

constexpr unsigned kMostThreads = 512;
constexpr std::size_t kStackBytes = 64U << 10;

/// Where a suspended fiber goes on. swapcontext makes a system call each time, which would be most of a
/// test's time, so it is used only where the compiler's own jumps cannot be.
struct Context {
    ucontext_t full{};
    std::array<void*, 5> quick{};
    bool hasRun = false;
};

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
[[gnu::noinline]] void resume(Context& to) {
    if (!to.hasRun) setcontext(&to.full);
    __builtin_longjmp(to.quick.data(), 1);
}

[[gnu::noinline]] void switchContext(Context& from, Context& to) {
    from.hasRun = true;
    if (__builtin_setjmp(from.quick.data()) == 0) resume(to);
}
#else
void switchContext(Context& from, Context& to) { swapcontext(&from.full, &to.full); }
#endif

enum class Waiting : std::uint8_t { ForWarp, ForBlock, ForNextBlock };

struct Fiber {
    Context context;
    Waiting waiting = Waiting::ForNextBlock;
    Word offered = 0;
    std::unique_ptr<std::array<char, kStackBytes>> stack;
};

struct Machine {
    std::array<Fiber, kMostThreads> fibers;
    Context scheduler;
    std::function<void()> body;
    unsigned current = 0;
    bool runsBackwards = false;
    /// What the threads offered at the barrier that they last passed.
    std::array<Word, kLanes> ofWarp{};
    Word ballot = 0;
    bool anyInBlock = false;
};

Machine machine;

void wait(Waiting waiting, Word offered) {
    Fiber& fiber = machine.fibers[machine.current];
    fiber.waiting = waiting;
    fiber.offered = offered;
    switchContext(fiber.context, machine.scheduler);
}

struct EmulatedBlock {
    static unsigned thread() { return machine.current; }
    static void barrier() { wait(Waiting::ForBlock, 0); }
    static bool any(bool holds) {
        wait(Waiting::ForBlock, holds ? 1 : 0);
        return machine.anyInBlock;
    }
    static void warpBarrier() { wait(Waiting::ForWarp, 0); }
    static Word ballot(bool holds) {
        wait(Waiting::ForWarp, holds ? 1 : 0);
        return machine.ballot;
    }
    static Word shuffle(Word value, unsigned lane) {
        wait(Waiting::ForWarp, value);
        return machine.ofWarp.at(lane);
    }
    static void setBits(Word& word, Word bits) { word |= bits; }
};

void runBodies() {
    for (;;) {
        machine.body();
        wait(Waiting::ForNextBlock, 0);
    }
}

void makeFiber(Fiber& fiber) {
    fiber.stack = std::make_unique_for_overwrite<std::array<char, kStackBytes>>();
    getcontext(&fiber.context.full);
    fiber.context.full.uc_stack = {.ss_sp = fiber.stack->data(), .ss_flags = 0, .ss_size = kStackBytes};
    makecontext(&fiber.context.full, runBodies, 0);
}

/// What all of these threads wait for.
Waiting commonWait(std::span<const Fiber> fibers) {
    for (const Fiber& fiber : fibers) {
        if (fiber.waiting == fibers.front().waiting) continue;
        std::fputs("The threads of a kernel wait at different barriers\n", stderr);
        std::abort();
    }
    return fibers.front().waiting;
}

/// Runs a warp until it waits for the whole block.
void runWarp(unsigned first, unsigned lanes) {
    const std::span warp(&machine.fibers[first], lanes);
    for (;;) {
        for (unsigned turn = 0; turn < lanes; ++turn) {
            machine.current = first + (machine.runsBackwards ? lanes - 1 - turn : turn);
            switchContext(machine.scheduler, machine.fibers[machine.current].context);
        }
        if (commonWait(warp) != Waiting::ForWarp) return;
        machine.ballot = 0;
        for (unsigned lane = 0; lane < lanes; ++lane) {
            machine.ofWarp[lane] = warp[lane].offered;
            machine.ballot |= (warp[lane].offered & 1) << lane;
        }
    }
}

void runThreads(unsigned threads) {
    const std::span block(machine.fibers.data(), threads);
    for (Fiber& fiber : block) {
        if (!fiber.stack) makeFiber(fiber);
    }
    machine.runsBackwards = !machine.runsBackwards;
    const unsigned warps = decode::quotientUp(threads, kLanes);
    do {
        for (unsigned turn = 0; turn < warps; ++turn)
            runWarp((machine.runsBackwards ? warps - 1 - turn : turn) * kLanes, std::min(threads, kLanes));
        machine.anyInBlock = std::ranges::any_of(block, &Fiber::offered);
    } while (commonWait(block) == Waiting::ForBlock);
}

} // namespace

void launchOnEmulator(const decode::Launch& launch, device::Stream& /*stream*/) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    decode::visitKernel(launch.kernel, [&]<class Body>(TypeTag<Body>) {
        static_assert(Body::kThreads <= kMostThreads && sizeof(typename Body::Shared) <= 48U << 10);
        const auto shared = std::make_unique<typename Body::Shared>();
        for (unsigned block = 0; block < launch.taskCount * launch.blocksPerTask; ++block) {
            std::memset(static_cast<void*>(shared.get()), 0xa5, sizeof(typename Body::Shared));
            machine.body = [&] { decode::runBlock<Body, EmulatedBlock>(launch, block, *shared); };
            runThreads(Body::kThreads);
        }
    });
}

} // namespace h5prism::test
