#pragma once

#include "app/cli/help.hpp"
#include "engine/protocol/syntax.hpp"

#include <memory>

namespace h5prism::cli {

/// Reads one command line into the fields that the syntaxes are bound to.
class Parser {
public:
    /// The options of `common` may stand before or after any command. The syntaxes must outlive the parser,
    /// and their fields must still hold their defaults, which the help states.
    Parser(const protocol::Syntax& common, const std::vector<const protocol::Syntax*>& commands);
    ~Parser();

    struct Outcome {
        /// The index of the command that was named. Empty after --help or --version.
        std::optional<std::size_t> command{};
        /// What to print if there is no command to run.
        std::string text{};
    };

    /// `shared` is the object that `common` fills in. Throws InvalidArgument.
    [[nodiscard]] Outcome parse(const std::vector<std::string>& words, const protocol::SharedOptions& shared);

    [[nodiscard]] ProgramHelp help() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace h5prism::cli
