#pragma once

// How an entry of a listing appears, wherever it is listed.

#include "ui/theme/icons.hpp"

namespace h5prism {
struct Entry;
}

namespace h5prism::ui {

struct Subject;

[[nodiscard]] Icon iconOf(const Entry& entry);
/// "4×14", "scalar", "null", or a group's number of links.
[[nodiscard]] QString shapeOf(const Entry& entry, bool reversed);
/// A link's target, or why the entry does not open. Mostly empty.
[[nodiscard]] QString remarkOn(const Entry& entry);
/// The entry that a listing would give for it.
[[nodiscard]] Entry entryOf(const Subject& subject);

} // namespace h5prism::ui
