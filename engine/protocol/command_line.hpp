#pragma once

// Spells a request as the command that makes it. The window shows that command, and results store it.

#include "engine/protocol/syntax.hpp"

namespace h5prism::protocol {

template <class Request>
concept HasCommand = requires(Syntax& syntax, Request& request) { declareCommand(syntax, request); };

/// `word` as one argument for bash or zsh: on one line, and free of control characters.
[[nodiscard]] std::string shellQuote(std::string_view word);

namespace detail {
/// `fresh` is the same syntax as `command`, bound to a new request.
[[nodiscard]] std::vector<std::string> commandWords(const Syntax& command, const Syntax& fresh,
                                                    const Settings& settings);
[[nodiscard]] std::string shellLine(const std::vector<std::string>& words);
} // namespace detail

/// The words after the program's name. Options that have their default are left out.
template <HasCommand Request>
[[nodiscard]] std::vector<std::string> commandWords(Request request, const Settings& settings) {
    Request defaults{};
    Syntax command;
    Syntax fresh;
    declareCommand(command, request);
    declareCommand(fresh, defaults);
    return detail::commandWords(command, fresh, settings);
}

/// The whole command, quoted for a shell.
template <HasCommand Request>
[[nodiscard]] std::string commandLine(const Request& request, const Settings& settings) {
    return detail::shellLine(commandWords(request, settings));
}

/// Puts the command into the request's destination, to be stored with the result, unless one is there.
template <HasCommand Request>
void recordCommand(Request& request, const Settings& settings) {
    Syntax command;
    declareCommand(command, request);
    Destination* const destination = command.destination();
    if (destination != nullptr && destination->command.empty())
        destination->command = commandLine(request, settings);
}

} // namespace h5prism::protocol
