#include "app/cli/commands.hpp"

#include "app/cli/parser.hpp"

#include <algorithm>

namespace h5prism::cli {
namespace {

std::vector<std::function<BoundCommand()>>& registry() {
    static std::vector<std::function<BoundCommand()>> binders;
    return binders;
}

void declareCommonOptions(Syntax& syntax, CommonOptions& options) {
    static constexpr std::array<std::string_view, 5> kLevels{"debug", "info", "warning", "error", "off"};
    declareOptions(syntax, options.shared);
    protocol::Option& wait = syntax.option(
        "--wait", "SECONDS", "How long the HDF5 library may work on one object before h5prism gives up",
        options.waitSeconds);
    wait.parse = [&options](const protocol::TypedValue& typed) {
        parseValue(typed, options.waitSeconds);
        if (!(options.waitSeconds > 0)) throw typed.mismatch("a number above 0, or inf");
    };
    syntax.choice("--log-level", kLevels, "How much to log", options.logLevel);
}

/// Every command, in the order of their names, and the options that they all take.
struct Program {
    Syntax common;
    std::vector<BoundCommand> commands;

    explicit Program(CommonOptions& options) {
        declareCommonOptions(common, options);
        for (const auto& bind : registry()) commands.push_back(bind());
        std::ranges::sort(commands, {}, [](const BoundCommand& command) { return command.syntax.name(); });
    }

    [[nodiscard]] Parser parser() const {
        std::vector<const Syntax*> syntaxes;
        syntaxes.reserve(commands.size());
        for (const BoundCommand& command : commands) syntaxes.push_back(&command.syntax);
        return {common, syntaxes};
    }
};

} // namespace

void Command::add(std::function<BoundCommand()> bind) { registry().push_back(std::move(bind)); }

Exit runCommand(const std::vector<std::string>& words, CommonOptions& options,
                const std::function<void()>& beforeRunning) {
    const Program program(options);
    const Parser::Outcome parsed = program.parser().parse(words, options.shared);
    if (!parsed.command) {
        Session::printText(parsed.text);
        return Exit::Done;
    }
    if (beforeRunning) beforeRunning();
    Session session(options);
    return program.commands.at(*parsed.command).run(session);
}

ProgramHelp programHelp() {
    CommonOptions defaults;
    return Program(defaults).parser().help();
}

} // namespace h5prism::cli
