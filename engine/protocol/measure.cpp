#include "engine/protocol/measure.hpp"

#include <fmt/format.h>

namespace h5prism::protocol {
namespace {

/// Reads "all", "auto" or "LOW:HIGH", where an end may be left out or be "auto".
void parseRange(const TypedValue& typed, Binning& binning) {
    const std::string& text = typed.text;
    binning.clipsOutliers = text == "auto";
    if (text == "all" || text == "auto") return;
    const auto readEnd = [&](const std::string& word, std::optional<long double>& end) {
        binning.clipsOutliers |= word == "auto";
        end = parseLimit(word);
        return end || word.empty() || word == "auto";
    };
    const std::size_t split = text.find_first_of(":,");
    if (split == std::string::npos || !readEnd(text.substr(0, split), binning.low) ||
        !readEnd(text.substr(split + 1), binning.high))
        throw typed.mismatch("LOW:HIGH, auto or all");
}

std::string formatRange(const Binning& binning) {
    if (!binning.low && !binning.high) return binning.clipsOutliers ? "auto" : "all";
    const auto formatEnd = [&](std::optional<long double> end) -> std::string {
        if (!end) return binning.clipsOutliers ? "auto" : "";
        // The short form of a double may read back as a slightly different long double.
        const std::string text = formatLimit(*end);
        return parseLimit(text) == end ? text : fmt::format("{:.21g}", *end);
    };
    return formatEnd(binning.low) + ':' + formatEnd(binning.high);
}

void declareBinning(Syntax& command, Binning& binning) {
    command.preset([&binning](const SharedOptions& shared) { binning.clipsOutliers = !shared.json; });
    command.add({"--range", "LOW:HIGH",
                 "The histogram's range: two numbers, auto to leave out outliers, or all to cover every "
                 "value, which is the default with --json",
                 [&binning](const TypedValue& typed) { parseRange(typed, binning); },
                 [&binning](SharedOptions& /*shared*/) { return OptionValues{formatRange(binning)}; }});
    command.add({"--bins", "N", "The number of bins in the histogram (default: up to 256)",
                 [&binning](const TypedValue& typed) {
                     double bins = 0;
                     parseValue(typed, bins);
                     binning.bins = Binning::checkedBins(bins);
                 },
                 [&binning](SharedOptions& /*shared*/) {
                     return binning.bins == 0 ? OptionValues{} : OptionValues{std::to_string(binning.bins)};
                 }});
}

} // namespace

void declareCommand(Syntax& command, StatsRequest& request) {
    command.describe(
        "stats",
        "Print the count, minimum, maximum, mean, standard deviation and histogram of the finite values",
        {"stats stack.h5::/stack", "stats 'run.h5::/events/energy[:1000]' --json",
         "stats slot.h5::/DataRx --part phase", "stats stack.h5::/stack --range 0:100 --bins 50",
         "stats model.h5"});
    command.argument("SOURCE",
                     "A dataset, field, slice or expression. For a group or a file, each dataset gets a row",
                     request.source);
    command.choice("--part", kComplexPartNames, "The part of complex values to describe", request.part);
    declareBinning(command, request.binning);
}

void declareCommand(Syntax& command, CompareRequest& request) {
    command.describe(
        "compare", "Compare a dataset, file or folder with a reference; exit with 1 if they differ",
        {"compare slot.h5::/rx_grid slot.h5::/ref_grid --atol 0.2",
         "compare new.h5::/x old.h5::/x -o out.h5::/difference", "compare new.h5 old.h5 --rtol 1e-6",
         "compare results reference --exclude '*@date' --exclude /log"});
    Tolerance& tolerance = request.options.tolerance;
    command.argument("A", "The data to check: a dataset, field, slice, expression, group, file or folder",
                     request.a);
    command.argument("B", "The reference to compare it with", request.b);
    command.option("--rtol", "X",
                   "The relative tolerance. Two values are equal if abs(a - b) <= atol + rtol * abs(b)",
                   tolerance.relative);
    command.option("--atol", "X", "The absolute tolerance", tolerance.absolute);
    std::vector<std::string>& exclusions = request.options.exclusions;
    command.add({"--exclude", "PATH[@ATTRIBUTE]",
                 "Leave out the objects, attributes or files that match; * and ? are wildcards",
                 [&exclusions](const TypedValue& typed) { exclusions.push_back(typed.text); },
                 [&exclusions](SharedOptions& /*shared*/) { return exclusions; }, Option::Kind::Repeatable});
    command.output("Write the difference A - B to out.h5::/name, as float64 or complex128",
                   request.options.difference);
}

} // namespace h5prism::protocol
