#include "engine/protocol/edit.hpp"

#include "app/cli/commands.hpp"

namespace h5prism::cli {
namespace {

Exit edit(Session& session, const protocol::EditRequest& request) {
    const protocol::Edited done = session.run(request);
    Json edits = Json::array();
    std::string text;
    for (const Change& change : done.changes) {
        edits.push(Json::object({{"summary", change.summary}, {"notes", change.notes}}));
        text += printable(change.summary) + '\n';
        for (const std::string& note : change.notes) text += "  " + printable(note) + '\n';
    }
    if (session.json()) Session::printJson(Json::object({{"file", done.file}, {"edits", edits}}));
    else Session::printText(text + "Wrote " + printable(done.file) + '\n');
    return Exit::Done;
}

const Command kEdit(edit);

} // namespace
} // namespace h5prism::cli
