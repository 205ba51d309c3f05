#pragma once

#include "ui/shell/panes.hpp"

class QLineEdit;
class QTabBar;

namespace h5prism::ui {

/// The middle of the window: the panes, under a tab for each view that fits the active one's subject.
class ViewArea : public QWidget {
public:
    ViewArea(Session& session, TreeModel& tree, OpenFiles& files);

    [[nodiscard]] Panes& panes() const { return *panes_; }
    /// To the right of the tabs; enabled while a dataset is shown.
    void addTool(QWidget* tool);
    /// Puts the cursor in the field that takes an element's index.
    void askForElement();

    // These are of the active pane.
    void prefer(std::optional<ViewId> view) { panes_->active().prefer(view); }
    [[nodiscard]] bool offers(ViewId view) const { return panes_->active().offers(view); }
    [[nodiscard]] View* current() const { return panes_->active().current(); }
    [[nodiscard]] const protocol::Failure& failure() const { return panes_->active().failure(); }

private:
    void showTabs();
    void goToTypedElement();

    Session& session_;
    QTabBar* tabs_;
    QWidget* tools_;
    QLineEdit* element_;
    Panes* panes_;
    std::vector<ViewId> tabbed_;
};

} // namespace h5prism::ui
