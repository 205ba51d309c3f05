#pragma once

// A computation on real numbers, element by element, as a graph of steps. A step that is used twice is done
// once, and one whose operands are constants is done at once.

#include "engine/ops/elementwise/kernels.hpp"

#include <memory>
#include <string>
#include <vector>

namespace h5prism::ops::elementwise {

/// What a program reads. Whoever runs the program derives from this, and knows where the numbers are.
struct Input {
    DType dtype = DType::Float64;
};

/// Cheap to copy, and immutable. A default one is null.
class Step {
public:
    struct Node {
        Op op = Op::Constant;
        Lane lane = Lane::Int32;
        std::vector<Step> operands{};
        /// Of a Constant: the number, as its lane holds it.
        alignas(Int128) std::byte value[sizeof(Int128)]{};
        /// Of a Load: the input, and whether its imaginary part is taken.
        std::shared_ptr<const Input> input{};
        bool isImaginary = false;
        DType narrow = DType::Float16;
        /// Of an Unless: what has gone wrong if it fails.
        std::string problem{};
    };

    Step() = default;
    /// Throws ValueOutOfRange for an Unless of constants that fails.
    explicit Step(Node node);

    [[nodiscard]] static Step load(std::shared_ptr<const Input> input, bool isImaginary = false);
    [[nodiscard]] static Step ofInteger(Int128 value, Lane lane);
    [[nodiscard]] static Step ofFloat(double value, Lane lane);

    explicit operator bool() const { return node_ != nullptr; }
    const Node* operator->() const { return node_.get(); }
    [[nodiscard]] const Node* node() const { return node_.get(); }

    [[nodiscard]] bool isConstant() const { return node_->op == Op::Constant; }
    /// These two give the value of a constant.
    [[nodiscard]] Int128 integer() const;
    [[nodiscard]] double number() const;

    [[nodiscard]] Step in(Lane lane) const;
    /// A constant in this step's lane.
    [[nodiscard]] Step like(double value) const { return ofFloat(value, node_->lane); }
    [[nodiscard]] Step narrowed(DType smallFloat) const;
    /// The same values. Computing them throws ValueOutOfRange, saying `problem`, if `isBad` is true of one.
    [[nodiscard]] Step unless(const Step& isBad, std::string problem) const;

private:
    std::shared_ptr<const Node> node_;
};

/// The operands have the same lane.
[[nodiscard]] Step apply(Op op, const Step& a, const Step& b = {});
[[nodiscard]] Step select(const Step& condition, const Step& ifTrue, const Step& ifFalse);
/// Of truth values, where null is false.
[[nodiscard]] Step either(const Step& a, const Step& b);
[[nodiscard]] Step negated(const Step& truth);

[[nodiscard]] inline Step operator+(const Step& a, const Step& b) { return apply(Op::Add, a, b); }
[[nodiscard]] inline Step operator-(const Step& a, const Step& b) { return apply(Op::Subtract, a, b); }
[[nodiscard]] inline Step operator*(const Step& a, const Step& b) { return apply(Op::Multiply, a, b); }
[[nodiscard]] inline Step operator/(const Step& a, const Step& b) { return apply(Op::Divide, a, b); }
[[nodiscard]] inline Step operator-(const Step& a) { return apply(Op::Negate, a); }

} // namespace h5prism::ops::elementwise
