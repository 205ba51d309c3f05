#include "ui/views/shapes/image_tools.hpp"

#include "ui/session/job_list.hpp"
#include "ui/session/log_model.hpp"
#include "ui/views/readout.hpp"
#include "ui/views/spacings.hpp"
#include "ui/views/status_line.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/text.hpp"
#include "ui/widgets/wrapping_row.hpp"

#include <QAbstractItemView>
#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QStylePainter>
#include <QToolButton>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// "No tool", and then one name for each ShapeKind in order.
constexpr std::array kToolNames{"No tool", "Line profile", "Radial profile", "Box region", "Ellipse region"};

QString toolName(ShapeKind kind) { return kToolNames.at(static_cast<std::size_t>(kind) + 1); }

/// It reads "Tool" whichever is chosen, and so leaves the tool bar on one line. The image shows the choice.
class ToolList : public QComboBox {
public:
    ToolList() {
        addItems({kToolNames.begin(), kToolNames.end()});
        view()->setMinimumWidth(QComboBox::sizeHint().width());
    }

    [[nodiscard]] QSize sizeHint() const override {
        return {fontMetrics().horizontalAdvance("Tool") + 36, QComboBox::sizeHint().height()};
    }
    [[nodiscard]] QSize minimumSizeHint() const override { return sizeHint(); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QStylePainter painter(this);
        QStyleOptionComboBox option;
        initStyleOption(&option);
        option.currentText = "Tool";
        painter.drawComplexControl(QStyle::CC_ComboBox, option);
        painter.drawControl(QStyle::CE_ComboBoxLabel, option);
    }
};

Ruler distanceRuler(const QString& name, const QString& unit, std::uint64_t points, double step) {
    Ruler ruler{.name = name, .units = unit, .axis = ShapeCurve::kDistanceAxis, .extent = points};
    if (points < 2) return ruler;
    ruler.graduation =
        std::make_shared<const Graduation>(Graduation{.extent = points,
                                                      .order = Graduation::Order::Rising,
                                                      .values = {0, static_cast<double>(points - 1) * step},
                                                      .spacing = points - 1});
    return ruler;
}

/// A sum of integers keeps every digit that a double has.
QString figureText(double value) {
    return value == std::round(value) && std::abs(value) < 0x1p53 ? QString::number(value, 'f', 0)
                                                                  : numberText(value, 7);
}

} // namespace

ImageTools::ImageTools(Session& session, View& view, Canvas& image, Feed& curveFeed, Feed& statisticsFeed)
    : session_(session),
      view_(view),
      image_(image),
      curveFeed_(curveFeed),
      statisticsFeed_(statisticsFeed),
      overlay_(image, [this](const std::optional<ImageShape>& shape) { setShape(shape); }),
      more_(new QToolButton),
      tool_(new ToolList),
      against_(choiceBox("Axis of the curve", {},
                         [this] {
                             view_.change([this](ViewState& state) {
                                 state.stackAxis = stackAxes().at(against_->currentIndex());
                             });
                         })),
      line_(new StatusLine("Statistics of the region", StatusLine::Left::Wrapped)) {
    setName(*tool_, "Tool");
    connect(tool_, &QComboBox::activated, this, &ImageTools::chooseTool);
    tool_->setToolTip("Measure along a line, around a point or within a region");
    against_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    curve_->setObjectName("Measured curve");
    setName(*more_, "More of the region");
    more_->setText("More");
    more_->setToolTip("Show the region's curve and corners, at the cost of the picture's height");
    more_->setAutoRaise(true);
    more_->setCheckable(true);
    connect(more_, &QToolButton::toggled, this, &ImageTools::showWhatFits);
    auto* bar = new WrappingRow(numbers_);
    bar->setContentsMargins(10, 2, 8, 2);
    bar->setSpacing(10);
    fields_.emplace(*bar, [this](const ImageShape& shape) { setShape(shape); });
    bar->addWidget(against_);
    bar->addStretch();
    bar->addWidget(toolButton(Icon::Copy, "Copy the measured values", [this] { copyTable(); }));
    bar->addWidget(toolButton(Icon::Export, "Export the measured values…", [this] { exportTable(); }));
    QBoxLayout* layout = column(controls_);
    QBoxLayout* summary = row(nullptr, 0, 0);
    summary->addWidget(line_, 1);
    summary->addWidget(more_);
    layout->addLayout(summary);
    layout->addWidget(numbers_);
    column(this)->addWidget(controls_);
}

void ImageTools::takeOverCurve() {
    curve_->onStep = [this](const Spot& spot) {
        const std::optional<std::size_t> axis = stackAxis();
        if (axis && spot.contains(*axis) && view_.state().dimensions[*axis].role == Role::Index)
            view_.dimensions().setIndex(*axis, spot.at(*axis));
    };
    curve_->onClick = [this](QPointF pixel) { curve_->onStep(curve_->spotAt(pixel)); };
}

void ImageTools::setRoom(int height) {
    constexpr int kLinesForAll = 20; // With fewer, the picture would have less than half.
    isCramped_ = height < kLinesForAll * fontMetrics().height();
    showWhatFits();
}

// Showing or hiding the curve resizes the image. That makes the view ask again, also for the curve's values.
void ImageTools::showWhatFits() {
    const bool isRegion = shape_ && shape_->isRegion();
    const bool folds = isRegion && isCramped_ && !isHidden(); // A figure hides this, and keeps its curve.
    const bool isFolded = folds && !more_->isChecked();
    more_->setVisible(folds);
    numbers_->setVisible(!isFolded);
    curve_->setVisible(shape_ && !isFolded && (!isRegion || stackAxis()));
    if (!isFolded) return;
    curveFeed_.drop();
    curve_->setValues({});
}

Axes ImageTools::stackAxes() const {
    Axes axes;
    for (std::size_t axis = 0; axis < view_.state().dimensions.size(); ++axis) {
        const Dimension& dimension = view_.state().dimensions[axis];
        if (!isDrawnAxis(dimension.role) && dimension.extent > 1) axes.push_back(axis);
    }
    return axes;
}

std::optional<std::size_t> ImageTools::stackAxis() const {
    const Axes axes = stackAxes();
    if (!shape_ || !shape_->isRegion() || axes.empty()) return {};
    const std::optional<std::size_t> chosen = view_.state().stackAxis;
    return chosen && std::ranges::count(axes, *chosen) > 0 ? *chosen : axes[0];
}

ShapeQuery ImageTools::query(bool alongStack) const {
    const Axes drawn = view_.state().drawnAxes();
    ShapeQuery made{cutOf(view_.state()), {drawn[0], drawn[1]}, spacings_, *shape_};
    if (const std::optional<std::size_t> axis = stackAxis(); axis && alongStack) {
        if (made.cut.selection[*axis].dropped)
            made.cut.selection[*axis] = {0, view_.state().dimensions[*axis].extent};
        std::erase_if(made.cut.folds, [&](const ReducedAxis& fold) { return fold.axis == *axis; });
    }
    return made;
}

void ImageTools::setShape(const std::optional<ImageShape>& shape) {
    view_.change([&](ViewState& state) { state.shape = shape; });
}

// A new shape lies in the middle of what is in sight. A box and an ellipse take each other's place.
void ImageTools::chooseTool() {
    if (tool_->currentIndex() == 0) return setShape({});
    ImageShape shape{static_cast<ShapeKind>(tool_->currentIndex() - 1)};
    if (shape_ && (shape_->kind == shape.kind || (shape_->isRegion() && shape.isRegion())))
        return setShape(ImageShape{shape.kind, shape_->from, shape_->to, shape_->width});
    std::array<double, 2> middle{};
    double radius = HUGE_VAL;
    for (const Canvas::Side side : Canvas::kSides) {
        const Interval sight = image_.visible(side);
        const double margin = shape.isRegion() ? 0.3 : side == Canvas::X ? 0.1 : 0.5;
        shape.from[side] = std::round(sight.at(margin));
        shape.to[side] = std::round(sight.at(1 - margin));
        const auto mark = view_.state().mark.find(*image_.ruler(side).axis);
        middle[side] =
            mark == view_.state().mark.end() ? std::round(sight.at(0.5)) : static_cast<double>(mark->second);
        radius = std::min(radius, std::ceil(0.4 * sight.span()) * spacings_[side].step);
    }
    setShape(shape.kind == ShapeKind::Radial ? circleAround(middle, radius, spacings_) : shape);
}

void ImageTools::forget() {
    curve_->setValues({});
    line_->setLeft({});
    line_->shrink();
}

void ImageTools::configure(const RulerOf& rulerOf, const Ruler& values) {
    const ViewState& state = view_.state();
    const bool applies = !state.axisOf(Role::Each);
    const std::optional<ImageShape> before = std::exchange(shape_, applies ? state.shape : std::nullopt);
    const std::array rulers{rulerOf(state.drawnAxes()[0]), rulerOf(state.drawnAxes()[1])};
    const bool isTrueToScale = shareUnit(rulers[0], rulers[1]);
    for (const std::size_t side : Canvas::kSides)
        spacings_[side] = isTrueToScale ? spacingOf(rulers[side]) : Spacing{rulers[side].extent};
    distanceUnit_ = isTrueToScale ? rulers[0].units : "elements";
    valueUnit_ = values.units;

    tool_->setVisible(applies);
    tool_->setCurrentIndex(shape_ ? static_cast<int>(shape_->kind) + 1 : 0);
    overlay_.show(shape_, spacings_);
    controls_->setVisible(shape_.has_value());
    showWhatFits();
    if (!shape_ || !before || before->kind != shape_->kind) {
        curveFeed_.drop();
        statisticsFeed_.drop();
        forget();
    }
    if (!shape_) return;
    line_->setVisible(shape_->isRegion() || !line_->left().isEmpty());
    fields_->show(*shape_, spacings_, isTrueToScale ? distanceUnit_ : QString());
    curve_->setValueRuler({.units = values.units, .warp = values.warp});
    showStackAxes(rulerOf);
}

void ImageTools::showStackAxes(const RulerOf& rulerOf) {
    const Axes axes = stackAxes();
    const std::optional<std::size_t> axis = stackAxis();
    against_->setVisible(axis && axes.size() > 1);
    if (!axis) return;
    against_->clear();
    for (const std::size_t each : axes) against_->addItem("Against " + rulerOf(each).name);
    against_->setCurrentIndex(static_cast<int>(std::ranges::find(axes, *axis) - axes.begin()));
    Ruler along = rulerOf(*axis);
    along.flipped = false;
    along.trueToScale = along.isGraduated();
    if (curve_->ruler(Canvas::X).axis != axis) curve_->setValues({});
    curve_->setRuler(Canvas::X, along);
}

void ImageTools::ask() {
    if (!shape_) return;
    if (shape_->isRegion()) {
        statisticsFeed_.ask(protocol::ShapeRequest{query(false)}, {},
                            [this](const ShapeValues& reply, bool /*finished*/) { showStatistics(reply); });
    }
    if (curve_->isHidden()) return;
    const ShapeQuery asked = query(true);
    curveFeed_.ask(protocol::ShapeRequest{asked}, {}, [this, asked](ShapeValues reply, bool /*finished*/) {
        showCurve(asked, std::move(reply));
    });
    curve_->refit();
    const std::optional<std::size_t> axis = stackAxis();
    const Dimension* const stack = axis ? &view_.state().dimensions[*axis] : nullptr;
    curve_->setMark(stack != nullptr && stack->role == Role::Index ? Spot{{*axis, stack->index}} : Spot());
}

QString ImageTools::titleOf(const ImageShape& shape) const {
    const auto span = [&](std::size_t side) {
        const QString from = numberText(shape.from[side], 9);
        return shape.kind == ShapeKind::Radial ? from : from + " to " + numberText(shape.to[side], 9);
    };
    const QString indices = "X index " + span(0) + ", Y index " + span(1);
    if (shape.kind == ShapeKind::Radial) return "about " + indices;
    return shape.kind == ShapeKind::Line && shape.width > 1
               ? indices + ", " + numberText(shape.width) + " wide"
               : indices;
}

// The title goes by the shape that was measured, which may lag behind a drag.
void ImageTools::showCurve(const ShapeQuery& asked, ShapeValues reply) {
    const ImageShape& shape = asked.shape;
    const std::optional<std::size_t> axis = stackAxis();
    if (shape.isRegion() && (!axis || std::ranges::count(asked.cut.axes(), *axis) == 0)) return;
    const QString formula = formulaText(asked.cut, view_.state().complex);
    const QString of = formula.isEmpty() ? QString() : " of " + formula;
    if (shape.isRegion()) {
        curve_->setTitle("Mean" + of + (shape.kind == ShapeKind::Box ? " in the box" : " in the ellipse"),
                         reply.problem.empty() ? titleOf(shape) : oneLine(reply.problem));
        return curve_->setValues(std::move(reply.means), asked.cut.selection[*axis].start);
    }
    curve_->setTitle(toolName(shape.kind) + of, titleOf(shape));
    curve_->setRuler(Canvas::X, distanceRuler(shape.kind == ShapeKind::Line ? "distance" : "radius",
                                              distanceUnit_, reply.means.size(), reply.step));
    line_->setLeft(oneLine(reply.problem), Tone::Warning);
    line_->setVisible(!reply.problem.empty());
    curve_->setValues(std::move(reply.means));
}

void ImageTools::showStatistics(const ShapeValues& reply) {
    if (!reply.problem.empty()) return line_->setLeft(oneLine(reply.problem), Tone::Warning);
    const ShapeStatistics& found = reply.statistics;
    QStringList parts;
    if (found.count > 0) {
        parts << ("mean " + figureText(found.mean) + ' ' + valueUnit_).trimmed()
              << "std " + figureText(found.deviation) << "min " + figureText(found.least)
              << "max " + figureText(found.greatest) << "sum " + figureText(found.sum);
    }
    parts << countText(static_cast<std::uint64_t>(found.count)) + (found.count == 1 ? " value" : " values");
    if (found.leftOut > 0) parts << countText(static_cast<std::uint64_t>(found.leftOut)) + " left out";
    if (distanceUnit_ != "elements")
        parts << "area " + figureText(found.area) +
                     (distanceUnit_.isEmpty() ? "" : ' ' + distanceUnit_ + "²");
    line_->setLeft(parts.join(" · "));
}

protocol::ExportShapeRequest ImageTools::exportRequest() const {
    return {query(true), {distanceUnit_.toStdString()}};
}

void ImageTools::copyTable() {
    copying_ = session_.engine().send(exportRequest(), [this](const Outcome<ExportedDrawing>& outcome) {
        if (!outcome) return;
        QApplication::clipboard()->setText(toText(outcome.reply->text));
        session_.log().add(LogLevel::Info, "Copied the measured values");
    });
}

void ImageTools::exportTable() {
    const QString stem = fileStem(view_.subject().name() + ' ' + toolName(shape_->kind).toLower());
    askWhereToSave(window(), "Export the measured values", stem, {"Comma-separated values (*.csv)"}, true,
                   [&session = session_, request = exportRequest()](const QString& path) mutable {
                       request.file = path.toStdString();
                       session.jobs().start("Export " + oneLine(request.file).section('/', -1), {}, request,
                                            &session, [](const auto&) {});
                   });
}

} // namespace h5prism::ui
