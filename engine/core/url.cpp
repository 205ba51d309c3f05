#include "engine/core/url.hpp"

#include "engine/core/lower_case.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace h5prism {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::array<std::string_view, 3> kSchemes{"http://", "https://", "s3://"};
/// These choose a version or ask for the file itself. Any other parameter may be a token.
constexpr std::array<std::string_view, 6> kPublicParameters{
    "versionId=", "generation=", "download=", "dl=", "raw=", "alt="};

/// 0 unless the text starts with one of the schemes.
std::size_t schemeLength(std::string_view text) {
    for (const std::string_view scheme : kSchemes) {
        if (inLowerCase(text.substr(0, scheme.size())) == scheme) return scheme.size();
    }
    return 0;
}

/// The length of "user:password@" at the start of what follows a scheme.
std::size_t userLength(std::string_view rest) {
    const std::string_view server = rest.substr(0, rest.find_first_of("/?#"));
    if (const std::size_t at = server.rfind('@'); at != kNone) return at + 1;
    // A password may hold a '/' that nobody has encoded. Its ':' then has no port after it.
    const std::size_t afterPort = server.find_first_not_of("0123456789", server.find(':') + 1);
    if (server.starts_with('[') || server.find(':') == kNone || afterPort == kNone ||
        server[afterPort] == ':')
        return 0;
    return rest.substr(0, rest.find_first_of(" }")).find('@') + 1;
}

std::size_t findUrl(std::string_view text, std::size_t from) {
    for (std::size_t mark = text.find("://", from); mark != kNone; mark = text.find("://", mark + 1)) {
        for (const std::string_view scheme : kSchemes) {
            const std::size_t letters = scheme.size() - 3;
            if (mark >= from + letters && schemeLength(text.substr(mark - letters)) == scheme.size())
                return mark - letters;
        }
    }
    return kNone;
}

/// The URL that the text starts with. Its path may have spaces, so words may follow it if it has no query.
std::string_view leadingUrl(std::string_view text) {
    text = text.substr(0, std::min(endOfFileName(text), text.find('\n')));
    const std::size_t query = withoutQuery(text).size();
    if (const std::size_t next = findUrl(text, 1); next < query) return text.substr(0, next);
    if (query == text.size()) return text;
    text = text.substr(0, text.find_first_of(" \t}\"", query));
    // What follows belongs to the sentence, or is the slice of a .npy file.
    text = text.substr(0, text.find_last_not_of(":,.;')") + 1);
    return text.substr(0, query).ends_with(".npy") ? text.substr(0, text.find('[', query)) : text;
}

std::string publicPartOf(std::string_view query) {
    std::string kept;
    while (query.size() > 1) {
        const std::string_view parameter = query.substr(1, query.find_first_of("&#;?", 1) - 1);
        if (std::ranges::any_of(kPublicParameters, [&](auto name) { return parameter.starts_with(name); }))
            kept.append(1, kept.empty() ? '?' : '&').append(parameter);
        query.remove_prefix(parameter.size() + 1);
    }
    return kept;
}

} // namespace

bool isUrl(std::string_view name) { return schemeLength(name) != 0; }

UrlParts UrlParts::of(std::string_view url) {
    const auto take = [&](std::size_t size) {
        const std::string_view part = url.substr(0, size);
        url.remove_prefix(part.size());
        return part;
    };
    UrlParts parts;
    parts.scheme = take(schemeLength(url));
    parts.user = take(userLength(url));
    parts.host = take(url.find_first_of("/?#"));
    parts.path = take(parts.scheme.size() == kSchemes.back().size() ? kNone : url.find_first_of("?#"));
    parts.query = url;
    return parts;
}

std::string_view withoutQuery(std::string_view name) {
    return isUrl(name) ? name.substr(0, name.size() - UrlParts::of(name).query.size()) : name;
}

bool isNumberedUrl(std::string_view name) {
    const std::size_t mark = name.find_last_not_of("0123456789");
    return isUrl(name) && name[mark] == '#' && mark + 1 < name.size() &&
           withoutSecrets(name) == name.substr(0, mark);
}

std::size_t endOfFileName(std::string_view source) {
    if (source.starts_with("ssh://")) {
        const std::size_t address = source.substr(0, source.find('/', source.find("//") + 2)).rfind(']');
        return source.find("::", address == kNone ? 0 : address);
    }
    if (!isUrl(source)) return source.find("::");
    const UrlParts parts = UrlParts::of(source);
    const std::size_t address = parts.host.starts_with('[') ? parts.host.find(']') + 1 : 0;
    return source.find("::", parts.scheme.size() + parts.user.size() + address);
}

std::vector<std::string_view> urlsIn(std::string_view text) {
    std::vector<std::string_view> urls;
    for (std::size_t start = findUrl(text, 0); start != kNone;
         start = findUrl(text, start + urls.back().size()))
        urls.push_back(leadingUrl(text.substr(start)));
    return urls;
}

std::string withoutSecrets(std::string_view text) {
    std::string shown;
    std::size_t copied = 0;
    for (const std::string_view url : urlsIn(text)) {
        const UrlParts parts = UrlParts::of(url);
        const auto start = static_cast<std::size_t>(url.data() - text.data());
        shown.append(text.substr(copied, start - copied))
            .append(parts.scheme)
            .append(parts.host)
            .append(parts.path);
        shown += publicPartOf(parts.query);
        copied = start + url.size();
    }
    return shown.append(text.substr(copied));
}

} // namespace h5prism
