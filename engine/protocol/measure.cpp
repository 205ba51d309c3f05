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
    command.add(
        {"--range", "LOW:HIGH",
         "The histogram's range. auto leaves out far-off values; all, the default with --json, does not",
         [&binning](const TypedValue& typed) { parseRange(typed, binning); },
         [&binning](SharedOptions& /*shared*/) { return OptionValues{formatRange(binning)}; }});
    command.add({"--bins", "N", "The number of the histogram's bins (default: up to 256)",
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
    command.describe("stats", "Count, extremes, mean, deviation and histogram of the finite values",
                     {"stats stack.h5::/stack", "stats 'run.h5::/events/energy[:1000]' --json",
                      "stats slot.h5::/DataRx --part phase", "stats stack.h5::/stack --range 0:100 --bins 50",
                      "stats model.h5"});
    command.argument("SOURCE", "A dataset, a struct field or a slice, or a group for a row on each dataset",
                     request.source);
    command.choice("--part", kComplexPartNames, "What to take of complex values", request.part);
    declareBinning(command, request.binning);
}

void declareCommand(Syntax& command, CompareRequest& request) {
    command.describe(
        "compare", "Compare a dataset, file or folder with a reference; exit with 1 if they differ",
        {"compare slot.h5::/rx_grid slot.h5::/ref_grid --atol 0.2",
         "compare new.h5::/x old.h5::/x -o out.h5::/difference", "compare new.h5 old.h5 --rtol 1e-6",
         "compare results reference --exclude '*@date' --exclude /log"});
    Tolerance& tolerance = request.options.tolerance;
    command.argument("A", "A dataset, a field or slice of one, a group, a file or a folder", request.a);
    command.argument("B", "The reference", request.b);
    command.option("--rtol", "X", "Equal means abs(a - b) <= atol + rtol * abs(b)", tolerance.relative);
    command.option("--atol", "X", "See --rtol", tolerance.absolute);
    std::vector<std::string>& exclusions = request.options.exclusions;
    command.add({"--exclude", "PATH[@ATTRIBUTE]",
                 "Leave out the objects, attributes or files that match; * and ? are wildcards",
                 [&exclusions](const TypedValue& typed) { exclusions.push_back(typed.text); },
                 [&exclusions](SharedOptions& /*shared*/) { return exclusions; }, Option::Kind::Repeatable});
    command.output("Write A - B there, as float64 or complex128", request.options.difference);
}

} // namespace h5prism::protocol
