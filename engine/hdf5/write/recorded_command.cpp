#include "engine/hdf5/write/recorded_command.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/core/url.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

/// The length of the first word: up to a space that is neither quoted nor escaped.
std::size_t wordLength(std::string_view text) {
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '\'') quoted = !quoted;
        else if (!quoted && text[at] == '\\') ++at;
        else if (!quoted && text[at] == ' ') return at;
    }
    return text.size();
}

std::string withoutFoldersInBraces(std::string_view expression) {
    std::string result;
    std::size_t copied = 0;
    for (std::size_t brace = expression.find("{/"); brace != std::string_view::npos;
         brace = expression.find("{/", copied)) {
        result += expression.substr(copied, brace + 1 - copied);
        const std::optional<Braces> braces = bracesAt(expression, brace);
        copied = expression.rfind(
                     '/', std::min(expression.find("::", brace), braces ? braces->end - 1 : brace + 1)) +
                 1;
    }
    return result.append(expression.substr(copied));
}

std::string withoutFolder(std::string_view word) {
    const std::size_t start = word.starts_with("$'") ? 2 : word.starts_with('\'') ? 1 : 0;
    if (word.substr(start).starts_with('=')) return withoutFoldersInBraces(word);
    if (!word.substr(start).starts_with('/')) return std::string(word);
    const std::string_view name = word.substr(word.rfind('/', word.find("::")) + 1);
    // A name that starts with a dash would read as an option.
    return std::string(word.substr(0, start)).append(name.starts_with('-') ? "./" : "").append(name);
}

} // namespace

std::string withoutFolders(std::string_view command) {
    std::string result;
    while (!command.empty()) {
        const std::size_t length = wordLength(command);
        result += withoutFolder(command.substr(0, length));
        result += command.substr(length, 1);
        command.remove_prefix(std::min(length + 1, command.size()));
    }
    return withoutSecrets(result);
}

} // namespace h5prism::hdf5
