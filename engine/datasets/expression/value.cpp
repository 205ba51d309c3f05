#include "engine/datasets/expression/value.hpp"

#include "engine/datasets/expression/operators.hpp"
#include "engine/datasets/expression/term.hpp"
#include "engine/datasets/joining/closed_array.hpp"
#include "engine/datasets/rearranged_array.hpp"
#include "engine/stream/memory_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace h5prism::expression {
namespace {

template <class T>
stream::Array arrayOf(std::vector<T> numbers, const std::string& name) {
    const auto kept = std::make_shared<const std::vector<T>>(std::move(numbers));
    const auto origin = std::make_shared<stream::MemoryArray>(
        ConstTensor{TensorDescriptor::rowMajor(kDTypeOf<T>, {kept->size()}), kept->data()}, kept);
    origin->key = fmt::format("{}[{}]", dtypeName(kDTypeOf<T>), fmt::join(*kept, ","));
    return datasets::relabelled(stream::Array(origin), name, [](const Job&) { return datasets::Labels{}; });
}

/// A complex dataset may declare that its NaNs are missing values, which the dataset's array cannot express.
stream::Array withDeclaredMissing(const stream::Array& array) {
    if (!isComplex(array.dtype()) || !array.origin().packing.nanIsMissing) return array;
    Term term = Term::of(array);
    term.missing = either(apply(Op::NotEqual, term.re, term.re), apply(Op::NotEqual, term.im, term.im));
    term.unchanged.reset();
    return toArray(term, array.name());
}

} // namespace

Value::Value(Term term) : content_(std::make_shared<const Term>(std::move(term))) {}

std::optional<Source> Value::source() const {
    const Named* const named = std::get_if<Named>(&content_);
    return named != nullptr ? std::optional(named->source) : std::nullopt;
}

stream::Array Value::array() const {
    if (const auto* const array = std::get_if<stream::Array>(&content_)) return *array;
    if (const auto* const term = std::get_if<std::shared_ptr<const Term>>(&content_))
        return toArray(**term, written());
    if (const Named* const named = std::get_if<Named>(&content_)) {
        if (!*named->opened) *named->opened = open(*named);
        return **named->opened;
    }
    if (!isList()) expected("numbers");
    const std::vector<Value> all = items();
    const auto isIntegral = [](const Value& item) { return !item.isList() && item.term().isIntegral(); };
    if (std::ranges::all_of(all, isIntegral)) {
        const stream::Array whole = arrayOf(integers(), written());
        const auto isTruth = [](const Value& item) { return item.term().isBoolean; };
        const bool areTruths = !all.empty() && std::ranges::all_of(all, isTruth);
        return areTruths ? toArray(operate("!=", Term::of(whole), Term::ofInteger(0)), written()) : whole;
    }
    std::vector<double> numbers(all.size());
    std::ranges::transform(all, numbers.begin(), &Value::number);
    return arrayOf(std::move(numbers), written());
}

Term Value::term() const {
    const auto* const term = std::get_if<std::shared_ptr<const Term>>(&content_);
    return term != nullptr ? **term : Term::of(array());
}

std::int64_t Value::integer() const {
    const auto* const term = std::get_if<std::shared_ptr<const Term>>(&content_);
    if (term == nullptr || !(*term)->isConstant()) expected("a whole number");
    const Step& value = (*term)->re;
    if (isFloat(value->lane) && value.number() != std::trunc(value.number())) expected("a whole number");
    if (isOutside(value, Interval::of(DType::Int64)).integer() != 0) expected("a number that fits int64");
    return static_cast<std::int64_t>(value.integer());
}

double Value::number() const {
    const auto* const term = std::get_if<std::shared_ptr<const Term>>(&content_);
    if (term == nullptr || !(*term)->isConstant()) expected("a real number");
    return (*term)->re.number();
}

bool Value::flag() const { return integer() != 0; }

const std::string& Value::text() const {
    const auto* const text = std::get_if<std::string>(&content_);
    if (text == nullptr) expected("text in quotes");
    return *text;
}

std::vector<Value> Value::items() const { return isList() ? *std::get<List>(content_) : std::vector{*this}; }

std::vector<std::int64_t> Value::integers() const {
    const std::vector<Value> all = items();
    std::vector<std::int64_t> numbers(all.size());
    std::ranges::transform(all, numbers.begin(), &Value::integer);
    return numbers;
}

std::size_t Value::axis(std::size_t rank) const {
    if (isNone() || isList()) expected("one axis");
    return axes(rank)[0];
}

Axes Value::axes(std::size_t rank) const {
    if (isNone()) return allAxes(rank);
    const std::vector<std::int64_t> numbers = integers();
    try {
        return resolveAxes(numbers, rank);
    } catch (const Error& error) {
        fail(error);
    }
}

void Value::countAsInput(const Source& source, const stream::Array& array) const {
    if (context_ != nullptr && context_->options.onOpen) context_->options.onOpen(source, array);
}

stream::Array Value::open(const Named& named) const {
    try {
        const stream::Array array =
            named.staysClosed ? datasets::openClosed(named.source) : stream::Array::open(named.source);
        countAsInput(named.source, array);
        return withDeclaredMissing(array);
    } catch (const Error& error) {
        fail(error);
    }
}

std::string Value::written() const {
    return context_ != nullptr ? context_->source.path.substr(place_.begin, place_.end - place_.begin)
                               : "a value";
}

void Value::fail(const Error& error) const {
    if (context_ == nullptr) throw Error(error);
    throw PlacedError(error, context_->source.path, place_);
}

Value Value::placed(const Context& context, Place place) const {
    Value value = *this;
    value.context_ = &context;
    value.place_ = place;
    return value;
}

void Value::expected(std::string_view what) const {
    const bool isArray = !isNone() && !isList() && !std::holds_alternative<std::string>(content_);
    const bool isComputed = isArray && (source() || !term().re.isConstant());
    fail({Status::InvalidExpression,
          fmt::format("Expected {}{}", what, isComputed ? ", which cannot come from an array" : "")});
}

} // namespace h5prism::expression
