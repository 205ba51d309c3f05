#pragma once

// Text from files stays text: it reaches the screen only through these, or in a Label.

#include "engine/core/shape.hpp"

#include <QString>

#include <string_view>

namespace h5prism::ui {

[[nodiscard]] QString toText(std::string_view bytes);
/// For one line of a list: control characters become their pictures, and a very long text is cut.
[[nodiscard]] QString oneLine(std::string_view bytes, std::size_t longest = 1000);
[[nodiscard]] QString capitalised(const QString& text);
/// For tooltips, which would otherwise read markup.
[[nodiscard]] QString plainTip(const QString& text);

/// "4 × 14 × 3276" or "scalar"; `reversed` lists the fastest axis first, as MATLAB does.
[[nodiscard]] QString shapeText(Extents extents, bool reversed = false);
/// "10,000,000".
[[nodiscard]] QString countText(std::uint64_t count);
/// "37 %". It is rounded down, so that only finished work reads "100 %".
[[nodiscard]] QString percentText(std::uint64_t done, std::uint64_t total);
[[nodiscard]] QString bytesText(std::uint64_t bytes);
/// "12 ms", "3.4 s".
[[nodiscard]] QString secondsText(double seconds);
/// "5.2 GB/s" for the unit "B/s".
[[nodiscard]] QString rateText(double amount, double seconds, const char* unit = "B/s");

} // namespace h5prism::ui
