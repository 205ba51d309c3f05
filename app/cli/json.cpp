#include "app/cli/json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace h5prism::cli {
namespace {

std::string dump(const nlohmann::json& value) {
    constexpr bool kOnlyAscii = true; // So that no control character of Unicode reaches a terminal.
    return value.dump(-1, ' ', kOnlyAscii, nlohmann::json::error_handler_t::replace);
}

template <class T>
Json exactly(T value) {
    if constexpr (kIsComplex<T>) return Json::array().push(exactly(value.re)).push(exactly(value.im));
    else if constexpr (std::is_integral_v<T>) return value;
    else return toDouble(value);
}

} // namespace

Json::Json(double value) {
    if (std::isfinite(value)) text_ = dump(value);
    else if (std::isnan(value)) text_ = R"("nan")";
    else text_ = value > 0 ? R"("inf")" : R"("-inf")";
}

Json::Json(std::string_view value) {
    // Most names and all keys need no escapes, and a long listing has a great many of them.
    const auto isPlain = [](char letter) {
        return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    };
    if (std::ranges::all_of(value, isPlain)) text_.assign(1, '"').append(value).push_back('"');
    else text_ = dump(value);
}

Json Json::literal(std::string text) {
    Json json;
    json.text_ = std::move(text);
    return json;
}

Json Json::array() { return literal("[]"); }

Json Json::object(std::initializer_list<Member> members) {
    Json object = literal("{}");
    for (const auto& [key, value] : members) object.set(key, value);
    return object;
}

Json Json::number(DType dtype, const void* element) {
    return visitDType(dtype, [element]<class T>(TypeTag<T>) {
        std::conditional_t<std::is_same_v<T, Bit>, std::uint8_t, T> value{};
        std::memcpy(&value, element, sizeof value);
        return exactly(value);
    });
}

Json& Json::push(const Json& value) {
    const char bracket = text_.back();
    text_.pop_back();
    if (text_.size() > 1) text_ += ", ";
    text_ += value.text_;
    text_ += bracket;
    return *this;
}

Json& Json::set(std::string_view key, const Json& value) {
    push(key).text_.pop_back();
    text_.append(": ").append(value.text_).push_back('}');
    return *this;
}

} // namespace h5prism::cli
