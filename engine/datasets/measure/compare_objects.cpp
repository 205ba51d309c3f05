#include "engine/datasets/measure/compare_objects.hpp"

#include "engine/core/error.hpp"
#include "engine/core/ranks.hpp"
#include "engine/datasets/measure/carried_results.hpp"
#include "engine/datasets/measure/compare_arrays.hpp"
#include "engine/datasets/measure/compare_attributes.hpp"
#include "engine/datasets/measure/compare_rows.hpp"
#include "engine/datasets/measure/compare_values.hpp"
#include "engine/datasets/measure/exact_reader.hpp"
#include "engine/datasets/measure/same_bytes.hpp"
#include "engine/datasets/measure/same_chunks.hpp"
#include "engine/datasets/task_batch.hpp"
#include "engine/hdf5/storage/space_used.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

namespace h5prism::datasets {
namespace {

using Aspect = Finding::Aspect;
using hdf5::Located;

std::string below(const std::string& path, const std::string& name) {
    return path.empty() ? name : path + '/' + name;
}

/// A group is opened by its address. By its name, libhdf5 would spell out its whole path at every level.
NamedObject openHard(const NamedObject& group, const hdf5::Child& link) {
    return group.child(link.name, link.kind == ObjectKind::Group
                                      ? hdf5::peekAt(group.object, link)
                                      : hdf5::openHardLink(group.object, link.name));
}

std::string linkText(const hdf5::Link& link) {
    const std::string kind = std::string(linkKindName(link.kind)) + " link";
    return link.kind == LinkKind::Hard ? kind : kind + " to " + link.target();
}

/// Whether two external links name the same path, either in one file or each in its own file. From two
/// folders, one file has two names.
bool leadToOnePlace(const hdf5::Object& aGroup, const hdf5::Link& a, const hdf5::Object& bGroup,
                    const hdf5::Link& b) {
    if (a.kind != LinkKind::External || b.kind != LinkKind::External || a.targetPath != b.targetPath)
        return false;
    const auto fileOf = [](const hdf5::Object& group, const hdf5::Link& link) {
        return hdf5::openBeside(*group.file, link.targetFile, hdf5::Prefix::OfLinks)->version();
    };
    try {
        if (a.targetFile == b.targetFile) return true;
        const FileVersion aFile = fileOf(aGroup, a);
        const FileVersion bFile = fileOf(bGroup, b);
        return aFile.isSameFile(bFile) ||
               (aFile.isSameFile(aGroup.file->version()) && bFile.isSameFile(bGroup.file->version()));
    } catch (const Error&) {
        return false;
    }
}

std::optional<NamedObject> openUnlessDangling(const NamedObject& group, const std::string& name,
                                              const hdf5::Link& link) {
    try {
        return group.child(name, hdf5::openPath(group.object, name));
    } catch (const Error& error) {
        const Status status = error.status();
        const bool leadsNowhere =
            status == Status::NoSuchName || status == Status::LimitExceeded || status == Status::NotSupported;
        if (link.kind == LinkKind::Hard || !leadsNowhere) throw;
        return std::nullopt;
    }
}

class Comparer {
public:
    Comparer(Tolerance tolerance, const Exclusions& exclusions, const Job& job, bool typesCount,
             std::uint64_t expectedBytes)
        : tolerance_(tolerance),
          exclusions_(exclusions),
          job_(job),
          typesCount_(typesCount),
          deviceForSmall_(stream::chooseDevice({}, job)),
          tasks_(job, expectedBytes) {
        result_.device = deviceForSmall_;
    }

    void compareTrees(const NamedObject& a, const NamedObject& b) {
        ranks::requireSameFiles(std::array{a.object.file->version(), b.object.file->version()},
                                a.object.file->path() + " or its reference");
        stream::FileWatch(a.object).add(stream::FileWatch(b.object)).during([&] {
            compareObjects("", a, b);
            while (!pending_.empty()) {
                job_.throwIfStopped();
                const Child child = std::move(pending_.front());
                pending_.pop_front();
                follow(child);
            }
            tasks_.finish();
        });
    }

    void compareValues(const std::string& path, const Located& a, const Located& b) {
        job_.throwIfStopped();
        const ColumnPair whole{path, {a.leaf.type}, {b.leaf.type}};
        if (!areAlike(whole, a, b)) return;
        if (a.leaf.type->dtype) return compareNumbers(path, a, b);
        std::vector<ColumnPair> columns;
        listColumns(whole, a, b, columns);
        // The size makes this task run alone on this thread, because it opens the sources of virtual
        // datasets.
        addTask(a, b, UINT64_MAX,
                [=, this](const Job& job) { return compareRows(a, b, columns, tolerance_, job); });
        result_.bytes += elementCount(selectedExtents(a.selection)) * (a.leaf.type->size + b.leaf.type->size);
    }

    Compared finish() {
        tasks_.finish();
        result_.report.objects = std::max<std::uint64_t>(visited_.size(), 1);
        if (unpacked_)
            result_.notes.emplace_back("Values were scaled and masked as their files declare before they "
                                       "were compared. A raw comparison uses the stored numbers.");
        return std::move(result_);
    }

private:
    /// A link that both of two groups have.
    struct Child {
        std::string path;
        std::string name;
        std::shared_ptr<const std::pair<NamedObject, NamedObject>> groups;
        std::optional<std::pair<hdf5::Child, hdf5::Child>> links{}; ///< If both are hard.
        Sameness sameness = Sameness::Unknown;
    };

    void add(Finding finding) { result_.report.add(std::move(finding)); }

    /// Values are compared in a task, whose findings are added in its turn.
    void addTask(const Located& a, const Located& b, std::uint64_t bytes,
                 const std::function<std::vector<Finding>(const Job&)>& find) {
        const auto found = std::make_shared<std::vector<Finding>>();
        const std::uint64_t stored = hdf5::storedBytesOf(a.dataset) + hdf5::storedBytesOf(b.dataset);
        tasks_.add({bytes, stored != 0 ? stored : elementCount(a.extents),
                    [=](const Job& job) { *found = find(job); },
                    [=](Letter& letter) { letter.carry(*found); },
                    [=, this] {
                        for (Finding& finding : *found) add(std::move(finding));
                    }});
    }

    /// Reports how a column's types and shapes differ. True if its values can be compared.
    bool areAlike(const ColumnPair& column, const Located& a, const Located& b) {
        const auto shapeIn = [](const Located& side, const hdf5::Leaf& leaf) {
            Extents extents = selectedExtents(side.selection);
            extents.insert(extents.end(), leaf.extents.begin(), leaf.extents.end());
            return shapeOf(side.space.isNull, extents);
        };
        const TypeNode& aType = *column.a.type;
        const TypeNode& bType = *column.b.type;
        const bool comparable = areComparable(aType, bType);
        if (!comparable || (typesCount_ && !aType.isStruct())) compareTypes(column.path, aType, bType);
        return areSame(column.path, Aspect::Shape, shapeIn(a, column.a), shapeIn(b, column.b)) && comparable;
    }

    /// Adds the innermost fields of a struct that can be compared, or else the column itself.
    void listColumns(const ColumnPair& column, const Located& a, const Located& b,
                     std::vector<ColumnPair>& columns) {
        if (!column.a.type->isStruct()) return columns.push_back(column);
        for (const auto& [name, members] :
             alignByName(column.a.type->children, column.b.type->children, &TypeNode::name)) {
            const std::string path = below(column.path, name);
            if (exclusions_.hasObject(path)) continue;
            const auto [aMember, bMember] = members;
            if (aMember == nullptr || bMember == nullptr) {
                add(loneFinding(path, aMember != nullptr,
                                typeName(aMember != nullptr ? *aMember : *bMember)));
                continue;
            }
            const ColumnPair field{path, column.a.entering(*aMember), column.b.entering(*bMember)};
            if (areAlike(field, a, b)) listColumns(field, a, b, columns);
        }
    }

    /// Reports two descriptions that differ.
    bool areSame(const std::string& path, Aspect aspect, const std::string& value,
                 const std::string& reference) {
        if (value != reference) add(contrastFinding(path, aspect, value, reference));
        return value == reference;
    }

    void follow(const Child& child) {
        const auto& [aGroup, bGroup] = *child.groups;
        if (child.links)
            return compareObjects(child.path, openHard(aGroup, child.links->first),
                                  openHard(bGroup, child.links->second), child.sameness);
        const hdf5::Link aLink = hdf5::findLink(aGroup.object, child.name).value();
        const hdf5::Link bLink = hdf5::findLink(bGroup.object, child.name).value();
        const auto a = openUnlessDangling(aGroup, child.name, aLink);
        const auto b = openUnlessDangling(bGroup, child.name, bLink);
        const bool sameLink = leadToOnePlace(aGroup.object, aLink, bGroup.object, bLink) ||
                              areSame(child.path, Aspect::Link, linkText(aLink), linkText(bLink));
        if (a && b) compareObjects(child.path, *a, *b);
        else if (sameLink && (a || b))
            add({.path = child.path,
                 .aspect = Aspect::Link,
                 .detail = a ? "it dangles in the reference" : "it dangles",
                 .value = linkText(aLink) + (a ? "" : ", dangling"),
                 .reference = linkText(bLink) + (b ? "" : ", dangling")});
    }

    void compareObjects(const std::string& path, const NamedObject& a, const NamedObject& b,
                        Sameness sameness = Sameness::Unknown) {
        if (!visited_
                 .insert(
                     {a.object.file->version(), a.object.address, b.object.file->version(), b.object.address})
                 .second)
            return;
        const ObjectKind kind = a.object.kind;
        if (!areSame(path, Aspect::Kind, std::string(objectKindName(kind)),
                     std::string(objectKindName(b.object.kind))))
            return;
        const bool sameAttributes =
            compareAttributes(path, a.object, b.object, tolerance_, exclusions_, result_.report, job_);
        if (sameAttributes && sameness != Sameness::Unknown) return;
        if (kind == ObjectKind::Dataset) {
            return compareValues(path, hdf5::locate(a.source, {a.object, ""}),
                                 hdf5::locate(b.source, {b.object, ""}));
        }
        if (kind == ObjectKind::Datatype)
            return compareTypes(path, hdf5::typeOf(a.object), hdf5::typeOf(b.object));
        queueChildren(path, a, b);
    }

    /// Soft and external links come last, so that an object is reported under its own name.
    void queueChildren(const std::string& path, const NamedObject& a, const NamedObject& b) {
        const auto aLinks = hdf5::listChildren(a.object, job_);
        const auto bLinks = hdf5::listChildren(b.object, job_);
        const auto groups = std::make_shared<const std::pair<NamedObject, NamedObject>>(a, b);
        std::vector<LinkPair> hard;
        for (const auto& [name, links] : alignByName(*aLinks, *bLinks, &hdf5::Child::name)) {
            const auto [aLink, bLink] = links;
            const std::string own = below(path, name);
            if (exclusions_.hasObject(own)) continue;
            if (aLink == nullptr || bLink == nullptr) add(loneFinding(own, aLink != nullptr, "present"));
            else if (aLink->link != LinkKind::Hard || bLink->link != LinkKind::Hard)
                pending_.push_back({own, name, groups});
            else hard.push_back(links);
        }
        const std::vector<Sameness> sameness = a.source.raw == b.source.raw
                                                   ? compareStoredBytes(a.object, b.object, hard, job_)
                                                   : std::vector<Sameness>(hard.size());
        for (std::size_t index = hard.size(); index-- > 0;) {
            const auto [aLink, bLink] = hard[index];
            if (sameness[index] == Sameness::Whole)
                visited_.emplace(a.object.file->version(), aLink->address, b.object.file->version(),
                                 bLink->address);
            else
                pending_.push_front({below(path, aLink->name), aLink->name, groups, std::pair(*aLink, *bLink),
                                     sameness[index]});
        }
    }

    void compareTypes(const std::string& path, const TypeNode& a, const TypeNode& b) {
        areSame(path, Aspect::Type, meaningOf(a), meaningOf(b));
    }

    void compareNumbers(const std::string& path, const Located& a, const Located& b) {
        const ArrayPair pair{stream::Array::open(a, a.source.raw).withExactIntegers(),
                             stream::Array::open(b, b.source.raw).withExactIntegers(), tolerance_};
        unpacked_ = unpacked_ || !pair.a.notes().empty() || !pair.b.notes().empty();
        for (const stream::Array* side : {&pair.a, &pair.b}) {
            if (!hasWideNumbers(*side) && result_.notes.empty())
                addRoundingNote(*side, side->name() + ": ", result_.notes);
        }
        const std::uint64_t bytes = pair.a.bytes() + pair.b.bytes();
        result_.bytes += bytes;
        // A large pair runs alone on this thread, and gets the device that suits it.
        const bool choosesDevice = !TaskBatch::isSmall(bytes) && ranks::place() == nullptr;
        const stream::Work work = choosesDevice ? workOf(pair) : stream::Work{.device = deviceForSmall_};
        // A GPU takes one pair at a time.
        addTask(a, b, deviceForSmall_.isGpu() ? UINT64_MAX : bytes,
                [this, path, a, b, pair, work](const Job& job) -> std::vector<Finding> {
                    // Under MPI the shortcut does not pay, because each rank would read all of the chunks.
                    if (ranks::count() == 1 && haveSameChunks(a, pair.a, b, pair.b, job)) return {};
                    Differences found;
                    const Device device = stream::Pass::run(
                        work, job, [&](const stream::Pass& pass) { found = compareIn(pass, pair); });
                    if (device.isGpu()) result_.device = device;
                    if (found.mismatches == 0) return {};
                    const Coordinates& at = *found.worst;
                    return {valuesFinding(path, found.mismatches, found.count, at, found.worstError,
                                          contrast(pair, at, job))};
                });
    }

    Tolerance tolerance_;
    const Exclusions& exclusions_;
    const Job& job_;
    bool typesCount_;
    bool unpacked_ = false;
    Device deviceForSmall_;
    Compared result_;
    TaskBatch tasks_;
    /// This takes the place of recursion, because groups may nest to any depth.
    std::deque<Child> pending_;
    /// Links may form cycles, and lead to one object in many ways.
    std::set<std::tuple<FileVersion, std::uint64_t, FileVersion, std::uint64_t>> visited_;
};

} // namespace

Finding loneFinding(std::string path, bool inData, const std::string& what) {
    Finding finding{std::move(path), inData ? Aspect::Extra : Aspect::Missing,
                    inData ? "not in the reference" : "only in the reference"};
    (inData ? finding.value : finding.reference) = what;
    return finding;
}

Finding contrastFinding(std::string path, Aspect aspect, std::string value, std::string reference) {
    return {.path = std::move(path),
            .aspect = aspect,
            .detail = against(value, reference),
            .value = std::move(value),
            .reference = std::move(reference)};
}

Compared compareObjects(const NamedObject& a, const NamedObject& b, Tolerance tolerance,
                        const Exclusions& exclusions, const Job& job) {
    Comparer comparer(tolerance, exclusions, job, true,
                      a.object.file->version().size + b.object.file->version().size);
    comparer.compareTrees(a, b);
    return comparer.finish();
}

Compared compareDatasets(const Located& a, const Located& b, Tolerance tolerance,
                         const Exclusions& exclusions, const Job& job) {
    ranks::requireSameFiles(std::array{a.dataset.file->version(), b.dataset.file->version()},
                            a.dataset.file->path() + " or its reference");
    Comparer comparer(tolerance, exclusions, job, false, 0);
    comparer.compareValues("", a, b);
    return comparer.finish();
}

} // namespace h5prism::datasets
