// The functions that make values of their own.

#include "engine/datasets/expression/function.hpp"
#include "engine/datasets/expression/operators.hpp"
#include "engine/ops/elementwise/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace h5prism::expression {
namespace {

class CountingReader final : public stream::Origin::Reader {
public:
    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        const Range range = selection[0];
        const std::int64_t stride = targetStrides[0];
        for (std::uint64_t i = 0; i < range.count; ++i, target += stride) {
            const std::uint64_t index = range.at(i);
            std::memcpy(target, &index, sizeof index);
        }
    }
    std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }
};

/// 0, 1, 2 and so on.
class CountingArray final : public datasets::ComputedOrigin {
public:
    CountingArray(std::uint64_t count, const std::string& name) {
        text = name;
        storedType = DType::Int64;
        extents = {count};
        setKey(fmt::format("arange {}", count));
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& /*array*/, const Job& /*job*/,
                                                 stream::Visits /*visits*/) const override {
        return std::make_unique<CountingReader>();
    }
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override {
        return tileInRows(selectedExtents(selection), stream::kSmallestTileBytes / valueBytes);
    }
};

Term counting(Int128 count, const Call& call) {
    count = std::max<Int128>(count, 0);
    if (count > INT64_MAX / sizeof(double))
        throw Error(Status::DimensionTooLarge, "The result would have too many values");
    Term term = Term::of(stream::Array(std::make_shared<const CountingArray>(count, call.text)));
    term.range = {0, count};
    return term;
}

Value range(const Call& call) {
    const bool hasStart = !call["stop"].isNone();
    const Value start = hasStart ? call["start"] : Value(Term::ofInteger(0));
    const Value& stop = call[hasStart ? "stop" : "start"];
    const Value& step = call["step"];
    if (step.number() == 0) step.fail({Status::InvalidArgument, "The step cannot be 0"});
    const double rough = std::ceil((stop.number() - start.number()) / step.number());
    if (std::isnan(rough)) throw Error(Status::InvalidArgument, "The number of values is not defined");
    const bool isExact = start.term().isIntegral() && stop.term().isIntegral() && step.term().isIntegral();
    Term values = counting(isExact ? -ops::elementwise::floorDivide<Int128>(
                                         Int128{start.integer()} - stop.integer(), step.integer())
                                   : static_cast<Int128>(std::clamp(rough, 0.0, 0x1p64)),
                           call);
    if (!isExact) values = operate("*", values, Term::ofFloat(step.number()));
    else if (step.number() != 1) values = operate("*", values, step.term());
    return start.number() == 0 ? values : operate("+", values, start.term());
}

Value hann(const Call& call) {
    const std::int64_t length = call["length"].integer();
    const Operands in({counting(length, call)}, Unit::Lost);
    const Step index = in[0].re.in(Lane::Float64);
    // Counting from the middle makes the two halves equal to the last bit.
    const auto last = static_cast<double>(length) - 1;
    const Step angle =
        (index * index.like(2) - index.like(last)) * index.like(std::numbers::pi / std::max(last, 1.0));
    Term window = in.floats(index.like(0.5) + index.like(0.5) * apply(Op::Cos, angle));
    window.isWeak = true;
    return window;
}

} // namespace

std::vector<Function> sequenceFunctions() {
    return {{"arange(start, stop=None, step=1)", "Evenly spaced values from start, or from 0, up to stop.",
             range},
            {"hann(length)", "The symmetric Hann window.", hann}};
}

} // namespace h5prism::expression
