#include "engine/hdf5/remote/address.hpp"

#include "engine/core/error.hpp"
#include "engine/core/lower_case.hpp"
#include "engine/core/url.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace h5prism::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPlainInPath = "-._~/";
constexpr std::string_view kPlainInUrl = "-._~/:?#[]@!$&'()*+,;=%";
constexpr std::string_view kPlainInLogin = "-._~:%";
constexpr std::string_view kDnsLetters = "abcdefghijklmnopqrstuvwxyz0123456789-";

std::string encoded(std::string_view text, std::string_view plain) {
    std::string result;
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        if ((code < 128 && std::isalnum(code) != 0) || plain.find(letter) != std::string_view::npos)
            result += letter;
        else result += fmt::format("%{:02X}", code);
    }
    return result;
}

bool isDnsLabel(std::string_view text) {
    return !text.empty() && text.find_first_not_of(kDnsLetters) == std::string_view::npos;
}

std::string amazonEndpoint(const std::string& region) {
    if (!isDnsLabel(region))
        throw Error(Status::InvalidArgument, "'" + region + "' is not the name of an AWS region");
    const char* const domain = region.starts_with("cn-")     ? "amazonaws.com.cn"
                               : region.starts_with("eusc-") ? "amazonaws.eu"
                                                             : "amazonaws.com";
    return fmt::format("https://s3.{}.{}", region, domain);
}

/// An IP address can have no bucket before it, and a bucket with a dot would not match the certificate.
bool canBeInHost(std::string bucket, const UrlParts& server) {
    if (server.host.starts_with('[') ||
        server.host.find_first_not_of("0123456789.:") == std::string_view::npos)
        return false;
    if (inLowerCase(server.scheme) == "http://") std::ranges::replace(bucket, '.', '-');
    return isDnsLabel(bucket);
}

} // namespace

std::string s3Address(std::string_view name, const AwsSettings& settings) {
    const UrlParts parts = UrlParts::of(name);
    const std::string_view bucket = parts.host;
    if (!parts.user.empty()) {
        throw Error(Status::InvalidArgument,
                    "An s3:// name cannot hold keys; put them in the AWS variables or files");
    }
    if (bucket.empty() || bucket.starts_with('.') || encoded(bucket, "-._") != bucket ||
        parts.path.size() < 2)
        throw Error(Status::InvalidArgument, fmt::format("'{}' is not of the form s3://bucket/key", name));
    const std::string key = encoded(parts.path, kPlainInPath);
    // libcurl would resolve these, and so ask for another object.
    if (const std::string closed = key + '/';
        closed.find("/./") != std::string::npos || closed.find("/../") != std::string::npos)
        throw Error(Status::InvalidArgument, fmt::format("The key of {} has '.' or '..' as a folder", name));

    const bool isAmazon = settings.endpoint.empty();
    std::string endpoint = isAmazon ? amazonEndpoint(settings.region) : settings.endpoint;
    while (endpoint.ends_with('/')) endpoint.pop_back();
    if (!isUrl(endpoint) || !originOf(endpoint).starts_with("http"))
        throw Error(Status::InvalidArgument, "The S3 endpoint must start with http:// or https://");
    const UrlParts server = UrlParts::of(endpoint);
    const bool prefersHost =
        isAmazon ? settings.addressingStyle != "path" : settings.addressingStyle == "virtual";
    const bool isInHost = prefersHost && canBeInHost(std::string(bucket), server);
    return isInHost ? fmt::format("{}{}.{}{}{}", server.scheme, bucket, server.host, server.path, key)
                    : fmt::format("{}{}{}/{}{}", server.scheme, server.host, server.path, bucket, key);
}

std::string webAddress(std::string_view name) {
    const UrlParts parts = UrlParts::of(name);
    return fmt::format("{}{}{}{}", parts.scheme, parts.host, encoded(parts.path, kPlainInUrl),
                       encoded(parts.query, kPlainInUrl));
}

std::string withLoginOf(std::string_view name, std::string_view address) {
    std::string_view login = UrlParts::of(name).user;
    if (login.empty()) return std::string(address);
    login.remove_suffix(1);
    // A user may have typed an '@' or a '/' as it is, and libcurl would end the login there.
    const std::string_view scheme = UrlParts::of(address).scheme;
    return fmt::format("{}{}@{}", scheme, encoded(login, kPlainInLogin), address.substr(scheme.size()));
}

std::string originOf(std::string_view url) {
    const UrlParts parts = UrlParts::of(url);
    const std::string origin = inLowerCase(fmt::format("{}{}", parts.scheme, parts.host));
    const std::string_view usualPort = origin.starts_with("https:") ? ":443" : ":80";
    return origin.substr(0, origin.size() - (origin.ends_with(usualPort) ? usualPort.size() : 0));
}

std::optional<std::string> urlBeside(std::string_view url, std::string_view name) {
    const UrlParts own = UrlParts::of(url);
    fs::path path = fs::path("/").concat(own.path.substr(own.path.empty() ? 0 : 1)).parent_path();
    std::string_view query;
    if (isUrl(name)) {
        if (originOf(name) != originOf(url)) return std::nullopt;
        path = UrlParts::of(name).path;
        query = UrlParts::of(name).query;
    } else {
        if (name.starts_with('/')) name.remove_prefix(name.rfind('/') + 1);
        path /= originOf(url).starts_with("s3:") ? std::string(name) : encoded(name, kPlainInPath);
    }
    // With its ".." resolved, a key cannot lead into another bucket.
    return fmt::format("{}{}{}{}{}", own.scheme, own.user, own.host, path.lexically_normal().string(), query);
}

std::string trustedCertificates() {
    for (const char* const name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
        if (std::string path = variable(name); !path.empty()) return path;
    }
    // The libcurl in a package does not know where this distribution keeps them.
    for (const char* const path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                   "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
        if (access(path, R_OK) == 0) return path;
    }
    return {};
}

} // namespace h5prism::hdf5
