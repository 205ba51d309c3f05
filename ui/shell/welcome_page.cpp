#include "ui/shell/welcome_page.hpp"

#include "ui/session/file_names.hpp"
#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QPushButton>
#include <QToolButton>

namespace h5prism::ui {

WelcomePage::WelcomePage(std::function<void()> onOpen, std::function<void()> onDemo,
                         std::function<void()> onConnect, std::function<void(const QString&)> onRecent)
    : onRecent_(std::move(onRecent)), recent_(column(nullptr, 0, 2)) {
    setObjectName("Welcome");
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    Label* title = caption("h5prism");
    title->setTone(Tone::Normal);
    title->setFont(scaledFont(2.6, QFont::DemiBold));
    Label* purpose = caption("See every value of an HDF5 file. Sum, convert and compare it.");
    purpose->setFont(scaledFont(1.15));
    QPushButton* open = pushButton("Open a file…", std::move(onOpen));
    open->setDefault(true);
    QBoxLayout* buttons = row(nullptr, 0, 10);
    buttons->addStretch();
    for (QPushButton* button : {open, pushButton("Try the demo", std::move(onDemo))}) {
        button->setMinimumSize(150, 36);
        buttons->addWidget(button);
    }
    buttons->addStretch();
    IconLabel* picture = new IconLabel(96);
    picture->setIcon(logo());

    QBoxLayout* layout = column(this, 24, 10);
    layout->addStretch(2);
    for (QWidget* part : std::initializer_list<QWidget*>{picture, title, purpose})
        layout->addWidget(part, 0, Qt::AlignHCenter);
    layout->addSpacing(18);
    layout->addLayout(buttons);
    layout->addWidget(caption("or drop files anywhere in this window"), 0, Qt::AlignHCenter);
    layout->addWidget(wordButton(Icon::Link, "Connect to a host or a URL…", "Connect", std::move(onConnect)),
                      0, Qt::AlignHCenter);
    layout->addSpacing(12);
    layout->addLayout(recent_);
    layout->addStretch(3);
}

void WelcomePage::setRecent(const QStringList& files) {
    while (const std::unique_ptr<QLayoutItem> item{recent_->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    constexpr int kListWidth = 310; // That of the two buttons above.
    if (!files.isEmpty()) {
        Label* title = heading("Recent files");
        title->setFixedWidth(kListWidth);
        title->setContentsMargins(5, 0, 0, 4);
        recent_->addWidget(title, 0, Qt::AlignHCenter);
    }
    std::vector<std::string> listed;
    for (const QString& file : files.mid(0, 6)) listed.push_back(file.toStdString());
    for (const std::string& each : listed) {
        const QString file = toText(each);
        const QString where = isRemote(each) ? " on " + oneLine(originOf(each)) : "";
        const QString name =
            fontMetrics().elidedText(oneLine(distinctName(each, listed)) + where, Qt::ElideMiddle, 260);
        QToolButton* button =
            wordButton(Icon::File, QString(name).replace('&', "&&"), file, [this, file] { onRecent_(file); });
        button->setToolTip(plainTip(file));
        button->setFixedWidth(kListWidth);
        recent_->addWidget(button, 0, Qt::AlignHCenter);
    }
}

} // namespace h5prism::ui
