#pragma once

#include "ui/views/canvas/canvas.hpp"
#include "ui/views/feed.hpp"
#include "ui/views/probe.hpp"
#include "ui/views/scales.hpp"
#include "ui/views/view.hpp"

#include <deque>

class QComboBox;
class QToolButton;

namespace h5prism::ui {

class StatusLine;

/// What Image, Plot, Sums and Volume share: canvases that are kept up to date, rulers from the file's
/// dimension scales, a mark, and the exact value under the pointer.
class ArrayView : public View {
public:
    ArrayView(Session& session, ViewId id, Icon glyph);

    void stop() override;
    void follow(const ViewState& leader, Links links, bool roles) override;
    std::vector<Canvas*> stripForFigure() override;
    void echo(const Spot& spot) override;
    void goTo(const Coordinates& at) override;
    void zoom(int direction) override;
    /// The ranges of X, Y and Z, in a view that lets them be narrowed.
    [[nodiscard]] std::optional<Selection> region() const override;
    /// The values as text for a spreadsheet, or the picture if they are too many.
    void copy() override;
    /// Without the status line.
    [[nodiscard]] QImage picture() override;

protected:
    struct Order {
        Canvas* canvas;
        Layer layer;
        Exhibit exhibit;
        std::vector<PictureQuery> queries;
    };
    using OnPictures = std::function<void(std::vector<Order>& orders, const Pictures& reply, bool finished)>;

    /// Sets controls, rulers and titles from the state.
    virtual void configure() = 0;
    /// Asks its feeds for what is to be shown now. Follows every change and every finished reply.
    virtual void ask() = 0;
    /// The user marked an element on this canvas.
    virtual void marked(ViewState& /*state*/, const Canvas& /*canvas*/) const {}
    /// The canvases are about to show other axes.
    virtual void forget();
    void refresh(bool axesChanged) final;

    /// Puts the status line under `content`.
    void setCanvases(QWidget* content, std::vector<Canvas*> canvases, const QString& hint);
    /// What the status line says while the pointer is on no value.
    void setHint(const QString& hint) { hint_ = hint; }
    [[nodiscard]] StatusLine& status() const { return *status_; }
    /// A feed that must be idle for the view to count as drawn.
    [[nodiscard]] Feed& addFeed();
    /// A button that shows and changes the switch that `field` picks from a state.
    QToolButton* addToggle(const QString& text, const QString& name,
                           const std::function<bool&(ViewState&)>& field);
    void addFitButton();
    /// The choice between "mean |x|" and "|mean|", which appears where it matters.
    void addOrderBox();
    /// "mean |x|", or empty for the values themselves.
    [[nodiscard]] QString formulaOf(const Cut& cut) const;
    /// "along time 0:12, level", or empty if the cut reduces no axis.
    [[nodiscard]] QString reducedAxesOf(const Cut& cut) const;
    /// Shows the state again, as when something that it needs has arrived.
    void reconfigure();

    [[nodiscard]] static Order order(Canvas* canvas, Layer layer, const Cut& cut, const QString& name = {});
    /// The pictures go to their canvases once `onPictures` has seen, and perhaps taken, them.
    void send(Feed& feed, const std::vector<Order>& orders, bool remember = true,
              const OnPictures& onPictures = {});
    /// Shows a reply's first hole in the status line, or if it has none `plain` and its notes.
    void remark(const std::vector<Order>& orders, const Pictures& reply, const QString& plain = {});
    /// Warns in the status line of values that cannot be read, and tells the session.
    void remarkOnHole(const Hole& hole);
    /// Shows `plain` and then the notes in the status line.
    void remarkOnNotes(const std::vector<std::string>& notes, const QString& plain = {});

    /// The axes that have more than one element. If they are fewer than `least`, the last of the other axes
    /// are added.
    [[nodiscard]] static Axes longAxes(const Subject& subject, std::size_t least = 0);
    [[nodiscard]] Ruler axisRuler(std::size_t axis) const;
    [[nodiscard]] Ruler valueRuler(const Cut& cut) const;
    [[nodiscard]] const Scales& scales() const { return scales_; }
    /// The view does not count as drawn while these are loading.
    [[nodiscard]] Scales& addScales();

    [[nodiscard]] bool hasRegion() const;
    void narrowTo(const Region& region);
    void clearRegion();

    /// Marks the middle of each of these axes that has no mark yet.
    void ensureMark(const Axes& axes);
    void askSoon();

private:
    void watch(Canvas* canvas);
    void showState();
    void showOrder();
    void settle(const protocol::Failure& failure);
    void dropFeeds();
    [[nodiscard]] Canvas* firstInSight() const;
    void showReadout();
    void showReading(const Reading& reading, const Canvas& canvas);

    std::vector<Canvas*> canvases_;
    QWidget* content_ = nullptr;
    StatusLine* status_;
    QComboBox* orderBox_ = nullptr;
    QString hint_;
    std::deque<Feed> feeds_;
    std::deque<Scales> allScales_;
    Scales& scales_ = addScales();
    Feed hoverFeed_;
    Feed& clickFeed_;
    Ticket copying_;
    QTimer soon_;
    bool active_ = false;
    std::shared_ptr<const protocol::Description> described_;
    std::vector<std::pair<QToolButton*, std::function<bool&(ViewState&)>>> toggles_;
    Canvas* markedOn_ = nullptr; ///< Null until the user sets the mark.
    Spot echo_;
};

} // namespace h5prism::ui
