#include "ui/views/view_state.hpp"

#include "ui/widgets/index_controls.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

/// In the order of ViewId.
constexpr std::array kViewNames{"Contents", "Table", "Struct", "Plot", "Image", "Sums", "Volume"};

/// Complex values have no order, so only a part of them has a least, a greatest or a median. Their deviation
/// is real, and has no other part than its magnitude.
bool needsPartFirst(const Cut& cut) {
    return std::ranges::any_of(cut.folds, [&](const ReducedAxis& fold) {
        return needsOrder(fold.op) || (!isFold(fold.op) && cut.part != ComplexPart::Abs);
    });
}

} // namespace

QString viewName(ViewId view) { return kViewNames.at(static_cast<std::size_t>(view)); }

std::optional<ViewId> viewNamed(const QString& name) {
    const auto found = std::ranges::find_if(
        kViewNames, [&](const char* each) { return name.compare(each, Qt::CaseInsensitive) == 0; });
    if (found == kViewNames.end()) return {};
    return static_cast<ViewId>(found - kViewNames.begin());
}

std::optional<ReduceOp> reduceOpOf(Role role) {
    if (role <= Role::Index) return {};
    return kReduceOps.at(static_cast<std::size_t>(role) - static_cast<std::size_t>(Role::Sum));
}

Range Dimension::range() const { return role == Role::Index ? Range::index(index) : Range{first, count}; }

Extents ViewState::extents() const {
    Extents result;
    for (const Dimension& dimension : dimensions) result.push_back(dimension.extent);
    return result;
}

std::optional<std::size_t> ViewState::axisOf(Role role) const {
    const auto found = std::ranges::find(dimensions, role, &Dimension::role);
    if (found == dimensions.end()) return {};
    return found - dimensions.begin();
}

Axes ViewState::drawnAxes() const {
    Axes axes;
    for (const Role role : {Role::X, Role::Y, Role::Z}) {
        if (const auto axis = axisOf(role)) axes.push_back(*axis);
    }
    return axes;
}

Selection ViewState::selection() const {
    Selection ranges;
    for (const Dimension& dimension : dimensions) ranges.push_back(dimension.range());
    return ranges;
}

void ViewState::setRole(std::size_t axis, Role role, const RoleOffer& offer) {
    const Role before = dimensions.at(axis).role;
    if (role == before) return;
    if (const auto holder = axisOf(role); holder && isDrawnAxis(role)) {
        dimensions[*holder].role = before;
    } else if (isDrawnAxis(before)) {
        // Another axis must take over: the fastest of those that are free.
        const auto heir = std::find_if(dimensions.rbegin(), dimensions.rend(),
                                       [](const Dimension& other) { return !isDrawnAxis(other.role); });
        if (heir == dimensions.rend()) return;
        heir->role = before;
    }
    if (const auto holder = axisOf(Role::Each); holder && role == Role::Each && offer.oneEach)
        dimensions[*holder].role = Role::Index;
    dimensions[axis].role = role;
    widenDrawnAxes(offer);
}

bool ViewState::hasUsableRoles(const ViewState& first, const RoleOffer& offer) const {
    if (plot.constellation && (view != ViewId::Plot || !complex)) return false;
    const auto axesWith = [](const ViewState& state, Role role) {
        return std::ranges::count(state.dimensions, role, &Dimension::role);
    };
    for (const Role role : {Role::X, Role::Y, Role::Z}) {
        if (axesWith(*this, role) != (plot.constellation ? 0 : axesWith(first, role))) return false;
    }
    if (offer.oneEach && axesWith(*this, Role::Each) > 1) return false;
    return std::ranges::all_of(dimensions, [&](const Dimension& each) {
        return isDrawnAxis(each.role) || std::ranges::count(offer.others, each.role) > 0;
    });
}

void ViewState::widenDrawnAxes(const RoleOffer& offer) {
    for (Dimension& dimension : dimensions) {
        if (!isDrawnAxis(dimension.role) || offer.rangedAxes) continue;
        dimension.first = 0;
        dimension.count = dimension.extent;
    }
}

void ViewState::fitTo(const Extents& extents) {
    for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
        Dimension& dimension = dimensions[axis];
        const std::uint64_t extent = extents.at(axis);
        if (dimension.first == 0 && dimension.count == dimension.extent) dimension.count = extent;
        dimension.extent = extent;
        dimension.index = stepIndex(dimension.index, 0, extent);
        dimension.first = stepIndex(dimension.first, 0, extent);
        dimension.count = std::min(std::max<std::uint64_t>(dimension.count, 1), extent - dimension.first);
    }
    std::erase_if(mark, [&](const auto& at) { return at.second >= extents.at(at.first); });
    const Axes drawn = drawnAxes();
    if (!drawn.empty() && std::ranges::count(drawn, lineAxis) == 0) lineAxis = drawn.back();
    // A circle may reach past its image, and so may its centre.
    const bool staysInside = shape && shape->kind != ShapeKind::Radial;
    for (std::size_t side = 0; staysInside && side < std::min<std::size_t>(drawn.size(), 2); ++side) {
        const double last = std::max(static_cast<double>(extents.at(drawn[side])) - 1, 0.0);
        shape->from[side] = std::clamp(shape->from[side], 0.0, last);
        shape->to[side] = std::clamp(shape->to[side], 0.0, last);
    }
}

void ViewState::forgetSight() {
    zooms.clear();
    mark.clear();
    shape.reset();
    table = {};
    const Axes axes = drawnAxes();
    squarePixels =
        axes.size() == 2 && suitsSquarePixels(dimensions[axes[0]].extent, dimensions[axes[1]].extent);
    lineAxis = axes.empty() ? 0 : reversedAxes ? std::ranges::max(axes) : std::ranges::min(axes);
}

bool suitsSquarePixels(std::uint64_t width, std::uint64_t height) {
    return std::max(width, height) / 3 < std::min(width, height);
}

Cut cutOf(const ViewState& state, std::optional<std::size_t> along) {
    Cut cut{.source = state.source,
            .selection = state.selection(),
            .part = state.part(),
            .skipNan = state.skipNan};
    for (std::size_t axis = 0; axis < cut.selection.size(); ++axis) {
        const std::optional<ReduceOp> op = reduceOpOf(state.dimensions[axis].role);
        if (op || axis == along) cut.folds.push_back({axis, state.view == ViewId::Sums ? state.op : *op});
    }
    // Errors of either sign would cancel in a mean that is taken before the magnitude.
    const bool onlySums =
        std::ranges::count(cut.folds, ReduceOp::Sum, &ReducedAxis::op) == std::ssize(cut.folds);
    cut.partFirst = orderMatters(cut, state.complex)
                        ? state.partFirst.value_or(cut.part == ComplexPart::Abs && !onlySums)
                        : state.complex && needsPartFirst(cut);
    return cut;
}

bool orderMatters(const Cut& cut, bool complex) {
    const bool linear = cut.part == ComplexPart::Real || cut.part == ComplexPart::Imag;
    return !cut.folds.empty() && !linear && !(complex && needsPartFirst(cut));
}

} // namespace h5prism::ui
