#pragma once

#include <fstream>
#include <string>

namespace h5prism::bench {

/// The number after `key` in /proc/PROCESS/status.
inline double statusNumber(const std::string& process, const std::string& key) {
    std::ifstream status("/proc/" + process + "/status");
    double number = 0;
    for (std::string word; status >> word && !(word == key && status >> number);) {
    }
    return number;
}

/// Unlike getrusage, it does not count the program that started the process.
inline double peakBytes(const std::string& process) { return 1024 * statusNumber(process, "VmHWM:"); }

} // namespace h5prism::bench
