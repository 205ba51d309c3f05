#pragma once

#include "ui/views/canvas/figure_look.hpp"
#include "ui/views/canvas/legend.hpp"
#include "ui/views/canvas/tools.hpp"
#include "ui/views/canvas/viewport.hpp"

#include <QImage>
#include <QWidget>

#include <functional>

namespace h5prism::ui {

/// Overview is a picture of all the values. Detail is a sharper picture of the part that is in sight.
enum class Layer { Overview, Detail };

/// A cut, as the engine drew it.
struct Exhibit {
    QString name;
    Cut cut;
    std::vector<Picture> pictures{};
    bool holdsErrors = false; ///< The uncertainties of the exhibit before it.
};

/// What the pointer is on: elements of a cut, and which of them the screen shows.
struct Lead {
    const Exhibit* exhibit = nullptr;
    const Picture* picture = nullptr; ///< Null if no picture has these elements.
    Box box;
    std::optional<double> shown{}; ///< Without it, all of `box` is meant.
    /// What the pixel shows, if that is none of its elements: "mean of 4 x 4: 0.25".
    QString remark{};
    long double origin = 0; ///< What `shown` counts from.
};

/// A plot area with two rulers, a legend, a crosshair, a mark and a region. Subclasses draw the data, and the
/// tools turn gestures into the calls below.
class Canvas : public QWidget, public Viewport {
public:
    Canvas();

    /// Forgets the zoom if it no longer means the same.
    void setRuler(Side side, Ruler ruler);
    void setTitle(const QString& title, const QString& remark = {});
    [[nodiscard]] QString title() const { return title_ + (remark_.isEmpty() ? "" : " " + remark_); }
    /// Makes a unit as long on both rulers, or `aspect` times as long on Y.
    void setSquare(bool square, double aspect = 1);
    /// Without its rulers, the area takes their room.
    void setRulersShown(bool shown);
    /// It may be null, and must otherwise outlive the canvas's last event.
    void setOverlay(Overlay* overlay) { overlay_ = overlay; }
    [[nodiscard]] Overlay* overlay() const { return overlay_; }

    /// What to ask the engine for; nothing if the layer is not needed.
    [[nodiscard]] virtual std::vector<PictureQuery> queries(const Cut& cut, Layer layer) const = 0;
    virtual void exhibit(Layer layer, std::vector<Exhibit> exhibits) = 0;
    [[nodiscard]] virtual std::optional<Lead> leadAt(QPointF pixel) const = 0;
    /// The lead to exactly this element, even if its pixel covers many.
    [[nodiscard]] std::optional<Lead> leadTo(const Spot& spot) const;
    /// The text for the status line at a pixel that has no lead.
    [[nodiscard]] virtual QString describe(QPointF /*pixel*/) const { return {}; }
    /// Forgets the data, the zoom and all marks.
    void clear();

    [[nodiscard]] const Viewport& viewport() const { return *this; }
    /// Where the pointer is, if it is on the data.
    [[nodiscard]] std::optional<QPointF> pointer() const { return pointer_; }

    /// Calls neither `onZoomed` nor `onViewChanged`.
    void setZoom(const Zoom& zoom);
    /// Zooms as the user asked, and calls `onZoomed` and `onViewChanged`.
    void changeZoom(const Zoom& zoom);
    /// In for 1, out for -1, to fit for 0.
    void zoom(int direction);
    /// Zooms in until single elements around a spot can be told apart.
    void reveal(const Spot& spot);
    void setCrosshair(const Spot& spot);
    [[nodiscard]] const Spot& mark() const { return mark_; }
    void setMark(const Spot& spot);
    [[nodiscard]] const Region& region() const { return region_; }
    void setRegion(const Region& region);

    /// A ring shows that the keyboard brought the focus here.
    [[nodiscard]] bool hasFocusRing() const { return focusRing_; }
    void setFocusRing(bool shown);

    /// How many pixels of the screen, or of the figure, there are to one pixel of the widget.
    [[nodiscard]] double density() const { return figure_ ? figure_->density : devicePixelRatioF(); }
    /// Makes this a canvas of a figure. Call it again when the texts have changed.
    void setFigureLook(FigureLook look);
    /// Between them, these paint all but the mark and the crosshair. The caller clips the data to the area.
    void paintFigureFrame(QPainter& painter);
    void paintFigureData(QPainter& painter);
    /// Where the heading starts, or else the area.
    [[nodiscard]] double contentTop() const { return area().top() - legend_.size().height() - 4; }

    /// The size or the zoom changed, so other queries are needed.
    std::function<void()> onViewChanged = [] {};
    /// The user changed the zoom; `onViewChanged` follows.
    std::function<void()> onZoomed = [] {};
    /// The pointer moved or left.
    std::function<void()> onHover = [] {};
    std::function<void(QPointF pixel)> onClick = [](QPointF) {};
    /// An arrow key moved the mark.
    std::function<void(const Spot&)> onStep = [](const Spot&) {};
    /// If set, dragging draws or moves a region.
    std::function<void(const Region&)> onRegion;

protected:
    using Key = LegendKey;

    /// Draws what lies in the area. The result is kept until `redraw` or a change of view.
    virtual void paintData(QPainter& painter) = 0;
    /// Draws in the room that `trim` asks for.
    virtual void paintTrim(QPainter& /*painter*/) {}
    [[nodiscard]] virtual QMarginsF trim() const { return {}; }
    [[nodiscard]] virtual std::vector<Key> keys() const { return {}; }
    [[nodiscard]] virtual bool hasGrid() const { return true; }

    [[nodiscard]] bool isInFigure() const { return figure_.has_value(); }
    /// `text`, unless a figure has another for it.
    [[nodiscard]] QString worded(TextKind kind, const QString& text) const;
    void redraw();
    /// The positions that fit, for a ruler of values.
    void setLimits(Side side, Interval limits);
    [[nodiscard]] static QBrush holeBrush();
    void paintHoles(QPainter& painter, const Exhibit& exhibit) const;
    /// Ticks that have room along `length` pixels.
    [[nodiscard]] std::vector<Tick> ticksOf(const Ruler& ruler, Interval visible, double length,
                                            Side side) const;

    void paintTicksBelow(QPainter& painter, const Ruler& ruler, Interval visible, QRectF above) const;
    [[nodiscard]] double lineHeight() const { return fontMetrics().height(); }

    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    struct Drag {
        std::shared_ptr<DragTool> tool;
        QPointF from;
        bool moved = false;
    };

    void arrange();
    void changeView();
    void hover(std::optional<QPointF> pixel);

    [[nodiscard]] QString rulerTitle(Side side) const;
    [[nodiscard]] Legend makeLegend() const;

    void paintScene(QPainter& painter);
    void paintGrid(QPainter& painter) const;
    void paintSurround(QPainter& painter);
    void paintRegion(QPainter& painter) const;
    void paintRulers(QPainter& painter) const;
    void paintOverlay(QPainter& painter) const;
    void paintCross(QPainter& painter, const Spot& spot, const QColor& colour, double arm) const;

    /// These two only grow, so that the area does not jitter.
    double labelWidth_ = 0;
    double headingHeight_ = 0;
    Legend legend_;
    QString title_;
    QString remark_;
    Spot crosshair_;
    Spot mark_;
    Region region_;
    std::optional<QPointF> pointer_;
    std::optional<Drag> drag_;
    std::optional<FigureLook> figure_;
    QImage scene_;
    Overlay* overlay_ = nullptr;
    bool rulersShown_ = true;
    bool stale_ = true;
    bool focusRing_ = false;
};

} // namespace h5prism::ui
