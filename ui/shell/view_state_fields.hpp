#pragma once

// How a source and a view's state stand in a state file. docs/state.md lists the keys and words, which never
// change their meaning.

#include "ui/shell/json_fields.hpp"
#include "ui/views/view_state.hpp"

namespace h5prism::ui {

/// The file and the path only. Leave to read external storage is neither saved nor read.
void describeSource(JsonFields& fields, Source& source);
/// Without its source and extents, which come from the subject that it is shown on.
void describeViewState(JsonFields& fields, ViewState& state);

} // namespace h5prism::ui
