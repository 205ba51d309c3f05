#include "ui/shell/navigator.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/pane.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr std::size_t kPlacesRemembered = 200;

} // namespace

Navigator::Navigator(Session& session, TreeModel& tree, OpenFiles& files, Pane& pane)
    : session_(session), tree_(tree), files_(files), pane_(pane) {
    connect(&session_, &Session::choicesChanged, this, [this] { describe(); });
    connect(&session_, &Session::fileChanged, this, [this](const std::string& file) {
        if (!reads(file)) return;
        dropDifference();
        describe();
    });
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
    dropDifference();
    pane_.want({});
    pane_.showSubject({});
    describe();
}

void Navigator::stop() {
    describing_ = {};
    dropDifference();
    history_.clear();
    position_ = 0;
    pane_.showSubject({});
}

void Navigator::moveTo(Place place) {
    const auto plain = [this](const Source& source) {
        return Source{files_.add(source.file),
                      source.path.starts_with('/') ? source.path : '/' + source.path};
    };
    place.source = plain(place.source);
    if (place.minus) place.minus = plain(*place.minus);
    if (this->place() && *this->place() == place) return;
    if (this->place()) history_.resize(position_ + 1);
    if (history_.size() == kPlacesRemembered) history_.pop_front();
    history_.push_back(place);
    position_ = history_.size() - 1;
    dropDifference();
    pane_.want({});
}

void Navigator::open(const Source& source, const std::optional<Coordinates>& at) {
    // Statistics lead to elements of the difference by the name of its scratch file.
    if (difference_ && difference_->result() && difference_->result()->file == source.file)
        return describe(at);
    const bool isNew = !tree_.holds(absoluteName(source.file));
    moveTo({source});
    describe(at, isNew && place()->source.path == "/");
    emit moved();
}

void Navigator::restore(const PaneState& state, bool mayWrite) {
    mayWrite_ = mayWrite;
    dropDifference();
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
    dropDifference();
    pane_.want({});
    describe();
    emit moved();
}

void Navigator::goUp() {
    const Source& here = place()->source;
    Source above = pane_.subject() && !place()->minus ? pane_.subject()->description->source : here;
    if (above.path == here.path && !place()->minus)
        above.path.resize(std::max<std::size_t>(above.path.rfind('/'), 1));
    if (above.path != "/" || !tree_.isResult(above.file)) open(above);
}

void Navigator::describe(const std::optional<Coordinates>& at, bool seekData) {
    describing_ = {};
    if (!place()) return;
    emit reading();
    if (!place()->minus) return describeSource(place()->source, at, seekData);
    if (!difference_ || !difference_->isOf(place()->source, *place()->minus)) makeDifference();
    else if (difference_->result()) describeSource(*difference_->result(), at, false);
}

void Navigator::describeSource(const Source& plain, const std::optional<Coordinates>& at, bool seekData) {
    const Source source = session_.withChoices(plain);
    pane_.expect("Reading " + oneLine(source.path == "/" ? source.file : source.path).section('/', -1) + "…");
    describing_ = session_.engine().send(
        protocol::DescribeRequest{source}, [=, this](Outcome<protocol::Description> outcome) {
            if (!outcome) return pane_.showFailure(outcome.failure, source);
            const Subject subject{source, std::make_shared<protocol::Description>(std::move(*outcome.reply))};
            if (seekData && subject.description->kind == ObjectKind::Group) descend(subject);
            else arrive(subject, at);
        });
}

// The view must let go of the values first. Its state is kept for the difference that comes next.
void Navigator::dropDifference() {
    if (!difference_) return;
    pane_.want(pane_.viewState());
    pane_.showSubject({});
    pane_.expect("Reading…", Pane::Patience::None);
    difference_.reset();
}

void Navigator::makeDifference() {
    dropDifference();
    linkedFiles_.clear();
    pane_.showSubject({});
    const auto showProgress = [this](Progress progress) {
        const QString share = progress.total == 0
                                  ? QString()
                                  : QString(" %1 %").arg(progress.done / (progress.total / 100 + 1));
        pane_.expect("Computing the difference…" + share, Pane::Patience::None);
    };
    const auto ask = [this](std::uint64_t bytes) {
        pane_.showOffer(Icon::Compare, "The difference is not computed yet",
                        "It takes " + bytesText(bytes) + " in the cache folder while it is shown.",
                        "Compute it", [this] {
                            mayWrite_ = true;
                            difference_->compute();
                        });
    };
    showProgress({});
    difference_.emplace(
        session_, place()->source, *place()->minus, mayWrite_,
        Difference::Listener{
            .onOperand = [this](const Subject& operand) { watch(operand); },
            .onAsking = ask,
            .onProgress = showProgress,
            .onReady = [this](const Source& result) { describeSource(result, {}, false); },
            .onFailure = [this](const protocol::Failure& failure,
                                const Source& source) { pane_.showFailure(failure, source); }});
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

void Navigator::watch(const Subject& subject) {
    linkedFiles_.insert(subject.description->location.file);
    files_.noteVersion(subject);
}

void Navigator::arrive(const Subject& subject, const std::optional<Coordinates>& at) {
    if (!place()->minus) {
        linkedFiles_.clear();
        watch(subject);
    }
    pane_.showSubject(subject);
    if (at && pane_.current() && at->size() == subject.extents().size()) pane_.current()->goTo(*at);
}

} // namespace h5prism::ui
