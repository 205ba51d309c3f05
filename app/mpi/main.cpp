// Each rank is three processes. This one, which the launcher starts, is the only one that calls MPI. Its
// child runs the command as h5prism-cli does, and so forks a worker and supervises it.

#include "app/cli/commands.hpp"
#include "app/cli/program.hpp"
#include "app/mpi/rank.hpp"

#include <malloc.h>

int main(int count, char** arguments) {
    using namespace h5prism;
    constexpr int kFailed = static_cast<int>(cli::Exit::Failed);
    // Letters come and go all the time. Fresh pages for each would cost more than all the copying.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    const std::vector<std::string> words(arguments + 1, arguments + count);
    cli::prepareProcess(words);
    const bool json = cli::asksForJson(words);
    try {
        const ProcessLimits limits = ProcessLimits::now();
        mpi::CommandProcess command(words);
        mpi::World world;
        mpi::NodeShare share;
        try {
            share = mpi::shareNodes(world, limits, words);
        } catch (const Error& error) {
            if (world.rank() == 0) cli::report(error, json);
            world.finish(protocol::kDefaultWaitSeconds, kFailed);
            return world.rank() == 0 ? kFailed : 0;
        }
        // The rank comes first, so that a signal cancels any command that has started.
        mpi::Rank rank(world, command, json);
        command.start(share);
        return rank.run();
    } catch (...) {
        // The launcher ends the other ranks when one leaves like this.
        cli::report(currentError(), json);
        return kFailed;
    }
}
