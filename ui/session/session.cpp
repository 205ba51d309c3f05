#include "ui/session/session.hpp"

#include "engine/core/records/object_info.hpp"
#include "engine/protocol/browse.hpp"
#include "ui/session/edits.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/file_names.hpp"
#include "ui/session/hosts.hpp"
#include "ui/session/job_list.hpp"
#include "ui/session/log_model.hpp"
#include "ui/session/typed_expression.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>

namespace h5prism::ui {

Session::Session()
    : log_(std::make_unique<LogModel>()),
      hosts_(std::make_unique<Hosts>(engine_, *log_)),
      jobs_(std::make_unique<JobList>(engine_)),
      edits_(std::make_unique<Edits>(*this)) {
    connect(&engine_, &EngineClient::logged, this,
            [this](const protocol::LogLine& line) { log_->add(line.level, line.message); });
    connect(&engine_, &EngineClient::failed, this,
            [this](protocol::Purpose purpose, const protocol::Failure& failure) {
                // A form shows for itself what is wrong so far.
                if (purpose == protocol::Purpose::Plan && failure.status != Status::Damaged) return;
                log_->add(LogLevel::Error, failure.message, failure.status);
            });
    connect(&engine_, &EngineClient::restarted, this, [this](const protocol::Failure& reason) {
        if (reason.status == Status::Ok) log_->add(LogLevel::Info, "The engine was restarted");
        else log_->add(LogLevel::Warning, "The engine was restarted. " + reason.message, reason.status);
    });
}

Session::~Session() = default;

std::vector<std::string> Session::knownFiles() const {
    std::vector<std::string> files = files_;
    for (int job = 0; job < jobs().rowCount({}); ++job) {
        if (const std::optional<Source>& result = jobs().at(job).result) files.push_back(result->file);
    }
    return files;
}

Source Session::withChoices(Source source) const {
    source.raw = raw_;
    // The permission covers every source of an expression, so each of their files must have it.
    const std::vector<Source> sources = sourcesIn(source);
    source.allowExternal = !sources.empty() && std::ranges::all_of(sources, [this](const Source& each) {
        return externalAllowed_.contains(each.file);
    });
    return source;
}

Subject Session::subjectOf(const Source& source, protocol::Description description) const {
    return {source, std::make_shared<protocol::Description>(std::move(description)),
            expressions_.nameOf(source)};
}

QString Session::shortText(const Source& source) const {
    const std::vector<std::string> known = knownFiles();
    const Source brief = withFilesRenamed(source, [&](const std::string& file) {
        return std::ranges::count(known, file) > 0 ? distinctName(file, known) : file;
    });
    if (!source.isExpression()) return toText(brief.file + "::" + brief.path);
    const QString name = expressions_.nameOf(source);
    return name.isEmpty() ? toText(rewriteSources(brief, shortOperand)) : '=' + name;
}

bool Session::leadsToNewOrigin(const Source& source) const {
    const std::vector<std::string> known = knownFiles();
    return std::ranges::any_of(sourcesIn(source), [&](const Source& each) {
        return isRemote(each.file) && std::ranges::count(known, originOf(each.file), originOf) == 0;
    });
}

std::string Session::resolveFile(const std::string& typed, const std::string& current) const {
    if (isRemote(typed)) return absoluteName(typed);
    std::set<std::string> named;
    for (const std::string& file : knownFiles()) {
        if (pathEndsWith(file, typed)) named.insert(file);
    }
    if (named.contains(current)) return current;
    return named.size() == 1 ? *named.begin() : typed;
}

Source Session::resolve(const QString& text) const {
    const Source shown = subject_ ? subject_->source : Source();
    if (text.startsWith('=')) return withChoices(TypedExpression(*this, text, shown).source());
    const std::string typed = text.toStdString();
    const std::string home = homeFileOf(shown);
    Source source{home, text.startsWith('/') ? typed : '/' + typed};
    if (home.empty() || startsWithFile(text)) {
        source = Source::parse(typed);
        source.file = resolveFile(source.file, home);
    }
    renameUrls(source, publicName); // Those in conditions.
    return withChoices(source);
}

void Session::explain(Notice& notice, const protocol::Failure& failure, const Source& source) {
    const bool forbidden = failure.status == Status::NotAllowed && !source.allowExternal;
    QString title =
        toText(statusName(failure.status)).replace('_', ' ').replace("hdf5", "HDF5").replace("gpu", "GPU");
    title[0] = title[0].toUpper();
    if (failure.status == Status::FileIo) title = "Cannot read the file";
    notice.set(forbidden ? Icon::Lock : Icon::Warning,
               forbidden ? "The values lie outside this file's folder" : title, toText(failure.message));
    if (failure.status == Status::NotHdf5 && !source.isExpression())
        notice.offer("Read it as plain binary",
                     [this, file = source.file] { emit binaryFileRequested(file); });
    std::set<std::string> files;
    for (const Source& each : sourcesIn(source)) files.insert(each.file);
    const bool mayPass = failure.status == Status::FileIo || failure.status == Status::Cancelled ||
                         failure.status == Status::FileChanged || failure.status == Status::EngineStopped;
    if (mayPass && std::ranges::any_of(files, isRemote)) {
        notice.offer("Try again", [this, files] {
            for (const std::string& file : files) emit reloadRequested(file);
        });
    }
    if (!forbidden) return;
    notice.offer(files.size() == 1 ? "Allow for this file" : "Allow for the files of this expression",
                 [this, files] {
                     externalAllowed_.insert(files.begin(), files.end());
                     emit choicesChanged();
                 });
}

void Session::reportUnreadable(Status status, const std::string& reason) {
    log_->addOnce(LogLevel::Error, reason, status);
}

void Session::setSubject(std::optional<Subject> subject) {
    subject_ = std::move(subject);
    if (subject_) engine_.setHost(hostOfSource(subject_->source));
    log_->forgetRepeats();
    shown_.reset();
    region_.reset();
    emit subjectChanged();
}

void Session::setShown(const std::optional<Shown>& shown, const std::optional<Selection>& region) {
    // The region may be a part of the shown column, so both change before anyone hears of either.
    const bool otherShown = std::exchange(shown_, shown) != shown;
    const bool otherRegion = std::exchange(region_, region) != region;
    if (otherShown) emit shownChanged();
    if (otherRegion) emit regionChanged();
}

void Session::setReversedAxes(bool reversed) {
    if (std::exchange(reversedAxes_, reversed) != reversed) emit choicesChanged();
}

void Session::setFiles(std::vector<std::string> files) {
    files_ = std::move(files);
    if (!subject_ && std::ranges::count(files_, engine_.host(), protocol::hostOf) == 0) engine_.setHost({});
    emit filesChanged();
}

void Session::setRaw(bool raw) {
    if (std::exchange(raw_, raw) != raw) emit choicesChanged();
}

} // namespace h5prism::ui
