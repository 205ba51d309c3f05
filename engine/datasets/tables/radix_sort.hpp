#pragma once

#include "engine/core/job.hpp"

#include <span>

namespace h5prism::datasets {

struct Keyed {
    std::uint64_t key;
    std::uint64_t value;
};

/// Sorts by key on all free cores. Equal keys keep their order. `spare` is room for as many items.
void radixSort(std::span<Keyed> items, Keyed* spare, const Job& job);

} // namespace h5prism::datasets
