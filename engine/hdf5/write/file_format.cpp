#include "engine/hdf5/write/file_format.hpp"

#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"
#include "engine/core/log.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/open_attribute.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace h5prism::hdf5 {
namespace {

constexpr std::string_view kMatlabMark = "MATLAB 7.3 MAT-file";
constexpr std::size_t kMatlabHeaderBytes = 512;

bool isMatlabName(const std::string& name) {
    constexpr std::size_t kLongest = 63;
    return name.size() <= kLongest && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
           std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

/// A struct that lists its fields hides the members that are not on the list.
void listMatlabField(hid_t group, std::string name, bool isMember = true) {
    if (!attributeExists(group, "MATLAB_fields")) return;
    Handle type;
    std::unique_ptr<ReadBuffer> listed;
    {
        const OpenAttribute attribute(group, "MATLAB_fields");
        if (attribute.tree->kind != TypeClass::Sequence || attribute.tree->children[0].size != 1) return;
        type = Handle::share(attribute.type->get());
        listed = attribute.read();
    }
    const auto* const first = reinterpret_cast<const hvl_t*>(listed->bytes.data());
    const std::size_t count = listed->bytes.size() / sizeof(hvl_t);
    std::vector<hvl_t> fields(first, first + count);
    const bool wasListed = std::erase_if(fields, [&](const hvl_t& field) {
                               return std::string_view(static_cast<const char*>(field.p), field.len) == name;
                           }) != 0;
    if (wasListed == isMember) return;
    if (isMember) fields.push_back({name.size(), name.data()});
    if (fields.empty()) return removeAttribute(group, "MATLAB_fields");
    writeAttribute(group, "MATLAB_fields", type.get(), makeSpace({fields.size()}).get(), fields.data());
}

/// In place of an empty array MATLAB stores its extents, fastest axis first.
void storeMatlabEmpty(hid_t file, const std::string& path, const DatasetLayout& layout) {
    Extents extents = layout.inFile(layout.extents, 1);
    std::ranges::reverse(extents);
    checkWrite(H5Ldelete(file, path.c_str(), H5P_DEFAULT));
    const Handle dataset =
        ownCreated(H5Dcreate2(file, path.c_str(), H5T_NATIVE_UINT64, makeSpace({extents.size()}).get(),
                              H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    checkWrite(H5Dwrite(dataset.get(), H5T_NATIVE_UINT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, extents.data()));
    const std::uint8_t yes = 1;
    writeAttribute(dataset.get(), "MATLAB_empty", H5T_NATIVE_UINT8, makeSpace({}).get(), &yes);
}

FileFormat formatOfNewFile(const std::string& file) {
    const std::string ending = std::filesystem::path(file).extension();
    const auto is = [&](const char* other) { return strcasecmp(ending.c_str(), other) == 0; };
    if (is(".nc") || is(".nc4")) return FileFormat::Netcdf;
    return is(".mat") ? FileFormat::Matlab : FileFormat::Plain;
}

} // namespace

FileFormat formatOfFile(const Object& root) {
    if (root.file->userBlock() != 0 && root.file->bytes()->textAt(0, kMatlabMark.size()) == kMatlabMark)
        return FileFormat::Matlab;
    const bool isNetcdf = isSignedByNetcdf(root) || formatOfNewFile(root.file->path()) == FileFormat::Netcdf;
    return isNetcdf ? FileFormat::Netcdf : FileFormat::Plain;
}

FileFormat formatOfFile(const std::string& file) {
    std::error_code unknown;
    const bool hasContent =
        std::filesystem::is_regular_file(file, unknown) && !std::filesystem::is_empty(file, unknown);
    try {
        if (hasContent) return formatOfFile(openRoot(File::open(file)));
    } catch (const Error& error) {
        log(LogLevel::Debug, error.what()); // The writer will say what is wrong with it.
    }
    return formatOfNewFile(file);
}

std::string matlabClass(DType dtype) {
    if (dtype == DType::Bit) return "logical";
    const DType part = partType(dtype);
    if (isInteger(part)) return std::string(dtypeName(part));
    return part == DType::Float32 ? "single" : "double";
}

bool formatHolds(FileFormat format, DType dtype) {
    return format == FileFormat::Plain || isInteger(dtype) || byteSize(partType(dtype)) >= sizeof(float);
}

void requireHdf5Name(const std::string& file) {
    if (!isNpyFile(file)) return;
    throw Error(Status::InvalidArgument,
                fmt::format("Cannot write HDF5 to '{}', which is the name of a NumPy file; end the name with "
                            ".h5, or export the values",
                            file));
}

void requireFormatName(FileFormat format, const std::string& file, const std::string& path) {
    constexpr std::size_t kLongestNetcdfName = 256;
    for (const std::string& name : partsOf(path)) {
        if (format == FileFormat::Matlab && !isMatlabName(name)) {
            throw Error(Status::InvalidArgument,
                        fmt::format("Cannot write {}::{}: a name in MATLAB is a letter and up to 62 more "
                                    "letters, digits and underscores",
                                    file, path));
        }
        if (format == FileFormat::Netcdf && name.size() > kLongestNetcdfName) {
            throw Error(Status::InvalidArgument,
                        fmt::format("Cannot write {}::{}: a name in netCDF has at most {} bytes", file, path,
                                    kLongestNetcdfName));
        }
    }
}

DatasetLayout fitToFormat(FileFormat format, const std::string& file, DatasetLayout layout) {
    if (format == FileFormat::Plain) return layout;
    const char* const program = format == FileFormat::Matlab ? "MATLAB" : "netCDF";
    if (!formatHolds(format, layout.dtype)) {
        throw Error(Status::NotSupported,
                    fmt::format("Cannot write {}: {} has no type {}; convert the values to {}", file, program,
                                dtypeName(layout.dtype), isComplex(layout.dtype) ? "complex64" : "float32"));
    }
    if (isComplex(layout.dtype) && layout.complex.isNative()) {
        throw Error(Status::NotSupported,
                    fmt::format("Cannot write {}: {} does not read HDF5's own complex class", file, program));
    }
    if (format == FileFormat::Netcdf && layout.compression == Compression::Lz4) {
        throw Error(Status::NotSupported,
                    fmt::format("Cannot write {}: netCDF does not read lz4; compress by gzip or zstd", file));
    }
    if (format == FileFormat::Netcdf) return layout;
    if (layout.compression != Compression::None && layout.compression != Compression::Gzip)
        throw Error(Status::NotSupported,
                    fmt::format("Cannot write {}: MATLAB compresses only by gzip", file));
    layout.complex = ComplexSpelling::of(ComplexStyle::Matlab);
    layout.leastRank = 2;
    return layout;
}

void fillAsFormatDoes(FileFormat format, DatasetLayout& layout) {
    // Every value of a byte may be data, so netCDF gives bytes no default fill value.
    if (format != FileFormat::Netcdf || !layout.fill.empty() || !layout.canGrow() ||
        !netcdfDefaultFill(layout.dtype) || byteSize(layout.dtype) == 1)
        return;
    layout.fill = netcdfDefaultFillElement(layout.dtype);
}

std::string fileHeader(FileFormat format) {
    if (format != FileFormat::Matlab) return {};
    // Text, eight bytes of an offset that is not used, the version 0x0200, and the byte order.
    const std::string text =
        fmt::format("{}, Platform: GLNXA64, Created by: h5prism HDF5 schema 1.00 .", kMatlabMark);
    const std::string start = fmt::format("{:116}", text) + std::string(9, '\0') + "\2IM";
    return start + std::string(kMatlabHeaderBytes - start.size(), '\0');
}

Handle creationPropertiesFor(FileFormat format, std::int64_t kind) {
    Handle properties = ownCreated(H5Pcreate(kind));
    if (format == FileFormat::Matlab && kind == H5P_FILE_CREATE)
        checkCreation(H5Pset_userblock(properties.get(), kMatlabHeaderBytes));
    if (format != FileFormat::Netcdf) return properties;
    // netCDF numbers variables and attributes in the order of their creation, and does not write to a file
    // that lacks it.
    constexpr unsigned kOrder = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
    checkCreation(H5Pset_attr_creation_order(properties.get(), kOrder));
    if (kind != H5P_DATASET_CREATE) checkCreation(H5Pset_link_creation_order(properties.get(), kOrder));
    return properties;
}

void markNewFile(FileFormat format, std::int64_t file) {
    if (format != FileFormat::Netcdf) return;
    writeFixedText(
        file, "_NCProperties",
        fmt::format("version=2,h5prism=1,hdf5={}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE));
}

void makeGroupsFor(FileFormat format, std::int64_t file, const std::string& path) {
    const std::vector<std::string> names = partsOf(path);
    Handle group = own(H5Gopen2(file, "/", H5P_DEFAULT));
    for (const std::string& name : names) {
        if (format == FileFormat::Matlab) listMatlabField(group.get(), name);
        if (&name == &names.back()) return;
        if (check(H5Lexists(group.get(), name.c_str(), H5P_DEFAULT)) > 0) {
            group = ownCreated(H5Gopen2(group.get(), name.c_str(), H5P_DEFAULT));
            continue;
        }
        group = ownCreated(H5Gcreate2(group.get(), name.c_str(), makingGroups().get(),
                                      creationPropertiesFor(format, H5P_GROUP_CREATE).get(), H5P_DEFAULT));
        if (format == FileFormat::Matlab) writeFixedText(group.get(), "MATLAB_class", "struct");
    }
}

void unlistMember(FileFormat format, std::int64_t group, const std::string& name) {
    if (format == FileFormat::Matlab) listMatlabField(group, name, false);
}

void declareType(FileFormat format, std::int64_t file, const DatasetLayout& layout) {
    if (format != FileFormat::Netcdf || !isComplex(layout.dtype)) return;
    const std::string name =
        fmt::format("/{}_{}_{}", dtypeName(layout.dtype), layout.complex.real, layout.complex.imaginary);
    if (check(H5Lexists(file, name.c_str(), H5P_DEFAULT)) > 0) return;
    checkCreation(H5Tcommit2(file, name.c_str(), makeType(layout.dtype, layout.complex).get(), H5P_DEFAULT,
                             H5P_DEFAULT, H5P_DEFAULT));
}

void markNewDataset(FileFormat format, std::int64_t file, const std::string& path,
                    const DatasetLayout& layout) {
    if (format != FileFormat::Matlab) return;
    if (elementCount(layout.extents) == 0) storeMatlabEmpty(file, path, layout);
    const Handle dataset = own(H5Oopen(file, path.c_str(), H5P_DEFAULT));
    writeFixedText(dataset.get(), "MATLAB_class", matlabClass(layout.dtype));
    if (layout.dtype == DType::Bit) writeInteger(dataset.get(), "MATLAB_int_decode", 1);
}

} // namespace h5prism::hdf5
