#include "engine/core/calendar.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/datasets/signals/signals.hpp"
#include "engine/hdf5/conventions/readers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace h5prism::datasets {
namespace {

constexpr std::string_view kPerSample = "cycles/sample";

/// The step between coordinates, if the first `length` are evenly spaced. Frequencies may wrap around to the
/// negative ones. Only the ends of a long axis are looked at.
std::optional<double> spacingOf(const Source& source, std::uint64_t length, bool mayWrap, const Job& job) {
    constexpr std::uint64_t kMostRead = 1U << 16;
    constexpr double kAllowedSteps = 0.05;
    const stream::Array scale = stream::Array::open(source);
    const std::uint64_t whole = scale.extents().at(0);
    const std::uint64_t count = std::min(whole, length);
    if (count < 2) return std::nullopt;
    const std::vector<double> values =
        read<double>(scale.sliced(Selection{{0, std::min(count, kMostRead)}}), {}, job);
    const double last = read<double>(scale.sliced(Selection{{count - 1, 1}}), {}, job).at(0);
    // In NumPy's order, frequencies start at 0 and end with the negative ones.
    const bool wraps = mayWrap && values[0] == 0 && last < 0;
    const double step = wraps ? std::abs(values[1]) : (last - values[0]) / static_cast<double>(count - 1);
    for (std::uint64_t i = 0; i < values.size(); ++i) {
        const double index =
            static_cast<double>(i) - (wraps && 2 * i >= whole ? static_cast<double>(whole) : 0);
        if (!(std::abs(values[i] - values[0] - index * step) < kAllowedSteps * std::abs(step)))
            return std::nullopt;
    }
    return step;
}

std::string reciprocalOf(const std::string& units) {
    const std::string step = units.substr(0, units.find(" since "));
    for (const char* second : {"s", "sec", "second", "seconds"}) {
        if (step == second) return "Hz";
    }
    for (const auto& [time, frequency] :
         {std::pair("ms", "kHz"), std::pair("us", "MHz"), std::pair("ns", "GHz")}) {
        if (step == time) return frequency;
        if (step == frequency) return time;
    }
    if (step == "Hz") return "s";
    if (step.empty()) return {};
    const bool isWord = step.find_first_of(" /*") == std::string::npos;
    if (step.starts_with("1/") && step.find_first_of(" /*", 2) == std::string::npos) return step.substr(2);
    return isWord ? "1/" + step : "1/(" + step + ')';
}

} // namespace

std::string frequenciesText(std::uint64_t length, double period) {
    return fmt::format("((arange({0}) + {1}) % {0} - {1}) / {2:.17e}", length, length / 2, period);
}

Labels fourierLabels(const stream::Array& input, const FourierOptions& options, const Job& job) {
    Labels labels = labelsOf(input, job).reduced({}, ReduceOp::Sum);
    labels.longName.clear();
    while (labels.axes.size() < input.extents().size())
        labels.axes.push_back({fmt::format("dim_{}", labels.axes.size())});
    AxisLabels& axis = labels.axes[options.axis];
    std::optional<double> step;
    if (axis.hasRuler && axis.units != kPerSample) {
        hdf5::readOrSkip(job, [&] {
            const std::uint64_t used = options.isInverse ? UINT64_MAX : options.length;
            step = spacingOf(axis.scales.at(0), used, options.isInverse, job.quiet());
        });
    }
    const std::string units = step ? reciprocalOf(axis.units) : std::string(kPerSample);
    axis = {fmt::format("dim_{}", options.axis)};
    if (options.isInverse && !step) return labels;

    const double period = static_cast<double>(options.length) * step.value_or(1);
    const std::string values = options.isInverse ? fmt::format("arange({}) / {:.17e}", options.length, period)
                                                 : frequenciesText(options.length, period);
    const bool isTime = units.ends_with('s') && units.size() <= 2;
    std::string name = isTime ? "time" : options.isInverse ? "lag" : "frequency";
    const std::string title = name;
    if (std::ranges::count(labels.axes, name, &AxisLabels::name) != 0)
        name += fmt::format("_{}", options.axis);
    axis = {.name = name,
            .scales = {{"", '=' + values}},
            .units = units,
            .isDimension = true,
            .hasRuler = true,
            .title = title};
    return labels;
}

} // namespace h5prism::datasets
