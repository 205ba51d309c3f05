#include "engine/datasets/expression/operators.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/expression/complex_steps.hpp"
#include "engine/ops/elementwise/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::expression {
namespace {

namespace rules = ops::elementwise;

Int128 magnitudeOf(Interval range) { return std::max(-range.low, range.high); }

/// The range of the results of integers in these ranges.
Interval rangeOf(Op op, Interval a, Interval b) {
    switch (op) {
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Subtract: return {a.low - b.high, a.high - b.low};
    case Op::Multiply: {
        const auto [low, high] =
            std::minmax({rules::multiply(a.low, b.low), rules::multiply(a.low, b.high),
                         rules::multiply(a.high, b.low), rules::multiply(a.high, b.high)});
        return {low, high};
    }
    case Op::FloorDivide: return a.joinedWith(b.low < 0 ? Interval{-a.high, -a.low} : a).joinedWith({});
    case Op::Modulo: return Interval{b.low + 1, b.high - 1}.joinedWith({});
    case Op::Power: {
        const Int128 largest = std::max<Int128>(rules::power(magnitudeOf(a), b.high), 1);
        return {a.low >= 0 || (b.low == b.high && b.low % 2 == 0) ? 0 : -largest, largest};
    }
    default: break;
    }
    // Bitwise operations set no bit that both operands lack, but for the sign.
    const Interval both = a.joinedWith(b);
    Int128 limit = 1;
    while (limit <= both.high || -limit > both.low) limit *= 2;
    if (op == Op::And && (a.low >= 0 || b.low >= 0))
        return {0, std::min(a.low >= 0 ? a.high : limit, b.low >= 0 ? b.high : limit)};
    return {both.low < 0 ? -limit : 0, limit - 1};
}

Term ofIntegers(Op op, Operands& in) {
    const Interval range = rangeOf(op, in[0].range, in[1].range);
    const Lane lane = in.integerLane(range);
    const Step a = in[0].re.in(lane);
    Step b = in[1].re.in(lane);
    // An integer division by 0 has no result, so that value is missing.
    if ((op == Op::FloorDivide || op == Op::Modulo) && in[1].range.holds({}))
        in.mask(apply(Op::Equal, b, b.like(0)));
    if (op == Op::Power && in[1].range.low < 0) {
        b = in.unless(b, apply(Op::Less, b, b.like(0)),
                      "An integer cannot be shifted by a negative number of bits, or raised to a negative "
                      "integer power; for a power, make one of them a float");
    }
    const bool squares = op == Op::Power && b.isConstant() && b.integer() == 2;
    return in.integers(squares ? a * a : apply(op, a, b), range);
}

Term ofComplex(Op op, const Operands& in) {
    const ComplexSteps a = ComplexSteps::of(in[0], in.floatLane());
    const ComplexSteps b = ComplexSteps::of(in[1], in.floatLane());
    if (op == Op::Add || op == Op::Subtract) return in.floats(apply(op, a.re, b.re), apply(op, a.im, b.im));
    if (op != Op::Power && !in[1].im) return in.floats(apply(op, a.re, b.re), apply(op, a.im, b.re));
    if (op == Op::Multiply && !in[0].im) return in.floats(a.re * b.re, a.re * b.im);
    const ComplexSteps z = op == Op::Multiply ? a * b : op == Op::Divide ? a / b : complexPower(a, b);
    return in.floats(z.re, z.im);
}

Term arithmetic(Op op, const Term& first, const Term& second) {
    Operands in({first, second}, op == Op::Add || op == Op::Subtract ? Unit::OfAll : Unit::Lost);
    if (op == Op::Multiply && in.areBoolean()) return in.truths(apply(Op::And, in[0].re, in[1].re));
    const bool givesFraction = op == Op::Divide || (op == Op::Power && second.range.high < 0);
    if (in.areIntegral() && !givesFraction) return ofIntegers(op, in);
    if (op == Op::FloorDivide || op == Op::Modulo) in.requireReal(op == Op::Modulo ? "'%'" : "'//'");
    if (in.anyComplex()) return ofComplex(op, in);
    const Step a = in[0].re.in(in.floatLane());
    const Step b = in[1].re.in(in.floatLane());
    if (op == Op::Power && b.isConstant() && b.number() == 2) return in.floats(a * a);
    if (op == Op::Power && b.isConstant() && b.number() == 0.5) return in.floats(apply(Op::Sqrt, a));
    return in.floats(apply(op, a, b));
}

Term comparison(std::string_view sign, const Term& first, const Term& second) {
    const Operands in({first, second}, Unit::Lost);
    const Op op = sign == "=="       ? Op::Equal
                  : sign == "!="     ? Op::NotEqual
                  : sign.size() == 1 ? Op::Less
                                     : Op::LessOrEqual;
    if (op == Op::Less || op == Op::LessOrEqual) in.requireReal(fmt::format("'{}'", sign));
    // Rounding a number to float32 could carry it past an integer.
    const bool hasNoFloats = (first.isWeak || first.isIntegral()) && (second.isWeak || second.isIntegral());
    const Lane lane = in.areIntegral() ? in.integerLane() : hasNoFloats ? Lane::Float64 : in.floatLane();
    const Term& a = in[sign[0] == '>' ? 1 : 0];
    const Term& b = in[sign[0] == '>' ? 0 : 1];
    const Step holds = apply(op, a.re.in(lane), b.re.in(lane));
    if (!in.anyComplex()) return in.truths(holds);
    return in.truths(
        apply(op == Op::Equal ? Op::And : Op::Or, holds, apply(op, a.imaginary(lane), b.imaginary(lane))));
}

void requireBits(std::string_view sign, const Term& term) {
    if (term.isIntegral()) return;
    throw Error(Status::UnsupportedDatatype,
                fmt::format("'{}' takes booleans or integers, not {}; a comparison beside it needs "
                            "parentheses",
                            sign, dtypeName(term.type)));
}

Term powerOfTwo(const Term& exponent) {
    Operands in({Term::ofInteger(2), exponent}, Unit::Lost);
    Term power = ofIntegers(Op::Power, in);
    power.range.low = std::max<Int128>(power.range.low, 1);
    return power;
}

Term shiftedRight(const Term& x, const Term& bits) {
    // No integer type holds 2^64, so a longer shift is made as this one, which leaves at most one bit.
    constexpr Int128 kLongest = 63;
    if (bits.range.high <= kLongest) return arithmetic(Op::FloorDivide, x, powerOfTwo(bits));
    const Term limited =
        Operands({bits}, Unit::Lost)
            .integers(apply(Op::Minimum, bits.re, bits.re.like(static_cast<double>(kLongest))),
                      {std::min(bits.range.low, kLongest), kLongest});
    Term shifted = arithmetic(Op::FloorDivide, x, powerOfTwo(limited));
    if (x.range.high <= INT64_MAX) return shifted;
    return arithmetic(Op::Multiply, shifted, comparison("<=", bits, Term::ofInteger(kLongest)));
}

Term bitwise(std::string_view sign, const Term& a, const Term& b) {
    requireBits(sign, a);
    requireBits(sign, b);
    if (sign == "<<") return arithmetic(Op::Multiply, a, powerOfTwo(b));
    if (sign == ">>") return shiftedRight(a, b);
    const Op op = sign == "&" ? Op::And : sign == "|" ? Op::Or : Op::Xor;
    Operands in({a, b}, Unit::Lost);
    return in.areBoolean() ? in.truths(apply(op, in[0].re, in[1].re)) : ofIntegers(op, in);
}

} // namespace

Step truthOf(const Term& term) {
    if (term.isBoolean) return term.re;
    const Step isSet = apply(Op::NotEqual, term.re, term.re.like(0));
    return term.im ? either(isSet, apply(Op::NotEqual, term.im, term.im.like(0))) : isSet;
}

Term operate(std::string_view sign, const Term& x) {
    if (sign == "+") return x;
    const Operands in({x}, sign == "-" ? Unit::OfAll : Unit::Lost);
    if (sign == "not" || (sign == "~" && x.isBoolean)) return in.truths(negated(truthOf(x)));
    if (sign == "~") requireBits(sign, x);
    if (!x.isIntegral()) return in.floats(-x.re.in(in.floatLane()), x.im ? -x.im.in(in.floatLane()) : Step());
    // Inverting the bits of x subtracts it from the value that has all bits set.
    const Int128 from = sign == "-" ? 0 : isUnsigned(x.type) && !x.isWeak ? Interval::of(x.type).high : -1;
    const Interval range{from - x.range.high, from - x.range.low};
    const Lane lane = in.integerLane(range.joinedWith({from, from}));
    return in.integers(Step::ofInteger(from, lane) - x.re.in(lane), range);
}

Term operate(std::string_view sign, const Term& a, const Term& b) {
    for (const auto& [known, op] :
         {std::pair("+", Op::Add), std::pair("-", Op::Subtract), std::pair("*", Op::Multiply),
          std::pair("/", Op::Divide), std::pair("//", Op::FloorDivide), std::pair("%", Op::Modulo),
          std::pair("**", Op::Power)}) {
        if (sign == known) return arithmetic(op, a, b);
    }
    if (sign == "and" || sign == "or") {
        const Operands in({a, b}, Unit::Lost);
        return in.truths(apply(sign == "and" ? Op::And : Op::Or, truthOf(in[0]), truthOf(in[1])));
    }
    return sign.ends_with('=') || sign == "<" || sign == ">" ? comparison(sign, a, b) : bitwise(sign, a, b);
}

} // namespace h5prism::expression
