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
struct Card {
    std::size_t node = 0;
    std::size_t command = 0;
    cpu_set_t allowed{};
    unsigned ownCores = 1;
    /// What a control group's quota allows all its processes together.
    unsigned quotaCores = 1;
    unsigned nodeCores = 1;
};

Card ownCard(const ProcessLimits& limits, const std::vector<std::string>& words) {
    std::string command;
    for (const std::string& word : words) command.append(word).push_back('\0');
    const unsigned quota = ProcessLimits::ofControlGroups().cores;
    Card card{.node = std::hash<std::string>()(World::nodeName()),
              .command = std::hash<std::string>()(command),
              .ownCores = limits.cores,
              .quotaCores = quota,
              .nodeCores = std::min(quota, static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN)))};
    // With more cores than the set holds, all count as shared.
    if (sched_getaffinity(0, sizeof card.allowed, &card.allowed) != 0)
        std::memset(&card.allowed, 0xff, sizeof card.allowed);
    return card;
}

/// A rank that is bound to cores of its own keeps them. Ranks that may run on the same cores divide them.
unsigned threadsOf(const Card& card, const std::vector<const Card*>& onNode) {
    const auto rivals = static_cast<unsigned>(std::ranges::count_if(onNode, [&](const Card* other) {
        cpu_set_t both;
        CPU_AND(&both, &card.allowed, &other->allowed);
        return CPU_COUNT(&both) != 0;
    }));
    return std::max(1U,
                    std::min(card.ownCores / rivals, card.quotaCores / static_cast<unsigned>(onNode.size())));
}

} // namespace

NodeShare shareNodes(World& world, const ProcessLimits& limits, const std::vector<std::string>& words) {
    const Card own = ownCard(limits, words);
    const std::string bytes = world.gatherAll({reinterpret_cast<const char*>(&own), sizeof own});
    std::vector<Card> cards(world.size());
    std::memcpy(static_cast<void*>(cards.data()), bytes.data(), bytes.size());

    std::map<std::size_t, std::vector<const Card*>> nodes;
    ranks::Place place{.rank = world.rank(), .count = world.size()};
    for (unsigned rank = 0; rank < place.count; ++rank) {
        if (cards[rank].command != cards[0].command) {
            throw Error(Status::InvalidArgument,
                        fmt::format("Ranks 0 and {} were given different arguments", rank));
        }
        if (rank == place.rank) place.rankOnNode = static_cast<unsigned>(nodes[own.node].size());
        nodes[cards[rank].node].push_back(&cards[rank]);
    }
    for (const Card& card : cards) {
        place.nodeCores = std::max(place.nodeCores, card.nodeCores);
        place.mostThreads = std::max(place.mostThreads, threadsOf(card, nodes[card.node]));
    }
    return {place, {limits.memory / nodes[own.node].size(), threadsOf(own, nodes[own.node])}};
}

} // namespace h5prism::mpi
