// MAT-files of version 7.3.

#include "engine/core/error.hpp"
#include "engine/hdf5/conventions/characters.hpp"
#include "engine/hdf5/conventions/conventions.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

/// In place of an empty array MATLAB stores its extents, fastest axis first.
void emptyIfMatlabSaysSo(Located& located) {
    if (located.type->dtype != DType::UInt64 || located.extents.size() != 1 ||
        located.extents[0] > kMaxRank || numbersOf(located.dataset, "MATLAB_empty") != std::vector{1.0L}) {
        return;
    }
    requireSources(located, selectAll(located.extents));
    const Values stored = readValues(located, selectAll(located.extents));
    Extents extents;
    for (std::uint64_t axis = stored.size(); axis-- > 0;)
        extents.push_back(static_cast<std::uint64_t>(integerAt(*stored.type, stored.at(axis))));
    if (std::ranges::count(extents, 0U) != 0) located.extents = located.space.extents = extents;
}

/// In place of a string, table, datetime or other object, MATLAB stores indices into a heap of its own.
bool holdsHandles(const Object& dataset) { return hasAttribute(dataset, "MATLAB_object_decode"); }

/// As opaque bytes, handles can be compared and copied, but no job takes them for numbers.
void hideHandles(Located& located) {
    if (located.type->dtype != DType::UInt32 || !holdsHandles(located.dataset)) return;
    located.type = std::make_shared<TypeNode>(
        TypeNode{.kind = TypeClass::Opaque, .size = located.type->size, .tag = "handle of a MATLAB object"});
    located.leaf.type = located.type.get();
}

bool isHiddenObject(const Located& located) {
    return !located.source.raw && located.type->kind == TypeClass::Opaque && holdsHandles(located.dataset);
}

std::string objectText(const Located& located) {
    return fmt::format("a MATLAB object of the class {}, whose contents only MATLAB can read",
                       textOf(located.dataset, "MATLAB_class"));
}

std::string utf16LineOf(const Values& characters) {
    std::u32string codes;
    for (std::uint64_t at = 0; at < characters.size(); ++at)
        codes += static_cast<char32_t>(integerAt(*characters.type, characters.at(at)));
    return toUtf8(codes);
}

} // namespace

void applyMatlabShape(Located& located) {
    emptyIfMatlabSaysSo(located);
    hideHandles(located);
}

void readMatlabClass(const Located& located, Meaning& meaning, const Job& /*job*/) {
    if (!located.fields.empty()) return;
    meaning.matlabClass = textOf(located.dataset, "MATLAB_class");
    meaning.isMatlabObject = isHiddenObject(located);
    if (meaning.isMatlabObject) meaning.text = Cell{"This is " + objectText(located) + "."};
    if (located.source.raw || located.extents.empty() || matlabKind(located) != MatlabKind::Characters)
        return;
    // A string runs along MATLAB's second axis, which is HDF5's last but one.
    meaning.text = readLines(located, std::max<std::size_t>(located.extents.size(), 2) - 2, utf16LineOf);
}

MatlabKind matlabKind(const Located& located) {
    if (located.type->kind != TypeClass::Integer || !located.type->dtype) return MatlabKind::Plain;
    const std::string matlabClass = textOf(located.dataset, "MATLAB_class");
    if (matlabClass == "logical") return MatlabKind::Logical;
    return matlabClass == "char" ? MatlabKind::Characters : MatlabKind::Plain;
}

std::string matlabCharacter(Int128 code) { return toUtf8(std::u32string(1, static_cast<char32_t>(code))); }

void refuseMatlabObject(const Located& located) {
    if (!isHiddenObject(located)) return;
    throw Error(Status::UnsupportedDatatype, fmt::format("{} is {}; the stored numbers are only a handle",
                                                         located.source.text(), objectText(located)));
}

} // namespace h5prism::hdf5
