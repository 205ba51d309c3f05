#include "engine/protocol/browse.hpp"
#include "engine/protocol/views.hpp"
#include "ui/forms/source_field.hpp"
#include "ui/views/all_views.hpp"
#include "ui/views/array_view.hpp"
#include "ui/views/canvas/curve_canvas.hpp"
#include "ui/views/canvas/scatter_canvas.hpp"
#include "ui/views/plot_plan.hpp"
#include "ui/views/status_line.hpp"
#include "ui/views/subject_lookups.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QSpinBox>
#include <QToolButton>

#include <algorithm>

namespace h5prism::ui {
namespace {

/// A way to plot complex values.
struct ComplexForm {
    const char* name;
    ComplexPart part;
    Scale scale = Scale::Linear;
    bool constellation = false;
};

constexpr std::array<ComplexForm, 7> kComplexForms{
    {{"Magnitude", ComplexPart::Abs},
     {"dB of amplitude", ComplexPart::Abs, Scale::Decibel},
     {"dB of power", ComplexPart::Abs, Scale::PowerDecibel},
     {"Phase", ComplexPart::Phase},
     {"Real", ComplexPart::Real},
     {"Imaginary", ComplexPart::Imag},
     {"Constellation", ComplexPart::Imag, Scale::Linear, true}}};

/// More indices of a second axis than this start as one curve and a slider.
constexpr std::uint64_t kCurvesAtFirst = 8;
constexpr int kMostDensityBins = 1024;

class PlotView : public ArrayView {
public:
    explicit PlotView(Session& session)
        : ArrayView(session, ViewId::Plot, Icon::Plot),
          against_(new SourceField(session)),
          with_(new SourceField(session)),
          lookups_(session, [this] { reconfigure(); }) {
        curves_->setObjectName("Curves");
        curves_->nameOfIndex = [this](std::uint64_t index) {
            const auto axis = state().axisOf(Role::Each);
            const QString coordinate = axis ? scales().coordinateText(*axis, index) : QString();
            return coordinate.isEmpty() ? QString("[%1]").arg(index) : coordinate;
        };
        scatter_->setObjectName("Scatter");
        auto* content = new QWidget;
        QBoxLayout* layout = column(content);
        layout->addWidget(curves_);
        layout->addWidget(scatter_);
        setCanvases(content, {curves_, scatter_}, "Scroll or drag to zoom, double-click to fit");

        for (const ComplexForm& form : kComplexForms) form_->addItem(form.name);
        toolBar().addWidget(form_);
        addOrderBox();
        addField(against_, "Against", "Plot against…", [this] { chooseAgainst(); });
        addField(with_, "Add curve", "Add a curve…", [this] { addCurve(); });
        toolBar().addWidget(removeCurves_);
        addBinsField();
        toolBar().addStretch();
        logX_ =
            addToggle("Log X", "Logarithmic X", [](ViewState& state) -> bool& { return state.plot.logX; });
        logY_ =
            addToggle("Log Y", "Logarithmic Y", [](ViewState& state) -> bool& { return state.plot.logY; });
        addToggle("Flip Y", "Values grow downwards",
                  [](ViewState& state) -> bool& { return state.plot.flipValues; });
        addFitButton();
    }

    [[nodiscard]] int fit(const Subject& subject) const override {
        if (!subject.dtype() || subject.extents().empty()) return 0;
        const std::size_t rank = longAxes(subject).size();
        // A NeXus signal, or a run with coordinates, is meant to be plotted even if it is short enough for a
        // table.
        const Meaning& meaning = subject.description->meaning;
        if (rank == 1 && (meaning.isSignal || meaning.axes[longAxes(subject)[0]].scale)) return 65;
        if (rank == 2 && meaning.isSignal && subject.size() <= 16) return 65;
        return rank <= 2 ? 45 : 15;
    }

    [[nodiscard]] Shown shown() const override {
        const PlotPlan plan = currentPlan();
        Shown result{state().selection(), {}, state().axisOf(Role::X), plan.x};
        result.binEnds = plan.binEnds;
        for (const Series& series : plan.series) {
            result.cuts.push_back(series.values);
            if (series.errors) result.errors.push_back({series.values.name + "_errors", *series.errors});
        }
        if (plan.xErrors) result.errors.push_back(*plan.xErrors);
        return result;
    }

private:
    void addField(SourceField* field, const QString& name, const QString& hint,
                  const std::function<void()>& onChanged) {
        setName(*field, name);
        field->setPlaceholderText(hint);
        field->setMaximumWidth(220);
        connect(field, &SourceField::changed, this, onChanged);
        toolBar().addWidget(field, 4);
    }

    void addBinsField() {
        setName(*bins_, "Density bins");
        bins_->setToolTip("Counts the points in this many bins along each side");
        bins_->setRange(0, kMostDensityBins);
        bins_->setPrefix("Bins: ");
        bins_->setSpecialValueText("Bins: auto");
        bins_->setKeyboardTracking(false);
        connect(bins_, &QSpinBox::valueChanged, this, [this](int bins) {
            change([bins](ViewState& state) { state.plot.bins = static_cast<std::uint64_t>(bins); });
        });
        toolBar().addWidget(bins_);
    }

    void start(ViewState& first) override {
        against_->clear();
        with_->clear();
        giveRoles(first);
    }

    void giveRoles(ViewState& state) const {
        std::vector<Dimension>& rows = state.dimensions;
        for (Dimension& each : rows)
            each = {each.extent, state.plot.constellation ? Role::Each : Role::Index};
        if (state.plot.constellation) return;
        Axes axes = longAxes(subject(), 1);
        // The columns of a tall table are its curves.
        if (axes.size() == 2 && rows[axes[1]].extent <= kCurvesAtFirst &&
            rows[axes[0]].extent > rows[axes[1]].extent)
            std::swap(axes[0], axes[1]);
        rows[axes.back()].role = Role::X;
        if (axes.size() == 2 && rows[axes[0]].extent <= kCurvesAtFirst) rows[axes[0]].role = Role::Each;
    }

    [[nodiscard]] RoleOffer offer() const override {
        if (state().plot.constellation)
            return {.others = {Role::Each, Role::Index}, .names = {{Role::Each, "All"}}, .oneEach = false};
        return {.others = {Role::Index, Role::Each, Role::Sum, Role::Mean, Role::Min, Role::Max, Role::Std,
                           Role::Rms, Role::Median, Role::Count},
                .names = {{Role::Each, "Curves"}},
                .flips = true};
    }

    void chooseForm() {
        const ComplexForm& chosen = kComplexForms.at(form_->currentIndex());
        change([&](ViewState& state) {
            state.colours.complexPart = chosen.part;
            state.colours.scale = chosen.scale;
            state.forgetSight();
            if (std::exchange(state.plot.constellation, chosen.constellation) != chosen.constellation)
                giveRoles(state);
        });
    }

    void chooseAgainst() {
        const Subject* chosen = against_->text().isEmpty() ? nullptr : against_->subject();
        const bool isPending =
            !against_->text().isEmpty() && chosen == nullptr && against_->problem().isEmpty();
        if (!isVisible() || isPending) return;
        if (chosen != nullptr) lookups_.add(*chosen);
        change([&](ViewState& state) {
            const std::optional<Source> source =
                chosen != nullptr ? std::optional(chosen->source) : std::nullopt;
            if (std::exchange(state.plot.against, source) != source) state.forgetSight();
        });
    }

    void addCurve() {
        const Subject* chosen = with_->subject();
        if (!isVisible() || with_->text().isEmpty()) return;
        const QString problem = chosen != nullptr ? misfitOf(state(), *chosen) : with_->problem();
        if (!problem.isEmpty()) return status().setRight(problem, Tone::Warning);
        if (chosen == nullptr) return;
        with_->clear();
        lookups_.add(*chosen);
        change([&](ViewState& state) { state.plot.others.push_back(chosen->source); });
    }

    /// Null unless it is chosen, known and fits.
    [[nodiscard]] const Subject* against() const {
        const PlotChoices& plot = state().plot;
        const Subject* other = plot.against && !plot.constellation ? lookups_.find(*plot.against) : nullptr;
        return other != nullptr && misfitOf(state(), *other).isEmpty() ? other : nullptr;
    }

    /// The ruler along the indices of X. It has the coordinates of that axis, or the values that are plotted
    /// against.
    [[nodiscard]] Ruler rulerAlongX() const {
        const std::size_t axis = *state().axisOf(Role::X);
        Ruler ruler = axisRuler(axis);
        if (const Subject* other = against()) {
            ruler = isRunAlongX(state(), *other) ? againstScales_.ruler(0) : Ruler();
            ruler.name = other->name();
            ruler.units = oneLine(other->description->meaning.units);
            ruler.axis = axis;
            ruler.flipped = state().dimensions[axis].flipped;
        }
        ruler.trueToScale = true;
        return ruler;
    }

    [[nodiscard]] PlotPlan currentPlan() const {
        return planPlot(state(), subject(), lookups_,
                        state().plot.constellation ? nullptr : rulerAlongX().graduation.get());
    }

    [[nodiscard]] Ruler rulerOfValues(const PlotPlan& plan) const {
        const Cut& cut = plan.series[0].values.cut;
        Ruler ruler = valueRuler(cut);
        const Meaning& meaning = subject().description->meaning;
        if (plan.series.size() > 1) {
            ruler.name = "value";
            const auto sharesUnits = [&](const Series& each) { return each.units == plan.series[0].units; };
            if (!std::ranges::all_of(plan.series, sharesUnits)) ruler.units.clear();
        } else if (!meaning.calendar.empty() && !ruler.units.isEmpty()) {
            ruler.time = TimeUnits::parse(meaning.units, meaning.calendar);
        }
        ruler.flipped = state().plot.flipValues;
        return ruler;
    }

    /// Has the engine describe and read what the state names.
    void loadOthers() {
        std::vector<Source> sources = state().plot.others;
        if (state().plot.against) sources.push_back(*state().plot.against);
        lookups_.keep(sources);
        if (const Subject* other = against(); other != nullptr && isRunAlongX(state(), *other))
            againstScales_.loadValues(*other);
    }

    void showControls(bool decibels) {
        const PlotChoices& plot = state().plot;
        const auto form = std::ranges::find_if(kComplexForms, [&](const ComplexForm& each) {
            return each.part == state().part() && each.scale == state().colours.scale &&
                   each.constellation == plot.constellation;
        });
        form_->setCurrentIndex(static_cast<int>(form - kComplexForms.begin()));
        form_->setVisible(state().complex);
        if (const Subject* other = plot.against ? lookups_.find(*plot.against) : nullptr;
            other != nullptr && against_->text().isEmpty() &&
            !(against_->hasFocus() && against_->isModified())) {
            const QSignalBlocker quiet(against_);
            against_->setSubject(*other);
        }
        const QSignalBlocker quiet(bins_);
        bins_->setValue(static_cast<int>(std::min<std::uint64_t>(plot.bins, kMostDensityBins)));
        bins_->setVisible(plot.constellation || plot.against);
        scatter_->setBins(static_cast<std::uint64_t>(bins_->value()));
        against_->setVisible(!plot.constellation);
        with_->setVisible(!plot.constellation);
        removeCurves_->setVisible(!plot.constellation && !plot.others.empty());
        logX_->setVisible(!plot.constellation);
        logY_->setVisible(!plot.constellation && !decibels);
    }

    void configure() override {
        loadOthers();
        const PlotPlan plan = currentPlan();
        const PlotChoices& plot = state().plot;
        const bool isCloud = plan.style == PlotPlan::Style::Cloud;
        const bool decibels = !isCloud && Warp{state().colours.scale}.isDecibel();
        showControls(decibels);
        curves_->setVisible(!isCloud);
        scatter_->setVisible(isCloud);

        Ruler x = plot.constellation ? valueRuler({.part = ComplexPart::Real}) : rulerAlongX();
        Ruler y = rulerOfValues(plan);
        if (plot.logX && !plot.constellation) x.warp = {Scale::Log};
        if (plot.logY && !plot.constellation) y.warp = {Scale::Log};
        if (decibels) y.warp = {state().colours.scale};
        Canvas& canvas = isCloud ? static_cast<Canvas&>(*scatter_) : *curves_;
        QStringList remarks = plan.omissions;
        if (!against_->text().isEmpty() && !against_->problem().isEmpty()) remarks << against_->problem();
        canvas.setTitle(plot.constellation ? QString() : formulaOf(plan.series[0].values.cut),
                        remarks.join(" · "));
        if (isCloud)
            return configureCloud(
                {.name = x.name, .units = x.units, .warp = x.warp, .time = x.time, .flipped = x.flipped}, y);
        curves_->setJoined(plan.style == PlotPlan::Style::Lines);
        curves_->setRuler(Canvas::X, x);
        curves_->setValueRuler(y);
    }

    void configureCloud(const Ruler& x, const Ruler& y) {
        if (x.warp.scale != scatter_->ruler(Canvas::X).warp.scale ||
            y.warp.scale != scatter_->ruler(Canvas::Y).warp.scale) {
            points_.drop();
            scatter_->clear();
        }
        scatter_->setAxisOrder(session().axisOrder());
        scatter_->setSquare(state().plot.constellation);
        scatter_->setRuler(Canvas::X, x);
        scatter_->setRuler(Canvas::Y, y);
    }

    void ask() override {
        loadOthers();
        if (lookups_.isBusy() || againstScales_.isBusy()) return;
        const PlotPlan plan = currentPlan();
        if (plan.style == PlotPlan::Style::Cloud) {
            lines_.drop();
            askForPoints(plan);
        } else {
            points_.drop();
            askForCurves(plan);
        }
    }

    void askForCurves(const PlotPlan& plan) {
        std::vector<Order> orders;
        for (const Series& series : plan.series) {
            orders.push_back(order(curves_, Layer::Overview, series.values.cut, series.values.name));
            if (series.errors)
                orders.emplace_back(order(curves_, Layer::Overview, *series.errors)).exhibit.holdsErrors =
                    true;
        }
        send(lines_, orders, true, [this](const std::vector<Order>& filled, const Pictures& reply, bool) {
            remark(filled, reply);
        });
    }

    void askForPoints(const PlotPlan& plan) {
        const protocol::ScatterRequest request{scatter_->request(Canvas::X, plan.x->cut),
                                               scatter_->request(Canvas::Y, plan.series[0].values.cut)};
        points_.ask(
            request, {}, [this, framed = request.x.low == request.x.high](Scatter reply, bool /*finished*/) {
                if (reply.holes.empty())
                    status().setRight(countText(reply.visible) + (framed ? " points" : " points in sight"));
                else remarkOnHole(reply.holes[0]);
                scatter_->showScatter(std::move(reply), framed);
            });
    }

    CurveCanvas* curves_ = new CurveCanvas;
    ScatterCanvas* scatter_ = new ScatterCanvas;
    QComboBox* form_ = choiceBox("Show", {}, [this] { chooseForm(); });
    QSpinBox* bins_ = new QSpinBox;
    SourceField* against_;
    SourceField* with_;
    QToolButton* removeCurves_ = toolButton(Icon::Close, "Remove the added curves", [this] {
        change([](ViewState& state) { state.plot.others.clear(); });
    });
    QToolButton* logX_;
    QToolButton* logY_;
    SubjectLookups lookups_;
    Feed& lines_ = addFeed();
    Feed& points_ = addFeed();
    Scales& againstScales_ = addScales();
};

} // namespace

View* makePlotView(Session& session) { return new PlotView(session); }

} // namespace h5prism::ui
