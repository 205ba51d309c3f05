#include "ui/shell/path_bar.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/shell/panes.hpp"
#include "ui/widgets/controls.hpp"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>
#include <QToolButton>

namespace h5prism::ui {

PathBar::PathBar(Session& session, Panes& panes)
    : session_(session),
      panes_(panes),
      back_(toolButton(Icon::Back, "Back", [this] { navigator().travel(-1); })),
      forward_(toolButton(Icon::Forward, "Forward", [this] { navigator().travel(1); })),
      path_(new QLineEdit),
      raw_(new QCheckBox("Raw values")) {
    setName(*path_, "Path");
    path_->setToolTip("Type a path, a struct field or a NumPy slice, such as /events/x[100:200].\nA slice "
                      "always lists its axes in HDF5's order.");
    path_->setAcceptDrops(false);
    raw_->setObjectName("Raw");
    raw_->setToolTip(
        "Show the stored numbers, without the scaling and missing values that the file declares");
    QBoxLayout* layout = row(this, 0, 2);
    layout->setContentsMargins(8, 8, 8, 2);
    layout->addWidget(back_);
    layout->addWidget(forward_);
    layout->addSpacing(4);
    layout->addWidget(path_, 1);
    layout->addSpacing(4);
    layout->addWidget(raw_);
    layout->addWidget(makeLinkButtons());
    connect(path_, &QLineEdit::returnPressed, this, [this] {
        const QString typed = path_->text();
        if (!path_->isModified() || typed.isEmpty()) return;
        // After a wrong path there is no subject to say which file is meant.
        if (navigator().place() && !typed.contains("::"))
            session_.open({navigator().place()->source.file, typed.toStdString()});
        else session_.open(session_.resolve(typed));
    });
    connect(raw_, &QCheckBox::clicked, &session_, &Session::setRaw);
    connect(&panes_, &Panes::moved, this, &PathBar::refresh);
    connect(&session_, &Session::subjectChanged, this, [this] {
        if (!path_->isModified()) refresh();
    });
    refresh();
}

Navigator& PathBar::navigator() const { return panes_.active().navigator(); }

QWidget* PathBar::makeLinkButtons() {
    auto* buttons = new QWidget;
    QBoxLayout* layout = row(buttons, 0, 2);
    layout->setContentsMargins(6, 0, 0, 0);
    layout->addWidget(caption("Link"));
    layout->addSpacing(2);
    for (const LinkName& name : kLinkNames) {
        QToolButton* button =
            toolButton(Icon::Link, name.deed, [this, link = name.link] { panes_.toggleLink(link); });
        button->setText(name.word);
        button->setToolButtonStyle(Qt::ToolButtonTextOnly);
        button->setCheckable(true);
        layout->addWidget(button);
        connect(&panes_, &Panes::linksChanged, button,
                [=, this] { button->setChecked(panes_.links().*name.link); });
    }
    buttons->hide();
    connect(&panes_, &Panes::linksChanged, buttons, [=, this] { buttons->setVisible(panes_.isSplit()); });
    return buttons;
}

void PathBar::edit() {
    path_->setFocus();
    path_->selectAll();
}

void PathBar::refresh() {
    back_->setEnabled(navigator().canTravel(-1));
    forward_->setEnabled(navigator().canTravel(1));
    const Place* place = navigator().place();
    // A difference cannot be typed, so it is only named.
    path_->setText(place && !place->minus ? session_.shortText(place->source) : QString());
    path_->setPlaceholderText(place && place->minus ? session_.shortText(place->source) + " − " +
                                                          session_.shortText(*place->minus)
                                                    : "file.h5::/path/field[slice]");
    raw_->setChecked(session_.raw());
    raw_->setVisible(session_.raw() || (session_.subject() && session_.subject()->description->isEncoded));
}

} // namespace h5prism::ui
