#pragma once

#include "engine/core/file_descriptor.hpp"
#include "engine/core/job.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace h5prism::service {

/// This program and the libraries that it needs, as one run of bytes. The C library stays the host's own, and
/// so do the GPU's driver and BLAS.
class EngineCopy {
public:
    struct File {
        std::string name; ///< "engine", or "lib/" and the name that the library is loaded by.
        FileDescriptor descriptor;
        std::uint64_t bytes = 0;
    };

    /// Throws FileIo.
    EngineCopy();

    [[nodiscard]] const std::vector<File>& files() const { return files_; }
    /// The next bytes of the files, in their order. It is empty after the last. Throws FileIo.
    [[nodiscard]] std::string nextBytes();
    [[nodiscard]] Progress progress() const { return progress_; }

private:
    void add(std::string name, const std::string& path);

    std::vector<File> files_;
    std::size_t current_ = 0;
    std::uint64_t offset_ = 0;
    Progress progress_;
};

} // namespace h5prism::service
