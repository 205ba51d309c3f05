#include "ui/shell/view_state_fields.hpp"

#include <cmath>
#include <limits>

namespace h5prism::ui {
namespace {

constexpr std::size_t kMostSavedAxes = 64;
constexpr std::size_t kMostSavedCurves = 1000;
constexpr std::size_t kMostSavedZooms = 64;

struct SavedAxis {
    Dimension dimension;
    std::optional<std::uint64_t> mark{};
};

struct SavedZoom {
    std::uint64_t canvas = 0;
    std::size_t side = 0;
    Sight sight{};
};

void describeInterval(JsonFields& fields, Interval& interval) {
    constexpr double kLargest = std::numeric_limits<double>::max();
    fields.number("low", interval.low, -kLargest, kLargest);
    fields.number("high", interval.high, -kLargest, kLargest);
}

void describeAxis(JsonFields& fields, SavedAxis& axis) {
    Dimension& dimension = axis.dimension;
    fields.word("role", dimension.role,
                {{Role::Index, "index"},
                 {Role::X, "x"},
                 {Role::Y, "y"},
                 {Role::Z, "z"},
                 {Role::Each, "each"},
                 {Role::Sum, "sum"},
                 {Role::Mean, "mean"},
                 {Role::Min, "min"},
                 {Role::Max, "max"},
                 {Role::Std, "std"},
                 {Role::Rms, "rms"},
                 {Role::Median, "median"},
                 {Role::Count, "count"}});
    if (dimension.role > Role::Max) fields.needVersion(2);
    fields.index("index", dimension.index);
    // With no count the range is the whole axis, however long that has grown.
    std::uint64_t count = dimension.first == 0 && dimension.count == dimension.extent ? 0 : dimension.count;
    fields.index("count", count);
    if (count != 0) fields.index("first", dimension.first);
    if (fields.isReading()) dimension.count = count;
    fields.flag("flipped", dimension.flipped);
    fields.index("mark", axis.mark);
}

void describeAxes(JsonFields& fields, ViewState& state) {
    std::vector<SavedAxis> axes;
    axes.reserve(state.dimensions.size());
    for (const Dimension& dimension : state.dimensions) {
        const auto mark = state.mark.find(axes.size());
        axes.push_back({dimension, mark == state.mark.end() ? std::nullopt : std::optional(mark->second)});
    }
    fields.list("axes", axes, kMostSavedAxes, describeAxis);
    state.dimensions.clear();
    for (const SavedAxis& axis : axes) {
        if (axis.mark) state.mark[state.dimensions.size()] = *axis.mark;
        state.dimensions.push_back(axis.dimension);
    }
}

/// Whether a ruler can tell its ends apart.
bool canBeDrawn(const Sight& sight) {
    const double size = std::max(std::abs(sight.between.low), std::abs(sight.between.high));
    const double least = sight.axis ? 1e-9 : 1e-290;
    return size < 1e301 && std::abs(sight.between.span()) > std::max(1e-14 * size, least);
}

void describeZooms(JsonFields& fields, ViewState& state) {
    std::vector<SavedZoom> zooms;
    for (const auto& [canvas, sights] : state.zooms) {
        for (std::size_t side = 0; side < sights.size(); ++side) {
            if (sights.at(side)) zooms.push_back({canvas, side, *sights.at(side)});
        }
    }
    fields.list("zooms", zooms, kMostSavedZooms, [](JsonFields& each, SavedZoom& zoom) {
        each.index("canvas", zoom.canvas);
        each.word("side", zoom.side, {{0, "x"}, {1, "y"}});
        each.index("axis", zoom.sight.axis);
        describeInterval(each, zoom.sight.between);
    });
    for (const SavedZoom& zoom : zooms) {
        if (canBeDrawn(zoom.sight)) state.zooms[zoom.canvas].at(zoom.side) = zoom.sight;
    }
}

void describeColourRange(JsonFields& fields, ColourRange& range) {
    fields.word("mode", range.mode,
                {{RangeMode::Automatic, "automatic"},
                 {RangeMode::Percentile, "percentile"},
                 {RangeMode::Manual, "manual"}});
    if (range.mode == RangeMode::Percentile) fields.number("percent", range.percent, 0, 49);
    if (range.mode == RangeMode::Manual) describeInterval(fields, range.manual);
}

void describeColours(JsonFields& fields, ColourSettings& colours) {
    fields.word("map", colours.map,
                {{ColourMap::Viridis, "viridis"},
                 {ColourMap::Inferno, "inferno"},
                 {ColourMap::Magma, "magma"},
                 {ColourMap::Cividis, "cividis"},
                 {ColourMap::Grey, "grey"},
                 {ColourMap::Diverging, "diverging"},
                 {ColourMap::Cyclic, "cyclic"}});
    fields.word("scale", colours.scale,
                {{Scale::Linear, "linear"},
                 {Scale::Log, "log"},
                 {Scale::SymmetricLog, "symlog"},
                 {Scale::Decibel, "db_amplitude"},
                 {Scale::PowerDecibel, "db_power"}});
    fields.word(
        "merge", colours.merge,
        {{Merge::Mean, "mean"}, {Merge::Max, "max"}, {Merge::Min, "min"}, {Merge::Nearest, "nearest"}});
    fields.flag("centred", colours.centred);
    std::vector<ColourRange> ranges(colours.ranges.begin(), colours.ranges.end());
    while (!ranges.empty() && ranges.back().mode == RangeMode::Automatic) ranges.pop_back();
    fields.list("ranges", ranges, colours.ranges.size(), describeColourRange);
    std::ranges::copy(ranges, colours.ranges.begin());
}

void describeComplexPart(JsonFields& fields, ViewState& state) {
    if (state.complex) {
        fields.word("part", state.colours.complexPart,
                    {{ComplexPart::Abs, "abs"},
                     {ComplexPart::Phase, "phase"},
                     {ComplexPart::Real, "real"},
                     {ComplexPart::Imag, "imag"}});
    }
    if (fields.isReading() || state.partFirst)
        fields.word("order", state.partFirst,
                    {{std::nullopt, "automatic"}, {true, "part_first"}, {false, "part_last"}});
}

void describePlot(JsonFields& fields, PlotChoices& plot) {
    fields.flag("constellation", plot.constellation);
    fields.optional("against", plot.against, describeSource);
    fields.list("curves", plot.others, kMostSavedCurves, describeSource);
    fields.flag("log_x", plot.logX);
    fields.flag("log_y", plot.logY);
    fields.flag("flip_y", plot.flipValues);
    fields.index("bins", plot.bins);
    if (plot.bins != 0) fields.needVersion(2);
}

void describeSums(JsonFields& fields, ViewState& state) {
    fields.word("operation", state.op,
                {{ReduceOp::Sum, "sum"},
                 {ReduceOp::Mean, "mean"},
                 {ReduceOp::Min, "min"},
                 {ReduceOp::Max, "max"},
                 {ReduceOp::Std, "std"},
                 {ReduceOp::Rms, "rms"},
                 {ReduceOp::Median, "median"},
                 {ReduceOp::Count, "count"}});
    if (!isFold(state.op)) fields.needVersion(2);
    fields.flag("skip_nan", state.skipNan);
    fields.index("line_axis", state.lineAxis);
}

void describeShape(JsonFields& fields, ImageShape& shape) {
    constexpr double kFarthest = 0x1p63;
    fields.word("kind", shape.kind,
                {{ShapeKind::Line, "line"},
                 {ShapeKind::Radial, "radial"},
                 {ShapeKind::Box, "box"},
                 {ShapeKind::Ellipse, "ellipse"}});
    fields.number("from_x", shape.from[0], -kFarthest, kFarthest);
    fields.number("from_y", shape.from[1], -kFarthest, kFarthest);
    fields.number("to_x", shape.to[0], -kFarthest, kFarthest);
    fields.number("to_y", shape.to[1], -kFarthest, kFarthest);
    if (fields.isReading() ? fields.has("width") : shape.width != 1)
        fields.number("width", shape.width, 1, ImageShape::kMostWidth);
}

void describeVolume(JsonFields& fields, VolumeChoices& volume) {
    fields.needVersion(2);
    fields.word("rendering", volume.rendering,
                {{Rendering::Shaded, "shaded"}, {Rendering::Sum, "sum"}, {Rendering::Max, "max"}});
    if (!fields.isReading() || fields.has("azimuth"))
        fields.number("azimuth", volume.orbit.azimuth, -180, 180);
    if (!fields.isReading() || fields.has("elevation"))
        fields.number("elevation", volume.orbit.elevation, -90, 90);
    fields.list("opacity", volume.opacity, kMostOpacityPoints, [](JsonFields& each, OpacityPoint& point) {
        each.number("at", point.at, 0, 1);
        each.number("opacity", point.opacity, 0, 1);
    });
    std::ranges::stable_sort(volume.opacity, {}, &OpacityPoint::at);
}

void describeQuery(JsonFields& fields, RowQuery& query) {
    if (fields.isReading() ? fields.has("filter") : !query.filter.empty())
        fields.name("filter", query.filter);
    if (fields.isReading() ? fields.has("sort") : !query.sortColumn.empty())
        fields.name("sort", query.sortColumn);
    fields.flag("descending", query.descending);
    if (!query.empty()) fields.needVersion(2);
}

void describeGridPosition(JsonFields& fields, GridPosition& position) {
    const auto describePlace = [&](const char* key, GridPlace& place) {
        fields.object(key, [&](JsonFields& inner) {
            inner.index("row", place.row);
            inner.index("column", place.column);
        });
    };
    describePlace("corner", position.corner);
    describePlace("current", position.current);
    describePlace("anchor", position.anchor);
}

} // namespace

void describeSource(JsonFields& fields, Source& source) {
    if (fields.isReading() ? fields.has("expression") : source.isExpression())
        return fields.expression("expression", source);
    fields.fileName("file", source.file);
    if (fields.isReading() ? fields.has("path") : source.path != "/") fields.name("path", source.path);
    if (!source.path.starts_with('/')) source.path.insert(0, 1, '/');
}

void describeViewState(JsonFields& fields, ViewState& state) {
    fields.word("kind", state.view,
                {{ViewId::Table, "table"},
                 {ViewId::Contents, "contents"},
                 {ViewId::Struct, "struct"},
                 {ViewId::Plot, "plot"},
                 {ViewId::Image, "image"},
                 {ViewId::Sums, "sums"},
                 {ViewId::Volume, "volume"}});
    fields.flag("complex", state.complex);
    describeAxes(fields, state);
    switch (state.view) {
    case ViewId::Table: describeQuery(fields, state.rows); [[fallthrough]];
    case ViewId::Contents: return describeGridPosition(fields, state.table);
    case ViewId::Struct: return;
    case ViewId::Plot: describePlot(fields, state.plot); break;
    case ViewId::Image:
        fields.flag("square_pixels", state.squarePixels);
        fields.flag("profiles", state.profiles);
        fields.optional("shape", state.shape, describeShape);
        fields.index("stack_axis", state.stackAxis);
        break;
    case ViewId::Sums: describeSums(fields, state); break;
    case ViewId::Volume: describeVolume(fields, state.volume); break;
    }
    describeComplexPart(fields, state);
    describeZooms(fields, state);
    fields.object("colours", [&](JsonFields& inner) { describeColours(inner, state.colours); });
}

} // namespace h5prism::ui
