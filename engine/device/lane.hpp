#pragma once

#include "engine/core/engine.hpp"
#include "engine/device/memory.hpp"

#include <array>
#include <vector>

namespace h5prism::device {

/// One thread's pinned memory for copies to or from a GPU. It has two halves, so that one is filled while the
/// other is copied.
class Lane {
public:
    static constexpr std::uint64_t kBytes = 8U << 20;
    static constexpr std::uint64_t kHalfBytes = kBytes / 2;

    explicit Lane(Device gpu);

    [[nodiscard]] Stream& stream() { return stream_; }
    [[nodiscard]] static std::uint64_t pinnedBytes() { return kBytes; }

    /// Waits until no copy reads the next half, or any of the memory if more than a half is wanted.
    [[nodiscard]] std::byte* nextBuffer(std::uint64_t bytes);
    /// Call it once the copies from the last `nextBuffer` have been queued in `stream`.
    void noteCopied(Stream& stream) { copied_.at(half_).record(stream); }

private:
    Stream stream_;
    std::array<Event, 2> copied_;
    Memory pinned_; // Freeing it waits for the copies.
    std::size_t half_ = 0;
    bool isWhole_ = false;
};

/// Lanes or decoders, one for each worker. Pinning memory takes longer than filling it, so they come from the
/// engine's cache, and go back there if all went well.
template <class T>
class Borrowed {
public:
    /// Takes the idle ones out of the cache now, before the job's reservation can evict them.
    Borrowed(Device gpu, std::size_t count) : gpu_(gpu), held_(count) {
        for (std::shared_ptr<T>& held : held_) held = engine().cache().takeSpare<T>(gpu);
    }

    /// One thread at a time may ask for each.
    [[nodiscard]] T& operator[](std::size_t index) {
        std::shared_ptr<T>& held = held_.at(index);
        if (!held) held = std::make_shared<T>(gpu_);
        return *held;
    }

    /// Waits for their streams, and returns them to the cache.
    void giveBack() {
        for (std::shared_ptr<T>& held : held_) {
            if (!held) continue;
            held->stream().synchronize();
            const std::uint64_t bytes = held->pinnedBytes();
            engine().cache().keepSpare(gpu_, std::move(held), {.bytes = bytes});
        }
    }

private:
    Device gpu_;
    std::vector<std::shared_ptr<T>> held_;
};

/// Copies bytes that no queued work touches from a GPU to ordinary host memory, and waits for that. All cores
/// share a large copy, since touching new memory takes one core several times as long as the bus needs.
void download(std::byte* to, const std::byte* from, Device gpu, std::uint64_t bytes);

} // namespace h5prism::device
