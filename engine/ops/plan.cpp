#include "engine/ops/plan.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/lru_cache.hpp"
#include "engine/device/memory.hpp"
#include "engine/device/stream.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

namespace h5prism::ops {
namespace {

std::uint64_t workspaceLimit(WorkspacePreference preference, std::uint64_t movedBytes) {
    constexpr std::uint64_t kAlwaysAffordable = 256U << 20;
    switch (preference) {
    case WorkspacePreference::Minimal: return 0;
    case WorkspacePreference::Default: return std::max(kAlwaysAffordable, 3 * movedBytes);
    case WorkspacePreference::Maximal: break;
    }
    return std::numeric_limits<std::uint64_t>::max();
}

} // namespace

std::size_t chooseAlgorithm(const std::vector<AlgorithmCost>& offered, const Preference& preference,
                            std::uint64_t movedBytes) {
    const std::uint64_t limit = workspaceLimit(preference.workspace, movedBytes);
    // The quickest within the limit; if none is within it, the smallest.
    const auto rank = [limit](const AlgorithmCost& cost) {
        return std::pair(std::max(cost.workspaceBytes, limit), cost.seconds);
    };
    std::size_t best = offered.size();
    std::set<std::string> names;
    for (std::size_t i = 0; i < offered.size(); ++i) {
        names.insert(offered[i].name);
        if (!preference.algorithm.empty() && offered[i].name != preference.algorithm) continue;
        if (best == offered.size() || rank(offered[i]) < rank(offered[best])) best = i;
    }
    if (best == offered.size()) {
        throw Error(Status::NotSupported,
                    fmt::format("The algorithm '{}' cannot run this operation here; these can: {}",
                                preference.algorithm, fmt::join(names, ", ")));
    }
    return best;
}

void requireStream(Device planned, const device::Stream& stream) {
    if (stream.device() == planned) return;
    throw Error(Status::InvalidArgument, fmt::format("A plan for {} cannot run in a stream of {}",
                                                     planned.name(), stream.device().name()));
}

void requireWorkspace(const AlgorithmCost& algorithm, Workspace workspace) {
    const std::uint64_t given = workspace.data == nullptr ? 0 : workspace.bytes;
    if (given >= algorithm.workspaceBytes) return;
    throw Error(Status::InsufficientWorkspace,
                fmt::format("The algorithm '{}' needs {} bytes of workspace, but got {}", algorithm.name,
                            algorithm.workspaceBytes, given));
}

Workspace workspaceIn(const device::Memory& memory, Device planned) {
    if (memory.size() == 0 || memory.device() == planned) return {memory.data(), memory.size()};
    throw Error(Status::InvalidArgument, fmt::format("A plan for {} cannot use a workspace on {}",
                                                     planned.name(), memory.device().name()));
}

struct Context::Cache {
    std::uint64_t capacity = 0;
    LruCache<std::string, void> plans;
};

Context::Context(Device device, std::uint64_t cachedPlans)
    : device_(device), cache_(std::make_unique<Cache>()) {
    cache_->capacity = cachedPlans;
}

Context::~Context() = default;

std::shared_ptr<const void> Context::findPlan(const std::string& key) const {
    return cache_->plans.find(key);
}

void Context::keepPlan(const std::string& key, std::shared_ptr<const void> plan) const {
    cache_->plans.insert(key, std::move(plan), 1, cache_->capacity);
}

const Context& Context::shared(Device device) {
    struct Contexts {
        std::mutex mutex;
        std::map<int, Context> byOrdinal;
    };
    Contexts& contexts = engine().part<Contexts>();
    const std::scoped_lock lock(contexts.mutex);
    return contexts.byOrdinal.try_emplace(device.ordinal, device).first->second;
}

} // namespace h5prism::ops
