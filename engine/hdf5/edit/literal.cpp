#include "engine/hdf5/edit/literal.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/library/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::string shortened(std::string_view text) {
    constexpr std::size_t kShownBytes = 60;
    return std::string(text.substr(0, kShownBytes)) + (text.size() > kShownBytes ? "..." : "");
}

class LiteralReader {
public:
    explicit LiteralReader(std::string_view text) : whole_(text), rest_(text) {}

    Literal readAll() {
        Literal value = read(0);
        if (!trimmed(rest_).empty()) refuse("its end");
        return value;
    }

private:
    [[noreturn]] void refuse(std::string_view expected) const {
        throw Error(Status::InvalidArgument,
                    fmt::format("Cannot read the value '{}': expected {} at character {}", shortened(whole_),
                                expected, whole_.size() - rest_.size() + 1));
    }

    bool take(char letter) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpaces), rest_.size()));
        if (!rest_.starts_with(letter)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    /// A quoted string, or a word up to one of `ends`.
    Literal readText(std::string_view ends) {
        if (!take('"')) {
            const std::string_view word = rest_.substr(0, rest_.find_first_of(ends));
            if (word.empty()) refuse("a value");
            rest_.remove_prefix(word.size());
            return {.text = std::string(trimmed(word))};
        }
        Literal quoted{Literal::Kind::Quoted};
        for (; !rest_.starts_with('"'); rest_.remove_prefix(1)) {
            if (rest_.starts_with("\\\"") || rest_.starts_with("\\\\")) rest_.remove_prefix(1);
            if (rest_.empty()) refuse("a closing quote");
            quoted.text += rest_.front();
        }
        rest_.remove_prefix(1);
        return quoted;
    }

    Literal read(std::size_t depth) {
        const bool isList = take('[');
        if (!isList && !take('{')) return readText(",]}");
        if (depth == kMaxTypeDepth + kMaxRank) refuse("fewer brackets");
        const char closing = isList ? ']' : '}';
        Literal outer{isList ? Literal::Kind::List : Literal::Kind::Struct};
        if (take(closing)) return outer;
        do {
            std::string name = isList ? std::string() : readText(":,}").text;
            if (!isList && !take(':')) refuse("':'");
            outer.items.emplace_back(read(depth + 1)).name = std::move(name);
        } while (take(','));
        if (!take(closing)) refuse(fmt::format("',' or '{}'", closing));
        return outer;
    }

    std::string_view whole_;
    std::string_view rest_;
};

std::size_t listDepth(const Literal& literal) {
    if (literal.kind != Literal::Kind::List) return 0;
    std::size_t deepest = 0;
    for (const Literal& item : literal.items) deepest = std::max(deepest, listDepth(item));
    return deepest + 1;
}

std::size_t listDepth(const TypeNode& type) {
    return type.isList() ? std::max<std::size_t>(type.extents.size(), 1) + listDepth(type.children.front())
                         : 0;
}

} // namespace

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
    return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

Literal Literal::parse(std::string_view text) { return LiteralReader(text).readAll(); }

Literal Literal::parseFor(const TypeNode& type, const std::string& text, bool mayBeList) {
    const std::string_view word = trimmed(text);
    if (mayBeList && word.starts_with('[')) return parse(text);
    if (type.isText()) return {Kind::Quoted, text};
    const bool isNested = !type.children.empty() && (word.starts_with('[') || word.starts_with('{'));
    return isNested ? parse(text) : Literal{.text = std::string(word)};
}

Extents Literal::extentsOf(const TypeNode& type) const {
    const std::size_t depth = listDepth(*this);
    Extents extents;
    for (const Literal* level = this; extents.size() + listDepth(type) < depth; level = level->items.data()) {
        if (level->kind != Kind::List) break;
        extents.push_back(level->items.size());
        if (level->items.empty()) break;
    }
    return extents;
}

void Literal::collectLeaves(std::vector<const Literal*>& leaves) const {
    if (kind != Kind::List) return leaves.push_back(this);
    for (const Literal& item : items) item.collectLeaves(leaves);
}

std::string Literal::described() const {
    if (kind == Kind::List) return fmt::format("a list of {}", items.size());
    if (kind == Kind::Struct) return "a struct";
    return "'" + shortened(text) + "'";
}

} // namespace h5prism::hdf5
