#pragma once

#include "ui/views/volume/stage.hpp"

#include <QPainter>

namespace h5prism::ui {

/// Draws the box around a volume, with a ruler along each side.
class Cage {
public:
    /// The stage and the viewport must outlive it.
    Cage(const Stage& stage, Orbit orbit, const Viewport& viewport)
        : stage_(stage), bearings_(orbit), viewport_(viewport) {}

    /// The walls that lie behind the volume.
    void paintWalls(QPainter& painter) const;
    /// The edges that lie in front of it.
    void paintNearEdges(QPainter& painter) const;
    /// `titles` are those of X, Y and Z.
    void paintRulers(QPainter& painter, const std::array<QString, 3>& titles) const;
    /// Three short lines through an element, if the crop has it.
    void paintMark(QPainter& painter, const Spot& spot) const;

private:
    /// One of the four edges along a side.
    struct Edge {
        std::size_t side;
        Vector3 middle;
        /// How many of the two faces that meet in it look towards the eye. With 1 it is on the outline.
        int nearFaces;
    };

    [[nodiscard]] QPointF pixelOf(const Vector3& point) const;
    [[nodiscard]] QPointF pixelOn(const Edge& edge, double place) const;
    [[nodiscard]] QLineF lineOf(const Edge& edge) const;
    [[nodiscard]] std::array<Edge, 4> edgesAlong(std::size_t side) const;
    /// Its labels keep clear of those that are `taken`, and join them.
    void paintRuler(QPainter& painter, const Edge& edge, const QString& title,
                    std::vector<QRectF>& taken) const;

    const Stage& stage_;
    Bearings bearings_;
    const Viewport& viewport_;
};

} // namespace h5prism::ui
