#include "engine/datasets/views/shapes/tallies.hpp"

#include "engine/core/error.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr double kMostLineSamples = 1 << 21;

/// The indices from `first` up to `end`. Doubles hold them, as a shape may reach outside its image.
struct Span {
    double first = 0;
    double end = 0;

    [[nodiscard]] Span within(Span other) const {
        return {std::max(first, other.first), std::min(end, other.end)};
    }
    [[nodiscard]] std::size_t size() const { return end > first ? static_cast<std::size_t>(end - first) : 0; }
};

/// One of the image's two axes, in the source's indices.
struct Side {
    std::size_t own; ///< Its place among the cut's axes.
    std::size_t xy;  ///< 0 for X, 1 for Y.
    const Spacing& spacing;
    Span shown;
    double from;
    double to;

    [[nodiscard]] Span spanOf(const Box& box) const {
        const double first = shown.first + static_cast<double>(box.origin[own]);
        return {first, first + static_cast<double>(box.extents[own])};
    }
};

/// The tallies of some neighbouring points.
struct TallyGroup {
    std::size_t first;
    std::vector<ShapeTally> points;
};

void requireFewPoints(double count, double most) {
    if (!(count <= most)) throw Error(Status::LimitExceeded, "This shape has too many points to measure");
}

/// Goes through the part of an image that a shape covers. Rows run along the faster of the image's axes.
class ShapeWalk {
public:
    ShapeWalk(const CutValues& values, const ShapeQuery& query, const Job& job)
        : values_(values),
          query_(query),
          job_(job),
          down_(sideOf(query.axes[0] < query.axes[1] ? 0 : 1)),
          across_(sideOf(1 - down_.xy)),
          scratch_(availableThreads()) {
        if (values.extents().size() == 3) stack_ = 3 - down_.own - across_.own;
    }

    ShapeTallies line();
    ShapeTallies rings();
    ShapeTallies region(bool withSpread);

private:
    /// Where a line takes a value for one of its points.
    struct Sample {
        double row;
        double column;
        std::size_t point;
    };

    [[nodiscard]] Side sideOf(std::size_t xy) const {
        const Axes axes = query_.cut.axes();
        const Range& range = query_.cut.selection[query_.axes[xy]];
        return {static_cast<std::size_t>(std::ranges::find(axes, query_.axes[xy]) - axes.begin()),
                xy,
                query_.spacings[xy],
                {static_cast<double>(range.start), static_cast<double>(range.start + range.count)},
                query_.shape.from[xy],
                query_.shape.to[xy]};
    }

    [[nodiscard]] const double* read(stream::PassTile& tile) {
        return values_.view(tile).reals<double>(values_.part(), scratch_[tile.worker()]).data();
    }

    [[nodiscard]] std::vector<Sample> samplesOfLine(std::size_t points) const;
    [[nodiscard]] Span columnsInRegion(double row, Span rows, Span columns) const;
    [[nodiscard]] ShapeTally tallyRow(const double* first, std::int64_t stride, double row, Span columns,
                                      bool withSpread) const;
    ShapeTallies walk(ShapeTallies found, Span rows, Span columns,
                      const std::function<TallyGroup(stream::PassTile&)>& tally);

    const CutValues& values_;
    const ShapeQuery& query_;
    const Job& job_;
    Side down_;
    Side across_;
    std::optional<std::size_t> stack_;
    std::vector<HostBytes> scratch_;
};

ShapeTallies ShapeWalk::walk(ShapeTallies found, Span rows, Span columns,
                             const std::function<TallyGroup(stream::PassTile&)>& tally) {
    Box box = wholeBox(values_.extents());
    for (const auto& [side, wanted] : {std::pair(&down_, rows), std::pair(&across_, columns)}) {
        const Span span = wanted.within(side->shown);
        if (span.size() == 0) return found;
        box.origin[side->own] = static_cast<std::uint64_t>(span.first - side->shown.first);
        box.extents[side->own] = span.size();
    }
    stream::TilePlan plan = values_.planFor(box, &found.holes);
    plan.heldBytes = found.points.size() * sizeof(ShapeTally);
    stream::Pass(job_).fold<std::vector<TallyGroup>>(
        plan, [&](stream::PassTile& tile, std::vector<TallyGroup>& parts) { parts.push_back(tally(tile)); },
        [&](std::vector<TallyGroup>& parts) {
            for (const TallyGroup& part : parts) {
                for (std::size_t i = 0; i < part.points.size(); ++i)
                    found.points[part.first + i].merge(part.points[i]);
            }
            parts.clear();
        });
    for (const Hole& hole : found.holes) {
        const std::uint64_t first = stack_ ? hole.box.origin[*stack_] : 0;
        std::fill_n(&found.points[first], stack_ ? hole.box.extents[*stack_] : found.points.size(),
                    ShapeTally{});
    }
    return found;
}

/// Sorted by row.
std::vector<ShapeWalk::Sample> ShapeWalk::samplesOfLine(std::size_t points) const {
    const std::array<double, 2> sidestep = sidestepOf(query_.shape, query_.spacings);
    const auto parallels =
        static_cast<int>(std::fmin(std::fmax(query_.shape.width, 1), ImageShape::kMostWidth));
    requireFewPoints(static_cast<double>(points) * parallels, kMostLineSamples);
    const auto indexOn = [&](const Side& side, double share, double aside) {
        const double index = side.spacing.indexAt(
            std::lerp(side.spacing.positionOf(side.from), side.spacing.positionOf(side.to), share) +
            aside * sidestep[side.xy]);
        if (!(index >= side.shown.first - 0.5 && index <= side.shown.end - 0.5)) return HUGE_VAL;
        // Rounding must not mix a neighbour into a point that lies on an element.
        const double snapped = std::abs(index - std::round(index)) < 1e-7 ? std::round(index) : index;
        return std::clamp(snapped, side.shown.first, side.shown.end - 1);
    };
    std::vector<Sample> samples;
    for (std::size_t point = 0; point < points; ++point) {
        const double share = static_cast<double>(point) / std::max(static_cast<double>(points - 1), 1.0);
        for (int parallel = 0; parallel < parallels; ++parallel) {
            const double aside = parallel - (parallels - 1) / 2.0;
            const Sample sample{indexOn(down_, share, aside), indexOn(across_, share, aside), point};
            if (std::isfinite(sample.row + sample.column)) samples.push_back(sample);
        }
    }
    std::ranges::stable_sort(samples, {}, &Sample::row);
    return samples;
}

// Interpolating is linear, so each tile adds the shares of its own elements, and needs no neighbour.
ShapeTallies ShapeWalk::line() {
    const double steps =
        std::ceil(std::max(std::abs(down_.to - down_.from), std::abs(across_.to - across_.from)));
    requireFewPoints(steps + 1, kMostShapePoints);
    ShapeTallies found{std::vector<ShapeTally>(static_cast<std::size_t>(steps) + 1),
                       steps == 0 ? 1 : lengthOf(query_.shape, query_.spacings) / steps};
    const std::vector<Sample> samples = samplesOfLine(found.points.size());
    if (samples.empty()) return found;
    const auto tally = [&](stream::PassTile& tile) {
        const Span rows = down_.spanOf(tile.box());
        const Span columns = across_.spanOf(tile.box());
        std::vector<Sample> near;
        std::copy_if(
            std::ranges::upper_bound(samples, rows.first - 1, {}, &Sample::row),
            std::ranges::lower_bound(samples, rows.end, {}, &Sample::row), std::back_inserter(near),
            [&](const Sample& each) { return each.column > columns.first - 1 && each.column < columns.end; });
        if (near.empty()) return TallyGroup{0, {}};
        const double* const values = read(tile);
        const auto [first, last] = std::ranges::minmax(near, {}, &Sample::point);
        TallyGroup part{first.point, std::vector<ShapeTally>(last.point - first.point + 1)};
        for (const Sample& sample : near) {
            for (int corner = 0; corner < 4; ++corner) {
                const double row = corner < 2 ? std::floor(sample.row) : std::floor(sample.row) + 1;
                const double column = std::floor(sample.column) + corner % 2;
                const double weight =
                    (1 - std::abs(row - sample.row)) * (1 - std::abs(column - sample.column));
                if (weight <= 0 || row < rows.first || row >= rows.end || column < columns.first ||
                    column >= columns.end)
                    continue;
                const double value = values[Span{rows.first, row}.size() * columns.size() +
                                            Span{columns.first, column}.size()];
                if (!std::isnan(value))
                    part.points[sample.point - part.first].merge({weight, weight * value});
            }
        }
        return part;
    };
    const auto [left, right] = std::ranges::minmax(samples, {}, &Sample::column);
    return walk(std::move(found), {std::floor(samples.front().row), std::ceil(samples.back().row) + 1},
                {std::floor(left.column), std::ceil(right.column) + 1}, tally);
}

// Ring k has the elements whose distance from the centre is nearest to k steps.
ShapeTallies ShapeWalk::rings() {
    const double step = std::min(down_.spacing.step, across_.spacing.step);
    const double count = std::floor(lengthOf(query_.shape, query_.spacings) / step + 1e-9) + 1;
    requireFewPoints(count, kMostShapePoints);
    const auto reachOn = [&](const Side& side) {
        const double centre = side.spacing.positionOf(side.from);
        return Span{std::floor(side.spacing.indexAt(centre - count * step)),
                    std::ceil(side.spacing.indexAt(centre + count * step)) + 1};
    };
    const auto squaresOn = [&](const Side& side, const Box& box) {
        const Span span = side.spanOf(box);
        std::vector<double> squares(span.size());
        for (std::size_t i = 0; i < squares.size(); ++i) {
            const double away = side.spacing.positionOf(span.first + static_cast<double>(i)) -
                                side.spacing.positionOf(side.from);
            squares[i] = away / step * (away / step);
        }
        return squares;
    };
    const auto ringOf = [count](double square) {
        return static_cast<std::size_t>(
            static_cast<std::int64_t>(std::min(count + 0.5, std::sqrt(square) + 0.5)));
    };
    const auto tally = [&](stream::PassTile& tile) {
        const std::vector<double> rows = squaresOn(down_, tile.box());
        const std::vector<double> columns = squaresOn(across_, tile.box());
        const std::size_t first = ringOf(std::ranges::min(rows) + std::ranges::min(columns));
        const std::size_t end = std::min(ringOf(std::ranges::max(rows) + std::ranges::max(columns)) + 1,
                                         static_cast<std::size_t>(count));
        if (first >= end) return TallyGroup{0, {}};
        const double* next = read(tile);
        TallyGroup part{first, std::vector<ShapeTally>(end - first)};
        for (const double row : rows) {
            for (const double column : columns) {
                const double value = *next++;
                const std::size_t ring = ringOf(row + column);
                if (ring >= end || std::isnan(value)) continue;
                part.points[ring - first].weight += 1;
                part.points[ring - first].sum += value;
            }
        }
        return part;
    };
    return walk({std::vector<ShapeTally>(static_cast<std::size_t>(count)), step}, reachOn(down_),
                reachOn(across_), tally);
}

/// An ellipse has the elements whose middles lie inside it. It touches the outer edges of its box.
Span ShapeWalk::columnsInRegion(double row, Span rows, Span columns) const {
    if (query_.shape.kind == ShapeKind::Box) return columns;
    const double height = (2 * row + 1 - rows.first - rows.end) / (rows.end - rows.first);
    const double reach = std::sqrt(std::max(1 - height * height, 0.0)) * (columns.end - columns.first) / 2;
    const double middle = (columns.first + columns.end - 1) / 2;
    return {std::ceil(middle - reach), std::floor(middle + reach) + 1};
}

ShapeTally ShapeWalk::tallyRow(const double* first, std::int64_t stride, double row, Span columns,
                               bool withSpread) const {
    const auto count = static_cast<std::int64_t>(columns.size());
    // Two sums side by side take half the time of one.
    double sums[2]{};
    std::int64_t kept = 0;
    for (std::int64_t i = 0; i < count; ++i) {
        const double value = first[i * stride];
        kept += std::isnan(value) ? 0 : 1;
        sums[0] = std::exchange(sums[1], sums[0] + (std::isnan(value) ? 0 : value));
    }
    ShapeTally tally{static_cast<double>(kept), sums[0] + sums[1], static_cast<double>(count - kept)};
    if (!withSpread || kept == 0) return tally;
    const double mean = tally.sum / tally.weight;
    const bool isEven = across_.spacing.places.empty();
    double width = isEven ? tally.weight * across_.spacing.step : 0;
    for (std::int64_t i = 0; i < count; ++i) {
        const double value = first[i * stride];
        if (std::isnan(value)) continue;
        tally.squares += (value - mean) * (value - mean);
        tally.least = std::min(tally.least, value);
        tally.greatest = std::max(tally.greatest, value);
        if (!isEven) width += across_.spacing.lengthOf(static_cast<std::uint64_t>(columns.first) + i, 1);
    }
    tally.area = width * down_.spacing.lengthOf(static_cast<std::uint64_t>(row), 1);
    return tally;
}

ShapeTallies ShapeWalk::region(bool withSpread) {
    const std::uint64_t slices = stack_ ? values_.extents()[*stack_] : 1;
    if (slices > kMostShapePoints)
        throw Error(Status::LimitExceeded,
                    "A region's curve has at most 1,048,576 points. Take a slice of the stack");
    const auto cornersOn = [](const Side& side) {
        return Span{std::round(std::min(side.from, side.to)), std::round(std::max(side.from, side.to)) + 1};
    };
    const Span allRows = cornersOn(down_);
    const Span allColumns = cornersOn(across_);
    const auto tally = [&](stream::PassTile& tile) {
        const Box& box = tile.box();
        const double* const values = read(tile);
        const Strides strides = rowMajorStrides(box.extents);
        const Span rows = down_.spanOf(box);
        const Span columns = across_.spanOf(box);
        TallyGroup part{stack_ ? box.origin[*stack_] : 0,
                        std::vector<ShapeTally>(stack_ ? box.extents[*stack_] : 1)};
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const double row = rows.first + static_cast<double>(i);
            const Span inside = columnsInRegion(row, allRows, allColumns).within(columns);
            if (inside.size() == 0) continue;
            const double* const first = values + i * strides[down_.own] +
                                        Span{columns.first, inside.first}.size() * strides[across_.own];
            for (std::size_t slice = 0; slice < part.points.size(); ++slice)
                part.points[slice].merge(tallyRow(first + (stack_ ? slice * strides[*stack_] : 0),
                                                  strides[across_.own], row, inside, withSpread));
        }
        return part;
    };
    return walk({std::vector<ShapeTally>(slices)}, allRows, allColumns, tally);
}

} // namespace

void ShapeTally::merge(const ShapeTally& other) {
    if (weight > 0 && other.weight > 0) {
        const double apart = sum / weight - other.sum / other.weight;
        squares += apart * apart * (weight * other.weight / (weight + other.weight));
    }
    weight += other.weight;
    sum += other.sum;
    leftOut += other.leftOut;
    area += other.area;
    squares += other.squares;
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
}

ShapeStatistics ShapeTally::statistics() const {
    if (weight == 0) return {0, leftOut, 0, NAN, NAN, NAN, NAN, NAN};
    return {weight, leftOut, area, sum, sum / weight, std::sqrt(squares / weight), least, greatest};
}

ShapeTallies tallyShape(const CutValues& values, const ShapeQuery& query, bool withSpread, const Job& job) {
    const Axes axes = query.cut.axes();
    const auto isKept = [&](std::size_t axis) { return std::ranges::count(axes, axis) == 1; };
    if (query.axes[0] == query.axes[1] || !std::ranges::all_of(query.axes, isKept) ||
        axes.size() > (query.shape.isRegion() ? 3U : 2U))
        throw Error(Status::InvalidArgument, "A shape needs an image of " + values.input().name());
    ShapeWalk walk(values, query, job);
    if (query.shape.isRegion()) return walk.region(withSpread);
    return query.shape.kind == ShapeKind::Line ? walk.line() : walk.rings();
}

} // namespace h5prism::datasets
