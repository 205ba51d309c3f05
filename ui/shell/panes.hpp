#pragma once

#include "ui/shell/pane.hpp"
#include "ui/shell/pane_links.hpp"

namespace h5prism::ui {

class PaneBoard;

/// One to four panes. The active one has the session's subject, takes what is opened, and leads where panes
/// are linked. Several panes share one place for the tool bar and the rows of the active one.
class Panes : public QWidget {
    Q_OBJECT

public:
    Panes(Session& session, TreeModel& tree, OpenFiles& files);
    ~Panes() override;

    [[nodiscard]] const PaneList& all() const { return panes_; }
    [[nodiscard]] Pane& active() const { return *active_; }
    [[nodiscard]] bool isSplit() const { return panes_.size() > 1; }
    [[nodiscard]] bool isDrawn() const;
    void activate(Pane& pane);
    /// Activates the next pane for 1, or the previous one for -1, and gives it the keyboard focus.
    void activateNeighbour(int step);

    /// Adds a pane that shows the same as the active one, and makes it the active one.
    void split();
    void closePane(Pane& pane);
    /// Closes the panes that show something of this file, but for the last.
    void forget(const std::string& file);
    /// Replaces the panes by the two arrays and their difference, all linked.
    void compare(const Subject& data, const Subject& reference);

    [[nodiscard]] Links links() const { return links_; }
    void toggleLink(bool Links::* link);
    [[nodiscard]] Arrangement arrangement() const { return arrangement_; }
    void setArrangement(Arrangement arrangement);
    [[nodiscard]] bool isCarrying() const { return carrying_; }
    void setCarrying(bool carrying);

    /// Replaces the panes. This only reads.
    void restore(const Workspace& workspace);

signals:
    /// The active pane is another, or is at another place.
    void moved();
    /// The active pane's place is about to be read.
    void reading();
    /// The active pane has another view, or none.
    void viewChanged();
    /// The number of panes, or what links them.
    void linksChanged();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    [[nodiscard]] Pane::Listener listener();
    Pane& addPane();
    void removePane(Pane& pane);
    void keepPanes(std::size_t count);
    void layOut();
    void placeControls();
    void publish();
    void shareColours();

    Session& session_;
    TreeModel& tree_;
    OpenFiles& files_;
    PaneList panes_;
    Pane* active_ = nullptr;
    PaneBoard* board_;
    QStackedLayout* toolBars_;
    QStackedLayout* rows_;
    /// The views whose controls are in `toolBars_` and `rows_`, in the order of their pages. Page 0 is empty.
    std::vector<View*> lenders_;
    Links links_;
    Arrangement arrangement_ = Arrangement::Automatic;
    bool carrying_ = false;
};

} // namespace h5prism::ui
