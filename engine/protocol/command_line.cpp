#include "engine/protocol/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::protocol {
namespace {

bool isPlain(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || std::string_view("_-+.,:/@").find(letter) != std::string::npos;
}

/// False for control characters, ASCII's or Unicode's, and for bytes that are not UTF-8.
bool isPrintable(std::string_view text) {
    const auto quotesAndBackslashes =
        std::ranges::count_if(text, [](char letter) { return letter == '"' || letter == '\\'; });
    return fmt::format("{:?}", text).size() == text.size() + 2 + quotesAndBackslashes;
}

/// Appends the options of `syntax` that do not have their default.
void appendOptions(std::vector<std::string>& words, const Syntax& syntax, const Syntax& fresh,
                   SharedOptions& shared) {
    const std::vector<OptionValues> defaults = fresh.defaults();
    const std::vector<OptionValues> values = syntax.format(shared);
    std::vector<std::string> written;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const Option& option = syntax.options()[index];
        if (!option.isRequired && values[index] == defaults[index]) continue;
        // Such an option has no effect, and the parser would refuse it.
        if (!option.needs.empty() && std::ranges::count(written, option.needs) == 0) continue;
        written.push_back(option.names.substr(0, option.names.find(',')));
        for (const std::string& value : values[index]) {
            if (!option.isArgument()) words.push_back(written.back());
            if (option.kind != Option::Kind::Flag) words.push_back(value);
        }
    }
}

} // namespace

std::string shellQuote(std::string_view word) {
    if (!word.empty() && std::ranges::all_of(word, isPlain)) return std::string(word);
    const bool printable = isPrintable(word);
    std::string quoted = printable ? "'" : "$'";
    for (const char letter : word) {
        const auto code = static_cast<unsigned char>(letter);
        if (printable && letter == '\'') quoted += "'\\''";
        else if (printable || (code >= ' ' && code <= '~' && letter != '\'' && letter != '\\'))
            quoted += letter;
        else quoted += fmt::format("\\{:03o}", code);
    }
    return quoted + "'";
}

std::vector<std::string> detail::commandWords(const Syntax& command, const Syntax& fresh,
                                              const Settings& settings) {
    std::vector<std::string> words{command.name()};
    SharedOptions shared{settings};
    appendOptions(words, command, fresh, shared);
    for (const Step& step : command.formatSteps(shared)) {
        words.push_back(step.option);
        words.insert(words.end(), step.words.begin(), step.words.end());
    }

    SharedOptions defaults;
    Syntax common;
    Syntax freshCommon;
    declareOptions(common, shared);
    declareOptions(freshCommon, defaults);
    appendOptions(words, common, freshCommon, shared);
    return words;
}

std::string detail::shellLine(const std::vector<std::string>& words) {
    std::string line = "h5prism-cli";
    for (const std::string& word : words) line += " " + shellQuote(word);
    return line;
}

} // namespace h5prism::protocol
