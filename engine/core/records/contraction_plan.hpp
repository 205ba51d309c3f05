#pragma once

#include "engine/core/device_id.hpp"
#include "engine/core/dtype.hpp"
#include "engine/core/shape.hpp"

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism {

/// The least precision of a contraction's arithmetic. Tf32 is float32, but lets a GPU round the
/// factors to 10 bits of fraction.
enum class ComputeType : std::uint8_t { Float32, Float64, Tf32 };
inline constexpr std::array<std::string_view, 3> kComputeTypeNames{"float32", "float64", "tf32"};

// The algorithms for a product of two operands.
inline constexpr std::string_view kDirectAlgorithm = "direct";
inline constexpr std::string_view kTiledAlgorithm = "tiled";
inline constexpr std::string_view kBlasAlgorithm = "blas";
/// Only for float32 and complex64, on a GPU.
inline constexpr std::string_view kBlas64Algorithm = "blas64";
inline constexpr std::array kContractionAlgorithms{kDirectAlgorithm, kTiledAlgorithm, kBlasAlgorithm,
                                                   kBlas64Algorithm};
/// Takes the quickest of the above for each product of a contraction that has several.
inline constexpr std::string_view kMixedAlgorithm = "mixed";

struct ModeExtent {
    std::string name; ///< A letter, or "...0", "...1" for the axes of an ellipsis.
    std::uint64_t extent = 0;
    bool summed = false;
};

/// How a contraction of datasets runs.
struct ContractionPlan {
    std::vector<ModeExtent> modes;
    std::string order; ///< The order of the products, such as "(0 (1 2))".
    double flops = 0;
    std::uint64_t movedBytes = 0;
    Device device;
    std::string algorithm;
    std::uint64_t workspaceBytes = 0;
    std::uint64_t tiles = 1; ///< More than 1 if it does not fit the memory at once.
};

} // namespace h5prism
