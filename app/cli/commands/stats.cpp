#include "app/cli/commands.hpp"
#include "engine/protocol/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

namespace h5prism::cli {
namespace {

/// One line of bars, from the lowest value to the highest.
std::string sparkline(const Histogram& histogram) {
    constexpr std::size_t kColumns = 64;
    constexpr std::array kBars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::uint64_t binsEach = divideUp(histogram.counts.size(), kColumns);
    std::vector<std::uint64_t> columns(divideUp(histogram.counts.size(), binsEach));
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin)
        columns[bin / binsEach] += histogram.counts[bin];
    const std::uint64_t step =
        divideUp(std::max<std::uint64_t>(std::ranges::max(columns), 1), kBars.size() - 1);
    std::string line;
    for (const std::uint64_t count : columns) line += kBars.at(divideUp(count, step));
    return line;
}

std::string statsText(const Statistics& found) {
    std::vector<std::vector<std::string>> rows{{"count", std::to_string(found.count)}};
    if (found.count != 0) {
        rows.push_back({"min", found.min->text + " at " + formatCoordinates(found.min->at)});
        rows.push_back({"max", found.max->text + " at " + formatCoordinates(found.max->at)});
        rows.push_back({"mean", found.meanText});
        rows.push_back({"std", fmt::format("{}", found.deviation)});
    }
    rows.push_back({"zeros", std::to_string(found.zeros)});
    if (found.missing != 0) rows.push_back({"missing", std::to_string(found.missing)});
    rows.push_back({"nan", std::to_string(found.nan)});
    rows.push_back({"+inf", std::to_string(found.positiveInfinity)});
    rows.push_back({"-inf", std::to_string(found.negativeInfinity)});
    const Histogram& histogram = found.histogram;
    if (histogram.counts.empty()) return formatTable(rows);
    rows.push_back({"histogram", sparkline(histogram)});
    if (histogram.below != 0)
        rows.push_back(
            {"not drawn", fmt::format("{} below {}", histogram.below, formatLimit(histogram.low))});
    if (histogram.above != 0)
        rows.push_back(
            {"not drawn", fmt::format("{} above {}", histogram.above, formatLimit(histogram.high))});
    return formatTable(rows);
}

Json statsJson(const Statistics& found) {
    const bool needsAllDigits = found.integers || found.wide;
    const auto limit = [&](long double number) {
        if (needsAllDigits) return Json::literal(formatLimit(number));
        // For values near the limits of a double, an edge or a width can lie just beyond those limits.
        return Json(static_cast<double>(std::clamp<long double>(number, -DBL_MAX, DBL_MAX)));
    };
    const auto value = [&](const std::optional<Extreme>& extreme) {
        if (extreme && needsAllDigits) return Json::literal(extreme->text);
        return Json(extreme ? extreme->value : std::numeric_limits<double>::quiet_NaN());
    };
    const auto index = [](const std::optional<Extreme>& extreme) {
        return extreme ? Json(extreme->at) : Json();
    };
    const Histogram& histogram = found.histogram;
    return Json::object({
        {"count", found.count},
        {"min", value(found.min)},
        {"max", value(found.max)},
        {"mean", found.count != 0 && needsAllDigits ? Json::literal(found.meanText) : Json(found.mean)},
        {"std", found.deviation},
        {"missing", found.missing},
        {"nan", found.nan},
        {"inf", found.positiveInfinity + found.negativeInfinity},
        {"negative_inf", found.negativeInfinity},
        {"zeros", found.zeros},
        {"min_index", index(found.min)},
        {"max_index", index(found.max)},
        {"histogram", Json::object({{"start", limit(histogram.start)},
                                    {"width", limit(histogram.width)},
                                    {"counts", histogram.counts},
                                    {"below", histogram.below},
                                    {"above", histogram.above}})},
    });
}

Exit stats(Session& session, const protocol::StatsRequest& request) {
    const protocol::StatsReply reply = session.run(request);
    if (session.json()) Session::printJson(toJson(reply.computed).set("stats", statsJson(reply.statistics)));
    else Session::printText(statsText(reply.statistics) + toText(reply.computed));
    return Exit::Done;
}

const Command kStats(stats);

} // namespace
} // namespace h5prism::cli
