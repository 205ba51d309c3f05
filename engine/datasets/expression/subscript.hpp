#pragma once

#include "engine/datasets/expression/value.hpp"

namespace h5prism::expression {

/// One of the parts between a subscript's commas.
struct Index {
    enum class Kind : std::uint8_t {
        /// A number, a list of numbers, or None.
        Value,
        /// It has three values, of which any may be None.
        Slice,
        Ellipsis,
    };

    Kind kind = Kind::Value;
    std::vector<Value> values;
};

/// `object[indices...]` as in NumPy, with at most one list. `name` is for messages about the result.
[[nodiscard]] Value subscript(const Value& object, const std::vector<Index>& indices,
                              const std::string& name);

} // namespace h5prism::expression
