#pragma once

// Complex arithmetic as steps on the two parts, so that it needs no kernels of its own.

#include "engine/datasets/expression/term.hpp"

namespace h5prism::expression {

struct ComplexSteps {
    Step re;
    Step im;

    [[nodiscard]] static ComplexSteps of(const Term& term, Lane lane) {
        return {term.re.in(lane), term.imaginary(lane)};
    }
};

[[nodiscard]] ComplexSteps operator*(const ComplexSteps& a, const ComplexSteps& b);
[[nodiscard]] ComplexSteps operator/(const ComplexSteps& a, const ComplexSteps& b);
[[nodiscard]] ComplexSteps complexPower(const ComplexSteps& base, const ComplexSteps& exponent);
/// Takes Sqrt, Exp, Log, Log10, Sin, Cos or Tan.
[[nodiscard]] ComplexSteps complexFunction(Op op, const ComplexSteps& z);

} // namespace h5prism::expression
