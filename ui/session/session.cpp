#include "ui/session/session.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/session/file_names.hpp"
#include "ui/session/job_list.hpp"
#include "ui/session/log_model.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

/// The open files, and those that jobs wrote.
std::vector<std::string> knownFiles(const Session& session) {
    std::vector<std::string> files = session.files();
    for (int job = 0; job < session.jobs().rowCount({}); ++job) {
        if (const std::optional<Source>& result = session.jobs().at(job).result)
            files.push_back(result->file);
    }
    return files;
}

} // namespace

Session::Session() : log_(std::make_unique<LogModel>()), jobs_(std::make_unique<JobList>(engine_)) {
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

Source Session::withChoices(Source source) const {
    source.raw = raw_;
    source.allowExternal = externalAllowed_.contains(source.file);
    return source;
}

QString Session::shortText(const Source& source) const {
    const std::vector<std::string> known = knownFiles(*this);
    const bool isKnown = std::ranges::count(known, source.file) > 0;
    return toText((isKnown ? distinctName(source.file, known) : source.file) + "::" + source.path);
}

Source Session::resolve(const QString& text) const {
    const std::string typed = text.toStdString();
    if (subject_ && !text.contains("::"))
        return withChoices({subject_->source.file, text.startsWith('/') ? typed : '/' + typed});
    Source source = Source::parse(typed);
    // A name that several open files share means the subject's file. It never picks one of the others.
    std::set<std::string> named;
    for (const std::string& file : knownFiles(*this)) {
        if (pathEndsWith(file, source.file)) named.insert(file);
    }
    if (subject_ && named.contains(subject_->source.file)) source.file = subject_->source.file;
    else if (named.size() == 1) source.file = *named.begin();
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
    if (!forbidden) return;
    notice.offer("Allow for this file", [this, file = source.file] {
        externalAllowed_.insert(file);
        emit choicesChanged();
    });
}

void Session::reportUnreadable(Status status, const std::string& reason) {
    log_->addOnce(LogLevel::Error, reason, status);
}

void Session::setSubject(std::optional<Subject> subject) {
    subject_ = std::move(subject);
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
    emit filesChanged();
}

void Session::release(const std::string& file) {
    std::erase_if(releasing_, [](const Ticket& ticket) { return !ticket.pending(); });
    releasing_.push_back(engine_.send(protocol::CloseFileRequest{file}, [](const auto&) {}));
}

void Session::setRaw(bool raw) {
    if (std::exchange(raw_, raw) != raw) emit choicesChanged();
}

} // namespace h5prism::ui
