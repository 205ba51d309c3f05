#include "engine/hdf5/write/referrers.hpp"

#include "engine/core/log.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/file_index.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/open_attribute.hpp"

#include <algorithm>
#include <unordered_set>

namespace h5prism::hdf5 {
namespace {

constexpr std::uint64_t kSlabBytes = 1 << 20;

/// Is called with each reference that is not null, and returns true if it changed the reference.
using Visit = std::function<bool(const TypeNode& type, std::byte* reference)>;

bool visitValues(const TypeNode& type, std::byte* values, std::uint64_t count, std::uint64_t stride,
                 const Visit& visit) {
    if (!holdsReferences(type)) return false;
    bool changed = false;
    if (type.kind == TypeClass::Compound) {
        for (const TypeNode& member : type.children)
            changed |= visitValues(member, values + member.offset, count, stride, visit);
        return changed;
    }
    for (std::uint64_t index = 0; index < count; ++index) {
        std::byte* const value = values + index * stride;
        if (type.isList()) {
            hvl_t items{elementCount(type.extents), value};
            if (type.kind == TypeClass::Sequence) std::memcpy(&items, value, sizeof items);
            const TypeNode& item = type.children.front();
            changed |= visitValues(item, static_cast<std::byte*>(items.p), items.len, item.size, visit);
        } else if (std::any_of(value, value + type.size,
                               [](std::byte part) { return part != std::byte{}; })) {
            changed |= visit(type, value);
        }
    }
    return changed;
}

bool visitBuffer(const ReadBuffer& buffer, const Visit& visit) {
    const TypeNode& type = *buffer.tree;
    return visitValues(type, buffer.bytes.data(), buffer.bytes.size() / type.size, type.size, visit);
}

void visitAttribute(hid_t object, const std::string& name, const Visit& visit) {
    const OpenAttribute attribute(object, name);
    if (!holdsReferences(*attribute.tree)) return;
    const auto buffer = attribute.read();
    if (visitBuffer(*buffer, visit))
        checkWrite(H5Awrite(attribute.attribute.get(), attribute.type->get(), buffer->bytes.data()));
}

void visitDataset(hid_t dataset, const Job& job, const Visit& visit) {
    const auto type = std::make_shared<Handle>(own(H5Dget_type(dataset)));
    const auto tree = std::make_shared<TypeNode>(describeType(type->get()));
    if (!holdsReferences(*tree) || H5Dget_storage_size(dataset) == 0) return;
    const Handle space = own(H5Dget_space(dataset));
    const Tiling slabs = tileInRows(describeSpace(space.get()).extents, kSlabBytes / tree->size);
    for (std::uint64_t index = 0; index < slabs.size(); ++index) {
        job.throwIfStopped();
        const Box slab = slabs[index];
        if (!slab.extents.empty()) {
            check(H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, toSizes(slab.origin).data(), nullptr,
                                      toSizes(slab.extents).data(), nullptr));
        }
        ReadBuffer buffer(tree, type, slab.extents);
        if (H5Dread(dataset, type->get(), buffer.space.get(), space.get(), H5P_DEFAULT, buffer.bytes.data()) <
            0) {
            buffer.bytes = {};
            fail(Status::ReadFailed, "read");
        }
        if (!visitBuffer(buffer, visit)) continue;
        checkWrite(H5Dwrite(dataset, type->get(), buffer.space.get(), space.get(), H5P_DEFAULT,
                            buffer.bytes.data()));
    }
}

/// False if writing to the dataset would change another file, or needs an encoder that may be missing.
bool isRewritable(const Object& dataset) {
    const Gate gate = dataset.enter();
    return check(H5Pget_external_count(dataset.creation())) == 0 &&
           std::ranges::all_of(listFilters(dataset),
                               [](const FilterInfo& filter) { return filter.id <= H5Z_FILTER_FLETCHER32; });
}

/// Only logs damage, because a part that cannot be read has no references that could be followed.
void unlessDamaged(const std::function<void()>& read) {
    try {
        read();
    } catch (const Error& error) {
        if (error.status() != Status::Damaged && error.status() != Status::ReadFailed) throw;
        log(LogLevel::Warning, error.what());
    }
}

} // namespace

bool holdsReferences(const TypeNode& type) {
    return type.isReference() || std::ranges::any_of(type.children, holdsReferences);
}

void visitReferences(const TypeNode& type, std::byte* values, std::uint64_t count,
                     const std::function<void(const TypeNode&, std::byte*)>& visit) {
    visitValues(type, values, count, type.size, [&](const TypeNode& kind, std::byte* reference) {
        visit(kind, reference);
        return false;
    });
}

std::uint64_t targetOfReference(std::int64_t file, const TypeNode& type, const std::byte* reference) {
    std::uint64_t address = kNoAddress;
    if (type.kind == TypeClass::ObjectReference) {
        std::memcpy(&address, reference, sizeof address);
    } else if (type.kind == TypeClass::RegionReference) {
        Gate::step();
        const Handle dataset(H5Rdereference2(file, H5P_DEFAULT, H5R_DATASET_REGION, reference));
        H5O_info_t info{};
        if (dataset.valid() && getObjectInfo(dataset.get(), ".", info, H5O_INFO_BASIC) >= 0)
            address = addressOf(info);
    } else {
#if H5PRISM_HDF5_HAS_NEW_REFERENCES
        H5R_ref_t opaque{};
        std::memcpy(&opaque, reference, sizeof opaque);
        const auto named = [&](char* name, std::size_t size) {
            return H5Rget_file_name(&opaque, name, size);
        };
        const auto ours = [&](char* name, std::size_t size) { return H5Fget_name(file, name, size); };
        if (fetchText(named) == fetchText(ours)) address = addressOf(opaque);
#endif
    }
    return address;
}

void forEachObject(const std::shared_ptr<const File>& file, const Job& job,
                   const std::function<void(const Object&)>& visit) {
    const Object root = openRoot(file);
    unlessDamaged([&] { visit(root); });
    std::unordered_set<std::uint64_t> seen{root.address};
    const FileIndex index(file);
    for (std::size_t number = 0; const std::optional<FileIndex::Group> listed = index.group(number, job);
         ++number) {
        if (listed->children->empty()) continue;
        const Object group = openHardPath(file, listed->path);
        for (const Child& child : *listed->children) {
            job.throwIfStopped();
            if (child.link == LinkKind::Hard && seen.insert(child.address).second)
                unlessDamaged([&] { visit(openHardLink(group, child.name)); });
        }
    }
}

void findReferences(const Object& holder, std::map<std::uint64_t, std::set<Referrer>>& found,
                    const Job& job) {
    const auto noting = [&](const std::string& attribute) {
        return [&, attribute](const TypeNode& type, const std::byte* reference) {
            const auto target = found.find(targetOfReference(holder.file->id(), type, reference));
            if (target == found.end()) return false;
            Referrer referrer{holder.path, attribute, type.kind == TypeClass::RegionReference};
            if (type.kind == TypeClass::Reference)
                referrer.obstacle = "h5prism cannot change the kind of reference that HDF5 1.12 added";
            else if (attribute.empty() && !isRewritable(holder))
                referrer.obstacle = "h5prism cannot write to the storage of that dataset";
            target->second.insert(std::move(referrer));
            return false;
        };
    };
    for (const std::string& attribute : attributeNames(holder)) {
        unlessDamaged([&] {
            const Gate gate(holder.file->path(), holder.path, attribute);
            visitAttribute(holder.id(), attribute, noting(attribute));
        });
    }
    if (holder.kind != ObjectKind::Dataset) return;
    const Gate gate = holder.enter();
    if (check(H5Pget_layout(holder.creation())) != H5D_VIRTUAL) visitDataset(holder.id(), job, noting(""));
}

void redirectReferences(std::int64_t file, const Referrer& referrer,
                        const std::map<std::uint64_t, std::string>& paths) {
    const auto redirect = [&](const TypeNode& type, std::byte* reference) {
        if (type.kind == TypeClass::Reference) return false;
        const auto found = paths.find(targetOfReference(file, type, reference));
        if (found == paths.end()) return false;
        const std::string& path = found->second;
        if (type.kind == TypeClass::ObjectReference) {
            checkWrite(H5Rcreate(reference, file, path.c_str(), H5R_OBJECT, -1));
        } else {
            const Handle region = own(H5Rget_region(file, H5R_DATASET_REGION, reference));
            checkWrite(H5Rcreate(reference, file, path.c_str(), H5R_DATASET_REGION, region.get()));
        }
        return true;
    };
    if (referrer.path != "/" && check(H5Lexists(file, referrer.path.c_str(), H5P_DEFAULT)) == 0) return;
    const Handle holder = own(H5Oopen(file, referrer.path.c_str(), H5P_DEFAULT));
    if (referrer.attribute.empty()) visitDataset(holder.get(), {}, redirect);
    else if (attributeExists(holder.get(), referrer.attribute))
        visitAttribute(holder.get(), referrer.attribute, redirect);
}

} // namespace h5prism::hdf5
