#include "engine/core/expression_text.hpp"

#include "engine/core/error.hpp"

namespace h5prism {
namespace {

bool needsEscape(char letter) { return letter == '{' || letter == '}' || letter == '\\'; }

} // namespace

std::optional<Braces> bracesAt(std::string_view text, std::size_t begin) {
    Braces braces{begin};
    std::size_t depth = 1;
    for (std::size_t at = begin + 1; at < text.size(); ++at) {
        if (text[at] == '\\' && at + 1 < text.size() && needsEscape(text[at + 1])) ++at;
        else if (text[at] == '{') ++depth;
        else if (text[at] == '}') --depth;
        if (depth == 0) {
            braces.end = at + 1;
            return braces;
        }
        braces.content += text[at];
    }
    return std::nullopt;
}

std::vector<Braces> bracesIn(std::string_view text) {
    std::vector<Braces> all;
    for (std::size_t at = text.find_first_of("{'\"`"); at != std::string_view::npos;) {
        if (text[at] != '{') {
            at = text.find(text[at], at + 1);
            if (at == std::string_view::npos) break;
            at = text.find_first_of("{'\"`", at + 1);
            continue;
        }
        std::optional<Braces> braces = bracesAt(text, at);
        if (!braces) break;
        at = text.find_first_of("{'\"`", braces->end);
        all.push_back(std::move(*braces));
    }
    return all;
}

std::string inBraces(std::string_view content) {
    std::string text(1, '{');
    for (const char letter : content) {
        if (needsEscape(letter)) text += '\\';
        text += letter;
    }
    return text + '}';
}

bool isInCurrentFile(std::string_view content, const Source& expression) {
    return content.starts_with('/') && !expression.file.empty() &&
           content.find("::") == std::string_view::npos;
}

Source sourceInBraces(std::string_view content, const Source& expression) {
    Source source = isInCurrentFile(content, expression) ? Source{expression.file, std::string(content)}
                                                         : Source::parse(content);
    if (source.isExpression())
        throw Error(Status::InvalidArgument,
                    "Braces can hold only a source; put an expression in parentheses");
    source.raw = expression.raw;
    source.allowExternal = expression.allowExternal;
    return source;
}

std::string asOperand(const Source& source, std::string_view currentFile) {
    const bool isCurrent = source.file == currentFile;
    if (source.isExpression()) return '(' + (isCurrent ? source.path : source.text()).substr(1) + ')';
    const bool isShort = isCurrent && source.path.find("::") == std::string::npos;
    return inBraces(isShort ? source.path : source.text());
}

} // namespace h5prism
