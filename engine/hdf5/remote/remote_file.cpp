#include "engine/hdf5/remote/remote_file.hpp"

#include "engine/core/current_job.hpp"
#include "engine/core/engine.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/file/superblock.hpp"
#include "engine/hdf5/remote/network.hpp"
#include "engine/hdf5/remote/open_remote.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace h5prism::hdf5 {
namespace {

/// One huge page, which is far cheaper to touch for the first time than small pages are.
constexpr std::uint64_t kPieceBytes = 2U << 20;
/// A small read fetches the whole block that it lies in, as metadata lies close together.
constexpr std::uint64_t kBlockBytes = 64U << 10;
constexpr std::uint64_t kMostAtOnce = 32U << 20;

/// How much one read may have in flight.
std::uint64_t bytesAtOnce() {
    return std::clamp(CurrentJob::get().hostBudget() / 8 / engine().threads(), kBlockBytes, kMostAtOnce);
}

} // namespace

RemoteFile::RemoteFile(std::shared_ptr<Route> route, Piece start, std::uint64_t generation)
    : route_(std::move(route)),
      start_(std::move(start)),
      version_(versionOf(route_->name, start_->identity(), generation)),
      pieces_{{0, start_}} {}

FileVersion RemoteFile::versionOf(const std::string& url, const Identity& identity,
                                  std::uint64_t generation) {
    constexpr std::int64_t kLatestSecond = std::int64_t{1} << 33;
    const std::hash<std::string> hash;
    return {.device = kDevice,
            .inode = hash(url),
            .size = identity.size.value_or(0),
            .modified = std::min(identity.modified, kLatestSecond) * 1'000'000'000,
            .changed = static_cast<std::int64_t>(hash(identity.etag) / 4 + generation)};
}

void RemoteFile::read(std::span<ByteRange> ranges, const Deadline& deadline) const {
    requireIntact();
    const std::uint64_t most = bytesAtOnce();
    std::vector<ByteRange> batch;
    std::uint64_t batchBytes = 0;
    for (ByteRange& range : ranges) {
        range.to =
            range.to.first(std::min<std::uint64_t>(range.to.size(), end() - std::min(range.offset, end())));
        if (start_->wholeFile()) {
            readDownload(range);
            continue;
        }
        for (std::uint64_t done = 0; done < range.to.size(); done += most) {
            batch.push_back(
                {range.offset + done, range.to.subspan(done, std::min(most, range.to.size() - done))});
            batchBytes += batch.back().to.size() + kGapBytes;
            if (batchBytes < most) continue;
            readBatch(std::exchange(batch, {}), deadline);
            batchBytes = 0;
        }
    }
    if (!batch.empty()) readBatch(batch, deadline);
}

void RemoteFile::readBatch(std::span<const ByteRange> ranges, const Deadline& deadline) const {
    deadline.check(withoutSecrets(route_->name));
    Pieces held; // The cache may have no room for them.
    for (std::size_t next = 0; next < ranges.size();) {
        const std::uint64_t first = ranges[next].offset;
        std::uint64_t last = first;
        for (; next < ranges.size() && ranges[next].offset - last <= kGapBytes; ++next)
            last = ranges[next].offset + ranges[next].to.size();
        std::ranges::move(fetchAround(first, last), std::back_inserter(held));
    }
    for (const Piece& piece : held) piece->hurry();
    for (const Piece& piece : held) {
        await(piece, deadline.stop);
        if (piece->error() != nullptr) markBroken(*piece->error());
        requireIntact();
    }
    std::ranges::sort(held, {}, &Transfer::offset);
    for (const ByteRange& range : ranges) {
        for (std::uint64_t done = 0; done < range.to.size();) {
            const Piece& piece =
                *std::prev(std::ranges::upper_bound(held, range.offset + done, {}, &Transfer::offset));
            const auto bytes = piece->bytes().subspan(range.offset + done - piece->offset());
            const std::size_t size = std::min(bytes.size(), range.to.size() - done);
            std::memcpy(&range.to[done], bytes.data(), size);
            done += size;
        }
    }
}

RemoteFile::Pieces RemoteFile::fetchAround(std::uint64_t first, std::uint64_t last) const {
    const bool isSmall = last - first < kBlockBytes;
    const bool wasHeld = isHeld(first, last);
    const std::uint64_t ahead = plans_ == 0 ? std::min(expectAfter(first, last), bytesAtOnce()) : 0;
    // No plan lists what libhdf5 reads, and that may be one value at a time.
    if (!wasHeld && isSmall && (plans_ == 0 || isInsideGate())) {
        first = first / kBlockBytes * kBlockBytes;
        last = (last + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
    }
    Pieces pieces = fetch(first, last - first);
    if (!wasHeld) keep(pieces, isSmall);
    // More is fetched only once half of the read-ahead is used up, which keeps the requests large.
    if (ahead >= kBlockBytes && !isHeld(last, last + ahead / 2)) keep(fetch(last, ahead), false);
    return pieces;
}

void RemoteFile::readDownload(ByteRange& range) const {
    for (std::size_t done = 0; done < range.to.size();) {
        const ssize_t count = pread(fileno(start_->wholeFile().get()), &range.to[done],
                                    range.to.size() - done, static_cast<off_t>(range.offset + done));
        if (count <= 0)
            throw systemError(Status::FileIo, "Cannot read the download of " + withoutSecrets(route_->name));
        done += count;
    }
}

RemoteFile::Piece RemoteFile::heldAt(std::uint64_t offset) const {
    for (auto next = pieces_.upper_bound(offset); next != pieces_.begin();) {
        Piece piece = (--next)->second.lock();
        if (piece && !piece->failedLongAgo()) return offset < piece->end() ? piece : nullptr;
        next = pieces_.erase(next);
    }
    return nullptr;
}

bool RemoteFile::isHeld(std::uint64_t offset, std::uint64_t last) const {
    const std::scoped_lock lock(mutex_);
    while (offset < std::min(last, end())) {
        const Piece piece = heldAt(offset);
        if (!piece) return false;
        offset = piece->end();
    }
    return true;
}

RemoteFile::Pieces RemoteFile::fetch(std::uint64_t offset, std::uint64_t size) const {
    Pieces found;
    if (offset >= end() || start_->wholeFile()) return found;
    const std::uint64_t last = offset + std::min(size, end() - offset);
    const std::scoped_lock lock(mutex_);
    if (pieces_.size() > 2 * piecesAtSweep_ + 1024) {
        std::erase_if(pieces_, [](const auto& entry) { return entry.second.expired(); });
        piecesAtSweep_ = pieces_.size();
    }
    for (; offset < last; offset = found.back()->end()) {
        if (found.emplace_back(heldAt(offset))) continue;
        auto next = pieces_.upper_bound(offset);
        while (next != pieces_.end() && next->first < last && next->second.expired())
            next = pieces_.erase(next);
        const std::uint64_t lacking = (next != pieces_.end() ? std::min(next->first, last) : last) - offset;
        const std::uint64_t bytes = std::min(lacking, kPieceBytes);
        found.back() = startTransfer(
            std::make_shared<Transfer>(route_, Transfer::Purpose::Read, offset, bytes, start_->identity()));
        pieces_[offset] = found.back();
    }
    return found;
}

void RemoteFile::keep(Pieces pieces, bool isMetadata) const {
    changeCache([pieces = std::move(pieces), isMetadata, version = version_] {
        for (const Piece& piece : pieces) {
            const std::uint64_t bytes = piece->end() - piece->offset();
            engine().cache().keep(fmt::format("{} {}", version.text(), piece->offset()), piece,
                                  {.bytes = bytes,
                                   .files = {&version, 1},
                                   .isMetadata = isMetadata && bytes <= 2 * kBlockBytes});
        }
    });
}

std::uint64_t RemoteFile::expectAfter(std::uint64_t offset, std::uint64_t last) const {
    const std::scoped_lock lock(mutex_);
    // Several threads may share a run, so its reads come only roughly in order.
    const std::uint64_t near = std::max(kGapBytes, (last - offset) * 2 * engine().threads());
    auto* run = std::ranges::find_if(runs_, [&](const Run& known) {
        return known.bytes != 0 && offset + near >= known.end && offset <= known.end + near;
    });
    if (run == runs_.end()) *--run = {offset, offset, 0};
    std::rotate(runs_.begin(), run, run + 1);
    Run& own = runs_.front();
    const std::uint64_t before = std::min(own.bytes, own.end - own.start);
    own.bytes += last - offset;
    own.end = std::max(own.end, last);
    // Reading ahead by what the run has read wastes at most that much. A run that skips over a quarter of its
    // span gets no read-ahead.
    return own.bytes >= (own.end - own.start) / 4 * 3 ? before : 0;
}

std::shared_ptr<const RemoteFile> RemoteFile::withoutGuesses() const {
    ++plans_;
    return {this, [owner = shared_from_this()](const RemoteFile* /*same*/) { --owner->plans_; }};
}

/// libhdf5 reads the nodes one by one, and they lie among the chunks, all over the file. A node has a head,
/// and then keys and addresses in turn. Its size tells that of the keys.
void RemoteFile::fetchChildNodes(std::string_view node) const {
    constexpr std::size_t kHeadBytes = 24, kAddressBytes = 8, kMostChildren = 64;
    constexpr std::size_t kFixedBytes = kHeadBytes + kMostChildren * kAddressBytes;
    if (!node.starts_with("TREE\1") || node.size() <= kFixedBytes || node[5] == 0 ||
        (node.size() - kFixedBytes) % (kMostChildren + 1) != 0)
        return;
    const std::size_t keyBytes = (node.size() - kFixedBytes) / (kMostChildren + 1);
    for (std::size_t child = 0; child < std::min(numberAt(node, 6, 2), kMostChildren); ++child)
        keep(fetch(numberAt(node, kHeadBytes + child * (keyBytes + kAddressBytes) + keyBytes), node.size()),
             true);
}

void RemoteFile::markBroken(const Error& cause) const {
    {
        const std::scoped_lock lock(mutex_);
        if (breakage_) return;
        breakage_ = cause;
        isBroken_ = true;
    }
    if (cause.status() != Status::FileChanged) startNewGeneration(route_->name);
    changeCache([version = version_] { engine().cache().dropVersions({&version, 1}); });
}

void RemoteFile::requireIntact() const {
    if (isBroken_) throw Error(*breakage_);
}

} // namespace h5prism::hdf5
