#pragma once

#include <cstdint>
#include <string>

namespace h5prism {

/// What the cache keeps of one file on one device.
struct Holding {
    /// Data that was made from several files counts for the first. Empty for idle buffers and the like.
    std::string file;
    std::uint64_t bytes = 0;
};

} // namespace h5prism
