#include "engine/service/ssh/engine_copy.hpp"

#include "engine/core/error.hpp"
#include "engine/core/file_version.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace h5prism::service {
namespace {

bool isOfCLibrary(const std::string& name) {
    static constexpr std::array<std::string_view, 9> kStems{
        "libc", "libm", "libmvec", "libdl", "librt", "libpthread", "libresolv", "libutil", "libanl"};
    return std::ranges::count(kStems, name.substr(0, name.find('.'))) != 0;
}

/// What ldd would print. OpenBLAS is loaded only when a job needs it, so it has to be named.
std::string listOfLibraries() {
    const std::string command = "LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libopenblas.so.0 /proc/" +
                                std::to_string(getpid()) + "/exe 2>/dev/null";
    FILE* const output = popen(command.c_str(), "re"); // NOLINT: the command holds no outside text.
    if (output == nullptr) throw systemError(Status::FileIo, "Cannot list the engine's libraries");
    std::string list;
    for (int letter = 0; (letter = std::fgetc(output)) != EOF;) list += static_cast<char>(letter);
    pclose(output);
    return list;
}

} // namespace

EngineCopy::EngineCopy() {
    std::istringstream lines(listOfLibraries());
    // A line is "\tname => path (address)".
    for (std::string line; std::getline(lines, line);) {
        const std::size_t arrow = line.find(" => /");
        if (arrow == std::string::npos) continue;
        const std::string name = line.substr(1, arrow - 1);
        const std::size_t path = line.find('/', arrow);
        if (isOfCLibrary(name) || name.find('/') != std::string::npos) continue;
        add("lib/" + name, line.substr(path, line.rfind(" (") - path));
    }
    add("engine", "/proc/self/exe");
}

void EngineCopy::add(std::string name, const std::string& path) {
    FileDescriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!descriptor) throw systemError(Status::FileIo, "Cannot read '" + path + "'");
    const std::uint64_t bytes = FileVersion::of(descriptor.get()).size;
    files_.push_back({std::move(name), std::move(descriptor), bytes});
    progress_.total += bytes;
}

std::string EngineCopy::nextBytes() {
    constexpr std::uint64_t kBytesAtOnce = 1U << 20;
    for (; current_ < files_.size() && offset_ == files_[current_].bytes; offset_ = 0) ++current_;
    if (current_ == files_.size()) return {};
    const File& file = files_[current_];
    std::string bytes(std::min(kBytesAtOnce, file.bytes - offset_), '\0');
    if (pread(file.descriptor.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset_)) !=
        std::ssize(bytes))
        throw Error(Status::FileIo, "Cannot read all of '" + file.name + "'");
    offset_ += bytes.size();
    progress_.done += bytes.size();
    return bytes;
}

} // namespace h5prism::service
