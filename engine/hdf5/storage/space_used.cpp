#include "engine/hdf5/storage/space_used.hpp"

#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/packing/reading.hpp"
#include "engine/hdf5/values/slabs.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

bool hasVariableLength(const TypeNode& type) {
    return type.kind == TypeClass::VariableString || type.kind == TypeClass::Sequence ||
           std::ranges::any_of(type.children, hasVariableLength);
}

/// The bytes that packed values point to.
std::uint64_t bytesBehind(const TypeNode& type, const std::byte* first, std::uint64_t count,
                          std::uint64_t stride) {
    std::uint64_t bytes = 0;
    if (!hasVariableLength(type)) return bytes;
    if (type.kind == TypeClass::Compound) {
        for (const TypeNode& member : type.children)
            bytes += bytesBehind(member, first + member.offset, count, stride);
        return bytes;
    }
    for (std::uint64_t index = 0; index < count; ++index) {
        const std::byte* const value = first + index * stride;
        if (type.isText()) {
            bytes += stringAt(type, value).size();
            continue;
        }
        const Values items = itemsOf(type, value);
        if (type.kind == TypeClass::Sequence) bytes += items.size() * items.type->size;
        bytes += bytesBehind(*items.type, items.first, items.size(), items.type->size);
    }
    return bytes;
}

bool hasOwnValues(const Object& dataset) {
    const Gate gate = dataset.enter();
    return H5Pget_layout(dataset.creation()) != H5D_VIRTUAL &&
           check(H5Pget_external_count(dataset.creation())) == 0;
}

} // namespace

std::uint64_t storedBytesOf(const Object& dataset) {
    const Gate gate = dataset.enter();
    return hasOwnValues(dataset) ? H5Dget_storage_size(dataset.id()) : 0;
}

SpaceUse spaceUsedBy(const Object& dataset, const Job& job) {
    const Located located = locateObject(dataset);
    const TypeNode& type = *located.type;
    SpaceUse use{dataset.path, static_cast<double>(type.size), static_cast<double>(storedBytesOf(dataset))};
    for (const std::uint64_t extent : located.space.extents) use.bytes *= static_cast<double>(extent);
    if (!hasVariableLength(type) || !hasOwnValues(dataset)) return use;
    forEachWrittenSlab(located, [&](const Box& box, const Values& values) {
        job.throwIfStopped();
        const auto behind =
            static_cast<double>(bytesBehind(type, values.first, elementCount(box.extents), type.size));
        use.bytes += behind;
        use.storedBytes += behind;
    });
    return use;
}

} // namespace h5prism::hdf5
