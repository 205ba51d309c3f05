#include "engine/datasets/expression/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace h5prism::expression {
namespace {

using Kind = Node::Kind;

/// Python's precedence, from the loosest to the tightest.
enum class Level : std::uint8_t {
    None,
    Or,
    And,
    Not,
    Compare,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
    Power
};

constexpr std::array<std::pair<std::string_view, Level>, 20> kLevels{
    {{"or", Level::Or},     {"and", Level::And},    {"<", Level::Compare},  {"<=", Level::Compare},
     {">", Level::Compare}, {">=", Level::Compare}, {"==", Level::Compare}, {"!=", Level::Compare},
     {"|", Level::BitOr},   {"^", Level::BitXor},   {"&", Level::BitAnd},   {"<<", Level::Shift},
     {">>", Level::Shift},  {"+", Level::Sum},      {"-", Level::Sum},      {"*", Level::Product},
     {"/", Level::Product}, {"//", Level::Product}, {"%", Level::Product},  {"**", Level::Power}}};

Level tighter(Level level) { return static_cast<Level>(static_cast<int>(level) + 1); }

class Parser {
public:
    Parser(std::string_view text, bool isCondition)
        : text_(text), tokens_(tokensOf(text)), isCondition_(isCondition) {}

    Node whole() {
        Node node = block();
        if (peek().kind != Token::Kind::End) expected("an operator");
        return node;
    }

private:
    [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
        return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
    }
    [[nodiscard]] bool sees(std::string_view word, std::size_t ahead = 0) const {
        const Token& token = peek(ahead);
        return (token.kind == Token::Kind::Sign || token.kind == Token::Kind::Name) && token.text == word;
    }
    bool takes(std::string_view word) {
        const bool isThere = sees(word);
        next_ += isThere ? 1 : 0;
        return isThere;
    }
    void require(std::string_view word) {
        if (!takes(word)) expected(fmt::format("'{}'", word));
    }
    [[noreturn]] void expected(std::string_view what) const {
        throw PlacedError({Status::InvalidExpression, fmt::format("Expected {}", what)}, text_, peek().place);
    }

    /// A node without children for the next token, which is taken.
    Node leaf(Kind kind) {
        const Token& token = tokens_[next_++];
        return {kind, token.text, token.place};
    }
    [[nodiscard]] Node emptyHere(Kind kind, std::string text = {}) const {
        return {kind, std::move(text), {peek().place.begin, peek().place.begin}};
    }
    void add(Node& parent, Node child) const {
        parent.place = {std::min(parent.place.begin, child.place.begin),
                        std::max(parent.place.end, child.place.end)};
        parent.depth = std::max(parent.depth, child.depth + 1);
        if (parent.depth > kMaxDepth) throw PlacedError(tooDeep(), text_, child.place);
        parent.children.push_back(std::move(child));
    }
    void close(Node& node, std::string_view bracket) {
        node.place.end = peek().place.end;
        require(bracket);
    }

    Node binding() {
        if (peek().kind != Token::Kind::Name) expected("a name");
        Node node = leaf(Kind::Binding);
        require("=");
        add(node, expression());
        return node;
    }

    Node block() {
        if (!sees("let") || peek(1).kind != Token::Kind::Name) return expression();
        Node node = emptyHere(Kind::Block);
        while (takes("let")) {
            add(node, binding());
            require(";");
        }
        add(node, expression());
        return node;
    }

    [[nodiscard]] Level levelOfNext() const {
        if (isCondition_ && (sees("|") || sees("&"))) return sees("|") ? Level::Or : Level::And;
        const auto* const found =
            std::ranges::find_if(kLevels, [&](const auto& row) { return sees(row.first); });
        return found != kLevels.end() ? found->second : Level::None;
    }

    /// Takes operators of this level and tighter ones.
    Node expression(Level loosest = Level::Or) {
        if (++nesting_ > kMaxDepth) throw PlacedError(tooDeep(), text_, peek().place);
        Node left = prefixed();
        for (Level level = levelOfNext(); level >= loosest; level = levelOfNext()) {
            if (level == Level::Compare) {
                left = comparison(std::move(left));
                continue;
            }
            Node operation = leaf(Kind::Operator);
            add(operation, std::move(left));
            add(operation, expression(level == Level::Power ? Level::Sign : tighter(level)));
            left = std::move(operation);
        }
        --nesting_;
        return left;
    }

    Node comparison(Node first) {
        Node chain{Kind::Comparison, "", first.place};
        add(chain, std::move(first));
        while (levelOfNext() == Level::Compare) {
            Node link = leaf(Kind::Operator);
            add(link, expression(tighter(Level::Compare)));
            const Node& operand = link.children[0];
            // `a > 5 & b < 4` would mean `a > (5 & b) < 4`, which nobody intends.
            if (levelOfNext() == Level::Compare && operand.kind == Kind::Operator &&
                !operand.isInParentheses &&
                (operand.text == "&" || operand.text == "|" || operand.text == "^")) {
                throw PlacedError({Status::InvalidExpression,
                                   fmt::format("'{0}' binds more tightly than a comparison, so write "
                                               "(a > b) {0} (c < d)",
                                               operand.text)},
                                  text_, operand.place);
            }
            add(chain, std::move(link));
        }
        return chain;
    }

    Node prefixed() {
        const bool negates = sees("not") || (isCondition_ && sees("~"));
        if (!negates && !sees("-") && !sees("+") && !sees("~")) return suffixed();
        Node operation = leaf(Kind::Operator);
        add(operation, expression(negates ? Level::Not : Level::Sign));
        return operation;
    }

    Node suffixed() {
        Node node = atom();
        while (sees("[") || sees(".")) {
            const bool isSubscript = tokens_[next_++].text == "[";
            if (!isSubscript && peek().kind != Token::Kind::Name) expected("a name");
            Node outer = isSubscript ? emptyHere(Kind::Subscript) : leaf(Kind::Attribute);
            add(outer, std::move(node));
            if (isSubscript) {
                add(outer, index());
                while (takes(",") && !sees("]")) add(outer, index());
                close(outer, "]");
            } else if (sees("(")) {
                addArguments(outer);
            }
            node = std::move(outer);
        }
        return node;
    }

    Node index() {
        if (sees("...")) return leaf(Kind::Ellipsis);
        const auto bound = [this](bool isLeftOut) {
            return isLeftOut ? emptyHere(Kind::Name, "None") : expression();
        };
        Node start = bound(sees(":"));
        if (!sees(":")) return start;
        Node slice{Kind::Slice, "", start.place};
        add(slice, std::move(start));
        while (slice.children.size() < 3)
            add(slice, bound(!takes(":") || sees(":") || sees(",") || sees("]")));
        return slice;
    }

    void addArguments(Node& call) {
        call.kind = Kind::Call;
        require("(");
        bool hasKeywords = false;
        while (!sees(")")) {
            const bool isKeyword = peek().kind == Token::Kind::Name && sees("=", 1);
            if (hasKeywords && !isKeyword) expected("name=value, because the argument before it has a name");
            hasKeywords = isKeyword;
            add(call, isKeyword ? binding() : expression());
            if (!takes(",")) break;
        }
        close(call, ")");
    }

    /// A list, a tuple, or something in parentheses.
    Node bracketed() {
        const std::string_view bracket = sees("[") ? "]" : ")";
        Node list = leaf(Kind::List);
        while (!sees(bracket)) {
            Node item = block();
            if (bracket == ")" && list.children.empty() && sees(")")) {
                item.isInParentheses = true;
                item.place.begin = list.place.begin;
                close(item, bracket);
                return item;
            }
            add(list, std::move(item));
            if (!takes(",")) break;
        }
        close(list, bracket);
        return list;
    }

    Node atom() {
        const Token::Kind kind = peek().kind;
        if (kind == Token::Kind::Number) return leaf(Kind::Number);
        if (kind == Token::Kind::Text) return leaf(Kind::Text);
        if (kind == Token::Kind::Source) return leaf(Kind::Source);
        if (kind == Token::Kind::QuotedName) return leaf(Kind::Name);
        if (sees("(") || sees("[")) return bracketed();
        if (sees("/")) expected("a value; write a source in braces, as in {file.h5::/path}");
        if (kind != Token::Kind::Name || sees("and") || sees("or")) expected("a value");
        Node node = leaf(Kind::Name);
        if (sees("(")) addArguments(node);
        return node;
    }

    std::string_view text_;
    std::vector<Token> tokens_;
    bool isCondition_;
    std::size_t next_ = 0;
    std::size_t nesting_ = 0;
};

} // namespace

Node parse(std::string_view text, bool isCondition) { return Parser(text, isCondition).whole(); }

Error tooDeep() {
    return {Status::LimitExceeded, fmt::format("The expression is nested more than {} deep", kMaxDepth)};
}

} // namespace h5prism::expression
