#include "ui/shell/panes.hpp"

#include "ui/shell/open_files.hpp"
#include "ui/widgets/controls.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QStackedLayout>

#include <algorithm>

namespace h5prism::ui {

/// Gives the panes equal room. Its background shows as the lines between them.
class PaneBoard : public QWidget {
public:
    PaneBoard(const PaneList& panes, const Arrangement& arrangement)
        : panes_(panes), arrangement_(arrangement) {
        setBackgroundRole(QPalette::Mid);
    }

    void arrange() {
        if (panes_.empty()) return;
        setAutoFillBackground(panes_.size() > 1);
        const std::vector<QRect> places = arrangePanes(size(), panes_.size(), arrangement_, 1);
        for (std::size_t i = 0; i < panes_.size(); ++i) panes_[i]->setGeometry(places[i]);
    }
    [[nodiscard]] QSize minimumSizeHint() const override {
        return panes_.size() == 1 ? panes_[0]->minimumSizeHint() : QSize(320, 240);
    }

protected:
    bool event(QEvent* event) override {
        if (event->type() == QEvent::Resize) arrange();
        if (event->type() == QEvent::LayoutRequest) updateGeometry();
        return QWidget::event(event);
    }

private:
    const PaneList& panes_;
    const Arrangement& arrangement_;
};

namespace {

/// The focus also moves when a widget is hidden, so only what the user does makes a pane active.
bool isTouch(const QEvent& event) {
    if (event.type() != QEvent::KeyPress && event.type() != QEvent::KeyRelease)
        return event.type() == QEvent::MouseButtonPress || event.type() == QEvent::Wheel;
    const int key = static_cast<const QKeyEvent&>(event).key();
    if (event.type() == QEvent::KeyRelease) return key == Qt::Key_Tab || key == Qt::Key_Backtab;
    return key < Qt::Key_Shift || key > Qt::Key_Alt;
}

QStackedLayout* sharedPlace(QBoxLayout& layout) {
    auto* holder = new QWidget;
    auto* pages = new QStackedLayout(holder);
    pages->addWidget(new QWidget);
    layout.addWidget(holder);
    return pages;
}

} // namespace

Panes::Panes(Session& session, TreeModel& tree, OpenFiles& files)
    : session_(session), tree_(tree), files_(files), board_(new PaneBoard(panes_, arrangement_)) {
    QBoxLayout* layout = column(this);
    toolBars_ = sharedPlace(*layout);
    layout->addWidget(board_, 1);
    rows_ = sharedPlace(*layout);
    active_ = &addPane();
    layOut();

    files_.isDrawn = [this] { return isDrawn(); };
    files_.isInSight = [this](const std::string& file) {
        return std::ranges::any_of(panes_, [&](Pane* pane) { return pane->navigator().reads(file); });
    };
    connect(&session_, &Session::openRequested, this,
            [this](const Source& source, const std::optional<Coordinates>& at) {
                active_->navigator().open(source, at);
            });
    connect(&session_, &Session::sideBySideRequested, this, &Panes::compare);
}

Panes::~Panes() {
    qApp->removeEventFilter(this);
    for (View* lender : lenders_) lender->takeControlsBack();
    panes_.clear();
    delete board_; // It refers to the members.
}

Pane::Listener Panes::listener() {
    return {
        .onSubject =
            [this](Pane& pane) {
                if (&pane == active_)
                    session_.setSubject(pane.subject() ? std::optional(*pane.subject()) : std::nullopt);
            },
        .onView =
            [this](Pane& pane, bool joins) {
                if (joins) joinPanes(panes_, pane, *active_, links_);
                placeControls();
                shareColours();
                if (&pane == active_) emit viewChanged();
            },
        .onShown =
            [this](Pane& pane) {
                shareColours();
                if (&pane == active_) session_.setShown(pane.current()->shown(), pane.current()->region());
            },
        .onChanged =
            [this](Pane& pane, const ViewState& before) {
                if (&pane == active_) leadPanes(panes_, pane, before, links_);
            },
        .onPointed = [this](Pane& pane,
                            const Spot& spot) { echoInPanes(panes_, pane, links_.cursor ? spot : Spot()); },
        .onDropped =
            [this](Pane& pane, const Source& source) {
                activate(pane);
                session_.open(source);
            },
        .onClose = [this](Pane& pane) { closePane(pane); }};
}

Pane& Panes::addPane() {
    Pane* pane = panes_.emplace_back(new Pane(session_, tree_, files_, listener()));
    pane->setParent(board_);
    pane->setAutoFillBackground(true);
    pane->setBackgroundRole(QPalette::Window);
    pane->setCarrying(carrying_);
    connect(&pane->navigator(), &Navigator::moved, this, [this, pane] {
        if (pane == active_) emit moved();
    });
    connect(&pane->navigator(), &Navigator::reading, this, [this, pane] {
        if (pane == active_) emit reading();
    });
    pane->show();
    return *pane;
}

void Panes::removePane(Pane& pane) {
    const auto after = panes_.erase(std::ranges::find(panes_, &pane));
    if (active_ == &pane) activate(after == panes_.begin() ? **after : *after[-1]);
    placeControls();
    pane.navigator().stop();
    pane.hide();
    pane.deleteLater(); // Its own button may have asked for this.
}

void Panes::keepPanes(std::size_t count) {
    while (panes_.size() > count) removePane(*panes_.back());
    while (panes_.size() < count) addPane();
    layOut();
}

void Panes::layOut() {
    for (Pane* pane : panes_) pane->setCompany(isSplit(), pane == active_);
    if (isSplit()) qApp->installEventFilter(this);
    else qApp->removeEventFilter(this);
    placeControls();
    shareColours();
    board_->arrange();
    board_->updateGeometry();
    emit linksChanged();
}

// The shared tool bar and rows hold the controls of every pane, so that they keep their height when another
// pane becomes active.
void Panes::placeControls() {
    std::vector<View*> wanted;
    for (const Pane* pane : panes_) {
        if (isSplit() && pane->current()) wanted.push_back(pane->current());
    }
    std::erase_if(lenders_, [&](View* lender) {
        const bool stays = std::erase(wanted, lender) > 0;
        if (!stays) lender->takeControlsBack();
        return !stays;
    });
    for (View* view : wanted) lenders_.emplace_back(view)->lendControls(*toolBars_, *rows_);
    const auto found = std::ranges::find(lenders_, active_->current());
    for (QStackedLayout* place : {toolBars_, rows_}) {
        place->setCurrentIndex(found == lenders_.end() ? 0 : 1 + static_cast<int>(found - lenders_.begin()));
        place->parentWidget()->setVisible(isSplit());
    }
}

void Panes::shareColours() {
    std::vector<RangeSharer> views;
    for (const Pane* pane : panes_) {
        if (pane->current()) views.push_back({pane->current(), links_.range && !pane->showsDifference()});
    }
    shareRanges(views);
}

bool Panes::isDrawn() const { return std::ranges::all_of(panes_, &Pane::isDrawn); }

void Panes::activate(Pane& pane) {
    if (active_ == &pane) return;
    const bool hadKeys = std::exchange(active_, &pane)->isAncestorOf(QApplication::focusWidget());
    for (Pane* each : panes_) each->setCompany(isSplit(), each == active_);
    placeControls();
    if (hadKeys) pane.setFocus();
    publish();
}

void Panes::publish() {
    session_.setSubject(active_->subject() ? std::optional(*active_->subject()) : std::nullopt);
    if (const View* view = active_->current(); view != nullptr && view->isDrawn())
        session_.setShown(view->shown(), view->region());
    emit viewChanged();
    emit moved();
}

void Panes::activateNeighbour(int step) {
    const auto place = std::ranges::find(panes_, active_) - panes_.begin();
    activate(*panes_[static_cast<std::size_t>((place + step + std::ssize(panes_)) % std::ssize(panes_))]);
    active_->setFocus(Qt::ShortcutFocusReason);
}

bool Panes::eventFilter(QObject* watched, QEvent* event) {
    if (!isTouch(*event) || !watched->isWidgetType()) return false;
    const auto touched = std::ranges::find_if(
        panes_, [=](const Pane* pane) { return pane->isAncestorOf(static_cast<QWidget*>(watched)); });
    if (touched != panes_.end()) activate(**touched);
    return false;
}

void Panes::split() {
    const Place* place = active_->navigator().place();
    if (place == nullptr || panes_.size() == kMostPanes) return;
    const PaneState same{*place, active_->viewState()};
    Pane& added = addPane();
    layOut();
    added.navigator().restore(same);
    activate(added);
}

void Panes::closePane(Pane& pane) {
    if (!isSplit()) return;
    removePane(pane);
    layOut();
}

void Panes::forget(const std::string& file) {
    for (Pane* pane : PaneList(panes_.rbegin(), panes_.rend())) {
        const Place* place = pane->navigator().place();
        if (isSplit() && place != nullptr && place->involves(file)) closePane(*pane);
        else pane->navigator().forget(file);
    }
}

void Panes::compare(const Subject& data, const Subject& reference) {
    const auto showsData = [&](const Pane* pane) {
        return pane->current() && pane->current()->state().source == data.source;
    };
    const auto showing = std::ranges::find_if(panes_, showsData);
    const std::optional<ViewState> state = showing == panes_.end() ? std::nullopt : (*showing)->viewState();
    const ViewId view = state ? state->view : active_->bestFor(data);
    const bool isAlike =
        data.extents() == reference.extents() && data.holdsComplex() == reference.holdsComplex();
    // The subjects may be those of panes, which change from here on.
    const std::array<PaneState, 3> wanted{{{{data.source}, state},
                                           {{reference.source}, isAlike ? state : std::nullopt},
                                           {{data.source, reference.source}}}};
    activate(*panes_[0]);
    links_ = {true, true, true, true};
    keepPanes(wanted.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        panes_[i]->prefer(view);
        panes_[i]->navigator().restore(wanted.at(i));
    }
}

void Panes::toggleLink(bool Links::* link) {
    links_.*link = !(links_.*link);
    // No pane has the roles of an empty state, so each keeps its own.
    leadPanes(panes_, *active_, {}, links_);
    shareColours();
    emit linksChanged();
}

void Panes::setArrangement(Arrangement arrangement) {
    arrangement_ = arrangement;
    board_->arrange();
}

void Panes::setCarrying(bool carrying) {
    carrying_ = carrying;
    for (Pane* pane : panes_) pane->setCarrying(carrying);
}

void Panes::restore(const Workspace& workspace) {
    links_ = workspace.links;
    arrangement_ = workspace.arrangement;
    keepPanes(std::max<std::size_t>(workspace.panes.size(), 1));
    for (std::size_t i = 0; i < workspace.panes.size(); ++i) {
        panes_[i]->prefer({});
        panes_[i]->showSubject({});
        panes_[i]->navigator().restore(workspace.panes[i]);
    }
    activate(*panes_[std::min<std::size_t>(workspace.activePane, panes_.size() - 1)]);
}

} // namespace h5prism::ui
