#pragma once

// A product seen as a batch of matrix products, whose tiles are boxes.

#include "engine/ops/contract/walk.hpp"

namespace h5prism::ops::contract {

/// The modes that make up the rows, the columns or the depth.
class Side {
public:
    /// `first` and `second` are the two tensors that have the side. The product must outlive this.
    Side(const Product& product, ModeKind kind, Role first, Role second);

    /// Fastest in that tensor first.
    [[nodiscard]] const ModeIndices& modes(Role role) const { return orders_[role == first_ ? 0 : 1]; }
    [[nodiscard]] double size() const { return size_; }
    /// The smallest distance between two of its elements in that tensor; huge if there is none.
    [[nodiscard]] std::uint64_t leastStride(Role role) const;
    /// The rows, columns or depth of a tile.
    [[nodiscard]] std::uint32_t positions(const BoxShape& shape) const;

    /// The shapes worth trying for a tile of at most `capacity` positions.
    [[nodiscard]] std::vector<BoxShape> shapes(std::uint32_t capacity) const;
    /// Copies this side's part of a shape.
    void assign(BoxShape& to, const BoxShape& from) const;

private:
    const Modes& modes_;
    Role first_;
    std::array<ModeIndices, 2> orders_;
    double size_;
};

struct MatrixSides {
    explicit MatrixSides(const Product& seen);

    /// For a Walk: tiles that share rows of A, the larger operand, follow each other.
    [[nodiscard]] ModeIndices walkingOrder(const BoxShape& shape) const;

    const Product& product;
    Side rows;
    Side columns;
    Side depth;
};

/// The indices of the modes of one kind, fastest in that tensor first.
[[nodiscard]] ModeIndices modesByStride(const Modes& modes, ModeKind kind, Role role);

} // namespace h5prism::ops::contract
