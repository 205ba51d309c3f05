#include "engine/service/serve.hpp"

#include "app/cli/commands.hpp"
#include "engine/protocol/scratch.hpp"
#include "engine/service/handlers.hpp"

#include <unistd.h>

#include <chrono>
#include <thread>

namespace h5prism::cli {
namespace {

struct NoArguments {};

void declareCommand(Syntax& command, NoArguments& /*arguments*/) {
    command.describe("serve", "Be the window's engine, over standard input and output",
                     {"serve --log-level debug"});
}

Exit serve(Session& session, const NoArguments& /*arguments*/) {
    if (isatty(STDOUT_FILENO) != 0) {
        throw Error(Status::InvalidArgument, "'serve' speaks binary messages; the window starts it");
    }
    service::serve(service::makeRouter(), {session.options().logLevel, session.options().waitSeconds},
                   STDIN_FILENO, STDOUT_FILENO);
    // A window that crashes closes its pipes just before the lock on its results is released.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    protocol::removeAbandonedScratch();
    return Exit::Done;
}

const Command kServe(serve);

} // namespace
} // namespace h5prism::cli
