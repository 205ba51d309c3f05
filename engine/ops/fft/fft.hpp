#pragma once

#include "engine/core/tensor.hpp"

#include <memory>

namespace h5prism::ops {

/// Discrete Fourier transforms of one length, on the calling thread. Give each thread its own.
class Fft {
public:
    struct Options {
        std::uint64_t length = 1;
        /// Complex64 or Complex128.
        DType dtype = DType::Complex128;
        bool isInverse = false;
        /// Each result is multiplied by it.
        double factor = 1;
    };

    [[nodiscard]] static std::unique_ptr<Fft> make(const Options& options);
    /// About the most memory that one takes.
    [[nodiscard]] static std::uint64_t bytesFor(const Options& options);

    virtual ~Fft() = default;

    /// Transforms each line along the last axis. The tensors lie on the host, with any strides. `input` has
    /// the options' type or that of its parts, and its lines are filled up with zeros to the options' length.
    virtual void transform(const ConstTensor& input, const Tensor& output) = 0;
};

} // namespace h5prism::ops
