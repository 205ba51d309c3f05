#include "engine/protocol/syntax.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace h5prism::protocol {
namespace {

constexpr const char* kOutputNames = "-o,--output";

} // namespace

void Syntax::describe(std::string name, std::string summary, std::vector<std::string> examples) {
    name_ = std::move(name);
    summary_ = std::move(summary);
    examples_ = std::move(examples);
}

Option& Syntax::add(Option option) { return options_.emplace_back(std::move(option)); }

Option& Syntax::flag(std::string names, std::string help, bool& field) {
    return add(
        {std::move(names), "", std::move(help), [&field](const TypedValue& /*typed*/) { field = true; },
         [&field](SharedOptions& /*shared*/) { return OptionValues(field ? 1 : 0); }, Option::Kind::Flag});
}

void Syntax::step(std::string name, std::string placeholder, std::string help) {
    add({std::move(name),
         std::move(placeholder),
         std::move(help),
         {},
         [](SharedOptions& /*shared*/) { return OptionValues{}; },
         Option::Kind::Step});
}

void Syntax::bindSteps(std::function<void(const Step&, const SharedOptions&)> parse,
                       std::function<std::vector<Step>(SharedOptions&)> format) {
    parseStep_ = std::move(parse);
    formatSteps_ = std::move(format);
}

std::vector<Step> Syntax::formatSteps(SharedOptions& shared) const {
    return formatSteps_ ? formatSteps_(shared) : std::vector<Step>();
}

Option& Syntax::outputFile(std::string names, std::string placeholder, std::string help, std::string& file,
                           bool& replace) {
    const auto parse = [&file, &replace](const TypedValue& typed) {
        file = typed.text;
        replace = typed.shared.force;
    };
    const auto format = [&file, &replace](SharedOptions& shared) {
        shared.force |= replace;
        return OptionValues{formatFileName(file)};
    };
    return add({std::move(names), std::move(placeholder), std::move(help), parse, format,
                Option::Kind::Single, true});
}

void Syntax::output(std::string help, Destination& destination) {
    option(kOutputNames, "DEST", std::move(help), destination).isRequired = true;
    findDestination_ = [&destination] { return &destination; };
}

void Syntax::output(std::string help, std::optional<Destination>& destination) {
    option(kOutputNames, "DEST", std::move(help), destination);
    findDestination_ = [&destination] { return destination ? &*destination : nullptr; };
}

void Syntax::outputOrFile(std::string help, Destination& destination) {
    output(std::move(help), destination);
    options_.back().parse = [&destination](const TypedValue& typed) {
        const Source place = Source::parse(typed.text.starts_with('=') ? "./" + typed.text : typed.text);
        destination = {place.file, place.path, typed.shared.force};
    };
}

void Syntax::output(Output& output) {
    this->output("Write the result to out.h5::/name instead of printing it", output.destination);
    preset([&output](const SharedOptions& shared) { output.abridge = !shared.json; });
}

void Syntax::preset(std::function<void(const SharedOptions&)> apply) { presets_.push_back(std::move(apply)); }

void Syntax::parse(std::span<const OptionValues> given, const SharedOptions& shared) const {
    for (const auto& apply : presets_) apply(shared);
    for (std::size_t index = 0; index < given.size(); ++index) {
        const Option& option = options_.at(index);
        const std::string longName = option.names.substr(option.names.rfind(',') + 1);
        for (const std::string& text : given[index]) option.parse({longName, text, shared});
    }
}

std::vector<OptionValues> Syntax::format(SharedOptions& shared) const {
    std::vector<OptionValues> values;
    values.reserve(options_.size());
    for (const Option& option : options_) values.push_back(option.format(shared));
    return values;
}

std::vector<OptionValues> Syntax::defaults() const {
    SharedOptions shared;
    parse({}, shared);
    return format(shared);
}

std::string Syntax::joinChoices(std::span<const std::string_view> words) {
    return fmt::to_string(fmt::join(words, "|"));
}

OptionValues Syntax::formatChoice(std::size_t index, std::span<const std::string_view> words) {
    if (index >= words.size()) throw Error(Status::InvalidArgument, "A request holds an unknown choice");
    return {std::string(words[index])};
}

void declareOptions(Syntax& syntax, SharedOptions& shared) {
    std::uint64_t& memory = shared.settings.memory;
    syntax.flag("--json", "Print one JSON object, even if the command fails", shared.json);
    syntax.flag("--force", "When writing, replace a destination that exists", shared.force);
    syntax.flag("--raw",
                "Use the numbers as they are stored, without the scaling and masking that the file declares",
                shared.raw);
    syntax.flag("--allow-external", "Allow external raw storage to be read from outside the file's folder",
                shared.allowExternal);
    syntax.option("--device", "auto|cpu|gpu|gpu:N", "Where to compute", shared.settings.device);
    syntax.add({"--memory", "SIZE",
                "The memory limit for buffers, such as 512M or 4G (default: half of the host's memory, and "
                "most of the GPU's)",
                [&memory](const TypedValue& typed) { memory = parseSize(typed); },
                [&memory](SharedOptions& /*shared*/) {
                    return memory == 0 ? OptionValues{} : OptionValues{formatSize(memory)};
                }});
}

} // namespace h5prism::protocol
