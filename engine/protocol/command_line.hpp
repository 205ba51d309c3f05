#pragma once

#include "engine/core/job.hpp"
#include "engine/core/source.hpp"
#include "engine/protocol/computed.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism::protocol {

/// `word` as one argument for bash or zsh: on one line, and free of control characters.
[[nodiscard]] std::string shellQuote(std::string_view word);

/// Spells a request as the command that makes it:
///
///     CommandLine("sum", settings).source(source).integers("--axis", axes).output(output).text()
class CommandLine {
public:
    CommandLine(std::string_view command, const Settings& settings);

    CommandLine& argument(std::string_view text);
    /// An argument, with --raw and --allow-external as it needs.
    CommandLine& source(const Source& source);
    /// The same as an option's value.
    CommandLine& source(std::string_view name, const Source& source);
    CommandLine& flag(std::string_view name, bool given = true);
    CommandLine& option(std::string_view name, std::string_view value);
    CommandLine& number(std::string_view name, double value);
    /// "--axis 0,2"; nothing if there are no values.
    CommandLine& integers(std::string_view name, const std::vector<std::int64_t>& values);
    /// -o, with --force as it needs.
    CommandLine& destination(const Destination& destination);
    /// The same, if there is a destination.
    CommandLine& output(const Output& output);

    [[nodiscard]] std::string text() const;

private:
    std::string words_;
    Settings settings_;
    bool raw_ = false;
    bool allowExternal_ = false;
};

} // namespace h5prism::protocol
