#include "engine/protocol/browse.hpp"
#include "ui/views/all_views.hpp"
#include "ui/views/array_view.hpp"
#include "ui/views/canvas/curve_canvas.hpp"
#include "ui/views/canvas/image_canvas.hpp"
#include "ui/views/colour_controls.hpp"
#include "ui/views/readout.hpp"
#include "ui/views/shapes/image_tools.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QToolButton>

namespace h5prism::ui {
namespace {

constexpr const char* kImageHint = "Scroll or drag to zoom, then drag to pan; double-click to fit";
constexpr const char* kShapeHint =
    "Drag the shape or a handle, or draw it anew; Ctrl-drag pans; Esc removes it";

/// The axis that the file says holds colours, or that looks as if it does.
std::optional<std::size_t> colourAxisOf(const Subject& subject) {
    const Extents& extents = subject.extents();
    const bool looksSo = subject.dtype() == DType::UInt8 && extents.size() >= 3 &&
                         (extents.back() == 3 || extents.back() == 4) && extents.end()[-2] > 4 &&
                         extents.end()[-3] > 4;
    const std::optional<std::size_t> said = subject.description->meaning.colourAxis;
    return said && extents.size() >= 3 ? said : looksSo ? std::optional(extents.size() - 1) : std::nullopt;
}

/// The first index after `index`, going round, whose values must be decoded from other chunks. Empty if
/// decoding brings no slices but its own, or all of them.
std::optional<std::uint64_t> nextChunkStart(const ObjectInfo& info, std::size_t axis, std::uint64_t index) {
    std::size_t stored = 0;
    for (std::size_t before = axis; before > 0 || info.selection[stored].dropped; ++stored)
        before -= info.selection[stored].dropped ? 0 : 1;
    if (!info.storage || info.storage->filters.empty() || stored >= info.storage->chunk.size()) return {};
    const Range& range = info.selection[stored];
    const std::uint64_t depth = info.storage->chunk[stored];
    const auto step = static_cast<std::uint64_t>(std::abs(range.step));
    if (depth <= step || range.start / depth == range.at(range.count - 1) / depth) return {};
    const std::uint64_t within = range.at(index) % depth;
    const std::uint64_t next = index + (range.step > 0 ? depth - 1 - within : within) / step + 1;
    return next < range.count ? next : 0;
}

/// Holds the image and all that is below it.
class ImageRoom : public QWidget {
public:
    explicit ImageRoom(ImageTools& tools) : tools_(tools) {}

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { tools_.setRoom(height()); }

private:
    ImageTools& tools_;
};

class ImageView : public ArrayView {
public:
    explicit ImageView(Session& session) : ArrayView(session, ViewId::Image, Icon::Image) {
        image_->setObjectName("Picture");
        profiles_[Canvas::X]->setObjectName("Row profile");
        profiles_[Canvas::Y]->setObjectName("Column profile");
        QBoxLayout* pair = row(profileRow_, 0, 0);
        for (CurveCanvas* profile : profiles_) pair->addWidget(profile);
        auto* content = new ImageRoom(*tools_);
        QBoxLayout* layout = column(content);
        layout->addWidget(image_, 2);
        layout->addWidget(profileRow_, 1);
        layout->addWidget(tools_->curve(), 1);
        layout->addWidget(tools_);
        setCanvases(content, {image_, profiles_[0], profiles_[1], tools_->curve()}, kImageHint);
        tools_->takeOverCurve();

        colours_->addTo(toolBar());
        addOrderBox();
        toolBar().addStretch();
        toolBar().addWidget(tools_->toolList());
        addToggle("Profiles", "Row and column profiles", &ViewState::profiles);
        addToggle("1:1", "Square pixels", &ViewState::squarePixels);
        addFitButton();
    }

    [[nodiscard]] int fit(const Subject& subject) const override {
        if (!subject.dtype() || subject.extents().size() < 2) return 0;
        if (subject.description->meaning.isImage || colourAxisOf(subject)) return 80;
        const Axes axes = longAxes(subject, 2);
        return std::min(subject.extents()[axes.back()], subject.extents()[axes.end()[-2]]) > 8 ? 50 : 20;
    }

    [[nodiscard]] std::vector<ImageCanvas*> images() const override { return {image_}; }

    void stop() override {
        ArrayView::stop();
        ahead_.drop();
    }

    [[nodiscard]] Shown shown() const override {
        Shown result = View::shown();
        result.wholeElements = false;
        // Only the first two axes of a cut can be swapped, so colours that come before X or Y prevent it.
        const std::optional<std::size_t> colourAxis = state().axisOf(Role::Each);
        if (colourAxis && colourAxis != result.cuts[0].cut.axes().back()) result.cuts[0].transposed = false;
        return result;
    }

private:
    void start(ViewState& first) override {
        const std::optional<std::size_t> colourAxis = colourAxisOf(subject());
        Axes axes = longAxes(subject(), colourAxis ? 3 : 2);
        std::erase(axes, colourAxis);
        std::vector<Dimension>& rows = first.dimensions;
        rows[axes.back()].role = Role::X;
        rows[axes.end()[-2]].role = Role::Y;
        if (colourAxis) rows[*colourAxis].role = Role::Each;
        first.profiles = state().profiles;
    }

    [[nodiscard]] RoleOffer offer() const override {
        RoleOffer roles{.others = {Role::Index, Role::Sum, Role::Mean, Role::Min, Role::Max, Role::Std,
                                   Role::Rms, Role::Median, Role::Count, Role::Each},
                        .names = {{Role::Each, "RGB"}},
                        .flips = true};
        if (state().complex) roles.others.pop_back();
        return roles;
    }

    [[nodiscard]] Ruler rulerOf(Canvas::Side side) const {
        return axisRuler(*state().axisOf(side == Canvas::X ? Role::X : Role::Y));
    }

    /// Along one side of the image, through the mark.
    [[nodiscard]] Cut profileCut(Canvas::Side side) const {
        Cut cut = cutOf(state());
        const std::size_t across = *image_->ruler(side == Canvas::X ? Canvas::Y : Canvas::X).axis;
        cut.selection[across] = Range::index(state().mark.at(across));
        return cut;
    }

    void forget() override {
        ArrayView::forget();
        tools_->forget();
    }

    void configure() override {
        colours_->showSettings(state().colours, state().complex);
        const Cut cut = cutOf(state());
        image_->setTitle(formulaOf(cut), reducedAxesOf(cut));
        Ruler values = valueRuler(cut);
        image_->setUnits(values.units);
        image_->setSquare(state().squarePixels);
        profileRow_->setVisible(state().profiles);
        for (const Canvas::Side side : {Canvas::X, Canvas::Y}) {
            const Ruler ruler = rulerOf(side);
            image_->setRuler(side, ruler);
            profiles_[side]->setRuler(Canvas::X, ruler);
        }
        values.name.clear();
        values.warp = image_->shading().warp();
        setHint(state().shape && !state().axisOf(Role::Each) ? kShapeHint : kImageHint);
        tools_->configure([this](std::size_t axis) { return axisRuler(axis); }, values);
        if (!state().profiles) return;
        ensureMark(state().drawnAxes());
        for (const Canvas::Side side : {Canvas::X, Canvas::Y}) {
            profiles_[side]->setValueRuler(values);
            profiles_[side]->setTitle(side == Canvas::X ? "Row" : "Column",
                                      placeText(subject(), session().axisOrder(), profileCut(side)));
        }
    }

    void ask() override {
        const Cut cut = shown().cuts[0].cut;
        send(detail_, {order(image_, Layer::Detail, cut)});
        send(overview_, {order(image_, Layer::Overview, cut)}, true,
             [this](const std::vector<Order>& orders, const Pictures& reply, bool /*finished*/) {
                 remark(orders, reply);
             });
        if (!overview_.isBusy()) readAhead(cut);
        // Profiles of a reduced image come from what the engine remembers of it.
        if (!cut.folds.empty() && overview_.isBusy()) return;
        tools_->ask();
        if (!state().profiles) return;
        send(profile_, {order(profiles_[0], Layer::Overview, profileCut(Canvas::X)),
                        order(profiles_[1], Layer::Overview, profileCut(Canvas::Y))});
    }

    /// While slices play, has the engine decode the next chunks, which it keeps.
    void readAhead(Cut cut) {
        const std::optional<std::size_t> axis = dimensions().playingAxis();
        const auto next =
            axis ? nextChunkStart(*subject().description, *axis, cut.selection[*axis].start) : std::nullopt;
        if (!next) return ahead_.drop();
        cut.selection[*axis] = Range::index(*next);
        send(ahead_, {{nullptr, Layer::Overview, {}, {{cut, cut.bounds(), Extents(cut.axes().size(), 1)}}}},
             false);
    }

    ImageCanvas* image_ = new ImageCanvas;
    std::array<CurveCanvas*, 2> profiles_{new CurveCanvas, new CurveCanvas};
    QWidget* profileRow_ = new QWidget;
    ColourControls* colours_ = new ColourControls({image_}, [this](const ColourSettings& chosen) {
        change([&](ViewState& state) { state.colours = chosen; });
    });
    Feed& overview_ = addFeed();
    Feed& detail_ = addFeed();
    Feed& profile_ = addFeed();
    ImageTools* tools_ = new ImageTools(session(), *this, *image_, addFeed(), addFeed());
    Feed ahead_{engine(), {}}; ///< No frame waits for it.
};

} // namespace

View* makeImageView(Session& session) { return new ImageView(session); }

} // namespace h5prism::ui
