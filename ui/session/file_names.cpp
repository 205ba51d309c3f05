#include "ui/session/file_names.hpp"

#include "engine/core/url.hpp"
#include "engine/protocol/hosts.hpp"
#include "ui/client/url_secrets.hpp"

#include <algorithm>
#include <filesystem>

namespace h5prism::ui {

bool isRemote(std::string_view file) { return isUrl(file) || protocol::isOnHost(file); }

std::string originOf(const std::string& file) {
    if (!isUrl(file)) return protocol::hostOf(file);
    const UrlParts parts = UrlParts::of(file);
    return std::string(parts.scheme).append(parts.host);
}

std::string folderOf(const std::string& file) {
    if (protocol::isOnHost(file) && protocol::pathOnHost(file).empty()) return file + '/';
    return file.substr(0, withoutQuery(file).rfind('/') + 1);
}

std::string absoluteName(const std::string& file) {
    if (isUrl(file)) return publicName(file);
    if (protocol::isOnHost(file)) {
        // ssh takes no password from a name, and asks for it instead.
        std::string host = protocol::hostOf(file);
        if (const std::size_t at = host.rfind('@'); at != std::string::npos && host.find(':') < at)
            host.erase(host.find(':'), at - host.find(':'));
        return protocol::nameOn(host, protocol::pathOnHost(file));
    }
    std::error_code ignored;
    std::filesystem::path name;
    for (const auto& part : std::filesystem::absolute(file.empty() ? "." : file, ignored)) {
        if (part != "." && !part.empty()) name /= part;
    }
    return name;
}

bool pathEndsWith(std::string_view file, std::string_view ending) {
    return file.size() > ending.size() && file.ends_with(ending) &&
           file[file.size() - ending.size() - 1] == '/';
}

std::string distinctName(const std::string& file, const std::vector<std::string>& files) {
    for (std::size_t slash = file.rfind('/'); slash != std::string::npos && slash > 0;
         slash = file.rfind('/', slash - 1)) {
        std::string ending = file.substr(slash + 1);
        const auto endsAlike = [&](const std::string& other) {
            return other != file && pathEndsWith(other, ending);
        };
        if (std::ranges::none_of(files, endsAlike)) return ending;
    }
    return file;
}

} // namespace h5prism::ui
