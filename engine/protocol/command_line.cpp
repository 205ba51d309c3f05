#include "engine/protocol/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

/// A file name that starts with a dash would read as an option.
std::string asOperand(const std::string& text) { return text.starts_with('-') ? "./" + text : text; }

/// "512M", as --memory reads it.
std::string spellBytes(std::uint64_t bytes) {
    std::string unit;
    for (const char larger : std::string_view("KMGT")) {
        if (bytes % 1024 != 0) break;
        bytes /= 1024;
        unit = larger;
    }
    return std::to_string(bytes) + unit;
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

CommandLine::CommandLine(std::string_view command, const Settings& settings)
    : words_("h5prism-cli"), settings_(settings) {
    argument(command);
}

CommandLine& CommandLine::argument(std::string_view text) {
    words_ += " " + shellQuote(text);
    return *this;
}

CommandLine& CommandLine::source(const Source& source) {
    raw_ |= source.raw;
    allowExternal_ |= source.allowExternal;
    return argument(asOperand(source.text()));
}

CommandLine& CommandLine::source(std::string_view name, const Source& source) {
    return argument(name).source(source);
}

CommandLine& CommandLine::flag(std::string_view name, bool given) { return given ? argument(name) : *this; }

CommandLine& CommandLine::option(std::string_view name, std::string_view value) {
    return argument(name).argument(value);
}

CommandLine& CommandLine::number(std::string_view name, double value) {
    return option(name, fmt::format("{}", value));
}

CommandLine& CommandLine::integers(std::string_view name, const std::vector<std::int64_t>& values) {
    return values.empty() ? *this : option(name, fmt::format("{}", fmt::join(values, ",")));
}

CommandLine& CommandLine::destination(const Destination& destination) {
    return option("-o", asOperand(destination.text())).flag("--force", destination.replace);
}

CommandLine& CommandLine::output(const Output& output) {
    return output.destination ? destination(*output.destination) : *this;
}

std::string CommandLine::text() const {
    CommandLine whole = *this;
    whole.flag("--raw", raw_).flag("--allow-external", allowExternal_);
    if (settings_.device) whole.option("--device", settings_.device->name());
    if (settings_.memory != 0) whole.option("--memory", spellBytes(settings_.memory));
    return whole.words_;
}

} // namespace h5prism::protocol
