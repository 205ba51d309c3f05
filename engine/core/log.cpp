#include "engine/core/log.hpp"

#include "engine/core/url.hpp"

#include <mutex>
#include <utility>

namespace h5prism {
namespace {

struct Logger {
    std::recursive_mutex mutex; // A callback may call the library, which may log.
    LogLevel threshold = LogLevel::Off;
    LogCallback callback;
};

Logger& logger() {
    // Never destroyed: destructors of other static objects still log.
    static auto* const instance = new Logger;
    return *instance;
}

} // namespace

std::string_view logLevelName(LogLevel level) {
    switch (level) {
    case LogLevel::Debug: return "debug";
    case LogLevel::Info: return "info";
    case LogLevel::Warning: return "warning";
    case LogLevel::Error: return "error";
    case LogLevel::Off: break;
    }
    return "off";
}

void setLogger(LogLevel threshold, LogCallback callback) {
    const std::scoped_lock lock(logger().mutex);
    logger().threshold = threshold;
    logger().callback = std::move(callback);
}

void log(LogLevel level, std::string_view message, const char* function) noexcept {
    try {
        const std::scoped_lock lock(logger().mutex);
        if (logger().callback && level >= logger().threshold)
            logger().callback(level, function, withoutSecrets(message));
    } catch (...) { // NOLINT(bugprone-empty-catch): a broken logger must not fail the job.
    }
}

} // namespace h5prism
