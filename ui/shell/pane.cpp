#include "ui/shell/pane.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/log_model.hpp"
#include "ui/shell/pane_header.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/views/all_views.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QDragEnterEvent>
#include <QScopedValueRollback>
#include <QStackedLayout>

#include <algorithm>

namespace h5prism::ui {
namespace {

/// Sets the notice to say why the subject has nothing to show. Returns false if it does have something.
bool explainLackOfValues(Notice& notice, const Subject& subject, AxisOrder order) {
    const ObjectInfo& info = *subject.description;
    if (subject.hasValues() || (info.kind == ObjectKind::Group && info.childCount > 0)) return false;
    const QString type = info.type ? oneLine(typeName(*info.type)) : QString();
    if (info.kind == ObjectKind::Group)
        notice.set(Icon::Group, "Empty group", "Its attributes, if it has any, are in the Inspector.");
    else if (!subject.isArray())
        notice.set(Icon::Type, "Named datatype", type + ". It holds no values; the Inspector describes it.");
    else if (info.isNull)
        notice.set(Icon::Remove, "Null dataset", "It has the type " + type + ", but no shape and no values.");
    else
        notice.set(Icon::Table, "Empty dataset",
                   "The shape " + order.shapeText(info.extents) + " holds no values.");
    return true;
}

/// Compares the file and the path, and ignores the raw switch.
bool isSameSource(const Source& a, const Source& b) { return a.file == b.file && a.path == b.path; }

void colourAsDifference(ViewState& state) {
    if (state.complex) return;
    state.colours = {.map = ColourMap::Diverging, .centred = true};
}

} // namespace

Pane::Pane(Session& session, TreeModel& tree, OpenFiles& files, Listener listener)
    : session_(session),
      tree_(tree),
      listener_(std::move(listener)),
      navigator_(session, tree, files, *this),
      header_(new PaneHeader([this] { listener_.onClose(*this); })),
      pages_(new QStackedLayout),
      notice_(new Notice) {
    setAcceptDrops(true);
    notice_->setObjectName("Subject notice");
    notice_->setBackgroundRole(QPalette::Base);
    notice_->setAutoFillBackground(true);
    notice_->set(Icon::Group, "Nothing is selected", "Choose an object in the tree.");
    QBoxLayout* layout = column(this);
    layout->addWidget(header_);
    layout->addLayout(pages_, 1);
    pages_->addWidget(notice_);
    header_->hide();
    setFocusProxy(notice_);

    patience_.setSingleShot(true);
    patience_.setInterval(250);
    connect(&patience_, &QTimer::timeout, this, [this] { expect(expected_, Patience::None); });
    connect(&navigator_, &Navigator::moved, this, &Pane::showTitle);
    connect(&session_, &Session::filesChanged, this, &Pane::showTitle);
}

// The views are made when they are first needed, so that the window opens sooner.
void Pane::makeViews() {
    const auto plot = [this](const ViewState& state) {
        navigator_.open(state.source, {});
        want(state);
    };
    views_ = {makeContentsView(session_, tree_), makeTableView(session_, plot),
              makeStructView(session_),          makePlotView(session_),
              makeImageView(session_),           makeSumsView(session_),
              makeVolumeView(session_)};
    for (View* view : views_) {
        pages_->addWidget(view);
        const auto publish = [this, view] {
            if (view != current_) return;
            showTitle();
            listener_.onShown(*this);
        };
        connect(view, &View::drawn, this, publish);
        connect(view, &View::regionChanged, this, publish);
        view->onChanged = [this, view](const ViewState& before) {
            if (view == current_ && !presenting_) listener_.onChanged(*this, before);
        };
        view->onPointed = [this](const Spot& spot) { listener_.onPointed(*this, spot); };
    }
}

QString Pane::title() const {
    const Place* place = navigator_.place();
    if (place == nullptr) return {};
    const auto nameOf = [this](const Source& source) {
        if (source.isExpression()) {
            const QString name = session_.expressions().nameOf(source);
            return name.isEmpty() ? briefName(source) : name;
        }
        return tree_.isResult(source.file) ? tree_.titleOf(source.file)
                                           : oneLine(session_.shortText(source).toStdString());
    };
    const QString slice = current_ && !expecting_ ? current_->sliceText() : QString();
    if (!place->minus) return (nameOf(place->source) + ' ' + slice).trimmed();
    const QString difference = nameOf(place->source) + " − " + nameOf(*place->minus);
    const QString unlike = navigator_.unlike().join(", ");
    const QString caveat = unlike.isEmpty() ? QString() : "; unlike " + unlike;
    if (slice.isEmpty()) return difference + caveat;
    return '(' + difference + ") " + slice + caveat;
}

void Pane::showTitle() {
    if (!header_->isHidden()) header_->setTitle(title());
}

void Pane::setCompany(bool hasCompany, bool isActive) {
    header_->setVisible(hasCompany);
    header_->setActive(isActive);
    showTitle();
}

View* Pane::find(std::optional<ViewId> view) const {
    const auto found =
        std::ranges::find(offered_, view, [](const View* each) { return std::optional(each->id()); });
    return found == offered_.end() ? nullptr : *found;
}

void Pane::choose(ViewId view) {
    if (View* found = find(view); found != nullptr && found != current_) switchTo(habits_[best_] = found);
}

View* Pane::mostTelling(const Subject& subject) {
    if (views_.empty()) makeViews();
    return *std::ranges::max_element(views_, {}, [&](const View* view) { return view->fit(subject); });
}

ViewId Pane::bestFor(const Subject& subject) { return mostTelling(subject)->id(); }

void Pane::want(std::optional<ViewState> state) {
    wanted_ = std::move(state);
    if (!wanted_) missed_ = Missed::Nothing;
}

void Pane::suggest(const Source& source, std::optional<ViewId> view, StateEdit look) {
    suggestion_ = {source.path, view, std::move(look)};
}

void Pane::noteLead(const ViewState& before) {
    if (wanted_)
        missed_ = std::max(missed_, sharesRoles(*wanted_, before) ? Missed::RolesToo : Missed::Positions);
}

std::optional<ViewState> Pane::viewState() const {
    if (wanted_ || current_ == nullptr) return wanted_;
    const Place* place = navigator_.place();
    const bool isOfPlace = place && isSameSource(current_->state().source, place->shown());
    return isOfPlace ? std::optional(current_->state()) : std::nullopt;
}

void Pane::expect(const QString& what, Patience patience) {
    expecting_ = true;
    expected_ = what;
    if (patience == Patience::Some) return patience_.start();
    patience_.stop();
    notice_->set(Icon::Reload, what);
    if (navigator_.waitsForServer()) notice_->offer("Cancel", [this] { navigator_.cancel(); });
    showNotice();
}

void Pane::showSubject(std::optional<Subject> subject) {
    expecting_ = false;
    patience_.stop();
    failure_ = {};
    subject_ = std::move(subject);
    listener_.onSubject(*this);
    if (!subject_) {
        notice_->set(Icon::Group, "Nothing is selected", "Choose an object in the tree.");
        return showNotice();
    }
    if (explainLackOfValues(*notice_, *subject_, session_.axisOrder())) return showNotice();
    best_ = mostTelling(*subject_);
    offered_.clear();
    std::ranges::copy_if(views_, std::back_inserter(offered_),
                         [&](const View* view) { return view->fit(*subject_) > 0; });
    if (suggestion_ && suggestion_->path != subject_->source.path) suggestion_.reset();
    // The user did not choose a suggested view, so it is not recorded in `habits_`.
    if (View* suggested = suggestion_ ? find(suggestion_->view) : nullptr) return switchTo(suggested);
    View* preferred = find(preferred_);
    if (preferred) preferred_.reset();
    else if (wanted_) preferred = find(wanted_->view);
    if (preferred) habits_[best_] = preferred;
    View* view = std::ranges::count(offered_, habits_[best_]) > 0 ? habits_[best_] : best_;
    switchTo(!preferred && carriesTo(*subject_) ? latest_ : view);
}

void Pane::showFailure(const protocol::Failure& failure, const Source& source) {
    showSubject({});
    failure_ = failure;
    session_.explain(*notice_, failure, source);
}

void Pane::showNotice() {
    if (View* leaving = std::exchange(current_, nullptr)) leaving->stop();
    offered_.clear();
    pages_->setCurrentWidget(notice_);
    setFocusProxy(notice_);
    showTitle();
    listener_.onView(*this, false);
}

void Pane::switchTo(View* view) {
    const QScopedValueRollback presenting(presenting_, true);
    const bool isOtherSource = !isSameSource(view->state().source, subject_->source);
    const bool isOtherView = current_ != view;
    // Hiding the old view sends it events, during which the new one has no subject yet.
    if (View* leaving = std::exchange(current_, nullptr); leaving != nullptr && isOtherView) leaving->stop();
    pages_->setCurrentWidget(view);
    current_ = view;
    setFocusProxy(view);

    std::optional<ViewState> state = std::exchange(wanted_, {});
    const bool wasWanted = state && (state->view == view->id() || !offers(state->view));
    if (isOtherSource) memory_.remember(view->state());
    if (wasWanted)
        state->reversedAxes = session_.reversedAxes(); // The picture stays, however axes are listed.
    else if (!isOtherSource) state.reset();
    else if (view == latest_ && carriesTo(*subject_)) state = view->state();
    else state = memory_.recall(view->id(), subject_->source);
    if (subject_->hasValues()) latest_ = view;

    const bool applied = view->present(*subject_, state) && wasWanted;
    if (wasWanted && !applied)
        session_.log().add(LogLevel::Warning, "The saved view does not fit '" +
                                                  navigator_.place()->source.text() +
                                                  "', which is shown afresh");
    if (showsDifference() && isOtherSource && !applied) view->change(colourAsDifference);
    if (const auto suggestion = std::exchange(suggestion_, {}); suggestion && suggestion->look && !state)
        view->change(suggestion->look);
    showTitle();
    listener_.onView(*this, missed_ != Missed::Nothing || (!applied && (isOtherSource || isOtherView)));
    missed_ = Missed::Nothing;
}

bool Pane::carriesTo(const Subject& subject) const {
    return carrying_ && latest_ && offers(latest_->id()) && latest_->state().extents() == subject.extents();
}

void Pane::dragEnterEvent(QDragEnterEvent* event) {
    if (draggedSource(*event->mimeData())) event->acceptProposedAction();
}

void Pane::dropEvent(QDropEvent* event) {
    if (const auto source = draggedSource(*event->mimeData())) listener_.onDropped(*this, *source);
    event->acceptProposedAction();
}

} // namespace h5prism::ui
