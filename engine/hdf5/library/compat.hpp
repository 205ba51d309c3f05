#pragma once

// What differs between HDF5 1.10, 1.14 and 2. Only for the .cpp files of this layer, inside the gate.

#include "engine/core/records/object_info.hpp"
#include "engine/core/shape.hpp"

#include <hdf5.h>

#include <cstring>
#include <vector>

#define H5PRISM_HDF5_HAS_NEW_REFERENCES H5_VERSION_GE(1, 12, 0)
#define H5PRISM_HDF5_HAS_COMPLEX H5_VERSION_GE(2, 0, 0)

namespace h5prism::hdf5 {

/// hsize_t is another type than std::uint64_t in some versions.
[[nodiscard]] inline std::vector<hsize_t> toSizes(const Extents& extents) {
    return {extents.begin(), extents.end()};
}

[[nodiscard]] inline LinkKind linkKindOf(H5L_type_t type) {
    if (type == H5L_TYPE_HARD) return LinkKind::Hard;
    if (type == H5L_TYPE_SOFT) return LinkKind::Soft;
    return type == H5L_TYPE_EXTERNAL ? LinkKind::External : LinkKind::UserDefined;
}

#if H5_VERSION_GE(1, 12, 0)

/// In files, a token holds the object header's address, lowest byte first.
[[nodiscard]] inline std::uint64_t addressIn(const H5O_token_t& token) {
    std::uint64_t address = 0;
    std::memcpy(&address, &token, sizeof address);
    return address;
}
[[nodiscard]] inline std::uint64_t addressOf(const H5L_info_t& link) { return addressIn(link.u.token); }
[[nodiscard]] inline std::uint64_t addressOf(const H5O_info_t& object) { return addressIn(object.token); }

/// A reference starts with its token. Asking libhdf5 would open the object, and look for another file
/// in the working directory only.
[[nodiscard]] inline std::uint64_t addressOf(const H5R_ref_t& reference) {
    H5O_token_t token{};
    std::memcpy(&token, &reference, sizeof token);
    return addressIn(token);
}

inline herr_t getObjectInfo(hid_t location, const char* name, H5O_info_t& info, unsigned fields) {
    return H5Oget_info_by_name3(location, name, &info, fields, H5P_DEFAULT);
}
inline hid_t openByAddress(hid_t location, std::uint64_t address) {
    H5O_token_t token{};
    std::memcpy(&token, &address, sizeof address);
    return H5Oopen_by_token(location, token);
}
inline herr_t reclaim(hid_t type, hid_t space, void* values) {
    return H5Treclaim(type, space, H5P_DEFAULT, values);
}

#else

[[nodiscard]] inline std::uint64_t addressOf(const H5L_info_t& link) { return link.u.address; }
[[nodiscard]] inline std::uint64_t addressOf(const H5O_info_t& object) { return object.addr; }

inline herr_t getObjectInfo(hid_t location, const char* name, H5O_info_t& info, unsigned fields) {
    return H5Oget_info_by_name2(location, name, &info, fields, H5P_DEFAULT);
}
inline hid_t openByAddress(hid_t location, std::uint64_t address) {
    return H5Oopen_by_addr(location, address);
}
inline herr_t reclaim(hid_t type, hid_t space, void* values) {
    return H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
}

#endif

[[nodiscard]] inline bool isComplexClass([[maybe_unused]] H5T_class_t typeClass) {
#if H5PRISM_HDF5_HAS_COMPLEX
    return typeClass == H5T_COMPLEX;
#else
    return false;
#endif
}

/// Newer versions of libhdf5 report damage for a number whose bits fill less than half of its bytes.
inline void allowNarrowNumbers([[maybe_unused]] hid_t fileAccess) {
#if H5_VERSION_GE(1, 14, 4)
    H5Pset_relax_file_integrity_checks(fileAccess, H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS);
#endif
}

inline void identifyDriver([[maybe_unused]] H5FD_class_t& driver) {
#if H5_VERSION_GE(1, 14, 0)
    driver.version = H5FD_CLASS_VERSION;
    driver.value = 389; // From the range that is kept for private use.
#endif
}

} // namespace h5prism::hdf5
