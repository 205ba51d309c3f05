#include "app/cli/commands.hpp"
#include "engine/core/number_text.hpp"
#include "engine/protocol/browse.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_map>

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

/// A whole number, even beyond 64 bits.
Json bytesJson(double bytes) { return Json::literal(fmt::format("{:.0f}", bytes)); }

Json& addSpace(Json& object, const SpaceUse& use) {
    if (!use.countedAt.empty()) return object.set("counted_at", use.countedAt);
    return object.set("bytes", bytesJson(use.bytes)).set("stored_bytes", bytesJson(use.storedBytes));
}

/// The sizes go before the remark.
void addSpace(std::vector<std::string>& row, const SpaceUse* use) {
    const bool counts = use != nullptr && use->countedAt.empty();
    if (use != nullptr && !counts && row.back().empty()) row.back() = "counted at " + use->countedAt;
    row.insert(row.end() - 1, {counts ? formatLargeBytes(use->bytes) + " of values" : "",
                               counts ? formatLargeBytes(use->storedBytes) + " stored" : ""});
}

std::string totalText(const SpaceReport& space) {
    std::string text = fmt::format("In all: {} of values, stored in {}", formatLargeBytes(space.total.bytes),
                                   formatLargeBytes(space.total.storedBytes));
    if (space.fileBytes) {
        const double rest = std::max(static_cast<double>(*space.fileBytes) - space.total.storedBytes, 0.0);
        text += fmt::format(".\nMetadata, attributes and free space add {}, so the file takes {}",
                            formatLargeBytes(rest), formatBytes(*space.fileBytes));
    }
    if (space.unreadable != 0)
        text += fmt::format(".\nObjects that could not be measured: {}", space.unreadable);
    return text + ".\n";
}

struct ListArguments {
    protocol::WalkRequest walk;
    bool withSizes = false;
};

void declareCommand(Syntax& command, ListArguments& arguments) {
    protocol::declareCommand(command, arguments.walk);
    command.flag("--size", "Add the size of each object's values, and the space that they take in the file",
                 arguments.withSizes);
}

Exit list(Session& session, const ListArguments& arguments) {
    session.skipDamagedObjects();
    const Listing listing = session.run(arguments.walk);
    std::optional<SpaceReport> space;
    std::unordered_map<std::string_view, const SpaceUse*> uses;
    if (arguments.withSizes) {
        space = session.run(protocol::SpaceRequest{arguments.walk.source, arguments.walk.recursive});
        uses[space->total.path] = &space->total;
        for (const SpaceUse& use : space->members) uses[use.path] = &use;
    }
    const auto useOf = [&](const Entry& entry) {
        return uses.contains(entry.name) ? uses[entry.name] : nullptr;
    };
    if (session.json()) {
        Json objects = Json::array();
        for (const Entry& entry : listing.entries) {
            Json object = toJson(entry);
            objects.push(useOf(entry) != nullptr ? addSpace(object, *useOf(entry)) : object);
        }
        Json all = Json::object().set("objects", objects);
        if (space)
            addSpace(all, space->total)
                .set("file_bytes", space->fileBytes)
                .set("unmeasured", space->unreadable);
        Session::printJson(all);
    } else {
        std::vector<std::vector<std::string>> rows;
        rows.reserve(listing.entries.size());
        for (const Entry& entry : listing.entries) {
            rows.push_back(toRow(entry));
            if (space) addSpace(rows.back(), useOf(entry));
        }
        Session::printText(formatTable(rows) + (space ? totalText(*space) : ""));
    }
    return Exit::Done;
}

const Command kLs(list);

} // namespace
} // namespace h5prism::cli
