#include "app/cli/commands.hpp"
#include "engine/protocol/hosts.hpp"
#include "engine/service/ssh/identity.hpp"

#include <fmt/format.h>

namespace h5prism::cli {
namespace {

struct ConnectArguments {
    std::string host;
    bool copiesEngine = false;
    std::string prefix;
    bool dropsPrefix = false;
};

void declareCommand(Syntax& command, ConnectArguments& arguments) {
    command.describe(
        "connect", "Log in to another machine, and check that h5prism's engine starts there",
        {"connect ssh://me@cluster --copy-engine", "connect ssh://cluster --prefix 'srun --gpus=1'"});
    command.argument("HOST", "The machine, as ssh://[user@]host[:port]", arguments.host);
    command.flag("--copy-engine", "Copy this program and its libraries to your cache folder there",
                 arguments.copiesEngine);
    command.option("--prefix", "COMMAND", "From now on, start the engine there through this command",
                   arguments.prefix);
    command.flag("--no-prefix", "Stop using the command that --prefix has set", arguments.dropsPrefix)
        .excludes = "--prefix";
}

Exit connect(Session& session, const ConnectArguments& arguments) {
    session.useHost(arguments.host);
    const std::string& host = session.host();
    if (!arguments.prefix.empty() || arguments.dropsPrefix) protocol::setPrefix(host, arguments.prefix);
    const std::string prefix = protocol::prefixFor(host);
    if (arguments.copiesEngine) session.copyEngine(host);
    session.run(protocol::VersionsRequest{});

    const std::string& engine = service::engineIdentity();
    if (session.json()) {
        Session::printJson(Json::object({{"host", host}, {"engine", engine}, {"prefix", prefix}}));
    } else {
        Session::printText(fmt::format("{} runs the engine {}{}\n", host, engine,
                                       prefix.empty() ? "" : " through " + printable(prefix)));
    }
    return Exit::Done;
}

const Command kConnect(connect);

} // namespace
} // namespace h5prism::cli
