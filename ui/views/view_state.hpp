#pragma once

// All that the user chose in a view, as plain data. Widgets show it and change it, and keep none of it.
// A new choice also needs a line in shell/view_state_fields.cpp, so that it is saved.

#include "engine/core/records/row_query.hpp"
#include "engine/core/records/shape_query.hpp"
#include "ui/views/canvas/colouring.hpp"
#include "ui/views/grid_position.hpp"
#include "ui/views/volume_choices.hpp"

#include <array>
#include <map>

namespace h5prism::ui {

enum class ViewId { Contents, Table, Struct, Plot, Image, Sums, Volume };

/// The text of the view's tab. In lower case it is the word for --view.
[[nodiscard]] QString viewName(ViewId view);
/// Ignores the case of the name.
[[nodiscard]] std::optional<ViewId> viewNamed(const QString& name);

/// X, Y and Z belong to one axis at most. Each shows every index of a range: as a curve, say.
enum class Role { X, Y, Z, Each, Index, Sum, Mean, Min, Max, Std, Rms, Median, Count };

/// X, Y or Z.
[[nodiscard]] constexpr bool isDrawnAxis(Role role) { return role <= Role::Z; }
[[nodiscard]] std::optional<ReduceOp> reduceOpOf(Role role);

/// What a view lets the user choose for an axis.
struct RoleOffer {
    /// For the axes that are not X, Y or Z.
    std::vector<Role> others{Role::Index};
    /// Where the view has a better word than the role's own, such as "Rows" for Y.
    std::map<Role, QString> names{};
    /// X, Y and Z have a range too. Without this they take their whole axis.
    bool rangedAxes = false;
    /// Giving Each to an axis turns the one that had it into an index.
    bool oneEach = true;
    /// X, Y and Z can be drawn the other way round.
    bool flips = false;

    bool operator==(const RoleOffer&) const = default;
};

/// One axis of the source.
struct Dimension {
    std::uint64_t extent = 0;
    Role role = Role::Index;
    std::uint64_t index = 0; ///< For Role::Index.
    /// For every other role. In Sums and Volume, the ranges of X, Y and Z are the region.
    std::uint64_t first = 0;
    std::uint64_t count = extent;
    /// Its ruler runs against its natural direction.
    bool flipped = false;

    /// The index (dropped) or the range.
    [[nodiscard]] Range range() const;

    bool operator==(const Dimension&) const = default;
};

/// What is in sight along one ruler. It is kept in indices or values, so it holds at any size and with
/// any dimension scale.
struct Sight {
    std::optional<std::size_t> axis; ///< Empty for a ruler of values.
    Interval between;

    bool operator==(const Sight&) const = default;
};

struct PlotChoices {
    bool constellation = false;
    std::optional<Source> against;
    std::vector<Source> others;
    bool logX = false;
    bool logY = false;
    bool flipValues = false;
    /// The bins along each side of a density. With 0 they follow the pixels, and a few points stay points.
    std::uint64_t bins = 0;

    bool operator==(const PlotChoices&) const = default;
};

struct ViewState {
    ViewId view = ViewId::Contents;
    Source source;
    bool complex = false; ///< Whether the source's elements are complex.
    /// In HDF5's order, whatever order the window lists them in.
    std::vector<Dimension> dimensions{};
    /// X and Y were given their axes for MATLAB's order.
    bool reversedAxes = false;

    /// The part, scale, range, colour map and merge rule. Plot takes its part and its decibels from here too.
    ColourSettings colours{};
    /// Whether the part is taken before reducing. If the user has not chosen, only a magnitude is taken
    /// first, and not even that for a sum.
    std::optional<bool> partFirst{};
    /// What Sums does along its axes. Other views have an operation in each axis's role.
    ReduceOp op = ReduceOp::Sum;
    bool skipNan = false;

    /// The zoom along X and Y of each canvas, by its place in the view. A side without one shows all.
    std::map<std::size_t, std::array<std::optional<Sight>, 2>> zooms{};
    /// The marked index on each axis that has one.
    std::map<std::size_t, std::uint64_t> mark{};
    bool squarePixels = false;
    bool profiles = false;
    /// In Sums, the axis along which the values behind the mark are drawn.
    std::size_t lineAxis = 0;
    /// In Image, what is measured.
    std::optional<ImageShape> shape{};
    /// The axis that a region's curve runs along. Without it, that is the first which is not drawn.
    std::optional<std::size_t> stackAxis{};
    VolumeChoices volume{};
    PlotChoices plot{};
    GridPosition table{};
    /// The table's filter and order. `table` counts the rows that it shows, and `mark` the source's own.
    RowQuery rows{};

    [[nodiscard]] ComplexPart part() const { return colours.part(complex); }
    [[nodiscard]] Extents extents() const;
    [[nodiscard]] std::optional<std::size_t> axisOf(Role role) const;
    /// The axes that are X, Y and Z, in that order, as far as there are any.
    [[nodiscard]] Axes drawnAxes() const;
    /// Each dimension's `range()`.
    [[nodiscard]] Selection selection() const;

    /// The axis that had X, Y or Z takes this one's role in exchange.
    void setRole(std::size_t axis, Role role, const RoleOffer& offer);
    /// Takes new extents of the same rank, and moves all positions inside them. A whole range stays whole.
    void fitTo(const Extents& extents);
    /// Forgets the zoom, the mark and the shape, which mean nothing once other axes are drawn.
    void forgetSight();
    /// Whether a view can draw these roles, given its `first` state for the subject and what it offers.
    [[nodiscard]] bool hasUsableRoles(const ViewState& first, const RoleOffer& offer) const;
    /// Gives X, Y and Z their whole axes, unless the view lets them have ranges.
    void widenDrawnAxes(const RoleOffer& offer);

    bool operator==(const ViewState&) const = default;
};

/// Whether square pixels leave an image of these sides large enough to see.
[[nodiscard]] bool suitsSquarePixels(std::uint64_t width, std::uint64_t height);

/// The values that the state selects and reduces. In Sums that is the volume, or its region; `along` then
/// makes it the projection along that axis.
[[nodiscard]] Cut cutOf(const ViewState& state, std::optional<std::size_t> along = {});
/// Whether the part can be taken either before or after a cut's folds, with different results.
[[nodiscard]] bool orderMatters(const Cut& cut, bool complex);

} // namespace h5prism::ui
