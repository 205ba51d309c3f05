#pragma once

#include "engine/datasets/expression/function.hpp"

namespace h5prism::expression {

/// Throws InvalidExpression, naming a function with a similar name if there is one.
[[nodiscard]] const Function& functionNamed(const std::string& name);

/// Matches a call's arguments with the function's parameters, as Python does. `given` has no name for those
/// that go by position. `evaluate` gives the value of a default. Throws InvalidExpression.
[[nodiscard]] std::vector<std::pair<std::string, Value>>
bindArguments(const Function& function, const std::vector<std::pair<std::string, Value>>& given,
              const std::function<Value(std::string_view text)>& evaluate);

} // namespace h5prism::expression
