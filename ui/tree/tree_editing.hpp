#pragma once

namespace h5prism::ui {

class ListView;
class Session;
class TreeModel;

/// Lets objects be dropped on the tree's groups, and renamed and deleted by key.
void addTreeEditing(Session& session, const TreeModel& model, ListView& tree);

} // namespace h5prism::ui
