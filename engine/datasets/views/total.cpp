#include "engine/datasets/views/total.hpp"

#include "engine/core/number_text.hpp"
#include "engine/datasets/views/reference_reduction.hpp"

#include <fmt/format.h>

namespace h5prism::datasets {

// One thread adds in a fixed order, so the digits are repeatable.
std::optional<Total> totalOf(const CutValues& cut, const Job& job) {
    // Counts add up. Deviations and medians have no total, and the sum of their cells only tells when they
    // change.
    const bool folds = !cut.reductions().empty() && isFold(cut.reductions().front().op);
    const ReduceOp op = folds ? cut.reductions().front().op : ReduceOp::Sum;
    const bool skipNan = cut.skipsNan();
    ReferenceReduction re;
    ReferenceReduction im;
    PlainValues plain;
    const DType dtype = cut.values().dtype();
    const bool exact = op != ReduceOp::Mean && (op != ReduceOp::Sum || isInteger(dtype));
    std::vector<Hole> holes;
    stream::TilePlan plan = cut.planFor(wholeBox(cut.extents()), &holes);
    plan.inOrder = true;
    stream::Pass(job).forEachTile(plan, [&](stream::PassTile& tile) {
        plain.assign(cut.view(tile));
        ReferenceReduction real = re; // A local stays in registers.
        for (std::size_t i = 0; i < plain.re.size(); ++i) {
            if (plain.isLeftOut(i, skipNan)) continue;
            real.add(op, plain.re[i], plain.rest[i]);
            if (!plain.im.empty()) im.add(op, plain.im[i]);
        }
        re = real;
    });
    if (!holes.empty()) return {};

    if (re.isEmpty() && cut.input().marksMissing()) return Total{"missing"};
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
