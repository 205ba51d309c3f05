#pragma once

class QStyle;

namespace h5prism::ui {

/// Fusion's behaviour with flat controls in the theme's colours. A push button that is the default
/// is filled with the accent.
[[nodiscard]] QStyle* makeFlatStyle();

} // namespace h5prism::ui
