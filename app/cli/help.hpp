#pragma once

// What --help says, as plain data, and the files that are made of it.

#include <string>
#include <vector>

namespace h5prism::cli {

struct OptionHelp {
    std::vector<std::string> names; ///< With their dashes. None for an argument.
    std::string placeholder;        ///< "DEST", or the choices: "sum|mean". Empty for a flag.
    std::string help;
};

struct CommandHelp {
    std::string name;
    std::string summary;
    std::vector<OptionHelp> options; ///< For the program: the options that all commands take.
    std::string footer;              ///< Lines of prose, headings that end in ':', and indented examples.
};

struct ProgramHelp : CommandHelp {
    std::string version;
    std::vector<CommandHelp> commands;
};

[[nodiscard]] std::string manPage(const ProgramHelp& program);
[[nodiscard]] std::string bashCompletion(const ProgramHelp& program);
[[nodiscard]] std::string zshCompletion(const ProgramHelp& program);
[[nodiscard]] std::string fishCompletion(const ProgramHelp& program);

} // namespace h5prism::cli
