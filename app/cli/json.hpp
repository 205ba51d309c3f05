#pragma once

#include "engine/core/dtype.hpp"

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace h5prism::cli {

/// A JSON value to print, held as its text:
///
///     Json::object({{"path", path}, {"shape", extents}}).set("dtype", dtypeName(dtype))
class Json {
public:
    using Member = std::pair<std::string_view, Json>;

    /// null.
    Json() = default;
    Json(bool value) : text_(value ? "true" : "false") {}
    template <std::integral Integer>
    Json(Integer value) : text_(std::to_string(value)) {}
    /// "nan", "inf" and "-inf" are strings.
    Json(double value);
    /// Comes out as ASCII. Bytes that are not UTF-8 become U+FFFD.
    Json(std::string_view value);
    Json(const std::string& value) : Json(std::string_view(value)) {}
    Json(const char* value) : Json(std::string_view(value)) {}
    template <class T>
    Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
    template <class T>
    Json(const std::vector<T>& values) : Json(array()) {
        for (const T& value : values) push(value);
    }

    [[nodiscard]] static Json array();
    [[nodiscard]] static Json object(std::initializer_list<Member> members = {});
    /// An element's exact value; complex is [re, im]. `element` need not be aligned.
    [[nodiscard]] static Json number(DType dtype, const void* element);
    /// Text that is JSON already, such as a number with more digits than a double has.
    [[nodiscard]] static Json literal(std::string text);

    /// Adds to an array.
    Json& push(const Json& value);
    /// Adds to an object that has no such key yet.
    Json& set(std::string_view key, const Json& value);

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string text_ = "null";
};

} // namespace h5prism::cli
