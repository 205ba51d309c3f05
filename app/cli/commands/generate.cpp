#include "app/cli/commands.hpp"
#include "engine/core/error.hpp"

#include <array>

namespace h5prism::cli {
namespace {

constexpr std::array<std::string_view, 4> kKinds{"man", "bash", "zsh", "fish"};
constexpr std::array kWriters{manPage, bashCompletion, zshCompletion, fishCompletion};

struct Arguments {
    std::optional<std::size_t> kind;
};

void declareCommand(Syntax& command, Arguments& arguments) {
    command.describe("generate", "Print the man page, or a shell's completion script",
                     {"generate man | man -l -", "generate bash >h5prism-cli.bash"});
    command.choice("KIND", kKinds, "What to print", arguments.kind);
}

Exit generate(Session& /*session*/, const Arguments& arguments) {
    if (!arguments.kind) throw Error(Status::InvalidArgument, "KIND is required: man, bash, zsh or fish");
    Session::printText(kWriters.at(*arguments.kind)(programHelp()));
    return Exit::Done;
}

const Command kGenerate(generate);

} // namespace
} // namespace h5prism::cli
