#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace h5prism {

/// A thread-safe cache that forgets what was used longest ago. A value lives on while it is held.
template <class Key, class Value, class Hash = std::hash<Key>>
class LruCache {
public:
    /// Null if there is none.
    [[nodiscard]] std::shared_ptr<const Value> find(const Key& key) {
        const std::scoped_lock lock(mutex_);
        const auto found = index_.find(key);
        if (found == index_.end()) return nullptr;
        entries_.splice(entries_.begin(), entries_, found->second);
        return found->second->value;
    }

    /// The most recently used value that `wanted` accepts, or null.
    template <class Predicate>
    [[nodiscard]] std::shared_ptr<const Value> findIf(const Predicate& wanted) {
        const std::scoped_lock lock(mutex_);
        for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
            if (!wanted(*entry->value)) continue;
            entries_.splice(entries_.begin(), entries_, entry);
            return entry->value;
        }
        return nullptr;
    }

    /// Replaces any value of that key. Afterwards the costs add up to at most `capacity`. A value that costs
    /// more is not kept.
    void insert(const Key& key, std::shared_ptr<const Value> value, std::uint64_t cost,
                std::uint64_t capacity) {
        if (cost > capacity) return;
        {
            const std::scoped_lock lock(mutex_);
            if (const auto old = index_.find(key); old != index_.end()) {
                cost_ -= old->second->cost;
                entries_.erase(old->second);
                index_.erase(old);
            }
            entries_.push_front({key, std::move(value), cost});
            index_.emplace(key, entries_.begin());
            cost_ += cost;
        }
        shrinkTo(capacity);
    }

    void shrinkTo(std::uint64_t capacity) {
        std::list<Entry> evicted; // Destroyed after the lock is released.
        const std::scoped_lock lock(mutex_);
        while (!entries_.empty() && (cost_ > capacity || capacity == 0)) {
            cost_ -= entries_.back().cost;
            index_.erase(entries_.back().key);
            evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
        }
    }

    [[nodiscard]] std::uint64_t cost() const {
        const std::scoped_lock lock(mutex_);
        return cost_;
    }

private:
    struct Entry {
        Key key;
        std::shared_ptr<const Value> value;
        std::uint64_t cost;
    };

    mutable std::mutex mutex_;
    std::list<Entry> entries_; // Most recently used first.
    std::unordered_map<Key, typename std::list<Entry>::iterator, Hash> index_;
    std::uint64_t cost_ = 0;
};

} // namespace h5prism
