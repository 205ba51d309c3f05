#pragma once

#include "app/cli/help.hpp"
#include "app/cli/session.hpp"
#include "engine/protocol/syntax.hpp"

#include <memory>

namespace h5prism::cli {

using protocol::Syntax;

enum class Exit { Done = 0, Different = 1, Failed = 2 };

/// A command's syntax, and the function that runs it once the syntax has parsed its arguments.
struct BoundCommand {
    Syntax syntax;
    std::function<Exit(Session&)> run;
};

/// Adds a command to the program. Each file in commands/ defines one:
///
///     const Command kSum(sum);
///
/// `Arguments` is a request, or another struct that has a `declareCommand`. `run` fails by throwing.
class Command {
public:
    template <class Arguments>
    explicit Command(Exit (*run)(Session&, const Arguments&)) {
        add([run] {
            const auto arguments = std::make_shared<Arguments>();
            BoundCommand command{{}, [run, arguments](Session& session) { return run(session, *arguments); }};
            declareCommand(command.syntax, *arguments);
            return command;
        });
    }

private:
    static void add(std::function<BoundCommand()> bind);
};

/// Runs the command that `words` name. It fills in `options` first, so that a failure can be reported as they
/// ask. `beforeRunning` may then refuse the command, by throwing.
[[nodiscard]] Exit runCommand(const std::vector<std::string>& words, CommonOptions& options,
                              const std::function<void()>& beforeRunning = {});

[[nodiscard]] ProgramHelp programHelp();

} // namespace h5prism::cli
