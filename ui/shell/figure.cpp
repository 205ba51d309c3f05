#include "ui/shell/figure.hpp"

#include "engine/core/error.hpp"
#include "ui/shell/panes.hpp"
#include "ui/theme/theme.hpp"
#include "ui/views/all_views.hpp"
#include "ui/views/canvas/image_canvas.hpp"
#include "ui/widgets/text.hpp"

#include <QPainter>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kMostFigureSide = 16'384;
constexpr qint64 kMostFigurePixels = 8192 * 8192;
constexpr double kLeastFigureArea = 24;

int titleHeight(const Canvas& canvas) { return QFontMetrics(titleFont(canvas.font())).height() + 6; }

/// On one line, and with only characters that XML allows.
QString printable(const QString& text) {
    return oneLine(text.toStdString())
        .replace(QChar(0xfffe), QChar::ReplacementCharacter)
        .replace(QChar(0xffff), QChar::ReplacementCharacter);
}

} // namespace

bool canMakeFigure(const Pane& pane) {
    return pane.current() != nullptr && makesFigure(pane.current()->id()) && pane.viewState();
}

Figure::Figure(Session& session, const Panes& panes, const FigureSettings& settings)
    : settings_(settings), arrangement_(panes.arrangement()) {
    stage_.setAttribute(Qt::WA_DontShowOnScreen);
    stage_.setAttribute(Qt::WA_QuitOnClose, false);
    stage_.setUpdatesEnabled(false);
    QStringList paths;
    const bool onlyActive = settings.activePaneOnly && canMakeFigure(panes.active());
    for (const Pane* pane : panes.all()) {
        if (!canMakeFigure(*pane) || (onlyActive && pane != &panes.active())) continue;
        const View* shown = pane->current();
        View* view = makeFigureView(session, shown->id());
        view->setParent(&stage_);
        parts_.push_back(
            {view, view->stripForFigure(), pane->title(), panes.links().range && !pane->showsDifference()});
        view->present(shown->subject(), shown->state());
        // Figures that are saved pane by pane must keep the range that the panes share.
        for (std::size_t i = 0; onlyActive && i < view->images().size(); ++i)
            view->images()[i]->setCommonRange(shown->images()[i]->commonRange());
        connect(view, &View::drawn, this, &Figure::announceSoon);
        paths << (shown->subject().source.isExpression() ? shown->subject().name()
                                                         : toText(shown->subject().source.path));
    }
    if (parts_.empty())
        throw Error(Status::InvalidArgument,
                    "A figure needs numbers in the Plot, Image, Sums or Volume view");
    if (std::exchange(settings_.labelled, paths.join('\n')) != paths.join('\n')) settings_.labels.clear();

    soon_.setSingleShot(true);
    connect(&soon_, &QTimer::timeout, this, [this, onlyActive] {
        std::vector<RangeSharer> views;
        views.reserve(parts_.size());
        for (const Part& part : parts_) views.push_back({part.view, part.sharesRange});
        if (!onlyActive) shareRanges(views);
        if (isDrawn()) onDrawn();
    });
    stage_.show();
    setSettings(settings_);
}

// This waits for the event loop, because a view that is drawn may still be laid out again.
void Figure::announceSoon() { soon_.start(0); }

double Figure::unitsPerInch() const {
    return stage_.logicalDpiY() * parts_[0].canvases[0]->font().pointSizeF() / settings_.textSize;
}

QSizeF Figure::size() const {
    return QSizeF(settings_.width, settings_.height) * (unitsPerInch() / kMillimetresPerInch);
}

bool Figure::hasTooManyPixels() const {
    const QSize pixels = settings_.pixels();
    return std::max(pixels.width(), pixels.height()) > kMostFigureSide ||
           qint64{pixels.width()} * pixels.height() > kMostFigurePixels;
}

void Figure::setSettings(const FigureSettings& settings) {
    settings_ = settings;
    announceSoon();
    if (hasTooManyPixels()) return;
    const QSize room(static_cast<int>(size().width()), static_cast<int>(size().height()));
    const std::vector<QRect> places = arrangePanes(room, parts_.size(), arrangement_, 0);
    const FigureLook look{settings_.resolution / unitsPerInch(),
                          [this](TextKind kind, const QString& text) { return reword(kind, text); }};
    for (std::size_t i = 0; i < parts_.size(); ++i) {
        const Part& part = parts_[i];
        const int top = reword(TextKind::Title, part.title).isEmpty() ? 0 : titleHeight(*part.canvases[0]);
        part.view->setGeometry(places[i].adjusted(0, top, 0, 0));
        for (Canvas* canvas : part.canvases) canvas->setFigureLook(look);
    }
}

void Figure::relabel(const Relabel& label) {
    FigureSettings changed = settings_;
    std::erase_if(changed.labels, [&](const Relabel& each) {
        return each.kind == label.kind && each.automatic == label.automatic;
    });
    if (label.text != label.automatic) changed.labels.push_back(label);
    setSettings(changed);
}

QString Figure::reword(TextKind kind, const QString& automatic) {
    const auto isThat = [&](const Relabel& each) { return each.kind == kind && each.automatic == automatic; };
    const auto found = std::ranges::find_if(settings_.labels, isThat);
    QString text = found == settings_.labels.end() ? automatic : found->text;
    if (listing_ != nullptr && std::ranges::none_of(*listing_, isThat))
        listing_->push_back({kind, automatic, text});
    return printable(text);
}

std::vector<Relabel> Figure::texts() {
    std::vector<Relabel> found;
    listing_ = &found;
    QImage nowhere(1, 1, QImage::Format_RGB32);
    for (const FigureLayer& layer : layers()) {
        QPainter painter(&nowhere);
        if (!layer.clip) layer.paint(painter);
    }
    listing_ = nullptr;
    std::ranges::stable_sort(found, {}, &Relabel::kind);
    return found;
}

bool Figure::isDrawn() const {
    const auto isPartDrawn = [](const Part& part) { return part.view->isDrawn(); };
    return !soon_.isActive() && (hasTooManyPixels() || std::ranges::all_of(parts_, isPartDrawn));
}

void Figure::check() const {
    if (hasTooManyPixels()) {
        throw Error(Status::LimitExceeded, "A figure has at most 16,384 pixels a side, and 67 million in "
                                           "all. Lower its size or its resolution");
    }
    for (const Part& part : parts_) {
        if (part.view->failure().status != Status::Ok) throw part.view->failure().error();
        for (const Canvas* canvas : part.canvases) {
            const bool fits =
                part.view->rect().contains(QRect(canvas->mapTo(part.view, QPoint()), canvas->size())) &&
                std::max(canvas->area().width(), canvas->area().height()) >= kLeastFigureArea;
            if (canvas->isVisible() && !fits)
                throw Error(Status::InvalidArgument,
                            "The figure is too small for its text. Make it larger, or the text smaller");
        }
    }
}

// The corner lies on a whole pixel of the figure, so that no cell of an image is dropped or doubled.
QPointF Figure::cornerOf(const Canvas& canvas) const {
    return QPointF((QPointF(canvas.mapTo(&stage_, QPoint())) * canvas.density()).toPoint()) /
           canvas.density();
}

void Figure::paintTitle(QPainter& painter, const Part& part) {
    QRectF content;
    for (const Canvas* canvas : part.canvases) {
        QRectF own = canvas->area();
        own.setTop(canvas->contentTop());
        if (canvas->isVisible()) content |= own.translated(cornerOf(*canvas));
    }
    const QFont font = titleFont(part.canvases[0]->font());
    const QFontMetrics metrics(font);
    const QRectF room = part.view->geometry().adjusted(4, 0, -4, 0);
    const QString text = metrics.elidedText(reword(TextKind::Title, part.title), Qt::ElideMiddle,
                                            static_cast<int>(room.width()));
    const double width = metrics.horizontalAdvance(text);
    const double left =
        std::max(std::min(content.center().x() - width / 2, room.right() - width), room.left());
    painter.setFont(font);
    painter.setPen(colours().text);
    painter.drawText(QPointF(left, content.top() - metrics.descent() - 4), text);
}

std::vector<FigureLayer> Figure::layers() {
    std::vector<FigureLayer> made;
    const auto add = [&](QPointF corner, const std::optional<QRectF>& clip,
                         const std::function<void(QPainter&)>& paint) {
        const auto onPaper = [=](QPainter& painter) {
            const PaperColours paper;
            painter.translate(corner);
            paint(painter);
        };
        made.push_back({onPaper, clip});
    };
    for (const Part& part : parts_) {
        add({}, {}, [this, &part](QPainter& painter) { paintTitle(painter, part); });
        for (Canvas* canvas : part.canvases) {
            if (!canvas->isVisible()) continue;
            const QPointF corner = cornerOf(*canvas);
            add(corner, {}, [canvas](QPainter& painter) { canvas->paintFigureFrame(painter); });
            add(corner, canvas->area().translated(corner),
                [canvas](QPainter& painter) { canvas->paintFigureData(painter); });
        }
    }
    return made;
}

} // namespace h5prism::ui
