#include "ui/views/dimension_rows.hpp"

#include "ui/widgets/controls.hpp"
#include "ui/widgets/index_controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QGridLayout>
#include <QToolButton>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kFrameMilliseconds = 40;
constexpr std::size_t kRowsWithoutScrolling = 5;

bool isAxis(Role role) { return role <= Role::Z; }

void fit(Dimension& dimension) {
    dimension.index = stepIndex(dimension.index, 0, dimension.extent);
    dimension.first = stepIndex(dimension.first, 0, dimension.extent);
    const std::uint64_t rest = dimension.extent - dimension.first;
    dimension.count = dimension.count == 0 ? rest : std::min(dimension.count, rest);
}

} // namespace

std::optional<ReduceOp> reduceOpOf(Role role) {
    if (role <= Role::Index) return {};
    return kReduceOps.at(static_cast<std::size_t>(role) - static_cast<std::size_t>(Role::Sum));
}

Range Dimension::range() const { return role == Role::Index ? Range::index(index) : Range{first, count}; }

struct DimensionRows::Row {
    QComboBox* role;
    IndexSlider* slider;
    IndexBox* first;
    IndexBox* last; ///< Also the index.
    QLabel* extent;
    QToolButton* play;
};

DimensionRows::DimensionRows(QWidget* parent)
    : QScrollArea(parent), names_{{Role::X, "X"},       {Role::Y, "Y"},         {Role::Z, "Z"},
                                  {Role::Each, "Each"}, {Role::Index, "Index"}, {Role::Sum, "Sum"},
                                  {Role::Mean, "Mean"}, {Role::Min, "Min"},     {Role::Max, "Max"}} {
    setFrameShape(QFrame::NoFrame);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusPolicy(Qt::NoFocus);
    hide();
    connect(&playTimer_, &QTimer::timeout, this, [this] {
        if (awaitingFrame_) return;
        const Dimension& dimension = dimensions_[*playing_];
        setIndex(*playing_, (dimension.index + 1) % dimension.extent);
    });
}

void DimensionRows::reset(std::vector<Dimension> dimensions, RoleOffer offer) {
    play({});
    dimensions_ = std::move(dimensions);
    offer_ = std::move(offer);
    offered_.clear();
    for (const Role role : {Role::X, Role::Y, Role::Z}) {
        if (axisOf(role)) offered_.push_back(role);
    }
    if (offered_.size() < dimensions_.size())
        offered_.insert(offered_.end(), offer_.others.begin(), offer_.others.end());
    std::ranges::for_each(dimensions_, fit);
    lastMoved_ = 0;
    rebuild();
}

void DimensionRows::setExtents(const Extents& extents) {
    for (std::size_t axis = 0; axis < dimensions_.size(); ++axis) {
        Dimension& dimension = dimensions_[axis];
        if (dimension.count == dimension.extent) dimension.count = 0;
        dimension.extent = extents.at(axis);
        fit(dimension);
    }
    if (playing_ && dimensions_[*playing_].extent < 2) play({});
    refresh();
}

void DimensionRows::setReversed(bool reversed) {
    if (std::exchange(reversed_, reversed) != reversed) rebuild();
}

std::optional<std::size_t> DimensionRows::axisOf(Role role) const {
    const auto found = std::ranges::find(dimensions_, role, &Dimension::role);
    if (found == dimensions_.end()) return {};
    return found - dimensions_.begin();
}

Selection DimensionRows::selection() const {
    Selection ranges;
    for (const Dimension& dimension : dimensions_) ranges.push_back(dimension.range());
    return ranges;
}

void DimensionRows::setRole(std::size_t axis, Role role) {
    const Role before = dimensions_.at(axis).role;
    if (role == before) return;
    if (const auto holder = axisOf(role); holder && isAxis(role)) {
        dimensions_[*holder].role = before;
    } else if (isAxis(before)) {
        // Another axis must take over: the fastest of those that are free.
        const auto heir = std::find_if(dimensions_.rbegin(), dimensions_.rend(),
                                       [](const Dimension& other) { return !isAxis(other.role); });
        if (heir == dimensions_.rend()) return refresh();
        heir->role = before;
    }
    if (const auto holder = axisOf(Role::Each); holder && role == Role::Each && offer_.oneEach)
        dimensions_[*holder].role = Role::Index;
    dimensions_[axis].role = role;
    for (Dimension& dimension : dimensions_) {
        if (!isAxis(dimension.role) || offer_.rangedAxes) continue;
        dimension.first = 0;
        dimension.count = dimension.extent;
    }
    play({});
    announce(isAxis(role) || isAxis(before));
}

void DimensionRows::setIndex(std::size_t axis, std::uint64_t index) {
    Dimension& dimension = dimensions_.at(axis);
    index = stepIndex(index, 0, dimension.extent);
    lastMoved_ = axis;
    if (std::exchange(dimension.index, index) != index) announce(false);
}

void DimensionRows::setRange(std::size_t axis, std::uint64_t first, std::uint64_t count) {
    Dimension& dimension = dimensions_.at(axis);
    if (dimension.first == first && dimension.count == count) return;
    dimension.first = first;
    dimension.count = count;
    fit(dimension);
    announce(false);
}

void DimensionRows::setRanges(const h5prism::Box& box) {
    const Selection before = selection();
    for (std::size_t axis = 0; axis < dimensions_.size(); ++axis) {
        dimensions_[axis].first = box.origin.at(axis);
        dimensions_[axis].count = box.extents.at(axis);
        fit(dimensions_[axis]);
    }
    if (selection() != before) announce(false);
}

void DimensionRows::setIndices(const Coordinates& at) {
    const Selection before = selection();
    for (std::size_t axis = 0; axis < std::min(at.size(), dimensions_.size()); ++axis)
        dimensions_[axis].index = stepIndex(at[axis], 0, dimensions_[axis].extent);
    if (selection() != before) announce(false);
}

std::optional<std::size_t> DimensionRows::steppedAxis() const {
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
        const std::size_t axis = (lastMoved_ + i) % dimensions_.size();
        if (dimensions_[axis].role == Role::Index && dimensions_[axis].extent > 1) return axis;
    }
    return {};
}

void DimensionRows::step(int steps) {
    if (const auto axis = steppedAxis())
        setIndex(*axis, stepIndex(dimensions_[*axis].index, steps, dimensions_[*axis].extent));
}

void DimensionRows::togglePlay() { play(playing_ ? std::nullopt : steppedAxis()); }

void DimensionRows::play(std::optional<std::size_t> axis) {
    if (playing_ == axis) return;
    playing_ = axis;
    awaitingFrame_ = false;
    if (axis) playTimer_.start(kFrameMilliseconds);
    else playTimer_.stop();
    refresh();
}

void DimensionRows::hideEvent(QHideEvent* /*event*/) { play({}); }

void DimensionRows::announce(bool axesChanged) {
    refresh();
    awaitingFrame_ = true;
    emit changed(axesChanged);
}

void DimensionRows::rebuild() {
    auto* content = new QWidget;
    auto* grid = new QGridLayout(content);
    grid->setContentsMargins(12, 6, 8, 6);
    grid->setHorizontalSpacing(8);
    grid->setVerticalSpacing(3);
    grid->setColumnStretch(2, 1);
    rows_.clear();
    const std::size_t rank = dimensions_.size();
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const auto moveTo = [this, axis](std::uint64_t first, std::uint64_t last) {
            if (dimensions_[axis].role == Role::Index) setIndex(axis, last);
            else setRange(axis, std::min(first, last), std::max(first, last) - std::min(first, last) + 1);
        };
        const Row& made = *rows_.emplace_back(std::make_shared<Row>(Row{
            .role = new QComboBox,
            .slider = new IndexSlider(moveTo),
            .first = new IndexBox([=, this](std::uint64_t first) {
                moveTo(first, dimensions_[axis].first + dimensions_[axis].count - 1);
            }),
            .last = new IndexBox([=, this](std::uint64_t last) { moveTo(dimensions_[axis].first, last); }),
            .extent = caption({}),
            .play = toolButton(Icon::Play, "Play through this axis",
                               [=, this] { play(playing_ == axis ? std::nullopt : std::optional(axis)); })}));
        for (const Role role : offered_) made.role->addItem(names_[role]);
        if (offered_.size() < 2) made.role->hide();
        made.slider->setAccessibleName(QString("Position on axis %1").arg(axis));
        connect(made.role, &QComboBox::activated, this,
                [=, this](int choice) { setRole(axis, offered_[static_cast<std::size_t>(choice)]); });
        made.role->setObjectName(QString("role %1").arg(axis));
        made.slider->setObjectName(QString("slider %1").arg(axis));
        made.last->setObjectName(QString("index %1").arg(axis));

        const auto line = static_cast<int>(reversed_ ? rank - 1 - axis : axis);
        const QString number = reversed_ ? QString("Dim %1").arg(line + 1) : QString("Axis %1").arg(line);
        const QString& label = dimensions_[axis].label;
        QLabel* name =
            caption(label.isEmpty() ? number : fontMetrics().elidedText(label, Qt::ElideRight, 130));
        name->setToolTip(plainTip(label.isEmpty() ? number : number + ": " + label));
        QBoxLayout* position = row();
        position->addWidget(made.slider, 1);
        position->addStretch(); // Holds the place of a hidden slider.
        position->addWidget(made.first);
        position->addWidget(made.last);
        grid->addWidget(name, line, 0);
        grid->addWidget(made.role, line, 1);
        grid->addLayout(position, line, 2);
        grid->addWidget(made.extent, line, 3);
        grid->addWidget(made.play, line, 4);
    }
    setWidget(content);
    refresh();
    const int rowHeight =
        rows_.empty() ? 0
                      : std::max(rows_[0]->role->sizeHint().height(), rows_[0]->play->sizeHint().height()) +
                            grid->verticalSpacing();
    setFixedHeight(static_cast<int>(std::min(rank, kRowsWithoutScrolling)) * rowHeight + 9);
    // A lone axis that is shown whole leaves nothing to choose.
    setVisible(rank > 1 || (rank == 1 && (!isAxis(dimensions_[0].role) || offer_.rangedAxes)));
}

void DimensionRows::refresh() {
    std::uint64_t longest = 100;
    for (const Dimension& dimension : dimensions_) longest = std::max(longest, dimension.extent);
    const int boxWidth = fontMetrics().horizontalAdvance(QString::number(longest)) + 22;
    for (std::size_t axis = 0; axis < rows_.size(); ++axis) {
        const Dimension& dimension = dimensions_[axis];
        const Row& shown = *rows_[axis];
        const bool isIndex = dimension.role == Role::Index;
        const bool whole = isAxis(dimension.role) && !offer_.rangedAxes;
        const Range range = dimension.range();
        const std::uint64_t last = range.start + std::max<std::uint64_t>(range.count, 1) - 1;
        shown.role->setCurrentIndex(
            static_cast<int>(std::ranges::find(offered_, dimension.role) - offered_.begin()));
        shown.slider->set(range.start, last, dimension.extent, !isIndex);
        shown.first->set(range.start, dimension.extent);
        shown.last->set(last, dimension.extent);
        shown.first->setFixedWidth(boxWidth);
        shown.last->setFixedWidth(boxWidth);
        shown.slider->setVisible(!whole);
        shown.slider->setEnabled(dimension.extent > 1);
        shown.first->setVisible(!whole && !isIndex);
        shown.last->setVisible(!whole);
        shown.extent->setText((whole ? "all " : "of ") + countText(dimension.extent));
        shown.play->setVisible(isIndex && dimension.extent > 1);
        shown.play->setIcon(icon(playing_ == axis ? Icon::Pause : Icon::Play));
    }
}

} // namespace h5prism::ui
