#pragma once

#include <cstddef>
#include <string_view>

namespace h5prism::service {
namespace detail {

/// GCC and Clang spell a value that has no name as a cast, "(Colour)7".
template <auto Value>
consteval bool hasName() {
    const std::string_view signature = __PRETTY_FUNCTION__;
    return signature.find("Value = (") == std::string_view::npos;
}

} // namespace detail

/// How many values an enum has. The enums in messages count from 0 with no gaps.
template <class Enum, std::size_t Known = 0>
consteval std::size_t enumCount() {
    if constexpr (detail::hasName<static_cast<Enum>(Known)>()) return enumCount<Enum, Known + 1>();
    else return Known;
}

} // namespace h5prism::service
