#pragma once

// Test files are made and read with the plain HDF5 C API, never with the code under test.

#include "engine/core/dtype.hpp"
#include "engine/core/shape.hpp"

#include <hdf5.h>

#include <string>
#include <vector>

namespace h5prism::test {

/// Owns an HDF5 id. Throws if the call that made it failed.
class Id {
public:
    Id(hid_t id);
    Id(const Id&) = delete;
    Id& operator=(const Id&) = delete;
    ~Id() { H5Idec_ref(id_); }

    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

/// Throws if an HDF5 call failed.
void ok(herr_t result);

[[nodiscard]] Id createFile(const std::string& path, hid_t creation = H5P_DEFAULT,
                            hid_t access = H5P_DEFAULT);
[[nodiscard]] Id makeSpace(const Extents& extents);
/// Complex types are compounds of "r" and "i".
[[nodiscard]] Id makeType(DType dtype, H5T_order_t order = H5T_ORDER_LE);
/// Creation properties with this chunk shape.
[[nodiscard]] Id chunked(const Extents& chunk);

/// `data` is laid out as `type` says; null leaves the dataset unwritten. Makes missing groups.
void writeDataset(hid_t location, const std::string& path, hid_t type, const Extents& extents,
                  const void* data, hid_t creation = H5P_DEFAULT);
void writeAttribute(hid_t location, const std::string& path, const std::string& name, hid_t type,
                    const Extents& extents, const void* data);

template <class T>
void writeDataset(hid_t location, const std::string& path, const Extents& extents,
                  const std::vector<T>& values, hid_t creation = H5P_DEFAULT) {
    writeDataset(location, path, makeType(kDTypeOf<T>), extents, values.data(), creation);
}

/// The whole dataset through H5Dread, converted to T by libhdf5.
template <class T>
[[nodiscard]] std::vector<T> readDataset(const std::string& file, const std::string& path) {
    const Id dataset =
        H5Dopen2(Id(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)), path.c_str(), H5P_DEFAULT);
    std::vector<T> values(static_cast<std::size_t>(H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset)))));
    if (!values.empty())
        ok(H5Dread(dataset, makeType(kDTypeOf<T>), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    return values;
}

} // namespace h5prism::test
