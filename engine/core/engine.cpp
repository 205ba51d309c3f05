#include "engine/core/engine.hpp"

#include "engine/core/freed_memory.hpp"
#include "engine/core/gpu_hooks.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/process_limits.hpp"

#include <algorithm>

namespace h5prism {
namespace {

thread_local unsigned neverWaitDepth = 0;

std::uint64_t lessOrZero(std::uint64_t bytes, std::uint64_t less) { return bytes - std::min(bytes, less); }

/// This equals Job::hostBudget, except under MPI: a rank plans with a fixed amount, but has a share of its
/// node.
std::uint64_t hostLimit(const Job& job) {
    return job.settings.memory != 0 ? job.settings.memory : usableHostMemory() / 2;
}

/// What long jobs and the cache may take of a limit. The rest is for views and small reservations.
std::uint64_t longTermRoom(std::uint64_t limit) {
    return limit - std::min<std::uint64_t>(limit / 8, 512U << 20);
}

/// Four reservations of this size fit in what long jobs leave free.
std::uint64_t smallBytes(std::uint64_t limit) { return (limit - longTermRoom(limit)) / 4; }

} // namespace

Reservation::~Reservation() {
    if (engine_ != nullptr) engine_->reduce(number_, std::nullopt);
}

void Reservation::shrinkTo(std::uint64_t bytes) {
    if (bytes >= bytes_) return;
    bytes_ = bytes;
    engine_->reduce(number_, bytes);
}

NeverWait::NeverWait() { ++neverWaitDepth; }

NeverWait::~NeverWait() { --neverWaitDepth; }

Engine::Engine() : threads_(ProcessLimits::atStart().cores), cache_(longTermRoom(hostLimit({}))) {}

std::uint64_t Engine::limit(Device device, const Job& job) const {
    if (!device.isGpu()) return hostLimit(job);
    const GpuMemory memory = gpuHooks.memory(device);
    // What a library's user has allocated directly is not the engine's to hand out.
    const std::uint64_t ours = std::min(memory.allocated, cache_.bytes(device) + reserved(device));
    const std::uint64_t available = (memory.free + ours) / 10 * 9;
    return job.settings.memory != 0 ? std::min(job.settings.memory, available) : available;
}

Reservation Engine::reserve(Device device, std::uint64_t least, std::uint64_t most, const Job& job) {
    Claim claim{device, least, limit(device, job), std::this_thread::get_id()};
    Reservation reservation;
    std::uint64_t sharedLimit = 0;
    {
        std::unique_lock lock(mutex_);
        const std::uint64_t small = smallBytes(loadOf(device, claim.limit).limit);
        const bool canWait = mayWait();
        if (canWait && least > small) waitForTurn(lock, claim, job);
        else if (canWait && std::ranges::count(queue_, device, &Claim::device) != 0)
            most = std::min(most, small); // It overtakes the waiting jobs, so it must leave their memory.

        const Load load = loadOf(device, claim.limit);
        const bool isUrgent = neverWaitDepth > 0;
        // An array that a job found on the GPU can be most of its memory, and cannot be evicted.
        const std::uint64_t taken = load.bytes + (device.isGpu() ? cache_.bytesInUse(device) : 0);
        const std::uint64_t free = lessOrZero(isUrgent ? load.limit : longTermRoom(load.limit), taken);
        claim.bytes = std::max(least, std::min({most, free, claim.limit}));
        claim.isMinor = isUrgent || claim.bytes <= small;
        claims_.emplace(++lastNumber_, claim);
        reservation.engine_ = this;
        reservation.number_ = lastNumber_;
        reservation.bytes_ = claim.bytes;
        giveRestToCache(device, claim.limit);
        sharedLimit = load.limit;
    }
    if (device.isGpu()) gpuHooks.setPoolLimit(device, sharedLimit);
    cache_.evictExcess(device);
    return reservation;
}

bool Engine::mayWait() const {
    const bool isInParallelLoop = availableThreads() < threads_;
    return neverWaitDepth == 0 && !isInParallelLoop && std::ranges::none_of(claims_, [](const auto& each) {
               return each.second.thread == std::this_thread::get_id();
           });
}

void Engine::waitForTurn(std::unique_lock<std::mutex>& lock, const Claim& claim, const Job& job) {
    const auto place = queue_.insert(queue_.end(), &claim);
    const auto mayGo = [&] {
        const Load load = loadOf(claim.device, claim.limit);
        return std::ranges::find(queue_, claim.device, &Claim::device) == place &&
               (load.isOnlyMinor || claim.bytes <= lessOrZero(longTermRoom(load.limit), load.bytes));
    };
    if (!claim.device.isGpu() && !mayGo()) setMemoryIsContested(true);
    const bool isGranted = changed_.wait(lock, job.stop, mayGo);
    queue_.erase(place);
    changed_.notify_all();
    if (!isGranted) job.throwIfStopped();
}

Engine::Load Engine::loadOf(Device device, std::uint64_t ownLimit) const {
    Load load{.limit = ownLimit};
    for (const auto& [number, claim] : claims_) {
        if (claim.device != device) continue;
        load.bytes += claim.bytes;
        load.limit = std::max(load.limit, claim.limit);
        load.isOnlyMinor &= claim.isMinor;
    }
    return load;
}

void Engine::giveRestToCache(Device device, std::uint64_t ownLimit) {
    const Load load = loadOf(device, ownLimit);
    // The host's cache grows while jobs run, so it too leaves room for views. A GPU's grows only by what was
    // reserved.
    cache_.setRoom(device, lessOrZero(device.isGpu() ? load.limit : longTermRoom(load.limit), load.bytes));
    if (device.isGpu()) return;
    const auto isLongJob = [&](const auto& each) {
        return each.second.device == device && !each.second.isMinor;
    };
    const bool isTight = load.bytes + cache_.bytes(device) > load.limit / 2;
    // A job that comes later, on another thread, cannot reuse what a large one has freed before it.
    const bool isLarge = load.bytes > load.limit / 8;
    setMemoryIsContested(isLarge || std::ranges::count(queue_, device, &Claim::device) != 0 ||
                         (isTight && std::ranges::count_if(claims_, isLongJob) > 1));
}

void Engine::reduce(std::uint64_t number, std::optional<std::uint64_t> bytes) {
    const std::scoped_lock lock(mutex_);
    const Claim claim = claims_.at(number);
    if (bytes) claims_.at(number).bytes = *bytes;
    else claims_.erase(number);
    giveRestToCache(claim.device, claim.limit);
    changed_.notify_all();
}

std::uint64_t Engine::reserved(Device device) const {
    const std::scoped_lock lock(mutex_);
    return loadOf(device, 0).bytes;
}

std::size_t Engine::waiting() const {
    const std::scoped_lock lock(mutex_);
    return queue_.size();
}

Engine& engine() {
    static auto* const instance = new Engine;
    return *instance;
}

} // namespace h5prism
