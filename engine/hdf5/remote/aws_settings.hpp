#pragma once

#include <string>

namespace h5prism::hdf5 {

/// What the AWS variables and the two shared files say. Nothing else is asked, and no program is run.
struct AwsSettings {
    /// Empty for anonymous access.
    std::string keyId;
    std::string secretKey;
    std::string sessionToken;
    std::string region;
    /// Empty for Amazon's own servers.
    std::string endpoint;
    /// "path", "virtual", or anything else for the default.
    std::string addressingStyle;
    std::string caBundle;

    /// Throws InvalidArgument for a profile that does not exist, or for half of a pair of keys.
    [[nodiscard]] static AwsSettings read();
};

/// The value of an environment variable, or an empty text.
[[nodiscard]] std::string variable(const char* name);

} // namespace h5prism::hdf5
