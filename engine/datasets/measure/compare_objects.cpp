#include "engine/datasets/measure/compare_objects.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/measure/compare_arrays.hpp"
#include "engine/datasets/measure/compare_rows.hpp"
#include "engine/datasets/measure/compare_values.hpp"
#include "engine/datasets/measure/exact_reader.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/values/value_text.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

namespace h5prism::datasets {
namespace {

using Aspect = Finding::Aspect;
using hdf5::Located;

std::string below(const std::string& path, const std::string& name) {
    return path.empty() ? name : path + '/' + name;
}

/// The items of two lists by their names; null where a list lacks one.
template <class Item, class NameOf>
std::map<std::string, std::pair<const Item*, const Item*>>
alignByName(const std::vector<Item>& a, const std::vector<Item>& b, NameOf nameOf) {
    std::map<std::string, std::pair<const Item*, const Item*>> items;
    for (const Item& item : a) items[std::invoke(nameOf, item)].first = &item;
    for (const Item& item : b) items[std::invoke(nameOf, item)].second = &item;
    return items;
}

/// A group is opened by its address. By its name, libhdf5 would spell out its whole path at every level.
NamedObject openHard(const NamedObject& group, const hdf5::Child& link) {
    return group.child(link.name, link.kind == ObjectKind::Group
                                      ? hdf5::peekAt(group.object, link)
                                      : hdf5::openHardLink(group.object, link.name));
}

std::string shapeOf(bool isNull, const Extents& extents) {
    return formatShape(isNull ? std::nullopt : std::optional(extents));
}

std::string linkText(const hdf5::Link& link) {
    const std::string kind = std::string(linkKindName(link.kind)) + " link";
    return link.kind == LinkKind::Hard ? kind : kind + " to " + link.target();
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
    Comparer(Tolerance tolerance, const Job& job, bool typesCount)
        : tolerance_(tolerance), job_(job), typesCount_(typesCount) {
        // The device is chosen once for all datasets, because each is read only once and would get the same
        // one.
        result_.device = stream::chooseDevice({}, job);
    }

    void compareTrees(const NamedObject& a, const NamedObject& b) {
        expectedBytes_ = a.object.file->version().size + b.object.file->version().size;
        stream::FileWatch(a.object).add(stream::FileWatch(b.object)).during([&] {
            compareObjects("", a, b);
            while (!pending_.empty()) {
                job_.throwIfStopped();
                const Child child = std::move(pending_.front());
                pending_.pop_front();
                follow(child);
            }
        });
    }

    void compareValues(const std::string& path, const Located& a, const Located& b) {
        job_.throwIfStopped();
        const ColumnPair whole{path, {a.leaf.type}, {b.leaf.type}};
        if (!areAlike(whole, a, b)) return;
        if (a.leaf.type->dtype) return compareNumbers(path, a, b);
        std::vector<ColumnPair> columns;
        listColumns(whole, a, b, columns);
        for (Finding& finding : compareRows(a, b, columns, tolerance_, jobForOneDataset()))
            add(std::move(finding));
        result_.bytes += elementCount(selectedExtents(a.selection)) * (a.leaf.type->size + b.leaf.type->size);
    }

    Compared finish() {
        result_.report.objects = std::max<std::uint64_t>(visited_.size(), 1);
        if (unpacked_)
            result_.notes.emplace_back(
                "Packed values were compared by what they mean; raw compares what is stored.");
        return std::move(result_);
    }

private:
    /// A link that both of two groups have.
    struct Child {
        std::string path;
        std::string name;
        std::shared_ptr<const std::pair<NamedObject, NamedObject>> groups;
        std::optional<std::pair<hdf5::Child, hdf5::Child>> links{}; ///< If both are hard.
    };

    void add(Finding finding) { result_.report.add(std::move(finding)); }

    /// A job for one dataset, which reports its progress within the whole comparison.
    Job jobForOneDataset() {
        Job part = job_.quiet();
        if (job_.onProgress) {
            part.onProgress = [this](Progress progress) {
                job_.onProgress({result_.bytes + progress.done,
                                 std::max(expectedBytes_, result_.bytes + progress.total)});
            };
        }
        return part;
    }

    /// `what` names the thing that only one side has.
    void addLone(const std::string& path, bool inData, const std::string& what) {
        if (inData)
            add({.path = path, .aspect = Aspect::Extra, .detail = "not in the reference", .value = what});
        else
            add({.path = path,
                 .aspect = Aspect::Missing,
                 .detail = "only in the reference",
                 .reference = what});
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
            const auto [aMember, bMember] = members;
            if (aMember == nullptr || bMember == nullptr) {
                addLone(path, aMember != nullptr, typeName(aMember != nullptr ? *aMember : *bMember));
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
                                  openHard(bGroup, child.links->second));
        const hdf5::Link aLink = hdf5::findLink(aGroup.object, child.name).value();
        const hdf5::Link bLink = hdf5::findLink(bGroup.object, child.name).value();
        const bool sameLink = areSame(child.path, Aspect::Link, linkText(aLink), linkText(bLink));
        const auto a = openUnlessDangling(aGroup, child.name, aLink);
        const auto b = openUnlessDangling(bGroup, child.name, bLink);
        if (a && b) compareObjects(child.path, *a, *b);
        else if (sameLink && (a || b))
            add({.path = child.path,
                 .aspect = Aspect::Link,
                 .detail = a ? "it dangles in the reference" : "it dangles",
                 .value = linkText(aLink) + (a ? "" : ", dangling"),
                 .reference = linkText(bLink) + (b ? "" : ", dangling")});
    }

    void compareObjects(const std::string& path, const NamedObject& a, const NamedObject& b) {
        if (!visited_
                 .insert(
                     {a.object.file->version(), a.object.address, b.object.file->version(), b.object.address})
                 .second)
            return;
        const ObjectKind kind = a.object.kind;
        if (!areSame(path, Aspect::Kind, std::string(objectKindName(kind)),
                     std::string(objectKindName(b.object.kind))))
            return;
        compareAttributes(path, a.object, b.object);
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
        std::vector<Child> hard;
        for (const auto& [name, links] : alignByName(*aLinks, *bLinks, &hdf5::Child::name)) {
            const auto [aLink, bLink] = links;
            if (aLink == nullptr || bLink == nullptr) addLone(below(path, name), aLink != nullptr, "present");
            else if (aLink->link != LinkKind::Hard || bLink->link != LinkKind::Hard)
                pending_.push_back({below(path, name), name, groups});
            else hard.push_back({below(path, name), name, groups, std::pair(*aLink, *bLink)});
        }
        pending_.insert(pending_.begin(), hard.begin(), hard.end());
    }

    void compareTypes(const std::string& path, const TypeNode& a, const TypeNode& b) {
        areSame(path, Aspect::Type, meaningOf(a), meaningOf(b));
    }

    void compareAttributes(const std::string& path, const hdf5::Object& a, const hdf5::Object& b) {
        const std::vector<std::string> aNames = hdf5::attributeNames(a);
        const std::vector<std::string> bNames = hdf5::attributeNames(b);
        for (const auto& [name, sides] : alignByName(aNames, bNames, std::identity())) {
            const bool inData = sides.first != nullptr;
            job_.throwIfStopped();
            // The recorded command is ignored, because the same result can be made in many ways.
            if (name == hdf5::kCommandAttribute) continue;
            std::optional<Finding> finding;
            if (inData && sides.second != nullptr) {
                finding = attributeDifference(hdf5::readAttribute(a, name), hdf5::readAttribute(b, name));
            } else {
                finding = {.detail = inData ? "not in the reference" : "only in the reference"};
                (inData ? finding->value : finding->reference) = attributeText(inData ? a : b, name);
            }
            if (!finding) continue;
            finding->path = path;
            finding->aspect = Aspect::Attribute;
            finding->attribute = name;
            finding->detail.insert(0, name + ": ");
            add(std::move(*finding));
        }
    }

    [[nodiscard]] std::string attributeText(const hdf5::Object& owner, const std::string& name) const {
        constexpr std::size_t kMostBytes = 80;
        return hdf5::ValueText(owner, kMostBytes, job_).cell(hdf5::readAttribute(owner, name).values).text;
    }

    [[nodiscard]] std::optional<Finding> attributeDifference(const hdf5::Attribute& a,
                                                             const hdf5::Attribute& b) const {
        const std::string aShape = shapeOf(a.isNull, a.values.extents);
        const std::string bShape = shapeOf(b.isNull, b.values.extents);
        if (aShape != bShape) {
            return Finding{.detail = "shape " + against(aShape, bShape),
                           .value = "shape " + aShape,
                           .reference = "shape " + bShape};
        }
        const UnequalValues unequal = findUnequal(a.values, b.values, tolerance_, job_);
        if (unequal.count == 0) return {};
        const std::string place =
            a.values.size() > 1 ? " at " + formatCoordinates(unravel(unequal.at, a.values.extents)) : "";
        const auto [value, reference] = contrast(a.values, b.values, unequal.at, job_);
        return Finding{.detail = against(value, reference) + place,
                       .value = value + place,
                       .reference = reference + place};
    }

    void compareNumbers(const std::string& path, const Located& a, const Located& b) {
        const ArrayPair pair{stream::Array::open(a, a.source.raw).withExactIntegers(),
                             stream::Array::open(b, b.source.raw).withExactIntegers(), tolerance_};
        unpacked_ = unpacked_ || !pair.a.notes().empty() || !pair.b.notes().empty();
        for (const stream::Array* side : {&pair.a, &pair.b}) {
            if (!hasWideNumbers(*side) && result_.notes.empty())
                addRoundingNote(*side, side->name() + ": ", result_.notes);
        }
        Differences found;
        stream::Pass::run({.device = result_.device}, jobForOneDataset(),
                          [&](const stream::Pass& pass) { found = compareIn(pass, pair); });
        result_.bytes += pair.a.bytes() + pair.b.bytes();
        if (found.mismatches == 0) return;
        const Coordinates& at = *found.worst;
        add(valuesFinding(path, found.mismatches, found.count, at, found.worstError,
                          contrast(pair, at, job_)));
    }

    Tolerance tolerance_;
    const Job& job_;
    bool typesCount_;
    bool unpacked_ = false;
    std::uint64_t expectedBytes_ = 0;
    Compared result_;
    /// This takes the place of recursion, because groups may nest to any depth.
    std::deque<Child> pending_;
    /// Links may form cycles, and lead to one object in many ways.
    std::set<std::tuple<FileVersion, std::uint64_t, FileVersion, std::uint64_t>> visited_;
};

} // namespace

Finding contrastFinding(std::string path, Aspect aspect, std::string value, std::string reference) {
    return {.path = std::move(path),
            .aspect = aspect,
            .detail = against(value, reference),
            .value = std::move(value),
            .reference = std::move(reference)};
}

Compared compareObjects(const NamedObject& a, const NamedObject& b, Tolerance tolerance, const Job& job) {
    Comparer comparer(tolerance, job, true);
    comparer.compareTrees(a, b);
    return comparer.finish();
}

Compared compareDatasets(const Located& a, const Located& b, Tolerance tolerance, const Job& job) {
    Comparer comparer(tolerance, job, false);
    comparer.compareValues("", a, b);
    return comparer.finish();
}

} // namespace h5prism::datasets
