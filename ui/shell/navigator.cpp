#include "ui/shell/navigator.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/session/log_model.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>
#include <filesystem>

namespace h5prism::ui {
namespace {

constexpr std::size_t kPlacesRemembered = 200;
constexpr int kWatchMilliseconds = 700;
constexpr int kQuietMilliseconds = 60'000;

// Only "." is dropped: through a symbolic link, ".." does not undo the name before it.
std::string absoluteName(const std::string& file) {
    std::error_code ignored;
    std::filesystem::path name;
    for (const auto& part : std::filesystem::absolute(file.empty() ? "." : file, ignored)) {
        if (part != "." && !part.empty()) name /= part;
    }
    return name;
}

} // namespace

Navigator::Navigator(Session& session, TreeModel& tree, ViewArea& area)
    : session_(session), tree_(tree), area_(area) {
    connect(&session_, &Session::openRequested, this, &Navigator::open);
    connect(&session_, &Session::resultMade, &tree_, &TreeModel::addResult);
    connect(&session_, &Session::choicesChanged, this, [this] { describe(); });
    // A restart that was asked for lets damaged objects be tried again.
    connect(&session_.engine(), &EngineClient::restarted, this, [this](const protocol::Failure& reason) {
        if (reason.status == Status::Ok && area_.failure().status != Status::Ok) describe();
    });
    // Polling also sees writers on other machines, which inotify does not. It waits for the view, as a
    // file that grows all the time would otherwise never be drawn.
    connect(&watchTimer_, &QTimer::timeout, this, [this] {
        if (area_.isDrawn()) checkVersions();
    });
    watchTimer_.start(kWatchMilliseconds);
}

std::string Navigator::addFile(const std::string& file) {
    std::string name = absoluteName(file);
    if (tree_.holds(name)) return name;
    std::vector<std::string> files = session_.files();
    files.push_back(name);
    session_.setFiles(std::move(files));
    checkVersions();
    tree_.addFile(name);
    return name;
}

void Navigator::closeFile(const std::string& file) {
    std::vector<std::string> files = session_.files();
    std::erase(files, file);
    session_.setFiles(files);
    versions_.erase(file);
    const auto earlier = std::ranges::count(
        history_.begin(), history_.begin() + static_cast<std::ptrdiff_t>(position_), file, &Source::file);
    const bool wasHere = place() && place()->file == file;
    std::erase_if(history_, [&](const Source& source) { return source.file == file; });
    if (history_.empty() && !files.empty()) history_.push_back({files.back()});
    position_ = std::min(position_ - static_cast<std::size_t>(earlier),
                         std::max<std::size_t>(history_.size(), 1) - 1);
    if (wasHere) {
        session_.setSubject({});
        describe();
    }
    tree_.remove(file);
    std::erase_if(closing_, [](const Ticket& ticket) { return !ticket.pending(); });
    closing_.push_back(session_.engine().send(protocol::CloseFileRequest{file}, [](const auto&) {}));
    emit moved();
}

void Navigator::open(Source source, const std::optional<Coordinates>& at) {
    const bool isNew = !tree_.holds(absoluteName(source.file));
    source = {addFile(source.file), source.path.starts_with('/') ? source.path : '/' + source.path};
    if (!place() || *place() != source) {
        if (place()) history_.resize(position_ + 1);
        if (history_.size() == kPlacesRemembered) history_.pop_front();
        history_.push_back(source);
        position_ = history_.size() - 1;
    }
    describe(at, isNew && source.path == "/");
    emit moved();
}

bool Navigator::canTravel(int steps) const {
    return position_ + static_cast<std::size_t>(steps) < history_.size();
}

void Navigator::travel(int steps) {
    if (!canTravel(steps)) return;
    position_ += static_cast<std::size_t>(steps);
    describe();
    emit moved();
}

void Navigator::goUp() {
    Source above = session_.subject() ? session_.subject()->description->source : *place();
    if (above.path == place()->path) above.path.resize(std::max<std::size_t>(above.path.rfind('/'), 1));
    if (above.path != "/" || !tree_.isResult(above.file)) open(above);
}

void Navigator::reload(const std::string& file) {
    tree_.reload(file);
    emit session_.fileChanged(file);
    if (place() && (place()->file == file || linkedFile_ == file)) describe();
}

void Navigator::describe(const std::optional<Coordinates>& at, bool seekData) {
    describing_ = {};
    if (!place()) return;
    emit reading();
    const Source source = session_.withChoices(*place());
    area_.expect("Reading " + oneLine(source.path == "/" ? source.file : source.path).section('/', -1) + "…");
    describing_ = session_.engine().send(
        protocol::DescribeRequest{source}, [=, this](Outcome<protocol::Description> outcome) {
            if (!outcome) {
                session_.setSubject({});
                return area_.showFailure(outcome.failure, source);
            }
            const Subject subject{source, std::make_shared<protocol::Description>(std::move(*outcome.reply))};
            if (seekData && subject.description->kind == ObjectKind::Group) descend(subject);
            else arrive(subject, at);
        });
}

// A file opens on its NeXus plot, or on its only dataset.
void Navigator::descend(const Subject& group) {
    const ObjectInfo& info = *group.description;
    if (info.meaning.defaultPlot) {
        arrive(group, {});
        return open(*info.meaning.defaultPlot);
    }
    if (info.childCount != 1) return arrive(group, {});
    describing_ = session_.engine().send(
        protocol::ListRequest{group.source}, [=, this](const Outcome<Listing>& outcome) {
            const Entry only =
                outcome && !outcome.reply->entries.empty() ? outcome.reply->entries[0] : Entry{};
            if (!only.detailed || only.link != LinkKind::Hard || !only.cycle.empty() || !only.problem.empty())
                return arrive(group, {});
            history_[position_] = childOf(history_[position_], only.name);
            describe({}, true);
            emit moved();
        });
}

void Navigator::arrive(const Subject& subject, const std::optional<Coordinates>& at) {
    const ObjectInfo& info = *subject.description;
    linkedFile_ = info.location.file;
    if (!tree_.isResult(linkedFile_)) versions_.try_emplace(linkedFile_, Watched{info.version});
    session_.setSubject(subject);
    if (at && area_.current() && at->size() == subject.extents().size()) area_.current()->goTo(*at);
}

void Navigator::checkVersions() {
    protocol::VersionsRequest request{session_.files()};
    if (versions_.contains(linkedFile_) && !tree_.holds(linkedFile_)) request.files.push_back(linkedFile_);
    std::erase_if(versions_,
                  [&](const auto& known) { return std::ranges::count(request.files, known.first) == 0; });
    const bool allKnown = versions_.size() == request.files.size();
    if (request.files.empty() || (checking_.pending() && allKnown)) return;
    checking_ = session_.engine().send(
        request, [this, files = request.files](const Outcome<protocol::FileVersions>& outcome) {
            for (std::size_t i = 0; outcome && i < files.size(); ++i) {
                const FileVersion now = outcome.reply->versions[i];
                Watched& known = versions_.try_emplace(files[i], Watched{now}).first->second;
                if (std::exchange(known.version, now) == now) continue;
                if (known.quiet.hasExpired())
                    session_.log().add(LogLevel::Info, "'" + files[i] + "' has changed, and is read again");
                known.quiet.setRemainingTime(kQuietMilliseconds);
                reload(files[i]);
            }
        });
}

} // namespace h5prism::ui
