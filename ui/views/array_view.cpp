#include "ui/views/array_view.hpp"

#include "engine/protocol/views.hpp"
#include "ui/views/canvas/raster.hpp"
#include "ui/views/readout.hpp"
#include "ui/views/status_line.hpp"
#include "ui/widgets/accessible.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QToolButton>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// Where the coordinates turn back, a position has no single index, so a zoom is kept as values instead.
std::optional<std::size_t> indexedAxis(const Ruler& ruler) {
    return ruler.turnsBack() ? std::nullopt : ruler.axis;
}

std::optional<Sight> sightOf(const Ruler& ruler, const std::optional<Interval>& positions) {
    if (!positions) return {};
    const auto at = [&](double position) {
        return indexedAxis(ruler) ? ruler.indexAt(position)
                                  : static_cast<double>(ruler.valueOrigin + ruler.warp.value(position));
    };
    return Sight{indexedAxis(ruler), {at(positions->low), at(positions->high)}};
}

/// Empty if the ruler is of another axis, or cannot show what was in sight.
std::optional<Interval> positionsOf(const Ruler& ruler, const std::optional<Sight>& sight) {
    if (!sight || sight->axis != indexedAxis(ruler)) return {};
    const auto at = [&](double place) {
        return indexedAxis(ruler) ? ruler.positionOf(place)
                                  : ruler.warp.position(static_cast<double>(place - ruler.valueOrigin));
    };
    const auto [low, high] = std::minmax({at(sight->between.low), at(sight->between.high)});
    if (!std::isfinite(high - low) || low == high) return {};
    return Interval{low, high};
}

} // namespace

ArrayView::ArrayView(Session& session, ViewId id, Icon glyph)
    : View(session, id, glyph),
      status_(new StatusLine("Status", StatusLine::Left::Readout)),
      hoverFeed_(engine(), {}),
      clickFeed_(addFeed()) {
    soon_.setSingleShot(true);
    connect(&soon_, &QTimer::timeout, this, [this] { settle({}); });
    connect(&engine(), &EngineClient::settingsChanged, this, [this] {
        dropFeeds();
        askSoon();
    });
}

void ArrayView::setCanvases(QWidget* content, std::vector<Canvas*> canvases, const QString& hint) {
    canvases_ = std::move(canvases);
    hint_ = hint;
    for (Canvas* canvas : canvases_) watch(canvas);
    content_ = new QWidget;
    content_->setBackgroundRole(QPalette::Base);
    content_->setAutoFillBackground(true);
    content_->setFocusProxy(canvases_[0]);
    QBoxLayout* layout = column(content_);
    layout->addWidget(content, 1);
    layout->addWidget(status_);
    setContent(content_);
}

void ArrayView::watch(Canvas* canvas) {
    const auto markOn = [this, canvas](const Spot& spot) {
        markedOn_ = canvas;
        change([&](ViewState& state) {
            for (const auto& [axis, index] : spot) state.mark[axis] = index;
            marked(state, *canvas);
        });
    };
    // Taking a picture of the window also resizes the canvases that are hidden.
    canvas->onViewChanged = [this, canvas] {
        if (canvas->isVisibleTo(content_)) askSoon();
    };
    canvas->onZoomed = [this, canvas] {
        const auto place = static_cast<std::size_t>(std::ranges::find(canvases_, canvas) - canvases_.begin());
        record([&](ViewState& state) {
            for (const Canvas::Side side : {Canvas::X, Canvas::Y})
                state.zooms[place][side] = sightOf(canvas->ruler(side), canvas->zoomed()[side]);
        });
    };
    canvas->onHover = [this, canvas] {
        if (!canvas->pointer()) onPointed({});
        showReadout();
    };
    canvas->onStep = markOn;
    canvas->onClick = [=, this](QPointF pixel) {
        const std::optional<Lead> lead = canvas->leadAt(pixel);
        if (!lead) return markOn(canvas->spotAt(pixel));
        markWaiting();
        probe(clickFeed_, *lead, [markOn](const Reading& reading) { markOn(reading.spot); });
    };
}

Feed& ArrayView::addFeed() {
    const auto showProgress = [this](Progress progress) {
        status_->setProgress(static_cast<double>(progress.done) /
                             static_cast<double>(std::max<std::uint64_t>(progress.total, 1)));
    };
    return feeds_.emplace_back(
        engine(),
        Feed::Listener{[this](const protocol::Failure& failure) { settle(failure); }, showProgress});
}

Scales& ArrayView::addScales() {
    return allScales_.emplace_back(session(), [this] {
        showState();
        settle({});
    });
}

QToolButton* ArrayView::addToggle(const QString& text, const QString& name,
                                  const std::function<bool&(ViewState&)>& field) {
    QToolButton* button = toolButton(
        glyph(), name, [=, this] { change([&](ViewState& state) { field(state) = !field(state); }); });
    toggles_.emplace_back(button, field);
    button->setText(text);
    button->setToolButtonStyle(Qt::ToolButtonTextOnly);
    button->setCheckable(true);
    toolBar().addWidget(button);
    return button;
}

void ArrayView::addFitButton() {
    toolBar().addWidget(toolButton(Icon::Fit, "Zoom to fit", [this] { zoom(0); }));
}

void ArrayView::dropFeeds() {
    for (Feed& feed : feeds_) feed.drop();
    for (Scales& scales : allScales_) scales.drop();
    hoverFeed_.drop();
    status_->setProgress(0);
}

void ArrayView::stop() {
    active_ = false;
    soon_.stop();
    dropFeeds();
}

void ArrayView::forget() {
    for (Canvas* canvas : canvases_) canvas->clear();
    markedOn_ = nullptr;
    echo_.clear();
    status_->setLeft(hint_, Tone::Muted);
    status_->setRight({});
    status_->shrink();
}

void ArrayView::refresh(bool axesChanged) {
    active_ = true;
    const bool redescribed = std::exchange(described_, subject().description) != subject().description;
    if (axesChanged || redescribed) dropFeeds();
    scales_.load(subject());
    if (axesChanged) forget();
    reconfigure();
}

void ArrayView::reconfigure() {
    if (!active_) return;
    if (failure().status != Status::Ok) dropFeeds();
    showContent();
    showState();
    askSoon();
}

void ArrayView::showState() {
    record([this](ViewState& state) {
        for (const auto& [button, field] : toggles_) button->setChecked(field(state));
    });
    configure();
    if (orderBox_ != nullptr) showOrder();
    dimensions().setCoordinates([this](std::size_t axis, std::uint64_t index) {
        return described_ == subject().description ? scales_.coordinateText(axis, index) : QString();
    });
    for (Canvas* canvas : canvases_) {
        canvas->setMark(state().mark);
        canvas->setAccessibleName(
            (canvas->objectName() + " of " + subject().name() + ' ' + sliceText()).trimmed());
        if (canvas != markedOn_)
            setAccessibleValue(*canvas, canvas->ruler(Canvas::X).title() + " across, " +
                                            canvas->ruler(Canvas::Y).title() + " upright");
    }
    for (const auto& [place, sights] : state().zooms) {
        if (place >= canvases_.size()) continue;
        Canvas& canvas = *canvases_[place];
        canvas.setZoom({positionsOf(canvas.ruler(Canvas::X), sights[Canvas::X]),
                        positionsOf(canvas.ruler(Canvas::Y), sights[Canvas::Y])});
    }
}

void ArrayView::addOrderBox() {
    orderBox_ = choiceBox("Order", {"", ""}, [this] {
        change([this](ViewState& state) { state.partFirst = orderBox_->currentIndex() == 0; });
    });
    orderBox_->setToolTip("Take the part of each value first, or of the result");
    orderBox_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    toolBar().addWidget(orderBox_);
}

void ArrayView::showOrder() {
    Cut cut = shown().cuts.at(0).cut;
    orderBox_->setVisible(orderMatters(cut, state().complex));
    orderBox_->setCurrentIndex(cut.partFirst ? 0 : 1);
    for (const int choice : {0, 1}) {
        cut.partFirst = choice == 0;
        orderBox_->setItemText(choice, formulaOf(cut));
    }
}

QString ArrayView::formulaOf(const Cut& cut) const { return formulaText(cut, state().complex); }

QString ArrayView::reducedAxesOf(const Cut& cut) const {
    QStringList axes;
    for (const ReducedAxis& fold : session().axisOrder().listed(cut.folds)) {
        const Range& range = cut.selection[fold.axis];
        const bool whole = range.count == state().dimensions[fold.axis].extent;
        axes << axisRuler(fold.axis).name + (whole ? "" : " " + rangeText(range));
    }
    return axes.isEmpty() ? QString() : "along " + axes.join(", ");
}

void ArrayView::askSoon() {
    if (!active_) return;
    markWaiting();
    soon_.start(0);
}

void ArrayView::settle(const protocol::Failure& failure) {
    if (failure.status != Status::Ok) {
        dropFeeds();
        return showFailure(failure);
    }
    if (this->failure().status == Status::Ok) {
        scales_.load(subject());
        ask();
    }
    soon_.stop();
    if (std::ranges::any_of(feeds_, &Feed::isBusy) || std::ranges::any_of(allScales_, &Scales::isBusy))
        return;
    status_->setProgress(0);
    showReadout();
    content_->repaint();
    if (!soon_.isActive()) markDrawn();
}

ArrayView::Order ArrayView::order(Canvas* canvas, Layer layer, const Cut& cut, const QString& name) {
    return {canvas, layer, {name, cut}, canvas->queries(cut, layer)};
}

void ArrayView::send(Feed& feed, const std::vector<Order>& orders, bool remember,
                     const OnPictures& onPictures) {
    protocol::PicturesRequest request{.remember = remember};
    Feed::Work work{.remembered = remember};
    for (const Order& each : orders) {
        request.queries.insert(request.queries.end(), each.queries.begin(), each.queries.end());
        work.cuts.push_back(each.exhibit.cut);
        work.remembered =
            work.remembered && !each.queries.empty() && each.queries[0].box == each.exhibit.cut.bounds();
    }
    const auto deliver = [orders, onPictures](Pictures reply, bool finished) {
        std::vector<Order> filled = orders;
        auto next = reply.pictures.begin();
        for (Order& each : filled) {
            for (std::size_t i = 0; i < each.queries.size(); ++i, ++next) {
                if (!next->step.empty()) each.exhibit.pictures.push_back(std::move(*next));
            }
        }
        if (onPictures) onPictures(filled, reply, finished);
        // Orders in a row for one canvas are its curves.
        for (auto each = filled.begin(); each != filled.end();) {
            const Order& first = *each;
            std::vector<Exhibit> exhibits;
            for (; each != filled.end() && each->canvas == first.canvas; ++each)
                exhibits.push_back(std::move(each->exhibit));
            if (first.canvas != nullptr) first.canvas->exhibit(first.layer, std::move(exhibits));
        }
    };
    if (!request.queries.empty()) return feed.ask(request, std::move(work), deliver);
    feed.drop();
    deliver({}, true);
}

Axes ArrayView::longAxes(const Subject& subject, std::size_t least) {
    const Extents& extents = subject.extents();
    const std::size_t count = extents.size() - std::ranges::count(extents, 1);
    std::size_t missing = least - std::min(least, count);
    Axes axes;
    for (std::size_t axis = extents.size(); axis-- > 0;) {
        if (extents[axis] == 1 && missing == 0) continue;
        missing -= extents[axis] == 1 ? 1 : 0;
        axes.insert(axes.begin(), axis);
    }
    return axes;
}

Ruler ArrayView::axisRuler(std::size_t axis) const {
    Ruler ruler = scales_.ruler(axis);
    ruler.flipped = state().dimensions[axis].flipped;
    if (ruler.name.isEmpty()) ruler.name = session().axisOrder().axisName(axis, subject().extents().size());
    return ruler;
}

Ruler ArrayView::valueRuler(const Cut& cut) const {
    const Meaning& meaning = subject().description->meaning;
    Ruler ruler{.name = meaning.label.empty() ? subject().name() : oneLine(meaning.label),
                .units = cut.part == ComplexPart::Phase ? "rad" : oneLine(meaning.units)};
    if (isComplex(*subject().dtype())) ruler.name = toText(complexPartName(cut.part)) + " " + ruler.name;
    for (const ReducedAxis& fold : cut.folds) {
        if (!keepsUnit(fold.op, !meaning.calendar.empty())) ruler.units.clear();
    }
    return ruler;
}

bool ArrayView::hasRegion() const {
    return std::ranges::any_of(state().dimensions, [](const Dimension& each) {
        return isDrawnAxis(each.role) && each.count < each.extent;
    });
}

std::optional<Selection> ArrayView::region() const {
    return hasRegion() ? std::optional(state().selection()) : std::nullopt;
}

void ArrayView::narrowTo(const Region& region) {
    change([&](ViewState& state) {
        for (const auto& [axis, range] : region) {
            state.dimensions[axis].first = range.start;
            state.dimensions[axis].count = range.count;
        }
    });
}

void ArrayView::clearRegion() {
    Region whole;
    for (const std::size_t axis : state().drawnAxes()) whole[axis] = {0, subject().extents()[axis]};
    narrowTo(whole);
}

void ArrayView::ensureMark(const Axes& axes) {
    record([&](ViewState& state) {
        for (const std::size_t axis : axes) state.mark.try_emplace(axis, state.dimensions[axis].extent / 2);
    });
}

Canvas* ArrayView::firstInSight() const {
    const auto found =
        std::ranges::find_if(canvases_, [this](Canvas* canvas) { return canvas->isVisibleTo(this); });
    return found == canvases_.end() ? nullptr : *found;
}

void ArrayView::follow(const ViewState& leader, Links links, bool roles) {
    const Spot before = state().mark;
    View::follow(leader, links, roles);
    if (markedOn_ == nullptr && state().mark != before) markedOn_ = firstInSight();
}

std::vector<Canvas*> ArrayView::stripForFigure() {
    View::stripForFigure();
    for (QWidget* part : content_->findChildren<QWidget*>()) {
        const auto isWithin = [part](const Canvas* canvas) { return part->isAncestorOf(canvas); };
        if (std::ranges::none_of(canvases_, isWithin)) part->hide();
    }
    return canvases_;
}

void ArrayView::goTo(const Coordinates& at) {
    View::goTo(at);
    Spot spot;
    for (std::size_t axis = 0; axis < at.size(); ++axis) spot[axis] = at[axis];
    if (const Canvas* shown = firstInSight()) shown->onStep(spot);
    for (Canvas* canvas : canvases_) canvas->reveal(state().mark);
}

void ArrayView::zoom(int direction) {
    const bool oneHasFocus = direction != 0 && std::ranges::any_of(canvases_, &Canvas::hasFocus);
    for (Canvas* canvas : canvases_) {
        if (!oneHasFocus || canvas->hasFocus()) canvas->zoom(direction);
    }
}

QImage ArrayView::picture() {
    if (failure().status != Status::Ok) return View::picture();
    const auto ringed = std::ranges::find_if(canvases_, &Canvas::hasFocusRing);
    if (ringed != canvases_.end()) (*ringed)->setFocusRing(false);
    QImage image = content_->grab(content_->rect().adjusted(0, 0, 0, -status_->height())).toImage();
    if (ringed != canvases_.end()) (*ringed)->setFocusRing(true);
    return image;
}

} // namespace h5prism::ui
