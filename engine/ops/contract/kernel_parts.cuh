#pragma once

// What the contraction kernels share.

#include "engine/device/kernel.cuh"
#include "engine/ops/contract/arithmetic.hpp"

// Lets a kernel index its arguments without first copying them.
#if defined(__NVCC__)
#define H5PRISM_GRID_CONSTANT __grid_constant__
#else
#define H5PRISM_GRID_CONSTANT
#endif

namespace h5prism::ops::contract {

/// Aligned, so that one instruction moves 16 bytes of it.
template <class T, int Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Vector {
    static constexpr int kCount = Count;

    T elements[Count];
};

template <class T>
__device__ __forceinline__ T loadAligned(const void* element) {
    const Vector<T, 1> loaded = *static_cast<const Vector<T, 1>*>(element);
    return loaded.elements[0];
}

template <class T>
__device__ __forceinline__ void storeAligned(void* element, T value) {
    *static_cast<Vector<T, 1>*>(element) = {{value}};
}

/// Hides how a pointer into a tensor was computed. Otherwise the compiler redoes that sum for each
/// element, in four instructions where adding to the pointer takes one.
template <class T>
__device__ __forceinline__ T* settled(T* pointer) {
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
#endif
    return pointer;
}

template <class... Parameters>
int registersPerThread(void (*kernel)(Parameters...), Device gpu) {
    device::select(gpu);
    device::gpu::KernelDescription description{};
    device::gpu::check(device::gpu::describeKernel(&description, reinterpret_cast<const void*>(kernel)),
                       "find a kernel");
    return description.numRegs;
}

} // namespace h5prism::ops::contract
