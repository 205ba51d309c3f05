// What netCDF-4 adds to dimension scales: text, and unlimited dimensions.

#include "engine/core/engine.hpp"
#include "engine/hdf5/conventions/characters.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/objects/references.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

/// The length of an unlimited netCDF dimension, or 0 for any other scale. It is cached, as every variable of
/// a file asks for it.
std::uint64_t unlimitedLength(const Object& scale) {
    struct Length {
        std::uint64_t value;
    };
    const std::string key = fmt::format("{} {}", scale.file->version().text(), scale.address);
    if (const auto known = engine().cache().find<Length>(key)) return known->value;
    const std::vector<bool> unlimited = unlimitedAxes(scale);
    const bool applies = !unlimited.empty() && unlimited[0] && isNetcdfDimension(scale);
    const std::uint64_t length = applies ? measureDimension(scale) : 0;
    if (!scale.file->belongsToCaller() && !scale.file->isSwmr()) {
        engine().cache().keep(key, std::make_shared<Length>(Length{length}),
                              {.files = {&scale.file->version(), 1}, .isMetadata = true});
    }
    return length;
}

/// What netCDF reads past a variable's end, laid out as its values are.
std::vector<std::byte> fillOf(const Located& located) {
    const TypeNode& type = *located.leaf.type;
    std::vector<std::byte> fill(type.size);
    if (!located.fields.empty() || !holdsReals(located) || !type.exact) return fill;
    std::ranges::copy(netcdfDefaultFillElement(*type.dtype), fill.begin());
    if (hasAttribute(located.dataset, "_FillValue")) {
        const Values declared = readAttribute(located.dataset, "_FillValue").values;
        if (declared.size() == 1 && declared.type->dtype == type.dtype)
            decodeNumber(*declared.type, declared.first, fill.data());
    }
    if (type.number.order == ByteOrder::Big) std::ranges::reverse(fill);
    return fill;
}

std::string lineOf(const Values& characters) {
    std::string line;
    for (std::uint64_t at = 0; at < characters.size() && *characters.at(at) != std::byte{}; ++at)
        line += static_cast<char>(*characters.at(at));
    return line;
}

std::string latin1LineOf(const Values& characters) {
    std::u32string codes;
    for (const char letter : lineOf(characters)) codes += static_cast<unsigned char>(letter);
    return toUtf8(codes);
}

} // namespace

bool isScale(const Object& dataset) { return textOf(dataset, "CLASS") == "DIMENSION_SCALE"; }

std::vector<bool> unlimitedAxes(const Object& dataset) {
    const Gate gate = dataset.enter();
    std::array<hsize_t, H5S_MAX_RANK> limits{};
    const int rank =
        check(H5Sget_simple_extent_dims(own(H5Dget_space(dataset.id())).get(), nullptr, limits.data()));
    std::vector<bool> unlimited(rank);
    for (int axis = 0; axis < rank; ++axis) unlimited[axis] = limits.at(axis) == H5S_UNLIMITED;
    return unlimited;
}

std::uint64_t measureDimension(const Object& scale) {
    std::uint64_t length = isBareDimension(scale) ? 0 : spaceOf(scale).extents.at(0);
    if (!hasAttribute(scale, "REFERENCE_LIST")) return length;
    const Values users = readAttribute(scale, "REFERENCE_LIST").values;
    const std::vector<TypeNode>& members = users.type->children;
    if (members.size() != 2 || !members[0].isReference() || members[1].kind != TypeClass::Integer)
        return length;
    for (std::uint64_t index = 0; index < users.size(); ++index) {
        readOrSkip({}, [&] {
            const std::byte* const entry = users.at(index);
            const auto user = followReference(scale, members[0], entry + members[0].offset, 0, {}).target;
            if (!user) return;
            const Extents extents = spaceOf(openPath(scale, user->path)).extents;
            const auto axis = static_cast<std::uint64_t>(integerAt(members[1], entry + members[1].offset));
            if (axis < extents.size()) length = std::max(length, extents[axis]);
        });
    }
    return length;
}

bool isBareDimension(const Object& scale) {
    return textOf(scale, "NAME").starts_with("This is a netCDF dimension but not a netCDF variable");
}

bool isNetcdfDimension(const Object& scale) {
    return hasAttribute(scale, "_Netcdf4Dimid") || isBareDimension(scale) ||
           isSignedByNetcdf(openRoot(scale.file));
}

void padToNetcdfDimensions(Located& located) {
    const Object& dataset = located.dataset;
    readOrSkip({}, [&] {
        const std::vector<bool> unlimited = unlimitedAxes(dataset);
        if (std::ranges::count(unlimited, true) == 0 || isBareDimension(dataset)) return;
        Extents extents = located.space.extents;
        if (unlimited[0] && isScale(dataset)) extents[0] = std::max(extents[0], unlimitedLength(dataset));
        const std::vector<std::optional<Source>> scales = attachedScales(dataset, {});
        for (std::size_t axis = 0; axis < std::min(scales.size(), unlimited.size()); ++axis) {
            if (!unlimited[axis] || !scales[axis]) continue;
            extents[axis] = std::max(extents[axis], unlimitedLength(openPath(dataset, scales[axis]->path)));
        }
        if (extents == located.space.extents || chunkExtents(dataset).empty()) return;
        located.padding = std::make_shared<Padding>(Padding{located.space.extents, fillOf(located)});
        std::ranges::copy(extents, located.extents.begin());
        located.space.extents = extents;
    });
}

void readNetcdfText(const Located& located, Meaning& meaning, const Job& /*job*/) {
    const Object& dataset = located.dataset;
    const bool isCharacters = located.type->kind == TypeClass::String && located.type->size == 1;
    if (!isCharacters || located.source.raw || located.extents.empty() || located.selection.back().dropped)
        return;
    if (!hasAttribute(dataset, "DIMENSION_LIST") && !isNetcdfDimension(dataset)) return;
    const std::string encoding = textOf(dataset, "_Encoding");
    const bool isLatin1 = encoding.ends_with("8859-1") || encoding == "latin1" || encoding == "latin-1";
    meaning.text = readLines(located, located.extents.size() - 1, isLatin1 ? latin1LineOf : lineOf);
}

} // namespace h5prism::hdf5
