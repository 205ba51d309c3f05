#pragma once

#include "engine/hdf5/write/dimension_scales.hpp"
#include "engine/hdf5/write/referrers.hpp"

#include <list>

namespace h5prism::hdf5 {

/// Lets new datasets take over from the objects that they replace: references lead to the new one, and one
/// that replaces a dimension scale is that scale. What cannot be kept whole is refused with NotAllowed.
class Succession {
public:
    Succession() = default;
    /// Searches the old file. `links` will be removed, and datasets created at `paths`.
    Succession(const Object& root, const std::set<std::string>& links, const std::vector<std::string>& paths,
               const Job& job);

    [[nodiscard]] bool removes(const std::string& path) const { return links_.contains(path); }
    /// Throws unless a dataset of that shape can replace the object at `path`.
    void requireFitting(const std::string& path, const Extents& extents) const;
    /// If such a dataset replaces a dimension scale, this tells which of its axes must be unlimited.
    [[nodiscard]] std::optional<std::vector<bool>> inheritedScale(const std::string& path,
                                                                  const Extents& extents) const;

    // Call the following in this order, inside the gate, with the new file.

    void removeLinks(std::int64_t file);
    /// Gives the new dataset at `path` the role of the object that it replaces.
    void handOver(std::int64_t file, const std::string& path, const Extents& extents) const;
    /// Notes that an attribute with references was copied from the old file to the object at `path`.
    void addReferrer(const std::string& path, const std::string& attribute);
    void redirectAll(std::int64_t file);

private:
    /// An object that loses its last name.
    struct Predecessor {
        std::string path;
        std::uint64_t address = 0;
        bool isDataset = false;
        Extents extents{};
        std::vector<bool> unlimited{};
        Dimension dimension{};
        /// The datasets that have it as a scale, and the scales that have it as a user.
        std::vector<std::string> users{};
        std::vector<std::string> scales{};
        std::set<Referrer> referrers{};
        /// Keeps its address from being used again while references still hold it.
        Handle kept{};
    };

    void findDependants(const Object& root, const Job& job);
    [[nodiscard]] const Predecessor* at(const std::string& path) const;
    [[noreturn]] void refuse(const Predecessor& old, const std::string& reason) const;

    std::string file_;
    std::set<std::string> links_;
    std::list<Predecessor> predecessors_;
};

} // namespace h5prism::hdf5
