#pragma once

#include "ui/views/feed.hpp"
#include "ui/views/shapes/shape_curve.hpp"
#include "ui/views/shapes/shape_fields.hpp"
#include "ui/views/shapes/shape_overlay.hpp"
#include "ui/views/view.hpp"

class QComboBox;
class QToolButton;

namespace h5prism::ui {

class StatusLine;

/// Measures along a line, around a point or within a region of an image. This widget has the shape's numbers
/// and statistics, and takes no room without a shape. The view places it, the curve and the list of tools.
class ImageTools : public QWidget {
public:
    /// Gives the ruler of one of the source's axes.
    using RulerOf = std::function<Ruler(std::size_t axis)>;

    ImageTools(Session& session, View& view, Canvas& image, Feed& curveFeed, Feed& statisticsFeed);

    [[nodiscard]] QComboBox* toolList() const { return tool_; }
    [[nodiscard]] ShapeCurve* curve() const { return curve_; }
    /// Makes clicks and keys on a region's curve choose the slice. Call it once the view watches the curve.
    void takeOverCurve();
    /// The height that the image shares with the tools. If it is low, a region's curve and numbers fold away.
    void setRoom(int height);

    /// Shows the view's state.
    void configure(const RulerOf& rulerOf, const Ruler& values);
    void ask();
    void forget();

private:
    /// The axes that a region's curve can run along.
    [[nodiscard]] Axes stackAxes() const;
    /// The axis that a region's curve runs along now. Empty unless the shape is a region.
    [[nodiscard]] std::optional<std::size_t> stackAxis() const;
    /// With `alongStack` the query covers all slices along that axis, and otherwise the one that is shown.
    [[nodiscard]] ShapeQuery query(bool alongStack) const;
    [[nodiscard]] QString titleOf(const ImageShape& shape) const;

    void setShape(const std::optional<ImageShape>& shape);
    void chooseTool();
    void showWhatFits();
    void showStackAxes(const RulerOf& rulerOf);
    void showCurve(const ShapeQuery& asked, ShapeValues reply);
    void showStatistics(const ShapeValues& reply);
    [[nodiscard]] protocol::ExportShapeRequest exportRequest() const;
    void copyTable();
    void exportTable();

    Session& session_;
    View& view_;
    Canvas& image_;
    Feed& curveFeed_;
    Feed& statisticsFeed_;
    ShapeOverlay overlay_;
    ShapeCurve* curve_ = new ShapeCurve;
    QWidget* controls_ = new QWidget;
    QWidget* numbers_ = new QWidget;
    QToolButton* more_;
    std::optional<ShapeFields> fields_;
    QComboBox* tool_;
    QComboBox* against_;
    StatusLine* line_;
    Ticket copying_;
    bool isCramped_ = false;

    std::optional<ImageShape> shape_; ///< Empty too where the image has colour channels.
    ImageSpacings spacings_;
    QString distanceUnit_; ///< It is "elements" unless both axes have coordinates in one unit.
    QString valueUnit_;
};

} // namespace h5prism::ui
