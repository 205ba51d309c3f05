#include "engine/datasets/tables/radix_sort.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/shape.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace h5prism::datasets {
namespace {

/// A pass sorts by at most this many bits, so that the ends of all its buckets stay in a core's cache.
constexpr unsigned kMostBits = 12;
constexpr std::size_t kInsertedItems = 32;
/// Fewer items are not worth starting threads for.
constexpr std::size_t kSharedItems = 1U << 17;

/// `to` may be `from`. It is quick if no item is far from its place.
void insertionSort(const Keyed* from, std::size_t count, Keyed* to) {
    for (std::size_t next = 0; next < count; ++next) {
        const Keyed item = from[next];
        std::size_t place = next;
        for (; place > 0 && to[place - 1].key > item.key; --place) to[place] = to[place - 1];
        to[place] = item;
    }
}

struct KeySpan {
    std::uint64_t low = UINT64_MAX;
    std::uint64_t high = 0;
};

/// Deals the items to buckets by the highest bits in which their keys differ, and sorts each bucket in the
/// same way. They end in `items`, or with `endsInSpare` in `spare`.
void sortInto(std::span<Keyed> items, Keyed* spare, bool endsInSpare, const Job& job) {
    Keyed* const result = endsInSpare ? spare : items.data();
    if (items.size() <= kInsertedItems) return insertionSort(items.data(), items.size(), result);
    job.throwIfStopped();
    const unsigned threads = items.size() < kSharedItems ? 1 : availableThreads();
    const auto forEachShare = [&](const auto& visit) {
        if (threads == 1) return visit(items, 0);
        parallelFor(threads, threads, [&](std::uint64_t share, unsigned) {
            const std::size_t first = items.size() * share / threads;
            visit(items.subspan(first, items.size() * (share + 1) / threads - first), share);
        });
    };

    std::vector<KeySpan> spans(threads);
    forEachShare([&](std::span<const Keyed> some, std::size_t share) {
        KeySpan span;
        for (const Keyed& item : some) span = {std::min(span.low, item.key), std::max(span.high, item.key)};
        spans[share] = span;
    });
    const std::uint64_t low = std::ranges::min(spans, {}, &KeySpan::low).low;
    const std::uint64_t range = std::ranges::max(spans, {}, &KeySpan::high).high - low;
    if (range == 0) return insertionSort(items.data(), endsInSpare ? items.size() : 0, result);
    const auto rangeBits = static_cast<unsigned>(std::bit_width(range));
    const unsigned shift =
        rangeBits - std::min({rangeBits, kMostBits, static_cast<unsigned>(std::bit_width(items.size()))});
    const std::size_t buckets = (range >> shift) + 1;

    // Each thread first counts its items in each bucket. The counts are then turned into the places where
    // those items go. After the items have moved, the last thread's places are the ends of the buckets.
    std::vector<std::size_t> places(threads * buckets);
    forEachShare([&](std::span<const Keyed> some, std::size_t share) {
        std::size_t* const counts = &places[share * buckets];
        for (const Keyed& item : some) ++counts[(item.key - low) >> shift];
    });
    std::size_t largest = 0;
    for (std::size_t bucket = 0, next = 0; bucket < buckets; ++bucket) {
        const std::size_t first = next;
        for (std::size_t share = 0; share < threads; ++share)
            next += std::exchange(places[share * buckets + bucket], next);
        largest = std::max(largest, next - first);
    }
    forEachShare([&, low, shift](std::span<const Keyed> some, std::size_t share) {
        std::size_t* const next = &places[share * buckets];
        for (const Keyed item : some) spare[next[(item.key - low) >> shift]++] = item;
    });
    if (shift == 0) {
        // The keys in each bucket are equal, so that the items only have to end in the right place.
        return forEachShare([&](std::span<Keyed> some, std::size_t /*share*/) {
            if (!endsInSpare) std::copy_n(spare + (some.data() - items.data()), some.size(), some.data());
        });
    }
    if (threads == 1 && largest <= kInsertedItems) return insertionSort(spare, items.size(), result);

    const std::span<const std::size_t> ends = std::span(places).last(buckets);
    // A bucket that would keep one core busy while the others idle gets all of them.
    const auto sortBuckets = [&](std::size_t bucket, bool large) {
        const std::size_t first = bucket == 0 ? 0 : ends[bucket - 1];
        const std::size_t count = ends[bucket] - first;
        if (count != 0 && large == (threads == 1 || count > items.size() / 4 / threads))
            sortInto({spare + first, count}, items.data() + first, !endsInSpare, job);
    };
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) sortBuckets(bucket, true);
    if (threads > 1)
        parallelFor(buckets, threads, [&](std::uint64_t bucket, unsigned) { sortBuckets(bucket, false); });
}

} // namespace

void radixSort(std::span<Keyed> items, Keyed* spare, const Job& job) {
    if (!std::ranges::is_sorted(items, {}, &Keyed::key)) sortInto(items, spare, false, job);
}

} // namespace h5prism::datasets
