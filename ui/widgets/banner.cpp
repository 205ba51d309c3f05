#include "ui/widgets/banner.hpp"

#include <QBoxLayout>
#include <QPushButton>

namespace h5prism::ui {

Banner::Banner(const QString& name) : buttons_(row()) {
    setObjectName(name);
    QBoxLayout* line = row(nullptr, 0, 12);
    line->setContentsMargins(12, 6, 8, 6);
    line->addWidget(text_, 1);
    line->addLayout(buttons_);
    QBoxLayout* layout = column(this);
    layout->addLayout(line);
    layout->addWidget(divider());
    hide();
}

void Banner::present(const QString& text, Tone tone, const std::vector<Choice>& choices) {
    while (const std::unique_ptr<QLayoutItem> item{buttons_->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    text_->setText(text);
    text_->setTone(tone);
    for (const Choice& choice : choices) {
        buttons_->addWidget(pushButton(choice.text, [this, act = choice.act] {
            hide();
            act();
        }));
    }
    show();
}

} // namespace h5prism::ui
