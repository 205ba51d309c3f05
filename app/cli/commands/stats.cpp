#include "app/cli/commands.hpp"
#include "engine/core/name_list.hpp"
#include "engine/protocol/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

namespace h5prism::cli {
namespace {

/// One line of bars, from the lowest value to the highest, and a line that says what they span.
std::array<std::string, 2> sparkline(const Histogram& histogram) {
    constexpr std::size_t kColumns = 64;
    constexpr std::array kBars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::uint64_t binsEach = divideUp(histogram.counts.size(), kColumns);
    std::vector<std::uint64_t> columns(divideUp(histogram.counts.size(), binsEach));
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin)
        columns[bin / binsEach] += histogram.counts[bin];
    const std::uint64_t step =
        divideUp(std::max<std::uint64_t>(std::ranges::max(columns), 1), kBars.size() - 1);
    // Where one peak would flatten most other bars to the same height, a logarithm tells them apart.
    const auto flat =
        std::ranges::count_if(columns, [&](std::uint64_t count) { return count > 1 && count <= step; });
    const bool logarithmic = 4 * flat > 3 * std::ssize(columns);
    const double top = std::log1p(static_cast<double>(std::ranges::max(columns)));
    std::string line;
    for (const std::uint64_t count : columns) {
        const double share = std::log1p(static_cast<double>(count)) / top;
        line += kBars.at(logarithmic ? static_cast<std::size_t>(std::ceil(share * (kBars.size() - 1)))
                                     : divideUp(count, step));
    }
    return {line, fmt::format("from {} to {}{}", formatLimit(histogram.low), formatLimit(histogram.high),
                              logarithmic ? ", with counts on a log scale" : "")};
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
    const auto [bars, span] = sparkline(histogram);
    rows.push_back({"histogram", bars});
    rows.push_back({"", span});
    if (histogram.below != 0)
        rows.push_back(
            {"not drawn", fmt::format("{} below {}", histogram.below, formatLimit(histogram.low))});
    if (histogram.above != 0)
        rows.push_back(
            {"not drawn", fmt::format("{} above {}", histogram.above, formatLimit(histogram.high))});
    return formatTable(rows);
}

Json statsJson(const Statistics& found, bool withHistogram) {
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
    Json figures = Json::object({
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
    });
    if (!withHistogram) return figures;
    return figures.set("histogram", Json::object({{"start", limit(histogram.start)},
                                                  {"width", limit(histogram.width)},
                                                  {"counts", histogram.counts},
                                                  {"below", histogram.below},
                                                  {"above", histogram.above}}));
}

std::string groupText(const std::vector<DatasetStatistics>& datasets) {
    std::vector<std::vector<std::string>> rows{
        {"dataset", "shape", "type", "min", "max", "mean", "std", "missing", "nan", "inf"}};
    std::vector<std::string> notFinite;
    std::string problems;
    for (const DatasetStatistics& each : datasets) {
        std::vector<std::string>& row = rows.emplace_back(
            std::vector{each.path, each.type.empty() ? "" : formatShape(each.shape), each.type});
        if (!each.problem.empty()) problems += "Not read: " + printable(each.problem) + '\n';
        if (each.holdsNanOrInfinity()) notFinite.push_back(each.path);
        if (!each.statistics) continue;
        const Statistics& found = *each.statistics;
        const auto brief = [&](const Extreme& extreme) {
            return found.integers || found.wide ? extreme.text : fmt::format("{:.6g}", extreme.value);
        };
        if (found.count == 0) row.resize(row.size() + 4, "-");
        else
            row.insert(row.end(), {brief(*found.min), brief(*found.max), fmt::format("{:.6g}", found.mean),
                                   fmt::format("{:.6g}", found.deviation)});
        for (const std::uint64_t count :
             {found.missing, found.nan, found.positiveInfinity + found.negativeInfinity})
            row.push_back(std::to_string(count));
    }
    const std::string verdict = !notFinite.empty() ? "NaN or infinity in: " + printable(shortList(notFinite))
                                : problems.empty() ? "No dataset holds NaN or infinity."
                                                   : "No dataset that was read holds NaN or infinity.";
    return formatTable(rows) + problems + verdict + '\n';
}

Json groupJson(const protocol::Computed& computed, const std::vector<DatasetStatistics>& datasets) {
    Json rows = Json::array();
    Json notFinite = Json::array();
    for (const DatasetStatistics& each : datasets) {
        Json row = Json::object({{"path", each.path},
                                 {"shape", each.shape},
                                 {"dtype", each.type.empty() ? Json() : Json(each.type)},
                                 {"stats", each.statistics ? statsJson(*each.statistics, false) : Json()}});
        rows.push(each.problem.empty() ? row : row.set("problem", each.problem));
        if (each.holdsNanOrInfinity()) notFinite.push(each.path);
    }
    return toJson(computed).set("datasets", rows).set("not_finite", notFinite);
}

Exit stats(Session& session, const protocol::StatsRequest& request) {
    const protocol::StatsReply reply = session.run(request);
    if (reply.datasets && session.json()) Session::printJson(groupJson(reply.computed, *reply.datasets));
    else if (reply.datasets) Session::printText(groupText(*reply.datasets) + toText(reply.computed));
    else if (session.json())
        Session::printJson(toJson(reply.computed).set("stats", statsJson(reply.statistics, true)));
    else Session::printText(statsText(reply.statistics) + toText(reply.computed));
    return Exit::Done;
}

const Command kStats(stats);

} // namespace
} // namespace h5prism::cli
