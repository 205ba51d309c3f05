#include "app/cli/help.hpp"
#include "engine/protocol/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace h5prism::cli {
namespace {

using protocol::shellQuote;

/// The words to offer: "auto|cpu|gpu|gpu:N" gives "auto cpu gpu". A choice with capitals is a pattern, and is
/// left out.
std::string choices(const OptionHelp& option) {
    const auto isCapital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    if (option.placeholder.find('|') == std::string::npos) return {};
    std::vector<std::string> words;
    std::istringstream parts(option.placeholder);
    for (std::string word; std::getline(parts, word, '|');) {
        if (std::ranges::none_of(word, isCapital)) words.push_back(word);
    }
    return fmt::to_string(fmt::join(words, " "));
}

/// The branches of a bash `case` on the command and the previous word, which offer each option's choices.
std::string bashChoices(const std::string& command, const std::vector<OptionHelp>& options) {
    std::string cases;
    for (const OptionHelp& option : options) {
        if (option.placeholder.empty() || (option.names.empty() && choices(option).empty())) continue;
        for (const std::string& previous : option.names.empty() ? std::vector{command} : option.names) {
            cases += fmt::format("        {}:{}) words='{}' ;;\n", command, previous, choices(option));
        }
    }
    return cases;
}

std::string allNames(const std::vector<OptionHelp>& options) {
    std::string names;
    for (const OptionHelp& option : options) {
        for (const std::string& name : option.names) names += " " + name;
    }
    return names;
}

std::string zshSpecifications(const std::vector<OptionHelp>& options) {
    std::string specifications;
    for (const OptionHelp& option : options) {
        std::string help;
        for (const char letter : option.help) help += letter == ']' ? "\\]" : std::string(1, letter);
        const std::string value =
            choices(option).empty() ? ":value:_files" : ":value:(" + choices(option) + ")";
        if (option.names.empty() && !choices(option).empty()) specifications += " " + shellQuote(value);
        for (const std::string& name : option.names) {
            specifications += " " + shellQuote(fmt::format("{}[{}]{}", name, help,
                                                           option.placeholder.empty() ? "" : value));
        }
    }
    return specifications;
}

std::string fishLines(const std::string& start, const std::vector<OptionHelp>& options) {
    std::string lines;
    for (const OptionHelp& option : options) {
        if (option.names.empty() && choices(option).empty()) continue;
        lines += start;
        for (const std::string& name : option.names) {
            lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
        }
        if (!choices(option).empty()) lines += " -x -a " + shellQuote(choices(option));
        else if (!option.placeholder.empty()) lines += " -r";
        lines += " -d " + shellQuote(option.help) + "\n";
    }
    return lines;
}

} // namespace

std::string bashCompletion(const ProgramHelp& program) {
    std::vector<std::string> names;
    std::string options;
    std::string values = bashChoices("*", program.options);
    for (const CommandHelp& command : program.commands) {
        names.push_back(command.name);
        options += fmt::format("            {}) command=$word options+='{}' ;;\n", command.name,
                               allNames(command.options));
        values += bashChoices(command.name, command.options);
    }
    return fmt::format(R"(_h5prism_cli() {{
    local word command='' words='' options='{}'
    for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
        [[ $command ]] || case $word in
{}        esac
    done
    case $command:$3 in
{}        :*) words='{}' ;;
    esac
    [[ $2 == -* ]] && words=$options
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _h5prism_cli {}
)",
                       allNames(program.options), options, values, fmt::join(names, " "), program.name);
}

std::string zshCompletion(const ProgramHelp& program) {
    std::string commands;
    std::string cases;
    for (const CommandHelp& command : program.commands) {
        commands += " " + shellQuote(command.name + ":" + command.summary);
        cases += fmt::format("    arguments:{}) _arguments $common{} '*:file:_files' ;;\n", command.name,
                             zshSpecifications(command.options));
    }
    return fmt::format(R"(#compdef {}
local curcontext=$curcontext state line
local -a common=({} )
local -a actions=({} )
_arguments -C $common '1: :->command' '*:: :->arguments' && return
case $state:$line[1] in
    command:*) _describe command actions ;;
{}esac
)",
                       program.name, zshSpecifications(program.options), commands, cases);
}

std::string fishCompletion(const ProgramHelp& program) {
    const std::string start = "complete -c " + program.name;
    std::string lines = fishLines(start, program.options);
    std::vector<std::string> names;
    names.reserve(program.commands.size());
    for (const CommandHelp& command : program.commands) names.push_back(command.name);
    for (const CommandHelp& command : program.commands) {
        lines += fmt::format("{} -n 'not __fish_seen_subcommand_from {}' -f -a {} -d {}\n", start,
                             fmt::join(names, " "), command.name, shellQuote(command.summary));
        lines += fishLines(fmt::format("{} -n '__fish_seen_subcommand_from {}'", start, command.name),
                           command.options);
    }
    return lines;
}

} // namespace h5prism::cli
