#include "engine/datasets/expression/complex_steps.hpp"

#include <cmath>
#include <numbers>

namespace h5prism::expression {
namespace {

Step isZero(const Step& x) { return apply(Op::Equal, x, x.like(0)); }

ComplexSteps root(const ComplexSteps& z) {
    const Step half = z.re.like(0.5);
    const Step larger = apply(Op::Sqrt, apply(Op::Abs, z.re) * half + apply(Op::Hypot, z.re, z.im) * half);
    const Step smaller = select(isZero(larger), larger, apply(Op::Abs, z.im) * half / larger);
    const Step isLeft = apply(Op::Less, z.re, z.re.like(0));
    return {select(isLeft, smaller, larger), apply(Op::CopySign, select(isLeft, larger, smaller), z.im)};
}

/// Raises to a whole power by repeated squaring, which keeps the powers of small integers exact.
ComplexSteps wholePower(const ComplexSteps& base, int exponent) {
    if (exponent < 0) return wholePower(base, 0) / wholePower(base, -exponent);
    if (exponent == 0) return {base.re.like(1), base.re.like(0)};
    if (exponent == 1) return base;
    const ComplexSteps half = wholePower(base, exponent / 2);
    return exponent % 2 == 0 ? half * half : half * half * base;
}

} // namespace

ComplexSteps operator*(const ComplexSteps& a, const ComplexSteps& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Smith's method divides by the divisor's larger part first, so that no square overflows.
ComplexSteps operator/(const ComplexSteps& a, const ComplexSteps& b) {
    const Step isSteep = apply(Op::Less, apply(Op::Abs, b.re), apply(Op::Abs, b.im));
    const Step larger = select(isSteep, b.im, b.re);
    const Step smaller = select(isSteep, b.re, b.im);
    const Step first = select(isSteep, a.im, a.re);
    const Step second = select(isSteep, a.re, a.im);
    const Step ratio = select(isZero(smaller), smaller, smaller / larger);
    const Step divisor = larger + smaller * ratio;
    const Step im = (second - first * ratio) / divisor;
    return {(first + second * ratio) / divisor, select(isSteep, -im, im)};
}

ComplexSteps complexPower(const ComplexSteps& base, const ComplexSteps& exponent) {
    constexpr double kLargestWhole = 100;
    if (exponent.re.isConstant() && exponent.im.isConstant() && exponent.im.number() == 0) {
        const double power = exponent.re.number();
        if (std::abs(power) <= kLargestWhole && power == std::rint(power))
            return wholePower(base, static_cast<int>(power));
    }
    const ComplexSteps general = complexFunction(Op::Exp, exponent * complexFunction(Op::Log, base));
    const Step zero = base.re.like(0);
    const Step givesOne = apply(Op::And, isZero(exponent.re), isZero(exponent.im));
    const Step givesZero =
        apply(Op::And, apply(Op::And, isZero(base.re), isZero(base.im)), apply(Op::Less, zero, exponent.re));
    return {select(givesOne, zero.like(1), select(givesZero, zero, general.re)),
            select(either(givesOne, givesZero), zero, general.im)};
}

ComplexSteps complexFunction(Op op, const ComplexSteps& z) {
    switch (op) {
    case Op::Sqrt: return root(z);
    case Op::Exp: {
        const Step size = apply(Op::Exp, z.re);
        return {size * apply(Op::Cos, z.im), select(isZero(z.im), z.im, size * apply(Op::Sin, z.im))};
    }
    case Op::Log:
    case Op::Log10:
        return {apply(op, apply(Op::Hypot, z.re, z.im)),
                apply(Op::Atan2, z.im, z.re) * z.re.like(op == Op::Log ? 1 : std::numbers::log10e)};
    case Op::Sin:
        return {apply(Op::Sin, z.re) * apply(Op::Cosh, z.im), apply(Op::Cos, z.re) * apply(Op::Sinh, z.im)};
    case Op::Cos:
        return {apply(Op::Cos, z.re) * apply(Op::Cosh, z.im),
                -(apply(Op::Sin, z.re) * apply(Op::Sinh, z.im))};
    default: break;
    }
    // This far from the real axis the tangent is i or -i, and further on its terms would overflow.
    const Step far = z.im.like(40);
    const ComplexSteps near{z.re, apply(Op::Minimum, apply(Op::Maximum, z.im, -far), far)};
    return complexFunction(Op::Sin, near) / complexFunction(Op::Cos, near);
}

} // namespace h5prism::expression
