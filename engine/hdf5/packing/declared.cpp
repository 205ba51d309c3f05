// Finds the numbers that a file declares.

#include "engine/core/error.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/packing/reading.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <algorithm>
#include <locale>
#include <sstream>

namespace h5prism::hdf5 {
namespace {

/// The numbers in a text such as "-999" or "0, 100"; none if anything else stands in it.
std::vector<long double> parseNumbers(std::string text) {
    std::ranges::replace(text, ',', ' ');
    std::istringstream words(text + ' ');
    words.imbue(std::locale::classic());
    std::vector<long double> numbers;
    for (long double number = 0; !(words >> std::ws).eof(); numbers.push_back(number)) {
        if (!(words >> number)) return {};
    }
    return numbers;
}

Declared declaredBy(std::string name, const Values& values) {
    Declared declared{std::move(name), {}, values.type->dtype};
    const bool isReal = declared.dtype && !isComplex(*declared.dtype);
    for (std::uint64_t index = 0; index < values.size(); ++index) {
        if (isReal) declared.numbers.push_back(realAt(*values.type, values.at(index)));
        if (!values.type->isText()) continue;
        for (const long double number : parseNumbers(std::string(stringAt(*values.type, values.at(index)))))
            declared.numbers.push_back(number);
    }
    return declared;
}

} // namespace

MaybeDeclared declaredAttribute(const Object& object, const std::string& name) {
    if (!hasAttribute(object, name)) return std::nullopt;
    return declaredBy(name, readAttribute(object, name).values);
}

MaybeDeclared declaredField(const Object& group, const std::string& name) {
    constexpr std::uint64_t kMostNumbers = 1U << 20;
    if (!findLink(group, name)) return std::nullopt;
    const std::optional<Object> field = openChild(group, name);
    if (!field) return Declared{name};
    if (field->kind != ObjectKind::Dataset) return std::nullopt;
    const Located located = locateObject(*field);
    Selection first = located.selection;
    for (Range& range : first) range.count = std::min(range.count, first.size() == 1 ? kMostNumbers : 2);
    if (elementCount(selectedExtents(first)) == 0) return std::nullopt;
    requireSources(located, first);
    return declaredBy(name, readValues(located, first));
}

std::optional<Object> openChild(const Object& group, const std::string& name) {
    try {
        if (findLink(group, name)) return openPath(group, name);
    } catch (const Error& error) {
        if (error.status() == Status::Cancelled) throw;
    }
    return std::nullopt;
}

Located locateObject(const Object& dataset) {
    return locate({dataset.file->path(), dataset.path, true}, {dataset, ""});
}

bool isNumbered(std::string_view name, std::string_view stem) {
    return name.size() > stem.size() && name.starts_with(stem) &&
           name.find_first_not_of("0123456789", stem.size()) == std::string_view::npos;
}

} // namespace h5prism::hdf5
