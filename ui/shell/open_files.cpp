#include "ui/shell/open_files.hpp"

#include "engine/core/url.hpp"
#include "engine/protocol/browse.hpp"
#include "engine/protocol/devices.hpp"
#include "engine/protocol/scratch.hpp"
#include "ui/client/url_secrets.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/hosts.hpp"
#include "ui/session/log_model.hpp"
#include "ui/tree/tree_model.hpp"

namespace h5prism::ui {
namespace {

constexpr int kWatchMilliseconds = 700;
constexpr int kWatchUrlMilliseconds = 10'000;
constexpr int kQuietMilliseconds = 60'000;

} // namespace

OpenFiles::OpenFiles(Session& session, TreeModel& tree) : session_(session), tree_(tree) {
    // Polling also sees writers on other machines, which inotify does not.
    connect(&watchTimer_, &QTimer::timeout, this, [this] {
        if (isDrawn() || session_.hosts().isWaiting()) checkVersions();
    });
    watchTimer_.start(kWatchMilliseconds);
    connect(&session_.engine(), &EngineClient::restarted, this, [this] { hostsWithGpuStarted_.clear(); });
    connect(&session_.engine(), &EngineClient::hostChosen, this, [this] {
        if (session_.subject()) startGpuIfLarge(*session_.subject());
    });
    connect(&session_.engine(), &EngineClient::failed, this, [this](auto, const protocol::Failure& failure) {
        if (failure.status != Status::FileChanged) return;
        for (auto& each : checks_) each.second.pause = {};
    });
    connect(&session_.hosts(), &Hosts::retried, this, [this](const std::string& host) {
        for (const std::string& file : watchedFiles()) {
            if (protocol::hostOf(file) == host) reload(file);
        }
    });
    // Queued, as the notice that asks is replaced.
    connect(&session_, &Session::reloadRequested, this, &OpenFiles::tryAgain, Qt::QueuedConnection);
}

Source OpenFiles::add(const Source& source) {
    Source whole = withFilesRenamed(source, absoluteName);
    renameUrls(whole, publicName); // Those in conditions.
    if (!whole.isExpression() && !whole.path.starts_with('/')) whole.path.insert(0, 1, '/');
    // A state names a file without its signature, and the file could not be read until now.
    if (isUrl(whole.file) && whole.file != source.file && tree_.holds(whole.file)) reload(whole.file);
    addAll(browsableSourcesIn(whole));
    return whole;
}

void OpenFiles::addAll(const std::vector<Source>& sources) {
    std::vector<std::string> added;
    std::set<std::string> seen;
    for (const Source& source : sources) {
        const std::string name = absoluteName(source.file);
        if (!tree_.holds(name) && seen.insert(name).second) added.push_back(name);
    }
    if (added.empty()) return;
    for (const std::string& name : added) session_.hosts().retry(protocol::hostOf(name));
    std::vector<std::string> files = session_.files();
    files.insert(files.end(), added.begin(), added.end());
    session_.setFiles(std::move(files));
    checkVersions();
    for (const std::string& name : added) tree_.addFile(name);
}

void OpenFiles::remove(const std::string& file) {
    std::vector<std::string> files = session_.files();
    std::erase(files, file);
    session_.setFiles(files);
    versions_.erase(file);
    tree_.remove(file);
    release(file, [] {});
}

void OpenFiles::release(const std::string& file, const std::function<void()>& then) {
    if (!session_.hosts().canReach(file)) return;
    std::erase_if(releasing_, [](const auto& each) { return !each.second.pending(); });
    releasing_[file] =
        session_.engine().send(protocol::CloseFileRequest{file}, [then](const auto&) { then(); });
}

void OpenFiles::reload(const std::string& file) {
    tree_.reload(file);
    emit session_.fileChanged(file);
}

void OpenFiles::tryAgain(const std::string& file) {
    session_.hosts().retry(protocol::hostOf(file));
    if (!isUrl(file)) return reload(file);
    // The engine must first drop the bytes that it has fetched, or it would show them again.
    release(file, [this, file] {
        versions_.erase(file);
        reload(file);
    });
}

void OpenFiles::reloadAs(const std::string& file, const FileVersion& version) {
    checks_.erase(originOf(file)); // Its answer may be from before the edit.
    versions_.erase(file);
    if (version != FileVersion{}) versions_[file].version = version;
    checkVersions();
    reload(file);
}

void OpenFiles::noteVersion(const Subject& subject) {
    const ObjectInfo& info = *subject.description;
    if (!subject.source.isExpression()) noteVersion(info.location.file, info.version);
    startGpuIfLarge(subject);
}

void OpenFiles::noteVersion(const std::string& file, const FileVersion& version) {
    if (!protocol::isScratchFile(file)) versions_.try_emplace(file, Watched{version});
}

void OpenFiles::startGpuIfLarge(const Subject& subject) {
    constexpr std::uint64_t kLargeBytes = 128U << 20;
    // The file of a virtual or well compressed dataset may be small.
    const double bytes =
        subject.dtype() ? subject.size() * static_cast<double>(byteSize(*subject.dtype())) : 0;
    const bool isLarge = subject.description->version.size >= kLargeBytes || bytes >= kLargeBytes;
    const std::string host = hostOfSource(subject.source);
    if (!isLarge || host != session_.engine().host() || hostsWithGpuStarted_.contains(host) ||
        startingGpu_.pending())
        return;
    startingGpu_ = session_.engine().send(protocol::StartGpuRequest{},
                                          [this, host](const Outcome<protocol::GpuStarted>& outcome) {
                                              if (outcome && outcome.reply->gpu)
                                                  hostsWithGpuStarted_.insert(host);
                                          });
}

std::vector<std::string> OpenFiles::watchedFiles() const {
    std::set<std::string> files(session_.files().begin(), session_.files().end());
    for (const auto& known : versions_) files.insert(known.first);
    return {files.begin(), files.end()};
}

void OpenFiles::checkVersions() {
    // The tree may not have the newest file yet.
    const std::set<std::string> open(session_.files().begin(), session_.files().end());
    std::erase_if(versions_,
                  [&](const auto& known) { return !open.contains(known.first) && !isInSight(known.first); });
    std::map<std::string, std::vector<std::string>> byOrigin;
    for (const std::string& file : watchedFiles()) {
        // A URL is watched once it has been read.
        if (isUrl(file) ? versions_.contains(file) : session_.hosts().canReach(file))
            byOrigin[originOf(file)].push_back(file);
    }
    std::erase_if(checks_, [&](const auto& check) { return !byOrigin.contains(check.first); });
    for (const auto& each : byOrigin) checkVersionsOf(each.second);
}

void OpenFiles::checkVersionsOf(const std::vector<std::string>& files) {
    const auto [place, isNew] = checks_.try_emplace(originOf(files[0]));
    Check& check = place->second;
    const bool allKnown =
        std::ranges::all_of(files, [this](const std::string& file) { return versions_.contains(file); });
    if ((check.ticket.pending() && allKnown) || !check.pause.hasExpired()) return;
    if (isUrl(files[0])) check.pause.setRemainingTime(kWatchUrlMilliseconds);
    if (isUrl(files[0]) && isNew) return;
    check.ticket = session_.engine().send(
        protocol::VersionsRequest{files}, [this, files](const Outcome<protocol::FileVersions>& outcome) {
            for (std::size_t i = 0; outcome && i < std::min(files.size(), outcome.reply->versions.size());
                 ++i) {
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
