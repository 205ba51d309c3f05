#pragma once

#include "ui/session/session.hpp"

#include <QWidget>

class QLineEdit;
class QStackedLayout;

namespace h5prism::ui {

class ListView;
class SearchResults;
class TreeModel;

/// The search box, and under it the tree or what was found.
class TreePanel : public QWidget {
public:
    /// `showMenu` gets a point on the screen, once the row there has been opened.
    TreePanel(Session& session, TreeModel& model, std::function<void(const QPoint&)> showMenu);

    void startSearch();
    /// From top to bottom.
    [[nodiscard]] std::vector<Source> selectedSources() const;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void open(const QModelIndex& index);
    void reveal();

    Session& session_;
    TreeModel& model_;
    QLineEdit* search_;
    ListView* tree_;
    SearchResults* found_;
    QStackedLayout* pages_;
    std::optional<Source> revealed_;
    bool revealing_ = false;
};

} // namespace h5prism::ui
