#include "app/cli/parser.hpp"

#include "engine/core/error.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

namespace h5prism::cli {
namespace {

using protocol::Option;
using protocol::OptionValues;
using protocol::Syntax;

constexpr std::string_view kOverview = R"(A SOURCE names the data to read:
  run.h5::/events/energy                  a dataset, or a field of a dataset of structs
  'run.h5::/x[::2, -1]'                   a slice, as in NumPy
  'run.h5::/events[where e > 5][sort t]'  the rows of a table, filtered and sorted
  '=log({run.h5::/x} / 2)'                an expression, with NumPy's function names
  reference.npy                           a NumPy file
  ssh://host/data/run.h5::/x              a file on another machine; also https://... and s3://...
A DEST names the dataset to write, as in out.h5::/name.
Axes count from 0 in HDF5's order, and a negative number counts from the end.
The exit status is 0 for success, 1 if 'compare' found differences, and 2 for an error.

Examples:
  h5prism-cli demo demo.h5
  h5prism-cli ls demo.h5 -r
  h5prism-cli sum demo.h5::/volume --each-axis -o sums.h5::/volume
  h5prism-cli sum --help)";

constexpr const char* kCommonGroup = "Common options";

std::string helpWithDefault(const Option& option, const OptionValues& initial) {
    const bool hasDefault = !option.isRequired && initial.size() == 1 && !initial.front().empty();
    return hasDefault ? option.help + " (default: " + initial.front() + ")" : option.help;
}

/// Makes CLI11 collect an option's values in `given`, as the user typed them.
CLI::Option* addOption(CLI::App& app, const Option& option, const std::string& help, OptionValues& given) {
    if (option.kind == Option::Kind::Flag)
        return app.add_flag_callback(option.names, [&given] { given.emplace_back(); }, help);
    const CLI::callback_t collect = [&given](const CLI::results_t& values) {
        given.insert(given.end(), values.begin(), values.end());
        return true;
    };
    CLI::Option* const added = app.add_option(option.names, collect, help)->type_name(option.placeholder);
    if (option.kind == Option::Kind::Repeatable) {
        if (option.isArgument()) added->expected(1, -1)->allow_extra_args();
        else added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }
    return added->required(option.isRequired);
}

/// A syntax, and the values that the command line gives for each of its options.
struct Collector {
    const Syntax& syntax;
    std::vector<OptionValues> defaults = syntax.defaults();
    std::vector<OptionValues> given = std::vector<OptionValues>(defaults.size());

    std::vector<CLI::Option*> addTo(CLI::App& app) {
        std::vector<CLI::Option*> added;
        for (std::size_t index = 0; index < given.size(); ++index) {
            const Option& option = syntax.options()[index];
            added.push_back(addOption(app, option, helpWithDefault(option, defaults[index]), given[index]));
            if (!option.excludes.empty()) added.back()->excludes(app.get_option(option.excludes));
            if (!option.needs.empty()) added.back()->needs(app.get_option(option.needs));
        }
        return added;
    }

    void addAsCommonTo(CLI::App& app) {
        for (CLI::Option* option : addTo(app))
            option->group(kCommonGroup)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    }
};

/// Reverses the words, as CLI11 expects, and keeps it from reading "[old].h5::/x[1,2]" as a list.
std::vector<std::string> forParser(std::vector<std::string> words) {
    for (std::string& word : words) {
        if (word.starts_with('[') && word.find("::") != std::string::npos) word.insert(0, "./");
    }
    std::ranges::reverse(words);
    return words;
}

/// Takes a command's steps out of `words`. CLI11 would not keep their order, and would read a value such as
/// "[[1, 1]]" in its own way.
std::vector<protocol::Step> takeSteps(std::vector<std::string>& words, const Syntax& command) {
    std::vector<protocol::Step> steps;
    for (auto word = std::ranges::find(words, command.name()); word != words.end();) {
        const std::string name = word->substr(0, word->find('='));
        const auto option = std::ranges::find(command.options(), name, &Option::names);
        if (option == command.options().end() || option->kind != Option::Kind::Step) {
            ++word;
            continue;
        }
        if (name != *word) word->erase(0, name.size() + 1);
        else word = words.erase(word);
        const std::ptrdiff_t count = std::ranges::count(option->placeholder, ' ') + 1;
        if (words.end() - word < count)
            throw Error(Status::InvalidArgument, name + " must be followed by " + option->placeholder);
        steps.push_back({name, {word, word + count}});
        word = words.erase(word, word + count);
    }
    return steps;
}

std::string explain(const CLI::ParseError& error, const CLI::App& program) {
    const std::vector<const CLI::App*> chosen =
        program.get_subcommands([](const CLI::App* command) { return command->parsed(); });
    const std::vector<std::string> extras = program.remaining(true);
    std::string problem = error.what();
    if (!extras.empty()) {
        const std::string& word = extras.front();
        const char* const kind = word.starts_with('-') ? "option" : chosen.empty() ? "command" : "argument";
        problem = "Unexpected " + std::string(kind) + " '" + word + "'";
    }
    return problem + "; see 'h5prism-cli " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") +
           "--help'";
}

CommandHelp helpOf(const CLI::App& app) {
    CommandHelp command{app.get_name(), app.get_description(), {}, app.get_footer()};
    for (const CLI::Option* option : app.get_options()) {
        const bool common = option->get_group() == kCommonGroup || option == app.get_help_ptr();
        if (common && app.get_parent() != nullptr) continue;
        OptionHelp help{{}, option->get_type_name(), option->get_description()};
        for (const std::string& name : option->get_snames()) help.names.push_back("-" + name);
        for (const std::string& name : option->get_lnames()) help.names.push_back("--" + name);
        if (help.names.empty() && help.placeholder.empty()) help.placeholder = option->get_name();
        command.options.push_back(std::move(help));
    }
    return command;
}

/// Prints the footer as it is; newer versions of CLI11 would run its lines together.
class HelpFormatter : public CLI::Formatter {
public:
    std::string make_footer(const CLI::App* /*app*/) const override { return {}; }
    std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
        std::string help = Formatter::make_help(app, std::move(name), mode);
        return CLI::detail::rtrim(help) + "\n\n" + app->get_footer() + "\n";
    }
};

} // namespace

struct Parser::State {
    Collector common;
    std::vector<Collector> commands{};
    CLI::App program{"Inspect HDF5 files, and compute on them with the GPU or the CPU", "h5prism-cli"};

    explicit State(const Syntax& commonSyntax) : common{commonSyntax} {}

    [[nodiscard]] const CLI::App& appOf(const Collector& command) const {
        return *program.get_subcommand(command.syntax.name());
    }
};

Parser::Parser(const Syntax& common, const std::vector<const Syntax*>& commands)
    : state_(std::make_unique<State>(common)) {
    CLI::App& program = state_->program;
    program.formatter(std::make_shared<HelpFormatter>());
    program.footer(std::string(kOverview));
    program.require_subcommand(0, 1);
    program.set_version_flag("--version", "h5prism-cli " H5PRISM_VERSION);
    state_->common.addAsCommonTo(program);
    state_->commands.reserve(commands.size());
    for (const Syntax* syntax : commands) {
        std::string footer = "Examples:";
        for (const std::string& example : syntax->examples()) footer += "\n  h5prism-cli " + example;
        CLI::App& app = *program.add_subcommand(syntax->name(), syntax->summary());
        app.group("Commands")->footer(footer);
        state_->commands.emplace_back(Collector{*syntax}).addTo(app);
        state_->common.addAsCommonTo(app);
    }
}

Parser::~Parser() = default;

ProgramHelp Parser::help() const {
    ProgramHelp program{helpOf(state_->program), "h5prism " H5PRISM_VERSION, {}};
    for (const Collector& command : state_->commands)
        program.commands.push_back(helpOf(state_->appOf(command)));
    return program;
}

Parser::Outcome Parser::parse(const std::vector<std::string>& words, const protocol::SharedOptions& shared) {
    CLI::App& program = state_->program;
    std::vector<std::string> rest = words;
    std::vector<protocol::Step> steps;
    for (const std::string& word : words) {
        const auto named = std::ranges::find(state_->commands, word,
                                             [](const Collector& command) { return command.syntax.name(); });
        if (named == state_->commands.end()) continue;
        steps = takeSteps(rest, named->syntax);
        break;
    }
    try {
        program.parse(forParser(rest));
    } catch (const CLI::CallForHelp&) {
        return {.text = program.help()};
    } catch (const CLI::CallForVersion& version) {
        return {.text = std::string(version.what()) + "\n"};
    } catch (const CLI::ParseError& error) {
        throw Error(Status::InvalidArgument, explain(error, program));
    }
    // The common options go first, because a source needs to know of --raw and a destination of --force.
    state_->common.syntax.parse(state_->common.given, shared);
    for (std::size_t index = 0; index < state_->commands.size(); ++index) {
        const Collector& command = state_->commands[index];
        if (!state_->appOf(command).parsed()) continue;
        command.syntax.parse(command.given, shared);
        for (const protocol::Step& step : steps) command.syntax.parseStep(step, shared);
        return {index};
    }
    throw Error(Status::InvalidArgument, "A command is required; see 'h5prism-cli --help'");
}

} // namespace h5prism::cli
