#pragma once

#include "engine/core/records/picture.hpp"
#include "ui/session/subject.hpp"

namespace h5prism::ui {

/// One picture, one set of curves or one table.
struct ShownCut {
    QString name;
    Cut cut;
    /// Of the two axes on the screen, the slower runs across it.
    bool transposed = false;

    bool operator==(const ShownCut&) const = default;
};

/// The values on the screen, whatever the zoom. A view draws these cuts, and export, copy and statistics
/// take the same ones.
struct Shown {
    /// The elements of the subject that the cuts are made from.
    Selection selection;
    /// One for an image or a table, one for each projection of Sums, and one for each dataset of a plot.
    std::vector<ShownCut> cuts;
    /// Set if the cuts are curves, which run along this axis of the subject.
    std::optional<std::size_t> curveAxis{};
    /// The values that curves or points are drawn against.
    std::optional<ShownCut> against{};
    /// Elements are shown as they are, be they complex, structs or text, so a cut's part does not apply.
    bool wholeElements = false;
    /// The field of a struct whose cells are selected. The view's region is then a part of this.
    std::optional<Subject> column{};
    /// For a histogram, whose bins start at `against`.
    std::optional<ShownCut> binEnds{};
    /// The sizes of the curves' error bars.
    std::vector<ShownCut> errors{};
    /// The rows of a filtered or sorted table. They take the subject's place: the selection, the cut, the
    /// column and the view's region are all of these.
    std::optional<Subject> rows{};

    bool operator==(const Shown&) const = default;
};

/// For exporting and copying.
[[nodiscard]] Drawing drawingOf(const Shown& shown);

} // namespace h5prism::ui
