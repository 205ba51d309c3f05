#include "engine/datasets/measure/exclusions.hpp"

#include "engine/hdf5/objects/paths.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

/// A name always matches itself, even with brackets in it.
bool matches(const std::string& pattern, const std::string& text) {
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

} // namespace

Exclusions::Exclusions(const std::vector<std::string>& patterns, const Source& a, const Source& b,
                       std::string file)
    : patterns_(patterns),
      tops_{"/", hdf5::normalPath(a.path), hdf5::normalPath(b.path)},
      file_(std::move(file)) {
    tops_.erase(std::ranges::unique(tops_).begin(), tops_.end());
    for (std::string& pattern : patterns_) {
        while (pattern.size() > 1 && pattern.ends_with('/')) pattern.pop_back();
    }
}

bool Exclusions::hasObject(const std::string& path) const {
    return std::ranges::any_of(patterns_,
                               [&](const std::string& pattern) { return matchesPath(pattern, path); });
}

bool Exclusions::hasAttribute(const std::string& path, const std::string& name) const {
    return std::ranges::any_of(patterns_, [&](const std::string& pattern) {
        // Either name may hold an '@' itself.
        for (std::size_t at = pattern.find('@'); at != std::string::npos; at = pattern.find('@', at + 1)) {
            if (matches(pattern.substr(at + 1), name) &&
                (at == 0 || matchesPath(pattern.substr(0, at), path)))
                return true;
        }
        return false;
    });
}

bool Exclusions::hasFile() const {
    return std::ranges::any_of(patterns_,
                               [this](const std::string& pattern) { return matchesFile(pattern); });
}

bool Exclusions::matchesFile(const std::string& pattern) const {
    return !file_.empty() && (matches(pattern, file_) || matches(pattern, hdf5::nameOf(file_)));
}

bool Exclusions::matchesPath(const std::string& pattern, const std::string& path) const {
    if (const std::size_t split = pattern.find("::");
        split != std::string::npos && matchesFile(pattern.substr(0, split)))
        return matchesPath(pattern.substr(split + 2), path);
    if (matches(pattern, path) || matches(pattern, hdf5::nameOf(path))) return true;
    return std::ranges::any_of(tops_, [&](const std::string& top) {
        return matches(pattern, path.empty() ? top : hdf5::joinPath(top, path));
    });
}

} // namespace h5prism::datasets
