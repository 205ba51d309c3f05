#include "engine/service/ssh/translation.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/protocol/hosts.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace h5prism::service {
namespace {

using protocol::kHomeOnHost;
using protocol::kScratchOnHost;

constexpr std::size_t kNone = std::string::npos;

std::string folderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// The place in `given` of what stands at `place` in `sent`. They differ only within braces.
std::size_t givenPlace(std::size_t place, const std::string& sent, const std::string& given) {
    const std::vector<Braces> from = bracesIn(sent);
    const std::vector<Braces> to = bracesIn(given);
    std::size_t moved = place;
    for (std::size_t index = 0; index < std::min(from.size(), to.size()); ++index) {
        if (from[index].end <= place) moved = place - from[index].end + to[index].end;
    }
    return std::min(moved, given.size());
}

bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }

/// The byte at which a character starts. The first is number 1.
std::size_t byteOfCharacter(const std::string& text, std::size_t character) {
    std::size_t byte = 0;
    while (byte < text.size() && (!startsCharacter(text[byte]) || --character != 0)) ++byte;
    return byte;
}

} // namespace

Translation::Translation(std::string host, HostFolders folders, protocol::Envelope& envelope,
                         const StandIns& standIns)
    : host_(std::move(host)), folders_(std::move(folders)), kind_(findRequestKind(envelope.name)) {
    const auto translate = [this](std::string& name) {
        name = namesByPath_.emplace(pathFor(name), name).first->first;
    };
    for (const auto& [local, standIn] : standIns) namesByPath_.emplace(pathFor(standIn), local);
    Renaming renaming{translate};
    renaming.output = [&](std::string& name, IfExists /*ifExists*/) {
        if (standIns.contains(name)) name = pathFor(standIns.at(name));
        else translate(name);
    };
    renaming.unusedFile = [&](std::string& name) {
        if (protocol::hostOf(name) == host_) translate(name);
        else name.clear();
    };
    renaming.source = [this](const Source& given, const Source& sent) {
        if (given.path != sent.path) expressions_.push_back({given, sent});
    };
    kind_->renameRequest(envelope, renaming);
    sentBody_ = envelope.body;

    envelope.host.clear();
    std::erase_if(envelope.drafts,
                  [this](const ShownDraft& draft) { return protocol::hostOf(draft.layer) != host_; });
    for (ShownDraft& draft : envelope.drafts) draft.layer = pathFor(draft.layer);
}

std::string Translation::pathFor(const std::string& name) {
    std::string path = protocol::pathOnHost(name);
    if (path.empty() || (path + '/').starts_with(kHomeOnHost)) {
        namesHome_ = true;
        return folders_.home + path.substr(std::min(path.size(), kHomeOnHost.size() - 1));
    }
    if (!path.starts_with(kScratchOnHost)) return path;
    path.erase(0, kScratchOnHost.size());
    scratchFolders_.insert(path.substr(0, path.find('/')));
    return folders_.scratch + '/' + path;
}

std::string Translation::nameFor(const std::string& path) const {
    if (const auto known = namesByPath_.find(path); known != namesByPath_.end()) return known->second;
    const auto below = [&](const std::string& folder, std::string_view name) {
        return protocol::nameOn(host_, name) + path.substr(folder.size() + 1);
    };
    if (path.starts_with(folders_.scratch + '/')) return below(folders_.scratch, kScratchOnHost);
    if (namesHome_ && path.starts_with(folders_.home + '/')) return below(folders_.home, kHomeOnHost);
    if (path.starts_with('/')) return protocol::nameOn(host_, path);
    // A name as a file stores it, such as that of a virtual dataset's source that is missing.
    const std::string folder = namesByPath_.empty() ? "" : folderOf(namesByPath_.begin()->first);
    return folder.starts_with('/') ? nameFor(folder + path) : protocol::nameOn(host_, '/' + path);
}

// The paths of objects start with '/' too. So a file is one that the request named, one that has an object
// after it, or one near those of the request. An object may share a folder as short as "/data/" with them,
// so there a file also needs an extension.
std::size_t Translation::leadingPath(std::string_view text) const {
    std::size_t named = 0;
    std::size_t folder = 0;
    for (const auto& [path, name] : namesByPath_) {
        const std::string_view next = text.substr(std::min(path.size(), text.size()), 1);
        if (text.starts_with(path) && (next.empty() || std::isalnum(next[0] & 0xff) == 0))
            named = std::max(named, path.size());
        if (text.starts_with(folderOf(path))) folder = std::max(folder, folderOf(path).size());
    }
    if (named > 1) return named;
    constexpr std::size_t kLongestRest = 4096;
    text = text.substr(0, folder + kLongestRest);
    const std::size_t end = std::min(text.find_first_of(" '\":,;)}\n", folder), text.size());
    const bool hasExtension = folder > 1 && text.find('.', folder) < end - 1;
    const bool isDeep = std::ranges::count(text.substr(0, folder), '/') > 2;
    return hasExtension || isDeep || text.substr(end).starts_with("::") ? end : 0;
}

std::string Translation::withGivenPlace(std::string text) const {
    constexpr std::string_view kBefore = "(at character ";
    constexpr std::string_view kAfter = " of the expression: ";
    const std::size_t found = text.rfind(kBefore);
    if (found == kNone) return text;
    const std::size_t begin = found + kBefore.size();
    std::size_t character = 0;
    const std::size_t end = std::from_chars(&text[begin], &text[text.size()], character).ptr - text.data();
    if (!std::string_view(text).substr(end).starts_with(kAfter)) return text;
    for (const Expression& expression : expressions_) {
        const std::string& given = expression.given.path;
        const std::string& sent = expression.sent.path;
        const std::size_t byte = byteOfCharacter(sent, character);
        if (sent[byte] != text[end + kAfter.size()]) continue;
        const auto before =
            std::ranges::count_if(given.substr(0, givenPlace(byte, sent, given)), startsCharacter);
        return text.replace(begin, end - begin, std::to_string(before + 1));
    }
    return text;
}

std::string Translation::sentence(std::string_view text) const {
    std::string named;
    std::size_t copied = 0;
    for (std::size_t at = text.find('/'); at != kNone; at = text.find('/', std::max(at + 1, copied))) {
        if (at != 0 && std::string_view(" '\"({\n").find(text[at - 1]) == kNone) continue;
        const std::size_t length = leadingPath(text.substr(at));
        if (length == 0) continue;
        named.append(text.substr(copied, at - copied)).append(nameFor(std::string(text.substr(at, length))));
        copied = at + length;
    }
    named += text.substr(copied);
    return withGivenPlace(std::move(named));
}

std::string Translation::reply(std::string_view bytes) const {
    Renaming renaming{[this](std::string& path) { path = nameFor(path); }};
    renaming.unusedFile = renaming.file;
    renaming.source = [this](const Source& sent, Source& named) {
        const auto known = std::ranges::find(expressions_, sent, &Expression::sent);
        if (known != expressions_.end()) named = known->given;
    };
    renaming.text = [this](std::string& text) { text = sentence(text); };
    renaming.place = [this](std::uint64_t& place) {
        if (!expressions_.empty())
            place = givenPlace(place, expressions_[0].sent.path, expressions_[0].given.path);
    };
    return kind_->renameReply(bytes, renaming, &sentBody_);
}

} // namespace h5prism::service
