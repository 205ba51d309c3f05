#include "engine/datasets/browse/browse.hpp"

#include "engine/hdf5/objects/file_index.hpp"
#include "engine/hdf5/objects/located.hpp"

#include <chrono>
#include <cstring>
#include <fnmatch.h>

namespace h5prism::datasets {
namespace {

class Matcher {
public:
    explicit Matcher(const std::string& pattern)
        : pattern_(pattern),
          hasWildcards_(pattern.find_first_of("*?") != std::string::npos),
          onPaths_(pattern.find('/') != std::string::npos) {
        if (hasWildcards_ && onPaths_ && !pattern.starts_with('/')) pattern_.insert(0, 1, '*');
    }

    [[nodiscard]] bool matches(const std::string& group, const std::string& name) const {
        return onPaths_ ? matches(hdf5::joinPath(group, name)) : matches(name);
    }

private:
    [[nodiscard]] bool matches(const std::string& text) const {
        return hasWildcards_ ? fnmatch(pattern_.c_str(), text.c_str(), FNM_CASEFOLD | FNM_NOESCAPE) == 0
                             : strcasestr(text.c_str(), pattern_.c_str()) != nullptr;
    }

    std::string pattern_;
    bool hasWildcards_;
    bool onPaths_;
};

} // namespace

Listing search(const std::string& file, const SearchOptions& options, const Job& job) {
    using Clock = std::chrono::steady_clock;
    constexpr auto kReportEvery = std::chrono::milliseconds(100);
    const hdf5::FileIndex index(hdf5::File::open(file));
    const Matcher matcher(options.pattern);
    Listing found;
    std::uint64_t reported = 0;
    Clock::time_point nextReport = Clock::now() + kReportEvery / 2;
    for (std::size_t number = 0; const auto group = index.group(number, job); ++number) {
        for (const hdf5::Child& child : *group->children) {
            job.throwIfStopped();
            if (matcher.matches(group->path, child.name) && found.total++ < options.limit) {
                found.entries.push_back({hdf5::joinPath(group->path, child.name), child.kind, child.link});
            }
        }
        if (options.onPartial && found.total > reported && Clock::now() > nextReport) {
            options.onPartial(found);
            reported = found.total;
            nextReport = Clock::now() + kReportEvery;
        }
    }
    return found;
}

} // namespace h5prism::datasets
