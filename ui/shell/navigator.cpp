#include "ui/shell/navigator.hpp"

#include "engine/core/url.hpp"
#include "engine/protocol/browse.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/pane.hpp"
#include "ui/tree/tree_model.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr std::size_t kPlacesRemembered = 200;

} // namespace

Navigator::Navigator(Session& session, TreeModel& tree, OpenFiles& files, Pane& pane)
    : session_(session), tree_(tree), files_(files), pane_(pane) {
    connect(&session_, &Session::choicesChanged, this, [this] { describe(); });
    connect(&session_, &Session::fileChanged, this, [this](const std::string& file) {
        if (reads(file)) describe();
    });
    connect(
        &session_.expressions(), &NamedExpressions::changed, this,
        [this] {
            const Subject* shown = pane_.subject();
            if (shown && !describing_.pending() &&
                shown->givenName != session_.expressions().nameOf(shown->source))
                describe();
        },
        Qt::QueuedConnection);
    // A restart that was asked for lets damaged objects be tried again.
    connect(&session_.engine(), &EngineClient::restarted, this, [this](const protocol::Failure& reason) {
        if (reason.status == Status::Ok && pane_.failure().status != Status::Ok) describe();
    });
}

bool Navigator::reads(const std::string& file) const {
    return place() && (place()->involves(file) || linkedFiles_.contains(file));
}

void Navigator::forget(const std::string& file) {
    const auto involvesFile = [&](const Place& each) { return each.involves(file); };
    const auto earlier = std::count_if(
        history_.begin(), history_.begin() + static_cast<std::ptrdiff_t>(position_), involvesFile);
    const bool wasHere = place() && place()->involves(file);
    std::erase_if(history_, involvesFile);
    std::vector<std::string> others = session_.files();
    std::erase(others, file);
    if (history_.empty() && !others.empty()) history_.push_back({{others.back()}});
    position_ = std::min(position_ - static_cast<std::size_t>(earlier),
                         std::max<std::size_t>(history_.size(), 1) - 1);
    if (!wasHere) return;
    pane_.want({});
    pane_.showSubject({});
    describe();
}

void Navigator::stop() {
    describing_ = {};
    difference_.reset();
    history_.clear();
    position_ = 0;
    pane_.showSubject({});
}

bool Navigator::waitsForServer() const {
    return describing_.pending() && std::ranges::any_of(sourcesIn(place()->shown()), isUrl, &Source::file);
}

void Navigator::cancel() {
    describing_ = {};
    difference_.reset();
    if (place()) pane_.showFailure({Status::Cancelled, "It has not been read."}, place()->shown());
}

void Navigator::moveTo(Place place) {
    place.source = files_.add(place.source);
    if (place.minus) place.minus = files_.add(*place.minus);
    if (this->place() && *this->place() == place) return;
    if (this->place()) history_.resize(position_ + 1);
    if (history_.size() == kPlacesRemembered) history_.pop_front();
    history_.push_back(place);
    position_ = history_.size() - 1;
    pane_.want({});
}

void Navigator::open(const Source& source, const std::optional<Coordinates>& at) {
    // Statistics lead to elements of a difference by its expression.
    if (place() && place()->minus && place()->shown().path == source.path) return describe(at);
    const bool isNew = !tree_.holds(absoluteName(source.file));
    moveTo({source});
    describe(at, isNew && place()->source.path == "/");
    emit moved();
}

void Navigator::restore(const PaneState& state) {
    moveTo(state.place);
    describe();
    pane_.want(state.view);
    emit moved();
}

bool Navigator::canTravel(int steps) const {
    return position_ + static_cast<std::size_t>(steps) < history_.size();
}

void Navigator::travel(int steps) {
    if (!canTravel(steps)) return;
    position_ += static_cast<std::size_t>(steps);
    pane_.want({});
    describe();
    emit moved();
}

void Navigator::goUp() {
    const Source& here = place()->source;
    if (here.isExpression()) {
        if (const std::vector<Source> sources = browsableSourcesIn(here); !sources.empty()) open(sources[0]);
        return;
    }
    Source above = pane_.subject() && !place()->minus ? pane_.subject()->description->source : here;
    if (above.path == here.path && !place()->minus)
        above.path.resize(std::max<std::size_t>(above.path.rfind('/'), 1));
    if (above.path != "/" || !tree_.isResult(above.file)) open(above);
}

void Navigator::describe(const std::optional<Coordinates>& at, bool seekData) {
    describing_ = {};
    difference_.reset();
    if (!place()) return;
    emit reading();
    if (!place()->shown().isExpression()) return describeSource(place()->source, at, seekData);
    if (!place()->minus) return describeExpression(at);
    pane_.expect("Reading…");
    difference_.emplace(
        session_, place()->source, *place()->minus,
        DifferenceCheck::Listener{[=, this] { describeExpression(at); },
                                  [this](const protocol::Failure& failure, const Source& source) {
                                      pane_.showFailure(failure, source);
                                  }});
}

void Navigator::describeSource(const Source& plain, const std::optional<Coordinates>& at, bool seekData) {
    const Source source = session_.withChoices(plain);
    pane_.expect("Reading " + briefName(source) + "…");
    describing_ = session_.engine().send(
        protocol::DescribeRequest{source}, [=, this](Outcome<protocol::Description> outcome) {
            if (!outcome) return pane_.showFailure(outcome.failure, source);
            const Subject subject = session_.subjectOf(source, std::move(*outcome.reply));
            if (seekData && subject.description->kind == ObjectKind::Group) descend(subject);
            else arrive(subject, at);
        });
}

void Navigator::describeExpression(const std::optional<Coordinates>& at) {
    const Source source = session_.withChoices(place()->shown());
    pane_.expect("Reading " + briefName(source) + "…");
    const auto watch = [=, this](const Outcome<protocol::ExpressionOutline>& outcome) {
        const protocol::VersionsRequest request{outcome ? outcome.reply->files : std::vector<std::string>()};
        linkedFiles_ = {request.files.begin(), request.files.end()};
        describing_ =
            session_.engine().send(request, [=, this](const Outcome<protocol::FileVersions>& found) {
                for (std::size_t i = 0;
                     found && i < std::min(request.files.size(), found.reply->versions.size()); ++i)
                    files_.noteVersion(request.files[i], found.reply->versions[i]);
                if (!outcome || !outcome.reply->problem) return describeSource(source, at, false);
                pane_.showFailure({outcome.reply->problem->status, outcome.reply->problem->message}, source);
            });
    };
    describing_ = session_.engine().send(protocol::ExpressionRequest{source}, watch);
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
            history_[position_].source = childOf(history_[position_].source, only.name);
            describe({}, true);
            emit moved();
        });
}

void Navigator::arrive(const Subject& subject, const std::optional<Coordinates>& at) {
    if (!subject.source.isExpression()) linkedFiles_ = {subject.description->location.file};
    files_.noteVersion(subject);
    pane_.showSubject(subject);
    if (at && pane_.current() && at->size() == subject.extents().size()) pane_.current()->goTo(*at);
}

} // namespace h5prism::ui
