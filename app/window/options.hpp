#pragma once

#include "engine/core/device_id.hpp"
#include "ui/panels/panels.hpp"
#include "ui/shell/figure_settings.hpp"
#include "ui/theme/theme.hpp"
#include "ui/views/view_state.hpp"

namespace h5prism::window {

/// What is left out comes from the state that is opened, or is the default.
struct FigureOptions {
    std::string file;
    std::optional<QSizeF> millimetres;
    std::optional<QSizeF> pixels;
    std::optional<double> resolution;
    std::optional<double> textSize;
    /// Each replaces the figure's first text of that kind.
    std::map<ui::TextKind, QString> texts;

    /// Throws InvalidArgument if the size is out of range.
    [[nodiscard]] ui::FigureSettings appliedTo(ui::FigureSettings settings) const;
};

struct Options {
    std::vector<Source> sources;
    std::optional<ui::ViewId> view;
    std::optional<ui::Panel> panel;
    std::optional<ui::Operation> operation;
    bool demo = false;
    bool empty = false;
    bool connects = false;
    DeviceChoice device;
    std::optional<ui::Theme> theme;
    QSize size;
    QString screenshot;
    FigureOptions figure;
    std::string onlyPrint;

    [[nodiscard]] bool isInteractive() const { return screenshot.isEmpty() && figure.file.empty(); }
};

/// Throws InvalidArgument.
[[nodiscard]] Options parseOptions(int argc, char** argv);

} // namespace h5prism::window
