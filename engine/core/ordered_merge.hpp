#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

namespace h5prism {

/// Merges the results of a parallel loop in the order of their indices, so that the total does not
/// depend on timing. It holds only those that arrived early. `T` has `merge(const T&)`.
template <class T>
class OrderedMerge {
public:
    /// Thread-safe. Each index from 0 on comes once.
    void add(std::uint64_t index, const T& part) {
        const std::scoped_lock lock(mutex_);
        if (index != next_) {
            early_.emplace(index, part);
            return;
        }
        total_.merge(part);
        while (const auto waiting = early_.extract(++next_)) total_.merge(waiting.mapped());
    }

    /// Once the loop has ended.
    [[nodiscard]] const T& total() const { return total_; }

private:
    std::mutex mutex_;
    std::map<std::uint64_t, T> early_;
    std::uint64_t next_ = 0;
    T total_{};
};

} // namespace h5prism
