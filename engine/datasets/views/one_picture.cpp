#include "engine/datasets/views/one_picture.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/views/cells.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/datasets/views/total.hpp"
#include "engine/datasets/views/value_sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace h5prism::datasets {
namespace {

/// Reading fewer elements again is as quick as remembering their cells.
constexpr std::uint64_t kWorthRemembering = 1 << 23;
/// Remembered cells are finer than the picture's, so that they also serve later zooms. They are at least
/// twice as fine, and a curve may have up to about a million of them.
constexpr std::uint64_t kRememberedCells = 1 << 20;
constexpr std::uint64_t kRememberedRefinement = 2;

/// What one pass over a box finds.
struct Survey {
    /// For the mean of a phase these are two, of real and of imaginary parts: angles cannot be averaged.
    std::vector<Cells> grids;
    std::vector<double> sample{};
    std::vector<Hole> holes{};
};

Picture exactPicture(const CutValues& cut, const Box& box, const Job& job) {
    Picture made{.box = box, .step = Extents(box.extents.size(), 1)};
    made.dtype = cut.values().dtype();
    made.values.resize(elementCount(box.extents) * byteSize(made.dtype));
    if (cut.input().marksMissing()) made.marks.resize(elementCount(box.extents));
    const Tensor target{TensorDescriptor::rowMajor(made.dtype, box.extents), made.values.data()};
    const Tensor flags{TensorDescriptor::rowMajor(DType::UInt8, box.extents), made.marks.data()};
    stream::Pass(job).forEachTile(cut.joiningPlanFor(box, &made.holes), [&](stream::PassTile& tile) {
        const MarkedValues values = cut.view(tile);
        Box place = tile.box();
        for (std::size_t axis = 0; axis < box.origin.size(); ++axis) place.origin[axis] -= box.origin[axis];
        copyOnHost(target.sliced(place), values);
        if (values.missing)
            copyOnHost(flags.sliced(place), {TensorDescriptor::rowMajor(DType::UInt8, place.extents),
                                             values.missingFlags().data()});
    });
    for (std::uint8_t& mark : made.marks) mark = mark != 0 ? HasMissing : 0;
    return made;
}

/// The part of the values that each grid of a survey takes.
std::vector<ComplexPart> partsFor(const CutValues& cut, Merge merge) {
    if (merge == Merge::Mean && cut.part() == ComplexPart::Phase)
        return {ComplexPart::Real, ComplexPart::Imag};
    return {cut.part()};
}

Survey survey(const CutValues& cut, const Box& box, const Extents& step, Merge merge, double origin,
              const Job& job, const std::function<void(const Survey&)>& onPartial) {
    const std::vector<ComplexPart> parts = partsFor(cut, merge);
    const auto gridsFor = [&](const Box& covered) {
        std::vector<Cells> grids;
        grids.reserve(parts.size());
        for (std::size_t i = 0; i < parts.size(); ++i)
            grids.emplace_back(covered, step, cut.extents(), merge);
        return grids;
    };
    Survey found{gridsFor(box)};
    const ValueSampler sampler(box.extents);
    std::vector<HostBytes> scratch(availableThreads());
    // A tile with a hole comes in several boxes, and so gives several surveys.
    const auto add = [&](stream::PassTile& tile, std::vector<Survey>& surveys) {
        const MarkedValues values = cut.view(tile).distinct();
        HostBytes& room = scratch[tile.worker()];
        Survey& local = surveys.emplace_back(Survey{gridsFor(tile.box())});
        const auto take = [&]<class Real>(Cells& cells, std::span<const Real> reals) {
            if (reals.size() == 1) cells.fill(tile.box(), reals[0]);
            else cells.add(tile.box(), reals);
            if (parts.size() == 1) sampler.addTo(local.sample, tile.box(), reals);
        };
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const bool isStored =
                !isComplex(values.dtype()) || parts[i] == ComplexPart::Real || parts[i] == ComplexPart::Imag;
            if (origin != 0) take(local.grids[i], values.realsFrom(origin, room));
            else if (isStored && fitsFloat32(values.dtype()))
                take(local.grids[i], values.reals<float>(parts[i], room));
            else take(local.grids[i], values.reals<double>(parts[i], room));
        }
    };
    const auto join = [&](std::vector<Survey>& surveys) {
        for (const Survey& local : surveys) {
            for (std::size_t i = 0; i < parts.size(); ++i) found.grids[i].merge(local.grids[i]);
            found.sample.insert(found.sample.end(), local.sample.begin(), local.sample.end());
        }
        surveys.clear();
    };
    std::vector<Hole> holes;
    stream::TilePlan plan = cut.joiningPlanFor(box, &holes);
    plan.partialBytes = found.grids[0].bytes() / cut.values().tiles().within(box).size();
    if (onPartial) plan.onPause = [&] { onPartial(found); };
    stream::Pass(job).fold<std::vector<Survey>>(plan, add, join);
    found.holes = std::move(holes);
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

Picture coarsePicture(const CutValues& cut, const PictureQuery& query, const Box& box, Extents step,
                      double origin, const Job& job, const std::function<void(Picture)>& onPartial) {
    const Extents& extents = cut.extents();
    const Merge merge = query.envelope ? Merge::Max : query.merge;
    // Max and Min share their cells. The middle of a cell is not among the middles of finer ones.
    const std::string key =
        fmt::format("{} {} {} {}", cut.key(), complexPartName(cut.part()), merge == Merge::Mean, origin);
    const bool mayRemember = !cut.key().empty() && !cut.held() && merge != Merge::Nearest;
    std::shared_ptr<const Survey> known = mayRemember ? engine().cache().find<Survey>(key) : nullptr;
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
    const auto found =
        std::make_shared<const Survey>(survey(cut, aligned, surveyStep, merge, origin, job, showPartial));
    if (willRemember && found->holes.empty())
        engine().cache().keep(
            key, found,
            {.bytes = found->grids.size() * found->grids[0].bytes() + found->sample.size() * sizeof(double),
             .files = cut.input().origin().files});
    return pictureOf(*found);
}

/// Large integers lose their last digits as doubles. If that happened to an envelope, this is the number that
/// a second pass should subtract from them. Otherwise it is 0.
double originFor(Picture& picture, const CutValues& cut) {
    if (picture.lows.empty() || !isInteger(cut.input().dtype()) || cut.part() != ComplexPart::Real) return 0;
    // A cell without a finite value has extremes that lose to any other's.
    return static_cast<double>(
        originBetween(std::ranges::min(picture.lows), std::ranges::max(mergedValues(picture))));
}

/// Moves a picture from the cut's coordinates to the source's.
Picture placed(Picture picture, const Box& bounds) {
    picture.box = placeWithin(bounds, picture.box);
    for (Hole& hole : picture.holes) hole.box = placeWithin(bounds, hole.box);
    return picture;
}

} // namespace

Picture takePicture(const CutValues& cut, const PictureQuery& query, const Job& job,
                    const std::function<void(Picture)>& onPartial) {
    const Box bounds = query.cut.bounds();
    const std::size_t rank = bounds.extents.size();
    if (query.box.origin.size() != rank || query.box.extents.size() != rank || query.pixels.size() != rank) {
        throw Error(Status::InvalidArgument,
                    fmt::format("A picture of {} needs {} axes", cut.input().name(), rank));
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
                                                       cut.input().name(), formatExtents(cells)));
    }

    std::function<void(Picture)> showPartial;
    if (onPartial) showPartial = [&](Picture picture) { onPartial(placed(std::move(picture), bounds)); };
    Picture made = elementCount(box.extents) <= elementCount(cells)
                       ? exactPicture(cut, box, job)
                       : coarsePicture(cut, query, box, step, 0, job, showPartial);
    if (const double origin = originFor(made, cut); origin != 0)
        made = coarsePicture(cut, query, box, step, origin, job, {});
    if (query.total) made.total = totalOf(cut, job);
    return placed(std::move(made), bounds);
}

} // namespace h5prism::datasets
