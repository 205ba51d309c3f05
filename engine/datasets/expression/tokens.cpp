#include "engine/datasets/expression/syntax.hpp"

#include "engine/core/expression_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::expression {
namespace {

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

/// Any character beyond ASCII counts, since a table's columns may have such names.
bool isLetter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
           static_cast<unsigned char>(letter) > 127;
}

bool continuesCharacter(char byte) { return (byte & 0xc0) == 0x80; }

std::string placeText(std::string_view text, Place place) {
    constexpr std::size_t kShownBytes = 120;
    if (place.begin >= text.size()) return "at the end of the expression";
    const std::string_view part = text.substr(place.begin, place.end - place.begin);
    std::size_t shown = std::min(part.size(), kShownBytes);
    while (shown > 0 && shown < part.size() && continuesCharacter(part[shown])) --shown;
    const std::size_t before =
        place.begin - std::ranges::count_if(text.substr(0, place.begin), continuesCharacter);
    return fmt::format("at character {} of the expression: {}{}", before + 1, part.substr(0, shown),
                       shown < part.size() ? "..." : "");
}

/// A number runs on over any letters, so that "2x" is one bad number and not two tokens.
std::size_t endOfWord(std::string_view text, std::size_t begin, bool isNumber) {
    const bool isHex = text.substr(begin).starts_with("0x");
    std::size_t end = begin + 1;
    for (; end < text.size(); ++end) {
        const char letter = text[end];
        const bool followsExponent = !isHex && (text[end - 1] == 'e' || text[end - 1] == 'E');
        const bool isOfNumber = letter == '.' || ((letter == '+' || letter == '-') && followsExponent);
        if (!isLetter(letter) && !isDigit(letter) && !(isNumber && isOfNumber)) break;
    }
    return end;
}

Token tokenAt(std::string_view text, std::size_t begin) {
    using Kind = Token::Kind;
    const auto refusal = [&](const std::string& cause, std::size_t end) {
        return PlacedError({Status::InvalidExpression, cause}, text, {begin, end});
    };
    const std::string_view rest = text.substr(begin);
    const char first = rest[0];
    if (first == '{') {
        std::optional<Braces> braces = bracesAt(text, begin);
        if (!braces) throw refusal("This '{' is never closed", text.size());
        return {Kind::Source, std::move(braces->content), {begin, braces->end}};
    }
    if (first == '\'' || first == '"' || first == '`') {
        const std::size_t last = rest.find(first, 1);
        if (last == std::string_view::npos) throw refusal("This quote is never closed", text.size());
        return {first == '`' ? Kind::QuotedName : Kind::Text,
                std::string(rest.substr(1, last - 1)),
                {begin, begin + last + 1}};
    }
    const bool isNumber = isDigit(first) || (first == '.' && rest.size() > 1 && isDigit(rest[1]));
    if (isNumber || isLetter(first)) {
        const std::size_t end = endOfWord(text, begin, isNumber);
        return {isNumber ? Kind::Number : Kind::Name, std::string(rest.substr(0, end - begin)), {begin, end}};
    }
    for (const std::string_view sign : {"...", "**", "//", "<=", ">=", "==", "!=", "<<", ">>"}) {
        if (rest.starts_with(sign)) return {Kind::Sign, std::string(sign), {begin, begin + sign.size()}};
    }
    if (first == '@') throw refusal("For a matrix product, write einsum('ij,jk', a, b)", begin + 1);
    if (std::string_view("+-*/%&|^~<>=()[],:;.").find(first) == std::string_view::npos)
        throw refusal("This character has no meaning here", begin + 1);
    return {Kind::Sign, {first}, {begin, begin + 1}};
}

} // namespace

PlacedError::PlacedError(const Error& error, std::string_view text, Place where)
    : Error(error.status(), fmt::format("{} ({})", error.what(), placeText(text, where)), error.remedy()),
      cause(error.what()),
      place(where) {}

std::vector<Token> tokensOf(std::string_view text) {
    if (text.size() > kMaxLength) {
        throw PlacedError(
            {Status::LimitExceeded,
             fmt::format("The expression has {} bytes, and the limit is {}", text.size(), kMaxLength)},
            text, {kMaxLength, text.size()});
    }
    std::vector<Token> tokens;
    const auto skipSpace = [text](std::size_t at) { return text.find_first_not_of(" \t\r\n", at); };
    for (std::size_t at = skipSpace(text.starts_with('=') ? 1 : 0); at != std::string_view::npos;
         at = skipSpace(tokens.back().place.end))
        tokens.push_back(tokenAt(text, at));
    tokens.push_back({Token::Kind::End, "", {text.size(), text.size()}});
    return tokens;
}

} // namespace h5prism::expression
