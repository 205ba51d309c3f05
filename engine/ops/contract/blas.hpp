#pragma once

// A product as calls of a BLAS: an operand whose layout BLAS cannot read as a matrix is first copied into the
// workspace.

#include "engine/core/tensor.hpp"
#include "engine/ops/contract/product.hpp"

#include <functional>

namespace h5prism::ops::contract {

enum class Transposition : std::uint8_t { None, Transposed, Conjugated };

struct Matrix {
    Transposition transposition = Transposition::None;
    int pitch = 1;
    std::int64_t batchStride = 0; ///< In elements.
};

/// D = alpha * A * B + beta * D, in the column-major terms of BLAS.
struct Gemm {
    DType dtype = DType::Float32;
    int rows = 1;
    int columns = 1;
    int depth = 1;
    int batches = 1;
    std::array<Matrix, 3> matrices{};
};

struct BlasLibrary {
    std::string_view name;
    DType dtype; ///< The type that it multiplies in. If it is not the product's, all tensors are copied.
    std::uint64_t workspaceBytes = 0;
    double copiedBytesPerSecond = 0;
    std::function<bool()> load;
    std::function<double(const Gemm&)> seconds;
    /// `operands.c` is null or `operands.d`.
    std::function<void(const Gemm&, const ProductOperands&, Workspace, device::Stream&)> multiply;
};

/// Offers nothing if the matrices are too large for a BLAS's 32-bit extents. The library is loaded only
/// if it may be chosen without being named; if it is then missing, the own kernels serve.
void offerBlas(const Product& product, const BlasLibrary& library, ProductAlgorithms& offered);

/// What to do if a BLAS is missing.
[[nodiscard]] std::string adviceWithoutBlas();

} // namespace h5prism::ops::contract
