#include "engine/ops/contract/cpu_tasks.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/shape.hpp"
#include "engine/ops/contract/back_ends.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ops::contract {
namespace {

/// Several times what starting a thread takes.
constexpr double kLeastTaskSeconds = 100e-6;
constexpr double kTasksPerCore = 8;

ProductAlgorithm onCores(const Product& product, const CpuAlgorithm& algorithm, const DeviceProperties& cpu,
                         double tasksWanted, std::uint32_t parts, std::uint64_t partBytes) {
    const Walk walk = Boxes(product, algorithm.box).walk(algorithm.order, parts, partBytes);
    const auto tasks = static_cast<std::uint64_t>(std::min<double>(tasksWanted, walk.items));
    const double rounds = static_cast<double>(divideUp(tasks, cpu.multiprocessors));
    const double itemsInTask = static_cast<double>(divideUp(walk.items, tasks));
    const double seconds = algorithm.secondsOnOneCore * rounds * itemsInTask / walk.items +
                           2.0 * parts * static_cast<double>(partBytes) / cpu.bytesPerSecond;
    return {{std::string(algorithm.name), parts * partBytes, seconds},
            [compute = algorithm.prepare(product, walk), tasks,
             items = std::uint64_t{walk.items}](const ProductOperands& operands, Workspace, device::Stream&) {
                parallelFor(tasks, availableThreads(), [&](std::uint64_t task, unsigned) {
                    compute(operands, task * items / tasks, (task + 1) * items / tasks);
                });
            }};
}

} // namespace

void offerOnCores(const Product& product, const CpuAlgorithm& algorithm, const DeviceProperties& cpu,
                  ProductAlgorithms& offered) {
    const Boxes boxes(product, algorithm.box);
    if (!boxes.canWalk(1)) return;
    const double tasks = std::clamp(std::floor(algorithm.secondsOnOneCore / kLeastTaskSeconds), 1.0,
                                    kTasksPerCore * cpu.multiprocessors);
    offered.push_back(onCores(product, algorithm, cpu, tasks, 1, 0));

    const auto parts = static_cast<std::uint32_t>(std::min(tasks / boxes.kept(), boxes.summed()));
    if (parts < 2 || product.bytes(kD) >= product.bytes(kA)) return;
    const SplitProduct split = splitProduct(product, parts);
    ProductAlgorithms totals;
    offerDirectOnCpu(split.total, cpu, totals);
    offered.push_back(
        joinParts(onCores(split.parts, algorithm, cpu, tasks, parts, split.partBytes), totals.front()));
}

} // namespace h5prism::ops::contract
