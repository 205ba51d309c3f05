#include "ui/panels/operations_panel.hpp"

#include <QButtonGroup>
#include <QStackedLayout>
#include <QToolButton>

#include <algorithm>
#include <array>

namespace h5prism::ui {
namespace {

struct Operation {
    const char* name;
    Icon glyph;
    Form* (*make)(Session&);
};

constexpr std::array kOperations{Operation{"Sum", Icon::Sum, makeSumForm},
                                 Operation{"Convert", Icon::Convert, makeConvertForm},
                                 Operation{"Contract", Icon::Contract, makeContractForm},
                                 Operation{"Compare", Icon::Compare, makeCompareForm}};

} // namespace

OperationsPanel::OperationsPanel(Session& session)
    : session_(session), buttons_(new QButtonGroup(this)), pages_(new QStackedLayout) {
    QBoxLayout* bar = row(nullptr, 0, 4);
    bar->setContentsMargins(10, 10, 10, 0);
    for (const Operation& operation : kOperations) {
        QToolButton* button = toolButton(operation.glyph, QString("Show %1").arg(operation.name));
        button->setText(operation.name);
        button->setToolTip({});
        button->setIconSize({20, 20});
        button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        button->setMinimumHeight(50);
        button->setCheckable(true);
        buttons_->addButton(button, bar->count());
        bar->addWidget(button, 1);
    }
    buttons_->button(0)->setChecked(true);
    connect(buttons_, &QButtonGroup::idClicked, this, [this](int operation) { choose(operation); });
    QBoxLayout* layout = column(this);
    layout->addLayout(bar);
    layout->addLayout(pages_, 1);
}

Form& OperationsPanel::choose(const QString& name) {
    return choose(static_cast<int>(
        std::ranges::find_if(kOperations, [&](const Operation& each) { return name == each.name; }) -
        kOperations.begin()));
}

Form& OperationsPanel::choose(int operation) {
    auto& [form, page] = made_[operation];
    if (!form) {
        form = kOperations.at(static_cast<std::size_t>(operation)).make(session_);
        pages_->addWidget(page = scrolling(form));
    }
    buttons_->button(operation)->setChecked(true);
    pages_->setCurrentWidget(page);
    page->show();
    return *form;
}

Form* OperationsPanel::current() const {
    return isVisible() ? made_.at(buttons_->checkedId()).first : nullptr;
}

void OperationsPanel::showEvent(QShowEvent* /*event*/) { choose(buttons_->checkedId()); }

} // namespace h5prism::ui
