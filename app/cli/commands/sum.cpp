#include "engine/protocol/sum.hpp"

#include "app/cli/commands.hpp"

namespace h5prism::cli {
namespace {

Exit sum(Session& session, const protocol::SumRequest& request) {
    session.print(session.run(request));
    return Exit::Done;
}

const Command kSum(sum);

} // namespace
} // namespace h5prism::cli
