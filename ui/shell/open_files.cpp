#include "ui/shell/open_files.hpp"

#include "engine/protocol/browse.hpp"
#include "engine/protocol/devices.hpp"
#include "engine/protocol/scratch.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/log_model.hpp"
#include "ui/tree/tree_model.hpp"

namespace h5prism::ui {
namespace {

constexpr int kWatchMilliseconds = 700;
constexpr int kQuietMilliseconds = 60'000;

} // namespace

OpenFiles::OpenFiles(Session& session, TreeModel& tree) : session_(session), tree_(tree) {
    // Polling also sees writers on other machines, which inotify does not.
    connect(&watchTimer_, &QTimer::timeout, this, [this] {
        if (isDrawn()) checkVersions();
    });
    watchTimer_.start(kWatchMilliseconds);
    connect(&session_.engine(), &EngineClient::restarted, this, [this] { hasStartedGpu_ = false; });
}

Source OpenFiles::add(const Source& source) {
    Source whole = withFilesRenamed(source, absoluteName);
    if (!whole.isExpression() && !whole.path.starts_with('/')) whole.path.insert(0, 1, '/');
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
    session_.release(file);
}

void OpenFiles::reload(const std::string& file) {
    tree_.reload(file);
    emit session_.fileChanged(file);
}

void OpenFiles::reloadAs(const std::string& file, const FileVersion& version) {
    checking_ = {}; // Its answer may be from before the edit.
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
    if (!isLarge || hasStartedGpu_ || startingGpu_.pending()) return;
    startingGpu_ = session_.engine().send(protocol::StartGpuRequest{},
                                          [this](const Outcome<protocol::GpuStarted>& outcome) {
                                              hasStartedGpu_ = outcome && outcome.reply->gpu;
                                          });
}

void OpenFiles::checkVersions() {
    protocol::VersionsRequest request{session_.files()};
    // The tree may not have the newest file yet.
    const std::set<std::string> open(request.files.begin(), request.files.end());
    std::erase_if(versions_,
                  [&](const auto& known) { return !open.contains(known.first) && !isInSight(known.first); });
    for (const auto& known : versions_) {
        if (!open.contains(known.first)) request.files.push_back(known.first);
    }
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
