#include "engine/datasets/contract/tiles.hpp"

#include "engine/core/ranks.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/array_internals.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::datasets {
namespace {

constexpr double kSliceSeconds = 0.05;
/// Starting a read or a write costs as much as moving this many bytes.
constexpr double kCostPerRange = 2048;
/// Below this, more tiles save no memory worth having.
constexpr double kLeastBytes = 1024;

struct Measure {
    /// The size relative to the limit: a box fits if this is at most 1.
    double size;
    double cost;
};

/// Halves one mode after another until the box fits, each time the one that gains most for its cost.
/// Cuts fall on multiples of `chunk` while they can.
Extents shrink(Extents box, const Extents& chunk, const Job& job,
               const std::function<Measure(const Extents&)>& measure) {
    for (Measure now = measure(box); now.size > 1;) {
        job.throwIfStopped();
        Extents best;
        Measure atBest{};
        double leastPrice = HUGE_VAL;
        for (std::size_t mode = 0; mode < box.size(); ++mode) {
            if (box[mode] < 2) continue;
            Extents half = box;
            half[mode] = roundUp(divideUp(box[mode], 2), box[mode] > chunk[mode] ? chunk[mode] : 1);
            const Measure next = measure(half);
            const double price = (std::log(next.cost / now.cost) + 0.01) / std::log(now.size / next.size);
            if (next.size >= now.size || price >= leastPrice) continue;
            best = half;
            atBest = next;
            leastPrice = price;
        }
        if (best.empty()) break;
        box = best;
        now = atBest;
    }
    return box;
}

bool isBlas(const std::string& algorithm) {
    return algorithm == kBlasAlgorithm || algorithm == kMixedAlgorithm;
}

/// Names the quickest own kernel, unless the user has named one: a BLAS has threads of its own.
ops::Preference withoutBlas(const ops::Contraction& operation, const ops::Context& context,
                            ops::Preference preference) {
    if (!preference.algorithm.empty()) return preference;
    std::vector<ops::AlgorithmCost> own;
    for (const auto& algorithm : operation.algorithms(context)) {
        if (!isBlas(algorithm.cost.name)) own.push_back(algorithm.cost);
    }
    preference.algorithm = own[ops::chooseAlgorithm(own, preference, operation.movedBytes())].name;
    return preference;
}

} // namespace

TiledContraction::TiledContraction(const Contraction& contraction, const stream::Pass& pass)
    : whole_(contraction),
      inputs_(contraction.inputs()),
      pass_(pass),
      context_(ops::Context::shared(pass.device())),
      job_(pass.job()),
      loopOrder_(contraction.einsum_->output),
      tile_(contraction.einsum_->extents),
      preference_(contraction.options_.preference) {
    for (std::size_t mode = 0; mode < tile_.size(); ++mode) {
        if (whole_.einsum_->isSummed(mode)) loopOrder_.push_back(mode);
    }
    // The last tile may need fewer products than the first, so this name would not always do.
    if (preference_.algorithm == kMixedAlgorithm) preference_.algorithm.clear();
    // Where nothing is multiplied, all algorithms are the direct one.
    const bool multiplies = whole_.operands_.size() > 1 && std::ranges::count(tile_, 0) == 0;
    if (!multiplies && std::ranges::count(kContractionAlgorithms, preference_.algorithm) != 0)
        preference_.algorithm.clear();
    // On the host, the readers need some of the memory too.
    const double usable = static_cast<double>(pass.memory()) * (pass.device().isGpu() ? 0.9 : 0.7);
    if (!pass.device().isGpu() && chooseTilesForCores(usable / ranks::plannedThreads())) return;
    chooseTile(std::max(0.8 * usable, kLeastBytes));
    chooseSlice(std::max(usable - tileBytes(tile_), kLeastBytes));
    if (!pass.device().isGpu() && ranks::place() != nullptr) cutTileForRanks();
}

double TiledContraction::boxCount(const Extents& extents, const Extents& cell) const {
    double count = 1;
    for (const std::size_t mode : loopOrder_) {
        if (extents[mode] != 0) count *= static_cast<double>(divideUp(extents[mode], cell[mode]));
    }
    return count;
}

Extents TiledContraction::termCounts(const Extents& extents, const Extents& cell) const {
    Extents counts;
    for (const std::size_t mode : loopOrder_)
        counts.push_back(extents[mode] == 0 ? 1 : divideUp(extents[mode], cell[mode]));
    return counts;
}

TiledContraction::Term TiledContraction::termAt(const Coordinates& at, const Extents& extents,
                                                const Extents& cell) const {
    Term term{wholeBox(extents)};
    for (std::size_t i = 0; i < at.size(); ++i) {
        const std::size_t mode = loopOrder_[i];
        const std::uint64_t start = term.box.origin[mode] = at[i] * cell[mode];
        term.box.extents[mode] = std::min(cell[mode], extents[mode] - start);
        if (i < whole_.einsum_->output.size()) continue;
        term.isFirst = term.isFirst && start == 0;
        term.isLast = term.isLast && start + cell[mode] >= extents[mode];
    }
    return term;
}

double TiledContraction::bytesOf(std::size_t tensor, const Extents& modes) const {
    const DType dtype = tensor < inputs_.size() ? inputs_[tensor].dtype() : whole_.dtype();
    return static_cast<double>(elementCount(whole_.boxOf(tensor, wholeBox(modes)).extents) * byteSize(dtype));
}

double TiledContraction::tileBytes(const Extents& tile) const {
    double bytes = 0;
    for (std::size_t tensor = 0; tensor <= inputs_.size(); ++tensor) bytes += bytesOf(tensor, tile);
    return bytes;
}

double TiledContraction::transferCost(const Extents& tile) const {
    const Extents& all = whole_.einsum_->extents;
    double cost = 0;
    for (std::size_t tensor = 0; tensor <= inputs_.size(); ++tensor) {
        const Extents extents = whole_.boxOf(tensor, wholeBox(all)).extents;
        const Extents needed = whole_.boxOf(tensor, wholeBox(tile)).extents;
        const bool isChunked = tensor < inputs_.size() && stream::isCompressed(inputs_[tensor]);
        const Extents chunk = isChunked ? inputs_[tensor].chunks().tileExtents() : Extents(needed.size(), 1);
        double bytes = bytesOf(tensor, tile);
        double ranges = 1;
        bool joined = true;
        for (std::size_t axis = needed.size(); axis-- > 0;) {
            if (needed[axis] < chunk[axis])
                bytes *= static_cast<double>(chunk[axis]) / static_cast<double>(needed[axis]);
            if (!joined && !isChunked) ranges *= static_cast<double>(needed[axis]);
            joined = joined && needed[axis] == extents[axis];
        }
        // A tensor's box stays in memory while the loops step only through modes that it lacks.
        const ops::Einsum::Labels& labels =
            tensor < whole_.operands_.size() ? whole_.einsum_->inputs[tensor] : whole_.einsum_->output;
        double steps = 1;
        double transfers = 1;
        for (const std::size_t mode : loopOrder_) {
            if (tile[mode] == all[mode]) continue;
            steps *= static_cast<double>(divideUp(all[mode], tile[mode]));
            if (std::ranges::count(labels, mode) != 0) transfers = steps;
        }
        cost += transfers * (bytes + ranges * kCostPerRange);
    }
    return cost;
}

Extents TiledContraction::chunkOfModes() const {
    Extents chunk(tile_.size(), 1);
    for (std::size_t operand = 0; operand < whole_.operands_.size(); ++operand) {
        const Extents cell = inputs_[operand].chunks().tileExtents();
        for (std::size_t axis = 0; axis < cell.size() && stream::isCompressed(inputs_[operand]); ++axis) {
            std::uint64_t& ofMode = chunk[whole_.einsum_->inputs[operand][axis]];
            ofMode = std::max(ofMode, cell[axis]);
        }
    }
    return chunk;
}

// A core then multiplies what it has just read while that is in its cache, and touches no new memory.
bool TiledContraction::chooseTilesForCores(double bytes) {
    constexpr std::uint64_t kCachedBytes = 1 << 20;
    constexpr double kFewestTiles = 16;
    const Extents all = tile_;
    const double allBytes = tileBytes(all);
    // With more arithmetic than this, it hardly matters how the values arrive.
    constexpr double kMostFlopsPerByte = 24;
    if (std::ranges::count(all, 0) != 0 || whole_.describe(all).flops() > kMostFlopsPerByte * allBytes)
        return false;
    const auto largest = static_cast<std::uint64_t>(std::min(allBytes / kFewestTiles, bytes / 4));
    for (std::uint64_t size = kCachedBytes; size <= largest; size *= 4) {
        const auto most = static_cast<double>(size);
        const Extents tile = shrink(all, chunkOfModes(), job_, [&](const Extents& part) {
            const bool cutsSum = std::ranges::any_of(loopOrder_, [&](std::size_t mode) {
                return whole_.einsum_->isSummed(mode) && part[mode] != all[mode];
            });
            return Measure{cutsSum ? HUGE_VAL : tileBytes(part) / most, transferCost(part)};
        });
        if (tileBytes(tile) > most || transferCost(tile) > 1.25 * transferCost(all)) continue;
        const ops::Preference preference = withoutBlas(whole_.describe(tile), context_, preference_);
        if (isBlas(preference.algorithm)) return false;
        const auto plan = context_.plan(whole_.describe(tile), preference);
        if (static_cast<double>(plan->workspaceBytes()) > bytes / 2) return false;
        preference_ = preference;
        tile_ = slice_ = tile;
        return isTilePerCore_ = true;
    }
    return false;
}

void TiledContraction::chooseTile(double bytes) {
    if (tileBytes(tile_) <= bytes) return;
    constexpr double kReadBytesPerSecond = 4e9;
    const double flopsPerByte = device::properties(context_.device()).float64Flops / kReadBytesPerSecond;
    tile_ = shrink(tile_, chunkOfModes(), job_, [&](const Extents& tile) {
        const double flops = boxCount(whole_.einsum_->extents, tile) * whole_.describe(tile).flops();
        return Measure{tileBytes(tile) / bytes, transferCost(tile) + flops / flopsPerByte};
    });
}

void TiledContraction::chooseSlice(double workspaceBytes) {
    const DeviceProperties& device = device::properties(context_.device());
    const double flopsPerSecond =
        partType(whole_.dtype()) == DType::Float32 ? device.float32Flops : device.float64MatrixFlops;
    const auto fit = [&](double copies) {
        slice_ = shrink(tile_, Extents(tile_.size(), 16), job_, [&](const Extents& slice) {
            const ops::Contraction operation = whole_.describe(slice);
            const auto moved = static_cast<double>(operation.movedBytes());
            const auto between = static_cast<double>(operation.intermediateBytes());
            const double seconds =
                operation.flops() / flopsPerSecond + (moved + 2 * between) / device.bytesPerSecond;
            return Measure{std::hypot(seconds / kSliceSeconds, (between + copies * moved) / workspaceBytes),
                           seconds * boxCount(tile_, slice)};
        });
        return static_cast<double>(ops::estimateWorkspace(context_, whole_.describe(slice_), preference_)) <=
               workspaceBytes;
    };
    // An algorithm that copies its operands gets smaller slices. If that does not help, another one is
    // chosen.
    if (fit(0) || preference_.workspace == ops::WorkspacePreference::Minimal || fit(1) || fit(3)) return;
    preference_.workspace = ops::WorkspacePreference::Minimal;
    fit(preference_.algorithm.empty() ? 0 : 3);
}

// The cuts fall between slices and never within a sum, so the result has the bits that it has without them.
void TiledContraction::cutTileForRanks() {
    constexpr unsigned kMostTiles = 256;
    // More tiles read the operands more often, which must stay cheap beside the arithmetic.
    constexpr double kLeastFlopsPerByte = 48;
    const Extents& all = whole_.einsum_->extents;
    if (std::ranges::count(all, 0) != 0) return;
    const auto keepsSlices = [&](const Extents& part) {
        return std::ranges::all_of(loopOrder_, [&](std::size_t mode) {
            if (whole_.einsum_->isSummed(mode)) return part[mode] == all[mode];
            if (part[mode] == tile_[mode]) return true;
            return part[mode] % slice_[mode] == 0 &&
                   (tile_[mode] == all[mode] || tile_[mode] % part[mode] == 0);
        });
    };
    if (!keepsSlices(tile_)) return;
    for (unsigned tiles = kMostTiles; tiles > 1; tiles /= 2) {
        const Extents tile = shrink(tile_, slice_, job_, [&](const Extents& part) {
            return Measure{keepsSlices(part) ? tiles / boxCount(all, part) : HUGE_VAL, transferCost(part)};
        });
        if (kLeastFlopsPerByte * transferCost(tile) > whole_.describe(all).flops()) continue;
        tile_ = tile;
        return;
    }
}

ContractionPlan TiledContraction::plan() const {
    const ops::Einsum& einsum = *whole_.einsum_;
    const ops::Contraction operation = whole_.describe(einsum.extents);
    const auto ofSlice = context_.plan(whole_.describe(slice_), preference_);
    ContractionPlan plan{.order = operation.order(),
                         .flops = operation.flops(),
                         .movedBytes = operation.movedBytes(),
                         .device = context_.device(),
                         .algorithm = ofSlice->algorithm(),
                         .workspaceBytes = ofSlice->workspaceBytes(),
                         .tiles =
                             static_cast<std::uint64_t>(std::min(boxCount(einsum.extents, tile_), 1e18))};
    for (std::size_t mode = 0; mode < einsum.names.size(); ++mode) {
        plan.modes.push_back({einsum.names[mode], einsum.extents[mode], einsum.isSummed(mode)});
    }
    return plan;
}

} // namespace h5prism::datasets
