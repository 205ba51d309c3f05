#include "engine/datasets/views/one_picture.hpp"

#include "engine/core/error.hpp"
#include "engine/core/lru_cache.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/views/cells.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/datasets/views/total.hpp"
#include "engine/ops/convert/convert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <numeric>

namespace h5prism::datasets {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kPartialInterval = std::chrono::milliseconds(200);
constexpr std::uint64_t kSampleSize = 1 << 14;
/// Reading fewer elements again is as quick as remembering their cells.
constexpr std::uint64_t kWorthRemembering = 1 << 23;
/// Remembered cells serve every zoom down to the finer of these.
constexpr std::uint64_t kRememberedCells = 1 << 20;
constexpr std::uint64_t kRememberedRefinement = 2;

/// What one pass over a box finds.
struct Survey {
    /// For the mean of a phase these are two, of real and of imaginary parts: angles cannot be averaged.
    std::vector<Cells> grids;
    std::vector<double> sample{};
    std::vector<Hole> holes{};
};

LruCache<std::string, Survey>& surveys() {
    static LruCache<std::string, Survey> cache;
    return cache;
}

Picture exactPicture(const Projection& projection, const Box& box, const Job& job) {
    Picture made{.box = box, .step = Extents(box.extents.size(), 1)};
    const auto viewOf = [&box](DType dtype, std::vector<std::uint8_t>& bytes) -> Tensor {
        bytes.resize(elementCount(box.extents) * byteSize(dtype));
        return {TensorDescriptor::rowMajor(dtype, box.extents), bytes.data()};
    };
    std::mutex mutex;
    Tensor target;
    if (projection.array().marksMissing()) made.marks.resize(elementCount(box.extents));
    const Tensor flags{TensorDescriptor::rowMajor(DType::UInt8, box.extents), made.marks.data()};
    made.holes = projection.forEachBlock(box, job, [&](Box block, const Block& values, unsigned) {
        std::unique_lock lock(mutex);
        if (target.data == nullptr) target = viewOf(values.dtype(), made.values);
        if (values.dtype() != target.dtype() && target.dtype() != DType::Float64) {
            // An integer sum overflowed in this block alone. Folded blocks come one at a time.
            std::vector<std::uint8_t> narrow = std::exchange(made.values, {});
            ops::convert(viewOf(DType::Float64, made.values), viewOf(target.dtype(), narrow));
            target = viewOf(DType::Float64, made.values);
        }
        lock.unlock();
        for (std::size_t axis = 0; axis < box.origin.size(); ++axis) block.origin[axis] -= box.origin[axis];
        if (values.dtype() == target.dtype()) copyOnHost(target.sliced(block), values);
        else ops::convert(target.sliced(block), values);
        if (values.missing)
            copyOnHost(flags.sliced(block), {TensorDescriptor::rowMajor(DType::UInt8, block.extents),
                                             values.missingFlags().data()});
    });
    for (std::uint8_t& mark : made.marks) mark = mark != 0 ? HasMissing : 0;
    made.dtype = (target.data != nullptr ? target : viewOf(DType::Float64, made.values)).dtype();
    return made;
}

/// Where a block's samples start, so that they do not line up with those of other blocks.
std::uint64_t samplePhase(const Box& block, std::uint64_t spacing) {
    std::uint64_t mixed = 0;
    for (const std::uint64_t index : block.origin) mixed = (mixed + index + 1) * 0x9e3779b97f4a7c15ULL;
    return (mixed ^ (mixed >> 32)) % spacing;
}

/// The part of the values that each grid of a survey takes.
std::vector<ComplexPart> partsFor(const Projection& projection, Merge merge) {
    if (merge == Merge::Mean && projection.part() == ComplexPart::Phase)
        return {ComplexPart::Real, ComplexPart::Imag};
    return {projection.part()};
}

Survey survey(const Projection& projection, const Box& box, const Extents& step, Merge merge, double origin,
              const Job& job, const std::function<void(const Survey&)>& onPartial) {
    const std::vector<ComplexPart> parts = partsFor(projection, merge);
    const auto gridsFor = [&](const Box& covered) {
        std::vector<Cells> grids;
        grids.reserve(parts.size());
        for (std::size_t i = 0; i < parts.size(); ++i)
            grids.emplace_back(covered, step, projection.extents(), merge);
        return grids;
    };
    Survey found{gridsFor(box)};
    // A spacing that shares a factor with the width would see only some columns.
    std::uint64_t spacing = elementCount(box.extents) / kSampleSize | 1;
    while (std::gcd(spacing, box.extents.back()) > 1) spacing += 2;
    std::vector<HostBytes> scratch(availableThreads());
    std::mutex mutex;
    Clock::time_point due = Clock::now() + kPartialInterval;
    const auto visit = [&](const Box& block, const Block& values, unsigned worker) {
        std::vector<Cells> local = gridsFor(block);
        std::vector<double> sample;
        const auto take = [&]<class Real>(Cells& cells, std::span<const Real> reals) {
            if (reals.size() == 1) cells.fill(block, reals[0]);
            else cells.add(block, reals);
            const std::uint64_t count = parts.size() == 1 ? elementCount(block.extents) : 0;
            for (std::uint64_t i = samplePhase(block, spacing); i < count; i += spacing)
                sample.push_back(reals[std::min<std::uint64_t>(i, reals.size() - 1)]);
        };
        const Block distinct = values.distinct();
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const bool isStored =
                !isComplex(values.dtype()) || parts[i] == ComplexPart::Real || parts[i] == ComplexPart::Imag;
            if (origin != 0) take(local[i], distinct.realsFrom(origin, scratch[worker]));
            else if (isStored && fitsFloat32(values.dtype()))
                take(local[i], distinct.reals<float>(parts[i], scratch[worker]));
            else take(local[i], distinct.reals<double>(parts[i], scratch[worker]));
        }

        const std::scoped_lock lock(mutex);
        for (std::size_t i = 0; i < parts.size(); ++i) found.grids[i].merge(local[i]);
        found.sample.insert(found.sample.end(), sample.begin(), sample.end());
        if (!onPartial || Clock::now() < due) return;
        onPartial(found);
        due = Clock::now() + kPartialInterval;
    };
    found.holes = projection.forEachBlock(box, job, visit);
    return found;
}

/// Steps that divide `step` once it is rounded up a little, for cells that will serve zooms too.
Extents finerStep(const Extents& extents, const Extents& step) {
    std::uint64_t cells = 1;
    for (std::size_t axis = 0; axis < step.size(); ++axis) cells *= divideUp(extents[axis], step[axis]);
    const bool isCurve = std::ranges::count_if(step, [](std::uint64_t size) { return size > 1; }) == 1;
    const std::uint64_t refinement =
        std::max(isCurve ? kRememberedCells / 2 / cells : 0, kRememberedRefinement);
    Extents finer;
    for (const std::uint64_t size : step) finer.push_back(std::max<std::uint64_t>(size / refinement, 1));
    return finer;
}

/// Turns a picture of mean real parts into one of phases.
void takePhase(Picture& real, Picture imaginary) {
    const std::span<double> values = mergedValues(real);
    const std::span<const double> ys = mergedValues(imaginary);
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
        values[cell] = std::atan2(ys[cell], values[cell]);
        real.marks[cell] |= imaginary.marks[cell];
    }
}

Picture coarsePicture(const Projection& projection, const PictureQuery& query, const Box& box, Extents step,
                      double origin, const Job& job, const std::function<void(Picture)>& onPartial) {
    const Extents& extents = projection.extents();
    const Merge merge = query.envelope ? Merge::Max : query.merge;
    // Max and Min share their cells. The middle of a cell is not among the middles of finer ones.
    const std::string key = fmt::format("{} {} {} {}", projection.key(), complexPartName(projection.part()),
                                        merge == Merge::Mean, origin);
    const bool mayRemember = !projection.key().empty() && !projection.held() && merge != Merge::Nearest;
    std::shared_ptr<const Survey> known = mayRemember ? surveys().find(key) : nullptr;
    if (known && !std::ranges::equal(known->grids[0].step(), step, std::less_equal())) known = nullptr;
    const bool willRemember =
        mayRemember && !known && box.extents == extents && elementCount(extents) >= kWorthRemembering;

    const Extents surveyStep = known          ? known->grids[0].step()
                               : willRemember ? finerStep(extents, step)
                                              : step;
    Box aligned;
    for (std::size_t axis = 0; axis < step.size(); ++axis) {
        step[axis] = roundUp(step[axis], surveyStep[axis]);
        const std::uint64_t end = roundUp(box.origin[axis] + box.extents[axis], step[axis]);
        aligned.origin.push_back(box.origin[axis] / step[axis] * step[axis]);
        aligned.extents.push_back(std::min(end, extents[axis]) - aligned.origin[axis]);
    }
    const auto draw = [&](const Cells& surveyed) {
        std::optional<Cells> coarser;
        if (known || willRemember) coarser.emplace(aligned, step, extents, merge).merge(surveyed);
        const Cells& cells = coarser ? *coarser : surveyed;
        return query.envelope ? cells.envelope() : cells.picture();
    };
    const auto pictureOf = [&](const Survey& found) {
        Picture made = draw(found.grids[0]);
        made.holes = found.holes;
        made.origin = origin;
        if (query.envelope) return made;
        if (found.grids.size() == 2) takePhase(made, draw(found.grids[1]));
        flagNonFinite(made);
        made.sample = found.sample;
        return made;
    };
    if (known) return pictureOf(*known);

    std::function<void(const Survey&)> showPartial;
    if (onPartial) showPartial = [&](const Survey& found) { onPartial(pictureOf(found)); };
    const auto found = std::make_shared<const Survey>(
        survey(projection, aligned, surveyStep, merge, origin, job, showPartial));
    if (willRemember && found->holes.empty())
        surveys().insert(key, found, found->grids.size() * found->grids[0].bytes(), viewBudget(job) / 2);
    return pictureOf(*found);
}

/// Not 0 if an envelope has merged integers that a second pass, counting from this, can tell apart.
double originFor(Picture& picture, const Projection& projection) {
    if (picture.lows.empty() || !isInteger(projection.array().dtype()) ||
        projection.part() != ComplexPart::Real)
        return 0;
    // A cell without a finite value has extremes that lose to any other's.
    return static_cast<double>(
        originBetween(std::ranges::min(picture.lows), std::ranges::max(mergedValues(picture))));
}

/// From the projection's coordinates to the source's.
Picture placed(Picture picture, const Box& bounds) {
    picture.box = placeWithin(bounds, picture.box);
    for (Hole& hole : picture.holes) hole.box = placeWithin(bounds, hole.box);
    return picture;
}

} // namespace

Picture takePicture(const Projection& projection, const PictureQuery& query, const Job& job,
                    const std::function<void(Picture)>& onPartial) {
    const Box bounds = query.cut.bounds();
    const std::size_t rank = bounds.extents.size();
    if (query.box.origin.size() != rank || query.box.extents.size() != rank || query.pixels.size() != rank) {
        throw Error(Status::InvalidArgument,
                    fmt::format("A picture of {} needs {} axes", projection.array().name(), rank));
    }
    Box box = query.box;
    Extents step;
    Extents cells;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        box.origin[axis] -= bounds.origin[axis];
        const std::uint64_t extent = std::max<std::uint64_t>(box.extents[axis], 1);
        step.push_back(divideUp(extent, std::max<std::uint64_t>(query.pixels[axis], 1)));
        cells.push_back(divideUp(extent, step.back()));
    }
    checkSelection(selectBox(box), bounds.extents);
    if (elementCount(cells) > kMaxPictureCells) {
        throw Error(Status::LimitExceeded, fmt::format("A picture of {} cannot have {} cells",
                                                       projection.array().name(), formatExtents(cells)));
    }

    std::function<void(Picture)> showPartial;
    if (onPartial) showPartial = [&](Picture picture) { onPartial(placed(std::move(picture), bounds)); };
    Picture made = elementCount(box.extents) <= elementCount(cells)
                       ? exactPicture(projection, box, job)
                       : coarsePicture(projection, query, box, step, 0, job, showPartial);
    if (const double origin = originFor(made, projection); origin != 0)
        made = coarsePicture(projection, query, box, step, origin, job, {});
    if (query.total) made.total = totalOf(projection, job);
    return placed(std::move(made), bounds);
}

} // namespace h5prism::datasets
