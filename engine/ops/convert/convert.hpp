#pragma once

#include "engine/core/records/complex_part.hpp"
#include "engine/core/records/loss_report.hpp"
#include "engine/core/tensor.hpp"
#include "engine/ops/plan.hpp"

#include <optional>

namespace h5prism::ops {

struct ConversionOptions {
    /// Taken of each element first. Needed from a complex type to a real one.
    std::optional<ComplexPart> part{};
    /// The target is uint8 and gets bits, one to a byte, as files hold them.
    bool bitsAsBytes = false;
    /// What is too large for float32 or complex64 becomes infinity, as in a cast. It still counts as clamped.
    bool overflowToInfinity = false;
};

/// Copies a tensor into another of the same extents and any type and strides, so it also permutes
/// and slices. Each value is rounded once, to nearest, ties to even. One that does not fit is clamped
/// (NaN to 0) and counted; whether that is an error is the caller's to decide.
class Conversion {
public:
    /// On the plan's device. The tensors must not overlap. On a GPU, elements are aligned to their
    /// size and packed bits to 4 bytes.
    struct Operands {
        InputOperand source{};
        OutputOperand target{};
        LossReport* report = nullptr; ///< Overwritten, unless null.
    };
    struct Addresses {
        const void* source = nullptr;
        void* target = nullptr;
        LossReport* report = nullptr;
    };

    /// Throws TensorMismatch, InvalidTensorDescriptor, or ConversionFailed if a part is needed.
    Conversion(TensorDescriptor source, TensorDescriptor target, ConversionOptions options = {},
               std::string tag = {});

    [[nodiscard]] const TensorDescriptor& source() const { return source_; }
    [[nodiscard]] const TensorDescriptor& target() const { return target_; }
    [[nodiscard]] const ConversionOptions& options() const { return options_; }

    [[nodiscard]] Addresses addressesOf(const Operands& operands, Device device) const;
    [[nodiscard]] std::string key() const;
    [[nodiscard]] double flops() const { return 0; }
    [[nodiscard]] std::uint64_t movedBytes() const;
    [[nodiscard]] std::vector<Algorithm<Addresses>> algorithms(const Context& context) const;

private:
    TensorDescriptor source_;
    TensorDescriptor target_;
    ConversionOptions options_;
    std::string tag_;
};

/// Converts host tensors: on all cores, or inside a parallelFor on the calling thread.
void convert(const Tensor& target, const ConstTensor& source, const ConversionOptions& options = {});
/// Converts tensors on the stream's device, with no workspace. On a GPU it only queues the work.
void convert(const Tensor& target, const ConstTensor& source, device::Stream& stream,
             const ConversionOptions& options = {});

/// Like convert, but it waits, and says what was lost.
[[nodiscard]] LossReport convertAndReport(const Tensor& target, const ConstTensor& source,
                                          const ConversionOptions& options = {});
[[nodiscard]] LossReport convertAndReport(const Tensor& target, const ConstTensor& source,
                                          device::Stream& stream, const ConversionOptions& options = {});

} // namespace h5prism::ops
