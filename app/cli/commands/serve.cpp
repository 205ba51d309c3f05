#include "engine/service/serve.hpp"

#include "app/cli/commands.hpp"
#include "engine/protocol/scratch.hpp"
#include "engine/service/handlers.hpp"
#include "engine/service/ssh/identity.hpp"

#include <unistd.h>

#include <chrono>
#include <thread>

namespace h5prism::cli {
namespace {

struct ServeArguments {
    bool identify = false;
    std::string client;
};

void declareCommand(Syntax& command, ServeArguments& arguments) {
    command.describe("serve", "Run the engine; the window and ssh connections start this for you",
                     {"serve --log-level debug", "serve --identify"});
    command.flag("--identify", "Only print the identity: the version, and a hash of the protocol's layout",
                 arguments.identify);
    command.option("--for", "IDENTITY", "Serve a client that connects over ssh and has this identity",
                   arguments.client);
}

Exit serve(Session& session, const ServeArguments& arguments) {
    if (arguments.identify) {
        Session::printText(service::engineIdentity() + '\n');
        return Exit::Done;
    }
    const service::ServeOptions options{session.options().logLevel, session.options().waitSeconds};
    if (!arguments.client.empty()) {
        if (arguments.client != service::engineIdentity()) {
            throw Error(Status::NotSupported, "This engine is " + service::engineIdentity() +
                                                  ", and cannot serve " + arguments.client);
        }
        service::serveGuest(service::makeRouter(), options, STDIN_FILENO, STDOUT_FILENO);
        return Exit::Done;
    }
    if (isatty(STDOUT_FILENO) != 0) {
        throw Error(Status::InvalidArgument, "'serve' is not for use in a terminal; the window starts it");
    }
    service::serve(service::makeRouter(), options, STDIN_FILENO, STDOUT_FILENO);
    // A window that crashes closes its pipes just before the lock on its results is released.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    protocol::removeAbandonedScratch();
    return Exit::Done;
}

const Command kServe(serve);

} // namespace
} // namespace h5prism::cli
