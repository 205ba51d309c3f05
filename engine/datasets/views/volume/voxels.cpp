#include "engine/datasets/views/volume/voxels.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/datasets/views/cells.hpp"
#include "engine/datasets/views/cut_values.hpp"
#include "engine/datasets/views/value_sample.hpp"
#include "engine/datasets/views/volume/pool.hpp"
#include "engine/ops/render/grid.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/memory_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

namespace h5prism::datasets {

struct Voxels::Block {
    TensorDescriptor layout;
    HostBytes memory;
    VolumeSurvey survey{};
    /// A unique number. A block of the same cut whose holes were read on a later try gets a new one.
    std::uint64_t number = ++lastNumber;

    static inline std::atomic<std::uint64_t> lastNumber = 0;

    template <class Real>
    [[nodiscard]] Real* values() const {
        return reinterpret_cast<Real*>(memory.data());
    }
};

namespace {

using Block = Voxels::Block;

constexpr std::uint64_t kMostVolumeBytes = std::uint64_t{4} << 30;
/// Rays count cells in 32 bits, and their positions are float32.
constexpr std::uint64_t kMostCellsOnAxis = 1 << 22;

Extents cellsFor(Extents extents, const Extents& step) {
    for (std::size_t axis = 0; axis < 3; ++axis) extents[axis] = divideUp(extents[axis], step[axis]);
    return extents;
}

/// Strides that are large powers of two would put all of a ray's cells in a few sets of the core's cache.
TensorDescriptor layoutFor(DType dtype, const Extents& cells) {
    const auto padded = [](std::uint64_t count) { return count + (count % 256 == 0 ? 16 : 0); };
    const std::uint64_t row = padded(cells[2]);
    return {
        dtype, cells, {static_cast<std::int64_t>(padded(cells[1] * row)), static_cast<std::int64_t>(row), 1}};
}

/// The finest cells that fit. The axis with the most of them is halved first.
Extents stepFor(const Extents& extents, DType dtype, const Job& job) {
    const auto room = static_cast<double>(std::min(job.hostBudget() / 4, kMostVolumeBytes));
    Extents step(3, 1);
    for (std::uint64_t cellBytes = byteSize(dtype);; cellBytes = byteSize(dtype) + Pool::kCellBytes) {
        const Extents cells = cellsFor(extents, step);
        const auto longest = std::ranges::max_element(cells);
        const double bytes = std::accumulate(cells.begin(), cells.end(), static_cast<double>(cellBytes),
                                             std::multiplies<double>());
        if (*longest <= 1 || (bytes <= room && *longest <= kMostCellsOnAxis)) return step;
        step[longest - cells.begin()] *= 2;
    }
}

/// What one tile adds to a block, apart from the elements themselves.
struct Findings {
    Cells extremes;
    std::vector<double> sample{};
    std::optional<Pool> pool{};
};

template <class Real>
void copyTile(const Block& block, const Box& box, std::span<const Real> values) {
    const Strides& strides = block.layout.strides();
    const Real* next = values.data();
    for (std::uint64_t z = box.origin[0]; z < box.origin[0] + box.extents[0]; ++z) {
        for (std::uint64_t y = box.origin[1]; y < box.origin[1] + box.extents[1]; ++y) {
            Real* const row = block.values<Real>() + z * strides[0] + y * strides[1] + box.origin[2];
            if (values.size() == 1) std::fill_n(row, box.extents[2], *next);
            else std::copy_n(std::exchange(next, next + box.extents[2]), box.extents[2], row);
        }
    }
}

template <class Real>
std::shared_ptr<const Block> load(const CutValues& cut, const Extents& step, Rendering rendering,
                                  const Job& job) {
    const Extents& extents = cut.extents();
    const Box whole = wholeBox(extents);
    const bool isExact = step == Extents(3, 1);
    const auto block = std::make_shared<Block>(Block{layoutFor(kDTypeOf<Real>, cellsFor(extents, step)), {}});
    VolumeSurvey& survey = block->survey;
    survey = {.sample = {0, 0}, .step = step, .notes = cut.notes()};
    const ValueSampler sampler(extents);
    Cells extremes(whole, extents, extents, Merge::Max);
    std::optional<Pool> pool;
    std::vector<HostBytes> scratch(availableThreads());

    const auto add = [&](stream::PassTile& tile, std::vector<Findings>& found) {
        const Box& box = tile.box();
        const std::span<const Real> values =
            cut.view(tile).distinct().template reals<Real>(cut.part(), scratch[tile.worker()]);
        Findings& own = found.emplace_back(Findings{Cells(box, extents, extents, Merge::Max)});
        if (values.size() == 1) own.extremes.fill(box, values[0]);
        else own.extremes.add(box, values);
        sampler.addTo(own.sample, box, values);
        if (isExact) return copyTile(*block, box, values);
        own.pool.emplace(box, step, rendering);
        if (values.size() == 1) own.pool->fill(box, values[0]);
        else own.pool->add(box, values.data(), rowMajorStrides(box.extents));
    };
    const auto join = [&](std::vector<Findings>& found) {
        for (const Findings& each : found) {
            extremes.merge(each.extremes);
            survey.sample.insert(survey.sample.end(), each.sample.begin(), each.sample.end());
            if (pool) pool->merge(*each.pool);
        }
        found.clear();
    };
    stream::TilePlan plan = cut.joiningPlanFor(whole, &survey.holes);
    const std::uint64_t poolBytes = isExact ? 0 : block->layout.size() * Pool::kCellBytes;
    plan.heldBytes = block->layout.spanBytes() + poolBytes;
    plan.partialBytes = poolBytes / cut.values().tiles().size();
    plan.onStart = [&] {
        block->memory = HostBytes(block->layout.spanBytes());
        if (!isExact) pool.emplace(whole, step, rendering);
    };
    stream::Pass(job).fold<std::vector<Findings>>(plan, add, join);

    const Real unreadable = ops::unreadableCell();
    for (const Hole& hole : survey.holes) {
        if (pool) {
            Pool part(hole.box, step, rendering);
            part.fill(hole.box, unreadable);
            pool->merge(part);
        } else {
            copyTile<Real>(*block, hole.box, {&unreadable, 1});
        }
    }
    if (pool) pool->write(block->values<Real>(), block->layout.strides(), extents);
    Picture reach = extremes.envelope();
    survey.hasGaps = (reach.marks[0] & (HasNan | HasMissing)) != 0;
    survey.sample[0] = reach.lows[0];
    survey.sample[1] = mergedValues(reach)[0];
    std::erase_if(survey.sample, [](double value) { return !std::isfinite(value); });
    return block;
}

template <class Real>
void poolPlane(const Block& block, std::uint64_t plane, const ConstTensor& finer, const Extents& ratio,
               Rendering rendering) {
    Box slab = wholeBox(finer.extents());
    slab.origin[0] = plane * ratio[0];
    slab.extents[0] = std::min(ratio[0], slab.extents[0] - slab.origin[0]);
    Pool pool(slab, ratio, rendering);
    pool.add(slab, static_cast<const Real*>(finer.sliced(slab).data), finer.strides());
    pool.write(block.values<Real>(), block.layout.strides(), finer.extents());
}

/// What the cache has under `key`, or else what `make` gives.
template <class Make>
std::shared_ptr<const Block> findOrMake(const std::string& key, std::span<const FileVersion> files,
                                        Voxels::Holes holes, const Make& make) {
    std::shared_ptr<const Block> kept = key.empty() ? nullptr : engine().cache().find<Block>(key);
    if (kept && (holes == Voxels::Holes::Keep || kept->survey.holes.empty())) return kept;
    kept.reset(); // The cache may need its room for the new one.
    std::shared_ptr<const Block> made = make();
    if (!key.empty()) engine().cache().keep(key, made, {.bytes = made->memory.size(), .files = files});
    return made;
}

} // namespace

Voxels::Voxels(const stream::Array& source, const Cut& cut, Rendering rendering, Holes holes, const Job& job)
    : rendering_(rendering), files_(source.origin().files) {
    checkSelection(cut.selection, source.extents());
    const Box crop = cut.bounds();
    if (crop.extents.size() != 3 || elementCount(crop.extents) == 0)
        throw Error(Status::InvalidArgument,
                    "A volume of " + source.name() + " needs three axes with elements");
    const DType dtype =
        cut.folds.empty() && fitsFloat32(source.valueType()) ? DType::Float32 : DType::Float64;

    // A crop of a volume that fits the memory is a part of that, and needs no reading.
    Cut loaded = cut;
    for (const std::size_t axis : cut.axes()) loaded.selection[axis] = {0, source.extents()[axis]};
    const bool wholeFits = stepFor(loaded.bounds().extents, dtype, job) == Extents(3, 1);
    if (!wholeFits) loaded = cut;
    step_ = stepFor(loaded.bounds().extents, dtype, job);

    const CutValues values(source, loaded, job);
    if (key_ = values.key(); !key_.empty()) {
        key_ += fmt::format(" {} {} {}", complexPartName(values.part()), formatExtents(step_),
                            step_ == Extents(3, 1) ? -1 : static_cast<int>(rendering));
    }
    block_ = findOrMake(key_, files_, holes, [&] {
        return values.exactlyIfItFits([&](const CutValues& fitting) {
            return dtype == DType::Float32 ? load<float>(fitting, step_, rendering, job)
                                           : load<double>(fitting, step_, rendering, job);
        });
    });
    takeAllCells();
    if (wholeFits) cells_ = cells_->sliced(selectBox(crop));
    // Coarser copies must not outlast the holes that they were made with.
    if (!key_.empty())
        key_ += fmt::format(" {}{} {}", formatCoordinates(crop.origin), formatExtents(crop.extents),
                            survey().holes.size());
}

void Voxels::takeAllCells() {
    const auto origin =
        std::make_shared<stream::MemoryArray>(ConstTensor{block_->layout, block_->memory.data()}, block_);
    if (!key_.empty()) origin->key = fmt::format("voxels {}", block_->number);
    origin->files = files_;
    cells_ = stream::Array(origin);
}

const VolumeSurvey& Voxels::survey() const { return block_->survey; }

void Voxels::coarsen(const Extents& ratio, const Job& job) {
    if (ratio == Extents(3, 1)) return;
    if (!key_.empty()) key_ += fmt::format(" by {} {}", formatExtents(ratio), static_cast<int>(rendering_));
    block_ = findOrMake(key_, files_, Holes::Keep, [&] {
        const ConstTensor finer = stream::valuesInMemory(*cells_).value();
        const TensorDescriptor layout = layoutFor(finer.dtype(), cellsFor(finer.extents(), ratio));
        const Reservation room = engine().reserve(Device::cpu(), layout.spanBytes(), layout.spanBytes(), job);
        auto made = std::make_shared<const Block>(Block{layout, HostBytes(layout.spanBytes()), survey()});
        parallelFor(layout.extents()[0], availableThreads(), [&](std::uint64_t plane, unsigned /*worker*/) {
            job.throwIfStopped();
            if (layout.dtype() == DType::Float32) poolPlane<float>(*made, plane, finer, ratio, rendering_);
            else poolPlane<double>(*made, plane, finer, ratio, rendering_);
        });
        return made;
    });
    takeAllCells();
    for (std::size_t axis = 0; axis < 3; ++axis) step_[axis] *= ratio[axis];
}

} // namespace h5prism::datasets
