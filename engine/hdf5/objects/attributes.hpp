#pragma once

#include "engine/hdf5/values/values.hpp"

namespace h5prism::hdf5 {

/// The names are sorted.
[[nodiscard]] std::vector<std::string> attributeNames(const Object& object);
[[nodiscard]] std::uint64_t countAttributes(const Object& object);
[[nodiscard]] inline bool hasAttributes(const Object& object) { return countAttributes(object) != 0; }
[[nodiscard]] bool hasAttribute(const Object& object, const std::string& name);

struct Attribute {
    Values values;
    bool isNull = false;
};

/// Throws NoSuchName.
[[nodiscard]] Attribute readAttribute(const Object& object, const std::string& name);

/// An attribute's strings, or its real numbers; none if it is absent or holds something else.
[[nodiscard]] std::vector<std::string> textsOf(const Object& object, const std::string& attribute);
[[nodiscard]] std::vector<long double> numbersOf(const Object& object, const std::string& attribute);
/// The first of textsOf, or an empty string.
[[nodiscard]] std::string textOf(const Object& object, const std::string& attribute);

} // namespace h5prism::hdf5
