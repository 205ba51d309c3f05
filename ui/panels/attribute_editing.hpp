#pragma once

namespace h5prism::ui {

class ListView;
class Session;

/// Adds the actions that edit attributes to a list that has a row for each attribute of the subject.
void addAttributeEditing(Session& session, ListView& list);

} // namespace h5prism::ui
