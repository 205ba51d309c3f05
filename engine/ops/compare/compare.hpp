#pragma once

#include "engine/core/missing.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/ops/plan.hpp"

#include <array>

namespace h5prism::ops {

namespace compare {
struct Tally;
}

/// Compares a tensor with a reference of the same extents. Types and strides may differ.
class Comparison {
public:
    /// Copy it to the host, where toDifferences reads it.
    struct Result {
        alignas(8) std::array<std::byte, 120> bytes;

        /// Adds the result for another pair of tensors.
        void merge(const Result& other);
    };
    /// What a Result is to the kernels.
    using State = compare::Tally;

    /// On the plan's device.
    struct Operands {
        InputOperand a{};
        InputOperand b{};
        /// Unless null, gets a - b: row-major without gaps, of differenceType.
        OutputOperand difference{};
        Result* result = nullptr;
    };
    struct Addresses {
        const void* a = nullptr;
        const void* b = nullptr;
        void* difference = nullptr;
        State* result = nullptr;
    };

    /// `b` is the reference. Throws TensorMismatch or InvalidArgument.
    Comparison(TensorDescriptor a, TensorDescriptor b, Tolerance tolerance = {}, std::string tag = {});

    /// The same, where elements may be missing.
    [[nodiscard]] Comparison withMarks(MissingMark a, MissingMark b) const;

    [[nodiscard]] Addresses addressesOf(const Operands& operands, Device device) const;
    [[nodiscard]] std::string key() const;
    [[nodiscard]] double flops() const { return 6.0 * static_cast<double>(a_.size()); }
    [[nodiscard]] std::uint64_t movedBytes() const {
        return a_.size() * (byteSize(a_.dtype()) + byteSize(b_.dtype()));
    }
    [[nodiscard]] std::vector<Algorithm<Addresses>> algorithms(const Context& context) const;

private:
    TensorDescriptor a_;
    TensorDescriptor b_;
    MissingMark aMark_;
    MissingMark bMark_;
    Tolerance tolerance_;
    std::string tag_;
};

/// Makes the positions in the tally of `box` count within an array of `extents`.
void placeWithin(Comparison::Result& tally, const Box& box, const Extents& extents);

/// What the tally of arrays of this shape says.
[[nodiscard]] Differences toDifferences(const Comparison::Result& tally, const Extents& extents);

/// Plans, executes and waits. Throws TensorMismatch unless both tensors are on one device.
[[nodiscard]] Differences differences(const ConstTensor& a, const ConstTensor& b, Tolerance tolerance = {});

} // namespace h5prism::ops
