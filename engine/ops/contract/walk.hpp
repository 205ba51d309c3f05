#pragma once

// The order in which a kernel goes through a product, box by box.
//
// A box takes a few indices along several modes: those that are fastest in A, in B and in D. So all
// three are touched in long runs whatever the order of their modes. All boxes have one shape, so where
// an element lies within its box is worked out once, and a step needs only the box's origin.
//
// An item is a box of the result, or of one part of a split sum. Its steps are the boxes that are
// summed into it.

#include "engine/ops/contract/arithmetic.hpp"

namespace h5prism::ops::contract {

/// The indices that a box takes along each mode of a product.
using BoxShape = std::array<std::uint32_t, kMaxModes + 1>;

[[nodiscard]] BoxShape singleElement();

/// A mode whose last box sticks out has one of these bits. A place in the box has the bits of the
/// modes along which it would then be outside, and a step those along which its box is the last.
/// Where the two share a bit, there is no element.
using EdgeBits = std::uint32_t;
inline constexpr int kEdgeBitCount = 14;
inline constexpr EdgeBits kAllEdges = (1U << kEdgeBitCount) - 1;
/// Every step has this one: it marks places that are padding.
inline constexpr EdgeBits kPaddingEdge = 1;
/// No step has this one, so a kernel may use it to leave out any place.
inline constexpr EdgeBits kSpareEdge = 1U << (kEdgeBitCount - 1);

struct alignas(16) Step {
    std::int64_t offsetBytes[3];
    EdgeBits edges;
    bool endsItem;
    /// False past the end of the sum, which the last part of a split one may reach.
    bool exists;
};

struct WalkAxis {
    Divisor boxes;
    EdgeBits edge;
    std::int64_t strideBytes[3];
};

struct Walk {
    WalkAxis axes[kMaxModes + 1]; ///< The kept modes, fastest first, then the summed ones.
    std::uint32_t keptAxes;
    std::uint32_t axisCount;
    std::uint32_t items;
    Divisor stepsPerItem;
    std::int64_t partBytes;

    [[nodiscard]] H5PRISM_HOST_DEVICE Step step(std::uint32_t item, std::uint32_t index) const {
        Step step{{}, kPaddingEdge, index + 1 == stepsPerItem.value, true};
        const auto follow = [&](std::uint32_t first, std::uint32_t end, std::uint32_t number) {
            H5PRISM_NO_UNROLL
            for (std::uint32_t i = first; i < end; ++i) {
                const std::uint32_t box = axes[i].boxes.takeDigit(number);
                if (box + 1 == axes[i].boxes.value) step.edges |= axes[i].edge;
                for (int role = 0; role < 3; ++role)
                    step.offsetBytes[role] += box * axes[i].strideBytes[role];
            }
            return number;
        };
        const std::uint32_t part = follow(0, keptAxes, item);
        step.offsetBytes[kD] += part * partBytes;
        step.exists = follow(keptAxes, axisCount, part * stepsPerItem.value + index) == 0;
        return step;
    }

    /// Of a worker that takes every `workers`th item.
    [[nodiscard]] H5PRISM_HOST_DEVICE std::uint32_t stepCount(std::uint32_t worker,
                                                              std::uint32_t workers) const {
        return (items - worker + workers - 1) / workers * stepsPerItem.value;
    }
    [[nodiscard]] H5PRISM_HOST_DEVICE Step step(std::uint32_t worker, std::uint32_t workers,
                                                std::uint32_t number) const {
        const std::uint32_t index = stepsPerItem.takeDigit(number);
        return step(worker + number * workers, index);
    }
};

using ModeIndices = std::vector<std::size_t>;

/// A product cut into boxes.
class Boxes {
public:
    /// Both must outlive this.
    Boxes(const Product& product, const BoxShape& shape) : product_(product), shape_(shape) {}

    [[nodiscard]] std::uint64_t along(std::size_t mode) const;
    [[nodiscard]] double kept() const { return count(false); }
    [[nodiscard]] double summed() const { return count(true); }
    /// The most elements between two of one box, in any tensor.
    [[nodiscard]] double widestSpan() const;
    /// Whether a Walk can count them, and 32 bits the elements within one.
    [[nodiscard]] bool canWalk(std::uint32_t parts) const;

    /// 0 if the mode's last box is full.
    [[nodiscard]] EdgeBits edge(std::size_t mode) const;
    /// The indices that its last box takes.
    [[nodiscard]] std::uint32_t lastCount(std::size_t mode) const;

    /// `order` lists all modes, those to be gone through first at its front.
    [[nodiscard]] Walk walk(ModeIndices order, std::uint32_t parts = 1, std::uint64_t partBytes = 0) const;

private:
    [[nodiscard]] double count(bool summed) const;
    [[nodiscard]] bool sticksOut(std::size_t mode) const;

    const Product& product_;
    const BoxShape& shape_;
};

} // namespace h5prism::ops::contract
