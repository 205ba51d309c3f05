#include "engine/hdf5/remote/transfer.hpp"

#include "engine/core/url.hpp"
#include "engine/hdf5/remote/address.hpp"

namespace h5prism::hdf5 {

bool Identity::contradicts(const Identity& other) const {
    if (size && other.size && size != other.size) return true;
    // Copies on several servers have one ETag, but may have been stored at different times.
    if (!etag.empty() && !other.etag.empty()) return etag != other.etag;
    return modified != 0 && other.modified != 0 && modified != other.modified;
}

Route::Route(const std::string& url) : name(url), origin(originOf(url)), certificates(trustedCertificates()) {
    if (origin.starts_with("s3:")) aws = AwsSettings::read();
    else if (UrlParts::of(url).host.empty())
        throw Error(Status::InvalidArgument, "'" + withoutSecrets(url) + "' names no server");
    if (isNumberedUrl(url)) {
        throw Error(
            Status::InvalidArgument,
            "This name stands for a URL whose query or password was not saved. Open the whole URL of " + url);
    }
    if (aws && !aws->caBundle.empty()) certificates = aws->caBundle;
    latest = home = aws ? s3Address(url, *aws) : webAddress(url);
}

Transfer::Transfer(std::shared_ptr<Route> route, Purpose purpose, std::uint64_t offset, std::uint64_t size,
                   Identity identity)
    : route_(std::move(route)),
      purpose_(purpose),
      offset_(offset),
      size_(size),
      identity_(std::move(identity)),
      bytes_(size) {}

bool Transfer::waitFor(std::chrono::milliseconds time) const {
    if (isDone_) return true;
    hurry();
    std::unique_lock lock(mutex_);
    return done_.wait_for(lock, time, [this] { return isDone_.load(); });
}

bool Transfer::failedLongAgo() const {
    return isDone_ && error_ && Clock::now() - doneAt_ > std::chrono::seconds(1);
}

void Transfer::finish(std::optional<Error> error) {
    error_ = std::move(error);
    if (error_) bytes_ = {};
    doneAt_ = Clock::now();
    {
        const std::scoped_lock lock(mutex_);
        isDone_ = true;
    }
    done_.notify_all();
}

} // namespace h5prism::hdf5
