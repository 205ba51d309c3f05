#pragma once

// The text of an expression as a tree. Parsing looks at no file.

#include "engine/datasets/expression/expression.hpp"

namespace h5prism::expression {

inline constexpr std::size_t kMaxLength = 256U << 10;
inline constexpr std::size_t kMaxDepth = 200;
/// Operations are counted as if each name from `let` were written out, since reading may cost as much.
inline constexpr std::uint64_t kMaxOperations = 10'000;

struct Token {
    enum class Kind : std::uint8_t { Number, Name, QuotedName, Text, Source, Sign, End };

    Kind kind = Kind::End;
    /// Without any quotes or braces.
    std::string text;
    Place place;
};

/// The tokens after the '=' that the text may start with. The last is an End. Throws PlacedError.
[[nodiscard]] std::vector<Token> tokensOf(std::string_view text);

struct Node {
    enum class Kind : std::uint8_t {
        Number,
        Text,
        Source,
        Name,
        List,
        /// `text` is the sign, and there are one or two children.
        Operator,
        /// `a < b <= c`: the first operand, and then an Operator with one child for each further one.
        Comparison,
        Call,
        /// `text=child` in a call, or `let text = child` in a block.
        Binding,
        /// Bindings, and then their use.
        Block,
        Attribute,
        /// What is indexed, and then each index.
        Subscript,
        /// `start:stop:step`, where a part that is left out is the name None.
        Slice,
        Ellipsis,
    };

    Kind kind = Kind::Name;
    std::string text;
    Place place;
    std::vector<Node> children{};
    std::size_t depth = 1;
    bool isInParentheses = false;
};

/// See Options::isCondition. Throws PlacedError.
[[nodiscard]] Node parse(std::string_view text, bool isCondition = false);

/// What an expression past kMaxDepth is refused with.
[[nodiscard]] Error tooDeep();

} // namespace h5prism::expression
