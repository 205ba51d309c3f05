#include "engine/core/number_text.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace h5prism {
namespace {

template <class T>
std::string shortestSmallFloat(T value) {
    const double exact = value.toFloat();
    // A whole number keeps its digits: 65504 would otherwise read as 65500.
    const bool whole = exact == std::trunc(exact) && std::abs(exact) < 1e6;
    for (int digits = 1; std::isfinite(exact) && !whole && digits < 9; ++digits) {
        const std::string text = fmt::format("{:.{}g}", exact, digits);
        double parsed = 0;
        std::from_chars(text.data(), text.data() + text.size(), parsed);
        if (T::nearest(parsed).bits == value.bits) return fmt::format("{}", parsed);
    }
    return std::isnan(exact) ? "nan" : fmt::format("{}", exact);
}

template <class T>
std::string shortest(T value) {
    if constexpr (kIsComplex<T>) {
        const std::string imaginary = shortest(value.im);
        return shortest(value.re) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
    } else if constexpr (kIsSmallFloat<T>) {
        return shortestSmallFloat(value);
    } else {
        return std::isnan(static_cast<double>(value)) ? "nan" : fmt::format("{}", value);
    }
}

} // namespace

std::string formatNumber(DType dtype, const void* element) {
    return visitDType(dtype, [element]<class T>(TypeTag<T>) {
        std::conditional_t<std::is_same_v<T, Bit>, std::uint8_t, T> value{};
        std::memcpy(&value, element, sizeof value);
        return shortest(value);
    });
}

std::string formatBytes(std::uint64_t bytes) {
    constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024; ++unit) amount /= 1024;
    return fmt::format("{:.{}f} {}", amount, unit == 0 || amount >= 100 ? 0 : 1, kUnits.at(unit));
}

} // namespace h5prism
