#include "ui/session/edit_prompts.hpp"

#include "engine/core/url.hpp"
#include "ui/session/edits.hpp"
#include "ui/session/session.hpp"
#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/questions.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPointer>
#include <QPushButton>

#include <filesystem>

namespace h5prism::ui {
namespace {

struct PromptField {
    QString name;
    std::string text{};
    /// Only its last name is selected at first.
    bool isPath = false;
};

struct FileEdit {
    std::string file;
    Edit edit;
};

struct Prompt {
    QString title;
    QString deed;
    /// The first empty field gets the keyboard focus, or else the last field.
    std::vector<PromptField> fields;
    QString hint;
    /// Gets the text of each field. It may throw an Error, which is then shown.
    std::function<FileEdit(const std::vector<std::string>&)> make;
};

class EditDialog : public QDialog {
public:
    EditDialog(Session& session, QWidget* window, Prompt prompt)
        : QDialog(window), session_(session), prompt_(std::move(prompt)) {
        setAttribute(Qt::WA_DeleteOnClose);
        setObjectName("Edit prompt");
        setWindowTitle(prompt_.title);
        setMinimumWidth(480);
        QBoxLayout* layout = column(this, 16, 6);
        QWidget* first = nullptr;
        for (const PromptField& field : prompt_.fields) {
            QWidget* input = makeInput(field);
            setName(*input, field.name);
            layout->addWidget(caption(field.name));
            layout->addWidget(input);
            if (!first && (field.text.empty() || &field == &prompt_.fields.back())) first = input;
        }
        layout->addWidget(new Label(prompt_.hint, Tone::Muted));
        layout->addWidget(problem_);
        problem_->hide();
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        confirm_ = buttons->addButton(prompt_.deed, QDialogButtonBox::AcceptRole);
        confirm_->setObjectName(prompt_.deed);
        layout->addSpacing(6);
        layout->addWidget(buttons);
        confirm_->setDefault(true); // This counts only once the button is in the dialog.
        connect(buttons, &QDialogButtonBox::accepted, this, &EditDialog::submit);
        connect(buttons, &QDialogButtonBox::rejected, this, [this] {
            if (!confirm_->isEnabled()) session_.edits().cancel();
            reject();
        });
        first->setFocus();
    }

private:
    /// What the user leaves alone keeps its bytes, which need not be UTF-8.
    QWidget* makeInput(const PromptField& field) {
        constexpr std::size_t kLongestLine = 200;
        const QString text = toText(field.text);
        if (!field.isPath && (field.text.size() > kLongestLine || text.contains('\n'))) {
            auto* box = new QPlainTextEdit(text);
            box->setFont(fixedFont());
            box->setTabChangesFocus(true);
            readers_.emplace_back([box, old = field.text] {
                const QString typed = box->document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
                return box->document()->isModified() ? typed.toStdString() : old;
            });
            return box;
        }
        auto* line = new QLineEdit(text);
        line->setMaxLength(std::numeric_limits<int>::max());
        const int start = field.isPath ? static_cast<int>(text.lastIndexOf('/')) + 1 : 0;
        line->setSelection(start, static_cast<int>(text.size()) - start);
        readers_.emplace_back([line, text, old = field.text] {
            return line->text() == text ? old : line->text().toStdString();
        });
        return line;
    }

    void refuse(const std::string& reason) {
        problem_->setText(oneLine(reason));
        problem_->show();
        confirm_->setEnabled(true);
        resize(width(), std::max(height(), heightForWidth(width())));
    }

    void submit() try {
        std::vector<std::string> texts;
        texts.reserve(readers_.size());
        for (const auto& read : readers_) texts.push_back(read());
        const FileEdit made = prompt_.make(texts);
        whenEditable(session_, this, made.file, [this, made] {
            confirm_->setEnabled(false);
            session_.edits().apply(made.file, made.edit,
                                   [alive = QPointer(this)](const protocol::Failure& failure) {
                                       if (alive && failure.status == Status::Ok) alive->accept();
                                       else if (alive) alive->refuse(failure.message);
                                   });
        });
    } catch (const Error& error) {
        refuse(error.what());
    }

    Session& session_;
    Prompt prompt_;
    std::vector<std::function<std::string()>> readers_;
    Label* problem_ = new Label({}, Tone::Error);
    QPushButton* confirm_ = nullptr;
};

void showPrompt(Session& session, QWidget* window, const std::string& file, const Prompt& prompt) {
    whenEditable(session, window, file, [=, &session] { (new EditDialog(session, window, prompt))->open(); });
}

/// A path that does not start with '/' is taken to lie in `group`.
std::string pathInGroup(const std::string& group, const std::string& typed) {
    if (typed.empty()) throw Error(Status::InvalidArgument, "Type a name");
    return typed.starts_with('/') ? typed : childOf({{}, group}, typed).path;
}

} // namespace

void whenEditable(Session& session, QWidget* window, const std::string& file,
                  const std::function<void()>& act) {
    if (session.edits().historyOf(file)) return act();
    if (!session.edits().canAllow(file)) {
        tell(window,
             isUrl(file) ? "A file on a web server or in S3 cannot be edited. Convert makes a copy that can."
                         : "Only an open file can be edited. Save a result first, and open that.",
             QMessageBox::Close);
        return;
    }
    ask(window, oneLine(lastName(file)) + " is open read-only.",
        "Edits stay pending, and the file stays as it is until you save them.", "Allow editing",
        [=, &session] {
            session.edits().allow(file);
            act();
        });
}

void askToSetValues(Session& session, QWidget* window, const Source& values, const std::string& old) {
    showPrompt(session, window, values.file,
               {"Set values",
                "Set",
                {{"Values to set", values.path, true}, {"Value", old}},
                "One value for all, or a list such as [1, 2, 3]. A slice lists its axes in HDF5's order.",
                [=](const std::vector<std::string>& texts) {
                    return FileEdit{values.file, {EditKind::Set, texts[0], texts[1], {}, values.raw}};
                }});
}

void askToSetAttribute(Session& session, QWidget* window, const Source& object, const std::string& name,
                       const std::string& old) {
    showPrompt(session, window, object.file,
               {"Set an attribute of " + oneLine(object.path),
                "Set",
                {{"Name", name}, {"Value", old}},
                "An attribute that exists keeps its type. A new one may be text, a number, a list such as "
                "[1, 2], or of a chosen type, as in float32(0.5).",
                [=](const std::vector<std::string>& texts) {
                    return FileEdit{object.file, {EditKind::Set, object.path, texts[1], texts[0]}};
                }});
}

void askToRenameAttribute(Session& session, QWidget* window, const Source& object, const std::string& name) {
    showPrompt(session, window, object.file,
               {"Rename the attribute " + oneLine(name),
                "Rename",
                {{"New name", name}},
                "It keeps its type and its value.",
                [=](const std::vector<std::string>& texts) {
                    return FileEdit{object.file,
                                    {EditKind::Move, object.path, object.path + '@' + texts[0], name}};
                }});
}

void deleteAttribute(Session& session, QWidget* window, const Source& object, const std::string& name) {
    const auto make = [=](const std::vector<std::string>& texts) {
        return FileEdit{object.file, {EditKind::Delete, object.path, {}, texts[0]}};
    };
    if (name.empty()) {
        return showPrompt(session, window, object.file,
                          {"Delete an attribute of " + oneLine(object.path),
                           "Delete",
                           {{"Name"}},
                           "The Inspector lists the attributes.",
                           make});
    }
    whenEditable(session, window, object.file,
                 [=, &session] { session.edits().apply(object.file, make({name}).edit); });
}

void askToRename(Session& session, QWidget* window, const Source& object) {
    showPrompt(session, window, object.file,
               {"Rename " + oneLine(object.path),
                "Rename",
                {{"New name", lastName(object.path)}},
                "Soft links, references and dimension scales follow it.",
                [=](const std::vector<std::string>& texts) {
                    return FileEdit{
                        object.file,
                        {EditKind::Move, object.path, pathInGroup(groupAbove(object.path), texts[0])}};
                }});
}

void askToMove(Session& session, QWidget* window, const Source& object, const std::string& proposal) {
    showPrompt(session, window, object.file,
               {"Move " + oneLine(object.path),
                "Move",
                {{"New path", proposal, true}},
                "Groups are made as needed. Soft links, references and dimension scales follow it.",
                [=](const std::vector<std::string>& texts) {
                    return FileEdit{
                        object.file,
                        {EditKind::Move, object.path, pathInGroup(groupAbove(object.path), texts[0])}};
                }});
}

void askToCopy(Session& session, QWidget* window, const Source& object, const Source& proposal) {
    const auto make = [=, &session](const std::vector<std::string>& texts) {
        const Source target = session.resolve(toText(texts[0]));
        if (!session.edits().canAllow(target.file))
            throw Error(Status::InvalidArgument, "Open " + target.file + " first, to copy into it");
        return FileEdit{target.file, {EditKind::Copy, target.path, object.text()}};
    };
    // Which file is edited is not known yet.
    (new EditDialog(session, window,
                    {"Copy " + session.shortText(object),
                     "Copy",
                     {{"Copy to", session.shortText(proposal).toStdString(), true}},
                     "An open file and a new path in it, as in other.h5::/group/name.",
                     make}))
        ->open();
}

void askForGroup(Session& session, QWidget* window, const Source& parent) {
    showPrompt(session, window, parent.file,
               {"New group",
                "Make",
                {{"Name"}},
                "It is made in " + oneLine(parent.path) + ", unless you type a whole path.",
                [=](const std::vector<std::string>& texts) {
                    return FileEdit{parent.file, {EditKind::Group, pathInGroup(parent.path, texts[0])}};
                }});
}

void deleteObject(Session& session, QWidget* window, const Source& object) {
    whenEditable(session, window, object.file,
                 [=, &session] { session.edits().apply(object.file, {EditKind::Delete, object.path}); });
}

Source placeInGroup(const Source& object, const Source& group) {
    const std::string name = lastName(object.path);
    return childOf(group, name.empty() ? std::filesystem::path(object.file).stem().string() : name);
}

void dropObject(Session& session, QWidget* window, const Source& object, const Source& group) {
    const Source target = placeInGroup(object, group);
    const bool isMove = object.file == group.file;
    const auto askIfTaken = [=, &session](const protocol::Failure& failure) {
        if (failure.status != Status::AlreadyExists) return;
        if (isMove) askToMove(session, window, object, target.path);
        else askToCopy(session, window, object, target);
    };
    const Edit edit = isMove ? Edit{EditKind::Move, object.path, target.path}
                             : Edit{EditKind::Copy, target.path, object.text()};
    whenEditable(session, window, group.file,
                 [=, &session] { session.edits().apply(group.file, edit, askIfTaken); });
}

} // namespace h5prism::ui
