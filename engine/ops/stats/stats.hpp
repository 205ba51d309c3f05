#pragma once

#include "engine/core/missing.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/core/records/statistics.hpp"
#include "engine/ops/plan.hpp"

#include <array>

namespace h5prism::ops {

namespace stats {
struct Summary;
}

/// Which values of a tensor are described.
struct Sampling {
    ComplexPart part = ComplexPart::Abs; ///< Taken of complex elements. It means nothing for others.
    MissingMark mark{};
    /// Values outside are only counted, along with the infinities on their side.
    long double low = -HUGE_VALL;
    long double high = HUGE_VALL;
};

/// Gathers the statistics of a tensor of any type and strides.
class Summarization {
public:
    /// Copy it to the host, where toStatistics reads it.
    struct Result {
        alignas(8) std::array<std::byte, 2200> bytes;

        /// Adds the result for another tensor.
        void merge(const Result& other);
    };
    /// What a Result is to the kernels.
    using State = stats::Summary;

    /// On the plan's device.
    struct Operands {
        InputOperand values{};
        Result* result = nullptr;
    };
    struct Addresses {
        const void* values = nullptr;
        State* result = nullptr;
    };

    /// `part` is taken of complex elements, and means nothing for others.
    explicit Summarization(TensorDescriptor values, ComplexPart part = ComplexPart::Abs,
                           std::string tag = {});
    Summarization(TensorDescriptor values, const Sampling& sampling, std::string tag = {});

    [[nodiscard]] Addresses addressesOf(const Operands& operands, Device device) const;
    [[nodiscard]] std::string key() const;
    [[nodiscard]] double flops() const { return 4.0 * static_cast<double>(values_.size()); }
    [[nodiscard]] std::uint64_t movedBytes() const { return values_.size() * byteSize(values_.dtype()); }
    [[nodiscard]] std::vector<Algorithm<Addresses>> algorithms(const Context& context) const;

private:
    TensorDescriptor values_;
    Sampling sampling_;
    std::string tag_;
};

/// Makes the positions in the summary of `box` count within an array of `extents`.
void placeWithin(Summarization::Result& summary, const Box& box, const Extents& extents);

/// What the summary of an array of this type and shape says.
[[nodiscard]] Statistics toStatistics(const Summarization::Result& summary, DType dtype,
                                      const Extents& extents);

/// Plans, executes and waits, on the tensor's device.
[[nodiscard]] Statistics statistics(const ConstTensor& values, ComplexPart part = ComplexPart::Abs);

} // namespace h5prism::ops
