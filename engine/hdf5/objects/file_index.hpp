#pragma once

#include "engine/hdf5/objects/children.hpp"

namespace h5prism::hdf5 {

/// The groups of one version of a file, each once, nearest to the root first. It reads no further
/// than it is asked to, and is usable from any thread.
class FileIndex {
public:
    struct Group {
        std::string path;
        /// Empty for a damaged group.
        std::shared_ptr<const Children> children;
    };

    /// Shares what it reads with every other index of that version.
    explicit FileIndex(std::shared_ptr<const File> file);

    /// Ask in rising order. Empty past the last.
    [[nodiscard]] std::optional<Group> group(std::size_t number, const Job& job) const;
    /// The shortest path of hard links to the object at `address`; empty if there is none.
    [[nodiscard]] std::optional<std::string> pathOf(std::uint64_t address, const Job& job) const;

private:
    struct Known;

    /// Tells the cache what the index costs now.
    void keepIfGrown() const;

    std::shared_ptr<const File> file_;
    std::shared_ptr<const Known> known_;
};

} // namespace h5prism::hdf5
