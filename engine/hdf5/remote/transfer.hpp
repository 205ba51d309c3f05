#pragma once

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/remote/aws_settings.hpp"

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <mutex>

namespace h5prism::hdf5 {

/// What a server says to tell one version of a file from another. What it does not say is empty.
struct Identity {
    std::optional<std::uint64_t> size;
    std::string etag;
    std::int64_t modified = 0; ///< In seconds since 1970.

    [[nodiscard]] bool contradicts(const Identity& other) const;
};

/// How to reach one file. Once it is made, only the network's thread changes it, and only `name` and `origin`
/// may be read elsewhere.
struct Route {
    /// Reads the environment. Throws InvalidArgument.
    explicit Route(const std::string& url);

    const std::string name;
    const std::string origin;
    std::optional<AwsSettings> aws;
    std::string certificates;
    /// Credentials go only to the origin of this address.
    std::string home;
    /// Where redirects last led, or else `home`.
    std::string latest;
};

/// One range of a file, from its request until it has arrived or failed.
class Transfer final : public Awaited {
public:
    using Clock = std::chrono::steady_clock;

    enum class Purpose : std::uint8_t {
        /// Learns the identity. A server without ranges sends the whole file, which goes to `wholeFile`.
        Open,
        /// Learns only the identity.
        Check,
        /// Fails with FileChanged unless the bytes are those of the identity that is given.
        Read,
    };

    Transfer(std::shared_ptr<Route> route, Purpose purpose, std::uint64_t offset, std::uint64_t size,
             Identity identity = {});

    [[nodiscard]] bool waitFor(std::chrono::milliseconds time) const override;
    /// Lets it go ahead of those that are only read ahead. Waiting for it does that too.
    void hurry() const { isAwaited_ = true; }
    [[nodiscard]] bool isDone() const { return isDone_; }
    /// Whoever waited for it has had time to see its error, so it is worth asking again.
    [[nodiscard]] bool failedLongAgo() const;
    [[nodiscard]] std::uint64_t offset() const { return offset_; }
    [[nodiscard]] std::uint64_t end() const { return offset_ + size_; }

    // These are valid once it is done.

    [[nodiscard]] Clock::time_point doneAt() const { return doneAt_; }
    /// Null if it has arrived.
    [[nodiscard]] const Error* error() const { return error_ ? &*error_ : nullptr; }
    /// The server has said that the file does not exist, or that we may not read it.
    [[nodiscard]] bool wasRefused() const { return wasRefused_; }
    [[nodiscard]] const Identity& identity() const { return identity_; }
    [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_.span().first(received_); }
    /// A temporary file without a name, or null.
    [[nodiscard]] const std::shared_ptr<std::FILE>& wholeFile() const { return wholeFile_; }

private:
    friend class Exchange;
    friend class Network;

    void finish(std::optional<Error> error);

    const std::shared_ptr<Route> route_;
    const Purpose purpose_;
    const std::uint64_t offset_;
    const std::uint64_t size_;

    // Only the network's thread uses these until the transfer is done.
    Identity identity_;
    HostBytes bytes_;
    std::uint64_t received_ = 0;
    std::shared_ptr<std::FILE> wholeFile_;
    std::optional<Error> error_;
    bool wasRefused_ = false;
    /// Where a redirect of this transfer has led. While it is empty, the route gives the address.
    std::string address_;
    int redirects_ = 0;
    int failures_ = 0;
    std::optional<Clock::time_point> failingSince_;
    Clock::time_point notBefore_;
    Clock::time_point doneAt_;

    std::atomic<bool> isAbandoned_ = false;
    mutable std::atomic<bool> isAwaited_ = false;
    std::atomic<bool> isDone_ = false;
    mutable std::mutex mutex_;
    mutable std::condition_variable done_;
};

} // namespace h5prism::hdf5
