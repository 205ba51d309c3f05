#pragma once

#include <QWidget>

#include <vector>

namespace h5prism::ui {

/// Lays out the projections and the line: in a row above it if they are largest so, or else in a square.
class SumsBoard : public QWidget {
public:
    void setPanels(std::vector<QWidget*> panels, QWidget* line);
    /// A low board leaves the line out, so that the projections can be seen, until it is asked for.
    void insistOnLine();
    /// For a figure, which has no mark for the line to belong to.
    void leaveLineOut() { lineLeftOut_ = true; }
    /// Only a hint, as a pane may be lower still.
    [[nodiscard]] QSize minimumSizeHint() const override { return {0, 160}; }

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { arrange(); }

private:
    void arrange();

    std::vector<QWidget*> panels_;
    QWidget* line_ = nullptr;
    bool lineWanted_ = false;
    bool lineLeftOut_ = false;
};

} // namespace h5prism::ui
