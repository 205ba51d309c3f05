#include "engine/hdf5/conventions/group_arrays.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/library/compat.hpp"

namespace h5prism::hdf5 {
namespace {

/// Empty unless the link leads to a group. A dataset is not opened, as that may take long.
std::optional<Object> childGroup(const Object& group, const std::string& name, const Link& link) {
    if (link.kind == LinkKind::Hard) {
        const Gate gate(group.file->path(), joinPath(group.path, name));
        H5O_info_t info{};
        check(getObjectInfo(group.id(), name.c_str(), info, H5O_INFO_BASIC), Status::Damaged, "open");
        if (info.type != H5O_TYPE_GROUP) return std::nullopt;
    }
    Object child = openPath(group, name);
    return child.kind == ObjectKind::Group ? std::optional(std::move(child)) : std::nullopt;
}

bool takesNoMember(std::string_view rest) { return rest.empty() || rest.starts_with('['); }

/// Moves on to the next group along the path. Returns false if there is none.
bool descend(GroupArray& place) {
    const std::size_t first = place.rest.find_first_not_of('/');
    if (first == 0 || first == std::string::npos) return false;
    std::string name = place.rest.substr(first, place.rest.find('/', first) - first);
    std::optional<Link> link = findLink(place.group, name);
    // A real name wins over a reading of its end as a slice.
    while (!link && name.ends_with(']') && name.rfind('[') != std::string::npos) {
        name.resize(name.rfind('['));
        link = findLink(place.group, name);
    }
    std::optional<Object> child = link ? childGroup(place.group, name, *link) : std::nullopt;
    if (!child) return false;
    place.group = std::move(*child);
    place.source.path = joinPath(place.source.path, name);
    place.rest.erase(0, first + name.size());
    return true;
}

/// A table that is malformed stays a group, so that its members can still be seen.
bool findTable(GroupArray& place) {
    readOrSkip({}, [&] { place.table = readPandasTable(place.source, place.group); });
    if (!place.table || takesNoMember(place.rest)) return place.table.has_value();
    const std::string name = place.rest.substr(1, place.rest.find_first_of("/[", 1) - 1);
    const bool isMember = findLink(place.group, name).has_value();
    // What is neither a column nor a member is reported with the names of the columns.
    if (!isMember || (!place.source.raw && leadingColumn(*place.table, place.rest) != nullptr)) return true;
    place.table.reset();
    return false;
}

} // namespace

std::optional<GroupArray> findGroupArray(const Source& source, bool wholeToo) {
    GroupArray place{source, {}, source.path.starts_with('/') ? source.path : '/' + source.path};
    place.source.path = '/';
    place.rest.erase(place.rest.find_last_not_of('/') + 1);
    try {
        place.group = openRoot(File::open(source.file));
        while (!findTable(place) && descend(place)) continue;
    } catch (const Error&) {
        return std::nullopt; // Whoever opens the source as a dataset is told why.
    }
    if (place.rest.empty() && !wholeToo) return std::nullopt;
    if (!place.table && takesNoMember(place.rest)) place.matrix = readSparseMatrix(place.source, place.group);
    return place.table || place.matrix ? std::optional(std::move(place)) : std::nullopt;
}

const PandasColumn* leadingColumn(const PandasTable& table, std::string_view rest) {
    const PandasColumn* best = nullptr;
    rest.remove_prefix(std::min<std::size_t>(rest.size(), 1));
    for (const PandasColumn& column : table.columns) {
        if (!rest.starts_with(column.name) || !takesNoMember(rest.substr(column.name.size()))) continue;
        if (best == nullptr || column.name.size() > best->name.size()) best = &column;
    }
    return best;
}

Located locateMember(Source group, const std::string& name) {
    group.path = joinPath(group.path, name);
    group.raw = true;
    return locate(group);
}

} // namespace h5prism::hdf5
