// Matrix products in cache-sized boxes. A, the larger operand, is read where it lies; only B's tile is
// packed, and the result goes from a buffer to its place. Complex numbers count as two real ones.

#include "engine/core/host_memory.hpp"
#include "engine/ops/contract/back_ends.hpp"
#include "engine/ops/contract/cpu_tasks.hpp"
#include "engine/ops/contract/footprint.hpp"
#include "engine/ops/contract/matrix_sides.hpp"
#include "engine/ops/contract/simd.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

namespace h5prism::ops::contract {
namespace {

constexpr std::int64_t kLineBytes = 64;

/// A row, column or depth of a box.
struct Position {
    std::array<std::int32_t, 3> offset{};
    std::uint32_t index = 0; ///< Within the tile.
};
using Positions = std::vector<Position>;

/// What a box holds, given the edges that it lies at.
struct Tile {
    Positions rows; ///< These and the columns are in the result's order.
    Positions columns;
    Positions depth;
    std::vector<std::int32_t> rowsOfA; ///< In real numbers, by index.
    std::vector<std::int32_t> depthOfA;
    std::vector<std::int64_t> linesOfA;
    std::vector<std::int64_t> linesOfD;
};

struct Tiles {
    Product product;
    Walk walk;
    BoxShape box;

    [[nodiscard]] Positions positions(const ModeIndices& modes, EdgeBits edges) const {
        const Boxes boxes(product, box);
        Positions found(1);
        for (const std::size_t mode : modes) {
            const std::size_t faster = found.size();
            const std::uint32_t count = (boxes.edge(mode) & edges) != 0 ? boxes.lastCount(mode) : box[mode];
            for (std::size_t i = 0; i < faster * (count - 1); ++i) {
                Position next = found[i];
                for (const Role role : {kA, kB, kD})
                    next.offset[role] += static_cast<std::int32_t>(product.modes[mode].stride[role]);
                next.index = static_cast<std::uint32_t>(found.size());
                found.push_back(next);
            }
        }
        return found;
    }

    [[nodiscard]] std::vector<std::int64_t> lines(Role role, EdgeBits edges) const {
        std::vector<std::int64_t> found;
        const auto element = static_cast<std::int64_t>(byteSize(product.dtype));
        const Positions all = positions(FootprintModel(product, role).order(), edges);
        for (std::size_t i = 0; i < all.size(); ++i) {
            const std::int64_t at = all[i].offset[role] * element;
            const bool endsRun =
                i + 1 == all.size() || std::abs(all[i + 1].offset[role] * element - at) > kLineBytes;
            if (found.empty() || endsRun || std::abs(at - found.back()) >= kLineBytes) found.push_back(at);
        }
        return found;
    }

    [[nodiscard]] Tile tile(EdgeBits edges) const {
        const MatrixSides sides(product);
        Tile made{positions(sides.rows.modes(kA), edges), positions(sides.columns.modes(kD), edges),
                  positions(sides.depth.modes(kA), edges)};
        const int parts = isComplex(product.dtype) ? 2 : 1;
        for (const Position& row : made.rows) made.rowsOfA.push_back(row.offset[kA] * parts);
        made.rowsOfA.resize(roundUp(made.rows.size(), TileProduct::kRowMultiple));
        for (const Position& k : made.depth) {
            for (int part = 0; part < parts; ++part) made.depthOfA.push_back(k.offset[kA] * parts + part);
        }
        std::ranges::sort(made.rows, {}, [](const Position& row) { return row.offset[kD]; });
        made.linesOfA = lines(kA, edges);
        made.linesOfD = lines(kD, edges);
        return made;
    }
};

/// Builds each kind of tile when it is first met. There are 2 to the power of the cut modes.
class TileCache {
public:
    explicit TileCache(Tiles tiles) : tiles(std::move(tiles)) {}

    [[nodiscard]] const Tile& at(EdgeBits edges) {
        const std::scoped_lock lock(mutex_);
        const auto found = known_.find(edges);
        return found != known_.end() ? found->second : known_.emplace(edges, tiles.tile(edges)).first->second;
    }

    const Tiles tiles;

private:
    std::mutex mutex_;
    std::map<EdgeBits, Tile> known_;
};

/// For complex numbers, one line for the real part of A's element and one for its imaginary part.
template <class T>
void packB(const Product& product, const Tile& tile, const T* b, std::size_t pitch, T* packed) {
    for (const Position& k : tile.depth) {
        for (const Position& column : tile.columns) {
            const T value = conjugateIf(product.conjugate[kB], b[k.offset[kB] + column.offset[kB]]);
            packed[column.index] = value;
            if constexpr (kIsComplex<T>) {
                packed[pitch + column.index] =
                    product.conjugate[kA] ? T{value.im, -value.re} : T{-value.im, value.re};
            }
        }
        for (int part = 0; part < (kIsComplex<T> ? 2 : 1); ++part, packed += pitch) {
            std::fill(packed + tile.columns.size(), packed + pitch, T{});
        }
    }
}

template <class T, class Complete>
void storeResult(const Tile& tile, const T* sums, std::size_t pitch, T* d, const Complete& complete) {
    const auto gap = [](const Positions& side) {
        return side.size() > 1 ? std::abs(side[1].offset[kD] - side[0].offset[kD]) : INT32_MAX;
    };
    const bool alongRows = gap(tile.rows) < gap(tile.columns);
    const std::size_t innerPitch = alongRows ? pitch : 1;
    for (const Position& outer : alongRows ? tile.columns : tile.rows) {
        const T* const from = sums + outer.index * (alongRows ? 1 : pitch);
        T* const to = d + outer.offset[kD];
        for (const Position& inner : alongRows ? tile.rows : tile.columns) {
            to[inner.offset[kD]] = complete(from[inner.index * innerPitch], to + inner.offset[kD]);
        }
    }
}

template <class T>
void computeItems(TileCache& cache, const ProductOperands& operands, std::uint32_t first, std::uint32_t end) {
    const auto& [product, walk, box] = cache.tiles;
    const auto originOf = [](const void* tensor, Role role, const Step& step) {
        return static_cast<const std::byte*>(tensor) + step.offsetBytes[role];
    };
    const Tile& full = cache.at(0);
    const std::size_t lanes = divideUp(vectorBytes(), sizeof(T));
    const HostBytes packedBytes(full.depthOfA.size() * roundUp(full.columns.size(), lanes) * sizeof(T));
    const HostBytes sumBytes(full.rowsOfA.size() * roundUp(full.columns.size(), lanes) * sizeof(T));
    T* const packed = reinterpret_cast<T*>(packedBytes.data());
    T* const sums = reinterpret_cast<T*>(sumBytes.data());
    const std::byte* packedFrom = nullptr;
    const Tile* packedTile = nullptr;

    for (std::uint32_t item = first; item < end; ++item) {
        const Step start = walk.step(item, 0);
        const Tile& result = cache.at(start.edges);
        const std::size_t pitch = roundUp(result.columns.size(), lanes);
        if (!start.exists) std::fill_n(sums, result.rowsOfA.size() * pitch, T{});
        Step step = start;
        for (std::uint32_t index = 0; index < walk.stepsPerItem.value && step.exists; ++index) {
            const Step next =
                step.endsItem ? walk.step(std::min(item + 1, end - 1), 0) : walk.step(item, index + 1);
            const Tile& tile = index == 0 ? result : cache.at(step.edges);
            const std::byte* const b = originOf(operands.b, kB, step);
            if (b != packedFrom || &tile != packedTile)
                packB(product, tile, reinterpret_cast<const T*>(b), pitch, packed);
            packedFrom = b;
            packedTile = &tile;
            TileProduct work{originOf(operands.a, kA, step),      tile.rowsOfA, tile.depthOfA, packed, sums,
                             pitch * sizeof(T) / sizeof(Real<T>), index != 0};
            if (next.offsetBytes[kA] != step.offsetBytes[kA]) {
                work.prefetches[0] = {originOf(operands.a, kA, next), cache.at(next.edges).linesOfA};
            }
            if (step.endsItem) work.prefetches[1] = {originOf(operands.d, kD, step), tile.linesOfD};
            multiplyTile(partType(product.dtype), work);
            step = next;
        }
        auto* const d = static_cast<std::byte*>(operands.d);
        T* const origin = reinterpret_cast<T*>(d + start.offsetBytes[kD]);
        if (isPlain(operands)) {
            storeResult(result, sums, pitch, origin, [](T sum, const T*) { return sum; });
        } else {
            storeResult(result, sums, pitch, origin, [&](T sum, const T* place) {
                return finish(sum, operands, reinterpret_cast<const std::byte*>(place) - d);
            });
        }
    }
}

class CpuTilePlanner {
public:
    CpuTilePlanner(const Product& product, const DeviceProperties& cpu)
        : product_(product), sides_(product), footprints_(footprintModels(product)), cpu_(cpu) {}

    [[nodiscard]] CpuAlgorithm choose() const {
        // B's tile fits the first-level cache three vectors at a time; A's and the sums fit the second.
        const auto element = static_cast<std::uint32_t>(byteSize(product_.dtype));
        const std::uint32_t columns = 384 / element;
        const auto depth = static_cast<std::uint32_t>(std::min(sides_.depth.size(), 512.0 / element));
        const std::pair<const Side*, std::uint32_t> limits[] = {
            {&sides_.rows, 256}, {&sides_.columns, columns}, {&sides_.depth, depth}};
        BoxShape best = singleElement();
        for (int round = 0; round < 2; ++round) {
            for (const auto& [side, capacity] : limits) {
                BoxShape box = best;
                for (const BoxShape& shape : side->shapes(capacity)) {
                    side->assign(box, shape);
                    if (seconds(box) < seconds(best)) best = box;
                }
            }
        }
        return {kTiledAlgorithm, best, sides_.walkingOrder(best), seconds(best)};
    }

private:
    /// On one core.
    [[nodiscard]] double seconds(const BoxShape& box) const {
        constexpr double kStepSeconds = 100e-9;
        constexpr double kMoveSeconds = 0.6e-9;
        constexpr double kLineSeconds = 5e-9;
        constexpr double kRunSeconds = 3e-9;
        const Boxes boxes(product_, box);
        const auto element = static_cast<double>(byteSize(product_.dtype));
        // With fewer than three vectors, the arithmetic waits for its own results.
        const double vectors = std::max(
            1.5, std::ceil(sides_.columns.positions(box) * element / static_cast<double>(vectorBytes())));
        const double rows =
            static_cast<double>(roundUp(sides_.rows.positions(box), TileProduct::kRowMultiple));
        const double depth = sides_.depth.positions(box) * (isComplex(product_.dtype) ? 2 : 1);
        const double multiply = 2 * rows * (depth + 4) * vectors * static_cast<double>(vectorBytes()) / 4 *
                                cpu_.multiprocessors / cpu_.float32Flops;
        const auto touch = [&](Role role) {
            const Footprint footprint = footprints_[role](box);
            return footprint.blocks(kLineBytes) * kLineSeconds + footprint.runs * kRunSeconds;
        };
        const double pack = sides_.columns.positions(box) * depth * kMoveSeconds + touch(kB);
        const double store = rows * sides_.columns.positions(box) * kMoveSeconds + touch(kD);
        const double seconds =
            boxes.kept() * (boxes.summed() * (kStepSeconds + std::hypot(multiply, touch(kA)) + pack) + store);
        // Offsets count real numbers, so complex ones need a bit to spare.
        return boxes.widestSpan() < 0.5 * Divisor::kLimit ? seconds : HUGE_VAL;
    }

    const Product& product_;
    MatrixSides sides_;
    FootprintModels footprints_;
    const DeviceProperties& cpu_;
};

} // namespace

void offerTiledOnCpu(const Product& product, const DeviceProperties& cpu, ProductAlgorithms& offered) {
    CpuAlgorithm algorithm = CpuTilePlanner(product, cpu).choose();
    algorithm.prepare = [&](const Product& walked, const Walk& walk) -> ItemRange {
        const auto cache = std::make_shared<TileCache>(Tiles{walked, walk, algorithm.box});
        const auto compute =
            visitProductType(walked.dtype, []<class T>(TypeTag<T>) { return &computeItems<T>; });
        return [cache, compute](const ProductOperands& operands, std::uint32_t first, std::uint32_t end) {
            compute(*cache, operands, first, end);
        };
    };
    offerOnCores(product, algorithm, cpu, offered);
}

} // namespace h5prism::ops::contract
