#include "engine/protocol/convert.hpp"

#include "app/cli/commands.hpp"
#include "engine/core/number_text.hpp"

#include <fmt/format.h>

namespace h5prism::cli {
namespace {

std::string lossText(const protocol::Loss& loss, double relativeError) {
    if (loss.changed == 0) return "All values were written exactly.\n";
    const auto at = [](const char* words, const std::optional<Coordinates>& place) {
        return place ? words + formatCoordinates(*place) : "";
    };
    std::vector<std::vector<std::string>> rows{{loss.clamped == 0 ? "Rounded" : "Changed",
                                                fmt::format("{} of {} values", loss.changed, loss.values)}};
    if (loss.clamped != 0)
        rows.push_back(
            {"Clamped", fmt::format("{}{}", loss.clamped, at(", the first at ", loss.firstClamped))});
    if (loss.flushed != 0) rows.push_back({"Flushed to zero", std::to_string(loss.flushed)});
    rows.push_back({"Largest error", fmt::format("{:.6g}{}", loss.largestError, at(" at ", loss.worst))});
    rows.push_back({"Relative error", fmt::format("{:.3g}", relativeError)});
    return formatTable(rows);
}

Json lossJson(const protocol::Loss& loss, double relativeError) {
    return Json::object({{"values", loss.values},
                         {"changed", loss.changed},
                         {"clamped", loss.clamped},
                         {"flushed", loss.flushed},
                         {"largest_error", loss.largestError},
                         {"relative_error", relativeError},
                         {"worst", loss.worst},
                         {"first_clamped", loss.firstClamped}});
}

std::string treeText(const TreeConversion& tree) {
    std::array<std::uint64_t, 3> counts{};
    std::vector<std::vector<std::string>> rows{
        {"dataset", "type", "stored", "changed", "clamped", "flushed", "largest error", "relative"}};
    bool lostAny = false;
    for (const DatasetConversion& row : tree.datasets) {
        ++counts.at(static_cast<std::size_t>(row.action));
        if (row.action != DatasetConversion::Action::Converted) continue;
        const protocol::Loss loss = protocol::Loss::of(row.loss, row.extents);
        lostAny |= loss.changed != 0;
        rows.push_back(
            {row.path, row.sourceType + " to " + row.type, formatBytes(row.storedBytes),
             fmt::format("{} of {}", loss.changed, loss.values), std::to_string(loss.clamped),
             std::to_string(loss.flushed),
             fmt::format("{:.6g}{}", loss.largestError,
                         loss.worst && !loss.worst->empty() ? " at " + formatCoordinates(*loss.worst) : ""),
             fmt::format("{:.3g}", row.relativeError)});
    }
    const Source& place = tree.writtenTo;
    return fmt::format("Wrote {} (datasets: {} converted, {} repacked, {} copied)\nThe values now take {}, "
                       "and took {} before.\n{}",
                       printable(place.path == "/" ? place.file : place.text()), counts[0], counts[1],
                       counts[2], formatBytes(tree.storedBytes), formatBytes(tree.sourceStoredBytes),
                       lostAny ? formatTable(rows) : "All values were written exactly.\n");
}

Json treeJson(const protocol::Computed& computed, const TreeConversion& tree) {
    Json datasets = Json::array();
    for (const DatasetConversion& row : tree.datasets) {
        const bool isConverted = row.action == DatasetConversion::Action::Converted;
        datasets.push(Json::object(
            {{"path", row.path},
             {"action", DatasetConversion::kActionNames.at(static_cast<std::size_t>(row.action))},
             {"source_dtype", row.sourceType},
             {"dtype", row.type},
             {"source_stored_bytes", row.sourceStoredBytes},
             {"stored_bytes", row.storedBytes},
             {"loss", isConverted ? lossJson(protocol::Loss::of(row.loss, row.extents), row.relativeError)
                                  : Json()}}));
    }
    return toJson(computed)
        .set("written_to", tree.writtenTo.text())
        .set("objects", tree.objects)
        .set("source_stored_bytes", tree.sourceStoredBytes)
        .set("stored_bytes", tree.storedBytes)
        .set("datasets", datasets);
}

void print(const Session& session, const protocol::ConvertReply& reply) {
    if (reply.tree && session.json()) return Session::printJson(treeJson(reply.computed, *reply.tree));
    if (reply.tree) return Session::printText(treeText(*reply.tree) + toText(reply.computed));
    if (!session.json())
        return Session::printText(toText(reply.computed) + lossText(reply.loss, reply.relativeError));
    Session::printJson(toJson(reply.computed)
                           .set("stored_bytes", reply.storedBytes)
                           .set("loss", lossJson(reply.loss, reply.relativeError)));
}

Exit convert(Session& session, const protocol::ConvertRequest& request) {
    print(session, session.run(request));
    return Exit::Done;
}

const Command kConvert(convert);

} // namespace
} // namespace h5prism::cli
