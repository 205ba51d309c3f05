#include "engine/core/query_text.hpp"

#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"

#include <algorithm>
#include <cctype>

namespace h5prism {
namespace {

constexpr std::string_view kWhere = "[where ";
constexpr std::string_view kSort = "[sort ";
constexpr std::size_t kNone = std::string_view::npos;
/// Opening a source recurses once for each step, so their number is limited.
constexpr std::size_t kMostSteps = 8;

/// The place after the bracket that closes the one at `begin`. Those in quotes and braces do not count.
std::size_t endOfBrackets(std::string_view text, std::size_t begin) {
    std::size_t depth = 0;
    for (std::size_t at = begin; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '{') {
            const std::optional<Braces> braces = bracesAt(text, at);
            if (!braces) break;
            at = braces->end - 1;
        } else if (letter == '\'' || letter == '"' || letter == '`') {
            at = text.find(letter, at + 1);
            if (at == kNone) break;
        } else if (letter == '(' || letter == '[') {
            ++depth;
        } else if (letter == ')' || letter == ']') {
            --depth;
        }
        if (depth == 0) return at + 1;
    }
    return kNone;
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

void readOrder(std::string_view text, RowQuery& query) {
    query.descending = text.starts_with('-');
    text = trimmed(text.substr(query.descending ? 1 : 0));
    const bool isQuoted = text.size() > 1 && text.starts_with('`') && text.ends_with('`');
    if (isQuoted) text = text.substr(1, text.size() - 2);
    for (std::size_t at = 0; at < text.size(); at += isQuoted && text[at] == '`' ? 2 : 1)
        query.sortColumn += text[at];
}

/// Looks for steps from `from` on.
std::optional<QueriedSource> splitFrom(const Source& source, std::size_t from) {
    const std::string_view path = source.path;
    std::optional<QueriedSource> split;
    for (std::size_t steps = 1;; ++steps) {
        const std::size_t begin = std::min(path.find(kWhere, from), path.find(kSort, from));
        if (begin == kNone) return split;
        const std::size_t end = endOfBrackets(path, begin);
        const bool sorts = path.substr(begin).starts_with(kSort);
        if (end == kNone || path[end - 1] != ']')
            throw Error(Status::InvalidExpression, "A bracket or a quote is not closed in " + source.path);
        if (steps > kMostSteps)
            throw Error(Status::LimitExceeded, "A source can have at most 8 [where] and [sort] steps");
        if (!sorts || !split || begin != from || !split->query.sortColumn.empty()) {
            split = {source, {}, {}};
            split->table.path.resize(begin);
        }
        const std::size_t first = begin + (sorts ? kSort : kWhere).size();
        const std::string_view text = trimmed(path.substr(first, end - 1 - first));
        if (sorts) readOrder(text, split->query);
        else split->query.filter = text;
        split->rest = path.substr(end);
        from = end;
    }
}

} // namespace

std::optional<QueriedSource> splitAtQuery(const Source& source) {
    const std::string& path = source.path;
    if (path.find(kWhere) == kNone && path.find(kSort) == kNone) return std::nullopt;
    if (!source.isExpression()) return splitFrom(source, 0);

    // Steps follow an expression only if all of it is in parentheses or braces.
    const std::size_t end = path[1] == '(' || path[1] == '{' ? endOfBrackets(path, 1) : kNone;
    std::size_t last = end;
    while (last < path.size() && path[last] == '[') last = endOfBrackets(path, last);
    if (last != path.size()) return std::nullopt;
    if (std::optional<QueriedSource> split = splitFrom(source, end); split || path[1] == '{') return split;
    // Slicing an expression puts it in parentheses again.
    Source inner = source;
    inner.path = '=' + path.substr(2, end - 3);
    constexpr std::string_view kTooDeep = "=((((((((((((((((";
    std::optional<QueriedSource> split = path.starts_with(kTooDeep) ? std::nullopt : splitAtQuery(inner);
    if (split) split->rest += path.substr(end);
    return split;
}

Source withQuery(const Source& table, const RowQuery& query) {
    std::string steps;
    if (!query.filter.empty()) steps.append(kWhere).append(query.filter) += ']';
    if (!query.sortColumn.empty())
        steps.append(kSort).append(query.descending ? "-" : "").append(quotedColumn(query.sortColumn)) += ']';
    const bool isEnclosed =
        table.isExpression() && table.path[1] == '(' && endOfBrackets(table.path, 1) == table.path.size();
    if (!isEnclosed) return table.sliced(steps);
    Source queried = table;
    queried.path += steps;
    return queried;
}

std::string quotedColumn(std::string_view name) {
    const auto isInWord = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    if (!name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, isInWord))
        return std::string(name);
    std::string quoted = "`";
    for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
    return quoted + '`';
}

} // namespace h5prism
