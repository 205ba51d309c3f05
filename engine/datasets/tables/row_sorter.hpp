#pragma once

#include "engine/datasets/tables/radix_sort.hpp"
#include "engine/datasets/tables/spill.hpp"

namespace h5prism::datasets {

/// Some rows with what they are sorted by. One thread fills it.
struct SortBatch {
    /// When numbers are sorted, an item's value is its row. When text is sorted, the key is made of the first
    /// 8 bytes, and the value is an offset into `texts`, where the row, the length and the text follow each
    /// other.
    std::vector<Keyed> items;
    std::string texts;
    std::vector<std::uint64_t> missing;

    void addText(std::uint64_t row, std::string_view text, bool descending);
    void clear();
};

/// Sorts any number of rows. Those that fit the memory are sorted as one run, and several runs are merged
/// from a temporary file. Equal rows keep their order, and missing ones come last.
class RowSorter {
public:
    /// The job must outlive it.
    RowSorter(std::uint64_t tableRows, bool ofTexts, bool descending, std::uint64_t memoryBytes,
              const Job& job);

    /// The most that a sorter holds of the `memoryBytes` that it is given.
    [[nodiscard]] static std::uint64_t bytesFor(std::uint64_t tableRows, bool ofTexts,
                                                std::uint64_t memoryBytes);

    /// Batches must come in the order of their rows. For a descending order their keys are inverted.
    void add(const SortBatch& batch);
    void finish(RowList& sorted) &&;

private:
    [[nodiscard]] std::span<Keyed> sortRun();
    void breakTies(std::span<Keyed> items, Keyed* spare) const;
    void spillRun();
    void mergeRuns(RowList& sorted);

    const bool ofTexts_;
    const bool descending_;
    const std::uint64_t memoryBytes_;
    const Job& job_;

    std::uint64_t capacity_;
    HostBytes items_; ///< Has room for twice the capacity, half of it for sorting.
    std::uint64_t count_ = 0;
    HostBytes texts_;
    std::uint64_t textBytes_ = 0;
    std::uint64_t longestText_ = 0;

    Spill runs_;
    std::vector<std::uint64_t> runEnds_;
    RowList missing_;
};

} // namespace h5prism::datasets
