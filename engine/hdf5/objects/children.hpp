#pragma once

#include "engine/core/job.hpp"
#include "engine/hdf5/objects/object.hpp"

#include <vector>

namespace h5prism::hdf5 {

/// What is known of a link without opening it.
struct Child {
    std::string name;
    LinkKind link = LinkKind::Hard;
    /// These two are of hard links only. The kind of a damaged object is Unknown.
    ObjectKind kind = ObjectKind::Unknown;
    std::uint64_t address = 0;
};

using Children = std::vector<Child>;

/// A group's links in natural order, from the cache if they are there.
[[nodiscard]] std::shared_ptr<const Children> listChildren(const Object& group, const Job& job = {});
/// Opens a hard link's object in a third of the usual time. Only its type and shape may be asked for.
[[nodiscard]] Object peekAt(const Object& group, const Child& child);
[[nodiscard]] std::uint64_t countChildren(const Object& group);

/// Runs of digits compare as numbers, so "g2" comes before "g10", and case only breaks ties.
[[nodiscard]] bool naturallyBefore(std::string_view first, std::string_view second);

} // namespace h5prism::hdf5
