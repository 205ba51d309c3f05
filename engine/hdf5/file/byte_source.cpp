#include "engine/hdf5/file/byte_source.hpp"

#include "engine/core/error.hpp"
#include "engine/core/file_descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>
#include <climits>
#include <vector>

namespace h5prism::hdf5 {
namespace {

/// Reading past this many unwanted bytes is quicker than another system call. A node of a chunk index, which
/// may lie between two chunks, is no larger.
constexpr std::size_t kGapBytes = 8192;
/// The deadline is checked between calls, so one call must not take long.
constexpr std::size_t kMostJoinedBytes = 16U << 20;

class LocalFile final : public ByteSource {
public:
    // With O_NONBLOCK, opening a named pipe does not wait for a writer.
    explicit LocalFile(std::string path)
        : path_(std::move(path)),
          descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) {
        struct stat status{};
        if (!descriptor_ || fstat(descriptor_.get(), &status) != 0)
            throw systemError(Status::FileIo, "Cannot open " + path_);
        if (S_ISDIR(status.st_mode)) throw Error(Status::FileIo, path_ + " is a directory, not a file");
        if (!S_ISREG(status.st_mode)) throw Error(Status::FileIo, path_ + " is not a regular file");
    }

    void read(std::span<ByteRange> ranges, const Deadline& deadline) const override {
        while (!ranges.empty()) {
            deadline.check(path_);
            const std::span<ByteRange> joined = ranges.first(countJoinable(ranges));
            ranges = ranges.subspan(joined.size());
            if (joined.size() > 1 && readJoined(joined)) continue;
            for (ByteRange& range : joined) readOne(range);
        }
    }

    [[nodiscard]] std::optional<std::size_t> readIfInMemory(const ByteRange& range) const override {
        const iovec buffer{range.to.data(), range.to.size()};
        const ssize_t count =
            preadv2(descriptor_.get(), &buffer, 1, static_cast<off_t>(range.offset), RWF_NOWAIT);
        if (count < 0 && errno != EAGAIN) return std::nullopt;
        return std::max<ssize_t>(count, 0);
    }

    [[nodiscard]] FileVersion version() const override { return FileVersion::of(descriptor_.get()); }

private:
    /// How many of the first ranges one system call can read: at least one.
    static std::size_t countJoinable(std::span<const ByteRange> ranges) {
        std::size_t count = 1;
        for (; count < std::min<std::size_t>(ranges.size(), IOV_MAX / 2); ++count) {
            const ByteRange& last = ranges[count - 1];
            const ByteRange& next = ranges[count];
            if (next.offset - (last.offset + last.to.size()) > kGapBytes ||
                next.offset - ranges[0].offset + next.to.size() > kMostJoinedBytes)
                break;
        }
        return count;
    }

    /// False unless it got every byte.
    [[nodiscard]] bool readJoined(std::span<const ByteRange> ranges) const {
        std::array<std::byte, kGapBytes> unwanted;
        std::vector<iovec> buffers;
        buffers.reserve(2 * ranges.size());
        std::uint64_t end = ranges[0].offset;
        for (const ByteRange& range : ranges) {
            if (range.offset != end) buffers.push_back({unwanted.data(), range.offset - end});
            buffers.push_back({range.to.data(), range.to.size()});
            end = range.offset + range.to.size();
        }
        return std::cmp_equal(preadv(descriptor_.get(), buffers.data(), static_cast<int>(buffers.size()),
                                     static_cast<off_t>(ranges[0].offset)),
                              end - ranges[0].offset);
    }

    void readOne(ByteRange& range) const {
        std::size_t done = 0;
        while (done < range.to.size()) {
            const ssize_t count = pread(descriptor_.get(), &range.to[done], range.to.size() - done,
                                        static_cast<off_t>(range.offset + done));
            if (count == 0 || (count < 0 && errno == EINVAL)) break; // No file has such an offset.
            if (count < 0 && errno != EINTR) throw systemError(Status::ReadFailed, "Cannot read " + path_);
            done += std::max<ssize_t>(count, 0);
        }
        range.to = range.to.first(done);
    }

    std::string path_;
    FileDescriptor descriptor_;
};

} // namespace

void Deadline::check(const std::string& file) const {
    if (stop.stop_requested()) throw Error(Status::Cancelled, "Cancelled");
    if (time && std::chrono::steady_clock::now() >= *time)
        throw Error(Status::ReadFailed, "Cannot read " + file + " in the time allowed");
}

std::size_t ByteSource::readAt(std::uint64_t offset, std::span<std::byte> to) const {
    ByteRange range{offset, to};
    read({&range, 1}, {});
    return range.to.size();
}

std::string ByteSource::textAt(std::uint64_t offset, std::size_t size) const {
    std::string text(size, '\0');
    text.resize(readAt(offset, std::as_writable_bytes(std::span(text))));
    return text;
}

std::shared_ptr<const ByteSource> openLocalFile(const std::string& path) {
    return std::make_shared<LocalFile>(path);
}

} // namespace h5prism::hdf5
