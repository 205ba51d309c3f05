#pragma once

// The C library's allocator keeps freed memory for the thread that freed it, which makes the next allocation
// quick. With many threads that adds up to hundreds of mebibytes, so at times it must go back to the system.

namespace h5prism {

/// While one lives, large buffers go back to the system as they are freed. When it ends, so does all other
/// idle memory that the allocator can let go of.
class ReturnFreedMemory {
public:
    ReturnFreedMemory() noexcept;
    ReturnFreedMemory(const ReturnFreedMemory&) = delete;
    ReturnFreedMemory& operator=(const ReturnFreedMemory&) = delete;
    ~ReturnFreedMemory();
};

/// Large buffers also go back while the budget is in demand: what one job frees, another's threads will need.
void setMemoryIsContested(bool isContested) noexcept;

} // namespace h5prism
