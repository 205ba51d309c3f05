#pragma once

// File names that are URLs. The window uses this too; reading them is in engine/hdf5/remote.

#include <string>
#include <string_view>
#include <vector>

namespace h5prism {

/// Whether a file's name starts with "http://", "https://" or "s3://".
[[nodiscard]] bool isUrl(std::string_view name);

/// The parts of such a name, which together are all of it.
struct UrlParts {
    std::string_view scheme; ///< With its "://".
    std::string_view user;   ///< With any password, and its '@'.
    std::string_view host;   ///< With any port. For S3 it is the bucket.
    std::string_view path;
    std::string_view query; ///< With its '?', and any fragment. An S3 key has none, and may hold a '?'.

    [[nodiscard]] static UrlParts of(std::string_view url);
};

/// A file's name up to its query, so that it ends with the extension. A local name stays as it is.
[[nodiscard]] std::string_view withoutQuery(std::string_view name);

/// Whether this is a URL such as "https://host/get#2", by which the window tells apart URLs that differ only
/// in their secrets. It cannot be read without those.
[[nodiscard]] bool isNumberedUrl(std::string_view name);

/// Where the file's name ends in "name::/object", or npos. The "::" of an IPv6 address does not count.
[[nodiscard]] std::size_t endOfFileName(std::string_view source);

/// The URLs in a source, expression, command or message.
[[nodiscard]] std::vector<std::string_view> urlsIn(std::string_view text);

/// A name, source, expression, command or message as it may be shown and stored. Each URL in it loses its
/// user and password, and its query but for a few parameters that are never secret, such as "versionId".
[[nodiscard]] std::string withoutSecrets(std::string_view text);

} // namespace h5prism
