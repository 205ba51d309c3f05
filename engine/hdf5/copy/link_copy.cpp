#include "engine/hdf5/copy/link_copy.hpp"

#include "engine/hdf5/copy/copy_calls.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

bool dangles(const Object& group, const std::string& name) {
    try {
        static_cast<void>(openPath(group, name));
        return false;
    } catch (const Error&) {
        return true;
    }
}

void copyUserDefined(const Object& group, const StoredLink& link, const LinkPlace& place) {
    std::string value(link.addressOrSize, '\0');
    if (!value.empty())
        check(H5Lget_val(group.id(), link.name.c_str(), value.data(), value.size(), H5P_DEFAULT));
    // libhdf5 creates only links whose class it knows, so one that leads nowhere stands in for a moment.
    H5L_class_t standIn{};
    standIn.version = H5L_LINK_CLASS_T_VERS;
    standIn.id = static_cast<H5L_type_t>(link.type);
    standIn.trav_func = [](const char*, hid_t, const void*, std::size_t, hid_t, hid_t) -> hid_t {
        return -1;
    };
    const bool isKnown = check(H5Lis_registered(standIn.id)) > 0;
    if (!isKnown) checkCopy(H5Lregister(&standIn));
    checkCopy(H5Lcreate_ud(place.group, place.name.c_str(), standIn.id, value.data(), value.size(),
                           place.properties, H5P_DEFAULT));
    if (!isKnown) checkCopy(H5Lunregister(standIn.id));
}

} // namespace

std::vector<StoredLink> linksAsCreated(const Object& group) {
    using Ordered = std::vector<std::pair<std::int64_t, StoredLink>>;
    const auto collect = [](hid_t, const char* name, const H5L_info_t* info, void* links) noexcept -> herr_t {
        try {
            Gate::step();
            static_cast<Ordered*>(links)->emplace_back(
                info->corder_valid ? info->corder : 0,
                StoredLink{name, info->type, info->cset == H5T_CSET_UTF8,
                           info->type == H5L_TYPE_HARD ? addressOf(*info) : info->u.val_size});
            return 0;
        } catch (...) {
            return -1;
        }
    };
    Ordered ordered;
    check(H5Literate(group.id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &ordered), Status::Damaged,
          "list");
    std::ranges::sort(ordered, {}, [](const auto& each) { return std::tie(each.first, each.second.name); });
    std::vector<StoredLink> links;
    links.reserve(ordered.size());
    for (auto& each : ordered) links.push_back(std::move(each.second));
    return links;
}

bool copyLink(const Object& group, const StoredLink& link, const LinkPlace& place,
              const Relocation& relocation) {
    const Link old = findLink(group, link.name).value();
    if (old.kind == LinkKind::UserDefined) {
        copyUserDefined(group, link, place);
        return false;
    }
    Link made = old;
    if (old.kind == LinkKind::External) made.targetFile = relocation.ofFile(old.targetFile);
    else if (old.targetPath.starts_with('/')) made = relocation.ofPath(old.targetPath);
    if (made.kind != old.kind && dangles(group, link.name)) made = old;
    const char* const name = place.name.c_str();
    checkCopy(made.kind == LinkKind::Soft
                  ? H5Lcreate_soft(made.targetPath.c_str(), place.group, name, place.properties, H5P_DEFAULT)
                  : H5Lcreate_external(made.targetFile.c_str(), made.targetPath.c_str(), place.group, name,
                                       place.properties, H5P_DEFAULT));
    return made.targetFile != old.targetFile;
}

} // namespace h5prism::hdf5
