#include "engine/core/host_memory.hpp"

#include "engine/core/error.hpp"
#include "engine/core/freed_memory.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/process_limits.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace h5prism {
namespace {

constexpr std::size_t kHugePage = 2U << 20;

std::atomic<int> returning = 0;
std::atomic<bool> contested = false;

} // namespace

ReturnFreedMemory::ReturnFreedMemory() noexcept { ++returning; }

ReturnFreedMemory::~ReturnFreedMemory() {
    --returning;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void setMemoryIsContested(bool isContested) noexcept { contested = isContested; }

HostBytes::HostBytes(std::uint64_t size) : size_(size) {
    constexpr std::size_t kCacheLine = 64;
    if (size == 0) return;
    const bool large = size >= kHugePage;
    void* memory = nullptr;
    // Linux would promise more than it has, and kill the process when the pages are touched.
    if (size > usableHostMemory() || posix_memalign(&memory, large ? kHugePage : kCacheLine, size) != 0) {
        throw Error(Status::AllocationFailed, "Cannot allocate " + formatBytes(size) + " of host memory");
    }
    data_.reset(static_cast<std::byte*>(memory));
    if (large) madvise(memory, size, MADV_HUGEPAGE); // Makes the first touch several times cheaper.
}

void HostBytes::Free::operator()(std::byte* data) const noexcept {
    // Trimming alone would not do: it leaves the top of each thread's heap as it is.
    if (returning != 0 || contested) {
        const auto page = static_cast<std::size_t>(getpagesize());
        if (const std::size_t size = malloc_usable_size(data); size >= kHugePage)
            madvise(data, size / page * page, MADV_DONTNEED);
    }
    std::free(data);
}

HostTensor::HostTensor(DType dtype, Extents extents, HostBytes bytes)
    : descriptor_(TensorDescriptor::rowMajor(dtype, std::move(extents))), bytes_(std::move(bytes)) {
    if (bytes_.size() == descriptor_.spanBytes()) return;
    throw Error(bytes_.size() < descriptor_.spanBytes() ? Status::BufferTooSmall : Status::TensorMismatch,
                "A buffer of " + std::to_string(bytes_.size()) + " bytes does not fit " + descriptor_.text());
}

void HostTensor::requireType(DType dtype) const {
    if (dtype == this->dtype()) return;
    throw Error(Status::TensorMismatch, "The tensor holds " + std::string(dtypeName(this->dtype())) +
                                            ", not " + std::string(dtypeName(dtype)));
}

std::uint64_t usableHostMemory() { return ProcessLimits::atStart().memory; }

} // namespace h5prism
