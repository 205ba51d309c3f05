#pragma once

#include "ui/shell/workspace.hpp"
#include "ui/views/view.hpp"

namespace h5prism::ui {

class Pane;
class Panes;

/// Whether the pane shows a picture or a plot of its present place. While the next place is being read, the
/// view on the screen is still that of the place before, and does not count.
[[nodiscard]] bool canMakeFigure(const Pane& pane);

/// Part of a figure, in the figure's units.
struct FigureLayer {
    std::function<void(QPainter&)> paint;
    /// Whoever paints it must keep it within this.
    std::optional<QRectF> clip{};
};

/// The pictures and plots of the panes, drawn again for paper. It has views of its own, off the screen, which
/// fetch values for the figure's size and resolution. Its units are their pixels.
class Figure : public QObject {
public:
    /// Takes the panes as they are now. Throws InvalidArgument if none has a picture or a plot.
    Figure(Session& session, const Panes& panes, const FigureSettings& settings);

    [[nodiscard]] const FigureSettings& settings() const { return settings_; }
    /// Applies every setting but `activePaneOnly`. To change that, make a new figure.
    void setSettings(const FigureSettings& settings);
    /// Replaces the text that has this kind and this automatic wording.
    void relabel(const Relabel& label);
    /// All values have come, or there is a problem.
    [[nodiscard]] bool isDrawn() const;
    /// Throws what keeps a drawn figure from being painted.
    void check() const;

    /// Every text that can be edited, as it now reads.
    [[nodiscard]] std::vector<Relabel> texts();
    [[nodiscard]] QSizeF size() const;
    [[nodiscard]] double unitsPerInch() const;
    /// In the order of painting, on white.
    [[nodiscard]] std::vector<FigureLayer> layers();

    std::function<void()> onDrawn = [] {};

private:
    struct Part {
        View* view;
        std::vector<Canvas*> canvases;
        QString title;
        bool sharesRange;
    };

    [[nodiscard]] bool hasTooManyPixels() const;
    [[nodiscard]] QString reword(TextKind kind, const QString& automatic);
    [[nodiscard]] QPointF cornerOf(const Canvas& canvas) const;
    void paintTitle(QPainter& painter, const Part& part);
    void announceSoon();

    FigureSettings settings_;
    Arrangement arrangement_;
    /// Where `reword` notes each text, while they are being listed.
    std::vector<Relabel>* listing_ = nullptr;
    std::vector<Part> parts_;
    QTimer soon_;
    QWidget stage_;
};

} // namespace h5prism::ui
