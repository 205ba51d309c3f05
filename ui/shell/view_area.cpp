#include "ui/shell/view_area.hpp"

#include "engine/core/error.hpp"
#include "ui/session/log_model.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QLineEdit>
#include <QRegularExpression>
#include <QTabBar>
#include <QToolTip>

#include <algorithm>

namespace h5prism::ui {

ViewArea::ViewArea(Session& session, TreeModel& tree, OpenFiles& files)
    : session_(session),
      tabs_(new QTabBar),
      tools_(new QWidget),
      element_(new QLineEdit),
      panes_(new Panes(session, tree, files)) {
    setName(*tabs_, "Views");
    tabs_->setExpanding(false);
    tabs_->setDrawBase(false);
    tabs_->setUsesScrollButtons(false);
    row(tools_, 0, 2)->addWidget(element_);
    setName(*element_, "Go to index");
    element_->setPlaceholderText("Go to index");
    element_->setToolTip("An index for each axis, such as 2, 7, 1200. -1 is the last.");
    element_->setMaximumWidth(130);
    element_->setAcceptDrops(false);
    connect(element_, &QLineEdit::returnPressed, this, &ViewArea::goToTypedElement);
    tools_->setMinimumHeight(34);
    tools_->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Preferred);
    QBoxLayout* bar = row();
    bar->setContentsMargins(4, 0, 8, 0);
    bar->addWidget(tabs_, 0, Qt::AlignBottom);
    bar->addStretch(1);
    bar->addWidget(tools_);
    QBoxLayout* layout = column(this);
    layout->addLayout(bar);
    layout->addWidget(divider());
    layout->addWidget(panes_, 1);

    connect(tabs_, &QTabBar::currentChanged, this,
            [this](int tab) { panes_->active().choose(tabbed_.at(static_cast<std::size_t>(tab))); });
    connect(panes_, &Panes::viewChanged, this, &ViewArea::showTabs);
    showTabs();
}

void ViewArea::addTool(QWidget* tool) { tools_->layout()->addWidget(tool); }

void ViewArea::showTabs() {
    const std::vector<View*>& offered = panes_->active().offered();
    const QSignalBlocker silent(tabs_);
    if (!std::ranges::equal(offered, tabbed_, {}, &View::id)) {
        while (tabs_->count() > 0) tabs_->removeTab(0);
        tabbed_.clear();
        for (const View* view : offered) {
            tabs_->addTab(icon(view->glyph()), view->name());
            tabbed_.push_back(view->id());
        }
    }
    tabs_->setCurrentIndex(static_cast<int>(std::ranges::find(offered, current()) - offered.begin()));
    tools_->setEnabled(current() != nullptr && current()->subject().hasValues());
}

void ViewArea::askForElement() {
    element_->setFocus();
    element_->selectAll();
}

void ViewArea::goToTypedElement() try {
    const Extents extents = session_.axisOrder().listed(session_.subject()->extents());
    const QStringList numbers =
        element_->text().split(QRegularExpression(R"([\s,\[\]()]+)"), Qt::SkipEmptyParts);
    Coordinates at;
    for (const Range& range : parseSlice(numbers.join(',').toStdString(), extents)) at.push_back(range.start);
    current()->goTo(session_.axisOrder().listed(at));
    current()->setFocus();
    element_->clear();
} catch (const Error& error) {
    session_.log().add(LogLevel::Warning, error.what(), error.status());
    QToolTip::showText(element_->mapToGlobal(element_->rect().bottomLeft()), plainTip(error.what()),
                       element_);
}

} // namespace h5prism::ui
