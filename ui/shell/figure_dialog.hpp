#pragma once

namespace h5prism::ui {

class Panes;
class Session;
struct FigureSettings;

/// Opens a preview of the panes as a figure, with its size and its texts to edit. `settings` follow the
/// edits. At least one pane must pass `canMakeFigure`.
void showFigureDialog(Session& session, Panes& panes, FigureSettings& settings);

} // namespace h5prism::ui
