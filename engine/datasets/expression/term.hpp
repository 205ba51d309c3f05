#pragma once

// An operand of arithmetic. Operations on terms only add steps to a graph. The whole graph becomes one array,
// and so one pass, when something other than arithmetic asks for the values.

#include "engine/datasets/computed_origin.hpp"
#include "engine/ops/elementwise/step.hpp"

#include <span>

namespace h5prism::expression {

using ops::elementwise::Lane;
using ops::elementwise::Op;
using ops::elementwise::Step;

/// The least and the greatest value that some integers can have.
struct Interval {
    Int128 low = 0;
    Int128 high = 0;

    [[nodiscard]] static Interval of(DType integer);
    [[nodiscard]] bool holds(Interval other) const { return low <= other.low && other.high <= high; }
    [[nodiscard]] Interval joinedWith(Interval other) const;
    /// The narrowest lane that holds it.
    [[nodiscard]] Lane lane() const;
};

/// A step's input.
struct ArrayInput : ops::elementwise::Input {
    stream::Array array;
};

struct Term {
    Extents extents{};
    DType type = DType::Float64;
    /// The range of the values, if they are real integers. It gives results their types, and spares most
    /// checks for overflow.
    Interval range{};
    bool isBoolean = false;
    /// Like a number in the text, it takes on the precision of the other operand.
    bool isWeak = false;
    /// The expression itself makes values missing.
    bool isMasked = false;

    Step re{};
    /// Null unless the values are complex.
    Step im{};
    /// True where a value is missing, and then the value is arbitrary. Null if none can be.
    Step missing{};
    /// Null if nothing is known.
    datasets::Labelling labelling{};
    /// Set while the term is just one array's values, so that toArray can return that array.
    std::optional<stream::Array> unchanged{};

    [[nodiscard]] static Term of(const stream::Array& array);
    /// Throws ValueOutOfRange unless it fits 64 bits.
    [[nodiscard]] static Term ofInteger(Int128 value);
    [[nodiscard]] static Term ofFloat(double value);
    [[nodiscard]] static Term ofTruth(bool value);

    [[nodiscard]] bool isIntegral() const { return isInteger(type) && !im; }
    /// It is one real number, which is known without reading anything.
    [[nodiscard]] bool isConstant() const { return re.isConstant() && !im && !missing && extents.empty(); }
    /// The imaginary part in a lane, which is 0 for real values.
    [[nodiscard]] Step imaginary(Lane lane) const { return im ? im.in(lane) : Step::ofFloat(0, lane); }
};

/// What becomes of the operands' unit.
enum class Unit : std::uint8_t {
    Lost,
    /// As in a sum: it holds if all operands have it. A number that is added may change it, as from K to °C.
    OfAll,
    /// As in a minimum: it holds if all operands but the plain numbers have it.
    OfArrays,
    /// The first operand's values stay what they are.
    OfFirst,
    Radians,
};

/// The operands of one operation, broadcast against each other. It makes the operation's result.
class Operands {
public:
    /// Throws TensorMismatch. Only the first `typed` operands count for the result's type and unit.
    Operands(std::vector<Term> terms, Unit unit, std::size_t typed = SIZE_MAX);

    [[nodiscard]] const Term& operator[](std::size_t index) const { return terms_[index]; }
    [[nodiscard]] bool areIntegral() const;
    [[nodiscard]] bool areBoolean() const;
    [[nodiscard]] bool anyComplex() const;
    /// Throws UnsupportedDatatype, naming the operation, if one is complex.
    void requireReal(std::string_view operation) const;
    /// Float32 if all operands but the weak ones fit it.
    [[nodiscard]] Lane floatLane() const;
    /// A lane that holds integer operands and a result in that range.
    [[nodiscard]] Lane integerLane(Interval result = {}) const;

    /// True where any operand is missing, unless the operation changes it before it makes its result.
    Step missing;
    /// Makes the result missing where the condition is true, too.
    void mask(const Step& condition);

    [[nodiscard]] Term floats(const Step& re, const Step& im = {}) const;
    [[nodiscard]] Term truths(const Step& values) const;
    /// The first operand's values and type.
    [[nodiscard]] Term likeFirst() const;
    /// The type is wide enough for the range. Where 64 bits are not, each value is checked.
    [[nodiscard]] Term integers(Step values, Interval range) const;
    /// The same values, but computing them throws ValueOutOfRange if `isBad` is true for one that is not
    /// missing.
    [[nodiscard]] Step unless(const Step& values, const Step& isBad, std::string problem) const;

private:
    [[nodiscard]] std::span<const Term> typed() const;
    [[nodiscard]] Term result(DType type, const Step& re) const;
    [[nodiscard]] DType integerType(Interval range) const;

    std::vector<Term> terms_;
    Unit unit_;
    std::size_t typed_;
    Extents extents_;
    bool masks_ = false;
};

/// True where a value of the step lies outside the interval.
[[nodiscard]] Step isOutside(const Step& values, Interval interval);

/// The term's values as a lazy array, which messages call `name`.
[[nodiscard]] stream::Array toArray(const Term& term, const std::string& name);

} // namespace h5prism::expression
