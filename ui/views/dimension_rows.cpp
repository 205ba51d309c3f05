#include "ui/views/dimension_rows.hpp"

#include "ui/session/axis_order.hpp"
#include "ui/views/readout.hpp"
#include "ui/widgets/accessible.hpp"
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
/// About what the controls of a row need. Its name and its coordinate share the rest of the width.
constexpr int kIndexRowWidth = 270;
constexpr int kRangeRowWidth = 330;
constexpr int kNarrowestText = 60;

QString roleName(Role role, const RoleOffer& offer) {
    constexpr std::array kNames{"X",   "Y",   "Z",   "Each", "Index",  "Sum",  "Mean",
                                "Min", "Max", "Std", "RMS",  "Median", "Count"};
    return offer.names.contains(role) ? offer.names.at(role) : kNames.at(static_cast<std::size_t>(role));
}

/// "1000 to 200 hPa". A time of day that both share is no unit, and stays.
QString spanText(QString first, const QString& last) {
    const QString unit = ' ' + last.section(' ', 1);
    if (first.endsWith(unit) && !unit.contains(':')) first.chop(unit.size());
    return first + " to " + last;
}

} // namespace

struct DimensionRows::Row {
    QLabel* name;
    QComboBox* role;
    IndexSlider* slider;
    QLabel* coordinate;
    IndexBox* first; ///< Also the index.
    QLabel* colon;
    IndexBox* end;
    QLabel* extent;
    QToolButton* play;
    QToolButton* flip;
};

DimensionRows::DimensionRows(const ViewState& state, std::function<void(const StateEdit&)> change)
    : state_(state), change_(std::move(change)) {
    setFrameShape(QFrame::NoFrame);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusPolicy(Qt::NoFocus);
    hide();
    connect(&playTimer_, &QTimer::timeout, this, [this] {
        if (awaitingFrame_) return;
        const Dimension& dimension = state_.dimensions[*playing_];
        setIndex(*playing_, (dimension.index + 1) % dimension.extent);
    });
}

void DimensionRows::showState(const Subject& subject, const RoleOffer& offer) {
    const std::vector<Dimension>& dimensions = state_.dimensions;
    Outline wanted{.offer = offer, .reversed = state_.reversedAxes};
    for (std::size_t axis = 0; axis < dimensions.size(); ++axis) wanted.labels << subject.axisLabel(axis);
    for (const std::size_t axis : state_.drawnAxes()) wanted.roles.push_back(dimensions[axis].role);
    if (wanted.roles.size() < dimensions.size())
        wanted.roles.insert(wanted.roles.end(), offer.others.begin(), offer.others.end());
    if (std::exchange(outline_, wanted) != wanted) rebuild();
    if (playing_ && steppedAxis() != playing_) pause();
    awaitingFrame_ = true;
    refresh();
    // A lone axis that is shown whole leaves nothing to choose.
    setVisible(dimensions.size() > 1 ||
               (dimensions.size() == 1 && (!isDrawnAxis(dimensions[0].role) || offer.rangedAxes)));
}

void DimensionRows::setCoordinates(std::function<QString(std::size_t, std::uint64_t)> text) {
    coordinateText_ = std::move(text);
    refresh();
}

void DimensionRows::setRole(std::size_t axis, Role role) {
    pause();
    change_([&](ViewState& state) { state.setRole(axis, role, outline_.offer); });
}

void DimensionRows::setIndex(std::size_t axis, std::uint64_t index) {
    lastMoved_ = axis;
    if (index != state_.dimensions.at(axis).index)
        change_([&](ViewState& state) { state.dimensions[axis].index = index; });
}

void DimensionRows::setRange(std::size_t axis, std::uint64_t first, std::uint64_t count) {
    change_([&](ViewState& state) {
        state.dimensions.at(axis).first = first;
        state.dimensions[axis].count = count;
    });
}

std::optional<std::size_t> DimensionRows::steppedAxis() const {
    const std::vector<Dimension>& dimensions = state_.dimensions;
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
        const std::size_t axis = (playing_.value_or(lastMoved_) + i) % dimensions.size();
        if (dimensions[axis].role == Role::Index && dimensions[axis].extent > 1) return axis;
    }
    return {};
}

void DimensionRows::step(int steps) {
    if (const auto axis = steppedAxis())
        setIndex(*axis, stepIndex(state_.dimensions[*axis].index, steps, state_.dimensions[*axis].extent));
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

void DimensionRows::hideEvent(QHideEvent* /*event*/) { pause(); }

void DimensionRows::resizeEvent(QResizeEvent* event) {
    QScrollArea::resizeEvent(event);
    for (const std::shared_ptr<Row>& each : rows_) each->coordinate->setMinimumWidth(0);
    refresh();
}

DimensionRows::Row DimensionRows::makeRow(std::size_t axis) {
    const auto moveTo = [this, axis](std::uint64_t first, std::uint64_t end) {
        if (state_.dimensions[axis].role == Role::Index) setIndex(axis, first);
        else setRange(axis, first, end - first);
    };
    // A number typed past the other end of the range pushes that end along, so either can be typed first.
    const auto moveFirst = [=, this](std::uint64_t first) {
        moveTo(first, std::max(state_.dimensions[axis].first + state_.dimensions[axis].count, first + 1));
    };
    const auto moveEnd = [=, this](std::uint64_t end) {
        moveTo(std::min(state_.dimensions[axis].first, end - 1), end);
    };
    const auto flip = [this, axis](ViewState& state) {
        state.dimensions[axis].flipped = rows_[axis]->flip->isChecked();
    };
    const Row made{
        .name = caption({}),
        .role = new QComboBox,
        .slider = new IndexSlider([=](std::uint64_t first, std::uint64_t last) { moveTo(first, last + 1); }),
        .coordinate = caption({}),
        .first = new IndexBox(IndexBox::Element, moveFirst),
        .colon = caption(":"),
        .end = new IndexBox(IndexBox::End, moveEnd),
        .extent = caption({}),
        .play = toolButton(Icon::Play, "Play through this axis",
                           [=, this] { play(playing_ == axis ? std::nullopt : std::optional(axis)); }),
        .flip = toolButton(Icon::Convert, "Flip this axis", [=, this] { change_(flip); })};
    for (const Role role : outline_.roles)
        made.role->addItem(roleName(role, outline_.offer), static_cast<int>(role));
    if (outline_.roles.size() < 2) made.role->hide();
    connect(made.role, &QComboBox::activated, this,
            [=, this] { setRole(axis, static_cast<Role>(made.role->currentData().toInt())); });
    made.coordinate->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    made.end->setToolTip("The end of the range, which is left out");
    made.flip->setCheckable(true);
    for (const auto& [widget, name] :
         std::initializer_list<std::pair<QWidget*, QString>>{{made.role, "role"},
                                                             {made.slider, "slider"},
                                                             {made.coordinate, "coordinate"},
                                                             {made.first, "index"},
                                                             {made.end, "end"},
                                                             {made.flip, "flip"}})
        widget->setObjectName(name + QString(" %1").arg(axis));
    return made;
}

void DimensionRows::rebuild() {
    playing_.reset();
    playTimer_.stop();
    lastMoved_ = 0;
    auto* content = new QWidget;
    auto* grid = new QGridLayout(content);
    grid->setContentsMargins(12, 6, 8, 6);
    grid->setHorizontalSpacing(8);
    grid->setVerticalSpacing(3);
    grid->setColumnStretch(2, 1);
    rows_.clear();
    const std::size_t rank = state_.dimensions.size();
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Row& made = *rows_.emplace_back(std::make_shared<Row>(makeRow(axis)));
        QString number = AxisOrder{outline_.reversed}.axisName(axis, rank);
        const QString& label = outline_.labels[static_cast<qsizetype>(axis)];
        for (const auto& [widget, purpose] :
             std::initializer_list<std::pair<QWidget*, const char*>>{{made.role, "Role of "},
                                                                     {made.slider, "Position on "},
                                                                     {made.first, "Index on "},
                                                                     {made.end, "End of the range on "},
                                                                     {made.play, "Play through "},
                                                                     {made.flip, "Flip "}})
            widget->setAccessibleName(purpose + number + (label.isEmpty() ? "" : ", " + label));
        number[0] = number[0].toUpper();
        made.name->setText(number);
        made.name->setToolTip(plainTip(label.isEmpty() ? number : number + ": " + label));
        QBoxLayout* position = row(nullptr, 0, 4);
        position->addWidget(made.slider, 1);
        position->addStretch(); // Holds the place of a hidden slider.
        for (QWidget* widget :
             std::initializer_list<QWidget*>{made.coordinate, made.first, made.colon, made.end})
            position->addWidget(widget);
        const auto line = static_cast<int>(outline_.reversed ? rank - 1 - axis : axis);
        grid->addWidget(made.name, line, 0);
        grid->addWidget(made.role, line, 1);
        grid->addLayout(position, line, 2);
        grid->addWidget(made.extent, line, 3);
        grid->addWidget(made.play, line, 4);
        grid->addWidget(made.flip, line, 4);
    }
    setWidget(content);
    const int rowHeight =
        rows_.empty() ? 0
                      : std::max(rows_[0]->role->sizeHint().height(), rows_[0]->play->sizeHint().height()) +
                            grid->verticalSpacing();
    setFixedHeight(static_cast<int>(std::min(rank, kRowsWithoutScrolling)) * rowHeight + 9);
}

void DimensionRows::refresh() {
    std::uint64_t longest = 100;
    for (const Dimension& dimension : state_.dimensions) longest = std::max(longest, dimension.extent);
    const int boxWidth = fontMetrics().horizontalAdvance(QString::number(longest)) + 22;
    const bool hasSliders = outline_.offer.rangedAxes || state_.drawnAxes().size() < rows_.size();
    const int nameRoom = hasSliders ? std::max((width() - kRangeRowWidth) / 3, kNarrowestText) : width() / 2;
    for (std::size_t axis = 0; axis < rows_.size(); ++axis) {
        const Dimension& dimension = state_.dimensions[axis];
        const Row& shown = *rows_[axis];
        const bool isIndex = dimension.role == Role::Index;
        const bool whole = isDrawnAxis(dimension.role) && !outline_.offer.rangedAxes;
        const Range range = dimension.range();
        const std::uint64_t last = range.start + range.count - 1;
        shown.role->setCurrentIndex(shown.role->findData(static_cast<int>(dimension.role)));
        shown.slider->set(range.start, last, dimension.extent, !isIndex);
        shown.slider->setVisible(!whole);
        shown.slider->setEnabled(dimension.extent > 1);
        shown.first->set(range.start, dimension.extent);
        shown.end->set(last + 1, dimension.extent);
        shown.first->setFixedWidth(boxWidth);
        shown.end->setFixedWidth(boxWidth);
        shown.first->setVisible(!whole);
        shown.colon->setVisible(!whole && !isIndex);
        shown.end->setVisible(!whole && !isIndex);
        shown.extent->setText((whole ? "all " : "of ") + countText(dimension.extent));
        shown.play->setVisible(isIndex && dimension.extent > 1);
        shown.play->setIcon(icon(playing_ == axis ? Icon::Pause : Icon::Play));
        shown.flip->setVisible(outline_.offer.flips && isDrawnAxis(dimension.role));
        shown.flip->setChecked(dimension.flipped);
        showCoordinate(axis, whole);
        if (const QString& label = outline_.labels[static_cast<qsizetype>(axis)]; !label.isEmpty())
            shown.name->setText(shown.name->fontMetrics().elidedText(label, Qt::ElideRight, nameRoom));
    }
}

void DimensionRows::showCoordinate(std::size_t axis, bool whole) {
    const Range range = state_.dimensions[axis].range();
    QString place = coordinateText_ && !whole ? coordinateText_(axis, range.start) : QString();
    if (!place.isEmpty() && range.count > 1)
        place = spanText(place, coordinateText_(axis, range.at(range.count - 1)));
    const int room = (width() - (range.dropped ? kIndexRowWidth : kRangeRowWidth)) / 2;
    QLabel& label = *rows_[axis]->coordinate;
    label.setText(label.fontMetrics().elidedText(place, Qt::ElideRight, room));
    label.setVisible(!place.isEmpty() && room >= kNarrowestText);
    label.setToolTip(plainTip(place));
    rows_[axis]->slider->setToolTip(label.toolTip());
    setAccessibleValue(*rows_[axis]->slider,
                       (range.dropped ? QString::number(range.start) : rangeText(range)) + " of " +
                           countText(state_.dimensions[axis].extent) + (place.isEmpty() ? "" : ", " + place));
    // It only grows, or the slider would change its length under the pointer.
    label.setFixedWidth(
        std::max(label.minimumWidth(), label.fontMetrics().horizontalAdvance(label.text()) + 4));
}

} // namespace h5prism::ui
