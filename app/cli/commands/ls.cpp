#include "app/cli/commands.hpp"
#include "engine/protocol/browse.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace h5prism::cli {
namespace {

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json toJson(const Entry& entry) {
    Json object = Json::object({{"path", entry.name},
                                {"kind", objectKindName(entry.kind)},
                                {"shape", entry.shape},
                                {"dtype", textOrNull(entry.type)}});
    // JSON cannot hold a name that is not UTF-8, and a script needs its exact bytes to open the object.
    if (Json(entry.name).text().find("\\ufffd") != std::string::npos) {
        object.set(
            "path_hex",
            fmt::format("{:02x}",
                        fmt::join(std::vector<unsigned char>(entry.name.begin(), entry.name.end()), "")));
    }
    if (entry.kind == ObjectKind::Group) object.set("members", entry.childCount);
    if (entry.link != LinkKind::Hard)
        object.set("link", linkKindName(entry.link)).set("target", textOrNull(entry.target));
    if (!entry.cycle.empty()) object.set("cycle", entry.cycle);
    if (!entry.problem.empty()) object.set("problem", entry.problem);
    return object;
}

std::vector<std::string> toRow(const Entry& entry) {
    std::string size;
    if (entry.kind == ObjectKind::Group)
        size = fmt::format("{} member{}", entry.childCount, entry.childCount == 1 ? "" : "s");
    if (entry.kind == ObjectKind::Dataset || entry.kind == ObjectKind::Field)
        size = entry.type.empty() ? "" : formatShape(entry.shape);
    std::string remark = entry.problem;
    if (remark.empty() && entry.link != LinkKind::Hard)
        remark = fmt::format("{} link to {}", linkKindName(entry.link), entry.target);
    if (!entry.cycle.empty())
        remark += (remark.empty() ? "cycle: this is " : "; cycle: this is ") + entry.cycle;
    return {entry.name, std::string(objectKindName(entry.kind)), size, entry.type, remark};
}

Exit list(Session& session, const protocol::WalkRequest& request) {
    session.skipDamagedObjects();
    const Listing listing = session.run(request);
    if (session.json()) {
        Json objects = Json::array();
        for (const Entry& entry : listing.entries) objects.push(toJson(entry));
        Session::printJson(Json::object({{"objects", objects}}));
    } else {
        std::vector<std::vector<std::string>> rows;
        rows.reserve(listing.entries.size());
        for (const Entry& entry : listing.entries) rows.push_back(toRow(entry));
        Session::printText(formatTable(rows));
    }
    return Exit::Done;
}

const Command kLs(list);

} // namespace
} // namespace h5prism::cli
