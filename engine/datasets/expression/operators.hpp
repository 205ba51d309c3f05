#pragma once

#include "engine/datasets/expression/term.hpp"

namespace h5prism::expression {

/// `sign` is one that the parser knows, such as "-" or "not".
[[nodiscard]] Term operate(std::string_view sign, const Term& x);
[[nodiscard]] Term operate(std::string_view sign, const Term& a, const Term& b);

/// True where a value is not 0.
[[nodiscard]] Step truthOf(const Term& term);

} // namespace h5prism::expression
