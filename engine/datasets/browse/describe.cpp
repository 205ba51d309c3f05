#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/records/tree_reports.hpp"
#include "engine/core/url.hpp"
#include "engine/datasets/browse/browse.hpp"
#include "engine/datasets/browse/graduation.hpp"
#include "engine/datasets/browse/value_reader.hpp"
#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/datasets/tables/table_source.hpp"
#include "engine/hdf5/conventions/conventions.hpp"
#include "engine/hdf5/filters/filter_ids.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/hdf5/remote/open_remote.hpp"
#include "engine/hdf5/values/value_text.hpp"
#include "engine/stream/unpacking.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::size_t kAttributeTextBytes = 1 << 20;
constexpr std::uint64_t kListedElements = 1024;
constexpr std::size_t kListedSources = 20;

AttributeInfo describeAttribute(const hdf5::Object& object, const std::string& name, const Job& job) {
    AttributeInfo info{name};
    try {
        const auto [values, isNull] = hdf5::readAttribute(object, name);
        info.type = typeName(*values.type);
        info.isText = values.type->isText();
        if (isNull) return info;
        info.shape = values.extents;
        const hdf5::ValueText text(object, kAttributeTextBytes, job);
        const bool isLone = values.size() == 1;
        info.value = isLone ? text.cell(*values.type, values.first) : text.cell(values);
        info.targets = text.targets(values, kListedElements);
        const std::uint64_t listed = isLone ? 0 : std::min(values.size(), kListedElements);
        const hdf5::ValueText elementText(object, kAttributeTextBytes / std::max<std::uint64_t>(listed, 1),
                                          job);
        for (std::uint64_t index = 0; index < listed; ++index) {
            info.elements.push_back(elementText.cell(*values.type, values.at(index)));
        }
    } catch (const Error& error) {
        job.throwIfStopped();
        info.problem = error.what();
    }
    return info;
}

void addDates(AxisInfo& axis, const Job& job) {
    if (axis.calendar.empty() || (!axis.scale && !axis.bins)) return;
    const auto dateAt = [&](const Source& source, const char* slice) -> std::string {
        try {
            const Graduation one = readGraduation({.scale = source.sliced(slice)}, job);
            return TimeUnits::parse(axis.units, axis.calendar)->format(one.origin() + one.values[0]);
        } catch (const Error&) {
            job.throwIfStopped();
            return {};
        }
    };
    axis.firstDate = dateAt(axis.scale ? *axis.scale : axis.bins->starts, "[:1]");
    axis.lastDate = dateAt(axis.scale ? *axis.scale : axis.bins->ends, "[-1:]");
}

std::string axisText(const AxisInfo& axis) {
    const bool needsUnits = !axis.units.empty() && !axis.label.ends_with('[' + axis.units + ']');
    std::string text = axis.label + (needsUnits ? " (" + axis.units + ")" : "");
    if (!axis.firstDate.empty()) text += ", " + axis.firstDate;
    if (!axis.lastDate.empty() && axis.lastDate != axis.firstDate) text += " to " + axis.lastDate;
    if (!axis.calendar.empty() && axis.calendar != "standard") text += ", " + axis.calendar + " calendar";
    if (axis.bins) text += (axis.bins->areEdges ? ", bin edges in " : ", bounds in ") + axis.bins->path;
    if (axis.errors) text += ", errors in " + axis.errors->path;
    return axis.positiveDown ? text + ", positive down" : text;
}

void describeDataset(ObjectInfo& info, const hdf5::Located& located, const Job& job) {
    const TypeNode& type = *located.leaf.type;
    info.source = located.source;
    if (!located.fields.empty()) info.kind = ObjectKind::Field;
    if (type.kind == TypeClass::Compound) info.childCount = type.children.size();
    const TypeNode* declared = located.type.get();
    for (const std::string& field : located.fields) declared = declared->innermost().field(field);
    info.type = *declared;
    info.fullExtents = located.extents;
    info.selection = located.selection;
    info.extents = selectedExtents(located.selection);
    info.isNull = located.space.isNull;
    info.dtype = type.dtype;
    info.storage = hdf5::describeStorage(located);
    info.meaning = hdf5::explainDataset(located, job);
    for (AxisInfo& axis : info.meaning.axes) addDates(axis, job);
    try {
        const hdf5::Packing packing = hdf5::declaredPacking(located);
        info.isEncoded = !packing.empty() || hdf5::matlabKind(located) != hdf5::MatlabKind::Plain ||
                         hdf5::hasAttribute(located.dataset, "MATLAB_empty") ||
                         hdf5::hasAttribute(located.dataset, "MATLAB_object_decode") || located.padding ||
                         (type.isText() && type.size == 1);
        if (located.source.raw) return;
        if (!packing.empty()) info.dtype = stream::Unpacking(*type.dtype, packing, {}).valueType();
        info.notes = packing.explained();
    } catch (const Error& error) {
        info.notes.emplace_back(error.what());
    }
}

class Facts {
public:
    explicit Facts(ObjectInfo& info) : info_(info) {}

    void add(std::string label, std::string value, FactKind kind = FactKind::Plain, std::size_t axis = 0) {
        if (!value.empty()) info_.facts.push_back({std::move(label), std::move(value), kind, axis});
    }

    void addType() {
        const std::string details = typeDetails(*info_.type);
        add("Type", typeName(*info_.type) + (details.empty() ? "" : " (" + details + ")"));
    }

    void addShape() {
        add("Shape", formatShape(info_.isNull ? std::nullopt : std::optional(info_.extents)),
            FactKind::Shape);
        const std::string slice = formatSlice(info_.selection, info_.fullExtents);
        if (!slice.empty()) add("Slice", slice + " of " + formatExtents(info_.fullExtents), FactKind::Slice);
        std::vector<std::string> limits;
        bool mayGrow = false;
        for (const std::optional<std::uint64_t>& limit : info_.storage->maxExtents) {
            mayGrow |= limits.size() < info_.fullExtents.size() && limit != info_.fullExtents[limits.size()];
            limits.push_back(limit ? std::to_string(*limit) : "unlimited");
        }
        if (mayGrow && info_.storage->layout != "contiguous" && info_.storage->layout != "compact") {
            add("Maximum", fmt::format("{}", fmt::join(limits, " x ")), FactKind::Maximum);
        }
    }

    void addStorage() {
        const StorageInfo& storage = *info_.storage;
        add("Layout", storage.layout);
        if (!storage.chunk.empty()) add("Chunks", formatExtents(storage.chunk), FactKind::Chunks);
        std::vector<std::string> filters;
        for (const FilterInfo& filter : storage.filters) {
            filters.push_back(filter.name);
            if (filter.id == hdf5::kDeflateFilter && filter.parameters.size() == 1)
                filters.back() += fmt::format(" {}", filter.parameters[0]);
            if (!filter.available) filters.back() += fmt::format(" (filter {}, not available)", filter.id);
        }
        const bool readable = std::ranges::all_of(storage.filters, &FilterInfo::available);
        add("Filters", fmt::format("{}", fmt::join(filters, ", ")),
            readable ? FactKind::Plain : FactKind::Problem);
        if (info_.type->isIndirect() && !info_.type->isReference())
            return; // libhdf5 counts only the pointers to variable-length data.
        add(info_.kind == ObjectKind::Field ? "Dataset size" : "Size",
            formatLargeBytes(storage.logicalBytes));
        if (storage.storedBytes != storage.logicalBytes && storage.sources.empty()) {
            add("Stored",
                storage.storedBytes == 0 ? "nothing written" : formatLargeBytes(storage.storedBytes));
        }
        if (storage.ratio) add("Ratio", fmt::format("{:.2f}", *storage.ratio));
        add("Fill value", storage.fillValue);
    }

    /// If there are too many sources to list, the missing ones come first.
    void addSources() {
        std::vector<DataSource> sources = info_.storage->sources;
        if (sources.size() > kListedSources) {
            const auto present = std::ranges::stable_partition(
                sources, [](const DataSource& source) { return !source.problem.empty(); });
            add("Sources", fmt::format("{}, of which {} are missing; {} are listed", sources.size(),
                                       sources.size() - present.size(), kListedSources));
            sources.resize(kListedSources);
        }
        for (const DataSource& source : sources) {
            const std::string name = source.path.empty() ? source.file : source.file + "::" + source.path;
            add(source.problem.empty() ? "Source" : "Missing source",
                name + (source.outside ? " (outside the file's folder)" : ""),
                source.problem.empty() ? FactKind::Plain : FactKind::Problem);
        }
    }

    void addMeaning() {
        const Meaning& meaning = info_.meaning;
        add("Name", meaning.label);
        add("Units", meaning.units);
        add("Calendar", meaning.calendar);
        for (std::size_t axis = 0; axis < meaning.axes.size(); ++axis)
            add(fmt::format("Axis {}", axis), axisText(meaning.axes[axis]), FactKind::Axis, axis);
        if (meaning.errors) add("Errors", meaning.errors->path);
        for (const AuxiliarySignal& signal : meaning.auxiliary) add("Auxiliary signal", signal.source.path);
        if (meaning.defaultPlot) add("Default plot", meaning.defaultPlot->path, FactKind::DefaultPlot);
        add("MATLAB class", meaning.matlabClass);
        for (const std::string& note : info_.notes) add("Note", note);
    }

private:
    ObjectInfo& info_;
};

void addFacts(ObjectInfo& info, const hdf5::Object& object) {
    Facts facts(info);
    facts.add("Kind", std::string(objectKindName(info.kind)));
    if (!info.version.isSameFile(hdf5::versionByName(info.source.file)))
        facts.add("Link to", withoutSecrets(object.name()));
    else if (!info.source.path.starts_with(object.path)) facts.add("Link to", object.path);
    if (info.kind == ObjectKind::Group) facts.add("Members", std::to_string(info.childCount));
    if (object.path == "/") {
        facts.add("File size", formatBytes(info.version.size));
        if (object.file->userBlock() != 0) facts.add("User block", formatBytes(object.file->userBlock()));
        if (object.file->isSwmr()) facts.add("Writer", "A SWMR writer has the file open, or was killed");
    }
    if (info.type) facts.addType();
    if (info.storage) {
        facts.addShape();
        facts.addStorage();
        facts.addSources();
    }
    facts.addMeaning();
}

/// Completes what describeTable gives.
ObjectInfo withFacts(ObjectInfo info, const Job& job) {
    for (AxisInfo& axis : info.meaning.axes) addDates(axis, job);
    Facts facts(info);
    facts.addType();
    facts.add("Shape", formatShape(info.extents), FactKind::Shape);
    facts.addMeaning();
    return info;
}

/// Describes a source that is only an array of numbers.
ObjectInfo describeArray(const Source& source, const Job& job) {
    const stream::Array array = stream::Array::open(source);
    const Labels labels = labelsOf(array, job);
    ObjectInfo info{
        .source = source,
        .location = source,
        .version = hdf5::versionByName(source.file),
        .kind = ObjectKind::Dataset,
        .type = hostType(array.valueType()),
        .fullExtents = array.extents(),
        .selection = selectAll(array.extents()),
        .extents = array.extents(),
        .dtype = array.valueType(),
        .isEncoded = source.raw || !array.origin().packing.notes.empty() || array.marksMissing(),
        .notes = array.notes(),
        .meaning = {.label = labels.longName, .units = labels.units, .calendar = labels.calendar}};
    info.meaning.axes.resize(info.extents.size());
    std::ranges::transform(labels.axes, info.meaning.axes.begin(), &AxisLabels::info);
    for (AxisInfo& axis : info.meaning.axes) addDates(axis, job);
    Facts facts(info);
    facts.add("Kind", source.isExpression() ? "expression" : "array");
    facts.addType();
    facts.add("Shape", formatShape(info.extents), FactKind::Shape);
    facts.add("Size", formatLargeBytes(static_cast<double>(elementCount(info.extents)) * info.type->size));
    facts.addMeaning();
    return info;
}

} // namespace

ObjectInfo describe(const Source& source, const Job& job) {
    if (std::optional<ObjectInfo> table = describeTable(source, job))
        return withFacts(std::move(*table), job);
    if (!isInHdf5(source)) return describeArray(source, job);
    const hdf5::Resolved resolved = hdf5::resolve(source);
    const hdf5::Object& object = resolved.object;
    ObjectInfo info{source, {object.file->path(), object.path}, object.file->version(), object.kind};
    if (object.kind == ObjectKind::Dataset) {
        const hdf5::Located located = hdf5::locate(source, resolved);
        describeDataset(info, located, job);
        if (located.padding) {
            info.notes.push_back(
                fmt::format("Only {} is stored; the rest of netCDF's unlimited dimension is filled in",
                            formatExtents(located.padding->stored)));
        }
    } else if (object.kind == ObjectKind::Group) {
        info.childCount = hdf5::countChildren(object);
        info.meaning = hdf5::explainGroup(source, object, job);
    } else {
        info.type = hdf5::typeOf(object);
    }
    std::vector<std::string> names = hdf5::attributeNames(object);
    std::ranges::sort(names, hdf5::naturallyBefore);
    for (const std::string& name : names) {
        job.throwIfStopped();
        info.attributes.push_back(describeAttribute(object, name, job));
    }
    addFacts(info, object);
    return info;
}

} // namespace h5prism::datasets
