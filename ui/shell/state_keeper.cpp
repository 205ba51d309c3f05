#include "ui/shell/state_keeper.hpp"

#include "engine/protocol/browse.hpp"
#include "engine/protocol/scratch.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/log_model.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/panes.hpp"
#include "ui/shell/results.hpp"
#include "ui/shell/state_file.hpp"
#include "ui/widgets/banner.hpp"
#include "ui/widgets/safe_file.hpp"
#include "ui/widgets/text.hpp"

#include <QSettings>

namespace h5prism::ui {
namespace {

constexpr const char* kStateSetting = "state";
constexpr qsizetype kMostOriginsNamed = 12;
constexpr std::size_t kLongestOrigin = 300;
constexpr int kAutosaveMilliseconds = 2000;

} // namespace

StateKeeper::StateKeeper(Session& session, OpenFiles& files, Panes& panes, Results& results, Banner& banner,
                         QSettings* settings)
    : session_(session),
      files_(files),
      panes_(panes),
      results_(results),
      banner_(banner),
      settings_(settings),
      remembered_(snapshot()) {
    // The state is saved regularly in case the window crashes, but only once it has stopped changing.
    connect(&autosave_, &QTimer::timeout, this, [this] {
        const QByteArray now = snapshot();
        if (std::exchange(seen_, now) == now && now != remembered_) remember();
    });
    if (settings_ != nullptr) autosave_.start(kAutosaveMilliseconds);
}

bool StateKeeper::outlastsWindow(Source& source) const {
    source = withFilesRenamed(
        source, [this](const std::string& file) { return results_.savedAs(file).value_or(file); });
    return std::ranges::none_of(sourcesIn(source), protocol::isScratchFile, &Source::file);
}

Workspace StateKeeper::capture(LeftOut& leftOut) const {
    Workspace workspace{.raw = session_.raw(),
                        .arrangement = panes_.arrangement(),
                        .links = panes_.links(),
                        .figure = figure_};
    for (const std::string& file : session_.files()) {
        if (!protocol::isScratchFile(file)) workspace.files.push_back({file});
    }
    for (NamedExpression each : session_.expressions().all()) {
        if (outlastsWindow(each.source)) workspace.expressions.push_back(std::move(each));
        else ++leftOut.expressions;
    }
    for (Pane* pane : panes_.all()) {
        if (pane->navigator().place() == nullptr) continue;
        PaneState state{*pane->navigator().place(), pane->viewState()};
        bool lasts = true;
        for (Source* source : state.sources()) lasts = outlastsWindow(*source) && lasts;
        if (lasts && pane == &panes_.active()) workspace.activePane = workspace.panes.size();
        if (lasts) workspace.panes.push_back(std::move(state));
        else ++leftOut.panes;
    }
    return workspace;
}

QByteArray StateKeeper::snapshot() const {
    LeftOut leftOut;
    return encodeWorkspace(capture(leftOut));
}

void StateKeeper::remember() {
    const QByteArray before = std::exchange(remembered_, snapshot());
    if (settings_ != nullptr && !(isAsking_ && before == remembered_))
        settings_->setValue(kStateSetting, QString::fromUtf8(remembered_));
}

void StateKeeper::reopen() try {
    if (settings_ != nullptr && settings_->contains(kStateSetting))
        applyOrAsk(decodeWorkspace(settings_->value(kStateSetting).toString().toUtf8()));
} catch (const Error& error) {
    report(error);
}

void StateKeeper::open(const std::string& file) {
    applyOrAsk(readWorkspace(file));
    file_ = absoluteName(file);
}

bool StateKeeper::save(const std::string& file) try {
    // By any other name it would not open, and might replace the data.
    if (!isStateFile(file))
        throw Error(Status::InvalidArgument,
                    "Cannot save the state as '" + file + "': the name must end in .h5prism");
    LeftOut leftOut;
    writeSafely(file, encodeWorkspace(capture(leftOut), file));
    file_ = absoluteName(file);
    session_.log().add(LogLevel::Info, "Wrote '" + file + "'");
    banner_.hide();
    QStringList lacking;
    if (leftOut.panes > 0) lacking << (leftOut.panes == 1 ? "a pane" : countText(leftOut.panes) + " panes");
    if (leftOut.expressions > 0)
        lacking << (leftOut.expressions == 1 ? "an expression"
                                             : countText(leftOut.expressions) + " expressions");
    if (!lacking.isEmpty()) {
        warn("The state was saved without " + lacking.join(" and ").toStdString() +
                 (leftOut.panes + leftOut.expressions == 1 ? " that shows" : " that show") +
                 " the demo or an unsaved result. Save the result, and then the state again.",
             Status::Ok);
    }
    return true;
} catch (const Error& error) {
    report(error);
    return false;
}

void StateKeeper::applyOrAsk(const Workspace& workspace) {
    QStringList origins;
    const std::set<std::string> open(session_.files().begin(), session_.files().end());
    for (const std::string& file : workspace.remoteFiles()) {
        if (!open.contains(file)) origins << oneLine(originOf(absoluteName(file)), kLongestOrigin);
    }
    origins.removeDuplicates();
    if (origins.isEmpty() || connectsUnasked) return apply(workspace);
    if (origins.size() > kMostOriginsNamed) {
        const auto others = static_cast<std::uint64_t>(origins.size() - kMostOriginsNamed);
        origins.resize(kMostOriginsNamed);
        origins << "and " + countText(others) + " more";
    }
    std::vector<Banner::Choice> choices{{"Connect", [=, this] { apply(workspace); }}};
    if (const Workspace local = workspace.localPart(); !local.files.empty() || !local.panes.empty())
        choices.push_back({"Open only the local files", [=, this] { apply(local); }});
    choices.push_back({"Cancel", [this] { isAsking_ = false; }});
    isAsking_ = true;
    banner_.present("The saved state reads files on " + origins.join(", ") + '.', Tone::Normal, choices);
}

void StateKeeper::apply(const Workspace& workspace) {
    isAsking_ = false;
    banner_.hide();
    files_.addAll(workspace.files);
    for (const NamedExpression& each : workspace.expressions)
        session_.expressions().keep(each.name, each.source);
    figure_ = workspace.figure;
    Workspace shown = workspace;
    if (shown.panes.empty() && !shown.files.empty()) shown.panes.push_back({{shown.files[0]}});
    panes_.restore(shown);
    // This comes after the panes are replaced, or the old panes would be read and drawn again.
    session_.setRaw(workspace.raw);
    nameMissingFiles(workspace);
}

void StateKeeper::nameMissingFiles(const Workspace& workspace) {
    std::set<std::string> named;
    for (const Source& each : workspace.files) named.insert(each.file);
    for (PaneState pane : workspace.panes) {
        for (const Source* source : pane.sources()) {
            for (const Source& each : sourcesIn(*source)) {
                if (!source->isExpression() || !isPattern(each.file)) named.insert(each.file);
            }
        }
    }
    std::erase_if(named, isRemote); // Their own panes and rows say why they cannot be read.
    const protocol::VersionsRequest request{{named.begin(), named.end()}};
    checking_ =
        session_.engine().send(request, [this, request](const Outcome<protocol::FileVersions>& outcome) {
            std::string missing;
            for (std::size_t i = 0; outcome && i < request.files.size(); ++i) {
                if (outcome.reply->versions[i] == FileVersion())
                    missing += (missing.empty() ? "'" : ", '") + request.files[i] + "'";
            }
            if (!missing.empty()) warn("Cannot find " + missing, Status::FileIo);
        });
}

void StateKeeper::warn(const std::string& message, Status status) {
    session_.log().add(LogLevel::Warning, message, status);
    banner_.present(oneLine(message), Tone::Warning, {{"Dismiss"}});
}

void StateKeeper::report(const Error& error) {
    session_.log().add(LogLevel::Error, error.what(), error.status());
    banner_.present(oneLine(error.what()), Tone::Error, {{"Dismiss"}});
}

} // namespace h5prism::ui
