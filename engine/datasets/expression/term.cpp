#include "engine/datasets/expression/term.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/kept_array.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::expression {
namespace {

using datasets::AxisLabels;
using datasets::Labels;

/// An operand that is repeated this often is computed once and kept.
constexpr std::uint64_t kManyRepeats = 4;

Extents broadcast(const std::vector<Term>& terms) {
    Extents extents;
    for (const Term& term : terms) {
        const Extents before = extents;
        if (term.extents.size() > extents.size())
            extents.insert(extents.begin(), term.extents.size() - extents.size(), 1);
        auto shared = extents.rbegin();
        for (auto own = term.extents.rbegin(); own != term.extents.rend(); ++own, ++shared) {
            if (*shared == 1) *shared = *own;
            if (*own == *shared || *own == 1) continue;
            throw Error(Status::TensorMismatch,
                        fmt::format("The shapes {} and {} do not broadcast: counted from the last axis, "
                                    "their lengths must be equal or 1",
                                    formatExtents(before), formatExtents(term.extents)));
        }
    }
    return extents;
}

/// The same term, whose values are read from the cache.
Term keptTerm(const Term& term) {
    // An array has no mark for missing complex values, so keeping them could confuse them with NaN.
    if (term.im && term.missing) return term;
    if (term.re.isConstant() && (!term.im || term.im.isConstant())) return term;
    const stream::Array values = toArray(term, "an operand of the expression");
    if (datasets::isAtHand(values)) return term;
    const Term read = Term::of(datasets::kept(values, values.name(), {}));
    Term kept = term;
    kept.re = read.re.in(term.re->lane);
    kept.im = read.im;
    kept.missing = read.missing;
    return kept;
}

/// What labelling a result needs of an operand. It does not keep the operand's steps alive.
struct Labelled {
    datasets::Labelling labelling;
    Extents extents;
    bool countsForUnit = false;
};

Labels joinedLabels(const std::vector<Labelled>& operands, const Extents& extents, Unit unit,
                    const Job& job) {
    const auto detail = [](const AxisLabels& axis) {
        return std::pair(axis.hasCoordinates(), axis.isKnown());
    };
    std::vector<AxisLabels> axes(extents.size());
    std::optional<Labels> shared;
    for (const Labelled& operand : operands) {
        const Labels own = operand.labelling ? operand.labelling(job) : Labels();
        for (std::size_t axis = 0; axis < own.axes.size(); ++axis) {
            const std::size_t at = extents.size() - own.axes.size() + axis;
            if (operand.extents[axis] == extents[at] && detail(own.axes[axis]) > detail(axes[at]))
                axes[at] = own.axes[axis];
        }
        if (!operand.countsForUnit) continue;
        if (!shared) shared = own;
        else if (shared->units != own.units || shared->calendar != own.calendar) shared = Labels();
    }
    Labels labels = shared.value_or(Labels());
    if (unit == Unit::OfAll) labels = labels.reduced({}, ReduceOp::Sum);
    if (unit == Unit::Radians) labels.units = "rad";
    if (unit != Unit::OfFirst) labels.longName.clear();
    labels.axes = std::move(axes);
    return labels;
}

} // namespace

Interval Interval::of(DType integer) {
    const auto [low, high] = hdf5::integerRange(integer);
    return {low, high};
}

Interval Interval::joinedWith(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
}

Lane Interval::lane() const {
    return of(DType::Int32).holds(*this)   ? Lane::Int32
           : of(DType::Int64).holds(*this) ? Lane::Int64
                                           : Lane::Int128;
}

Term Term::of(const stream::Array& array) {
    const stream::Array exact = array.withExactIntegers();
    const auto input = std::make_shared<const ArrayInput>(ArrayInput{{exact.dtype()}, exact});
    Term term{.extents = array.extents(),
              .type = array.valueType(),
              .isBoolean = datasets::isBoolean(array),
              .re = Step::load(input),
              .labelling = [array](const Job& job) { return datasets::labelsOf(array, job); },
              .unchanged = array};
    if (isComplex(term.type)) {
        term.im = Step::load(input, true);
        if (datasets::hasMissingComplex(array) && !isInteger(term.type))
            term.missing = apply(Op::IsMissing, term.re);
    } else if (const MissingMark mark = exact.missingMark(); mark && isInteger(exact.dtype())) {
        const Interval stored = Interval::of(exact.dtype());
        const Int128 marked = *mark > stored.high ? *mark + 2 * stored.low : Int128{*mark};
        term.missing = apply(Op::Equal, term.re, Step::ofInteger(marked, term.re->lane));
    } else if (mark) {
        term.missing = apply(Op::IsMissing, term.re);
    }
    if (term.isIntegral()) term.range = term.isBoolean ? Interval{0, 1} : Interval::of(term.type);
    return term;
}

Term Term::ofInteger(Int128 value) {
    if (value < INT64_MIN || value > UINT64_MAX)
        throw Error(Status::ValueOutOfRange,
                    "This integer does not fit 64 bits; write it as a float, such as 1e20");
    const Interval range{value, value};
    return {.type = value > INT64_MAX ? DType::UInt64 : DType::Int64,
            .range = range,
            .isWeak = true,
            .re = Step::ofInteger(value, range.lane())};
}

Term Term::ofFloat(double value) { return {.isWeak = true, .re = Step::ofFloat(value, Lane::Float64)}; }

Term Term::ofTruth(bool value) {
    Term term = ofInteger(value ? 1 : 0);
    term.type = DType::UInt8;
    term.isBoolean = true;
    return term;
}

Operands::Operands(std::vector<Term> terms, Unit unit, std::size_t typed)
    : terms_(std::move(terms)), unit_(unit), typed_(typed), extents_(broadcast(terms_)) {
    const std::uint64_t size = elementCount(extents_);
    for (Term& term : terms_) {
        if (size != 0 && size / elementCount(term.extents) >= kManyRepeats) term = keptTerm(term);
        missing = either(missing, term.missing);
    }
}

std::span<const Term> Operands::typed() const {
    return std::span(terms_).first(std::min(typed_, terms_.size()));
}

bool Operands::areIntegral() const { return std::ranges::all_of(typed(), &Term::isIntegral); }

bool Operands::areBoolean() const { return std::ranges::all_of(typed(), &Term::isBoolean); }

bool Operands::anyComplex() const { return std::ranges::any_of(typed(), isComplex, &Term::type); }

void Operands::requireReal(std::string_view operation) const {
    for (const Term& term : typed()) {
        if (!term.im) continue;
        throw Error(Status::UnsupportedDatatype,
                    fmt::format("{} takes real numbers and not {}; take abs, real, imag or angle first",
                                operation, dtypeName(term.type)));
    }
}

Lane Operands::floatLane() const {
    const auto fits = [](const Term& term) { return term.isWeak || fitsFloat32(term.type); };
    return std::ranges::all_of(typed(), fits) && !std::ranges::all_of(typed(), &Term::isWeak) ? Lane::Float32
                                                                                              : Lane::Float64;
}

Lane Operands::integerLane(Interval result) const {
    for (const Term& term : typed()) result = result.joinedWith(term.range);
    return result.lane();
}

Term Operands::result(DType type, const Step& re) const {
    std::vector<Labelled> operands;
    for (const Term& term : terms_) {
        const bool counts = unit_ == Unit::OfFirst    ? operands.empty()
                            : unit_ == Unit::OfArrays ? !term.isWeak
                                                      : unit_ == Unit::OfAll;
        operands.push_back({term.labelling, term.extents, counts && operands.size() < typed_});
    }
    Term term{.extents = extents_,
              .type = type,
              .isWeak = std::ranges::all_of(terms_, &Term::isWeak),
              .isMasked = masks_ || std::ranges::any_of(terms_, &Term::isMasked),
              .re = re,
              .missing = missing};
    if (std::ranges::none_of(terms_, [](const Term& operand) { return operand.labelling != nullptr; }))
        return term;
    // Copies of the labelling share the operands, or a long chain of operations would be copied over and
    // over.
    const auto shared = std::make_shared<const std::vector<Labelled>>(std::move(operands));
    term.labelling = [shared, extents = extents_, unit = unit_](const Job& job) {
        return joinedLabels(*shared, extents, unit, job);
    };
    return term;
}

void Operands::mask(const Step& condition) {
    missing = either(missing, condition);
    masks_ = true;
}

Term Operands::floats(const Step& re, const Step& im) const {
    const DType part = re->lane == Lane::Float32 ? DType::Float32 : DType::Float64;
    Term term = result(im ? *complexType(part) : part, re);
    term.im = im;
    return term;
}

Term Operands::truths(const Step& values) const {
    Term term = result(DType::UInt8, values.in(Lane::Int32));
    term.range = {0, 1};
    term.isBoolean = true;
    return term;
}

Term Operands::likeFirst() const {
    const Term& first = terms_[0];
    Term term = result(first.type, first.re);
    term.im = first.im;
    term.range = first.range;
    term.isBoolean = first.isBoolean;
    return term;
}

// A result is never narrower than an operand, and is signed if an operand is.
DType Operands::integerType(Interval range) const {
    std::size_t bytes = std::ranges::all_of(terms_, &Term::isWeak) ? 8 : 1;
    bool isSigned = range.low < 0 || bytes == 8;
    for (const Term& term : typed()) {
        if (term.isWeak) continue;
        bytes = std::max(bytes, byteSize(term.type));
        isSigned |= !isUnsigned(term.type);
    }
    for (const DType type : {DType::Int8, DType::UInt8, DType::Int16, DType::UInt16, DType::Int32,
                             DType::UInt32, DType::Int64}) {
        if (byteSize(type) >= bytes && isUnsigned(type) != isSigned && Interval::of(type).holds(range))
            return type;
    }
    return range.low < 0 ? DType::Int64 : DType::UInt64;
}

Term Operands::integers(Step values, Interval range) const {
    if (values.isConstant()) range = {values.integer(), values.integer()};
    const DType type = integerType(range);
    const Interval room = Interval::of(type);
    if (!room.holds(range)) {
        values =
            unless(values, isOutside(values, room), fmt::format("A value does not fit {}", dtypeName(type)));
        range = {std::clamp(range.low, room.low, room.high), std::clamp(range.high, room.low, room.high)};
    }
    Term term = result(type, values.in(range.lane()));
    term.range = range;
    return term;
}

Step Operands::unless(const Step& values, const Step& isBad, std::string problem) const {
    return values.unless(missing ? apply(Op::And, isBad, negated(missing)) : isBad, std::move(problem));
}

Step isOutside(const Step& values, Interval interval) {
    if (isFloat(values->lane)) {
        // The greatest value may not be a float, but the next one is. NaN fails both comparisons.
        return negated(apply(Op::And,
                             apply(Op::LessOrEqual, Step::ofInteger(interval.low, values->lane), values),
                             apply(Op::Less, values, Step::ofInteger(interval.high + 1, values->lane))));
    }
    const Step wide = values.in(std::max(values->lane, interval.lane()));
    return either(apply(Op::Less, wide, Step::ofInteger(interval.low, wide->lane)),
                  apply(Op::Less, Step::ofInteger(interval.high, wide->lane), wide));
}

} // namespace h5prism::expression
