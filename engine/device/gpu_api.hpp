#pragma once

// The one place that names CUDA or HIP. Only this folder and the GPU files of ops include it.
// In a build without a toolkit every call fails, so the code above needs no second version.

#include "engine/device/stream.hpp"

#include <cstddef>
#include <string>

#if defined(H5PRISM_CUDA)
#include <cuda_runtime.h>
#define H5PRISM_GPU_PICK(cuda, hip, none) cuda
#elif defined(H5PRISM_HIP)
#include <hip/hip_runtime.h>
#define H5PRISM_GPU_PICK(cuda, hip, none) hip
#else
#define H5PRISM_GPU_PICK(cuda, hip, none) none
#endif

#define H5PRISM_GPU_CONSTANT(ours, cuda, hip) inline constexpr auto ours = H5PRISM_GPU_PICK(cuda, hip, 0)
#define H5PRISM_GPU_CALL(ours, cuda, hip)                                                                    \
    template <class... Arguments>                                                                            \
    [[nodiscard]] Result ours(Arguments... arguments) {                                                      \
        return H5PRISM_GPU_PICK(cuda, hip, absent)(arguments...);                                            \
    }

namespace h5prism::device::gpu {

struct AbsentDescription {
    char name[1];
    std::size_t totalGlobalMem;
    std::size_t sharedSizeBytes;
};

struct AbsentPoolDescription {
    int allocType;
    struct {
        int type;
        int id;
    } location;
};

using Result = H5PRISM_GPU_PICK(cudaError_t, hipError_t, int);
using NativeStream = H5PRISM_GPU_PICK(cudaStream_t, hipStream_t, void*);
using NativeEvent = H5PRISM_GPU_PICK(cudaEvent_t, hipEvent_t, void*);
using NativePool = H5PRISM_GPU_PICK(cudaMemPool_t, hipMemPool_t, void*);
using PoolDescription = H5PRISM_GPU_PICK(cudaMemPoolProps, hipMemPoolProps, AbsentPoolDescription);
using KernelDescription = H5PRISM_GPU_PICK(cudaFuncAttributes, hipFuncAttributes, AbsentDescription);
using Description = H5PRISM_GPU_PICK(cudaDeviceProp, hipDeviceProp_t, AbsentDescription);

inline constexpr const char* kToolkit = H5PRISM_GPU_PICK("CUDA", "HIP", "");
inline constexpr bool kIsHip = H5PRISM_GPU_PICK(false, true, false);

inline constexpr Result kSuccess = H5PRISM_GPU_PICK(cudaSuccess, hipSuccess, 0);
inline constexpr Result kNoDriver =
    H5PRISM_GPU_PICK(cudaErrorInsufficientDriver, hipErrorInsufficientDriver, 1);
inline constexpr Result kOutOfMemory = H5PRISM_GPU_PICK(cudaErrorMemoryAllocation, hipErrorOutOfMemory, 2);
inline constexpr Result kBusy = H5PRISM_GPU_PICK(cudaErrorDevicesUnavailable, hipErrorContextAlreadyInUse, 4);
inline constexpr Result kNotReady = H5PRISM_GPU_PICK(cudaErrorNotReady, hipErrorNotReady, 3);

template <class... Arguments>
Result absent(Arguments... /*arguments*/) {
    return kNoDriver;
}

inline std::string errorText([[maybe_unused]] Result result) {
    return H5PRISM_GPU_PICK(cudaGetErrorString(result), hipGetErrorString(result),
                            "this build has no GPU support");
}

/// "13.0", of a driver's or runtime's version number.
inline std::string versionText(int version) {
    constexpr int kMajor = H5PRISM_GPU_PICK(1000, 10'000'000, 1000);
    return std::to_string(version / kMajor) + '.' + std::to_string(version % kMajor / (kMajor / 100));
}

// clang-format off
H5PRISM_GPU_CALL(getDeviceCount,    cudaGetDeviceCount,        hipGetDeviceCount)
H5PRISM_GPU_CALL(describeDevice,    cudaGetDeviceProperties,   hipGetDeviceProperties)
H5PRISM_GPU_CALL(getAttribute,      cudaDeviceGetAttribute,    hipDeviceGetAttribute)
H5PRISM_GPU_CALL(getBusId,          cudaDeviceGetPCIBusId,     hipDeviceGetPCIBusId)
H5PRISM_GPU_CALL(getDriverVersion,  cudaDriverGetVersion,      hipDriverGetVersion)
H5PRISM_GPU_CALL(getRuntimeVersion, cudaRuntimeGetVersion,     hipRuntimeGetVersion)
H5PRISM_GPU_CALL(getMemoryInfo,     cudaMemGetInfo,            hipMemGetInfo)
H5PRISM_GPU_CALL(takeLastError,     cudaGetLastError,          hipGetLastError)
H5PRISM_GPU_CALL(getDevice,         cudaGetDevice,             hipGetDevice)
H5PRISM_GPU_CALL(setDevice,         cudaSetDevice,             hipSetDevice)
H5PRISM_GPU_CALL(synchronizeDevice, cudaDeviceSynchronize,     hipDeviceSynchronize)
H5PRISM_GPU_CALL(resetDevice,       cudaDeviceReset,           hipDeviceReset)
H5PRISM_GPU_CALL(createStream,      cudaStreamCreateWithFlags, hipStreamCreateWithFlags)
H5PRISM_GPU_CALL(destroyStream,     cudaStreamDestroy,         hipStreamDestroy)
H5PRISM_GPU_CALL(synchronizeStream, cudaStreamSynchronize,     hipStreamSynchronize)
H5PRISM_GPU_CALL(waitForEvent,      cudaStreamWaitEvent,       hipStreamWaitEvent)
H5PRISM_GPU_CALL(createEvent,       cudaEventCreateWithFlags,  hipEventCreateWithFlags)
H5PRISM_GPU_CALL(destroyEvent,      cudaEventDestroy,          hipEventDestroy)
H5PRISM_GPU_CALL(recordEvent,       cudaEventRecord,           hipEventRecord)
H5PRISM_GPU_CALL(queryEvent,        cudaEventQuery,            hipEventQuery)
H5PRISM_GPU_CALL(synchronizeEvent,  cudaEventSynchronize,      hipEventSynchronize)
H5PRISM_GPU_CALL(millisecondsBetween, cudaEventElapsedTime,    hipEventElapsedTime)
H5PRISM_GPU_CALL(allocate,          cudaMalloc,                hipMalloc)
H5PRISM_GPU_CALL(release,           cudaFree,                  hipFree)
H5PRISM_GPU_CALL(createPool,        cudaMemPoolCreate,         hipMemPoolCreate)
H5PRISM_GPU_CALL(destroyPool,       cudaMemPoolDestroy,        hipMemPoolDestroy)
H5PRISM_GPU_CALL(trimPool,          cudaMemPoolTrimTo,         hipMemPoolTrimTo)
H5PRISM_GPU_CALL(getPoolAttribute,  cudaMemPoolGetAttribute,   hipMemPoolGetAttribute)
H5PRISM_GPU_CALL(setPoolAttribute,  cudaMemPoolSetAttribute,   hipMemPoolSetAttribute)
H5PRISM_GPU_CALL(allocateInOrder,   cudaMallocFromPoolAsync,   hipMallocFromPoolAsync)
H5PRISM_GPU_CALL(releaseInOrder,    cudaFreeAsync,             hipFreeAsync)
H5PRISM_GPU_CALL(allocatePinned,    cudaHostAlloc,             hipHostMalloc)
H5PRISM_GPU_CALL(releasePinned,     cudaFreeHost,              hipHostFree)
H5PRISM_GPU_CALL(copy,              cudaMemcpyAsync,           hipMemcpyAsync)
H5PRISM_GPU_CALL(copyRows,          cudaMemcpy2DAsync,         hipMemcpy2DAsync)
H5PRISM_GPU_CALL(fill,              cudaMemsetAsync,           hipMemsetAsync)
H5PRISM_GPU_CALL(describeKernel,    cudaFuncGetAttributes,     hipFuncGetAttributes)
H5PRISM_GPU_CALL(setKernelAttribute, cudaFuncSetAttribute,     hipFuncSetAttribute)
H5PRISM_GPU_CALL(getResidentBlocks, cudaOccupancyMaxActiveBlocksPerMultiprocessor,
                                    hipOccupancyMaxActiveBlocksPerMultiprocessor)

H5PRISM_GPU_CONSTANT(kHostToDevice,   cudaMemcpyHostToDevice,   hipMemcpyHostToDevice);
H5PRISM_GPU_CONSTANT(kDeviceToHost,   cudaMemcpyDeviceToHost,   hipMemcpyDeviceToHost);
H5PRISM_GPU_CONSTANT(kDeviceToDevice, cudaMemcpyDeviceToDevice, hipMemcpyDeviceToDevice);
H5PRISM_GPU_CONSTANT(kNonBlocking,    cudaStreamNonBlocking,    hipStreamNonBlocking);
H5PRISM_GPU_CONSTANT(kUntimed,        cudaEventDisableTiming,   hipEventDisableTiming);
H5PRISM_GPU_CONSTANT(kPortable,       cudaHostAllocPortable,    hipHostMallocPortable);
H5PRISM_GPU_CONSTANT(kDynamicSharedLimit, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          hipFuncAttributeMaxDynamicSharedMemorySize);

H5PRISM_GPU_CONSTANT(kHasPools,             cudaDevAttrMemoryPoolsSupported,   hipDeviceAttributeMemoryPoolsSupported);
H5PRISM_GPU_CONSTANT(kPoolOfGpuMemory,      cudaMemAllocationTypePinned,       hipMemAllocationTypePinned);
H5PRISM_GPU_CONSTANT(kPoolOnDevice,         cudaMemLocationTypeDevice,         hipMemLocationTypeDevice);
H5PRISM_GPU_CONSTANT(kPoolReleaseThreshold, cudaMemPoolAttrReleaseThreshold,   hipMemPoolAttrReleaseThreshold);
H5PRISM_GPU_CONSTANT(kPoolHeldBytes,        cudaMemPoolAttrReservedMemCurrent, hipMemPoolAttrReservedMemCurrent);
H5PRISM_GPU_CONSTANT(kPoolUsedBytes,        cudaMemPoolAttrUsedMemCurrent,     hipMemPoolAttrUsedMemCurrent);

H5PRISM_GPU_CONSTANT(kCapabilityMajor,   cudaDevAttrComputeCapabilityMajor,  hipDeviceAttributeComputeCapabilityMajor);
H5PRISM_GPU_CONSTANT(kCapabilityMinor,   cudaDevAttrComputeCapabilityMinor,  hipDeviceAttributeComputeCapabilityMinor);
H5PRISM_GPU_CONSTANT(kMultiprocessors,   cudaDevAttrMultiProcessorCount,     hipDeviceAttributeMultiprocessorCount);
H5PRISM_GPU_CONSTANT(kLanesPerWarp,      cudaDevAttrWarpSize,                hipDeviceAttributeWarpSize);
H5PRISM_GPU_CONSTANT(kThreadsPerBlock,   cudaDevAttrMaxThreadsPerBlock,      hipDeviceAttributeMaxThreadsPerBlock);
H5PRISM_GPU_CONSTANT(kRegistersPerBlock, cudaDevAttrMaxRegistersPerBlock,    hipDeviceAttributeMaxRegistersPerBlock);
H5PRISM_GPU_CONSTANT(kConstantMemory,    cudaDevAttrTotalConstantMemory,     hipDeviceAttributeTotalConstantMemory);
H5PRISM_GPU_CONSTANT(kSharedPerBlock,    cudaDevAttrMaxSharedMemoryPerBlock, hipDeviceAttributeMaxSharedMemoryPerBlock);
H5PRISM_GPU_CONSTANT(kL2Cache,           cudaDevAttrL2CacheSize,             hipDeviceAttributeL2CacheSize);
H5PRISM_GPU_CONSTANT(kClockKilohertz,    cudaDevAttrClockRate,               hipDeviceAttributeClockRate);
H5PRISM_GPU_CONSTANT(kMemoryKilohertz,   cudaDevAttrMemoryClockRate,         hipDeviceAttributeMemoryClockRate);
H5PRISM_GPU_CONSTANT(kMemoryBusBits,     cudaDevAttrGlobalMemoryBusWidth,    hipDeviceAttributeMemoryBusWidth);
H5PRISM_GPU_CONSTANT(kLargestSharedPerBlock,    cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                                hipDeviceAttributeMaxSharedMemoryPerBlock);
H5PRISM_GPU_CONSTANT(kSharedPerMultiprocessor,  cudaDevAttrMaxSharedMemoryPerMultiprocessor,
                                                hipDeviceAttributeMaxSharedMemoryPerMultiprocessor);
H5PRISM_GPU_CONSTANT(kThreadsPerMultiprocessor, cudaDevAttrMaxThreadsPerMultiProcessor,
                                                hipDeviceAttributeMaxThreadsPerMultiProcessor);
H5PRISM_GPU_CONSTANT(kFloat32PerFloat64,        cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                                hipDeviceAttributeSingleToDoublePrecisionPerfRatio);
// clang-format on

/// By default, the line that makes it.
struct CallSite {
    CallSite(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}

    const char* file;
    int line;
};

/// Throws AllocationFailed or GpuError: "Cannot `action`: the runtime's text (file:line)". The
/// runtime forgets the error, so that no later call is blamed for it.
[[noreturn]] void fail(Result result, const std::string& action, CallSite site = {});

inline void check(Result result, const char* action, CallSite site = {}) {
    if (result != kSuccess) fail(result, action, site);
}

/// Selects the stream's GPU. Throws InvalidArgument for the CPU's stream.
[[nodiscard]] NativeStream streamForLaunch(const Stream& stream, CallSite site = {});
/// Lets a kernel's launches ask for as much shared memory as the GPU has.
void allowAllSharedMemory(const void* kernel, const Stream& stream, CallSite site);

/// For destructors, which have nobody to tell.
inline void ignore(Result result) noexcept {
    if (result != kSuccess) static_cast<void>(takeLastError());
}

} // namespace h5prism::device::gpu

#undef H5PRISM_GPU_CALL
#undef H5PRISM_GPU_CONSTANT
