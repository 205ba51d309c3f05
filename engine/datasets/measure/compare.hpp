#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/core/tensor.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

using h5prism::CompareOptions;

struct Compared {
    ComparisonReport report;
    Device device;
    std::vector<std::string> notes;
    /// The bytes of the numbers that were read, on both sides.
    std::uint64_t bytes = 0;
    /// The type and shape of the difference, if it was written.
    std::optional<TensorDescriptor> difference;
};

/// Compares two arrays of any size and types. `b` is the reference.
[[nodiscard]] Compared compare(const stream::Array& a, const stream::Array& b,
                               const CompareOptions& options = {}, const Job& job = {});

/// Compares datasets of any type, or groups and files by their links, attributes, types, shapes and values.
/// How they are stored does not count. Of two folders, it compares the HDF5 files that have the same names.
[[nodiscard]] Compared compare(const Source& a, const Source& b, const CompareOptions& options = {},
                               const Job& job = {});

/// The same, where either side is given as "file.h5::/path".
template <class A = Source, class B = Source>
    requires StringLike<A> || StringLike<B>
[[nodiscard]] Compared compare(const A& a, const B& b, const CompareOptions& options = {},
                               const Job& job = {}) {
    if constexpr (std::is_same_v<A, stream::Array>) return compare(a, stream::Array::open(b), options, job);
    else if constexpr (std::is_same_v<B, stream::Array>)
        return compare(stream::Array::open(a), b, options, job);
    else return compare(parsedIfText<Source>(a), parsedIfText<Source>(b), options, job);
}

} // namespace h5prism::datasets
