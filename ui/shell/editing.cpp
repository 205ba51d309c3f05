#include "ui/shell/editing.hpp"

#include "ui/session/edit_prompts.hpp"
#include "ui/session/edits.hpp"
#include "ui/session/host_dialogs.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/panes.hpp"
#include "ui/widgets/questions.hpp"
#include "ui/widgets/text.hpp"

#include <QPushButton>

namespace h5prism::ui {
namespace {

QString listOfEdits(const EditHistory& history) {
    constexpr std::size_t kListed = 10;
    QStringList lines;
    for (std::size_t step = 0; step < std::min(history.pending, kListed); ++step)
        lines << "• " + oneLine(history.steps[step].made.change.summary, 120);
    if (history.pending > kListed) lines << "and " + countText(history.pending - kListed) + " more";
    return lines.join('\n');
}

QString saveCostText(const SaveCost& cost) {
    QString text = cost.copiedBytes == 0
                       ? "Saving clones the file, which costs nothing on this disk, and writes "
                       : "Saving copies the whole file, " + bytesText(cost.copiedBytes) + ", and writes ";
    text += bytesText(cost.changedBytes) + " of changes into the copy, which then takes the file's place. " +
            "The disk has " + bytesText(cost.freeBytes) + " free.";
    return cost.otherNames == 0 ? text : text + " Other hard links to the file keep its old content.";
}

QPushButton* addChoice(QMessageBox& box, const QString& text, QObject* receiver,
                       const std::function<void()>& act) {
    QPushButton* button = box.addButton(text, QMessageBox::AcceptRole);
    // Queued, so that the box has closed by then.
    QObject::connect(button, &QPushButton::clicked, receiver, act, Qt::QueuedConnection);
    return button;
}

} // namespace

QString pendingText(std::size_t count) {
    return countText(count) + (count == 1 ? " pending edit" : " pending edits");
}

Editing::Editing(Session& session, OpenFiles& files, Panes& panes, QWidget* window)
    : session_(session), panes_(panes), window_(window) {
    connect(&session_.edits(), &Edits::redrafted, &files, &OpenFiles::reloadAs);
    connect(&session_.edits(), &Edits::relocated, this, &Editing::follow);
}

std::string Editing::currentFile() const {
    const Place* place = panes_.active().navigator().place();
    return place && !place->minus ? place->source.file : std::string();
}

// A link that dangles has no subject, but can be renamed and deleted.
Source Editing::currentObject() const {
    const Source& place = panes_.active().navigator().place()->source;
    const Subject* subject = session_.subject();
    const bool isRead = subject && subject->source.file == place.file && subject->source.path == place.path;
    return isRead ? objectOf(*subject) : place;
}

Source Editing::currentValues() const {
    const Subject& subject = *session_.subject();
    const std::optional<Shown>& shown = session_.shown();
    if (!shown) return subject.source;
    if (!session_.region()) return subject.sliced(shown->selection);
    return (shown->column ? *shown->column : subject).sliced(*session_.region());
}

void Editing::follow(const std::string& file, const std::string& from, const std::string& to) {
    if (from.empty()) return session_.open({file, to});
    for (Pane* pane : panes_.all()) {
        const Place* place = pane->navigator().place();
        if (!place || place->minus || place->source.file != file || !isWithin(place->source.path, from))
            continue;
        pane->navigator().open(
            {file, to.empty() ? groupAbove(from) : to + place->source.path.substr(from.size())});
    }
}

std::vector<Action> Editing::historyActions() {
    const auto travel = [this](const char* name, const char* key, int steps) {
        return Action{name,
                      QKeySequence(key),
                      [=, this] { session_.edits().travel(currentFile(), steps); },
                      {},
                      [=, this] { return session_.edits().canTravel(currentFile(), steps); }};
    };
    return {travel("Undo", "Ctrl+Z", -1), travel("Redo", "Ctrl+Shift+Z", 1)};
}

std::vector<Action> Editing::objectActions() {
    using Ask = std::function<void(Session&, QWidget*, const Source&)>;
    const auto mayEdit = [this] { return session_.edits().canAllow(currentFile()); };
    const auto inFile = [=, this] { return mayEdit() && !currentObject().isExpression(); };
    const auto belowRoot = [=, this] {
        const bool isField = session_.subject() && session_.subject()->description->kind == ObjectKind::Field;
        return inFile() && !isField && currentObject().path != "/";
    };
    const auto isRead = [=, this] { return inFile() && session_.subject() != nullptr; };
    const auto onObject = [this](const char* name, const Ask& ask, const std::function<bool()>& enabled) {
        return Action{name, {}, [=, this] { ask(session_, window_, currentObject()); }, {}, enabled};
    };
    const auto isAllowed = [this] { return session_.edits().historyOf(currentFile()) != nullptr; };
    const auto copy = [](Session& session, QWidget* window, const Source& object) {
        // Another file is proposed, and of those one that is being edited.
        Source group{object.file};
        for (const std::string& file : session.files()) {
            if (file != object.file && (group.file == object.file || session.edits().historyOf(file)))
                group.file = file;
        }
        askToCopy(session, window, object, placeInGroup(object, group));
    };
    const auto newGroup = [](Session& session, QWidget* window, const Source& object) {
        const bool isGroup = session.subject() && session.subject()->description->kind == ObjectKind::Group;
        askForGroup(session, window, isGroup ? object : Source{object.file, groupAbove(object.path)});
    };
    return {{"Allow editing", QKeySequence("Ctrl+Shift+A"),
             [=, this] { isAllowed() ? askToStop(currentFile()) : session_.edits().allow(currentFile()); },
             std::nullopt, mayEdit, isAllowed},
            {"Set values…",
             {},
             [this] { askToSetValues(session_, window_, currentValues()); },
             {},
             [=, this] {
                 // The selected rows of a filtered or sorted table are no slice of the dataset.
                 return isRead() && session_.subject()->hasValues() &&
                        !(session_.shown() && session_.shown()->rows);
             }},
            onObject(
                "Set attribute…",
                [](Session& session, QWidget* window, const Source& object) {
                    askToSetAttribute(session, window, object);
                },
                isRead),
            onObject(
                "Delete attribute…",
                [](Session& session, QWidget* window, const Source& object) {
                    deleteAttribute(session, window, object);
                },
                [=, this] { return isRead() && !session_.subject()->description->attributes.empty(); }),
            onObject("New group…", newGroup, inFile),
            onObject("Rename…", askToRename, belowRoot),
            onObject(
                "Move to…",
                [](Session& session, QWidget* window, const Source& object) {
                    askToMove(session, window, object, object.path);
                },
                belowRoot),
            onObject("Copy to file…", copy, [this] { return !currentFile().empty() && session_.subject(); }),
            onObject("Delete", deleteObject, belowRoot)};
}

std::vector<Action> Editing::fileActions() {
    const auto hasUnsaved = [this] { return session_.edits().hasUnsaved(currentFile()); };
    return {{"Save edits…", {}, [this] { askToSave(currentFile()); }, {}, hasUnsaved},
            {"Save edits in a copy…", {}, [this] { askToSaveCopy(currentFile(), [] {}); }, {}, hasUnsaved},
            {"Discard edits…", {}, [this] { askToDiscard(currentFile()); }, {}, hasUnsaved}};
}

void Editing::askToSave(const std::string& file, const std::function<void()>& then) {
    session_.edits().whenIdle([=, this] {
        const EditHistory* history = session_.edits().historyOf(file);
        if (!history || history->pending == 0 || history->state == EditHistory::State::Saving) return;
        costing_ = session_.engine().send(
            protocol::SaveCostRequest{file, history->layer()},
            [=, this](const Outcome<SaveCost>& cost) { confirmSave(file, cost, then); });
    });
}

void Editing::confirmSave(const std::string& file, const Outcome<SaveCost>& cost,
                          const std::function<void()>& then) {
    const EditHistory* history = session_.edits().historyOf(file);
    if (!history) return;
    const QString name = oneLine(lastName(file));
    const QString text = cost ? "Save " + pendingText(history->pending) + " in " + name + "?\n\n" +
                                    listOfEdits(*history) + "\n\n" + saveCostText(*cost.reply)
                              : name + " cannot be saved.\n\n" + oneLine(cost.failure.message) + '.';
    QMessageBox& box = tell(window_, text, QMessageBox::Cancel);
    if (cost.failure.status != Status::FileChanged)
        addChoice(box, "Save in a copy…", this, [=, this] { askToSaveCopy(file, then); });
    if (!cost) return;
    box.setDefaultButton(addChoice(box, "Save", this, [=, this] {
        session_.edits().save(file, {}, [then](const protocol::Failure& failure) {
            if (failure.status == Status::Ok) then();
        });
    }));
}

void Editing::askToSaveCopy(const std::string& file, const std::function<void()>& then) {
    askWhereToWrite(session_, window_,
                    questionAboutCopy("Save a whole copy of the file, with the edits", file, "-edited", true),
                    [=, this](const std::string& chosen) {
                        const std::string output = absoluteName(chosen);
                        const auto open = [=, this](const protocol::Failure& failure) {
                            if (failure.status != Status::Ok) return;
                            session_.open({output});
                            then();
                        };
                        session_.edits().whenIdle(
                            [=, this] { session_.edits().save(file, output == file ? "" : output, open); });
                    });
}

void Editing::askToDiscard(const std::string& file) {
    const EditHistory& history = *session_.edits().historyOf(file);
    if (history.state == EditHistory::State::Saving) return;
    ask(window_, "Discard " + pendingText(history.pending) + " of " + oneLine(lastName(file)) + '?',
        listOfEdits(history), "Discard", [=, this] { session_.edits().discard(file); });
}

void Editing::askToStop(const std::string& file) {
    askBeforeLosing(file, [=, this] { session_.edits().stop(file); });
}

bool Editing::wouldLose() const {
    emit session_.edits().typingEnds();
    return std::ranges::any_of(session_.edits().files(),
                               [this](const auto& each) { return session_.edits().hasUnsaved(each.first); });
}

void Editing::askBeforeLosing(const std::string& file, const std::function<void()>& close) {
    emit session_.edits().typingEnds();
    std::vector<std::string> files;
    for (const auto& each : session_.edits().files()) {
        if (file.empty() || each.first == file) files.push_back(each.first);
    }
    askForEach(std::move(files), close);
}

// Nothing is discarded here, as the user may still cancel at a later question.
void Editing::askForEach(std::vector<std::string> files, const std::function<void()>& close) {
    std::erase_if(files, [this](const std::string& file) { return !session_.edits().hasUnsaved(file); });
    if (files.empty()) return close();
    const std::string file = files.back();
    files.pop_back();
    const auto goOn = [=, this] { askForEach(files, close); };
    QMessageBox& box = ask(window_, oneLine(lastName(file)) + " has edits that are not saved.",
                           listOfEdits(*session_.edits().historyOf(file)), "Discard", goOn);
    addChoice(box, "Save…", this, [=, this] { askToSave(file, goOn); });
}

} // namespace h5prism::ui
