#include "ui/panels/operations_panel.hpp"

#include <QButtonGroup>
#include <QStackedLayout>
#include <QToolButton>

#include <algorithm>

namespace h5prism::ui {

OperationsPanel::OperationsPanel(Session& session)
    : session_(session), buttons_(new QButtonGroup(this)), pages_(new QStackedLayout) {
    QBoxLayout* bar = row(nullptr, 0, 4);
    bar->setContentsMargins(10, 10, 10, 0);
    for (const OperationEntry& operation : kOperations) {
        QToolButton* button = toolButton(operation.glyph, QString("Show %1").arg(operation.name));
        button->setText(operation.name);
        button->setToolTip({});
        button->setIconSize({20, 20});
        button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        button->setMinimumHeight(50);
        button->setCheckable(true);
        buttons_->addButton(button, static_cast<int>(operation.id));
        bar->addWidget(button, 1);
    }
    buttons_->button(0)->setChecked(true);
    connect(buttons_, &QButtonGroup::idClicked, this, [this](int id) { choose(static_cast<Operation>(id)); });
    QBoxLayout* layout = column(this);
    layout->addLayout(bar);
    layout->addLayout(pages_, 1);
}

Form& OperationsPanel::choose(Operation operation) {
    const auto id = static_cast<int>(operation);
    auto& [form, page] = made_[id];
    if (!form) {
        form = std::ranges::find(kOperations, operation, &OperationEntry::id)->makeForm(session_);
        pages_->addWidget(page = scrolling(form));
    }
    buttons_->button(id)->setChecked(true);
    pages_->setCurrentWidget(page);
    page->show();
    return *form;
}

Form* OperationsPanel::current() const {
    return isVisible() ? made_.at(buttons_->checkedId()).first : nullptr;
}

void OperationsPanel::showEvent(QShowEvent* /*event*/) {
    choose(static_cast<Operation>(buttons_->checkedId()));
}

} // namespace h5prism::ui
