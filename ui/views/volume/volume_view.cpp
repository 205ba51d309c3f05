#include "ui/views/all_views.hpp"
#include "ui/views/array_view.hpp"
#include "ui/views/colour_controls.hpp"
#include "ui/views/readout.hpp"
#include "ui/views/status_line.hpp"
#include "ui/views/volume/opacity_editor.hpp"
#include "ui/views/volume/scene_canvas.hpp"
#include "ui/views/volume/volume_board.hpp"
#include "ui/widgets/accessible.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QKeyEvent>
#include <QToolButton>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kGlideSeconds = 0.6;
constexpr int kTourMilliseconds = 2000;
/// Sharp pictures that come within this time are smooth enough to turn the volume with.
constexpr qint64 kSmoothMilliseconds = 33;
/// Drafts are used again only above this time. The gap between the two keeps them from switching on and off.
constexpr qint64 kJerkyMilliseconds = 60;
/// In the order of Rendering.
constexpr std::array kRenderingNames{"Sum", "Max", "Shaded"};

class VolumeView : public ArrayView {
public:
    explicit VolumeView(Session& session) : ArrayView(session, ViewId::Volume, Icon::Volume) {
        scene_->setObjectName("3-D view");
        for (std::size_t side = 0; side < 3; ++side) {
            slices_[side]->setObjectName(QString("Slice across ") + "XYZ"[side]);
            slices_[side]->onRegion = [this](const Region& region) { narrowTo(region); };
        }
        setCanvases(board_, {scene_, slices_[2], slices_[1], slices_[0]},
                    "Drag to turn; click to move the slices; drag on a slice to crop");
        scene_->onTurned = [this](double azimuth, double elevation) {
            setTouring(false);
            turnTo(turned(orbitNow(), azimuth, elevation), false);
        };
        scene_->onClick = [this](QPointF pixel) {
            if (const std::optional<Spot> spot = scene_->spotBehind(pixel)) slices_[2]->onStep(*spot);
        };
        scene_->nameOfSpot = [this](const Spot& spot) {
            return placeText(subject(), this->session().axisOrder(), volumeCut(), spot);
        };
        connect(&tour_, &QTimer::timeout, this, &VolumeView::goOnWithTour);
        fillToolBar();
    }

    [[nodiscard]] int fit(const Subject& subject) const override {
        return subject.dtype() && longAxes(subject).size() >= 3 ? 11 : 0;
    }

    [[nodiscard]] std::vector<ImageCanvas*> images() const override {
        return {scene_, slices_[2], slices_[1], slices_[0]};
    }

    void stop() override {
        ArrayView::stop();
        setTouring(false);
        glideFrom_.reset();
    }

    std::vector<Canvas*> stripForFigure() override {
        inFigure_ = true;
        return ArrayView::stripForFigure();
    }

    /// The three slices, within the region.
    [[nodiscard]] Shown shown() const override {
        Shown result{state().selection(), {}};
        for (const std::size_t side : {2U, 1U, 0U}) {
            const Axes sides = sidesOf(side);
            result.cuts.push_back({titleOf(side), sliceCut(side, false), sides[0] < sides[1]});
        }
        return result;
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        const int key =
            event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier) ? 0 : event->key();
        if (key >= Qt::Key_X && key <= Qt::Key_Z) lookAlong(static_cast<std::size_t>(key - Qt::Key_X));
        else if (key == Qt::Key_Home) turnTo({}, true);
        else if (key == Qt::Key_Space) setTouring(!tour_.isActive());
        else if (key == Qt::Key_Escape) clearRegion();
        else ArrayView::keyPressEvent(event);
    }

private:
    void fillToolBar() {
        toolBar().addWidget(rendering_);
        colours_->addTo(toolBar());
        colours_->leaveOutMerge();
        addOrderBox();
        toolBar().addStretch();
        for (const std::size_t side : {2U, 1U, 0U}) {
            const QString letter(QChar("XYZ"[side]));
            QToolButton* button = toolButton(glyph(), "Look along " + letter, [=, this] { lookAlong(side); });
            button->setText(letter);
            button->setToolButtonStyle(Qt::ToolButtonTextOnly);
            toolBar().addWidget(button);
        }
        toolBar().addWidget(tourButton_);
        toolBar().addWidget(clearRegion_);
        addFitButton();
    }

    void start(ViewState& first) override {
        const Axes axes = longAxes(subject());
        for (std::size_t i = 0; i < 3; ++i)
            first.dimensions[axes[axes.size() - 1 - i]].role = std::array{Role::X, Role::Y, Role::Z}[i];
        first.volume.rendering = state().volume.rendering;
    }

    [[nodiscard]] RoleOffer offer() const override {
        return {.others = {Role::Index, Role::Sum, Role::Mean, Role::Min, Role::Max, Role::Std, Role::Rms,
                           Role::Median, Role::Count},
                .rangedAxes = true,
                .flips = true};
    }

    void forget() override {
        ArrayView::forget();
        for (ImageCanvas* slice : slices_) slice->setPopulation({});
        setTouring(false);
        glideFrom_.reset();
        surveyed_.reset();
        asked_.reset();
        needsDrafts_ = true;
        survey_ = {};
    }

    /// Rays leave NaN out, so further axes must too. Otherwise one NaN would take its whole sum out of a ray.
    [[nodiscard]] Cut volumeCut() const {
        Cut cut = cutOf(state());
        cut.skipNan = !cut.folds.empty() && !isInteger(*subject().dtype());
        return cut;
    }

    [[nodiscard]] Stage stageOf(const Selection& selection) const {
        const Axes axes = state().drawnAxes();
        return {{axisRuler(axes[0]), axisRuler(axes[1]), axisRuler(axes[2])}, selection};
    }

    /// The axes across and down the slice that cuts this side.
    [[nodiscard]] Axes sidesOf(std::size_t side) const {
        Axes axes = state().drawnAxes();
        axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(side));
        return axes;
    }

    /// Where the slice cuts its side.
    [[nodiscard]] std::uint64_t indexOf(std::size_t side) const {
        const std::size_t axis = state().drawnAxes()[side];
        return state().mark.contains(axis) ? state().mark.at(axis) : state().dimensions[axis].extent / 2;
    }

    [[nodiscard]] Cut sliceCut(std::size_t side, bool whole) const {
        Cut cut = volumeCut();
        for (const std::size_t axis : sidesOf(side)) {
            if (whole) cut.selection[axis] = {0, state().dimensions[axis].extent};
        }
        cut.selection[state().drawnAxes()[side]] = Range::index(indexOf(side));
        return cut;
    }

    /// "z = 64 µm" or "axis 0 at 128".
    [[nodiscard]] QString titleOf(std::size_t side) const {
        const Ruler ruler = axisRuler(state().drawnAxes()[side]);
        const QString coordinate = ruler.coordinateText(indexOf(side));
        return ruler.name +
               (coordinate.isEmpty() ? " at " + QString::number(indexOf(side)) : " = " + coordinate);
    }

    void configure() override {
        const Rendering rendering = state().volume.rendering;
        const Cut cut = volumeCut();
        const QString units = valueRuler(cut).units;
        ensureMark(state().drawnAxes());
        rendering_->setCurrentIndex(static_cast<int>(rendering));
        scene_->setRendering(rendering);
        scene_->setUnits(units);
        editor_->setUnits(units);
        // Only sums need a range other than that of the values.
        colours_->setRanges({rendering == Rendering::Sum ? 1U : 0U, 0, 0, 0});
        colours_->showSettings(state().colours, state().complex);
        board_->setParts(rendering == Rendering::Shaded && !inFigure_, rendering == Rendering::Sum);
        Region region;
        for (const std::size_t axis : state().drawnAxes()) region[axis] = cut.selection[axis];
        const Stage whole = stageOf(selectAll(state().extents()));
        for (std::size_t side = 0; side < 3; ++side) {
            const Stage::Side& across = whole.side(side == 0 ? 1 : 0);
            const Stage::Side& down = whole.side(side == 2 ? 1 : 2);
            ImageCanvas& slice = *slices_[side];
            slice.setRuler(Canvas::X, across.ruler);
            slice.setRuler(Canvas::Y, down.ruler);
            // A sliver would show nothing, so it is stretched over its room.
            slice.setSquare(std::max(across.length, down.length) < 8 * std::min(across.length, down.length),
                            down.spacing.step / across.spacing.step);
            // A small slice has no rulers to show that it differs from the box.
            const bool isEven = across.spacing.places.empty() && down.spacing.places.empty();
            slice.setTitle(titleOf(side), isEven ? "" : "not to scale");
            slice.setUnits(units);
            slice.setRegion(region);
        }
        showSceneTitle();
        clearRegion_->setEnabled(hasRegion());
        emit regionChanged();
    }

    [[nodiscard]] bool isCoarse() const { return !survey_.step.empty() && survey_.step != Extents(3, 1); }

    void showSceneTitle() {
        const Cut cut = volumeCut();
        QStringList remarks;
        if (!formulaOf(cut).isEmpty())
            remarks << ("of " + formulaOf(cut) + ' ' + reducedAxesOf(cut)).trimmed();
        if (isCoarse()) remarks << "in cells of " + session().axisOrder().shapeText(survey_.step);
        const bool isShaded = state().volume.rendering == Rendering::Shaded;
        if (cut.skipNan || (survey_.hasGaps && !isShaded && !isInteger(*subject().dtype())))
            remarks << "without NaN";
        if (isShaded && !survey_.holes.empty()) remarks << "clear where unreadable";
        scene_->setTitle(kRenderingNames.at(static_cast<std::size_t>(state().volume.rendering)),
                         remarks.join(", "));
    }

    void showSurvey(const VolumeSurvey& survey) {
        survey_ = survey;
        scene_->setSurvey(survey);
        for (ImageCanvas* slice : slices_) slice->setPopulation(survey.sample);
        showSceneTitle();
        if (!survey.holes.empty()) return remarkOnHole(survey.holes[0]);
        if (isCoarse())
            return status().setRight("Shown coarser to fit the memory; crop it to sharpen", Tone::Warning);
        remarkOnNotes(survey.notes,
                      survey.hasGaps && survey.notes.empty() ? "Missing values and NaN are left out" : "");
    }

    void ask() override {
        for (const Layer layer : {Layer::Overview, Layer::Detail}) {
            send(layer == Layer::Overview ? sliceFeed_ : detailFeed_,
                 {order(slices_[0], layer, sliceCut(0, true)), order(slices_[1], layer, sliceCut(1, true)),
                  order(slices_[2], layer, sliceCut(2, true))});
        }
        const protocol::VolumeSurveyRequest survey{volumeCut(), state().volume.rendering};
        surveyFeed_.ask(survey, {}, [this, survey](const VolumeSurvey& reply, bool /*finished*/) {
            surveyed_ = survey;
            isSurveyNew_ = true;
            showSurvey(reply);
        });
        // While a crop is dragged, the next survey is always under way, and each gets one frame.
        const bool isReady = std::exchange(isSurveyNew_, false) || !surveyFeed_.isBusy();
        if (isReady && surveyed_ && surveyed_->rendering == survey.rendering) askForFrame(surveyed_->cut);
    }

    /// A change is answered with a quick draft, and the sharp picture follows once nothing moves. A GPU
    /// is often quick enough to need no drafts.
    void askForFrame(const Cut& cut) {
        VolumeChoices choices = state().volume;
        choices.orbit = orbitNow();
        if (choices.rendering == Rendering::Shaded) {
            choices.opacity = curveFor(choices.opacity, scene_->shading());
            editor_->showCurve(choices.opacity, scene_->shading());
        }
        const Stage stage = stageOf(cut.selection);
        const SceneCanvas::FrameOrder sharp = scene_->orderFor(stage, cut, choices, false);
        if (sharpFeed_.isBusy() && waiting_.elapsed() > kJerkyMilliseconds) needsDrafts_ = true;
        // Drafts would make the steps through a further axis flicker.
        const bool isNextStep = asked_ && asked_->cut != cut && asked_->cut.bounds() == cut.bounds() &&
                                asked_->camera == sharp.query.camera;
        if (std::exchange(asked_, sharp.query) != sharp.query && needsDrafts_ && !inFigure_ && !isNextStep) {
            sharpFeed_.drop();
            askFor(draftFeed_, scene_->orderFor(stage, cut, choices, true));
        }
        if (!draftFeed_.isBusy()) askFor(sharpFeed_, sharp);
        setAccessibleValue(*scene_, QString("%1, from azimuth %2° and elevation %3°")
                                        .arg(scene_->title())
                                        .arg(std::lround(state().volume.orbit.azimuth))
                                        .arg(std::lround(state().volume.orbit.elevation)));
    }

    void askFor(Feed& feed, const SceneCanvas::FrameOrder& order) {
        if (!feed.isBusy()) waiting_.start();
        feed.ask(protocol::VolumeFrameRequest{order.query}, {{order.query.cut}, order.isDraft},
                 [this, order](VolumeFrame frame, bool /*finished*/) {
                     const qint64 took = waiting_.restart();
                     const qint64 most = needsDrafts_ ? kSmoothMilliseconds : kJerkyMilliseconds;
                     if (!order.isDraft) needsDrafts_ = !frame.device.isGpu() || took > most;
                     scene_->showFrame(order, std::move(frame));
                 });
    }

    /// The state's orbit, or the way there while the picture glides to it.
    [[nodiscard]] Orbit orbitNow() const {
        const Orbit goal = state().volume.orbit;
        const double time =
            glideFrom_ ? static_cast<double>(glideClock_.nsecsElapsed()) / 1e9 / kGlideSeconds : 1;
        if (time >= 1) return goal;
        const double share = time * time * (3 - 2 * time);
        return turned(*glideFrom_, share * std::remainder(goal.azimuth - glideFrom_->azimuth, 360),
                      share * (goal.elevation - glideFrom_->elevation));
    }

    /// Nothing but the 3-D picture depends on the orbit, so the rest is not shown anew.
    void turnTo(Orbit orbit, bool glides) {
        glideFrom_ = glides ? std::optional(orbitNow()) : std::nullopt;
        glideClock_.start();
        record([&](ViewState& state) { state.volume.orbit = orbit; });
        askSoon();
    }

    void lookAlong(std::size_t side) {
        setTouring(false);
        turnTo(stageOf(state().selection()).orbitAlong(side), true);
    }

    void setTouring(bool touring) {
        if (touring == tour_.isActive()) return;
        tourButton_->setIcon(icon(touring ? Icon::Pause : Icon::Play));
        if (!touring) return tour_.stop();
        tour_.start(kTourMilliseconds);
        goOnWithTour();
    }

    /// Along Z, Y and X, and then from the side.
    void goOnWithTour() {
        const Stage stage = stageOf(state().selection());
        const std::array stops{stage.orbitAlong(2), stage.orbitAlong(1), stage.orbitAlong(0), Orbit()};
        const auto here = std::ranges::find(stops, state().volume.orbit);
        turnTo(here < stops.end() - 1 ? here[1] : stops[0], true);
    }

    SceneCanvas* scene_ = new SceneCanvas;
    /// The slices across X, Y and Z.
    std::array<ImageCanvas*, 3> slices_{new ImageCanvas, new ImageCanvas, new ImageCanvas};
    OpacityEditor* editor_ = new OpacityEditor([this](const OpacityCurve& curve) {
        record([&](ViewState& state) { state.volume.opacity = curve; });
        editor_->showCurve(curveFor(curve, scene_->shading()), scene_->shading());
        askSoon();
    });
    VolumeBoard* board_ = new VolumeBoard(scene_, editor_, {slices_[2], slices_[1], slices_[0]});
    QComboBox* rendering_ = choiceBox("Rendering", {kRenderingNames.begin(), kRenderingNames.end()}, [this] {
        change([this](ViewState& state) {
            state.volume.rendering = static_cast<Rendering>(rendering_->currentIndex());
        });
    });
    ColourControls* colours_ = new ColourControls(
        {scene_, slices_[2], slices_[1], slices_[0]},
        [this](const ColourSettings& chosen) { change([&](ViewState& state) { state.colours = chosen; }); });
    QToolButton* tourButton_ =
        toolButton(Icon::Play, "Turn from axis to axis", [this] { setTouring(!tour_.isActive()); });
    QToolButton* clearRegion_ = toolButton(Icon::Region, "Clear the region (Esc)", [this] { clearRegion(); });
    Feed& sliceFeed_ = addFeed();
    Feed& detailFeed_ = addFeed();
    Feed& surveyFeed_ = addFeed();
    Feed& draftFeed_ = addFeed();
    Feed& sharpFeed_ = addFeed();

    std::optional<protocol::VolumeSurveyRequest> surveyed_;
    bool isSurveyNew_ = false;
    VolumeSurvey survey_;
    std::optional<VolumeQuery> asked_; ///< The sharp picture that was last wanted.
    bool needsDrafts_ = true;
    /// The time since the engine began the picture that it is working on.
    QElapsedTimer waiting_;
    std::optional<Orbit> glideFrom_;
    QElapsedTimer glideClock_;
    QTimer tour_;
    bool inFigure_ = false;
};

} // namespace

View* makeVolumeView(Session& session) { return new VolumeView(session); }

} // namespace h5prism::ui
