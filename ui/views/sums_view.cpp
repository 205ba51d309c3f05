#include "engine/protocol/browse.hpp"
#include "ui/session/job_list.hpp"
#include "ui/views/all_views.hpp"
#include "ui/views/array_view.hpp"
#include "ui/views/canvas/curve_canvas.hpp"
#include "ui/views/canvas/image_canvas.hpp"
#include "ui/views/check_strip.hpp"
#include "ui/views/colour_controls.hpp"
#include "ui/views/readout.hpp"
#include "ui/views/status_line.hpp"
#include "ui/views/sums_board.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QKeyEvent>
#include <QToolButton>

#include <algorithm>

namespace h5prism::ui {
namespace {

/// Larger volumes open as an image, and are summed when asked.
constexpr double kBytesSummedAtOnce = 16e9;
constexpr int kLeastHeightWithStrip = 240;

class SumsView : public ArrayView {
public:
    explicit SumsView(Session& session)
        : ArrayView(session, ViewId::Sums, Icon::Sums), strip_(new CheckStrip(session)) {
        std::vector<Canvas*> canvases(images_.begin(), images_.end());
        canvases.insert(canvases.end(), curves_.begin(), curves_.end());
        for (Canvas* canvas : canvases) canvas->onRegion = [this](const Region& region) { narrowTo(region); };
        for (ImageCanvas* image : images_) image->setBar(Qt::Horizontal);
        canvases.push_back(line_);
        for (Canvas* canvas : canvases) canvas->setParent(board_);
        line_->setObjectName("Line");
        auto* content = new QWidget;
        QBoxLayout* layout = column(content);
        layout->addWidget(board_, 1);
        layout->addWidget(divider());
        layout->addWidget(strip_);
        setCanvases(content, canvases, "Drag a region to sum over it; click a pixel for its values");

        toolBar().addWidget(op_);
        colours_->addTo(toolBar());
        addOrderBox();
        toolBar().addStretch();
        skipNan_ = addToggle("Skip NaN", "Leave NaN out", &ViewState::skipNan);
        clearRegion_ = toolButton(Icon::Region, "Clear the region (Esc)", [this] { clearRegion(); });
        toolBar().addWidget(clearRegion_);
        addFitButton();
    }

    [[nodiscard]] int fit(const Subject& subject) const override {
        if (!subject.dtype() || subject.extents().size() < 2) return 0;
        const double bytes = subject.size() * static_cast<double>(byteSize(*subject.dtype()));
        // Axes of unlike units, such as time and latitude, make a series of images and no volume.
        const std::vector<AxisInfo>& axes = subject.description->meaning.axes;
        const bool alike =
            std::ranges::all_of(axes, [&](const AxisInfo& axis) { return axis.units == axes[0].units; });
        return longAxes(subject).size() == 3 && alike && bytes <= kBytesSummedAtOnce ? 55 : 12;
    }

    [[nodiscard]] std::vector<ImageCanvas*> images() const override { return images_; }

    std::vector<Canvas*> stripForFigure() override {
        inFigure_ = true;
        board_->leaveLineOut();
        return ArrayView::stripForFigure();
    }

    [[nodiscard]] Shown shown() const override {
        Shown result{state().selection(), {}};
        for (const std::size_t axis : projectedAxes()) {
            const Axes sides = sidesOf(axis);
            const Cut cut = cutOf(state(), axis);
            result.cuts.push_back({titleOf(cut), cut, sides.size() == 2 && sides[0] < sides[1]});
        }
        return result;
    }

protected:
    // A low pane has room only for the projections.
    void resizeEvent(QResizeEvent* /*event*/) override {
        strip_->setVisible(!inFigure_ && height() >= kLeastHeightWithStrip);
    }

    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Escape) clearRegion();
        else ArrayView::keyPressEvent(event);
    }

private:
    struct Panel {
        std::size_t axis; ///< The one that is summed away.
        Canvas* canvas;
        ImageCanvas* image;  ///< The same, unless it shows a curve.
        bool narrow = false; ///< It shows the region's sums.
    };
    struct WholeSums {
        std::vector<Order> orders;
        Pictures reply;
        bool finished;
    };

    void start(ViewState& first) override {
        const Axes axes = longAxes(subject(), 2);
        for (std::size_t i = 0; i < axes.size(); ++i)
            first.dimensions[axes[axes.size() - 1 - i]].role =
                std::array{Role::X, Role::Y, Role::Z, Role::Sum}[std::min<std::size_t>(i, 3)];
        first.skipNan = state().skipNan && !isInteger(*subject().dtype());
    }

    [[nodiscard]] RoleOffer offer() const override {
        return {.others = {Role::Index, Role::Sum},
                .names = {{Role::Sum, "Range"}},
                .rangedAxes = true,
                .flips = true};
    }

    /// X, Y and perhaps Z, in the order of the dimension rows. Each is summed away in one projection.
    [[nodiscard]] Axes projectedAxes() const {
        Axes axes = state().drawnAxes();
        std::ranges::sort(axes);
        return session().axisOrder().listed(axes);
    }

    /// The axes across and down the projection along `axis`.
    [[nodiscard]] Axes sidesOf(std::size_t axis) const {
        Axes sides = state().drawnAxes();
        std::erase(sides, axis);
        return sides;
    }

    void forget() override {
        ArrayView::forget();
        const bool volume = state().drawnAxes().size() == 3;
        panels_.clear();
        std::vector<QWidget*> shown;
        for (const std::size_t axis : projectedAxes()) {
            const std::size_t i = panels_.size();
            panels_.push_back({axis, volume ? static_cast<Canvas*>(images_[i]) : curves_[i],
                               volume ? images_[i] : nullptr});
            shown.push_back(panels_[i].canvas);
        }
        for (ImageCanvas* image : images_) image->setBackdrop({});
        for (Canvas* canvas :
             std::initializer_list<Canvas*>{images_[0], images_[1], images_[2], curves_[0], curves_[1]}) {
            const auto found = std::ranges::find(panels_, canvas, &Panel::canvas);
            canvas->setVisible(found != panels_.end());
            canvas->setObjectName(found == panels_.end() ? "" : QString("Projection %1").arg(found->axis));
        }
        board_->setPanels(shown, line_);
        colours_->setColoursOffered(volume);
        wholeSums_.reset();
        regionShown_ = false;
        strip_->wait("Summing…");
    }

    [[nodiscard]] bool isNarrow(const Selection& selection, std::size_t axis) const {
        return selection[axis].count < subject().extents()[axis];
    }

    [[nodiscard]] Cut wholeCut(std::size_t along) const {
        Cut cut = cutOf(state(), along);
        for (const std::size_t axis : state().drawnAxes())
            cut.selection[axis] = {0, subject().extents()[axis]};
        return cut;
    }

    void marked(ViewState& state, const Canvas& canvas) const override {
        const auto found = std::ranges::find(panels_, &canvas, &Panel::canvas);
        if (found != panels_.end()) state.lineAxis = found->axis;
        board_->insistOnLine();
    }

    [[nodiscard]] QString titleOf(const Cut& cut) const {
        QString formula = formulaOf(cut);
        if (!state().complex && cut.part != ComplexPart::Abs) formula[0] = formula[0].toUpper();
        return formula + " " + reducedAxesOf(cut);
    }

    /// The title describes the sums that the panel shows, which may lag behind the region.
    void entitle(const Panel& panel, const Cut& cut) { panel.canvas->setTitle(titleOf(cut)); }

    void configure() override {
        const Selection selection = state().selection();
        const Ruler values{.units = valueRuler(cutOf(state(), state().lineAxis)).units};
        Region region;
        for (const std::size_t axis : state().drawnAxes()) region[axis] = selection[axis];
        ensureMark(state().drawnAxes());
        colours_->showSettings(state().colours, state().complex);
        skipNan_->setVisible(!isInteger(*subject().dtype()));
        op_->setCurrentIndex(static_cast<int>(state().op));
        for (const Panel& panel : panels_) {
            const Axes sides = sidesOf(panel.axis);
            panel.canvas->setRuler(Canvas::X, axisRuler(sides[0]));
            panel.canvas->setRuler(Canvas::Y, panel.image != nullptr ? axisRuler(sides[1]) : values);
            if (!panel.narrow) entitle(panel, wholeCut(panel.axis));
            panel.canvas->setRegion(region);
            if (panel.image == nullptr) continue;
            panel.image->setUnits(values.units);
            panel.image->setSquare(suitsSquarePixels(panel.image->ruler(Canvas::X).extent,
                                                     panel.image->ruler(Canvas::Y).extent));
        }
        if (line_->ruler(Canvas::X).axis != state().lineAxis) {
            lineFeed_.drop();
            line_->exhibit(Layer::Overview, {});
        }
        line_->setRuler(Canvas::X, axisRuler(state().lineAxis));
        Cut line = cutOf(state());
        if (!cutOf(state(), state().lineAxis).partFirst) line.part = ComplexPart::Real;
        line_->setValueRuler({.units = valueRuler(line).units});
        clearRegion_->setEnabled(hasRegion());
        emit regionChanged();
    }

    void ask() override {
        askForWhole();
        askForLine();
        if (wholeFeed_.isBusy()) return;
        if (hasRegion()) {
            askForRegion();
        } else {
            regionFeed_.drop();
            if (std::exchange(regionShown_, false)) showWhole();
        }
        if (regionFeed_.isBusy()) return;
        std::vector<Order> details;
        for (const Panel& panel : panels_) {
            const bool narrow = isNarrow(state().selection(), panel.axis);
            details.push_back(order(panel.canvas, Layer::Detail,
                                    narrow ? cutOf(state(), panel.axis) : wholeCut(panel.axis)));
        }
        send(detailFeed_, details, !hasRegion());
    }

    /// Orders a picture with its grand total. If `drawn` is false, only the total is wanted.
    [[nodiscard]] static Order totalled(Canvas* canvas, const Cut& cut, bool drawn = true) {
        Order made = order(canvas, Layer::Overview, cut);
        if (!drawn || made.queries.empty())
            made.queries = {{cut, cut.bounds(), Extents(cut.axes().size(), 1)}};
        made.queries[0].total = true;
        return made;
    }

    void askForWhole() {
        std::vector<Order> orders;
        orders.reserve(panels_.size());
        for (const Panel& panel : panels_) orders.push_back(totalled(panel.canvas, wholeCut(panel.axis)));
        send(wholeFeed_, orders, true,
             [this](std::vector<Order>& filled, const Pictures& reply, bool finished) {
                 const bool sameSums = wholeSums_ && wholeSums_->finished && finished &&
                                       wholeSums_->orders[0].exhibit.cut == filled[0].exhibit.cut;
                 wholeSums_ = {std::exchange(filled, {}), reply, finished};
                 if (!sameSums || !regionShown_) {
                     regionFeed_.drop();
                     regionShown_ = false;
                     return showWhole();
                 }
                 // The size or the file changed under a region, which stays.
                 for (std::size_t i = 0; i < panels_.size(); ++i) {
                     if (!panels_[i].narrow) showWhole(i);
                     else if (panels_[i].image != nullptr)
                         panels_[i].image->setBackdrop(wholeSums_->orders[i].exhibit);
                 }
             });
    }

    void showWhole() {
        for (std::size_t i = 0; i < panels_.size(); ++i) showWhole(i);
        report(wholeSums_->orders, wholeSums_->reply, wholeSums_->finished);
    }

    void showWhole(std::size_t i) {
        Panel& panel = panels_[i];
        if (panel.image != nullptr) panel.image->setBackdrop({});
        if (std::exchange(panel.narrow, false)) panel.canvas->exhibit(Layer::Detail, {});
        panel.canvas->exhibit(Layer::Overview, {wholeSums_->orders[i].exhibit});
        entitle(panel, wholeSums_->orders[i].exhibit.cut);
    }

    /// A projection along an axis that the region leaves whole has not changed.
    void askForRegion() {
        std::vector<Order> orders;
        orders.reserve(panels_.size());
        for (const ShownCut& projection : shown().cuts) {
            const Panel& panel = panels_[orders.size()];
            orders.push_back(
                totalled(panel.canvas, projection.cut, isNarrow(state().selection(), panel.axis)));
        }
        send(regionFeed_, orders, false,
             [this](std::vector<Order>& filled, const Pictures& reply, bool finished) {
                 regionShown_ = true;
                 detailFeed_.drop();
                 report(filled, reply, finished);
                 for (std::size_t i = 0; i < panels_.size(); ++i) {
                     Panel& panel = panels_[i];
                     if (!isNarrow(filled[i].exhibit.cut.selection, panel.axis)) {
                         filled[i].canvas = nullptr;
                         if (panel.narrow) showWhole(i);
                         continue;
                     }
                     entitle(panel, filled[i].exhibit.cut);
                     const Exhibit& whole = wholeSums_->orders[i].exhibit;
                     if (!std::exchange(panel.narrow, true) && panel.image != nullptr)
                         panel.image->setBackdrop(whole);
                     panel.canvas->exhibit(Layer::Detail, {});
                 }
             });
    }

    void report(const std::vector<Order>& orders, const Pictures& reply, bool finished) {
        const protocol::Computed cost{.device = reply.device, .seconds = reply.seconds, .bytes = reply.bytes};
        remark(orders, reply,
               finished && reply.bytes != 0 ? bytesText(reply.bytes) + " in " + costText(cost) : "");
        if (!finished) return strip_->wait("Summing…");
        std::vector<Cut> cuts;
        std::vector<std::optional<Total>> totals;
        for (const Order& each : orders) {
            cuts.push_back(each.exhibit.cut);
            totals.push_back(each.exhibit.pictures.at(0).total);
        }
        strip_->showTotals(cuts, totals, state().complex);
    }

    /// The values behind the marked pixel, and that pixel itself.
    void askForLine() {
        Cut values = cutOf(state());
        Cut pixel = cutOf(state(), state().lineAxis);
        for (const std::size_t axis : state().drawnAxes()) {
            if (axis == state().lineAxis) continue;
            values.selection[axis] = Range::index(state().mark.at(axis));
            pixel.selection[axis] = {state().mark.at(axis), 1};
        }
        // Where the part is taken first, it is those parts that make up the pixel.
        values.partFirst = pixel.partFirst;
        if (!pixel.partFirst) values.part = ComplexPart::Real;
        const bool complex = state().complex && !pixel.partFirst;
        std::vector<Order> orders{
            {nullptr, Layer::Overview, {}, {{pixel, pixel.bounds(), pixel.bounds().extents}}},
            order(line_, Layer::Overview, values, complex ? "real " : "")};
        values.part = ComplexPart::Imag;
        if (complex) orders.push_back(order(line_, Layer::Overview, values, "imag "));
        send(lineFeed_, orders, false,
             [this, values, pixel](const std::vector<Order>& filled, const Pictures&, bool finished) {
                 const std::vector<Picture>& found = filled[0].exhibit.pictures;
                 const bool known = finished && found.at(0).holes.empty();
                 line_->setTitle(
                     "Values at " + placeText(subject(), session().axisOrder(), values),
                     known ? (pixel.partFirst ? formulaOf(pixel) : toText(reduceOpName(state().op))) + " " +
                                 elementText(found[0], 0)
                           : "");
             });
    }

    SumsBoard* board_ = new SumsBoard;
    std::vector<ImageCanvas*> images_{new ImageCanvas, new ImageCanvas, new ImageCanvas};
    std::array<CurveCanvas*, 2> curves_{new CurveCanvas, new CurveCanvas};
    CurveCanvas* line_ = new CurveCanvas;
    CheckStrip* strip_;
    QComboBox* op_ =
        choiceBox("Operation", {"Sum", "Mean", "Min", "Max", "Std", "RMS", "Median", "Count"}, [this] {
            change([this](ViewState& state) { state.op = kReduceOps.at(op_->currentIndex()); });
        });
    ColourControls* colours_ = new ColourControls(images_, [this](const ColourSettings& chosen) {
        change([&](ViewState& state) { state.colours = chosen; });
    });
    QToolButton* skipNan_;
    QToolButton* clearRegion_;
    std::vector<Panel> panels_;
    std::optional<WholeSums> wholeSums_;
    bool regionShown_ = false;
    bool inFigure_ = false;
    Feed& wholeFeed_ = addFeed();
    Feed& regionFeed_ = addFeed();
    Feed& detailFeed_ = addFeed();
    Feed& lineFeed_ = addFeed();
};

} // namespace

View* makeSumsView(Session& session) { return new SumsView(session); }

} // namespace h5prism::ui
