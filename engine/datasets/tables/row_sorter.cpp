#include "engine/datasets/tables/row_sorter.hpp"

#include <algorithm>
#include <cstring>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kRowsAtOnce = 1U << 14;

/// Stands before each text.
struct TextHead {
    std::uint64_t row;
    std::uint64_t length;
};

TextHead headAt(const std::byte* record) {
    TextHead head{};
    std::memcpy(&head, record, sizeof head);
    return head;
}

std::string_view textAt(const std::byte* record) {
    return {reinterpret_cast<const char*>(record) + sizeof(TextHead), headAt(record).length};
}

/// A key that sorts texts by the 8 bytes that start at `depth`.
std::uint64_t keyOfText(std::string_view text, std::size_t depth, bool descending) {
    std::uint64_t bytes = 0;
    if (depth < text.size()) std::memcpy(&bytes, &text[depth], std::min<std::size_t>(8, text.size() - depth));
    return __builtin_bswap64(descending ? ~bytes : bytes);
}

std::uint64_t itemsFor(std::uint64_t tableRows, bool ofTexts, std::uint64_t memoryBytes) {
    return std::clamp<std::uint64_t>(memoryBytes / 8 * (ofTexts ? 3 : 7) / (2 * sizeof(Keyed)), 1,
                                     std::max<std::uint64_t>(tableRows, 1));
}

/// Reads one run back, a row at a time.
class RunReader {
public:
    RunReader(const Spill& runs, std::uint64_t begin, std::uint64_t end, std::uint64_t bufferBytes)
        : runs_(runs), next_(begin), end_(end), bufferBytes_(bufferBytes) {}

    /// Returns false at the end of the run.
    bool advance(bool ofTexts) {
        if (next_ == end_) return false;
        if (!ofTexts) {
            std::memcpy(&item, take(sizeof item), sizeof item);
            return true;
        }
        const TextHead head = headAt(take(sizeof(TextHead)));
        item.value = head.row;
        text = {reinterpret_cast<const char*>(take(head.length)), head.length};
        return true;
    }

    /// Its value is the row. Texts all have the key 0.
    Keyed item{};
    std::string_view text;

private:
    const std::byte* take(std::uint64_t bytes) {
        if (next_ + bytes > bufferStart_ + buffer_.size()) {
            buffer_.resize(std::min(std::max(bytes, bufferBytes_), end_ - next_));
            runs_.read(bufferStart_ = next_, buffer_);
        }
        return buffer_.data() + (std::exchange(next_, next_ + bytes) - bufferStart_);
    }

    const Spill& runs_;
    std::uint64_t next_;
    std::uint64_t end_;
    std::uint64_t bufferBytes_;
    std::vector<std::byte> buffer_;
    std::uint64_t bufferStart_ = 0;
};

/// Hands rows to a list many at a time.
class RowWriter {
public:
    explicit RowWriter(RowList& list, const Job& job) : list_(list), job_(job) {}

    void add(std::uint64_t row) {
        rows_[count_++] = row;
        if (count_ == kRowsAtOnce) flush();
    }
    void flush() {
        job_.throwIfStopped();
        list_.append(std::span(rows_).first(std::exchange(count_, 0)));
    }

private:
    RowList& list_;
    const Job& job_;
    std::vector<std::uint64_t> rows_ = std::vector<std::uint64_t>(kRowsAtOnce);
    std::size_t count_ = 0;
};

} // namespace

void SortBatch::addText(std::uint64_t row, std::string_view text, bool descending) {
    const TextHead head{row, text.size()};
    items.push_back({keyOfText(text, 0, descending), texts.size()});
    texts.append(reinterpret_cast<const char*>(&head), sizeof head).append(text);
}

void SortBatch::clear() {
    items.clear();
    texts.clear();
    missing.clear();
}

RowSorter::RowSorter(std::uint64_t tableRows, bool ofTexts, bool descending, std::uint64_t memoryBytes,
                     const Job& job)
    : ofTexts_(ofTexts),
      descending_(descending),
      memoryBytes_(memoryBytes),
      job_(job),
      capacity_(itemsFor(tableRows, ofTexts, memoryBytes)),
      items_(2 * capacity_ * sizeof(Keyed)),
      texts_(ofTexts ? memoryBytes / 2 : 0),
      runs_(std::min<std::uint64_t>(memoryBytes / 16, 1U << 20)),
      missing_(tableRows, memoryBytes / 16) {}

std::uint64_t RowSorter::bytesFor(std::uint64_t tableRows, bool ofTexts, std::uint64_t memoryBytes) {
    constexpr std::uint64_t kBytesPerRow = 2 * sizeof(Keyed) + 8;
    return ofTexts ? memoryBytes : std::min(tableRows, memoryBytes / kBytesPerRow) * kBytesPerRow;
}

void RowSorter::add(const SortBatch& batch) {
    missing_.append(batch.missing);
    auto* const items = reinterpret_cast<Keyed*>(items_.data());
    for (std::span<const Keyed> rest = batch.items; !rest.empty();) {
        if (count_ == capacity_) spillRun();
        if (!ofTexts_) {
            const std::size_t count = std::min(rest.size(), capacity_ - count_);
            std::copy_n(rest.begin(), count, items + std::exchange(count_, count_ + count));
            rest = rest.subspan(count);
            continue;
        }
        const auto* const record = reinterpret_cast<const std::byte*>(&batch.texts[rest.front().value]);
        const std::uint64_t length = headAt(record).length;
        const std::uint64_t bytes = sizeof(TextHead) + length;
        if (textBytes_ + bytes > texts_.size()) {
            spillRun();
            texts_.reserve(bytes); // One text may be larger than all the memory that was meant for them.
        }
        std::memcpy(texts_.data() + textBytes_, record, bytes);
        items[count_++] = {rest.front().key, std::exchange(textBytes_, textBytes_ + bytes)};
        longestText_ = std::max(longestText_, length);
        rest = rest.subspan(1);
    }
}

std::span<Keyed> RowSorter::sortRun() {
    const std::span items(reinterpret_cast<Keyed*>(items_.data()), std::exchange(count_, 0));
    Keyed* const spare = items.data() + capacity_;
    radixSort(items, spare, job_);
    if (longestText_ > 8) breakTies(items, spare);
    textBytes_ = longestText_ = 0;
    return items;
}

// Texts whose keys are equal are sorted again by their next 8 bytes, until they differ or end.
void RowSorter::breakTies(std::span<Keyed> items, Keyed* spare) const {
    struct TiedRows {
        std::span<Keyed> rest;
        std::size_t depth;
    };
    for (std::vector<TiedRows> stack{{items, 8}}; !stack.empty();) {
        auto& [rest, nextDepth] = stack.back();
        std::size_t count = 1;
        while (count < rest.size() && rest[count].key == rest[0].key) ++count;
        const TiedRows tied{rest.first(count), nextDepth};
        rest = rest.subspan(count);
        if (rest.empty()) stack.pop_back();
        if (count == 1) continue;
        std::size_t longest = 0;
        for (Keyed& item : tied.rest) {
            const std::string_view text = textAt(texts_.data() + item.value);
            item.key = keyOfText(text, tied.depth, descending_);
            longest = std::max(longest, text.size());
        }
        radixSort(tied.rest, spare, job_);
        if (longest > tied.depth + 8) stack.push_back({tied.rest, tied.depth + 8});
    }
}

void RowSorter::spillRun() {
    const std::span<const Keyed> items = sortRun();
    if (!ofTexts_) runs_.append(std::as_bytes(items));
    for (std::size_t at = 0; ofTexts_ && at < items.size(); ++at) {
        const std::byte* const record = texts_.data() + items[at].value;
        runs_.append({record, sizeof(TextHead) + headAt(record).length});
    }
    runEnds_.push_back(runs_.size());
}

void RowSorter::mergeRuns(RowList& sorted) {
    constexpr std::uint64_t kLeastBuffer = 512;
    constexpr std::uint64_t kMostBuffer = 1U << 20;
    items_ = {};
    texts_ = {};
    const std::uint64_t bufferBytes =
        std::clamp(memoryBytes_ / 2 / runEnds_.size(), kLeastBuffer, kMostBuffer);
    std::vector<RunReader> readers;
    readers.reserve(runEnds_.size());
    std::vector<RunReader*> heap;
    for (std::uint64_t begin = 0; const std::uint64_t end : runEnds_) {
        RunReader& reader = readers.emplace_back(runs_, std::exchange(begin, end), end, bufferBytes);
        if (reader.advance(ofTexts_)) heap.push_back(&reader);
    }
    const auto comesLater = [this](const RunReader* a, const RunReader* b) {
        if (a->item.key != b->item.key) return a->item.key > b->item.key;
        const int order = a->text.compare(b->text);
        return order != 0 ? (order > 0) != descending_ : a > b;
    };
    RowWriter writer(sorted, job_);
    for (std::ranges::make_heap(heap, comesLater); !heap.empty();) {
        std::ranges::pop_heap(heap, comesLater);
        writer.add(heap.back()->item.value);
        if (heap.back()->advance(ofTexts_)) std::ranges::push_heap(heap, comesLater);
        else heap.pop_back();
    }
    writer.flush();
}

void RowSorter::finish(RowList& sorted) && {
    if (runEnds_.empty()) {
        RowWriter writer(sorted, job_);
        for (const Keyed& item : sortRun())
            writer.add(ofTexts_ ? headAt(texts_.data() + item.value).row : item.value);
        writer.flush();
    } else {
        spillRun();
        mergeRuns(sorted);
    }
    for (std::uint64_t first = 0; first < missing_.size(); first += kRowsAtOnce)
        sorted.append(missing_.read(first, std::min(kRowsAtOnce, missing_.size() - first)));
}

} // namespace h5prism::datasets
