#include "engine/datasets/joining/patterns.hpp"

#include "engine/core/error.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/objects/children.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>

namespace h5prism::datasets {
namespace {

constexpr std::string_view kWildcards = "*?";

/// For glob and fnmatch, which would read brackets and backslashes too.
std::string withOnlyWildcards(std::string_view pattern) {
    std::string escaped;
    for (const char letter : pattern) {
        if (letter == '[' || letter == '\\') escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

std::vector<std::string> filesMatching(const std::string& pattern) {
    if (isUrl(pattern)) {
        if (withoutQuery(pattern).find('*') == std::string_view::npos) return {pattern};
        throw Error(Status::NotSupported,
                    "Files on a server cannot be matched by a pattern; name each file of " + pattern);
    }
    std::error_code ignored;
    if (pattern.find_first_of(kWildcards) == std::string::npos || std::filesystem::exists(pattern, ignored))
        return {pattern};
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
    if (glob(withOnlyWildcards(pattern).c_str(), GLOB_NOSORT, nullptr, &found) != 0)
        throw Error(Status::FileIo, "No file matches " + pattern);
    std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    std::ranges::sort(files, hdf5::naturallyBefore);
    return files;
}

/// The first `known` bytes of the path have been matched already.
void addObjects(const Source& source, std::size_t known, std::vector<Source>& matches) {
    const std::size_t wildcard = source.path.find_first_of(kWildcards, known);
    if (wildcard == std::string::npos) return matches.push_back(source);
    const std::size_t begin = source.path.rfind('/', wildcard) + 1;
    std::size_t end = std::min(source.path.find('/', wildcard), source.path.size());
    if (end == source.path.size() && source.path.ends_with(']'))
        end = std::min(source.path.find('[', wildcard), end);
    const std::string name = source.path.substr(begin, end - begin);

    Source parent = source;
    parent.path.resize(begin);
    const hdf5::Object group = hdf5::resolve(parent).object;
    if (group.kind != ObjectKind::Group || hdf5::findLink(group, name))
        return addObjects(source, end, matches);
    const std::size_t before = matches.size();
    const std::string pattern = withOnlyWildcards(name);
    const std::shared_ptr<const hdf5::Children> children = hdf5::listChildren(group);
    for (const hdf5::Child& child : *children) {
        if (fnmatch(pattern.c_str(), child.name.c_str(), 0) != 0) continue;
        Source match = source;
        match.path.replace(begin, name.size(), child.name);
        addObjects(match, begin + child.name.size(), matches);
    }
    if (matches.size() == before) throw Error(Status::NoSuchName, "Nothing matches " + parent.text() + name);
}

} // namespace

std::vector<Source> matchesOf(const Source& pattern) {
    std::vector<Source> matches;
    for (std::string& file : filesMatching(pattern.file)) {
        Source inFile = pattern;
        inFile.file = std::move(file);
        addObjects(inFile, 0, matches);
    }
    return matches;
}

} // namespace h5prism::datasets
