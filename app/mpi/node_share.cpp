#include "app/mpi/node_share.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace h5prism::mpi {
namespace {

/// What a rank tells the others. Texts are given by their hashes.
struct RankFacts {
    std::size_t node = 0;
    std::size_t command = 0;
    cpu_set_t allowed{};
    unsigned ownCores = 1;
    /// What a control group's quota allows all its processes together.
    unsigned quotaCores = 1;
    unsigned nodeCores = 1;
};

RankFacts ownFacts(const ProcessLimits& limits, const std::vector<std::string>& words) {
    std::string command;
    for (const std::string& word : words) command.append(word).push_back('\0');
    const unsigned quota = ProcessLimits::ofControlGroups().cores;
    RankFacts facts{.node = std::hash<std::string>()(World::nodeName()),
                    .command = std::hash<std::string>()(command),
                    .ownCores = limits.cores,
                    .quotaCores = quota,
                    .nodeCores = std::min(quota, static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN)))};
    // With more cores than the set holds, all count as shared.
    if (sched_getaffinity(0, sizeof facts.allowed, &facts.allowed) != 0)
        std::memset(&facts.allowed, 0xff, sizeof facts.allowed);
    return facts;
}

/// A rank that is bound to cores of its own keeps them. Ranks that may run on the same cores divide them.
unsigned threadsOf(const RankFacts& facts, const std::vector<const RankFacts*>& onNode) {
    const auto rivals = static_cast<unsigned>(std::ranges::count_if(onNode, [&](const RankFacts* other) {
        cpu_set_t both;
        CPU_AND(&both, &facts.allowed, &other->allowed);
        return CPU_COUNT(&both) != 0;
    }));
    return std::max(
        1U, std::min(facts.ownCores / rivals, facts.quotaCores / static_cast<unsigned>(onNode.size())));
}

} // namespace

NodeShare shareNodes(World& world, const ProcessLimits& limits, const std::vector<std::string>& words) {
    const RankFacts own = ownFacts(limits, words);
    const std::string bytes = world.gatherAll({reinterpret_cast<const char*>(&own), sizeof own});
    std::vector<RankFacts> all(world.size());
    std::memcpy(static_cast<void*>(all.data()), bytes.data(), bytes.size());

    std::map<std::size_t, std::vector<const RankFacts*>> nodes;
    ranks::Place place{.rank = world.rank(), .count = world.size()};
    for (unsigned rank = 0; rank < place.count; ++rank) {
        if (all[rank].command != all[0].command) {
            throw Error(Status::InvalidArgument,
                        fmt::format("Ranks 0 and {} were given different arguments", rank));
        }
        if (rank == place.rank) place.rankOnNode = static_cast<unsigned>(nodes[own.node].size());
        nodes[all[rank].node].push_back(&all[rank]);
    }
    for (const RankFacts& facts : all) {
        place.nodeCores = std::max(place.nodeCores, facts.nodeCores);
        place.mostThreads = std::max(place.mostThreads, threadsOf(facts, nodes[facts.node]));
    }
    return {place, {limits.memory / nodes[own.node].size(), threadsOf(own, nodes[own.node])}};
}

} // namespace h5prism::mpi
