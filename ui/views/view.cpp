#include "ui/views/view.hpp"

#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QStackedLayout>

namespace h5prism::ui {

View::View(Session& session, QString name, Icon glyph)
    : session_(session),
      name_(std::move(name)),
      glyph_(glyph),
      toolBar_(new QWidget),
      pages_(new QStackedLayout),
      notice_(new Notice),
      dimensions_(new DimensionRows) {
    setObjectName(name_);
    row(toolBar_)->setContentsMargins(8, 5, 8, 5);
    toolBar_->hide();
    notice_->setBackgroundRole(QPalette::Base);
    notice_->setAutoFillBackground(true);
    QBoxLayout* layout = column(this);
    layout->addWidget(toolBar_);
    layout->addLayout(pages_, 1);
    layout->addWidget(dimensions_);
    pages_->addWidget(notice_); // Before the layout has an owner, this would show it as a window.
    connect(dimensions_, &DimensionRows::changed, this, [this](bool axesChanged) {
        markWaiting();
        refresh(axesChanged);
    });
}

void View::present(const Subject& subject) {
    const bool same = subject.isSameArray(subject_);
    subject_ = subject;
    dimensions_->setReversed(session_.reversedAxes());
    markWaiting();
    if (same) {
        if (!dimensions_->dimensions().empty()) dimensions_->setExtents(subject_.extents());
    } else {
        showContent();
        start();
    }
    refresh(!same);
}

void View::goTo(const Coordinates& at) { dimensions_->setIndices(at); }

Shown View::shown() const {
    Shown result{dimensions_->selection()};
    const auto x = dimensions_->axisOf(Role::X);
    const auto y = dimensions_->axisOf(Role::Y);
    result.transposed = x && y && *x < *y;
    for (std::size_t axis = 0; axis < result.selection.size(); ++axis) {
        if (const auto op = reduceOpOf(dimensions_->dimensions()[axis].role)) result.reduced[axis] = *op;
    }
    return result;
}

QImage View::picture() { return pages_->currentWidget()->grab().toImage(); }

void View::copy() { QApplication::clipboard()->setImage(picture()); }

std::vector<Dimension> View::subjectDimensions() const {
    std::vector<Dimension> result;
    for (const std::uint64_t extent : subject_.extents())
        result.push_back({.extent = extent, .label = subject_.axisLabel(result.size())});
    return result;
}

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
