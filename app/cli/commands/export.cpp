#include "app/cli/commands.hpp"
#include "engine/core/number_text.hpp"
#include "engine/protocol/browse.hpp"

#include <fmt/format.h>

namespace h5prism::cli {
namespace {

Exit exportValues(Session& session, const protocol::ExportRequest& request) {
    const protocol::Exported done = session.run(request);
    if (session.json()) {
        Session::printJson(Json::object(
            {{"file", done.file}, {"shape", done.extents}, {"bytes", done.bytes}, {"notes", done.notes}}));
    } else {
        Session::printText(fmt::format("Wrote {} (shape {}, {})\n", printable(done.file),
                                       formatShape(done.extents), formatBytes(done.bytes)));
        for (const std::string& note : done.notes) Session::printText("Note: " + printable(note) + "\n");
    }
    return Exit::Done;
}

const Command kExport(exportValues);

} // namespace
} // namespace h5prism::cli
