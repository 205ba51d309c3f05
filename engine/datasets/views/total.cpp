#include "engine/datasets/views/total.hpp"

#include "engine/core/number_text.hpp"
#include "engine/datasets/views/reference_reduction.hpp"

#include <fmt/format.h>

namespace h5prism::datasets {

// One thread adds in a fixed order, so the digits are repeatable.
std::optional<Total> totalOf(const Projection& projection, const Job& job) {
    const ReduceOp op = projection.folds().empty() ? ReduceOp::Sum : projection.folds().front().op;
    const bool skipNan = projection.skipsNan();
    ReferenceReduction re;
    ReferenceReduction im;
    PlainValues plain;
    DType dtype = DType::Float64;
    bool exact = op != ReduceOp::Mean;
    const auto add = [&](const Box& /*block*/, const Block& values, unsigned /*worker*/) {
        dtype = values.dtype();
        exact = exact && (op != ReduceOp::Sum || isInteger(dtype));
        plain.assign(values);
        ReferenceReduction real = re; // A local stays in registers.
        for (std::size_t i = 0; i < plain.re.size(); ++i) {
            if (plain.isLeftOut(i, skipNan)) continue;
            real.add(op, plain.re[i], plain.rest[i]);
            if (!plain.im.empty()) im.add(op, plain.im[i]);
        }
        re = real;
    };
    if (!projection.forEachBlock(wholeBox(projection.extents()), job, add, {.inOrder = true}).empty())
        return {};

    if (re.isEmpty() && projection.array().marksMissing()) return Total{"missing"};
    const Complex<double> value{static_cast<double>(re.value(op)),
                                isComplex(dtype) ? static_cast<double>(im.value(op)) : 0};
    Total total{formatNumber(isComplex(dtype) ? DType::Complex128 : DType::Float64, &value), value.re,
                value.im};
    if (exact && isInteger(dtype) && std::abs(value.re) <= 0x1p64) {
        total.text = fmt::format("{:.0f}", re.value(op));
    } else if (exact && dtype == DType::Float32) {
        const auto narrow = static_cast<float>(value.re);
        total.text = formatNumber(dtype, &narrow);
    } else {
        total.tolerance = re.tolerance(op) + im.tolerance(op);
    }
    return total;
}

} // namespace h5prism::datasets
