#include "engine/protocol/demo.hpp"

#include "app/cli/commands.hpp"
#include "engine/protocol/command_line.hpp"

namespace h5prism::cli {
namespace {

Exit demo(Session& session, const protocol::DemoRequest& request) {
    const Source volume = session.run(request).showpiece;
    if (session.json()) {
        Session::printJson(Json::object({{"file", volume.file}}));
    } else {
        Session::printText("Wrote " + printable(volume.file) +
                           ". See the sums of its volume with\n  h5prism " +
                           protocol::shellQuote(volume.text()) + " --view sums\n");
    }
    return Exit::Done;
}

const Command kDemo(demo);

} // namespace
} // namespace h5prism::cli
