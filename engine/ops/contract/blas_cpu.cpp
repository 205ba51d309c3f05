#include "engine/core/ranks.hpp"
#include "engine/ops/contract/back_ends.hpp"
#include "engine/ops/contract/blas.hpp"
#include "engine/ops/shared_library.hpp"

#include <cblas.h>

#include <algorithm>

#define H5PRISM_OPENBLAS(function) openblas().find<decltype(function)>(#function)

namespace h5prism::ops::contract {
namespace {

const SharedLibrary& openblas() {
    static const SharedLibrary library("libopenblas.so.0", H5PRISM_OPENBLAS_FOLDER, adviceWithoutBlas());
    return library;
}

CBLAS_TRANSPOSE transpositionOf(const Matrix& matrix) {
    return std::array{CblasNoTrans, CblasTrans,
                      CblasConjTrans}[static_cast<std::size_t>(matrix.transposition)];
}

/// `function` is cblas_sgemm or one of its like.
template <class T, class Function, class Scalar>
void multiplyBatches(Function function, const Gemm& gemm, const ProductOperands& operands, Scalar alpha,
                     Scalar beta) {
    const auto& [a, b, d] = gemm.matrices;
    for (int batch = 0; batch < gemm.batches; ++batch) {
        function(CblasColMajor, transpositionOf(a), transpositionOf(b), gemm.rows, gemm.columns, gemm.depth,
                 alpha, static_cast<const T*>(operands.a) + batch * a.batchStride, a.pitch,
                 static_cast<const T*>(operands.b) + batch * b.batchStride, b.pitch, beta,
                 static_cast<T*>(operands.d) + batch * d.batchStride, d.pitch);
    }
}

void multiply(const Gemm& gemm, const ProductOperands& operands, Workspace /*workspace*/,
              device::Stream& /*stream*/) {
    const Complex<float> alpha{static_cast<float>(operands.alpha.re), static_cast<float>(operands.alpha.im)};
    const Complex<float> beta{static_cast<float>(operands.beta.re), static_cast<float>(operands.beta.im)};
    if (gemm.dtype == DType::Float32) {
        multiplyBatches<float>(H5PRISM_OPENBLAS(cblas_sgemm), gemm, operands, alpha.re, beta.re);
    } else if (gemm.dtype == DType::Float64) {
        multiplyBatches<double>(H5PRISM_OPENBLAS(cblas_dgemm), gemm, operands, operands.alpha.re,
                                operands.beta.re);
    } else if (gemm.dtype == DType::Complex64) {
        multiplyBatches<Complex<float>>(H5PRISM_OPENBLAS(cblas_cgemm), gemm, operands, &alpha, &beta);
    } else {
        multiplyBatches<Complex<double>>(H5PRISM_OPENBLAS(cblas_zgemm), gemm, operands, &operands.alpha,
                                         &operands.beta);
    }
}

double seconds(const Gemm& gemm, const DeviceProperties& cpu) {
    // Per multiplication, a BLAS's own packing costs more the smaller the other extents are.
    constexpr double kPackingCost = 20;
    constexpr double kCallSeconds = 2e-6;
    constexpr double kLeastForThreads = 1e6;
    const double rows = gemm.rows, columns = gemm.columns, depth = gemm.depth;
    const double flops = 2 * rows * columns * depth * (isComplex(gemm.dtype) ? 4 : 1);
    const double rate = (partType(gemm.dtype) == DType::Float32 ? cpu.float32Flops : cpu.float64Flops) /
                        (flops < kLeastForThreads ? cpu.multiprocessors : 1);
    return gemm.batches *
           (kCallSeconds + flops / rate * (0.75 + kPackingCost * (1 / rows + 1 / columns + 1 / depth)));
}

} // namespace

void offerBlasOnCpu(const Product& product, const DeviceProperties& cpu, ProductAlgorithms& offered) {
    // The last bits of OpenBLAS's products depend on its number of threads, which ranks need not share.
    if (ranks::place() != nullptr) return;
    offerBlas(product,
              {.name = kBlasAlgorithm,
               .dtype = product.dtype,
               .copiedBytesPerSecond = cpu.bytesPerSecond / 2,
               .load = [] { return openblas().loaded(); },
               .seconds = [&cpu](const Gemm& gemm) { return seconds(gemm, cpu); },
               .multiply = multiply},
              offered);
}

} // namespace h5prism::ops::contract
