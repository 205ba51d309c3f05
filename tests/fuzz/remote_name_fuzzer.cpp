// URLs and ssh hosts as a user, a saved state or a file might name them.

#include "engine/core/url.hpp"
#include "engine/protocol/hosts.hpp"
#include "tests/fuzz/fuzzer.hpp"

#include <fmt/format.h>

#include <array>

namespace h5prism::fuzz {
namespace {

void tryUrl(const std::string& url) {
    const UrlParts parts = UrlParts::of(url);
    require(fmt::format("{}{}{}{}{}", parts.scheme, parts.user, parts.host, parts.path, parts.query) == url);
    require(url.starts_with(withoutQuery(url)));
    require(withoutSecrets(url).size() <= url.size());
}

/// Whatever stands before and after it, a signed URL loses its password and its token.
void trySentence(const std::string& before, const std::string& after) {
    constexpr std::string_view kSecret = "hunter2";
    if ((before + after).find(kSecret) != std::string::npos) return;
    const std::string text =
        fmt::format("{1} https://me:{0}@host/a.h5?token={0} {2}", kSecret, before, after);
    require(withoutSecrets(text).find(kSecret) == std::string::npos);
}

void tryHost(const std::string& name) {
    protocol::HostAddress address;
    if (refuses([&] { address = protocol::HostAddress::parse(protocol::hostOf(name)); })) return;
    for (const std::string& part : {address.user, address.name, address.port})
        require(!part.starts_with('-') && part.find_first_of(" \t\n'\"`$;&|<>(){}*?") == std::string::npos);
}

} // namespace

void tryInput(FuzzedDataProvider& input) {
    constexpr std::array kSchemes{"http://", "https://", "s3://"};
    const std::string scheme = input.PickValueInArray(kSchemes);
    const std::string first = input.ConsumeRandomLengthString();
    const std::string second = input.ConsumeRemainingBytesAsString();
    tryUrl(scheme + first);
    trySentence(first, second);
    trySentence(scheme + first, second);
    tryHost("ssh://" + first);
}

} // namespace h5prism::fuzz
