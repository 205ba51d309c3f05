#pragma once

// Only for the .cpp files of this folder, inside the gate.

#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/gate.hpp"
#include "engine/hdf5/objects/object.hpp"

#include <string>
#include <utility>
#include <vector>

namespace h5prism::hdf5 {

inline void checkCopy(std::int64_t result) { check(result, Status::WriteFailed, "copy"); }
[[nodiscard]] inline Handle ownCopy(std::int64_t id) { return own(id, Status::WriteFailed, "copy"); }

[[nodiscard]] inline std::uint64_t addressOfOpen(hid_t object) {
    H5O_info_t info{};
    check(getObjectInfo(object, ".", info, H5O_INFO_BASIC));
    return addressOf(info);
}

/// Creation properties of that `kind` which keep the order of attributes, and for a group or a file that of
/// links, if those in `like` do. They record no times, so the same copy gives the same metadata.
[[nodiscard]] inline Handle orderedLike(hid_t kind, hid_t like) {
    Handle properties = ownCopy(H5Pcreate(kind));
    unsigned order = 0;
    check(H5Pget_attr_creation_order(like, &order));
    checkCopy(H5Pset_attr_creation_order(properties.get(), order));
    if (kind == H5P_GROUP_CREATE || kind == H5P_FILE_CREATE) {
        check(H5Pget_link_creation_order(like, &order));
        checkCopy(H5Pset_link_creation_order(properties.get(), order));
    }
    checkCopy(H5Pset_obj_track_times(properties.get(), false));
    return properties;
}

void copyComment(hid_t from, hid_t to);

/// Each name, and whether it is declared as UTF-8. Where an object does not track their order, they come as
/// its header lists them, which is how netCDF numbers them.
[[nodiscard]] std::vector<std::pair<std::string, bool>> attributesAsCreated(const Object& object);

} // namespace h5prism::hdf5
