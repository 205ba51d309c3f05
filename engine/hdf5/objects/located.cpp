#include "engine/hdf5/objects/located.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/conventions/conventions.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/objects/slices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace h5prism::hdf5 {
namespace {

Handle openType(const Object& dataset) {
    return own(H5Dget_type(dataset.id()), Status::Damaged, "read the datatype of");
}

void enterArrays(Leaf& leaf) {
    for (; leaf.type->kind == TypeClass::Array; leaf.type = &leaf.type->children.front()) {
        leaf.extents.insert(leaf.extents.end(), leaf.type->extents.begin(), leaf.type->extents.end());
        for (const std::int64_t stride : rowMajorStrides(leaf.type->extents)) {
            leaf.strides.push_back(stride * static_cast<std::int64_t>(leaf.type->children.front().size));
        }
    }
}

Error missingField(const Located& located, std::string_view rest) {
    const TypeNode& type = *located.leaf.type;
    const std::string_view name = rest.substr(0, rest.find_first_of("/[", 1));
    if (type.kind != TypeClass::Compound) {
        return {Status::NotCompound, fmt::format("{} has no field '{}': it is {}, not a compound",
                                                 located.source.text(), name, typeName(type))};
    }
    std::vector<std::string_view> names;
    names.reserve(type.children.size());
    for (const TypeNode& member : type.children) names.emplace_back(member.name);
    return {Status::NoSuchField, fmt::format("{} has no field '{}'; it has {}", located.source.text(), name,
                                             fmt::join(names, ", "))};
}

/// Enters the struct fields that `rest` starts with, and returns what follows them: nothing, or slices.
std::string_view takeFields(Located& located, std::string_view rest) {
    located.leaf.type = located.type.get();
    enterArrays(located.leaf);
    while (rest.starts_with('/')) {
        rest.remove_prefix(1);
        const TypeNode* const field = located.leaf.type->leadingField(rest);
        if (field == nullptr) {
            if (rest.empty() || rest.starts_with('/') || rest.starts_with('[')) continue;
            throw missingField(located, rest);
        }
        rest.remove_prefix(field->name.size());
        located.fields.push_back(field->name);
        located.source.path += "/" + field->name;
        located.leaf = located.leaf.entering(*field);
    }
    return rest;
}

/// `type` with nothing in it but the member that `fields` lead to.
Handle pruneType(Handle type, const TypeNode& node, std::span<const std::string> fields) {
    if (fields.empty()) return type;
    if (node.kind == TypeClass::Array) {
        const Handle base = pruneType(own(H5Tget_super(type.get())), node.children.front(), fields);
        return own(H5Tarray_create2(base.get(), node.extents.size(), toSizes(node.extents).data()));
    }
    const char* const name = fields.front().c_str();
    const Handle member =
        pruneType(own(H5Tget_member_type(type.get(), check(H5Tget_member_index(type.get(), name)))),
                  *node.field(name), fields.subspan(1));
    Handle pruned = own(H5Tcreate(H5T_COMPOUND, H5Tget_size(member.get())));
    check(H5Tinsert(pruned.get(), name, 0, member.get()));
    return pruned;
}

} // namespace

Selection Padding::storedPart(Selection selection) const {
    for (std::size_t axis = 0; axis < stored.size(); ++axis) {
        Range& range = selection[axis];
        const auto step = static_cast<std::uint64_t>(std::abs(range.step));
        if (range.start < stored[axis]) {
            if (range.step > 0)
                range.count = std::min(range.count, divideUp(stored[axis] - range.start, step));
            continue;
        }
        const std::uint64_t outside =
            range.step > 0 ? range.count : std::min(range.count, (range.start - stored[axis]) / step + 1);
        range.start = range.at(outside);
        range.count -= outside;
    }
    return selection;
}

Leaf Leaf::entering(const TypeNode& member) const {
    Leaf inner{&member, offset + member.offset, extents, strides};
    enterArrays(inner);
    return inner;
}

Selection Located::selectElement(const Coordinates& at) const {
    const Extents selected = selectedExtents(selection);
    if (!std::ranges::equal(at, selected, std::less())) {
        throw Error(Status::BadCoordinates, fmt::format("{} has no element {}: its shape is {}", name(),
                                                        formatCoordinates(at), formatExtents(selected)));
    }
    Selection element;
    for (const std::uint64_t index : at) element.push_back(Range::index(index));
    return compose(selection, element);
}

Located locate(const Source& source, const Resolved& resolved) {
    return givingWay([&]() -> Located {
        if (resolved.object.kind != ObjectKind::Dataset) {
            throw Error(
                Status::WrongObjectKind,
                fmt::format("{} is a {}, not a dataset", source.text(), objectKindName(resolved.object.kind)),
                resolved.object.kind == ObjectKind::Group ? Remedy::NameDataset : Remedy::None);
        }
        Located located{source, resolved.object};
        located.source.path.resize(source.path.size() - resolved.rest.size());
        const Gate gate = located.dataset.enter();
        Handle type = openType(located.dataset);
        located.type = std::make_shared<TypeNode>(describeType(type.get()));
        located.space = spaceOf(located.dataset);
        const std::string_view slices = takeFields(located, resolved.rest);
        located.memoryType =
            std::make_shared<Handle>(pruneType(std::move(type), *located.type, located.fields));
        located.extents = located.space.extents;
        located.extents.insert(located.extents.end(), located.leaf.extents.begin(),
                               located.leaf.extents.end());
        if (!source.raw) {
            applyMatlabShape(located);
            padToNetcdfDimensions(located);
        }
        located.selection = parseSlices(located.source, slices, located.extents);
        return located;
    });
}

DatasetHandle locate(const Source& source) {
    return DatasetHandle(std::make_shared<Located>(locate(source, resolve(source))));
}

DatasetHandle locate(std::int64_t dataset, std::string_view rest) {
    const Gate gate;
    if (H5Iis_valid(dataset) <= 0 || H5Iget_type(dataset) != H5I_DATASET) {
        throw Error(Status::InvalidDataset, fmt::format("The HDF5 id {} is not an open dataset", dataset));
    }
    const std::string path =
        fetchText([&](char* name, std::size_t size) { return H5Iget_name(dataset, name, size); });
    const Resolved resolved{{File::containing(dataset), path, ObjectKind::Dataset, 0,
                             std::make_shared<Handle>(Handle::share(dataset)), creationListOf(dataset)},
                            rest.empty() ? "" : "/" + std::string(rest)};
    return DatasetHandle(
        std::make_shared<Located>(locate({resolved.object.file->path(), path + resolved.rest}, resolved)));
}

DType numberType(const Located& located) {
    const TypeNode& type = *located.leaf.type;
    if (!type.dtype) {
        refuseMatlabObject(located);
        std::string hint;
        for (const TypeNode& member : type.children) {
            if (!type.isStruct() || !member.innermost().dtype) continue;
            hint = fmt::format("; name a field, as in {}/{}", located.source.path, member.name);
            break;
        }
        throw Error(Status::UnsupportedDatatype,
                    fmt::format("{} holds {} values, not numbers{}", located.name(), typeName(type), hint));
    }
    if (located.extents.size() > kMaxRank) {
        throw Error(Status::UnsupportedRank, fmt::format("{} has {} axes, and the limit is {}",
                                                         located.name(), located.extents.size(), kMaxRank));
    }
    return *type.dtype;
}

TypeNode typeOf(const Object& object) {
    const Gate gate = object.enter();
    return describeType(object.kind == ObjectKind::Dataset ? openType(object).get() : object.id());
}

Space spaceOf(const Object& dataset) {
    const Gate gate = dataset.enter();
    return describeSpace(
        own(H5Dget_space(dataset.id()), Status::DataspaceError, "read the dataspace of").get());
}

} // namespace h5prism::hdf5
