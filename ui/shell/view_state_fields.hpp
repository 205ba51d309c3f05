#pragma once

// How a source and a view's state stand in a state file. docs/state.md lists the keys and words, which never
// change their meaning.

#include "ui/shell/json_fields.hpp"
#include "ui/views/view_state.hpp"

namespace h5prism::ui {

/// Only the file and the path are kept. Permission to read external storage is neither saved nor restored.
void describeSource(JsonFields& fields, Source& source);
/// The source and the extents are left out, because they come from the subject that is shown.
void describeViewState(JsonFields& fields, ViewState& state);

} // namespace h5prism::ui
