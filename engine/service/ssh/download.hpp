#pragma once

#include "engine/core/file_version.hpp"
#include "engine/hdf5/write/replacement.hpp"
#include "engine/service/ssh/host.hpp"

#include <deque>
#include <memory>

namespace h5prism::service {

/// A job that reads on a host and writes on this machine. It writes scratch files there, which are then
/// fetched and put in place. The request alone decides which files those are.
class Download : public std::enable_shared_from_this<Download> {
public:
    /// Throws at once if the output may not be written.
    Download(Host& host, const protocol::Envelope& job, const std::string& output, IfExists ifExists,
             Host::Receiver receiver);

    /// Its pending requests keep the object alive until it has answered.
    void start(protocol::Envelope job);
    void cancel();

private:
    struct File {
        explicit File(const std::string& name) : local(name) {}

        hdf5::Replacement local;
        std::optional<FileVersion> version; ///< The version of its stand-in, once the first piece has come.
        std::uint64_t askedBytes = 0;
    };

    /// The receiver for a request of its own. What `use` throws ends the download.
    [[nodiscard]] Host::Receiver whenAnswered(std::function<void(const std::string& reply)> use);
    void fetch();
    void askForPiece(File& file);
    void takePiece(File& file, std::uint64_t offset, const std::string& reply);
    void finish(protocol::Frame answer);

    Host& host_;
    Host::Receiver receiver_; ///< Empty once it has been answered.
    StandIns standIns_;
    std::deque<File> files_;
    std::vector<std::uint64_t> asked_;
    std::string reply_;
    unsigned piecesAwaited_ = 0;
    Progress progress_;
};

} // namespace h5prism::service
