#include "engine/ops/contract/back_ends.hpp"

#ifdef H5PRISM_CUDA

#include "engine/core/error.hpp"
#include "engine/core/shape.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/gpu_api.hpp"
#include "engine/ops/contract/blas.hpp"
#include "engine/ops/shared_library.hpp"

#include <cublas_v2.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#define H5PRISM_CUBLAS(function) cublas().find<decltype(function)>(#function)

namespace h5prism::ops::contract {
namespace {

/// What NVIDIA recommends for its largest GPUs.
constexpr std::uint64_t kCublasWorkspace = 32 << 20;

const SharedLibrary& cublas() {
    static const SharedLibrary library(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR).c_str(),
                                       H5PRISM_CUDA_FOLDER, adviceWithoutBlas());
    return library;
}

void check(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw Error(status == CUBLAS_STATUS_ALLOC_FAILED ? Status::AllocationFailed : Status::GpuError,
                fmt::format("cuBLAS cannot multiply: {}", H5PRISM_CUBLAS(cublasGetStatusString)(status)));
}

cublasOperation_t operationOf(const Matrix& matrix) {
    return std::array{CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C}[static_cast<std::size_t>(matrix.transposition)];
}

/// `function` is cublasSgemmStridedBatched or one of its like.
template <class Function, class Scalar>
cublasStatus_t multiplyBatches(Function function, cublasHandle_t handle, const Gemm& gemm,
                               const ProductOperands& operands, Scalar alpha, Scalar beta) {
    const auto& [a, b, d] = gemm.matrices;
    return function(handle, operationOf(a), operationOf(b), gemm.rows, gemm.columns, gemm.depth, &alpha,
                    static_cast<const Scalar*>(operands.a), a.pitch, a.batchStride,
                    static_cast<const Scalar*>(operands.b), b.pitch, b.batchStride, &beta,
                    static_cast<Scalar*>(operands.d), d.pitch, d.batchStride, gemm.batches);
}

struct Shortcuts {
    bool tf32 = false;
    /// Three real products for a complex one. Only where the result is then rounded to complex64.
    bool gauss = false;
};

void multiply(Shortcuts shortcuts, const Gemm& gemm, const ProductOperands& operands, Workspace workspace,
              device::Stream& stream) {
    // Handles last as long as the process: the driver may be gone before static objects are destroyed.
    // A reset frees what a handle has on the GPU, after which it may be neither used nor destroyed.
    static std::mutex mutex;
    static std::map<std::pair<int, unsigned>, cublasHandle_t> handles;
    const std::scoped_lock lock(mutex);
    auto* const native = device::gpu::streamForLaunch(stream);
    cublasHandle_t& handle = handles[{stream.device().ordinal, device::resetCount(stream.device())}];
    if (handle == nullptr) check(H5PRISM_CUBLAS(cublasCreate_v2)(&handle));
    check(H5PRISM_CUBLAS(cublasSetStream_v2)(handle, native));
    check(H5PRISM_CUBLAS(cublasSetWorkspace_v2)(handle, workspace.data, workspace.bytes));
    check(H5PRISM_CUBLAS(cublasSetMathMode)(handle, shortcuts.tf32 ? CUBLAS_TF32_TENSOR_OP_MATH
                                                                   : CUBLAS_DEFAULT_MATH));

    const cuDoubleComplex alpha{operands.alpha.re, operands.alpha.im};
    const cuDoubleComplex beta{operands.beta.re, operands.beta.im};
    const auto call = [&](auto function, auto... scalars) {
        check(multiplyBatches(function, handle, gemm, operands, scalars...));
    };
    if (gemm.dtype == DType::Float32) {
        call(H5PRISM_CUBLAS(cublasSgemmStridedBatched), static_cast<float>(alpha.x),
             static_cast<float>(beta.x));
    } else if (gemm.dtype == DType::Float64) {
        call(H5PRISM_CUBLAS(cublasDgemmStridedBatched), alpha.x, beta.x);
    } else if (gemm.dtype == DType::Complex64) {
        call(H5PRISM_CUBLAS(cublasCgemmStridedBatched), cuComplexDoubleToFloat(alpha),
             cuComplexDoubleToFloat(beta));
    } else if (!shortcuts.gauss || gemm.batches > 1) {
        call(H5PRISM_CUBLAS(cublasZgemmStridedBatched), alpha, beta);
    } else {
        const auto& [a, b, d] = gemm.matrices;
        check(H5PRISM_CUBLAS(cublasZgemm3m)(handle, operationOf(a), operationOf(b), gemm.rows, gemm.columns,
                                            gemm.depth, &alpha,
                                            static_cast<const cuDoubleComplex*>(operands.a), a.pitch,
                                            static_cast<const cuDoubleComplex*>(operands.b), b.pitch, &beta,
                                            static_cast<cuDoubleComplex*>(operands.d), d.pitch));
    }
}

double seconds(const Gemm& gemm, double flopsPerSecond, double bytesPerSecond) {
    constexpr double kCallSeconds = 20e-6;
    constexpr double kDepthLostToEachTile = 32;
    const double rows = gemm.rows, columns = gemm.columns, depth = gemm.depth;
    const auto padded = static_cast<double>(roundUp(gemm.rows, 64) * roundUp(gemm.columns, 64));
    const double flops = 2 * padded * (depth + kDepthLostToEachTile) * (isComplex(gemm.dtype) ? 4 : 1);
    const double bytes =
        (rows * depth + depth * columns + rows * columns) * static_cast<double>(byteSize(gemm.dtype));
    return kCallSeconds + gemm.batches * std::hypot(flops / flopsPerSecond, bytes / bytesPerSecond);
}

} // namespace

void offerBlasOnGpu(const Product& product, const DeviceProperties& gpu, ProductAlgorithms& offered) {
    const auto offer = [&](std::string_view name, DType dtype, Shortcuts shortcuts, double flopsPerSecond) {
        const double bytesPerSecond = 0.75 * gpu.bytesPerSecond;
        offerBlas(product,
                  {.name = name,
                   .dtype = dtype,
                   .workspaceBytes = kCublasWorkspace,
                   .copiedBytesPerSecond = bytesPerSecond,
                   .load = [] { return cublas().loaded(); },
                   .seconds = [=](const Gemm& gemm) { return seconds(gemm, flopsPerSecond, bytesPerSecond); },
                   .multiply = std::bind_front(multiply, shortcuts)},
                  offered);
    };
    const double float64Flops = 0.88 * gpu.float64MatrixFlops;
    if (partType(product.dtype) == DType::Float64)
        return offer(kBlasAlgorithm, product.dtype, {}, float64Flops);

    const bool tf32 = product.allowTf32 && gpu.capabilityMajor >= 8;
    offer(kBlasAlgorithm, product.dtype, {.tf32 = tf32}, (tf32 ? 3 : 0.72) * gpu.float32Flops);
    if (isComplex(product.dtype))
        offer(kBlas64Algorithm, DType::Complex128, {.gauss = true}, 1.2 * float64Flops);
    else offer(kBlas64Algorithm, DType::Float64, {}, float64Flops);
}

} // namespace h5prism::ops::contract

#else

namespace h5prism::ops::contract {

// HIP comes with no BLAS, so the own kernels serve.
void offerBlasOnGpu(const Product& /*product*/, const DeviceProperties& /*gpu*/,
                    ProductAlgorithms& /*offered*/) {}

} // namespace h5prism::ops::contract

#endif
