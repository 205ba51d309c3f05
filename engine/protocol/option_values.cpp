#include "engine/protocol/option_values.hpp"

#include "engine/core/lower_case.hpp"
#include "engine/core/number_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace h5prism::protocol {
namespace {

/// Takes a number off the start of `rest`. Returns false if there is none.
template <class Number>
bool takeNumber(std::string_view& rest, Number& number) {
    if (rest.starts_with('+')) rest.remove_prefix(1);
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    return error == std::errc();
}

void skipSpaces(std::string_view& rest) {
    while (!rest.empty() && std::isspace(static_cast<unsigned char>(rest.front())) != 0)
        rest.remove_prefix(1);
}

template <class Integer>
void parseList(const TypedValue& typed, std::vector<Integer>& numbers, std::string_view expected) {
    std::string_view rest = typed.text;
    for (;; rest.remove_prefix(1)) {
        skipSpaces(rest);
        const bool isNumber = takeNumber(rest, numbers.emplace_back());
        skipSpaces(rest);
        if (!isNumber || !(rest.empty() || rest.starts_with(','))) throw typed.mismatch(expected);
        if (rest.empty()) return;
    }
}

template <class Integer>
OptionValues formatList(const std::vector<Integer>& numbers) {
    if (numbers.empty()) return {};
    return {fmt::to_string(fmt::join(numbers, ","))};
}

} // namespace

Error TypedValue::mismatch(std::string_view expected) const {
    return {Status::InvalidArgument, fmt::format("{} takes {}, not '{}'", option, expected, text)};
}

void parseValue(const TypedValue& typed, std::string& text) { text = typed.text; }

OptionValues formatValue(const std::string& text, SharedOptions& /*shared*/) { return {text}; }

void parseValue(const TypedValue& typed, double& number) {
    std::string_view rest = typed.text;
    if (!takeNumber(rest, number) || !rest.empty()) throw typed.mismatch("a number");
}

OptionValues formatValue(double number, SharedOptions& /*shared*/) { return {fmt::format("{}", number)}; }

void parseValue(const TypedValue& typed, Complex<double>& number) {
    number = parseFactor(typed.text, typed.option);
}

OptionValues formatValue(const Complex<double>& number, SharedOptions& shared) {
    if (number.im == 0) return formatValue(number.re, shared);
    return {formatNumber(DType::Complex128, &number)};
}

void parseValue(const TypedValue& typed, std::vector<std::int64_t>& numbers) {
    parseList(typed, numbers, "whole numbers separated by commas");
}

OptionValues formatValue(const std::vector<std::int64_t>& numbers, SharedOptions& /*shared*/) {
    return formatList(numbers);
}

void parseValue(const TypedValue& typed, std::vector<std::size_t>& numbers) {
    parseList(typed, numbers, "whole numbers that count from 0, separated by commas");
}

OptionValues formatValue(const std::vector<std::size_t>& numbers, SharedOptions& /*shared*/) {
    return formatList(numbers);
}

void parseValue(const TypedValue& typed, DType& dtype) { dtype = parseDType(typed.text); }

OptionValues formatValue(DType dtype, SharedOptions& /*shared*/) { return {std::string(dtypeName(dtype))}; }

void parseValue(const TypedValue& typed, DeviceChoice& device) { device = parseDeviceChoice(typed.text); }

OptionValues formatValue(const DeviceChoice& device, SharedOptions& /*shared*/) {
    return {device ? device->name() : "auto"};
}

void parseValue(const TypedValue& typed, Source& source) {
    source = Source::parse(typed.text);
    source.raw = typed.shared.raw;
    source.allowExternal = typed.shared.allowExternal;
}

OptionValues formatValue(const Source& source, SharedOptions& shared) {
    shared.raw |= source.raw;
    shared.allowExternal |= source.allowExternal;
    return {formatFileName(source.text())};
}

void parseValue(const TypedValue& typed, std::vector<Source>& sources) {
    parseValue(typed, sources.emplace_back());
}

OptionValues formatValue(const std::vector<Source>& sources, SharedOptions& shared) {
    OptionValues values;
    for (const Source& source : sources) values.push_back(formatValue(source, shared).front());
    return values;
}

void parseValue(const TypedValue& typed, Destination& destination) {
    destination = Destination::parse(typed.text);
    destination.replace = typed.shared.force;
}

OptionValues formatValue(const Destination& destination, SharedOptions& shared) {
    shared.force |= destination.replace;
    return {formatFileName(destination.text())};
}

std::size_t parseChoice(const TypedValue& typed, std::span<const std::string_view> words) {
    const auto found = std::ranges::find(words, typed.text);
    if (found == words.end()) throw typed.mismatch(fmt::format("one of {}", fmt::join(words, ", ")));
    return static_cast<std::size_t>(found - words.begin());
}

std::uint64_t parseSize(const TypedValue& typed) {
    const std::string lowered = inLowerCase(typed.text);
    std::string_view rest = lowered;
    double amount = 0;
    const bool isNumber = takeNumber(rest, amount);
    if (const std::size_t unit = std::string_view("kmgt").find(rest.empty() ? ' ' : rest.front());
        unit != std::string_view::npos) {
        amount = std::ldexp(amount, 10 * static_cast<int>(unit + 1));
        rest.remove_prefix(1);
    }
    if (isNumber && (rest.empty() || rest == "b" || rest == "ib") && amount >= 1 && amount < 0x1p63)
        return static_cast<std::uint64_t>(amount);
    throw typed.mismatch("a size such as 512M or 4G");
}

std::string formatSize(std::uint64_t bytes) {
    std::string unit;
    for (const char larger : std::string_view("KMGT")) {
        if (bytes % 1024 != 0) break;
        bytes /= 1024;
        unit = larger;
    }
    return std::to_string(bytes) + unit;
}

Complex<double> parseFactor(std::string_view text, std::string_view what) {
    std::string_view rest = text;
    const auto take = [&](double& part) { return takeNumber(rest, part) && std::isfinite(part); };
    Complex<double> value{};
    if (take(value.re)) {
        if (rest.empty()) return value;
        if (rest == "j") return {0, value.re};
        if ((rest[0] == '+' || rest[0] == '-') && take(value.im) && rest == "j") return value;
    }
    throw Error(Status::InvalidArgument,
                fmt::format("{} must be a finite number such as 0.5 or 1-2j, not '{}'", what, text));
}

std::string formatFileName(const std::string& name) { return name.starts_with('-') ? "./" + name : name; }

} // namespace h5prism::protocol
