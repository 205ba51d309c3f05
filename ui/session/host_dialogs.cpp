#include "ui/session/host_dialogs.hpp"

#include "engine/core/url.hpp"
#include "ui/session/file_names.hpp"
#include "ui/session/folder_model.hpp"
#include "ui/session/host_bars.hpp"
#include "ui/session/hosts.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/list_view.hpp"
#include "ui/widgets/questions.hpp"
#include "ui/widgets/text.hpp"

#include <QDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>

#include <algorithm>
#include <filesystem>

namespace h5prism::ui {
namespace {

/// An address above the list of a folder. Enter lists a folder, or chooses a file.
class HostDialog : public QDialog {
public:
    HostDialog(Session& session, QWidget* parent, const QString& title, const QString& deed)
        : QDialog(parent), session_(session) {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(title);
        setObjectName("Host dialog");
        setName(*address_, "Address");
        setName(*list_, "Folder");
        list_->setModel(model_);
        list_->setFrameShape(QFrame::StyledPanel);
        list_->header()->setStretchLastSection(false);
        list_->header()->setSectionResizeMode(FolderModel::NameColumn, QHeaderView::Stretch);
        list_->setColumnWidth(FolderModel::DateColumn,
                              fontMetrics().horizontalAdvance("0000-00-00 00:00 00"));
        fields_->addRow(caption("Address"), address_);
        QPushButton* go = pushButton(
            deed, [this] { list_->selectionModel()->hasSelection() ? takeRows() : takeAddress(); });
        go->setDefault(true);
        buttons_->addStretch();
        buttons_->addWidget(pushButton("Close", [this] { reject(); }));
        buttons_->addWidget(go);
        QBoxLayout* layout = column(this, 14, 8);
        layout->addLayout(fields_);
        layout->addWidget(makeHostBars(hosts(), HostBarsPlace::Dialog));
        layout->addWidget(list_, 1);
        layout->addWidget(problem_);
        layout->addLayout(buttons_);
        problem_->hide();
        resize(700, 480);

        connect(address_, &QLineEdit::returnPressed, this, &HostDialog::takeAddress);
        connect(address_, &QLineEdit::textEdited, list_, &QAbstractItemView::clearSelection);
        connect(list_, &QAbstractItemView::activated, this, &HostDialog::takeRows);
        connect(&hosts(), &Hosts::retried, this, [this](const std::string& host) {
            const std::function<void()> again = again_; // It replaces itself.
            if (again && host == hosts().inDialog()) again();
        });
        connect(this, &QDialog::finished, this, [this] { turnTo({}); });
    }

protected:
    [[nodiscard]] Session& session() const { return session_; }
    [[nodiscard]] Hosts& hosts() const { return session_.hosts(); }
    [[nodiscard]] QLineEdit& address() const { return *address_; }
    [[nodiscard]] ListView& list() const { return *list_; }
    [[nodiscard]] FolderModel& model() const { return *model_; }
    [[nodiscard]] QFormLayout& fields() const { return *fields_; }
    [[nodiscard]] QBoxLayout& buttons() const { return *buttons_; }

    /// Acts on what is typed. May throw.
    virtual void enter(const std::string& typed) = 0;
    /// Acts on the chosen names, which are in the listed folder. A name that was typed need not exist.
    virtual void choose(const std::vector<std::string>& names) = 0;
    /// What the address has after the name of a folder that has just been listed.
    [[nodiscard]] virtual QString nameToKeep() const { return {}; }

    /// Lists the folder that a name on a host is in, and then goes into that name or chooses it.
    void goTo(const std::string& name) {
        const std::size_t slash = name.rfind('/');
        const std::string last = name.substr(slash + 1);
        if (last.empty() || last == "~") return browse(name);
        browse(name.substr(0, slash + 1), last);
    }

    void browse(const std::string& folder, const std::string& wanted = {}) {
        again_ = {};
        turnTo(protocol::hostOf(folder));
        hosts().retry(protocol::hostOf(folder));
        again_ = [=, this] { browse(folder, wanted); };
        complain({});
        model_->setListing({});
        list_->setEmptyText("Reading the folder…");
        listing_ = session_.engine().send(
            protocol::FolderRequest{folder}, [=, this](Outcome<protocol::FolderListing> outcome) {
                list_->setEmptyText({});
                // The host's own strip says why it cannot be reached.
                if (!outcome) return complain(hosts().canReach(folder) ? outcome.failure.message : "");
                model_->setListing(std::move(*outcome.reply));
                if (!wanted.empty()) return take({wanted});
                address_->setText(toText(model_->folder()) + nameToKeep());
            });
    }

    void complain(const std::string& message) {
        problem_->setText(oneLine(message));
        problem_->setVisible(!message.empty());
    }

    // A field has acted on Enter already, and must not press the default button too.
    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Down && address_->hasFocus() && model_->rowCount({}) > 0) {
            list_->setFocus();
            list_->setCurrentIndex(model_->index(0, 0));
        }
        if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) QDialog::keyPressEvent(event);
    }

    void takeAddress() try {
        if (!address_->text().trimmed().isEmpty()) enter(address_->text().trimmed().toStdString());
    } catch (const Error& error) {
        complain(error.what());
    }

private:
    /// An attempt to connect that nothing else waits for ends when the dialog leaves its host.
    void turnTo(const std::string& host) {
        const std::string left = hosts().inDialog();
        if (left == host) return;
        listing_ = {};
        const bool isNeeded = hosts().isIn(left, Hosts::Phase::Connected) ||
                              std::ranges::count(session_.knownFiles(), left, protocol::hostOf) > 0;
        if (!left.empty() && !isNeeded) hosts().disconnectFrom(left);
        hosts().setInDialog(host);
    }

    void takeRows() {
        std::vector<std::string> names;
        for (const QModelIndex& each : list_->selectionModel()->selectedRows())
            names.push_back(model_->at(each.row()).name);
        if (!names.empty()) take(names);
    }

    void take(std::vector<std::string> names) {
        const std::string first = names[0];
        std::erase_if(names, [this](const std::string& name) {
            const protocol::FolderEntry* entry = model_->find(name);
            return entry != nullptr && entry->isFolder;
        });
        if (names.empty()) browse(model_->folder() + first);
        else choose(names);
    }

    Session& session_;
    QLineEdit* address_ = new QLineEdit;
    ListView* list_ = new ListView;
    FolderModel* model_ = new FolderModel(this);
    QFormLayout* fields_ = new QFormLayout;
    QBoxLayout* buttons_ = row();
    Label* problem_ = new Label({}, Tone::Error);
    Ticket listing_;
    std::function<void()> again_;
};

/// Reads "ssh://host/path", and "host", "host/path" and "host:path" as scp does. Throws InvalidArgument.
std::string nameOnHost(const std::string& typed) {
    std::string name = typed;
    if (!protocol::isOnHost(typed)) {
        if (typed.find("://") != std::string::npos)
            throw Error(Status::InvalidArgument, "An address starts with ssh://, https://, http:// or s3://");
        const std::size_t colon = typed.find(':', typed.find(']') + 1);
        if (colon < typed.find('/') && !QChar::fromLatin1(typed[colon + 1]).isDigit()) {
            const char next = typed[colon + 1];
            name.replace(colon, 1, std::string(next == '/' ? "" : next == '~' ? "/" : "/~/"));
        }
        name = protocol::nameOn(name, {});
    }
    static_cast<void>(protocol::HostAddress::parse(protocol::hostOf(name)));
    return protocol::pathOnHost(name).empty() ? name + "/~" : name;
}

class ConnectDialog : public HostDialog {
public:
    ConnectDialog(Session& session, QWidget* parent, const std::string& start,
                  std::function<void(const std::vector<Source>&)> onChosen)
        : HostDialog(session, parent, "Connect", "Open"), onChosen_(std::move(onChosen)) {
        address().setPlaceholderText("user@host, https://server/run.h5 or s3://bucket/run.h5");
        setName(*prefix_, "Prefix");
        prefix_->setPlaceholderText("Optional, such as srun --gpus=1");
        prefix_->setToolTip("A command through which the engine is started on this host");
        fields().addRow(caption("Prefix"), prefix_);
        list().setSelectionMode(QAbstractItemView::ExtendedSelection);
        list().setEmptyText(
            "Type a host to browse its folders over ssh, or the URL of a file. Then press Enter.");
        connect(prefix_, &QLineEdit::returnPressed, this, &ConnectDialog::takeAddress);
        connect(&address(), &QLineEdit::textChanged, this, &ConnectDialog::showPrefix);
        connect(&address(), &QLineEdit::textEdited, this, [this](const QString& text) {
            const QString folder = toText(model().folder());
            model().setStart(text.startsWith(folder) ? text.mid(folder.size()).toStdString() : "");
        });
        const std::string folder = protocol::isOnHost(start) ? folderOf(start) : start;
        address().setText(toText(folder));
        address().selectAll();
        address().setFocus();
        if (protocol::isOnHost(folder) && hosts().canReach(folder)) browse(folder);
    }

private:
    void showPrefix() {
        const std::string typed = address().text().trimmed().toStdString();
        prefix_->setEnabled(!isUrl(typed));
        if (prefix_->isModified()) return;
        try {
            prefix_->setText(toText(protocol::prefixFor(protocol::hostOf(nameOnHost(typed)))));
        } catch (const Error&) { // What is typed so far names no host.
            prefix_->clear();
        }
    }

    void enter(const std::string& typed) override {
        if (isUrl(typed)) return finish({Source::parse(typed)});
        const std::string name = nameOnHost(typed);
        const std::string host = protocol::hostOf(name);
        const bool hasNewPrefix = prefix_->isModified();
        if (hasNewPrefix) protocol::setPrefix(host, prefix_->text().trimmed().toStdString());
        prefix_->setModified(false);
        // Reconnecting would lose the results that lie there.
        const bool isInUse = std::ranges::count(session().knownFiles(), host, protocol::hostOf) > 0;
        if (hasNewPrefix && !isInUse && hosts().all().contains(host)) hosts().disconnectFrom(host);
        if (protocol::pathOnHost(name).find("::") != std::string::npos) return finish({Source::parse(name)});
        goTo(name);
        if (hasNewPrefix && isInUse && !hosts().isIn(host, Hosts::Phase::Connecting))
            complain("The new prefix applies once you have chosen File > Disconnect, and connect again.");
    }

    void choose(const std::vector<std::string>& names) override {
        std::vector<Source> sources;
        for (const std::string& name : names) {
            if (model().find(name) == nullptr) return complain("This folder has no '" + name + "'");
            sources.push_back({model().folder() + name});
        }
        finish(sources);
    }

    // The files are opened first, so that the connection is known to be needed.
    void finish(const std::vector<Source>& sources) {
        onChosen_(sources);
        accept();
    }

    QLineEdit* prefix_ = new QLineEdit;
    std::function<void(const std::vector<Source>&)> onChosen_;
};

void askForLocalFile(QWidget* parent, const WriteQuestion& question,
                     const std::function<void(const std::string&)>& onChosen) {
    const QString proposal = toText(question.proposal);
    askWhereToSave(parent, question.title, isRemote(question.proposal) ? proposal.section('/', -1) : proposal,
                   {"HDF5 file (*." + question.suffix + ')'}, question.replaces,
                   [onChosen](const QString& chosen) { onChosen(chosen.toStdString()); });
}

class SaveOnHostDialog : public HostDialog {
public:
    SaveOnHostDialog(Session& session, QWidget* parent, const WriteQuestion& question,
                     const std::function<void(const std::string&)>& onChosen)
        : HostDialog(session, parent, question.title, "Save on the host"),
          question_(question),
          onChosen_(onChosen),
          name_(toText(question.proposal).section('/', -1) + '.' + question.suffix) {
        buttons().insertWidget(0, pushButton("Download…", [=, this] {
                                   reject();
                                   askForLocalFile(parent, question, onChosen);
                               }));
        address().setText(toText(folderOf(question.proposal)) + name_);
        address().setFocus();
        browse(folderOf(question.proposal));
    }

private:
    [[nodiscard]] QString nameToKeep() const override { return name_; }

    void enter(const std::string& typed) override {
        if (protocol::isOnHost(typed)) return goTo(nameOnHost(typed));
        // A name with no host is on the one that is shown.
        const bool isWhole = typed.starts_with('/') || model().folder().empty();
        const std::string root = protocol::nameOn(protocol::hostOf(question_.proposal), "/");
        goTo((isWhole ? root : model().folder()) + typed.substr(typed.starts_with('/') ? 1 : 0));
    }

    void choose(const std::vector<std::string>& names) override {
        const bool isComplete = names[0].find('.') != std::string::npos || model().find(names[0]) != nullptr;
        const std::string name = isComplete ? names[0] : names[0] + '.' + question_.suffix.toStdString();
        const auto finish = [this, file = model().folder() + name] {
            accept();
            onChosen_(file);
        };
        if (!question_.replaces || model().find(name) == nullptr) return finish();
        ask(this, "Replace " + oneLine(name) + '?', "This folder has a file of that name.", "Replace",
            finish);
    }

    WriteQuestion question_;
    std::function<void(const std::string&)> onChosen_;
    QString name_;
};

} // namespace

void askToConnect(Session& session, QWidget* parent, const std::string& start,
                  std::function<void(const std::vector<Source>&)> onChosen) {
    (new ConnectDialog(session, parent, start, std::move(onChosen)))->open();
}

void askWhereToWrite(Session& session, QWidget* parent, const WriteQuestion& question,
                     const std::function<void(const std::string&)>& onChosen) {
    if (!protocol::isOnHost(question.proposal)) return askForLocalFile(parent, question, onChosen);
    (new SaveOnHostDialog(session, parent, question, onChosen))->open();
}

WriteQuestion questionAboutCopy(const QString& title, const std::string& file, const std::string& ending,
                                bool replaces) {
    const std::filesystem::path name = withoutQuery(file);
    const QString suffix = toText(name.extension().string()).mid(1);
    return {title, folderOf(std::string(withoutQuery(file))) + name.stem().string() + ending,
            suffix.isEmpty() ? "h5" : suffix, replaces};
}

} // namespace h5prism::ui
