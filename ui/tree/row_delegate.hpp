#pragma once

class QTreeView;

namespace h5prism::ui {

/// For a narrow list: hides all columns but the first, and writes them small at the end of its row,
/// as many as the name leaves room for. The last column, if it has any text, goes first.
void showDetailsBesideNames(QTreeView& view);

} // namespace h5prism::ui
