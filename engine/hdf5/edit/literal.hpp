#pragma once

#include "engine/core/shape.hpp"
#include "engine/core/type_tree.hpp"

namespace h5prism::hdf5 {

/// A value as the user typed it, in the notation that tables and `show` print: [1, 2], {x: 1, s: "text"}.
/// What a word means depends on the type that it is stored in.
struct Literal {
    enum class Kind : std::uint8_t { Word, Quoted, List, Struct };

    Kind kind = Kind::Word;
    std::string text{};
    /// Of a struct's member.
    std::string name{};
    std::vector<Literal> items{};

    /// Throws InvalidArgument.
    [[nodiscard]] static Literal parse(std::string_view text);
    /// Reads `text` for elements of `type`. A string is taken as it stands, unless `mayBeList` and it starts
    /// with a bracket.
    [[nodiscard]] static Literal parseFor(const TypeNode& type, const std::string& text, bool mayBeList);

    /// The shape of the array of such elements that this spells, going by its first items.
    [[nodiscard]] Extents extentsOf(const TypeNode& type) const;
    /// All that is no list, in row-major order.
    void collectLeaves(std::vector<const Literal*>& leaves) const;
    /// For messages.
    [[nodiscard]] std::string described() const;
};

[[nodiscard]] std::string_view trimmed(std::string_view text);

} // namespace h5prism::hdf5
