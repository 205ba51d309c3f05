#pragma once

#include "ui/shell/navigator.hpp"
#include "ui/views/state_memory.hpp"
#include "ui/views/view.hpp"

#include <map>

class QStackedLayout;

namespace h5prism::ui {

class PaneHeader;

/// Shows one object in one of the views that suit it, or else a notice that says why it cannot.
class Pane : public QWidget {
public:
    struct Listener {
        /// Comes before a view shows the subject.
        std::function<void(Pane&)> onSubject;
        /// The pane now shows another view, or none. `joins` says that the view must catch up with the linked
        /// panes. That is so if it has opened new values in a default state, or has missed a linked change
        /// while it was loading.
        std::function<void(Pane&, bool joins)> onView;
        /// The view is drawn, or has another region.
        std::function<void(Pane&)> onShown;
        std::function<void(Pane&, const ViewState& before)> onChanged;
        std::function<void(Pane&, const Spot&)> onPointed;
        std::function<void(Pane&, const Source&)> onDropped;
        std::function<void(Pane&)> onClose;
    };
    /// Whether the old view stays for a moment, so that a quick answer makes no flicker.
    enum class Patience { Some, None };
    /// What linked panes may have changed while this one waited to show a wanted state.
    enum class Missed { Nothing, Positions, RolesToo };

    Pane(Session& session, TreeModel& tree, OpenFiles& files, Listener listener);

    [[nodiscard]] Navigator& navigator() { return navigator_; }
    /// Null while there is none.
    [[nodiscard]] const Subject* subject() const { return subject_ ? &*subject_ : nullptr; }
    [[nodiscard]] bool showsDifference() const { return navigator_.place() && navigator_.place()->minus; }
    /// "run.h5::/x [7, :, :]".
    [[nodiscard]] QString title() const;
    /// A pane shows its header only if there are other panes. The header highlights the active one.
    void setCompany(bool hasCompany, bool isActive);

    /// Null while a notice is shown.
    [[nodiscard]] View* current() const { return current_; }
    [[nodiscard]] const std::vector<View*>& offered() const { return offered_; }
    [[nodiscard]] bool offers(ViewId view) const { return find(view) != nullptr; }
    /// Switches to that view, if it fits the subject.
    void choose(ViewId view);
    /// The most telling view of a subject that has values.
    [[nodiscard]] ViewId bestFor(const Subject& subject);
    /// Opens the next dataset in this view, if it fits.
    void prefer(std::optional<ViewId> view) { preferred_ = view; }
    /// Opens this one source in `view` if that fits, and has `look` edit the view's first state.
    void suggest(const Source& source, std::optional<ViewId> view, StateEdit look);
    /// Opens the next subject in this view and state, as far as they fit.
    void want(std::optional<ViewState> state);
    /// Notes that the active pane has changed from the state `before`, in case this pane is still loading.
    void noteLead(const ViewState& before);
    [[nodiscard]] Missed missed() const { return missed_; }
    /// The state that is wanted, or else that of the view of the present place.
    [[nodiscard]] std::optional<ViewState> viewState() const;
    /// While this is on, a dataset of the same shape opens in the view and state of the one before.
    void setCarrying(bool carrying) { carrying_ = carrying; }

    /// Something is being looked up. A notice says so.
    void expect(const QString& what, Patience patience = Patience::Some);
    void showSubject(std::optional<Subject> subject);
    void showFailure(const protocol::Failure& failure, const Source& source);

    [[nodiscard]] bool isDrawn() const { return !expecting_ && (!current_ || current_->isDrawn()); }
    [[nodiscard]] const protocol::Failure& failure() const {
        return current_ ? current_->failure() : failure_;
    }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    struct Suggestion {
        std::string path;
        std::optional<ViewId> view;
        StateEdit look;
    };

    void makeViews();
    [[nodiscard]] View* mostTelling(const Subject& subject);
    void showNotice();
    void switchTo(View* view);
    void showTitle();
    [[nodiscard]] View* find(std::optional<ViewId> view) const;
    [[nodiscard]] bool carriesTo(const Subject& subject) const;

    Session& session_;
    TreeModel& tree_;
    Listener listener_;
    Navigator navigator_;
    PaneHeader* header_;
    QStackedLayout* pages_;
    Notice* notice_;
    std::optional<Subject> subject_;
    std::vector<View*> views_;
    std::vector<View*> offered_;
    View* current_ = nullptr;
    View* best_ = nullptr;
    /// The view that the user took in place of the most telling one.
    std::map<View*, View*> habits_;
    std::optional<ViewId> preferred_;
    std::optional<Suggestion> suggestion_;
    std::optional<ViewState> wanted_;
    Missed missed_ = Missed::Nothing;
    StateMemory memory_;
    View* latest_ = nullptr; ///< The last one to show values, even if a group was selected since.
    bool carrying_ = false;
    bool presenting_ = false;
    protocol::Failure failure_;
    bool expecting_ = false;
    QString expected_;
    QTimer patience_;
};

} // namespace h5prism::ui
