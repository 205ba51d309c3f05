#include "engine/hdf5/write/new_types.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/write/chunk_encoder.hpp"

namespace h5prism::hdf5 {
namespace {

template <class T>
Handle makeRealType() {
    if constexpr (kIsSmallFloat<T>) {
        constexpr std::size_t kSign = T::kExponentBits + T::kFractionBits;
        Handle type = ownCreated(H5Tcopy(H5T_NATIVE_FLOAT));
        checkCreation(
            H5Tset_fields(type.get(), kSign, T::kFractionBits, T::kExponentBits, 0, T::kFractionBits));
        checkCreation(H5Tset_size(type.get(), sizeof(T)));
        checkCreation(H5Tset_ebias(type.get(), T::kBias));
        return type;
    } else if constexpr (std::is_floating_point_v<T>) {
        return ownCreated(H5Tcopy(sizeof(T) == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
    } else {
        Handle type = ownCreated(H5Tcopy(std::is_signed_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64));
        checkCreation(H5Tset_size(type.get(), sizeof(T)));
        return type;
    }
}

Handle makeNativeComplex(DType dtype, [[maybe_unused]] const Handle& part) {
    if (isInteger(dtype)) {
        throw Error(Status::NotSupported, "HDF5's own complex class cannot hold " +
                                              std::string(dtypeName(dtype)) + ", only floats");
    }
#if H5PRISM_HDF5_HAS_COMPLEX
    return ownCreated(H5Tcomplex_create(part.get()));
#else
    throw Error(Status::NotSupported,
                "HDF5's own complex class needs HDF5 2, and this build has an older one");
#endif
}

} // namespace

Handle makeType(DType dtype, const ComplexSpelling& spelling) {
    if (!isComplex(dtype)) return visitDType(dtype, []<class T>(TypeTag<T>) { return makeRealType<T>(); });
    const Handle part = makeType(partType(dtype));
    if (spelling.isNative()) return makeNativeComplex(dtype, part);
    Handle type = ownCreated(H5Tcreate(H5T_COMPOUND, byteSize(dtype)));
    checkCreation(H5Tinsert(type.get(), spelling.real.c_str(), 0, part.get()));
    checkCreation(H5Tinsert(type.get(), spelling.imaginary.c_str(), byteSize(dtype) / 2, part.get()));
    return type;
}

Handle makeType(const TypeNode& type, const ComplexSpelling& spelling) {
    if (type.dtype) return makeType(*type.dtype, spelling);
    if (type.isText()) {
        Handle text = ownCreated(H5Tcopy(H5T_C_S1));
        checkCreation(H5Tset_size(text.get(), type.kind == TypeClass::String ? type.size : H5T_VARIABLE));
        checkCreation(H5Tset_cset(text.get(), H5T_CSET_UTF8));
        return text;
    }
    if (type.kind == TypeClass::Compound) {
        Handle compound = ownCreated(H5Tcreate(H5T_COMPOUND, type.size));
        for (const TypeNode& member : type.children) {
            checkCreation(H5Tinsert(compound.get(), member.name.c_str(), member.offset,
                                    makeType(member, spelling).get()));
        }
        return compound;
    }
    if (type.children.size() != 1) {
        throw Error(Status::UnsupportedDatatype, "Cannot write values of type " + typeName(type));
    }
    const Handle base = makeType(type.children.front(), spelling);
    if (type.kind == TypeClass::Sequence) return ownCreated(H5Tvlen_create(base.get()));
    return ownCreated(H5Tarray_create2(base.get(), type.extents.size(), toSizes(type.extents).data()));
}

Handle makeSpace(const Extents& extents, const std::vector<bool>& unlimited) {
    std::vector<hsize_t> limits = toSizes(extents);
    for (std::size_t axis = 0; axis < unlimited.size(); ++axis) {
        if (unlimited[axis]) limits[axis] = H5S_UNLIMITED;
    }
    return own(H5Screate_simple(static_cast<int>(extents.size()), toSizes(extents).data(), limits.data()),
               Status::DataspaceError, "make the dataspace of");
}

void setChunksAndFilters(std::int64_t properties, const DatasetLayout& layout) {
    const std::vector<hsize_t> chunk = toSizes(layout.inFile(layout.chunk, 1));
    checkCreation(H5Pset_chunk(properties, static_cast<int>(chunk.size()), chunk.data()));
    for (const FilterStep& step : pipelineFor(layout.compression, layout.level)) {
        checkCreation(H5Pset_filter(properties, step.id, H5Z_FLAG_OPTIONAL, step.parameters.size(),
                                    step.parameters.data()));
    }
    if (layout.checksums) checkCreation(H5Pset_fletcher32(properties));
}

Handle makingGroups() {
    Handle properties = ownCreated(H5Pcreate(H5P_LINK_CREATE));
    checkCreation(H5Pset_create_intermediate_group(properties.get(), 1));
    checkCreation(H5Pset_char_encoding(properties.get(), H5T_CSET_UTF8));
    return properties;
}

} // namespace h5prism::hdf5
