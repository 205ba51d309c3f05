#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/copy/copier.hpp"
#include "engine/hdf5/copy/copy_calls.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/write/dimension_scales.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/open_attribute.hpp"
#include "engine/hdf5/write/referrers.hpp"

namespace h5prism::hdf5 {
namespace {

/// Writes the new value of an attribute. If the old one was a scalar, so is the new one.
void writeChanged(hid_t original, hid_t copy, const std::string& name, const NewAttribute& value) {
    if (!value.text.empty()) return writeFixedText(copy, name, value.text);
    if (value.numbers.empty()) return;
    Extents extents{value.numbers.size() / byteSize(value.dtype)};
    if (extents[0] == 1 && attributeExists(original, name))
        if (const OpenAttribute old(original, name); old.size() == 1)
            extents = describeSpace(old.space.get()).extents;
    writeAttribute(copy, name, makeType(value.dtype).get(), makeSpace(extents).get(), value.numbers.data());
}

} // namespace

std::vector<std::pair<std::string, bool>> attributesAsCreated(const Object& object) {
    using Names = std::vector<std::pair<std::string, bool>>;
    const auto collect = [](hid_t, const char* name, const H5A_info_t* info, void* names) noexcept -> herr_t {
        try {
            Gate::step();
            static_cast<Names*>(names)->emplace_back(name, info->cset == H5T_CSET_UTF8);
            return 0;
        } catch (...) {
            return -1;
        }
    };
    Names names;
    if (!hasAttributes(object)) return names;
    // libhdf5 opens the object again, which fails for a dataset that is open with a prefix for its sources.
    const bool byPath = object.kind == ObjectKind::Dataset;
    check(H5Aiterate_by_name(byPath ? object.file->id() : object.id(), byPath ? object.path.c_str() : ".",
                             H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, collect, &names, H5P_DEFAULT),
          Status::Damaged, "list the attributes of");
    return names;
}

void Copier::copyAttributes(const Object& object, std::int64_t copy, NewAttributes changes) {
    for (const auto& [name, isUtf8] : attributesAsCreated(object)) {
        job_.throwIfStopped();
        const Gate gate(object.file->path(), object.path, name);
        if (const auto change = changes.extract(name)) writeChanged(object.id(), copy, name, change.mapped());
        else copyAttribute(object, copy, name, isUtf8);
    }
    for (const auto& [name, value] : changes) writeChanged(object.id(), copy, name, value);
}

// An attribute with references is created now, to keep its place in the order, and gets its values later.
void Copier::copyAttribute(const Object& object, std::int64_t copy, const std::string& name, bool isUtf8) {
    const OpenAttribute original(object.id(), name);
    const Handle properties = isUtf8 ? ownCopy(H5Pcreate(H5P_ATTRIBUTE_CREATE)) : Handle();
    if (isUtf8) checkCopy(H5Pset_char_encoding(properties.get(), H5T_CSET_UTF8));
    const hid_t type = original.type->get();
    const Handle made = ownCopy(H5Acreate2(copy, name.c_str(), typeInCopy(type), original.space.get(),
                                           isUtf8 ? properties.get() : H5P_DEFAULT, H5P_DEFAULT));
    if (original.size() == 0) return;
    if (holdsReferences(*original.tree)) referring_.push_back({object.address, object.path, name});
    else checkCopy(H5Awrite(made.get(), type, original.read()->bytes.data()));
}

void Copier::renumberDimensions(const Object& dataset, NewAttributes& changes) {
    for (const char* const name : {"_Netcdf4Dimid", "_Netcdf4Coordinates"}) {
        if (!hasAttribute(dataset, name)) continue;
        NewAttribute& renumbered = changes[name] = {DType::Int32};
        // Other variables lose these attributes, and netCDF then finds their dimensions by their scales.
        if (!isScale(dataset)) continue;
        std::optional<std::int32_t>& next = target_.nextDimensionId;
        if (!next) next = nextDimensionId(target_.oldRoot->file, job_);
        if (!firstDimensionId_) firstDimensionId_ = next;
        constexpr long double kLargestId = 1 << 24;
        for (const long double old : numbersOf(dataset, name)) {
            const std::int32_t id =
                *firstDimensionId_ + static_cast<std::int32_t>(old >= 0 && old < kLargestId ? old : 0);
            next = std::max(*next, id + 1);
            const auto bytes = std::as_bytes(std::span(&id, 1));
            renumbered.numbers.insert(renumbered.numbers.end(), bytes.begin(), bytes.end());
        }
    }
}

} // namespace h5prism::hdf5
