#include "engine/hdf5/remote/open_remote.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/remote/address.hpp"
#include "engine/hdf5/remote/network.hpp"
#include "engine/hdf5/remote/remote_file.hpp"

#include <fmt/format.h>

#include <map>

namespace h5prism::hdf5 {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Purpose = Transfer::Purpose;

/// The first request fetches this much, which holds all the metadata of many files.
constexpr std::uint64_t kStartBytes = 256U << 10;
/// After this time a version is checked in the background, and after twice as long an opening waits for that.
constexpr auto kTrustedTime = 5s;

/// What is known of one URL.
struct Known {
    std::weak_ptr<const RemoteFile> file;
    /// This outlasts `file`, so that the window can still poll it for changes.
    FileVersion version;
    std::uint64_t generation = 0;
    Clock::time_point confirmed;
    std::shared_ptr<const Transfer> check;
    /// An opening that is under way. Whoever waits for it holds it.
    std::weak_ptr<const Transfer> start;
    /// Keeps `start` alive after it has failed. One request may try to open a file several times, and should
    /// not wait for the same failure each time.
    std::shared_ptr<const Transfer> failedStart;
    std::shared_ptr<Route> route;
    Identity identity;
};

struct KnownUrls {
    std::mutex mutex;
    std::map<std::string, Known> byUrl;
};

/// The record of a URL, locked. Nothing that waits or changes the cache may run while it lives.
class Record {
public:
    explicit Record(const std::string& url)
        : lock_(engine().part<KnownUrls>().mutex), known_(engine().part<KnownUrls>().byUrl[url]) {}
    Known* operator->() const { return &known_; }

private:
    std::scoped_lock<std::mutex> lock_;
    Known& known_;
};

/// The URL's open file. It is null if nothing holds the file any more, or if a read of it has failed.
std::shared_ptr<const RemoteFile> heldFile(const std::string& url) {
    std::shared_ptr<const RemoteFile> file = Record(url)->file.lock();
    return file && file->version() != FileVersion{} ? file : nullptr;
}

/// The check of a version that was confirmed longer ago than `age`. Null if there is no need for one.
/// If its answer is older than `usableFor`, the server is asked again.
std::shared_ptr<const Transfer> checkIfOlder(const std::string& url, Clock::duration age,
                                             Clock::duration usableFor) {
    const Record known(url);
    if (known->version == FileVersion{} || Clock::now() - known->confirmed < age) return nullptr;
    if (known->check && known->check->isDone() && Clock::now() - known->check->doneAt() > usableFor)
        known->check = nullptr;
    if (!known->check)
        known->check = startTransfer(std::make_shared<Transfer>(known->route, Purpose::Check, 0, 1));
    return known->check;
}

/// Records the answer of a finished check. If the server failed, the version stays as it is, unconfirmed.
void applyCheck(const std::string& url, const Transfer& check) {
    const std::shared_ptr<const RemoteFile> file = heldFile(url);
    {
        const Record known(url);
        if (known->check.get() != &check || (check.error() != nullptr && !check.wasRefused())) return;
        known->check = nullptr;
        known->confirmed = check.doneAt();
        if (check.error() == nullptr && !check.identity().contradicts(known->identity)) return;
        known->identity = check.identity();
        known->version = RemoteFile::versionOf(url, known->identity, known->generation);
    }
    if (file)
        file->markBroken(
            {Status::FileChanged, withoutSecrets(url) + " was replaced while it was being read"});
}

[[noreturn]] void throwErrorOf(const Transfer& transfer) {
    if (transfer.wasRefused()) throw RefusedByServer(*transfer.error());
    throw Error(*transfer.error());
}

std::shared_ptr<const RemoteFile> openAnew(const std::string& url) {
    std::shared_ptr<const Transfer> start;
    std::shared_ptr<Route> route;
    {
        const Record known(url);
        start = known->start.lock();
        if (!start || start->failedLongAgo()) {
            known->route = std::make_shared<Route>(url);
            known->start = start =
                startTransfer(std::make_shared<Transfer>(known->route, Purpose::Open, 0, kStartBytes));
        }
        route = known->route;
    }
    await(start);
    if (start->error() != nullptr) {
        Record(url)->failedStart = start;
        throwErrorOf(*start);
    }

    std::shared_ptr<const RemoteFile> file;
    {
        const Record known(url);
        file = known->file.lock();
        if (file && file->version() != FileVersion{}) return file; // Another thread was quicker.
        known->file = file = std::make_shared<RemoteFile>(route, start, known->generation);
        known->version = file->version();
        known->identity = start->identity();
        known->confirmed = Clock::now();
        known->check = nullptr;
        known->start.reset();
    }
    changeCache([url, file, version = file->version()] {
        engine().cache().noteVersion(url, version);
        engine().cache().keep(url, file, {.bytes = kStartBytes, .files = {&version, 1}, .isMetadata = true});
    });
    return file;
}

} // namespace

std::shared_ptr<const ByteSource> openRemote(const std::string& url) {
    if (const auto check = heldFile(url) ? checkIfOlder(url, 2 * kTrustedTime, 1s) : nullptr) {
        await(check);
        applyCheck(url, *check);
        if (check->error() != nullptr) throwErrorOf(*check);
    }
    const std::shared_ptr<const RemoteFile> file = heldFile(url);
    return file ? file : openAnew(url);
}

std::pair<std::string, std::shared_ptr<const ByteSource>> openRemoteBeside(const std::string& url,
                                                                           const std::string& name) {
    const std::optional<std::string> other = urlBeside(url, name);
    if (!other) {
        throw Error(
            Status::NotAllowed,
            withoutSecrets(fmt::format("{} may name only files on its own server, and not {}", url, name)));
    }
    try {
        return {*other, openRemote(*other)};
    } catch (const RefusedByServer&) {
        throw;
    } catch (const Error& error) {
        const std::shared_ptr<const RemoteFile> file = heldFile(url);
        if (file && error.status() != Status::InvalidArgument) file->markBroken(error);
        throw;
    }
}

FileVersion knownRemoteVersion(const std::string& url) {
    if (const auto check = checkIfOlder(url, kTrustedTime, 1min); check && check->isDone())
        applyCheck(url, *check);
    return Record(url)->version;
}

void doubtRemoteVersion(const std::string& url) {
    const Record known(url);
    known->confirmed = Clock::now() - 2 * kTrustedTime;
    known->check = nullptr;
    // The failure may have been that of a file which this one names, so all failures are forgotten.
    for (auto& [name, other] : engine().part<KnownUrls>().byUrl) {
        if (other.failedStart && other.start.lock() == other.failedStart) other.start.reset();
        other.failedStart = nullptr;
    }
}

FileVersion versionByName(const std::string& name) {
    return isUrl(name) ? Record(name)->version : FileVersion::of(name);
}

void requireIntact(const ByteSource* bytes) {
    if (const RemoteFile* const file = RemoteFile::of(bytes)) file->requireIntact();
}

void requireWritableName(const std::string& name) {
    if (!isUrl(name)) return;
    throw Error(Status::NotSupported,
                "Cannot write " + withoutSecrets(name) + ": a URL can only be read; write to a local file");
}

void startNewGeneration(const std::string& url) { ++Record(url)->generation; }

} // namespace h5prism::hdf5
