#pragma once

// Changes the attributes of an object that is open for writing. Call these inside the gate.

#include <cstdint>
#include <string>
#include <string_view>

namespace h5prism::hdf5 {

/// Names and texts that are not ASCII must be declared as UTF-8.
[[nodiscard]] bool isAscii(std::string_view text);

[[nodiscard]] bool attributeExists(std::int64_t object, const std::string& name);
/// Does nothing if there is no such attribute.
void removeAttribute(std::int64_t object, const std::string& name);
/// Replaces an attribute of that name. `values` is null if the dataspace is empty.
void writeAttribute(std::int64_t object, const std::string& name, std::int64_t type, std::int64_t space,
                    const void* values);
/// One string of fixed length, which is how netCDF, MATLAB and dimension scales store text.
void writeFixedText(std::int64_t object, const std::string& name, const std::string& text);
void writeInteger(std::int64_t object, const std::string& name, std::int32_t value);
/// Copies an attribute between two objects of one file. Does nothing if there is no such attribute.
void duplicateAttribute(std::int64_t from, std::int64_t to, const std::string& name);

} // namespace h5prism::hdf5
