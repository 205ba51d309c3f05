#include "tests/support/h5_file.hpp"

#include <stdexcept>

namespace h5prism::test {
namespace {

template <class T>
hid_t makeSmallFloat() {
    const hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    constexpr std::size_t kSignPosition = T::kExponentBits + T::kFractionBits;
    ok(H5Tset_fields(type, kSignPosition, T::kFractionBits, T::kExponentBits, 0, T::kFractionBits));
    ok(H5Tset_precision(type, kSignPosition + 1));
    ok(H5Tset_size(type, sizeof(T)));
    ok(H5Tset_ebias(type, T::kBias));
    return type;
}

hid_t makeRealType(DType dtype) {
    return visitDType(dtype, [dtype]<class T>(TypeTag<T>) {
        if constexpr (kIsSmallFloat<T>) {
            return makeSmallFloat<T>();
        } else if (!isInteger(dtype)) {
            return H5Tcopy(sizeof(T) == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
        } else {
            const hid_t type = H5Tcopy(isUnsigned(dtype) ? H5T_STD_U64LE : H5T_STD_I64LE);
            ok(H5Tset_size(type, sizeof(T)));
            return type;
        }
    });
}

} // namespace

Id::Id(hid_t id) : id_(id) {
    if (id < 0) throw std::runtime_error("An HDF5 call in the test failed");
}

void ok(herr_t result) {
    if (result < 0) throw std::runtime_error("An HDF5 call in the test failed");
}

Id createFile(const std::string& path, hid_t creation, hid_t access) {
    return H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access);
}

Id makeSpace(const Extents& extents) {
    const std::vector<hsize_t> dimensions(extents.begin(), extents.end());
    return extents.empty() ? H5Screate(H5S_SCALAR)
                           : H5Screate_simple(static_cast<int>(extents.size()), dimensions.data(), nullptr);
}

Id makeType(DType dtype, H5T_order_t order) {
    const Id part = makeRealType(partType(dtype));
    ok(H5Tset_order(part, order));
    if (!isComplex(dtype)) return H5Tcopy(part);
    const hid_t pair = H5Tcreate(H5T_COMPOUND, byteSize(dtype));
    ok(H5Tinsert(pair, "r", 0, part));
    ok(H5Tinsert(pair, "i", byteSize(dtype) / 2, part));
    return pair;
}

Id chunked(const Extents& chunk) {
    const std::vector<hsize_t> dimensions(chunk.begin(), chunk.end());
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    ok(H5Pset_chunk(creation, static_cast<int>(chunk.size()), dimensions.data()));
    return creation;
}

void writeDataset(hid_t location, const std::string& path, hid_t type, const Extents& extents,
                  const void* data, hid_t creation) {
    const Id links = H5Pcreate(H5P_LINK_CREATE);
    ok(H5Pset_create_intermediate_group(links, 1));
    const Id dataset =
        H5Dcreate2(location, path.c_str(), type, makeSpace(extents), links, creation, H5P_DEFAULT);
    if (data != nullptr) ok(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
}

void writeAttribute(hid_t location, const std::string& path, const std::string& name, hid_t type,
                    const Extents& extents, const void* data) {
    const Id attribute = H5Acreate_by_name(location, path.c_str(), name.c_str(), type, makeSpace(extents),
                                           H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    ok(H5Awrite(attribute, type, data));
}

} // namespace h5prism::test
