// The functions that work element by element.

#include "engine/datasets/expression/complex_steps.hpp"
#include "engine/datasets/expression/function.hpp"
#include "engine/datasets/expression/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace h5prism::expression {
namespace {

Term analytic(Op op, const Term& x) {
    const Operands in({x}, Unit::Lost);
    if (!x.im) return in.floats(apply(op, x.re.in(in.floatLane())));
    const ComplexSteps z = complexFunction(op, ComplexSteps::of(x, in.floatLane()));
    return in.floats(z.re, z.im);
}

Term absolute(const Term& x) {
    const Operands in({x}, Unit::OfAll);
    if (!x.isIntegral()) {
        const Step re = x.re.in(in.floatLane());
        return in.floats(x.im ? apply(Op::Hypot, re, x.im.in(re->lane)) : apply(Op::Abs, re));
    }
    if (x.range.low >= 0) return x;
    const Interval range{0, std::max(-x.range.low, x.range.high)};
    const Step values = x.re.in(in.integerLane(range));
    return in.integers(apply(Op::Maximum, values, values.like(0) - values), range);
}

/// Rounds integers exactly, to tens for `decimals` of -1, to hundreds for -2, and so on.
Term roundedIntegers(const Term& x, std::int64_t decimals) {
    constexpr std::int64_t kMostDigits = 20; // Every 64-bit integer rounds to 0 from here on.
    Int128 unit = 1;
    for (std::int64_t digit = std::max(decimals, -kMostDigits); digit < 0; ++digit) unit *= 10;
    const Operands in({x}, Unit::OfArrays);
    const Lane lane = in.integerLane(Interval{x.range.low - unit, x.range.high + unit}.joinedWith({0, unit}));
    const Step size = Step::ofInteger(unit, lane);
    const auto nearest = [&](const Step& values) {
        const Step raised = values + Step::ofInteger(unit / 2, lane);
        const Step count = apply(Op::FloorDivide, raised, size);
        const Step isHalf = apply(Op::Equal, count * size, raised).in(lane);
        // A half has gone up, and goes down again if that made the count odd.
        return (count - apply(Op::And, count, isHalf)) * size;
    };
    const auto ofLimit = [&](Int128 limit) { return nearest(Step::ofInteger(limit, lane)).integer(); };
    return in.integers(nearest(x.re.in(lane)), {ofLimit(x.range.low), ofLimit(x.range.high)});
}

Term rounded(Op op, const Term& x, std::int64_t decimals = 0) {
    if (x.isIntegral()) return decimals >= 0 ? x : roundedIntegers(x, decimals);
    const Operands in({x}, Unit::OfArrays);
    if (op != Op::Round) in.requireReal(op == Op::Floor ? "floor" : "ceil");
    const Step scale = Step::ofFloat(std::pow(10.0, std::abs(static_cast<double>(decimals))), in.floatLane());
    const auto round = [&](const Step& part) {
        const Step values = part.in(scale->lane);
        if (decimals == 0) return apply(op, values);
        return decimals > 0 ? apply(op, values * scale) / scale : apply(op, values / scale) * scale;
    };
    return in.floats(round(x.re), x.im ? round(x.im) : Step());
}

Term partOf(const Term& x, ComplexPart part) {
    if (!x.im && part == ComplexPart::Real) return x;
    const Operands in({x}, part == ComplexPart::Phase ? Unit::Radians : Unit::OfAll);
    const ComplexSteps z = ComplexSteps::of(x, in.floatLane());
    return in.floats(part == ComplexPart::Phase  ? apply(Op::Atan2, z.im, z.re)
                     : part == ComplexPart::Real ? z.re
                                                 : z.im);
}

Term conjugated(const Term& x) {
    const Operands in({x}, Unit::OfAll);
    return x.im ? in.floats(x.re.in(in.floatLane()), -x.im.in(in.floatLane())) : x;
}

Term scaledAngle(const Term& x, double factor, Unit unit) {
    const Operands in({x}, unit);
    in.requireReal("A conversion of angles");
    return in.floats(x.re.in(in.floatLane()) * Step::ofFloat(factor, in.floatLane()));
}

/// A missing value counts as NaN here, so that `where(isnan(x), 0, x)` fills it in.
Term classified(const Term& x, bool asksFinite) {
    Operands in({x}, Unit::Lost);
    const auto failsTest = [&](const Step& part) {
        // Infinity minus itself is NaN.
        const Step probe = asksFinite ? apply(Op::Subtract, part, part) : part;
        return apply(Op::NotEqual, probe, probe);
    };
    const Step found =
        either(std::exchange(in.missing, {}), either(failsTest(x.re), x.im ? failsTest(x.im) : Step()));
    return in.truths(asksFinite ? negated(found) : found);
}

Term extreme(Op op, const Term& first, const Term& second) {
    const Operands in({first, second}, Unit::OfArrays);
    in.requireReal(op == Op::Minimum ? "minimum" : "maximum");
    const Lane lane = in.areIntegral() ? in.integerLane() : in.floatLane();
    const Step values = apply(op, in[0].re.in(lane), in[1].re.in(lane));
    if (!in.areIntegral()) return in.floats(values);
    if (in.areBoolean()) return in.truths(values);
    const auto pick = [op](Int128 a, Int128 b) {
        return op == Op::Minimum ? std::min(a, b) : std::max(a, b);
    };
    return in.integers(values,
                       {pick(first.range.low, second.range.low), pick(first.range.high, second.range.high)});
}

Value clipped(const Call& call) {
    Term x = call["x"].term();
    if (!call["min"].isNone()) x = extreme(Op::Maximum, x, call["min"].term());
    return call["max"].isNone() ? x : extreme(Op::Minimum, x, call["max"].term());
}

Value chosen(const Call& call) {
    Operands in({call["x"].term(), call["y"].term(), call["condition"].term()}, Unit::OfArrays, 2);
    const Step condition = truthOf(in[2]);
    if (in[0].missing || in[1].missing) {
        const Step none = condition.like(0);
        in.missing = either(in[2].missing, select(condition, in[0].missing ? in[0].missing : none,
                                                  in[1].missing ? in[1].missing : none));
    }
    const Lane lane = in.areIntegral() ? in.integerLane() : in.floatLane();
    const Step values = select(condition, in[0].re.in(lane), in[1].re);
    if (in.areBoolean()) return in.truths(values);
    if (in.areIntegral()) return in.integers(values, in[0].range.joinedWith(in[1].range));
    return in.floats(values, in.anyComplex() ? select(condition, in[0].imaginary(lane), in[1].imaginary(lane))
                                             : Step());
}

Value masked(const Call& call) {
    Operands in({call["x"].term(), call["condition"].term()}, Unit::OfFirst, 1);
    in.mask(truthOf(in[1]));
    return in.likeFirst();
}

Step converted(const Operands& in, const Step& values, DType to, bool isKnownToFit) {
    if (!isInteger(to))
        return byteSize(to) < sizeof(float) ? values.narrowed(to) : values.in(ops::elementwise::laneOf(to));
    Step whole = isFloat(values->lane) ? apply(Op::Truncate, values) : values;
    if (!isKnownToFit)
        whole = in.unless(whole, isOutside(whole, Interval::of(to)),
                          fmt::format("A value does not fit {}", dtypeName(to)));
    return whole.in(ops::elementwise::laneOf(to));
}

Value retyped(const Call& call) {
    const Term x = call["x"].term();
    const std::string& name = call["type"].text();
    const bool toTruth = name == "bool" || name == "bit";
    const Operands in({x}, toTruth ? Unit::Lost : Unit::OfFirst);
    Term term = toTruth ? in.truths(truthOf(x)) : in.likeFirst();
    term.isWeak = false;
    if (toTruth) return term;
    term.type = parseDType(name);
    term.isBoolean = false;
    if (!isComplex(term.type)) in.requireReal(fmt::format("A conversion to {}", name));
    const DType part = partType(term.type);
    if (isInteger(part)) term.range = Interval::of(part);
    const bool fits = x.isIntegral() && term.range.holds(x.range);
    term.re = converted(in, x.re, part, fits);
    if (isComplex(term.type)) term.im = converted(in, x.imaginary(x.re->lane), part, fits);
    return term;
}

/// Calls `combine` with the call's two arguments as floats. They must be real.
template <class Combine>
Term ofTwoReals(const Call& call, Unit unit, const Combine& combine) {
    const Operands in({call.arguments[0].second.term(), call.arguments[1].second.term()}, unit);
    in.requireReal(call.name);
    return combine(in, in[0].re.in(in.floatLane()), in[1].re.in(in.floatLane()));
}

Function ofOne(const std::string& name, std::string summary, std::function<Term(const Term&)> rule) {
    return {name + "(x)", std::move(summary),
            [rule = std::move(rule)](const Call& call) -> Value { return rule(call["x"].term()); }};
}

Function analyticFunction(const std::string& name, Op op, std::string summary) {
    return ofOne(name, std::move(summary), [op](const Term& x) { return analytic(op, x); });
}

Function partFunction(const std::string& name, ComplexPart part, std::string summary) {
    return ofOne(name, std::move(summary), [part](const Term& x) { return partOf(x, part); });
}

Function extremeFunction(const std::string& name, Op op, std::string summary) {
    return {name + "(a, b)", std::move(summary),
            [op](const Call& call) -> Value { return extreme(op, call["a"].term(), call["b"].term()); }};
}

} // namespace

std::vector<Function> elementFunctions() {
    constexpr double kDegree = std::numbers::pi / 180;
    return {
        ofOne("abs", "The magnitude.", absolute),
        analyticFunction("sqrt", Op::Sqrt, "The square root."),
        analyticFunction("exp", Op::Exp, "e to the power of x."),
        analyticFunction("log", Op::Log, "The natural logarithm."),
        analyticFunction("log10", Op::Log10, "The logarithm to base 10."),
        analyticFunction("sin", Op::Sin, "The sine of an angle in radians."),
        analyticFunction("cos", Op::Cos, "The cosine of an angle in radians."),
        analyticFunction("tan", Op::Tan, "The tangent of an angle in radians."),
        {"arctan2(y, x)", "The angle of the point (x, y) in radians.",
         [](const Call& call) -> Value {
             return ofTwoReals(call, Unit::Radians, [](const Operands& in, const Step& y, const Step& x) {
                 return in.floats(apply(Op::Atan2, y, x));
             });
         }},
        ofOne("radians", "Degrees as radians.",
              [](const Term& x) { return scaledAngle(x, kDegree, Unit::Radians); }),
        ofOne("degrees", "Radians as degrees.",
              [](const Term& x) { return scaledAngle(x, 1 / kDegree, Unit::Lost); }),
        ofOne("floor", "Rounds down.", [](const Term& x) { return rounded(Op::Floor, x); }),
        ofOne("ceil", "Rounds up.", [](const Term& x) { return rounded(Op::Ceil, x); }),
        {"round(x, decimals=0)", "Rounds to the nearest, and halves to even.",
         [](const Call& call) -> Value {
             return rounded(Op::Round, call["x"].term(), call["decimals"].integer());
         }},
        partFunction("real", ComplexPart::Real, "The real part."),
        partFunction("imag", ComplexPart::Imag, "The imaginary part."),
        partFunction("angle", ComplexPart::Phase, "The phase in radians."),
        ofOne("conj", "The complex conjugate.", conjugated),
        {"complex(real, imag)", "Complex numbers from their two parts.",
         [](const Call& call) -> Value {
             return ofTwoReals(call, Unit::OfArrays, [](const Operands& in, const Step& re, const Step& im) {
                 return in.floats(re, im);
             });
         }},
        ofOne("isnan", "True where a value is NaN or missing.",
              [](const Term& x) { return classified(x, false); }),
        ofOne("isfinite", "True where a value is neither infinite, NaN nor missing.",
              [](const Term& x) { return classified(x, true); }),
        extremeFunction("minimum", Op::Minimum, "The lesser of two values."),
        extremeFunction("maximum", Op::Maximum, "The greater of two values."),
        {"clip(x, min=None, max=None)", "Limits the values to a range.", clipped},
        {"where(condition, x, y)", "x where the condition is true, and else y.", chosen},
        {"mask(x, condition)", "Makes values missing where the condition is true.", masked},
        {"astype(x, type)", "Converts to a type such as 'float32'. Integers are rounded towards 0.", retyped},
    };
}

} // namespace h5prism::expression
