#pragma once

#include <QIcon>

class QPainter;

namespace h5prism::ui {

enum class Icon {
    // Objects.
    File,
    Group,
    Results,
    Scalar,
    Text,
    Field,
    Type,
    Link,
    Expression,
    // Views, which also stand for datasets that open in them.
    Table,
    Struct,
    Plot,
    Image,
    Volume,
    Sums,
    // Operations and panels.
    Sum,
    Convert,
    Contract,
    Compare,
    Statistics,
    Device,
    Terminal,
    // Commands.
    Open,
    Save,
    Export,
    Copy,
    Camera,
    Search,
    Reload,
    Back,
    Forward,
    Play,
    Pause,
    Add,
    Remove,
    Close,
    Fit,
    Target,
    Region,
    Keyboard,
    Split,
    // Marks.
    Check,
    Dot,
    Info,
    Warning,
    Lock,
    Up,
    Down,
    Right,
};

/// Line art that takes the theme's colours whenever it is painted, and is sharp at any scale.
[[nodiscard]] QIcon icon(Icon which);
void paintIcon(QPainter& painter, Icon which, const QRectF& rect, const QColor& colour);

/// The application's own icon.
[[nodiscard]] QIcon logo();

} // namespace h5prism::ui
