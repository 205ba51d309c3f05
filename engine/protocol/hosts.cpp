#include "engine/protocol/hosts.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <vector>

namespace h5prism::protocol {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kScheme = "ssh://";
constexpr const char* kBlanks = " \t\r";

/// ssh puts names into the shell commands of the user's configuration, such as ProxyCommand. So a name may
/// hold nothing that would need quotes.
bool isPlainName(std::string_view name, std::string_view signs) {
    return !name.empty() && !name.starts_with('-') && std::ranges::all_of(name, [&](char letter) {
        return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
               (letter >= '0' && letter <= '9') || signs.find(letter) != std::string_view::npos;
    });
}

bool isPort(std::string_view text) {
    std::uint16_t port = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
    return error == std::errc() && end == text.data() + text.size() && port != 0;
}

fs::path prefixFile() {
    const char* const config = std::getenv("XDG_CONFIG_HOME");
    const char* const home = std::getenv("HOME");
    if (config != nullptr && *config == '/') return fs::path(config) / "h5prism/hosts";
    return fs::path(home != nullptr ? home : "/") / ".config/h5prism/hosts";
}

/// Each line holds a host, and then its prefix.
std::vector<std::string> prefixLines() {
    std::vector<std::string> lines;
    std::ifstream file(prefixFile());
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    return lines;
}

bool isAbout(const std::string& line, const std::string& host) {
    return line.substr(0, line.find_first_of(kBlanks)) == host;
}

} // namespace

bool isOnHost(std::string_view file) { return file.starts_with(kScheme); }

std::string hostOf(std::string_view file) {
    if (!isOnHost(file)) return {};
    file.remove_prefix(kScheme.size());
    return std::string(file.substr(0, file.find('/')));
}

std::string pathOnHost(std::string_view file) {
    return std::string(isOnHost(file) ? file.substr(kScheme.size() + hostOf(file).size()) : file);
}

std::string nameOn(std::string_view host, std::string_view path) {
    return fmt::format("{}{}{}", kScheme, host, path);
}

HostAddress HostAddress::parse(std::string_view host) {
    HostAddress address;
    bool isSound = true;
    std::string_view rest = host;
    if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
        address.user = rest.substr(0, at);
        isSound &= isPlainName(address.user, "._-@+");
        rest.remove_prefix(at + 1);
    }
    if (const std::size_t colon = rest.rfind(':'); colon != std::string_view::npos && !rest.ends_with(']')) {
        address.port = rest.substr(colon + 1);
        isSound &= isPort(address.port);
        rest = rest.substr(0, colon);
    }
    const bool isIpv6 = rest.starts_with('[') && rest.ends_with(']');
    address.name = isIpv6 ? rest.substr(1, rest.size() - 2) : rest;
    if (isSound && isPlainName(address.name, isIpv6 ? ".:" : "._-+")) return address;
    // What stands before the '@' may hold a password.
    throw Error(
        Status::InvalidArgument,
        fmt::format(
            "'{}{}' is not a valid host; write ssh://[user@]host[:port]/path, with only letters, digits "
            "and . _ - + in the names",
            address.user.empty() ? "" : "...", host.substr(address.user.size())));
}

std::string prefixFor(const std::string& host) {
    const std::vector<std::string> lines = prefixLines();
    for (const std::string& name : {host, HostAddress::parse(host).name}) {
        for (const std::string& line : lines) {
            if (!isAbout(line, name)) continue;
            const std::size_t begin = line.find_first_not_of(kBlanks, name.size());
            if (begin == std::string::npos) return {};
            return line.substr(begin, line.find_last_not_of(kBlanks) + 1 - begin);
        }
    }
    return {};
}

void setPrefix(const std::string& host, const std::string& prefix) {
    static_cast<void>(HostAddress::parse(host));
    if (prefix.find('\n') != std::string::npos)
        throw Error(Status::InvalidArgument, "A prefix cannot hold a line break");
    std::vector<std::string> lines = prefixLines();
    const auto removed = std::erase_if(lines, [&](const std::string& line) { return isAbout(line, host); });
    if (!prefix.empty()) lines.push_back(host + ' ' + prefix);
    else if (removed == 0) return;

    const fs::path file = prefixFile();
    std::error_code ignored; // Writing then fails, and says why.
    fs::create_directories(file.parent_path(), ignored);
    const std::string fresh = file.string() + '.' + randomName();
    std::ofstream stream(fresh);
    for (const std::string& line : lines) stream << line << '\n';
    stream.close();
    if (stream && std::rename(fresh.c_str(), file.c_str()) == 0) return;
    const Error error = systemError(Status::FileIo, "Cannot write '" + file.string() + "'");
    fs::remove(fresh, ignored);
    throw Error(error);
}

std::string randomName() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

} // namespace h5prism::protocol
