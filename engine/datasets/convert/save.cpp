#include "engine/datasets/convert/save.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/convert/carried_attributes.hpp"
#include "engine/datasets/convert/conversion.hpp"
#include "engine/datasets/convert/label_results.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/stream/file_watch.hpp"

#include <set>

namespace h5prism::datasets {
namespace {

/// Whether the source is saved by converting it. Other whole datasets are copied as they are stored, because
/// converting would refuse them or, as with an enum, keep only their numbers.
bool goesByConversion(const hdf5::Located& source) {
    const TypeNode& type = *source.type;
    const bool isPlain = type.dtype && type.exact && type.kind != TypeClass::Enum && !source.space.isNull;
    return isPlain || !source.fields.empty() || source.selection != selectAll(source.extents);
}

/// The datasets of a group, but for the scales and bounds that are saved with those they belong to.
std::vector<std::string> membersOf(const hdf5::Object& group, const Job& job) {
    const auto children = hdf5::listChildren(group, job);
    std::set<std::string> companions;
    for (const hdf5::Child& child : *children) {
        if (child.kind != ObjectKind::Dataset) continue;
        const hdf5::Object dataset = hdf5::openHardLink(group, child.name);
        if (hdf5::isScale(dataset))
            companions.insert(hdf5::joinPath(group.path, hdf5::textOf(dataset, "bounds")));
        for (const std::vector<std::string>& scales : hdf5::scalesOf(dataset, job))
            companions.insert(scales.begin(), scales.end());
    }
    std::vector<std::string> names;
    for (const hdf5::Child& child : *children) {
        if (!companions.contains(hdf5::joinPath(group.path, child.name))) names.push_back(child.name);
    }
    return names;
}

} // namespace

Saved save(const Source& source, const Destination& destination, const Job& job) {
    if (!isInHdf5(source)) {
        Converted converted = convert(source, {}, destination, job);
        return {.bytes = converted.sourceBytes, .notes = std::move(converted.notes)};
    }
    Source stored = source;
    stored.raw = true;
    const hdf5::Resolved resolved = hdf5::resolve(stored);
    hdf5::WritePlan plan;
    if (resolved.object.kind == ObjectKind::Group) plan.names = membersOf(resolved.object, job);
    if (plan.names.empty())
        throw Error(Status::WrongObjectKind,
                    source.text() + " is an empty group, so there is nothing to save");

    std::vector<hdf5::Located> members;
    std::vector<LabelledResult> results;
    for (const std::string& name : plan.names) {
        Source member = stored;
        if (!name.empty()) member.path = hdf5::joinPath(source.path, name);
        const hdf5::Located& located = members.emplace_back(hdf5::locate(member));
        const std::optional<DType> dtype = located.leaf.type->dtype;
        if (dtype)
            plan.bytes = checkedProduct(plan.bytes + hdf5::layoutLike(located, *dtype).certainBytes(), 1);
        results.push_back({name, selectedExtents(located.selection), {labelsOf(located, job).axes}});
        if (!goesByConversion(located) && results.back().extents != located.space.extents) results.pop_back();
    }

    hdf5::Writer writer(destination, plan, job);
    Saved saved{.notes = labelResults(writer, results, job)};
    for (std::size_t index = 0; index < members.size(); ++index) {
        const std::string& name = plan.names[index];
        if (goesByConversion(members[index])) {
            const Converted converted = convertInto(
                writer, name, ConversionPlan::of(members[index], {}, formatOf(writer)), {}, job, true);
            saved.bytes += converted.sourceBytes;
            saved.notes.insert(saved.notes.end(), converted.notes.begin(), converted.notes.end());
        } else {
            const hdf5::Object& dataset = members[index].dataset;
            stream::FileWatch(dataset).during([&] {
                copyDataset(writer, name, dataset);
                carryAttributes(dataset, {}, true, writer, name, saved.notes);
            });
        }
    }
    writer.commit();
    return saved;
}

} // namespace h5prism::datasets
