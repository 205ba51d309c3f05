#pragma once

// How ranks tell each other what they found in a dataset. The bindings fail to compile if a field is added.

#include "engine/core/letter.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/core/records/statistics.hpp"

namespace h5prism {

inline void carryFields(Letter& letter, Extreme& extreme) {
    auto& [value, text, at] = extreme;
    letter.carry(value, text, at);
}

inline void carryFields(Letter& letter, Histogram& histogram) {
    auto& [start, width, counts, low, high, below, above] = histogram;
    letter.carry(start, width, counts, low, high, below, above);
}

inline void carryFields(Letter& letter, Statistics& statistics) {
    auto& [count, missing, nan, above, below, zeros, integers, wide, min, max, mean, meanText, deviation,
           histogram] = statistics;
    letter.carry(count, missing, nan, above, below, zeros, integers, wide, min, max, mean, meanText,
                 deviation, histogram);
}

inline void carryFields(Letter& letter, Finding& finding) {
    auto& [path, aspect, detail, mismatches, at, attribute, value, reference, file] = finding;
    letter.carry(path, aspect, detail, mismatches, at, attribute, value, reference, file);
}

} // namespace h5prism
