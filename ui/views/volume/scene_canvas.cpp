#include "ui/views/volume/scene_canvas.hpp"

#include "ui/views/volume/cage.hpp"
#include "ui/views/volume/opacity.hpp"

#include <QKeyEvent>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// The most rays along a side of the picture.
constexpr double kDraftRays = 200;
constexpr double kMostRays = 2400;
constexpr double kDegreesPerPixel = 0.5;

/// The finite extremes, and then some of the values.
std::vector<double> sampleOfFrame(const std::vector<double>& values) {
    constexpr std::size_t kSize = 4096;
    const Interval reach = reachWithin(values, kUnfenced);
    if (reach.low > reach.high) return {};
    std::vector<double> sample{reach.low, reach.high};
    for (std::size_t i = 0; i < values.size(); i += values.size() / kSize | 1) {
        if (std::isfinite(values[i])) sample.push_back(values[i]);
    }
    return sample;
}

} // namespace

SceneCanvas::SceneCanvas() {
    setRulersShown(false);
    setSquare(true);
    setOverlay(this);
    for (const Side side : kSides) setLimits(side, {-0.5, 0.5});
}

SceneCanvas::FrameOrder SceneCanvas::orderFor(const Stage& stage, const Cut& cut,
                                              const VolumeChoices& choices, bool isDraft) const {
    const double longer = std::max(area().width(), area().height());
    const double scale = std::min(density(), (isDraft ? kDraftRays : kMostRays) / longer);
    const QSize size = (area().size() * scale).toSize().expandedTo({1, 1});
    const double pixel = visible(X).span() / size.width();
    FrameOrder made{stage,
                    choices.orbit,
                    {visible(X).low, visible(Y).high},
                    isDraft,
                    {.cut = cut,
                     .rendering = choices.rendering,
                     .camera = {.pixel = pixel,
                                .width = static_cast<std::uint32_t>(size.width()),
                                .height = static_cast<std::uint32_t>(size.height())},
                     // A sharp picture has no cell that is wider than a pixel, unless an element is.
                     .grain = isDraft ? std::max(pixel, 1 / kDraftRays) : pixel * 0.7}};
    stage.aim(made.query, made.orbit, made.corner);
    if (choices.rendering == Rendering::Shaded)
        made.query.transfer = transferOf(shading(), curveFor(choices.opacity, shading()));
    return made;
}

void SceneCanvas::showFrame(FrameOrder order, VolumeFrame frame) {
    if (order.query.rendering != rendering_) return;
    order_ = std::move(order);
    frame_ = std::move(frame);
    for (const double value : frame_.values) {
        if (std::isinf(value)) kinds_ |= markOf(value);
    }
    if (rendering_ == Rendering::Sum) setPopulation(sampleOfFrame(frame_.values), false);
    redraw();
}

void SceneCanvas::setSurvey(const VolumeSurvey& survey) {
    values_ = survey.sample;
    if (rendering_ != Rendering::Sum) setPopulation(values_);
    hasHoles_ = !survey.holes.empty();
    kinds_ = 0;
    redraw();
}

void SceneCanvas::setRendering(Rendering rendering) {
    if (std::exchange(rendering_, rendering) == rendering) return;
    order_.reset();
    barRoom_ = 0;
    setPopulation(rendering == Rendering::Sum ? std::vector<double>() : values_);
    redraw();
}

void SceneCanvas::exhibit(Layer /*layer*/, std::vector<Exhibit> /*exhibits*/) {
    order_.reset();
    frame_ = {};
    values_.clear();
    hasHoles_ = false;
    kinds_ = 0;
    barRoom_ = 0;
    setPopulation({});
    redraw();
}

// The engine colours a shaded picture, so that must be asked for again.
void SceneCanvas::recoloured() {
    if (rendering_ == Rendering::Shaded) onViewChanged();
}

QPointF SceneCanvas::placeAt(QPointF pixel) const {
    return {toPosition(X, pixel.x()), toPosition(Y, pixel.y())};
}

std::optional<std::size_t> SceneCanvas::indexAt(QPointF pixel) const {
    if (!order_) return {};
    const Camera& camera = order_->query.camera;
    const QPointF at = (placeAt(pixel) - order_->corner) / camera.pixel;
    if (!(at.x() >= 0 && at.x() < camera.width && at.y() <= 0 && -at.y() < camera.height)) return {};
    return static_cast<std::size_t>(-at.y()) * camera.width + static_cast<std::size_t>(at.x());
}

std::optional<Spot> SceneCanvas::spotBehind(QPointF pixel) const {
    const std::optional<std::size_t> index = indexAt(pixel);
    if (!index || std::isnan(frame_.depths[*index])) return {};
    // The depth is of the ray through the middle of the frame's pixel.
    const Camera& camera = order_->query.camera;
    const std::size_t row = *index / camera.width;
    const QPointF middle(static_cast<double>(*index % camera.width) + 0.5, -static_cast<double>(row) - 0.5);
    return order_->stage.spotAt(
        Bearings(order_->orbit).pointAt(order_->corner + middle * camera.pixel, frame_.depths[*index]));
}

double SceneCanvas::valueAt(QPointF pixel) const {
    const std::optional<std::size_t> index = indexAt(pixel);
    return index && !frame_.values.empty() ? frame_.values[*index] : NAN;
}

QPointF SceneCanvas::pixelShowing(const Spot& spot) const {
    Vector3 point{};
    for (std::size_t i = 0; i < 3; ++i)
        point[i] = order_->stage.placeOf(i, static_cast<double>(spot.at(*order_->stage.side(i).ruler.axis)));
    const QPointF place = Bearings(order_->orbit).project(point);
    return {toPixel(X, place.x()), toPixel(Y, place.y())};
}

QString SceneCanvas::describe(QPointF pixel) const {
    const std::optional<Spot> spot = spotBehind(pixel);
    if (!spot) return {};
    if (rendering_ == Rendering::Shaded) return "Click to put the slices through " + nameOfSpot(*spot);
    if (hasHoles_ && std::isnan(valueAt(pixel)))
        return "This ray meets unreadable values near " + nameOfSpot(*spot);
    return (rendering_ == Rendering::Sum ? "Sum of this ray ≈ " : "Max of this ray ≈ ") +
           numberText(valueAt(pixel), 7) + "     greatest near " + nameOfSpot(*spot);
}

QImage SceneCanvas::frameImage() const {
    const Camera& camera = order_->query.camera;
    QImage image(static_cast<int>(camera.width), static_cast<int>(camera.height),
                 QImage::Format_ARGB32_Premultiplied);
    auto* const pixels = reinterpret_cast<QRgb*>(image.bits());
    std::ranges::copy(frame_.colours, pixels);
    shading().colour(frame_.values, pixels);
    const QRgb nothing = shading().nanColour();
    for (std::size_t i = 0; i < frame_.values.size(); ++i) {
        if (pixels[i] == nothing && std::isnan(frame_.depths[i])) pixels[i] = 0;
    }
    return image;
}

void SceneCanvas::paintData(QPainter& painter) {
    if (!order_) return;
    const Camera& camera = order_->query.camera;
    const Cage cage(order_->stage, order_->orbit, *this);
    painter.save();
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    cage.paintWalls(painter);
    const QPointF end =
        order_->corner + QPointF(camera.width, -static_cast<double>(camera.height)) * camera.pixel;
    const QRectF place(QPointF(toPixel(X, order_->corner.x()), toPixel(Y, order_->corner.y())),
                       QPointF(toPixel(X, end.x()), toPixel(Y, end.y())));
    painter.drawImage(place, frameImage());
    cage.paintNearEdges(painter);
    painter.restore();
    if (zoomed() != Zoom()) paintCageRulers(painter);
}

void SceneCanvas::paintCageRulers(QPainter& painter) const {
    std::array<QString, 3> titles;
    for (std::size_t i = 0; i < titles.size(); ++i) {
        const Ruler& side = order_->stage.side(i).ruler;
        titles[i] = side.shiftText().isEmpty()
                        ? worded(i == 0 ? TextKind::XAxis : TextKind::YAxis, side.title())
                        : side.title();
    }
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    Cage(order_->stage, order_->orbit, *this).paintRulers(painter, titles);
    painter.restore();
}

// While all of the box is in sight, its rulers may reach past the area.
void SceneCanvas::paintTrim(QPainter& painter) {
    if (order_ && zoomed() == Zoom()) paintCageRulers(painter);
    ImageCanvas::paintTrim(painter);
}

QMarginsF SceneCanvas::trim() const {
    const double bar = ImageCanvas::trim().right();
    barRoom_ = bar == 0 ? 0 : std::max(barRoom_, bar);
    // The rulers of the box need some room beside the area and below it.
    return {3 * lineHeight(), 0, std::max(barRoom_, lineHeight()), lineHeight()};
}

std::vector<Canvas::Key> SceneCanvas::keys() const {
    if (rendering_ == Rendering::Shaded) return {};
    std::vector<Key> listed;
    if ((kinds_ & HasPlusInfinity) != 0) listed.push_back({QColor(Shading::kPlusInfinity), "+∞"});
    if ((kinds_ & HasMinusInfinity) != 0) listed.push_back({QColor(Shading::kMinusInfinity), "−∞"});
    if (hasHoles_) listed.push_back({QColor(shading().nanColour()), "unreadable"});
    return listed;
}

void SceneCanvas::paint(QPainter& painter, bool onPaper) const {
    if (!order_ || onPaper) return;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    Cage(order_->stage, order_->orbit, *this).paintMark(painter, mark());
    painter.restore();
}

std::unique_ptr<DragTool> SceneCanvas::dragFrom(QPointF pixel) {
    const auto turn = [this, before = pixel](QPointF now) mutable {
        const QPointF moved = (now - std::exchange(before, now)) * kDegreesPerPixel;
        onTurned(-moved.x(), moved.y());
    };
    return dragCalling(turn, Qt::OpenHandCursor);
}

bool SceneCanvas::takeKey(const QKeyEvent& event) {
    if (event.modifiers().testFlag(Qt::ControlModifier)) return false;
    const double step = event.modifiers().testFlag(Qt::ShiftModifier) ? 15 : 3;
    switch (event.key()) {
    case Qt::Key_Left: onTurned(step, 0); break;
    case Qt::Key_Right: onTurned(-step, 0); break;
    case Qt::Key_Up: onTurned(0, -step); break;
    case Qt::Key_Down: onTurned(0, step); break;
    default: return false;
    }
    return true;
}

} // namespace h5prism::ui
