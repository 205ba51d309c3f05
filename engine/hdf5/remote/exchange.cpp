#include "engine/hdf5/remote/exchange.hpp"

#include "engine/core/log.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/remote/address.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <random>
#include <system_error>

namespace h5prism::hdf5 {
namespace {

using namespace std::chrono_literals;
using Purpose = Transfer::Purpose;

constexpr long kSilentSeconds = 20;
/// A transfer that has made no progress for so long is given up.
constexpr auto kMostFailingTime = 60s;
constexpr int kMostConnectionFailures = 6;
constexpr int kMostServerFailures = 8;
constexpr int kMostRedirects = 10;
constexpr std::size_t kMostErrorBytes = 16U << 10;
constexpr const char* kHashOfNoBytes = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

/// The first word of a server's text. Its whole messages are never shown, because they may repeat keys.
std::string firstWord(std::string_view text) {
    constexpr std::size_t kMostLetters = 64;
    text = text.substr(0, kMostLetters);
    const auto isLetter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '-'; };
    return {text.begin(), std::ranges::find_if_not(text, isLetter)};
}

std::string wordInTag(std::string_view xml, std::string_view tag) {
    const std::size_t at = xml.find(tag);
    return at != std::string_view::npos ? firstWord(xml.substr(at + tag.size())) : "";
}

bool readNumberAfter(char mark, const std::string& text, std::uint64_t& number) {
    const std::size_t at = text.find(mark);
    return at != std::string::npos &&
           std::from_chars(text.data() + at + 1, text.data() + text.size(), number).ec == std::errc();
}

bool isCompression(const std::string& encoding) {
    return std::ranges::any_of(
        std::initializer_list<const char*>{"gzip", "x-gzip", "deflate", "br", "zstd", "compress"},
        [&](const char* name) { return strcasecmp(firstWord(encoding).c_str(), name) == 0; });
}

bool isTransient(CURLcode result) {
    return result == CURLE_COULDNT_CONNECT || result == CURLE_PARTIAL_FILE ||
           result == CURLE_OPERATION_TIMEDOUT || result == CURLE_GOT_NOTHING || result == CURLE_SEND_ERROR ||
           result == CURLE_RECV_ERROR || result == CURLE_SSL_CONNECT_ERROR;
}

std::string describeStatus(long status, const std::string& code) {
    const char* const meaning = status == 404 || status == 410   ? "there is no such file"
                                : status == 401 || status == 403 ? "access is denied"
                                : status == 407                  ? "the proxy denies access"
                                : status == 429 || status == 503 ? "the server is busy"
                                                                 : "the request failed";
    return fmt::format("{} (HTTP {}{}{})", meaning, status, code.empty() ? "" : " ", code);
}

std::shared_ptr<std::FILE> makeTemporaryFile() {
    std::string path = std::filesystem::temp_directory_path() / "h5prism-download-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(path.c_str());
    std::FILE* const file = descriptor >= 0 ? fdopen(descriptor, "w+") : nullptr;
    if (file == nullptr) throw systemError(Status::FileIo, "Cannot make the temporary file " + path);
    return {file, [](std::FILE* open) { std::fclose(open); }};
}

} // namespace

Exchange::Exchange(Transfer& transfer)
    : transfer_(transfer),
      route_(*transfer.route_),
      address_(!transfer.address_.empty()           ? transfer.address_
               : transfer.purpose_ == Purpose::Read ? route_.latest
                                                    : route_.home),
      receivedBefore_(transfer.received_),
      headers_(nullptr, curl().slist_free_all),
      handle_(curl().easy_init(), curl().easy_cleanup) {
    if (!handle_) throw Error(Status::AllocationFailed, "libcurl has no memory for a request");
    set(CURLOPT_URL, address_.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    // Many connections carry more than the one that HTTP/2 would share.
    set<long>(CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    set(CURLOPT_USERAGENT, "h5prism");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L); // Otherwise giving up a request waits for a DNS lookup.
    set(CURLOPT_CONNECTTIMEOUT, kSilentSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
    set(CURLOPT_BUFFERSIZE, 256L << 10);
    set(CURLOPT_WRITEFUNCTION, &onBytes);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_HEADERFUNCTION, &onHeader);
    set(CURLOPT_HEADERDATA, this);
    if (!route_.certificates.empty()) {
        set(CURLOPT_CAINFO, route_.certificates.c_str());
        set(CURLOPT_CAPATH, nullptr); // With a folder, each connection would load all certificates again.
        set(CURLOPT_PROXY_CAINFO, route_.certificates.c_str());
        set(CURLOPT_PROXY_CAPATH, nullptr);
    }
    addHeader(fmt::format("Range: bytes={}-{}", transfer.offset_ + transfer.received_, transfer.end() - 1));
    addHeader("Accept-Encoding: identity");
    // A weak ETag, which starts with "W/", never matches.
    if (transfer.purpose_ == Purpose::Read && transfer.identity_.etag.starts_with('"'))
        addHeader("If-Match: " + transfer.identity_.etag);
    if (originOf(address_) == originOf(route_.home)) addCredentials();
    set(CURLOPT_HTTPHEADER, headers_.get());
}

void Exchange::addHeader(const std::string& line) {
    if (line.find_first_of("\r\n") != std::string::npos)
        throw failure("a token or an ETag holds a line break");
    curl_slist* const list = curl().slist_append(headers_.get(), line.c_str());
    if (list == nullptr) throw Error(Status::AllocationFailed, "libcurl has no memory for a header");
    if (!headers_) headers_.reset(list);
}

void Exchange::addCredentials() {
    if (!route_.aws) return set(CURLOPT_URL, withLoginOf(route_.name, address_).c_str());
    const AwsSettings& aws = *route_.aws;
    region_ = aws.region;
    if (aws.keyId.empty()) return;
    set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", aws.region).c_str());
    set(CURLOPT_USERNAME, aws.keyId.c_str());
    set(CURLOPT_PASSWORD, aws.secretKey.c_str());
    addHeader(fmt::format("x-amz-content-sha256: {}", kHashOfNoBytes));
    if (!aws.sessionToken.empty()) addHeader("x-amz-security-token: " + aws.sessionToken);
}

std::string Exchange::header(const char* name) const {
    curl_header* found = nullptr;
    return curl().easy_header(handle(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

std::size_t Exchange::onBytes(char* data, std::size_t itemBytes, std::size_t items, void* self) noexcept {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
        if (exchange.body_ == Body::Undecided) exchange.body_ = exchange.admit();
        return exchange.take({data, itemBytes * items}) ? itemBytes * items : 0;
    } catch (...) {
        exchange.thrown_ = std::current_exception();
        return 0;
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type.
std::size_t Exchange::onHeader(char* line, std::size_t itemBytes, std::size_t items, void* self) noexcept {
    const std::string_view text(line, itemBytes * items);
    static_cast<Exchange*>(self)->hasAllHeaders_ = text == "\r\n" || text == "\n";
    return text.size();
}

Exchange::Body Exchange::admit() {
    const long status = info<long>(CURLINFO_RESPONSE_CODE);
    if (status != 200 && status != 206) return Body::ErrorText;
    if (const std::string encoding = header("Content-Encoding"); isCompression(encoding)) {
        throw failure(
            fmt::format("the server sends it compressed with {}, so parts of it cannot be read; download it",
                        firstWord(encoding)));
    }
    Identity told{.size = std::nullopt,
                  .etag = header("ETag"),
                  .modified =
                      std::max<std::int64_t>(curl().getdate(header("Last-Modified").c_str(), nullptr), 0)};
    std::uint64_t first = 0;
    if (status == 206) {
        const std::string range = header("Content-Range"); // As in "bytes 0-99/1000".
        if (!readNumberAfter(' ', range, first) || !readNumberAfter('/', range, told.size.emplace()))
            throw failure("the server does not say which bytes it sends, or how long the file is");
    } else if (const auto length = info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T); length >= 0) {
        told.size = length;
    }
    const bool isKnown = transfer_.purpose_ == Purpose::Read || transfer_.received_ != 0;
    if (!isKnown) transfer_.identity_ = told;
    else if (told.contradicts(transfer_.identity_)) throw changed();
    if (transfer_.purpose_ != Purpose::Check) route_.latest = address_;

    const bool isAllOfIt = told.size && *told.size <= transfer_.size_;
    if (first == transfer_.offset_ + transfer_.received_ && (status == 206 || isAllOfIt)) {
        transfer_.wholeFile_ = nullptr;
        return Body::Range;
    }
    if (status == 206 || transfer_.purpose_ == Purpose::Read)
        throw failure("the server sent other bytes than were asked for");
    if (transfer_.purpose_ == Purpose::Check) return Body::Unwanted;
    log(LogLevel::Warning, route_.name + " is downloaded whole, because its server does not send ranges");
    transfer_.received_ = 0;
    transfer_.wholeFile_ = makeTemporaryFile();
    return Body::WholeFile;
}

bool Exchange::take(std::string_view bytes) {
    if (body_ == Body::Range) {
        if (bytes.size() > transfer_.size_ - transfer_.received_)
            throw failure("the server sent more bytes than were asked for");
        std::memcpy(transfer_.bytes_.data() + transfer_.received_, bytes.data(), bytes.size());
        transfer_.received_ += bytes.size();
    } else if (body_ == Body::WholeFile) {
        std::FILE* const file = transfer_.wholeFile_.get();
        if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() || std::fflush(file) != 0)
            throw systemError(Status::FileIo,
                              "Cannot download " + withoutSecrets(route_.name) + " to a temporary file");
    } else if (body_ == Body::ErrorText) {
        errorText_ += bytes;
    }
    return body_ != Body::Unwanted && errorText_.size() < kMostErrorBytes;
}

Exchange::Outcome Exchange::conclude(CURLcode result) {
    if (thrown_) std::rethrow_exception(thrown_);
    if (result == CURLE_OK && hasAllHeaders_ && body_ == Body::Undecided) body_ = admit();
    if (body_ == Body::ErrorText) return concludeStatus(info<long>(CURLINFO_RESPONSE_CODE));
    if (body_ == Body::Unwanted) return Outcome::Complete;
    if (body_ == Body::WholeFile && result == CURLE_OK) {
        transfer_.identity_.size = ftello(transfer_.wholeFile_.get());
        return Outcome::Complete;
    }
    if (body_ == Body::Range &&
        transfer_.offset_ + transfer_.received_ >= std::min(transfer_.end(), *transfer_.identity_.size))
        return Outcome::Complete;
    if (transfer_.received_ == receivedBefore_)
        return concludeFailure(result == CURLE_OK ? CURLE_PARTIAL_FILE : result);
    // The connection was cut, or the server limits its ranges. The next request asks for the rest.
    transfer_.failures_ = 0;
    transfer_.failingSince_.reset();
    return Outcome::Again;
}

Exchange::Outcome Exchange::concludeFailure(CURLcode result) {
    // libcurl's longer texts may quote the address or a proxy's password.
    std::string cause = curl().easy_strerror(result);
    if (const long number = info<long>(CURLINFO_OS_ERRNO); number != 0 && result == CURLE_COULDNT_CONNECT)
        cause = std::generic_category().message(static_cast<int>(number));
    if (result == CURLE_OPERATION_TIMEDOUT) cause.assign("the server does not answer");
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        cause.assign("the server's certificate is not trusted for this host");
    if (const long status = info<long>(CURLINFO_HTTP_CONNECTCODE); status >= 400)
        throw failure(fmt::format("the proxy refuses the connection (HTTP {})", status));
    if (!isTransient(result)) throw failure(cause);
    waitOrGiveUp(cause, result == CURLE_OPERATION_TIMEDOUT ? 2 : kMostConnectionFailures);
    return Outcome::Again;
}

Exchange::Outcome Exchange::concludeStatus(long status) {
    const std::string code = wordInTag(errorText_, "<Code>");
    const std::string cause = describeStatus(status, code);
    if (movesToRegion()) return goTo(route_.home);
    if (const char* const next = info<char*>(CURLINFO_REDIRECT_URL); next != nullptr) return goTo(next);
    const bool isThrottled = status == 429 || status == 503;
    if (isThrottled || status == 408 || status == 500 || status == 502 || status == 504 ||
        code == "RequestTimeout") {
        waitOrGiveUp(cause, kMostServerFailures);
        return isThrottled ? Outcome::Throttled : Outcome::Again;
    }
    // A redirect often leads to a signed address, which expires.
    if (transfer_.address_.empty() && address_ != route_.home) return goTo(route_.home);
    if (status == 416 && transfer_.purpose_ != Purpose::Read) {
        transfer_.identity_.size = 0; // Only an empty file has no first byte.
        return Outcome::Complete;
    }
    const bool isGone = status == 404 || status == 410;
    if (transfer_.purpose_ == Purpose::Read && (isGone || status == 412 || status == 416)) throw changed();
    // S3 answers 403 for a missing key if the user may not list the bucket.
    transfer_.wasRefused_ = isGone || status == 403;
    const bool lacksKeys = status == 403 && route_.aws && route_.aws->keyId.empty();
    throw failure(cause + (lacksKeys ? ", and the AWS variables and files hold no keys" : ""));
}

bool Exchange::movesToRegion() {
    if (region_.empty()) return false; // It is not S3, or a redirect has led to another server.
    std::string region = firstWord(header("x-amz-bucket-region"));
    if (region.empty()) region = wordInTag(errorText_, "<Region>");
    if (region.empty() || region == region_) return false;
    route_.aws->region = region;
    route_.latest = route_.home = s3Address(route_.name, *route_.aws);
    return true;
}

Exchange::Outcome Exchange::goTo(const std::string& address) {
    if (++transfer_.redirects_ > kMostRedirects) throw failure("there are too many redirects");
    const std::string origin = originOf(address);
    if (!origin.starts_with("http")) throw failure("a redirect leads away from HTTP");
    if (address != route_.home && originOf(address_).starts_with("https:") && !origin.starts_with("https:"))
        throw failure("a redirect leads from https:// to http://");
    transfer_.address_ = webAddress(address);
    return Outcome::Again;
}

void Exchange::waitOrGiveUp(const std::string& cause, int mostFailures) {
    const auto now = Transfer::Clock::now();
    if (!transfer_.failingSince_) transfer_.failingSince_ = now;
    // The pause doubles, and is random so that many requests do not come back together.
    thread_local std::minstd_rand random(std::random_device{}());
    const std::chrono::milliseconds step = 50ms * (1 << transfer_.failures_);
    const std::chrono::seconds asked(
        std::clamp<curl_off_t>(info<curl_off_t>(CURLINFO_RETRY_AFTER), 0, 1 << 20));
    transfer_.notBefore_ = now + asked + step + step * static_cast<int>(random() % 100) / 100;
    if (++transfer_.failures_ >= mostFailures ||
        transfer_.notBefore_ - *transfer_.failingSince_ > kMostFailingTime)
        throw failure(asked > 0s ? fmt::format("{}, and asks for a pause of {} s", cause, asked.count())
                                 : cause);
    log(LogLevel::Debug, fmt::format("Asking again for {}: {}", route_.name, cause));
}

Error Exchange::failure(const std::string& cause) const {
    return {Status::FileIo, fmt::format("Cannot read {}: {}", withoutSecrets(route_.name), cause)};
}

Error Exchange::changed() const {
    return {Status::FileChanged, withoutSecrets(route_.name) + " was replaced while it was being read"};
}

} // namespace h5prism::hdf5
