#include "ui/shell/path_bar.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/protocol/browse.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/typed_expression.hpp"
#include "ui/shell/expression_line.hpp"
#include "ui/shell/panes.hpp"
#include "ui/shell/path_field.hpp"
#include "ui/widgets/controls.hpp"

#include <QBoxLayout>
#include <QCheckBox>
#include <QToolButton>

#include <filesystem>

namespace h5prism::ui {

PathBar::PathBar(Session& session, TreeModel& tree, Panes& panes)
    : session_(session),
      panes_(panes),
      back_(toolButton(Icon::Back, "Back", [this] { navigator().travel(-1); })),
      forward_(toolButton(Icon::Forward, "Forward", [this] { navigator().travel(1); })),
      path_(new PathField(
          session, tree, [this] { return shown(); }, *this)),
      expression_(new ExpressionLine(session, *path_, [this] { return shown(); })),
      raw_(new QCheckBox("Raw values")) {
    setName(*path_, "Path");
    path_->setToolTip(
        "Type a path, a struct field or a NumPy slice, such as /events/x[100:200], or = and an expression.\n"
        "Both always list their axes in HDF5's order.");
    path_->setPlaceholderText("file.h5::/path/field[slice], or =expression");
    path_->setAcceptDrops(false);
    raw_->setObjectName("Raw");
    raw_->setToolTip(
        "Show the stored numbers, without the scaling and missing values that the file declares");
    QBoxLayout* layout = row(nullptr, 0, 2);
    layout->setContentsMargins(8, 8, 8, 2);
    layout->addWidget(back_);
    layout->addWidget(forward_);
    layout->addSpacing(4);
    layout->addWidget(path_, 1);
    layout->addSpacing(4);
    layout->addWidget(raw_);
    layout->addWidget(makeLinkButtons());
    QBoxLayout* lines = column(this);
    lines->addLayout(layout);
    lines->addWidget(expression_);
    connect(path_, &QLineEdit::returnPressed, this, &PathBar::submit);
    connect(raw_, &QCheckBox::clicked, &session_, &Session::setRaw);
    connect(&panes_, &Panes::moved, this, &PathBar::refresh);
    connect(&panes_, &Panes::moved, this, [this] { lookingUp_ = {}; });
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

Source PathBar::shown() const { return navigator().place() ? navigator().place()->shown() : Source(); }

void PathBar::submit() {
    const QString typed = path_->text();
    if (!path_->isModified() || typed.isEmpty()) return;
    if (typed.startsWith('=')) return expression_->submit();
    // After a wrong path there is no subject to say which file is meant.
    const std::string file = homeFileOf(shown());
    const std::string name = typed.toStdString();
    lookingUp_ = {};
    if (file.empty() || startsWithFile(typed)) session_.open(session_.resolve(typed));
    else if (name.starts_with('/')) openObjectOrFile({file, name});
    else session_.open({file, '/' + name});
}

void PathBar::openObjectOrFile(const Source& object) {
    const Source file = Source::parse(object.path);
    const auto choose = [=, this](const Outcome<protocol::Description>& described) {
        session_.open(described ? object : file);
    };
    const auto onLooked = [=, this](const Outcome<protocol::FileVersions>& found) {
        const bool exists = found && found.reply->versions.at(0) != FileVersion();
        std::error_code ignored;
        if (!exists || std::filesystem::is_directory(file.file, ignored)) return session_.open(object);
        lookingUp_ = session_.engine().send(protocol::DescribeRequest{session_.withChoices(object)}, choose);
    };
    // The engine looks first, as a stalled disk must not make the window wait.
    lookingUp_ = session_.engine().send(protocol::VersionsRequest{{file.file}}, onLooked);
}

void PathBar::startExpression() {
    path_->setFocus();
    if (!path_->text().startsWith('=')) {
        const Subject* subject = session_.subject();
        path_->setText(subject && subject->dtype() ? typedText(session_, {{}, '=' + asOperand(shown())})
                                                   : "=");
        path_->setModified(true);
    }
    path_->end(false);
}

void PathBar::askForName() { expression_->askForName(); }

void PathBar::refresh() {
    back_->setEnabled(navigator().canTravel(-1));
    forward_->setEnabled(navigator().canTravel(1));
    const Source source = shown();
    path_->stopCompleting();
    if (source.isExpression()) path_->setText(typedText(session_, source));
    else path_->setText(source.file.empty() ? QString() : session_.shortText(source));
    if (!path_->hasFocus())
        path_->setCursorPosition(source.isExpression() ? 0 : static_cast<int>(path_->text().size()));
    raw_->setChecked(session_.raw());
    raw_->setVisible(session_.raw() || (session_.subject() && session_.subject()->description->isEncoded));
}

} // namespace h5prism::ui
