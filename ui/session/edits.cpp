#include "ui/session/edits.hpp"

#include "engine/core/url.hpp"
#include "ui/session/job_list.hpp"
#include "ui/session/log_model.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

using EditState = EditHistory::State;

void keepSteps(EngineClient& engine, EditHistory& history, std::size_t count) {
    for (; history.steps.size() > count; history.steps.pop_back())
        engine.removeScratchFile(history.steps.back().made.draft.layer);
    history.pending = std::min(history.pending, count);
}

void setNews(EditHistory& history, const std::string& news, bool isBad = false) {
    history.news = oneLine(news);
    history.isBadNews = isBad;
}

FileVersion expectedVersion(const EditHistory& history) {
    if (history.steps.empty()) return {};
    return history.pending == 0 ? history.steps[0].made.draft.base
                                : history.steps[history.pending - 1].made.version;
}

} // namespace

Edits::Edits(Session& session) : session_(session) {
    connect(&session_, &Session::fileChanged, this, &Edits::checkVersion);
}

bool Edits::canAllow(const std::string& file) const {
    return !isUrl(file) && std::ranges::count(session_.files(), file) != 0;
}

void Edits::allow(const std::string& file) {
    if (canAllow(file)) files_[file];
    emit changed();
}

void Edits::stop(const std::string& file) {
    if (!files_.contains(file)) return;
    discard(file);
    files_.erase(file);
    emit changed();
}

const EditHistory* Edits::historyOf(const std::string& file) const {
    const auto found = files_.find(file);
    return found == files_.end() ? nullptr : &found->second;
}

const EditMarks& Edits::marksOf(const std::string& file) const {
    static const EditMarks kNone;
    return files_.contains(file) ? files_.at(file).marks : kNone;
}

bool Edits::hasUnsaved(const std::string& file) const {
    return files_.contains(file) &&
           (files_.at(file).pending != 0 || std::ranges::count(waiting_, file, &Waiting::file) != 0);
}

void Edits::apply(const std::string& file, const Edit& edit, Done done) {
    if (!files_.contains(file)) return;
    waiting_.push_back({file, edit, std::move(done)});
    if (waiting_.size() == 1) makeNext();
}

void Edits::makeNext() {
    progress_ = {};
    if (waiting_.empty()) {
        emit changed();
        for (const auto& act : std::exchange(whenIdle_, {})) act();
        return;
    }
    const Waiting& next = waiting_.front();
    const EditHistory& history = files_.at(next.file);
    if (history.state == EditState::Saving)
        return receive({{}, {Status::FileInUse, "No edit can be made while the file is being saved"}});
    if (history.isOutdated())
        return receive({{}, {Status::FileChanged, "No edit can be added to those of an older version"}});
    protocol::DraftRequest request{next.file, history.layer(), next.edit,
                                   session_.engine().newScratchFile("edit", protocol::hostOf(next.file))};
    if (next.edit.kind == EditKind::Copy && isUrl(next.edit.value)) {
        const Source copied = Source::parse(next.edit.value);
        request.edit.value = Source{secretName(copied.file), copied.path}.text();
    }
    making_ = session_.engine().send(
        request, [this](const Outcome<protocol::DraftReply>& outcome) { receive(outcome); }, {},
        [this](Progress progress) {
            progress_ = progress;
            emit changed();
        });
    emit changed();
}

void Edits::receive(const Outcome<protocol::DraftReply>& outcome) {
    const Waiting finished = waiting_.front();
    EditHistory& history = files_.at(finished.file);
    protocol::Failure failure = outcome.failure;
    // The engine tells drafts apart by their files' versions, which two names of one file share.
    for (const auto& [name, other] : files_) {
        if (outcome && name != finished.file && !other.steps.empty() &&
            other.steps[0].made.draft.base == outcome.reply->draft.base)
            failure = {Status::FileInUse, "This file is already being edited under the name " + name};
    }
    if (failure.status == Status::Ok) {
        const Change& change = outcome.reply->change;
        keepSteps(session_.engine(), history, history.pending);
        history.steps.push_back({finished.edit, *outcome.reply});
        ++history.pending;
        std::string news = change.summary + '.';
        for (const std::string& note : change.notes) news += ' ' + note;
        setNews(history, news);
        session_.log().add(LogLevel::Info, "Pending: " + news);
        show(finished.file, outcome.reply->version);
        announce(finished.file, change, false);
    } else {
        setNews(history, failure.message, failure.status != Status::Cancelled);
    }
    waiting_.pop_front();
    makeNext();
    if (finished.done) finished.done(failure);
}

void Edits::whenIdle(std::function<void()> act) {
    emit typingEnds();
    if (waiting_.empty()) act();
    else whenIdle_.push_back(std::move(act));
}

bool Edits::canTravel(const std::string& file, int steps) const {
    const EditHistory* history = historyOf(file);
    return history && history->state == EditState::Open && waiting_.empty() &&
           history->pending + static_cast<std::size_t>(steps) <= history->steps.size();
}

void Edits::travel(const std::string& file, int steps) {
    if (!canTravel(file, steps)) return;
    EditHistory& history = files_.at(file);
    const Change change = history.steps[steps < 0 ? --history.pending : history.pending++].made.change;
    setNews(history, (steps < 0 ? "Undone: " : "Redone: ") + change.summary + '.');
    show(file, expectedVersion(history));
    announce(file, change, steps < 0);
    emit changed();
}

void Edits::discard(const std::string& file) {
    const bool wasWorking = working() == file;
    if (wasWorking) making_ = {};
    std::erase_if(waiting_, [&](const Waiting& each) { return each.file == file; });
    EditHistory& history = files_.at(file);
    const EditHistory old = std::exchange(history, {});
    history.steps = old.steps;
    keepSteps(session_.engine(), history, 0);
    if (old.pending != 0) show(file, {});
    for (std::size_t step = old.isOutdated() ? 0 : old.pending; step-- > 0;)
        announce(file, old.steps[step].made.change, true);
    if (wasWorking) makeNext();
    emit changed();
}

void Edits::applyAgain(const std::string& file) {
    const EditHistory& history = files_.at(file);
    std::vector<Edit> edits;
    edits.reserve(history.pending);
    for (std::size_t step = 0; step < history.pending; ++step) edits.push_back(history.steps[step].edit);
    discard(file);
    const auto refused = std::make_shared<std::size_t>(0);
    for (const Edit& edit : edits) {
        apply(file, edit, [=, this, count = edits.size()](const protocol::Failure& failure) {
            *refused += failure.status == Status::Ok ? 0 : 1;
            if (*refused == 0 || !files_.contains(file)) return;
            setNews(files_.at(file),
                    std::to_string(*refused) + " of the " + std::to_string(count) +
                        " edits no longer applied; the Log says why.",
                    true);
            emit changed();
        });
    }
}

void Edits::save(const std::string& file, const std::string& output, const Done& done) {
    if (!files_.contains(file) || !canTravel(file, -1)) return;
    files_.at(file).state = EditState::Saving;
    const protocol::SaveDraftRequest request{file, files_.at(file).layer(), output};
    const std::string name = lastName(output.empty() ? file : output);
    const auto finish = [=, this](const Outcome<protocol::Edited>& outcome) {
        if (!files_.contains(file)) return;
        EditHistory& history = files_.at(file);
        history.state = EditState::Open;
        history.wasSaveCutOff |= outcome.failure.status == Status::EngineStopped;
        setNews(history, outcome.failure.message, true);
        if (outcome && output.empty()) {
            keepSteps(session_.engine(), history, 0);
            history.wasSaveCutOff = false;
            show(file, {});
        } else if (outcome) {
            discard(file);
        }
        if (outcome) setNews(history, "Saved " + name + '.');
        checkVersion(file);
        emit changed();
        done(outcome.failure);
    };
    session_.jobs().start("Save " + oneLine(name), output.empty() ? commandFor(file) : "", request, this,
                          finish);
    emit changed();
}

std::string Edits::commandFor(const std::string& file) const {
    const EditHistory& history = files_.at(file);
    protocol::EditRequest request{file};
    std::set<bool> rawChoices;
    for (std::size_t step = 0; step < history.pending; ++step) {
        const Edit& edit = request.edits.emplace_back(history.steps[step].edit);
        if (edit.kind == EditKind::Set && !edit.attribute) rawChoices.insert(edit.raw);
    }
    // In a command either all values are raw or none is.
    return rawChoices.size() > 1 ? "" : commandLine(request, {});
}

void Edits::publishDrafts() {
    std::vector<ShownDraft> drafts;
    for (auto& [name, history] : files_) {
        history.marks = {};
        if (history.pending == 0 || history.isOutdated()) continue;
        drafts.push_back(history.steps[history.pending - 1].made.draft);
        for (std::size_t step = 0; step < history.pending; ++step)
            history.marks.add(history.steps[step].made.change);
    }
    session_.engine().setDrafts(std::move(drafts));
}

void Edits::show(const std::string& file, const FileVersion& version) {
    publishDrafts();
    emit redrafted(file, version);
}

void Edits::announce(const std::string& file, const Change& change, bool isUndone) {
    if (change.kind == EditKind::Set || change.place.attribute) return;
    std::string from = change.place.path;
    std::string to = change.to.path;
    if (isUndone != (change.kind == EditKind::Group || change.kind == EditKind::Copy)) std::swap(from, to);
    emit relocated(file, from, to);
}

void Edits::checkVersion(const std::string& file) {
    if (!files_.contains(file) || files_.at(file).steps.empty()) return;
    files_.at(file).checking = session_.engine().send(
        protocol::VersionsRequest{{file}}, [this, file](const Outcome<protocol::FileVersions>& outcome) {
            EditHistory& history = files_.at(file);
            if (!outcome || history.state != EditState::Open || history.steps.empty() ||
                outcome.reply->versions.at(0) == expectedVersion(history))
                return;
            keepSteps(session_.engine(), history, history.pending);
            if (history.pending != 0)
                history.state = history.wasSaveCutOff ? EditState::PerhapsSaved : EditState::Outdated;
            if (!history.isBadNews) setNews(history, {});
            publishDrafts();
            emit changed();
        });
}

} // namespace h5prism::ui
