#pragma once

#include <cstdint>
#include <functional>

namespace h5prism {

/// The threads that a parallelFor started here may use: all cores, or 1 inside another one.
[[nodiscard]] unsigned availableThreads();

/// Runs `body(index, worker)` for each index below `count`, handing indices out in rising order to
/// at most `threads` workers, numbered from 0; the caller is one of them. After an exception no new
/// index starts, and that of the lowest index is thrown.
///
/// Threads last for one call, so they inherit the caller's priority and a long job never holds up a
/// short one. That costs about 30 microseconds each.
void parallelFor(std::uint64_t count, unsigned threads,
                 const std::function<void(std::uint64_t index, unsigned worker)>& body);

} // namespace h5prism
