#include "engine/datasets/browse/browse.hpp"

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/datasets/tables/table_source.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/objects/headers.hpp"
#include "engine/hdf5/objects/located.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace h5prism::datasets {
namespace {

using hdf5::Child;
using hdf5::Object;

/// Identifies an object among those of all files.
using Identity = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>;
/// The groups that a path leads through, each with the start of the path that reaches it.
using Ancestors = std::map<Identity, std::string>;

Identity identityOf(const Object& object) {
    return {object.file->version().device, object.file->version().inode, object.address};
}

Ancestors ancestorsOf(const Source& group) {
    Object object = hdf5::openRoot(hdf5::File::open(group.file));
    Ancestors ancestors{{identityOf(object), "/"}};
    const std::string& path = group.path;
    for (std::size_t at = 0; (at = path.find_first_not_of('/', at)) != std::string::npos;) {
        const std::size_t end = std::min(path.find('/', at), path.size());
        object = hdf5::openPath(object, std::string_view(path).substr(at, end - at));
        ancestors.emplace(identityOf(object), path.substr(0, end));
        at = end;
    }
    return ancestors;
}

std::uint64_t countFields(const TypeNode& type) {
    return type.innermost().kind == TypeClass::Compound ? type.innermost().children.size() : 0;
}

void addDetails(Entry& entry, const Object& object) {
    entry.kind = object.kind;
    if (object.kind == ObjectKind::Group) {
        entry.childCount = hdf5::countChildren(object);
        return;
    }
    const TypeNode type = hdf5::typeOf(object);
    entry.type = typeName(type);
    if (object.kind != ObjectKind::Dataset) return;
    entry.childCount = countFields(type);
    entry.isText = type.innermost().isText();
    entry.isStruct = type.innermost().isStruct();
    if (hdf5::Space space = hdf5::spaceOf(object); !space.isNull) entry.shape = std::move(space.extents);
}

/// Fills in the entry, and returns the child if it opens.
std::optional<Object> describeChild(Entry& entry, const Object& group, const Child& child,
                                    const Ancestors& ancestors) {
    entry.detailed = true;
    try {
        if (child.link != LinkKind::Hard) {
            entry.kind = ObjectKind::Link;
            entry.target = hdf5::findLink(group, child.name).value_or(hdf5::Link{}).target();
        }
        Object object = child.kind == ObjectKind::Dataset ? hdf5::peekAt(group, child)
                        : child.link == LinkKind::Hard    ? hdf5::openHardLink(group, child.name)
                                                          : hdf5::openPath(group, child.name);
        addDetails(entry, object);
        if (const auto found = ancestors.find(identityOf(object)); found != ancestors.end())
            entry.cycle = found->second;
        return object;
    } catch (const Error& error) {
        entry.problem = error.what();
        return std::nullopt;
    }
}

bool holdsOne(const Extents& shape) {
    return std::ranges::all_of(shape, [](std::uint64_t extent) { return extent == 1; });
}

/// What the table would show of a dataset with one element; nothing if that takes several cells.
std::optional<Cell> loneValue(const Source& dataset, const Job& job) {
    constexpr std::uint64_t kTextBytes = 200;
    if (!holdsOne(hdf5::locate(dataset)->extents)) return std::nullopt; // An array type adds axes.
    return readTable(dataset, {.rows = 1, .columns = 1, .textBytes = kTextBytes}, job).cells.at(0);
}

void addValues(Entry& entry, const Object& object, Source group, const Job& job) {
    const bool isLone = entry.shape && !entry.isStruct && holdsOne(*entry.shape);
    group.path = hdf5::joinPath(group.path, entry.name);
    try {
        entry.attributeCount = hdf5::countAttributes(object);
        if (isLone) entry.value = loneValue(group, job);
    } catch (const Error&) {
        job.throwIfStopped();
        // The reason is reported when the dataset itself is opened.
        if (isLone) entry.value = {.kind = CellKind::Hole};
    }
}

/// `outer` is the shape of the structs that hold the field.
Entry describeField(const TypeNode& field, std::optional<Extents> outer) {
    for (const TypeNode* type = &field; outer && type->kind == TypeClass::Array;
         type = type->children.data()) {
        outer->insert(outer->end(), type->extents.begin(), type->extents.end());
    }
    return {.name = field.name,
            .kind = ObjectKind::Field,
            .detailed = true,
            .shape = std::move(outer),
            .type = typeName(field.innermost()),
            .childCount = countFields(field),
            .isText = field.innermost().isText(),
            .isStruct = field.innermost().isStruct()};
}

std::optional<Extents> shapeOf(const hdf5::Located& located) {
    return located.space.isNull ? std::nullopt : std::optional(located.extents);
}

void walkFields(const TypeNode& type, const Entry& parent, bool recursive, std::vector<Entry>& entries) {
    for (std::size_t index = 0; index < countFields(type); ++index) {
        const TypeNode& field = type.innermost().children[index];
        Entry entry = describeField(field, parent.shape);
        entry.name = hdf5::joinPath(parent.name, field.name);
        entries.push_back(entry);
        if (recursive) walkFields(field, entry, true, entries);
    }
}

/// The headers of the datasets among some links of a group, as far as they can be read without libhdf5.
std::vector<std::optional<hdf5::DatasetHeader>> readHeaders(const Object& group,
                                                            std::span<const Child> children) {
    constexpr std::size_t kEach = 512;
    std::vector<std::optional<hdf5::DatasetHeader>> headers(children.size());
    const hdf5::HeaderReader fresh(*group.file);
    parallelFor(
        divideUp(children.size(), kEach), availableThreads(), [&](std::uint64_t batch, unsigned /*worker*/) {
            hdf5::HeaderReader reader = fresh;
            for (std::size_t at = batch * kEach; at < std::min(children.size(), (batch + 1) * kEach); ++at) {
                if (children[at].kind == ObjectKind::Dataset) headers[at] = reader.read(children[at].address);
            }
        });
    return headers;
}

void walkGroup(const Source& source, const Object& top, bool recursive, std::vector<Entry>& entries,
               const Job& job) {
    struct Level {
        Object group;
        std::string path;
        std::shared_ptr<const hdf5::Children> children;
        std::size_t next = 0;
        std::vector<std::optional<hdf5::DatasetHeader>> headers{}; ///< Of the page that `next` lies in.
    };
    constexpr std::size_t kPage = 1U << 14;
    // libhdf5 describes the first dataset of each stored type. The others differ from it only in their shape.
    std::map<std::string, Entry> byType;
    Ancestors ancestors = ancestorsOf(source);
    std::set<Identity> visited{identityOf(top)};
    for (std::vector<Level> levels{{top, source.path, hdf5::listChildren(top, job)}}; !levels.empty();) {
        job.throwIfStopped();
        Level& level = levels.back();
        if (level.next == level.children->size()) {
            ancestors.erase(identityOf(level.group));
            levels.pop_back();
            continue;
        }
        if (level.next % kPage == 0) {
            const auto rest = std::span(*level.children).subspan(level.next);
            level.headers = readHeaders(level.group, rest.first(std::min(kPage, rest.size())));
        }
        std::optional<hdf5::DatasetHeader>& header = level.headers[level.next % kPage];
        const Child& child = (*level.children)[level.next++];
        if (const auto alike = header ? byType.find(header->type) : byType.end(); alike != byType.end()) {
            entries.push_back(alike->second);
            entries.back().name = hdf5::joinPath(level.path, child.name);
            entries.back().shape = std::move(header->extents);
            continue;
        }
        Entry& entry =
            entries.emplace_back(Entry{hdf5::joinPath(level.path, child.name), child.kind, child.link});
        const std::optional<Object> object = describeChild(entry, level.group, child, ancestors);
        if (header && object) byType.emplace(header->type, entry);
        const bool descends = recursive && object && child.link == LinkKind::Hard &&
                              entry.kind == ObjectKind::Group && entry.cycle.empty();
        if (!descends || !visited.insert(identityOf(*object)).second) continue;
        try {
            levels.push_back({*object, entry.name, hdf5::listChildren(*object, job)});
            ancestors.emplace(identityOf(*object), entry.name);
        } catch (const Error& error) {
            entry.problem = error.what();
        }
    }
}

/// A group that stands for an array is listed as it is stored.
bool hasMembers(Source source) {
    source.raw = true;
    return isInHdf5(source);
}

} // namespace

Listing list(const Source& source, const ListOptions& options, const Job& job) {
    if (!hasMembers(source)) return {};
    const hdf5::Resolved resolved = hdf5::resolve(source);
    Listing listing;
    const auto fillPage = [&](std::uint64_t total, const auto& entryAt) {
        listing.total = total;
        const std::uint64_t count = std::min(options.count, total - std::min(options.first, total));
        listing.entries.reserve(count);
        for (std::uint64_t index = 0; index < count; ++index) {
            job.throwIfStopped();
            listing.entries.push_back(entryAt(options.first + index));
        }
    };
    if (resolved.object.kind == ObjectKind::Dataset) {
        const hdf5::Located located = hdf5::locate(source, resolved);
        fillPage(countFields(*located.leaf.type), [&](std::uint64_t index) {
            return describeField(located.leaf.type->children[index], shapeOf(located));
        });
    } else if (resolved.object.kind == ObjectKind::Group) {
        const std::shared_ptr<const hdf5::Children> children = hdf5::listChildren(resolved.object, job);
        const Ancestors ancestors = options.detailed ? ancestorsOf(source) : Ancestors();
        const std::vector<Entry> columns = listColumns(source, resolved.object);
        fillPage(columns.size() + children->size(), [&](std::uint64_t index) {
            if (index < columns.size()) return columns[index];
            const Child& child = (*children)[index - columns.size()];
            Entry entry{child.name, child.kind, child.link};
            if (!options.detailed) return entry;
            const std::optional<Object> object = describeChild(entry, resolved.object, child, ancestors);
            if (object && options.withValues) addValues(entry, *object, source, job);
            return entry;
        });
    }
    return listing;
}

Listing walk(const Source& source, bool recursive, const Job& job) {
    if (!hasMembers(source)) {
        const ObjectInfo info = describe(source, job);
        return {{{.name = source.path,
                  .kind = info.kind,
                  .detailed = true,
                  .shape = info.extents,
                  .type = typeName(*info.type)}},
                1};
    }
    const hdf5::Resolved resolved = hdf5::resolve(source);
    Listing listing;
    if (resolved.object.kind == ObjectKind::Group) {
        walkGroup(source, resolved.object, recursive, listing.entries, job);
    } else {
        Entry entry{.name = source.path, .detailed = true};
        addDetails(entry, resolved.object);
        listing.entries.push_back(entry);
        if (resolved.object.kind == ObjectKind::Dataset) {
            const hdf5::Located located = hdf5::locate(source, resolved);
            if (!located.fields.empty())
                listing.entries.front() = describeField(*located.leaf.type, shapeOf(located));
            entry.name = listing.entries.front().name = located.source.path;
            entry.shape = shapeOf(located);
            walkFields(*located.leaf.type, entry, recursive, listing.entries);
        }
    }
    listing.total = listing.entries.size();
    return listing;
}

} // namespace h5prism::datasets
