#pragma once

#include "ui/session/session.hpp"
#include "ui/theme/icons.hpp"
#include "ui/views/dimension_rows.hpp"
#include "ui/views/links.hpp"

#include <QWidget>

class QBoxLayout;
class QStackedLayout;

namespace h5prism::ui {

class Canvas;
class Notice;

/// One way of looking at an object: a tool bar, the content, and the dimension rows.
///
/// All that the user chose is in `state()`. Controls call `change`, and `refresh` sets them from the state.
/// A view asks the engine in `refresh` and keeps the tickets. It answers each refresh with `showContent`
/// and, once that is painted, `markDrawn`; or else with `showFailure` or `showEmpty`.
class View : public QWidget {
    Q_OBJECT

public:
    View(Session& session, ViewId id, Icon glyph);

    [[nodiscard]] ViewId id() const { return state_.view; }
    [[nodiscard]] QString name() const { return viewName(id()); }
    [[nodiscard]] Icon glyph() const { return glyph_; }

    /// 0 if this view cannot show the subject. The highest opens first: Table gives 10 (60 to a few numbers),
    /// Struct 5 (70 to a lone struct). Datasets without elements never reach a view.
    [[nodiscard]] virtual int fit(const Subject& subject) const = 0;

    /// Shows a subject that fits, in the `wanted` state as far as that applies to it. Without one, the
    /// subject shown before keeps its state, as on a reload or the raw switch, and any other starts afresh.
    /// False if a state was wanted that does not apply.
    bool present(const Subject& subject, const std::optional<ViewState>& wanted = {});
    [[nodiscard]] const ViewState& state() const { return state_; }
    /// Edits the state, keeps its positions within the array, and shows it.
    void change(const StateEdit& edit);
    /// Takes over what is linked from another view. This does not call `onChanged`.
    virtual void follow(const ViewState& leader, Links links, bool roles);
    /// Shows the element that the pointer is on in a linked view, or none if `spot` is empty.
    virtual void echo(const Spot& /*spot*/) {}
    /// The images whose range of colours can be linked.
    [[nodiscard]] virtual std::vector<ImageCanvas*> images() const { return {}; }
    /// It is valid only after `present` has been called.
    [[nodiscard]] const Subject& subject() const { return subject_; }
    /// "[7, :, :]"; empty where every axis is drawn whole.
    [[nodiscard]] QString sliceText() const;
    /// The view leaves the screen: drop the tickets. `present` comes before it is seen again.
    virtual void stop() = 0;

    /// Brings an element into sight and marks it. By default, moves the dimension rows there.
    virtual void goTo(const Coordinates& at);
    /// By default, the whole elements that the state selects, with X as the columns.
    [[nodiscard]] virtual Shown shown() const;
    /// The part of the subject that the user marked, if any. Emit `regionChanged` when it changes.
    [[nodiscard]] virtual std::optional<Selection> region() const { return {}; }
    /// For saving and copying. By default, the content as it is on the screen.
    [[nodiscard]] virtual QImage picture();
    /// Edit > Copy. By default, the picture.
    virtual void copy();
    /// View > Zoom: in for 1, out for -1, to fit for 0.
    virtual void zoom(int /*direction*/) {}

    [[nodiscard]] DimensionRows& dimensions() const { return *dimensions_; }
    [[nodiscard]] bool isDrawn() const { return drawn_; }
    /// The failure that stands in place of the content; Ok if there is none.
    [[nodiscard]] const protocol::Failure& failure() const { return failure_; }

    /// Moves the tool bar and the dimension rows to where several panes can share their room. They must be
    /// taken back before either the view or those places go.
    void lendControls(QStackedLayout& above, QStackedLayout& below);
    void takeControlsBack();
    /// Hides all but the canvases, and returns them. A view without any makes no figure.
    virtual std::vector<Canvas*> stripForFigure();

    /// The user changed the state.
    std::function<void(const ViewState& before)> onChanged = [](const ViewState&) {};
    /// The pointer is on this element, or with an empty spot has left.
    std::function<void(const Spot&)> onPointed = [](const Spot&) {};

signals:
    /// Everything asked for is on the screen.
    void drawn();
    void regionChanged();

protected:
    /// A new subject: drop the old values, and fill in its first state, in which all axes are indices so far.
    /// `state()` is still that of the subject before. `refresh` follows.
    virtual void start(ViewState& first) = 0;
    /// The roles that the dimension rows offer in the present state.
    [[nodiscard]] virtual RoleOffer offer() const { return {}; }
    /// Shows the state, and asks for its values. Follows `present` and `change`. `axesChanged` says that the
    /// subject is another, or that X, Y or Z went to another axis.
    virtual void refresh(bool axesChanged) = 0;
    /// For a choice that the view shows by itself, such as a zoom: edits the state, and no more.
    void record(const StateEdit& edit);

    [[nodiscard]] Session& session() const { return session_; }
    [[nodiscard]] EngineClient& engine() const { return session_.engine(); }

    /// A row above the content. It appears with the first call.
    [[nodiscard]] QBoxLayout& toolBar();
    void setContent(QWidget* content);

    /// Call when asking for more outside `refresh`, as on a zoom.
    void markWaiting();
    void markDrawn();
    void showContent();
    /// Offers to allow external storage where that is the cause. The log has the failure already.
    void showFailure(const protocol::Failure& failure);
    void showEmpty(const QString& title, const QString& hint = {});

private:
    void showState(bool axesChanged);

    Session& session_;
    ViewState state_;
    Icon glyph_;
    Subject subject_;
    protocol::Failure failure_;
    bool drawn_ = false;
    bool showing_ = false; ///< What a view records while it shows its state is no choice of the user's.
    /// These hold the tool bar and the rows, which show and hide themselves wherever they are.
    QWidget* above_ = new QWidget;
    QWidget* below_ = new QWidget;
    QWidget* toolBar_;
    QStackedLayout* pages_;
    Notice* notice_;
    QWidget* content_ = nullptr;
    DimensionRows* dimensions_;
};

} // namespace h5prism::ui
