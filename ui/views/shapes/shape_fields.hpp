#pragma once

#include "engine/core/records/shape_query.hpp"

#include <QWidget>

#include <functional>

class QBoxLayout;
class QDoubleSpinBox;
class QLabel;

namespace h5prism::ui {

/// The numbers of a shape, as fields to type in or to step with the arrow keys.
class ShapeFields {
public:
    /// Adds its widgets to `row`, whose widget owns them.
    ShapeFields(QBoxLayout& row, std::function<void(const ImageShape&)> onEdited);

    void show(const ImageShape& shape, const ImageSpacings& spacings, const QString& distanceUnit);

private:
    struct Group {
        QWidget* widget;
        QLabel* caption;
        std::vector<QDoubleSpinBox*> fields;
    };

    [[nodiscard]] Group addGroup(QBoxLayout& row, const QString& name, std::size_t count);
    void readFields();

    std::function<void(const ImageShape&)> onEdited_;
    ImageShape shape_;
    ImageSpacings spacings_;
    Group from_;
    Group to_;
    Group radius_;
    Group width_;
};

} // namespace h5prism::ui
