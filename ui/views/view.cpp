#include "ui/views/view.hpp"

#include "ui/views/readout.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"
#include "ui/widgets/wrapping_row.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QScopedValueRollback>
#include <QStackedLayout>

#include <algorithm>

namespace h5prism::ui {

View::View(Session& session, ViewId id, Icon glyph)
    : session_(session),
      state_{id, {}},
      glyph_(glyph),
      toolBar_(new QWidget),
      pages_(new QStackedLayout),
      notice_(new Notice),
      dimensions_(new DimensionRows(state_, [this](const StateEdit& edit) { change(edit); })) {
    setObjectName(name());
    auto* tools = new WrappingRow(toolBar_);
    tools->setContentsMargins(8, 5, 8, 5);
    tools->setSpacing(6);
    toolBar_->hide();
    notice_->setBackgroundRole(QPalette::Base);
    notice_->setAutoFillBackground(true);
    QBoxLayout* layout = column(this);
    column(above_)->addWidget(toolBar_, 0, Qt::AlignTop);
    column(below_)->addWidget(dimensions_, 0, Qt::AlignTop);
    layout->addWidget(above_);
    layout->addLayout(pages_, 1);
    layout->addWidget(below_);
    pages_->addWidget(notice_); // Before the layout has an owner, this would show it as a window.
}

bool View::present(const Subject& subject, const std::optional<ViewState>& wanted) {
    const bool afresh = wanted || !subject.isSameArray(subject_);
    subject_ = subject;
    bool applies = false;
    const QScopedValueRollback showing(showing_, true);
    if (afresh) {
        dimensions_->pause();
        showContent();
        ViewState first{id(), subject.source, subject.holdsComplex()};
        first.colours = state_.colours.forOtherValues();
        if (subject.isArray()) {
            for (const std::uint64_t extent : subject.extents()) first.dimensions.push_back({extent});
        }
        start(first);
        first.forgetSight();
        // What is offered depends on the state.
        state_ = wanted.value_or(first);
        applies = state_.view == first.view && state_.complex == first.complex &&
                  state_.dimensions.size() == first.dimensions.size() &&
                  state_.hasUsableRoles(first, offer());
        if (!applies) state_ = first;
        state_.widenDrawnAxes(offer());
    }
    state_.source = subject.source;
    const Axes before = state_.drawnAxes();
    // MATLAB's rows run along the fastest axis.
    if (std::exchange(state_.reversedAxes, session_.reversedAxes()) != state_.reversedAxes &&
        before.size() > 1) {
        state_.setRole(before[0], Role::Y, offer());
        state_.forgetSight();
    }
    showState(afresh || state_.drawnAxes() != before);
    return !wanted || applies;
}

void View::change(const StateEdit& edit) {
    const ViewState before = state_;
    edit(state_);
    const bool axesChanged = state_.drawnAxes() != before.drawnAxes();
    if (axesChanged) state_.forgetSight();
    showState(axesChanged);
    if (!showing_ && state_ != before) onChanged(before);
}

void View::record(const StateEdit& edit) {
    const ViewState before = state_;
    edit(state_);
    if (!showing_ && state_ != before) onChanged(before);
}

void View::follow(const ViewState& leader, Links links, bool roles) {
    ViewState wanted = following(state_, leader, links, roles);
    wanted.widenDrawnAxes(offer());
    if (wanted == state_) return;
    showState(std::exchange(state_, wanted).drawnAxes() != wanted.drawnAxes());
}

QString View::sliceText() const {
    const auto isWhole = [](const Dimension& each) {
        return (isDrawnAxis(each.role) || each.role == Role::Each) && each.count == each.extent;
    };
    if (std::ranges::all_of(state_.dimensions, isWhole)) return {};
    return placeText(subject_, session_.axisOrder(), cutOf(state_));
}

void View::lendControls(QStackedLayout& above, QStackedLayout& below) {
    layout()->removeWidget(above_);
    layout()->removeWidget(below_);
    above.addWidget(above_);
    below.addWidget(below_);
}

void View::takeControlsBack() {
    auto& own = static_cast<QBoxLayout&>(*layout());
    own.insertWidget(0, above_);
    own.addWidget(below_);
    above_->show();
    below_->show();
}

std::vector<Canvas*> View::stripForFigure() {
    above_->hide();
    below_->hide();
    return {};
}

void View::showState(bool axesChanged) {
    const QScopedValueRollback showing(showing_, true);
    state_.fitTo(subject_.extents());
    dimensions_->showState(subject_, offer());
    markWaiting();
    refresh(axesChanged);
}

void View::goTo(const Coordinates& at) {
    change([&](ViewState& state) {
        for (std::size_t axis = 0; axis < std::min(at.size(), state.dimensions.size()); ++axis)
            state.dimensions[axis].index = at[axis];
    });
}

Shown View::shown() const {
    const Axes drawn = state_.drawnAxes();
    return {.selection = state_.selection(),
            .cuts = {{subject_.name(), cutOf(state_), drawn.size() == 2 && drawn[0] < drawn[1]}},
            .wholeElements = true};
}

QImage View::picture() { return pages_->currentWidget()->grab().toImage(); }

void View::copy() { QApplication::clipboard()->setImage(picture()); }

QBoxLayout& View::toolBar() {
    toolBar_->show();
    return *static_cast<QBoxLayout*>(toolBar_->layout());
}

void View::setContent(QWidget* content) {
    content_ = content;
    pages_->addWidget(content);
    setFocusProxy(content);
}

void View::markWaiting() { drawn_ = false; }

void View::markDrawn() {
    dimensions_->frameShown();
    if (!std::exchange(drawn_, true)) emit drawn();
}

void View::showContent() {
    failure_ = {};
    pages_->setCurrentWidget(content_);
}

void View::showFailure(const protocol::Failure& failure) {
    failure_ = failure;
    session_.explain(*notice_, failure, subject_.source);
    pages_->setCurrentWidget(notice_);
    markDrawn();
}

void View::showEmpty(const QString& title, const QString& hint) {
    failure_ = {};
    notice_->set(glyph_, title, hint);
    pages_->setCurrentWidget(notice_);
    markDrawn();
}

} // namespace h5prism::ui
