#pragma once

// The C++ side of harness.py: a program prints one line for each thing it timed.

#include "engine/core/error.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/device/stream.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace h5prism::bench {

/// Prints "name<tab>seconds seconds ..." for `repeats` runs.
inline void timeOnHost(const std::string& name, int repeats, const std::function<void()>& run) {
    std::string seconds;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const Stopwatch stopwatch;
        run();
        seconds += fmt::format("{:.9f} ", stopwatch.seconds());
    }
    fmt::print("{}\t{}\n", name, seconds);
}

/// The same for work that `queue` puts in the stream, ten times to a synchronisation, as the peers get.
inline void timeOnStream(const std::string& name, int repeats, device::Stream& stream,
                         const std::function<void()>& queue) {
    constexpr int kCalls = 10;
    device::Event start(stream.device(), device::Event::Timing::On);
    device::Event end(stream.device(), device::Event::Timing::On);
    queue();
    std::string seconds;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        start.record(stream);
        for (int call = 0; call < kCalls; ++call) queue();
        end.record(stream);
        seconds += fmt::format("{:.9f} ", end.secondsSince(start) / kCalls);
    }
    fmt::print("{}\t{}\n", name, seconds);
}

/// A case that fails is reported, and the next one runs.
inline void forEachCase(std::span<const std::string> cases,
                        const std::function<void(const std::string&)>& time) {
    for (const std::string& name : cases) {
        try {
            time(name);
        } catch (const Error& error) {
            fmt::print(stderr, "{}: {}\n", name, error.what());
        }
    }
}

/// The body of main.
inline int runMain(int argc, char** argv,
                   const std::function<void(const std::vector<std::string>&)>& body) noexcept {
    try {
        body({argv + 1, argv + argc});
        return 0;
    } catch (...) {
        std::fprintf(stderr, "%s\n", currentError().what());
        return 2;
    }
}

} // namespace h5prism::bench
