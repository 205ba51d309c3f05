#pragma once

#include "engine/core/records/shape_query.hpp"
#include "ui/views/canvas/canvas.hpp"

namespace h5prism::ui {

/// Draws a shape over an image. A drag moves one of its handles or all of it, or else draws it anew.
class ShapeOverlay : public Overlay {
public:
    /// `onEdited` gets the new shape, or none if the user removed it.
    ShapeOverlay(Canvas& image, std::function<void(const std::optional<ImageShape>&)> onEdited);

    void show(const std::optional<ImageShape>& shape, ImageSpacings spacings);

    void paint(QPainter& painter, bool onPaper) const override;
    [[nodiscard]] std::unique_ptr<DragTool> dragFrom(QPointF pixel) override;
    bool takeKey(const QKeyEvent& event) override;

private:
    using Point = std::array<double, 2>;
    /// For X and for Y: whether the handle lies at the shape's second point.
    using Handle = std::array<bool, 2>;

    [[nodiscard]] QPointF pixelOf(const Point& indices) const;
    [[nodiscard]] QPointF pixelOf(Handle handle) const;
    /// The nearest element of the image.
    [[nodiscard]] Point elementAt(QPointF pixel) const;
    [[nodiscard]] std::vector<Handle> handles() const;
    /// The pixel at some distance along X and Y from a point, in the spacings' positions.
    [[nodiscard]] QPointF pixelBeside(const Point& indices, const Point& distance) const;
    /// A line's own course, or one that is parallel to it by so many elements.
    [[nodiscard]] QPolygonF courseOfLine(double aside) const;
    /// Around what is measured.
    [[nodiscard]] QPolygonF outline() const;
    [[nodiscard]] bool isOnShape(QPointF pixel) const;
    [[nodiscard]] ImageShape moved(ImageShape shape, const Point& from, const Point& to) const;

    Canvas& image_;
    std::function<void(const std::optional<ImageShape>&)> onEdited_;
    std::optional<ImageShape> shape_;
    ImageSpacings spacings_;
};

/// The circle with this centre and radius.
[[nodiscard]] ImageShape circleAround(const std::array<double, 2>& centre, double radius,
                                      const ImageSpacings& spacings);

} // namespace h5prism::ui
