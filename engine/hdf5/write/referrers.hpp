#pragma once

// An HDF5 reference holds its object's address, and the object does not know of it. So the whole file must be
// searched for the references that replacing an object would break.

#include "engine/core/job.hpp"
#include "engine/core/type_tree.hpp"
#include "engine/hdf5/objects/object.hpp"

#include <map>
#include <set>

namespace h5prism::hdf5 {

/// An attribute, or a dataset's values, with references to some object.
struct Referrer {
    std::string path;
    std::string attribute{}; ///< Empty for the values.
    bool takesRegion = false;
    /// Why its references cannot be changed; empty if they can.
    std::string obstacle{};

    /// For messages: "/v" or "/v@source".
    [[nodiscard]] std::string name() const { return attribute.empty() ? path : path + '@' + attribute; }
    auto operator<=>(const Referrer&) const = default;
};

/// Visits each object of a file once, the root first. One that is damaged is passed over.
void forEachObject(const std::shared_ptr<const File>& file, const Job& job,
                   const std::function<void(const Object&)>& visit);

/// Adds what `holder` refers to, for those addresses that are keys of `found`.
void findReferences(const Object& holder, std::map<std::uint64_t, std::set<Referrer>>& found, const Job& job);

/// Inside the gate: makes the references to each address, whose object is still open, point to the object at
/// its path. Does nothing if the referrer is gone.
void redirectReferences(std::int64_t file, const Referrer& referrer,
                        const std::map<std::uint64_t, std::string>& paths);

/// Calls `visit` with each reference that is not null in `count` packed values. It may change the reference.
void visitReferences(const TypeNode& type, std::byte* values, std::uint64_t count,
                     const std::function<void(const TypeNode& type, std::byte* reference)>& visit);
/// Inside the gate: the address in `file` that a reference leads to. kNoAddress if it is broken, or leads
/// into another file.
[[nodiscard]] std::uint64_t targetOfReference(std::int64_t file, const TypeNode& type,
                                              const std::byte* reference);

[[nodiscard]] bool holdsReferences(const TypeNode& type);

} // namespace h5prism::hdf5
