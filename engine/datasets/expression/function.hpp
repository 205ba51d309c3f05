#pragma once

// What it takes to add a function to the language: write it, and list it in functions.cpp.

#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/expression/value.hpp"

#include <span>

namespace h5prism::expression {

/// The arguments of a call, by the names of the function's parameters.
struct Call {
    std::string name;
    /// The call as it is written, to name the result in messages.
    std::string text;
    std::vector<std::pair<std::string, Value>> arguments;

    /// The argument, or else the parameter's default. `*parts` is a list.
    [[nodiscard]] const Value& operator[](std::string_view parameter) const;
};

struct Function {
    /// As in Python, with constants for defaults: "sum(x, axis=None, keepdims=False)", "stack(*parts,
    /// axis=0)".
    std::string signature;
    /// One short sentence, for completion in the window.
    std::string summary;
    /// Reads no values. An Error that it throws is placed at the call, or at the argument that threw it.
    std::function<Value(const Call&)> apply;
    /// If set, it gives the sources that a pattern matches, or any other source itself. Each argument without
    /// a name then counts once for each match of the patterns in it.
    std::function<std::vector<Source>(const Source&)> expand{};

    [[nodiscard]] std::string_view name() const {
        return std::string_view(signature).substr(0, signature.find('('));
    }
};

/// They are sorted by name.
[[nodiscard]] std::span<const Function> allFunctions();

// The parts of that list, each in a file of its own.
[[nodiscard]] std::vector<Function> elementFunctions();
[[nodiscard]] std::vector<Function> reducingFunctions();
[[nodiscard]] std::vector<Function> shapeFunctions();
[[nodiscard]] std::vector<Function> sequenceFunctions();
[[nodiscard]] std::vector<Function> averageFunctions();
[[nodiscard]] std::vector<Function> joiningFunctions();
[[nodiscard]] std::vector<Function> signalFunctions();

/// A function of (x, axis=None, keepdims=False). `reduce` gives a lazy array without those axes, which are
/// sorted. This keeps its values for all tiles and later requests, and gives it x's other axes. `unitLike` is
/// the operation whose rule for the unit applies; without it the result has no unit.
[[nodiscard]] Value
reduction(const Call& call, std::optional<ReduceOp> unitLike,
          const std::function<stream::Array(const stream::Array& x, const Axes&)>& reduce);

} // namespace h5prism::expression
