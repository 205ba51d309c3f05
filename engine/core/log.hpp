#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace h5prism {

enum class LogLevel : std::uint8_t { Debug, Info, Warning, Error, Off };

using LogCallback = std::function<void(LogLevel level, std::string_view function, std::string_view message)>;

[[nodiscard]] std::string_view logLevelName(LogLevel level);

/// Sends messages of `threshold` and above to `callback`, one at a time, on the thread that logs.
/// With no callback, which is the default, they are dropped: the library never prints.
void setLogger(LogLevel threshold, LogCallback callback);

void log(LogLevel level, std::string_view message, const char* function = __builtin_FUNCTION()) noexcept;

} // namespace h5prism
