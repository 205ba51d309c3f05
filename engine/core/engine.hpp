#pragma once

// The owner of all that outlives one job: the thread count, the cache, and the memory budgets.

#include "engine/core/cache.hpp"
#include "engine/core/job.hpp"

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace h5prism {

class Engine;

/// A job's claim on some of a device's budget, until it is destroyed. It allocates nothing.
class Reservation {
public:
    Reservation() = default;
    Reservation(Reservation&& other) noexcept { swap(other); }
    Reservation& operator=(Reservation other) noexcept {
        swap(other);
        return *this;
    }
    ~Reservation();

    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
    /// Gives back what the job turns out not to need, or has handed to the cache. It never grows.
    void shrinkTo(std::uint64_t bytes);

private:
    friend class Engine;

    void swap(Reservation& other) noexcept {
        std::swap(engine_, other.engine_);
        std::swap(number_, other.number_);
        std::swap(bytes_, other.bytes_);
    }

    Engine* engine_ = nullptr;
    std::uint64_t number_ = 0;
    std::uint64_t bytes_ = 0;
};

/// While one lives, its thread never waits for memory. It is for a thread that serves a view, holds a lock
/// that other jobs need, or helps a job that already has a reservation.
class NeverWait {
public:
    NeverWait();
    NeverWait(const NeverWait&) = delete;
    NeverWait& operator=(const NeverWait&) = delete;
    ~NeverWait();
};

/// Usable from any thread. Only tests make one of their own; all else uses `engine()`.
class Engine {
public:
    Engine();

    /// The cores that this process may use.
    [[nodiscard]] unsigned threads() const { return threads_; }
    [[nodiscard]] Cache& cache() { return cache_; }

    /// The most that jobs and the cache may hold together on a device. On the host it is `job.hostBudget()`.
    /// On a GPU it also depends on what other programs have left free.
    [[nodiscard]] std::uint64_t limit(Device device, const Job& job) const;
    /// Grants as much of `most` as the other jobs leave, and never less than `least`. Cached data is evicted
    /// to make room. Where running jobs have different limits, they share the largest.
    ///
    /// If `least` does not fit, this waits its turn, and throws Cancelled if the job is stopped meanwhile. It
    /// never waits for a small amount, for a job that is alone, inside a parallelFor, under NeverWait, or on
    /// a thread that already has a reservation. Some of the limit is left free for those.
    [[nodiscard]] Reservation reserve(Device device, std::uint64_t least, std::uint64_t most, const Job& job);
    [[nodiscard]] std::uint64_t reserved(Device device) const;
    /// How many calls of `reserve` are waiting.
    [[nodiscard]] std::size_t waiting() const;

    /// The engine's one T, made when it is first asked for. T guards its own state.
    template <class T>
    [[nodiscard]] T& part() {
        const std::scoped_lock lock(partsMutex_);
        std::shared_ptr<void>& part = parts_[typeid(T)];
        if (!part) part = std::make_shared<T>();
        return *static_cast<T*>(part.get());
    }

private:
    friend class Reservation;

    struct Claim {
        Device device;
        std::uint64_t bytes = 0;
        std::uint64_t limit = 0;
        std::thread::id thread;
        /// Nobody waits for it: it is small, or a view's.
        bool isMinor = false;
    };

    /// What the claims on a device add up to.
    struct Load {
        std::uint64_t bytes = 0;
        std::uint64_t limit = 0;
        bool isOnlyMinor = true;
    };

    [[nodiscard]] Load loadOf(Device device, std::uint64_t ownLimit) const;
    [[nodiscard]] bool mayWait() const;
    void waitForTurn(std::unique_lock<std::mutex>& lock, const Claim& claim, const Job& job);
    void giveRestToCache(Device device, std::uint64_t ownLimit);
    /// Without `bytes`, the claim ends.
    void reduce(std::uint64_t number, std::optional<std::uint64_t> bytes);

    const unsigned threads_;
    Cache cache_;

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::map<std::uint64_t, Claim> claims_;
    std::uint64_t lastNumber_ = 0;
    std::list<const Claim*> queue_;

    std::recursive_mutex partsMutex_; // One part may ask for another while it is being made.
    std::map<std::type_index, std::shared_ptr<void>> parts_;
};

/// The process's engine. It is never destroyed, as libhdf5 and the GPU runtime may end before it.
[[nodiscard]] Engine& engine();

} // namespace h5prism
