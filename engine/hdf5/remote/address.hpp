#pragma once

// Where the requests for a URL go, and which other files it may lead to.

#include "engine/hdf5/remote/aws_settings.hpp"

#include <optional>
#include <string_view>

namespace h5prism::hdf5 {

/// The http:// or https:// address of "s3://bucket/key". Throws InvalidArgument.
[[nodiscard]] std::string s3Address(std::string_view name, const AwsSettings& settings);

/// An http:// or https:// name without its user and password, and with spaces and the like encoded.
[[nodiscard]] std::string webAddress(std::string_view name);

/// `address`, which has no login, with the user and password of the URL `name`.
[[nodiscard]] std::string withLoginOf(std::string_view name, std::string_view address);

/// The scheme with the host and port, or with the bucket. Equal origins are spelled the same.
[[nodiscard]] std::string originOf(std::string_view url);

/// The URL of a file that the one at `url` names. As on a disk, an absolute path counts only with its last
/// part. Empty if the name is a URL of another origin.
[[nodiscard]] std::optional<std::string> urlBeside(std::string_view url, std::string_view name);

/// The file of PEM certificates to trust: the one that a variable names, or the system's. May be empty.
[[nodiscard]] std::string trustedCertificates();

} // namespace h5prism::hdf5
