#include "ui/views/plot_plan.hpp"

#include "engine/core/coordinate_headings.hpp"
#include "engine/protocol/browse.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/views/canvas/curve_canvas.hpp"
#include "ui/views/subject_lookups.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

using Style = PlotPlan::Style;

/// Curves that turn back are fetched whole, up to this many elements in all.
constexpr std::uint64_t kMostLoopPoints = 1 << 20;

/// Whether the values trace a path: they seldom turn back, or move in small steps.
bool tracesPath(const std::vector<double>& values) {
    Interval reach{HUGE_VAL, -HUGE_VAL};
    double length = 0;
    std::size_t turns = 0;
    for (std::size_t i = 1; i < values.size(); ++i) {
        const double step = values[i] - values[i - 1];
        if (!std::isfinite(step)) continue;
        reach = {std::min(reach.low, values[i]), std::max(reach.high, values[i])};
        length += std::abs(step);
        if (i > 1 && step * (values[i - 1] - values[i - 2]) < 0) ++turns;
    }
    return 4 * turns < values.size() || 20 * length < reach.span() * static_cast<double>(values.size());
}

class Planner {
public:
    Planner(const ViewState& state, const Subject& subject, const SubjectLookups& lookups)
        : state_(state), subject_(subject), lookups_(lookups), own_(cutOf(state)) {}

    PlotPlan plan(const Graduation* graduation) {
        const Meaning& meaning = subject_.description->meaning;
        addSeries(subject_.name(), meaning.units, own_, meaning.errors);
        if (state_.plot.constellation) {
            plan_.style = Style::Cloud;
            plan_.x = {"real", own_};
            plan_.x->cut.part = ComplexPart::Real;
            return plan_;
        }
        for (const AuxiliarySignal& signal : meaning.auxiliary) {
            Cut cut = own_;
            cut.source = signal.source;
            addSeries(oneLine(signal.label), signal.units, cut, signal.errors);
        }
        for (const Source& source : state_.plot.others) {
            if (const Subject* other = fitting(source)) {
                const Meaning& about = other->description->meaning;
                addSeries(other->name(), about.units, cutBeside(*other), about.errors);
            }
        }
        const Subject* against = state_.plot.against ? fitting(*state_.plot.against) : nullptr;
        if (against != nullptr) takeAbscissa(*against);
        else takeScale(meaning.axes.at(*state_.axisOf(Role::X)));
        plan_.style = styleFor(against, graduation);
        if (plan_.style == Style::Cloud) keepOneSeries();
        else if (lanesOf(own_) > CurveCanvas::kMaxCurves)
            plan_.omissions << QString("Only the first %1 of %2 curves are drawn")
                                   .arg(CurveCanvas::kMaxCurves)
                                   .arg(lanesOf(own_));
        const auto isKnown = [](double value) { return std::isfinite(value); };
        if (graduation != nullptr && !graduation->isOrdered() &&
            !std::ranges::all_of(graduation->values, isKnown))
            plan_.omissions << "Values whose X is missing or not finite are not drawn";
        plan_.omissions.removeDuplicates();
        return plan_;
    }

private:
    [[nodiscard]] std::uint64_t lanesOf(const Cut& cut) const {
        return cut.axes().size() < 2 ? 1 : state_.dimensions[*state_.axisOf(Role::Each)].count;
    }

    const Subject* fitting(const Source& source) {
        const Subject* other = lookups_.find(source);
        if (other == nullptr && lookups_.isBusy()) return nullptr;
        const QString misfit = other != nullptr ? misfitOf(state_, *other)
                                                : briefName(source).section('[', 0, 0) + " cannot be read";
        if (misfit.isEmpty()) return other;
        plan_.omissions << misfit;
        return nullptr;
    }

    /// Another source under the subject's selection, or all of it if it is one run.
    [[nodiscard]] Cut cutBeside(const Subject& other) const {
        Cut cut = other.extents() == subject_.extents() ? own_ : Cut{.selection = selectAll(other.extents())};
        cut.source = other.source;
        const bool takesMagnitude = other.holdsComplex() || Warp{state_.colours.scale}.isDecibel();
        cut.part = other.holdsComplex() == state_.complex ? own_.part
                   : takesMagnitude                       ? ComplexPart::Abs
                                                          : ComplexPart::Real;
        return cut;
    }

    void takeAbscissa(const Subject& against) {
        Cut cut = cutBeside(against);
        if (!against.holdsComplex()) cut.part = ComplexPart::Real;
        plan_.x = {against.name(), cut};
        if (const std::optional<Source>& errors = against.description->meaning.errors)
            plan_.xErrors = {against.name() + "_errors", {*errors, cut.selection}};
    }

    void addSeries(const QString& name, const std::string& units, const Cut& cut,
                   const std::optional<Source>& errors) {
        Series& series = plan_.series.emplace_back(Series{{name, cut}, oneLine(units)});
        if (!errors) return;
        if (!cut.folds.empty() || state_.complex) {
            plan_.omissions << "Errors are drawn only for the stored values";
            return;
        }
        series.errors = Cut{.source = *errors, .selection = cut.selection};
    }

    void takeScale(const AxisInfo& axis) {
        const Selection all = selectAll({state_.dimensions[*state_.axisOf(Role::X)].extent});
        const CoordinateHeadings headings = coordinateHeadings(axis.name, axis.units);
        if (axis.scale) {
            plan_.x = {oneLine(headings.values), {*axis.scale, all}};
            if (axis.errors) plan_.xErrors = {oneLine(axis.name) + "_errors", {*axis.errors, all}};
        } else if (axis.bins) {
            plan_.x = {oneLine(headings.binStarts), {axis.bins->starts, all}};
            plan_.binEnds = {oneLine(headings.binEnds), {axis.bins->ends, all}};
        }
    }

    [[nodiscard]] Style styleFor(const Subject* against, const Graduation* graduation) const {
        if (against != nullptr && (state_.plot.bins != 0 || !isRunAlongX(state_, *against)))
            return Style::Cloud;
        if (graduation == nullptr) return Style::Lines;
        std::uint64_t curves = 0;
        for (const Series& series : plan_.series)
            curves += std::min(lanesOf(series.values.cut), CurveCanvas::kMaxCurves);
        // A cloud places each value exactly, and shows where they crowd. But it cannot tell curves apart by
        // colour, has no error bars, and has only the precision of a float64.
        const bool suitsCloud =
            against != nullptr && curves == 1 && !plan_.series[0].errors && graduation->origin() == 0;
        if (graduation->isOrdered())
            return graduation->spacing > 1 && suitsCloud ? Style::Cloud : Style::Lines;
        if (graduation->spacing > 1 || curves * graduation->extent > kMostLoopPoints) return Style::Cloud;
        if (against == nullptr || tracesPath(graduation->values)) return Style::Lines;
        return suitsCloud ? Style::Cloud : Style::Dots;
    }

    void keepOneSeries() {
        Series& kept = plan_.series[0];
        QStringList left;
        if (plan_.x->cut.axes().size() < kept.values.cut.axes().size()) {
            Range& lanes = kept.values.cut.selection[*state_.axisOf(Role::Each)];
            if (lanes.count > 1) left << QString("the curves after [%1]").arg(lanes.start);
            lanes = Range::index(lanes.start);
        }
        for (const Series& series : std::span(plan_.series).subspan(1)) left << series.values.name;
        if (kept.errors || plan_.xErrors) left << "errors";
        kept.errors.reset();
        plan_.xErrors.reset();
        plan_.series.resize(1);
        if (!left.isEmpty()) plan_.omissions << "Not drawn among these points: " + left.join(", ");
    }

    const ViewState& state_;
    const Subject& subject_;
    const SubjectLookups& lookups_;
    Cut own_;
    PlotPlan plan_;
};

} // namespace

bool isRunAlongX(const ViewState& state, const Subject& other) {
    const std::optional<std::size_t> x = state.axisOf(Role::X);
    return x && other.dtype() && !other.holdsComplex() &&
           other.extents() == Extents{state.dimensions[*x].extent};
}

QString misfitOf(const ViewState& state, const Subject& other) {
    if (!other.dtype()) return other.name() + " holds no numbers";
    const std::optional<std::size_t> x = state.axisOf(Role::X);
    if (other.extents() == state.extents() || (x && other.extents() == Extents{state.dimensions[*x].extent}))
        return {};
    return other.name() + " has neither this shape nor the length of X";
}

PlotPlan planPlot(const ViewState& state, const Subject& subject, const SubjectLookups& lookups,
                  const Graduation* graduation) {
    return Planner(state, subject, lookups).plan(graduation);
}

} // namespace h5prism::ui
