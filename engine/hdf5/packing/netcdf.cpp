// netCDF and CF, as netCDF4-python reads them. Their attributes count in any HDF5 file.

#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/packing/reading.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <strings.h>

#include <cstring>

namespace h5prism::hdf5 {
namespace {

using Limit = PackingReading::Limit;

/// The fill value that the writer gave libhdf5. netCDF gives none if it does not fill the variable.
std::optional<long double> chosenFill(const Located& located) {
    if (located.type.get() != located.leaf.type) return std::nullopt;
    const std::vector<std::byte> element = chosenFillElement(located);
    return element.empty() ? std::nullopt : std::optional(realAt(*located.type, element.data()));
}

bool isInNetcdfFile(const PackingReading& reading) {
    return isSignedByNetcdf(reading.places().back().groups.front()) || reading.has("_Netcdf4Dimid") ||
           reading.has("_Netcdf4Coordinates");
}

void readDefaultFill(PackingReading& reading) {
    const std::optional<DType> dtype = reading.dtype();
    const std::optional<long double> fill = dtype ? netcdfDefaultFill(*dtype) : std::nullopt;
    if (!fill || reading.packing().isUnsigned) return;
    const std::optional<long double> chosen = chosenFill(reading.located());
    // Every value of a byte may be data, so its default fill value counts only if the variable is filled with
    // it.
    if (byteSize(*dtype) == 1 && !chosen) return;
    // netCDF has signed its files only since version 4.4.1. An older one is known by this fill value, but
    // other programs also fill with the largest unsigned number, so there it takes dimensions as well.
    const bool isOldNetcdf = chosen == fill && (!isUnsigned(*dtype) || reading.has("DIMENSION_LIST"));
    if (isOldNetcdf || isInNetcdfFile(reading)) reading.markDefaultFill(*fill);
}

} // namespace

bool isSignedByNetcdf(const Object& root) {
    return hasAttribute(root, "_NCProperties") || hasAttribute(root, "_nc3_strict");
}

std::optional<long double> netcdfDefaultFill(DType dtype) {
    switch (dtype) {
    case DType::Int8: return -127;
    case DType::UInt8: return 255;
    case DType::Int16: return -32767;
    case DType::UInt16: return 65535;
    case DType::Int32: return -2147483647;
    case DType::UInt32: return 4294967295.0L;
    case DType::Int64: return -9223372036854775806.0L;
    case DType::UInt64: return 18446744073709551614.0L;
    case DType::Float32:
    case DType::Float64: return 0x1.ep122L;
    default: return std::nullopt;
    }
}

std::vector<std::byte> netcdfDefaultFillElement(DType dtype) {
    std::vector<std::byte> element(byteSize(dtype));
    visitDType(dtype, [&]<class T>(TypeTag<T>) {
        if constexpr (std::is_arithmetic_v<T>) {
            const auto fill = static_cast<T>(netcdfDefaultFill(dtype).value_or(0));
            std::memcpy(element.data(), &fill, sizeof fill);
        }
    });
    return element;
}

void readNetcdfPacking(PackingReading& reading) {
    if (reading.has("_Unsigned")) {
        const std::string sign = textOf(reading.dataset(), "_Unsigned");
        if (strcasecmp(sign.c_str(), "true") == 0) reading.readWithSign(true);
        if (strcasecmp(sign.c_str(), "false") == 0) reading.readWithSign(false);
    }
    const MaybeDeclared scale = reading.attribute("scale_factor");
    const MaybeDeclared offset = reading.attribute("add_offset");
    // Files from HDF4 have calibrated_nt and the same names, but many of them subtract the offset first.
    if (offset && offset->numbers != std::vector{0.0L} && reading.has("calibrated_nt"))
        reading.refuseScaling("add_offset", "files converted from HDF4 apply it with different formulas");
    else reading.scaleBy(scale, offset, PackingReading::Formula::ScaleThenAdd);

    const bool hasFill = reading.markMissing(reading.attribute("_FillValue"));
    reading.markMissing(reading.attribute("missing_value"));
    if (!reading.limitTo(reading.attribute("valid_range"))) {
        reading.limit(reading.attribute("valid_min"), Limit::Lowest);
        reading.limit(reading.attribute("valid_max"), Limit::Highest);
    }
    if (!hasFill) readDefaultFill(reading);
}

} // namespace h5prism::hdf5
