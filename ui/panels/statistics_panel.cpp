#include "engine/protocol/measure.hpp"
#include "ui/panels/group_statistics.hpp"
#include "ui/panels/panels.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/job_list.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/histogram_box.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QToolButton>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// Selecting an array larger than this does not by itself read all of it.
constexpr double kMostBytesUnasked = 4.0 * (1U << 30);

enum Scope { Whole, InView, Region };

/// The values that are described.
struct Target {
    QString name;
    Cut cut;
    /// The array that the cut is taken of, if that is known.
    std::optional<Subject> subject;
    /// The view has chosen the part. Otherwise the panel does.
    bool isAsDrawn = false;

    [[nodiscard]] bool isComplex() const { return subject && h5prism::isComplex(*subject->dtype()); }
    /// A slice can be named on the command line, unless only its magnitudes are wanted.
    [[nodiscard]] bool isSlice() const {
        return subject && cut.folds.empty() && (isComplex() || cut.part != ComplexPart::Abs);
    }
};

/// The mean gets the digits that its distance from zero takes up, on top of the usual ones.
QString meanText(const Statistics& found) {
    const double ratio = found.deviation > 0 ? std::abs(found.mean) / found.deviation : 1;
    const bool needsAllDigits = found.wide || (found.integers && std::abs(found.mean) > 0x1p53);
    if (needsAllDigits) return toText(found.meanText);
    return QString::number(found.mean, 'g', 7 + static_cast<int>(std::log10(std::clamp(ratio, 1.0, 1e10))));
}

/// Where an element of a cut lies in its source: its index as text, with ":" for each folded axis, and the
/// first element that goes into it.
std::pair<QString, Coordinates> placeInCut(const Cut& cut, const Coordinates& at, AxisOrder order) {
    Selection selection = cut.selection;
    for (const ReducedAxis& fold : cut.folds) selection[fold.axis].dropped = true;
    const Coordinates place = placeIn(selection, at);
    QStringList indices;
    for (const std::uint64_t index : place) indices << QString::number(index);
    for (const ReducedAxis& fold : cut.folds) indices[static_cast<qsizetype>(fold.axis)] = ":";
    return {'[' + order.listed(indices).join(", ") + ']', place};
}

class StatisticsPanel : public QWidget {
public:
    explicit StatisticsPanel(Session& session) : session_(session) {
        setObjectName("Statistics");
        setName(*scope_, "Scope");
        scope_->addItems({"Whole array", "Slice in view", "Region"});
        setName(*part_, "Part");
        part_->addItems({"Real", "Imaginary", "Magnitude", "Phase"});
        part_->setCurrentIndex(static_cast<int>(ComplexPart::Abs));
        facts_->setObjectName("Figures");
        cuts_->setMinimumWidth(1);

        QBoxLayout* top = row();
        top->addWidget(scope_, 1);
        top->addWidget(part_);
        top->addWidget(copy_);
        QBoxLayout* layout = column(this, 12, 10);
        layout->addLayout(top);
        for (QWidget* widget : std::initializer_list<QWidget*>{cuts_, title_, histogram_, facts_, notice_})
            layout->addWidget(widget);
        layout->addWidget(group_, 1);
        layout->addStretch();

        connect(scope_, &QComboBox::currentIndexChanged, this, &StatisticsPanel::refresh);
        connect(part_, &QComboBox::currentIndexChanged, this, &StatisticsPanel::refresh);
        connect(&session, &Session::shownChanged, this, &StatisticsPanel::refresh);
        connect(&session, &Session::regionChanged, this, &StatisticsPanel::followRegion);
        connect(&session, &Session::subjectChanged, this, &StatisticsPanel::startOver);
        connect(&session.engine(), &EngineClient::settingsChanged, this, &StatisticsPanel::startOver);
        followRegion();
    }

protected:
    void showEvent(QShowEvent* /*event*/) override { refresh(); }
    void hideEvent(QHideEvent* /*event*/) override {
        if (ticket_.pending()) forget();
    }

private:
    void forget() {
        ticket_ = {};
        asked_.reset();
    }

    void startOver() {
        forget();
        tell({});
        if (scope_->currentIndex() == Region) followRegion();
        else refresh();
    }

    void followRegion() {
        if (session_.region()) scope_->setCurrentIndex(Region);
        else if (scope_->currentIndex() == Region) scope_->setCurrentIndex(Whole);
        refresh();
    }

    /// Shows a notice in place of the figures.
    void tell(const QString& title, const QString& hint = {}) {
        facts_->clear();
        histogram_->hide();
        notice_->set(Icon::Statistics, title, hint);
        notice_->setVisible(!title.isEmpty());
    }

    /// The selected column of a table of structs, or else the rows that a table shows, or else the subject.
    /// Null unless that holds numbers.
    [[nodiscard]] const Subject* numbers() const {
        const std::optional<Shown>& shown = session_.shown();
        const Subject* subject = shown && shown->column ? &*shown->column : session_.subject();
        if (shown && shown->rows && !shown->column) subject = &*shown->rows;
        return subject != nullptr && subject->description && subject->dtype() ? subject : nullptr;
    }

    /// There is one target for each cut that the view shows, and none while the scope is empty.
    [[nodiscard]] std::vector<Target> targets(const Subject& subject) const {
        const std::optional<Shown>& shown = session_.shown();
        const auto sliceOf = [&](const Selection& selection) {
            return std::vector{Target{subject.name(), {subject.source, selection}, subject}};
        };
        if (scope_->currentIndex() == Whole) return sliceOf(selectAll(subject.extents()));
        const bool inRegion = scope_->currentIndex() == Region || (shown && shown->column);
        if (inRegion ? !session_.region() : !shown) return {};
        // The region of several projections is the box of elements that goes into all of them.
        const bool isOneCut = shown && !shown->cuts.empty() && (shown->cuts.size() == 1 || shown->curveAxis);
        if (inRegion && (!isOneCut || shown->wholeElements)) return sliceOf(*session_.region());
        if (shown->wholeElements) return sliceOf(shown->selection);

        std::vector<ShownCut> cuts = shown->cuts;
        if (shown->against) cuts.push_back(*shown->against);
        if (inRegion) {
            cuts.resize(1);
            cuts.front().cut.selection = *session_.region();
        }
        std::vector<Target> all;
        all.reserve(cuts.size());
        for (const ShownCut& each : cuts) {
            all.push_back({each.name, each.cut,
                           each.cut.source == subject.source ? std::optional(subject) : std::nullopt, true});
        }
        return all;
    }

    /// Lists the targets for the user to choose from, and returns the chosen one.
    std::optional<Target> choose(const std::vector<Target>& all) {
        const int chosen = cuts_->count() == std::ssize(all) ? cuts_->currentIndex() : 0;
        cuts_->clear();
        for (const Target& each : all) cuts_->addItem(each.name);
        cuts_->setCurrentIndex(chosen);
        cuts_->setVisible(all.size() > 1);
        if (all.empty()) return {};
        Target target = all.at(static_cast<std::size_t>(chosen));
        if (target.isComplex() && !target.isAsDrawn)
            target.cut.part = kComplexParts.at(static_cast<std::size_t>(part_->currentIndex()));
        return target;
    }

    void refresh() {
        if (!isVisible()) return;
        const Subject* subject = numbers();
        const std::optional<Target> target =
            choose(subject != nullptr ? targets(*subject) : std::vector<Target>());
        scope_->setEnabled(subject != nullptr);
        part_->setVisible(target && target->isComplex() && !target->isAsDrawn);
        const bool isGroup =
            session_.subject() != nullptr && session_.subject()->description->kind == ObjectKind::Group;
        copy_->setEnabled(target ? target->isSlice() : isGroup);
        group_->setVisible(isGroup && !target);
        title_->setVisible(target.has_value());
        if (!target) {
            forget();
            if (isGroup) {
                tell({});
                return group_->describe(*session_.subject());
            }
            if (subject == nullptr)
                return tell("No numbers", "Select a group, or a dataset, a field or a column of numbers.");
            if (scope_->currentIndex() == InView) return tell("Nothing is in view yet");
            return tell("No region", "Drag one in a view, or select cells of the table.");
        }

        const Cut& cut = target->cut;
        const std::string formula = cut.formula(target->isComplex());
        const bool isOtherQuantity =
            std::exchange(quantity_, {cut.source, formula}) != std::pair(cut.source, formula);
        if (isOtherQuantity) histogram_->forgetRange();
        protocol::StatsRequest request{.binning = histogram_->binning(), .cut = cut};
        if (target->isSlice()) {
            request = {session_.withChoices(target->subject->sliced(cut.selection)),
                       target->isComplex() ? cut.part : ComplexPart::Abs, request.binning};
        }
        if (std::exchange(asked_, request) == request) return;
        const Source& named = target->subject ? target->subject->sliced(cut.selection) : cut.source;
        const bool isComputed = target->subject && named.isExpression();
        title_->setText((isComputed ? target->subject->name() +
                                          toText(formatSlice(cut.selection, target->subject->extents()))
                                    : briefName(named)) +
                        (formula == "x" ? "" : ": " + toText(formula)));

        const auto start = [=, this] {
            allowed_ = cut;
            ask(request, cut);
        };
        auto bytes = static_cast<double>(byteSize(*subject->dtype()));
        for (const Range& range : cut.selection) bytes *= static_cast<double>(range.count);
        if (bytes <= kMostBytesUnasked || allowed_ == cut) return start();
        ticket_ = {};
        tell("A large array", "Its statistics need all of it to be read.");
        notice_->offer("Compute", start);
    }

    void ask(const protocol::StatsRequest& request, const Cut& cut) {
        // The last figures stay, dimmed, so that dragging a region does not flicker.
        facts_->setEnabled(false);
        if (histogram_->isHidden()) tell("Reading");
        const auto onOutcome = [=, this](const Outcome<protocol::StatsReply>& outcome) {
            if (outcome) return present(*outcome.reply, cut);
            tell({});
            session_.explain(*notice_, outcome.failure, cut.source);
            notice_->show();
            asked_.reset();
        };
        ticket_ = session_.engine().send(request, onOutcome, {}, [this](Progress progress) {
            // The histogram's fields stay while they are being typed in.
            if (histogram_->isAncestorOf(focusWidget()) && histogram_->isVisible()) return;
            tell("Reading", bytesText(progress.done) + " of " + bytesText(progress.total));
        });
    }

    void present(const protocol::StatsReply& reply, const Cut& cut) {
        const Statistics& found = reply.statistics;
        const char* const among = session_.shown() && session_.shown()->rows ? " of the rows shown" : "";
        const auto addExtreme = [&](const char* name, const Extreme& extreme) {
            const auto place = placeInCut(cut, extreme.at, session_.axisOrder());
            facts_->add(name, toText(extreme.text));
            if (!place.second.empty())
                facts_->add(QString(name) + " at", place.first + among,
                            [=, this] { session_.open(cut.source, place.second); });
        };
        const auto addOdd = [&](const char* name, std::uint64_t count) {
            facts_->add(name, countText(count), count == 0 ? Tone::Normal : Tone::Warning);
        };
        notice_->hide();
        facts_->clear();
        facts_->setEnabled(true);
        facts_->add("Finite", countText(found.count));
        if (found.missing != 0) facts_->add("Missing", countText(found.missing));
        if (found.count != 0) {
            facts_->add("Mean", meanText(found));
            facts_->add("Std. deviation", QString::number(found.deviation, 'g', 7));
            addExtreme("Min", *found.min);
            addExtreme("Max", *found.max);
        }
        facts_->add("Zeros", countText(found.zeros));
        addOdd("NaN", found.nan);
        addOdd("+∞", found.positiveInfinity);
        addOdd("−∞", found.negativeInfinity);
        facts_->add("Took", costText(reply.computed), Tone::Muted);
        for (const std::string& note : reply.computed.notes) facts_->add("Note", toText(note), Tone::Muted);
        histogram_->setStatistics(found);
        histogram_->setVisible(found.count != 0);
    }

    void copyCommand() {
        if (const auto& request = group_->isVisible() ? group_->request() : asked_)
            QApplication::clipboard()->setText(toText(commandLine(*request, session_.engine().settings())));
    }

    Session& session_;
    QComboBox* scope_ = new QComboBox;
    QComboBox* part_ = new QComboBox;
    QComboBox* cuts_ = choiceBox("Values to describe", {}, [this] { refresh(); });
    QToolButton* copy_ = toolButton(Icon::Terminal, "Copy as a command line", [this] { copyCommand(); });
    Label* title_ = heading({});
    HistogramBox* histogram_ = new HistogramBox([this] { refresh(); });
    Facts* facts_ = new Facts;
    Notice* notice_ = new Notice;
    GroupStatistics* group_ = new GroupStatistics(session_);
    std::optional<protocol::StatsRequest> asked_; ///< What is shown or under way.
    std::pair<Source, std::string> quantity_;     ///< The source and the formula that a typed range is for.
    std::optional<Cut> allowed_;                  ///< The user need not agree twice to reading this.
    Ticket ticket_;
};

} // namespace

QWidget* makeStatisticsPanel(Session& session) { return new StatisticsPanel(session); }

} // namespace h5prism::ui
