#include "app/cli/commands.hpp"
#include "engine/protocol/measure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::cli {
namespace {

/// A path is absolute if whole files were compared. Otherwise it is relative to the compared object, which
/// itself goes by its path in the data.
std::string placeOf(const Finding& finding, const protocol::CompareRequest& request) {
    const bool wholeFiles = request.a.path == "/" && request.b.path == "/";
    std::string path = (wholeFiles ? "/" : "") + finding.path;
    if (!finding.file.empty()) return finding.path.empty() ? finding.file : finding.file + "::" + path;
    if (!path.empty()) return path;
    return request.a.isExpression() ? "expression" : request.a.path;
}

bool onlyTypesDiffer(const ComparisonReport& report) {
    return !report.findings.empty() && report.unlistedFindings == 0 &&
           std::ranges::all_of(report.findings, [](const Finding& finding) {
               return finding.aspect == Finding::Aspect::Type;
           });
}

std::string comparisonText(const ComparisonReport& report, const protocol::CompareRequest& request) {
    std::vector<std::vector<std::string>> rows;
    if (!report.findings.empty()) rows.push_back({"aspect", "object", "difference from the reference"});
    for (const Finding& finding : report.findings) {
        rows.push_back({std::string(aspectName(finding.aspect)), placeOf(finding, request), finding.detail});
    }
    if (!report.values) {
        std::string text = formatTable(rows);
        if (report.unlistedFindings != 0) text += fmt::format("and {} more\n", report.unlistedFindings);
        if (onlyTypesDiffer(report))
            text += "Only types differ. All values that can be compared are within the tolerance.\n";
        return text + fmt::format("{}; objects compared: {}, counting groups\n",
                                  report.mismatches == 0 ? "equal" : "different", report.objects);
    }
    const Differences& found = *report.values;
    rows.push_back({"mismatches", fmt::format("{} of {}", found.mismatches, found.count)});
    if (found.missing != 0) rows.push_back({"missing", std::to_string(found.missing)});
    if (found.firstMismatch) {
        rows.push_back({"first, last", formatCoordinates(*found.firstMismatch) + ", " +
                                           formatCoordinates(*found.lastMismatch)});
    }
    if (found.worst) {
        const bool isLargest = found.worstError == found.maxError;
        rows.push_back(
            {isLargest ? "largest error" : "worst mismatch",
             fmt::format("{:.6g} at {}: {} against {}", found.worstError, formatCoordinates(*found.worst),
                         report.worstValue, report.worstReference)});
        if (!isLargest)
            rows.push_back({"largest error", fmt::format("{:.6g}, within the tolerance", found.maxError)});
        rows.push_back({"RMS error", fmt::format("{:.6g}", found.rmsError)});
        rows.push_back({"SNR", fmt::format("{:.2f} dB", found.snrDb)});
        rows.push_back({"EVM", fmt::format("{:.4g} %", 100 * found.evm)});
    }
    return formatTable(rows) + (report.mismatches == 0 ? "equal\n" : "different\n");
}

Json comparisonJson(const ComparisonReport& report) {
    const auto figure = [&](auto member) { return report.values ? Json((*report.values).*member) : Json(); };
    Json findings = Json::array();
    for (const Finding& finding : report.findings) {
        findings.push(Json::object(
            {{"path", finding.path},
             {"aspect", aspectName(finding.aspect)},
             {"detail", finding.detail},
             {"mismatches", finding.mismatches},
             {"index", finding.at},
             {"attribute", finding.aspect == Finding::Aspect::Attribute ? Json(finding.attribute) : Json()},
             {"value", finding.value},
             {"reference", finding.reference},
             {"file", finding.file.empty() ? Json() : Json(finding.file)}}));
    }
    return Json::object({
        {"mismatches", report.mismatches},
        {"max_abs_error", figure(&Differences::maxError)},
        {"worst_index", figure(&Differences::worst)},
        {"worst_error", figure(&Differences::worstError)},
        {"snr_db", figure(&Differences::snrDb)},
        {"evm", figure(&Differences::evm)},
        {"rms_error", figure(&Differences::rmsError)},
        {"count", figure(&Differences::count)},
        {"missing", figure(&Differences::missing)},
        {"first_mismatch", figure(&Differences::firstMismatch)},
        {"last_mismatch", figure(&Differences::lastMismatch)},
        {"objects", report.objects},
        {"differences", findings},
        {"unlisted_differences", report.unlistedFindings},
    });
}

Exit compare(Session& session, const protocol::CompareRequest& request) {
    const protocol::CompareReply reply = session.run(request);
    if (session.json())
        Session::printJson(toJson(reply.computed).set("comparison", comparisonJson(reply.report)));
    else Session::printText(comparisonText(reply.report, request) + toText(reply.computed));
    return reply.report.mismatches == 0 ? Exit::Done : Exit::Different;
}

const Command kCompare(compare);

} // namespace
} // namespace h5prism::cli
