#pragma once

#include "engine/protocol/computed.hpp"
#include "engine/protocol/option_values.hpp"

#include <functional>

namespace h5prism::protocol {

/// An option or a positional argument, bound to the field that it sets.
struct Option {
    enum class Kind { Flag, Single, Repeatable, Step };

    std::string names;       ///< "--axis" or "-o,--output". An argument's name has no dash: "SOURCE".
    std::string placeholder; ///< Stands for the value in the help: "DEST", or the choices, "sum|mean".
    std::string help;
    /// Sets the field from one value.
    std::function<void(const TypedValue&)> parse;
    /// The values that give the field its present content.
    std::function<OptionValues(SharedOptions&)> format;
    Kind kind = Kind::Single;
    bool isRequired = false;
    /// The names of options, declared earlier, that must not or that must be given with this one.
    std::string excludes{};
    std::string needs{};

    [[nodiscard]] bool isArgument() const { return !names.starts_with('-'); }
};

/// One use of an option whose order among the others matters, with the words that follow it.
struct Step {
    std::string option;
    std::vector<std::string> words;
};

/// What a command takes. It is declared once, by a function that binds each option to a field of a request:
///
///     void declareCommand(Syntax& command, SumRequest& request) {
///         command.describe("sum", "Sum a dataset", {"sum cube.h5::/x --axis 0,2"});
///         command.argument("SOURCE", "The dataset", request.source);
///         command.option("--axis", "0,2", "The axes to sum away", request.axes);
///     }
///
/// Parsing, the help, the man page, completion and the recorded command all follow from that. An option's
/// default is what its field holds in a new request. The request must outlive the syntax.
class Syntax {
public:
    /// `examples` are command lines without the program's name.
    void describe(std::string name, std::string summary, std::vector<std::string> examples);

    // The reference that each of these returns is valid until the next option is declared.
    Option& add(Option option);
    Option& flag(std::string names, std::string help, bool& field);

    /// For a field of any type in option_values.hpp.
    template <class Field>
    Option& option(std::string names, std::string placeholder, std::string help, Field& field) {
        constexpr bool kIsList = requires { field.emplace_back(); };
        return add({std::move(names), std::move(placeholder), std::move(help),
                    [&field](const TypedValue& typed) { parseValue(typed, field); },
                    [&field](SharedOptions& shared) { return formatValue(field, shared); },
                    kIsList ? Option::Kind::Repeatable : Option::Kind::Single});
    }

    /// A required positional argument. A list takes all the arguments that remain.
    template <class Field>
    Option& argument(std::string name, std::string help, Field& field) {
        Option& added = option(std::move(name), "", std::move(help), field);
        added.isRequired = true;
        return added;
    }

    /// For an enum or an optional one. `words` name its values in order, and must be static.
    template <class Field>
    Option& choice(std::string names, std::span<const std::string_view> words, std::string help,
                   Field& field) {
        using Enum = typename decltype(std::optional(field))::value_type;
        return add({std::move(names), joinChoices(words), std::move(help),
                    [&field, words](const TypedValue& typed) {
                        field = static_cast<Enum>(parseChoice(typed, words));
                    },
                    [&field, words](SharedOptions& /*shared*/) {
                        const std::optional<Enum> value = field;
                        return value ? formatChoice(static_cast<std::size_t>(*value), words) : OptionValues{};
                    }});
    }

    /// An option that takes a word for each in its placeholder. All steps reach `bindSteps` in their order.
    void step(std::string name, std::string placeholder, std::string help);
    void bindSteps(std::function<void(const Step&, const SharedOptions&)> parse,
                   std::function<std::vector<Step>(SharedOptions&)> format);
    void parseStep(const Step& step, const SharedOptions& shared) const { parseStep_(step, shared); }
    [[nodiscard]] std::vector<Step> formatSteps(SharedOptions& shared) const;

    /// A required name of a file to write, and the field that --force sets to allow replacing it.
    Option& outputFile(std::string names, std::string placeholder, std::string help, std::string& file,
                       bool& replace);
    // These declare -o DEST, which is required only for a plain Destination.
    void output(std::string help, Destination& destination);
    void output(std::string help, std::optional<Destination>& destination);
    void output(Output& output);
    /// A required -o DEST that may also name a whole file.
    void outputOrFile(std::string help, Destination& destination);

    /// For a default that depends on the shared options. `apply` is called before any option is parsed.
    void preset(std::function<void(const SharedOptions&)> apply);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const std::string& summary() const { return summary_; }
    [[nodiscard]] const std::vector<std::string>& examples() const { return examples_; }
    [[nodiscard]] const std::vector<Option>& options() const { return options_; }
    /// Where the request writes its result; null if it writes none.
    [[nodiscard]] Destination* destination() const { return findDestination_ ? findDestination_() : nullptr; }

    /// Sets the fields from the values given for each option. Throws InvalidArgument.
    void parse(std::span<const OptionValues> given, const SharedOptions& shared) const;
    /// The values of each option that give the fields their present content.
    [[nodiscard]] std::vector<OptionValues> format(SharedOptions& shared) const;
    /// The default of each option. The request must be a new one.
    [[nodiscard]] std::vector<OptionValues> defaults() const;

private:
    static std::string joinChoices(std::span<const std::string_view> words);
    static OptionValues formatChoice(std::size_t index, std::span<const std::string_view> words);

    std::string name_;
    std::string summary_;
    std::vector<std::string> examples_;
    std::vector<Option> options_;
    std::vector<std::function<void(const SharedOptions&)>> presets_;
    std::function<Destination*()> findDestination_;
    std::function<void(const Step&, const SharedOptions&)> parseStep_;
    std::function<std::vector<Step>(SharedOptions&)> formatSteps_;
};

/// Declares the options that every command takes.
void declareOptions(Syntax& syntax, SharedOptions& shared);

} // namespace h5prism::protocol
