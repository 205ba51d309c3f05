// NeXus: a field's scaling, and the masks and limits of the detector that measured it.

#include "engine/hdf5/conventions/nexus.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/packing/reading.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

using Limit = PackingReading::Limit;

std::string classOf(const Object& group) { return textOf(group, "NX_class"); }

std::vector<Object> groupsOfClass(const Object& parent, std::string_view nexusClass) {
    std::vector<Object> found;
    const std::shared_ptr<const Children> children = listChildren(parent);
    for (const Child& child : *children) {
        if (child.link == LinkKind::Hard && child.kind != ObjectKind::Group) continue;
        std::optional<Object> group = openChild(parent, child.name);
        if (group && group->kind == ObjectKind::Group && classOf(*group) == nexusClass)
            found.push_back(std::move(*group));
    }
    return found;
}

bool isSignal(const PackingReading& reading, const Place& place) {
    const std::string named = textOf(place.parent(), "signal");
    if (!named.empty()) return named == place.name;
    const MaybeDeclared flag = reading.attribute("signal");
    return flag ? flag->numbers == std::vector{1.0L} : place.name == "data";
}

/// False if the place declares no scaling.
bool readScaling(PackingReading& reading, const Place& place) {
    const Object& group = place.parent();
    const bool isInData = classOf(group) == "NXdata";
    MaybeDeclared scale = declaredField(group, place.name + "_scaling_factor");
    // Elsewhere a field such as x_offset is a distance, and an attribute `offset` a vector.
    const bool takesOffset = isInData || place.name == "data";
    MaybeDeclared offset = takesOffset ? declaredField(group, place.name + "_offset") : std::nullopt;
    if (!scale && !offset && isInData && isSignal(reading, place)) {
        scale = declaredField(group, "scaling_factor");
        offset = declaredField(group, "offset");
        if (offset && offset->numbers.size() != 1) offset.reset(); // It is an axis of that name.
    }
    if (!scale && !offset) {
        scale = reading.attribute("scaling_factor");
        if (scale && isInData) offset = reading.attribute("offset");
    }
    reading.scaleBy(scale, offset, PackingReading::Formula::AddThenScale);
    return scale || offset;
}

/// A mask is one frame, or one for each frame.
bool fitsFrames(const Located& mask, const Extents& frames) {
    const Extents& shape = mask.extents;
    return !shape.empty() && shape.size() <= frames.size() &&
           std::equal(shape.rbegin(), shape.rend(), frames.rbegin());
}

struct NamedMask {
    std::string name;
    std::optional<Located> located; ///< Empty if it does not open.
};

std::vector<NamedMask> masksOf(const Object& detector) {
    std::vector<NamedMask> masks;
    const std::shared_ptr<const Children> children = listChildren(detector);
    for (const Child& child : *children) {
        if (child.name != "pixel_mask" && !isNumbered(child.name, "pixel_mask_")) continue;
        const std::optional<Object> mask = openChild(detector, child.name);
        masks.push_back({child.name});
        if (mask && mask->kind == ObjectKind::Dataset) masks.back().located = locateObject(*mask);
    }
    // Older Eiger files keep their masks one group further down.
    const std::optional<Object> below =
        masks.empty() ? openChild(detector, "detectorSpecific") : std::nullopt;
    const bool isGroup =
        below && below->kind == ObjectKind::Group && below->path.size() > detector.path.size();
    return isGroup ? masksOf(*below) : masks;
}

bool isSameObject(const Object& a, const Object& b) {
    // A caller's own dataset has no address.
    return a.file->path() == b.file->path() && (a.address == b.address || a.path == b.path);
}

std::vector<Object> detectorsOf(const Object& entry) {
    std::vector<Object> detectors = groupsOfClass(entry, "NXdetector");
    for (const Object& instrument : groupsOfClass(entry, "NXinstrument")) {
        for (Object& detector : groupsOfClass(instrument, "NXdetector"))
            detectors.push_back(std::move(detector));
    }
    return detectors;
}

/// Whether the dataset, which no link ties to the detector, can hold its frames.
bool looksLikeFramesOf(const Object& detector, const Located& located) {
    if (const std::optional<Object> data = openChild(detector, "data");
        data && data->kind == ObjectKind::Dataset) {
        const Located own = locateObject(*data);
        return own.leaf.type->dtype == located.leaf.type->dtype && own.extents.size() >= 2 &&
               std::equal(own.extents.rbegin(), own.extents.rbegin() + 2, located.extents.rbegin());
    }
    const bool fitsAMask = std::ranges::any_of(masksOf(detector), [&](const NamedMask& mask) {
        return mask.located && fitsFrames(*mask.located, located.extents);
    });
    const bool holdsCounts = located.leaf.type->dtype && isInteger(*located.leaf.type->dtype);
    return fitsAMask || (holdsCounts && located.extents.size() >= 3);
}

/// Finds the detector that took the frames of a dataset in an NXdata group.
std::optional<Object> findDetector(PackingReading& reading, const Place& place) {
    const std::vector<Object>& groups = place.groups;
    const Located& located = reading.located();
    const bool mayBeFrames = isPartOfSeries(place.name) || isSignal(reading, place);
    if (groups.size() < 2 || (!mayBeFrames && located.extents.size() < 2)) return std::nullopt;
    const Object& owner = groups[groups.size() - 2];
    if (classOf(owner) == "NXdetector") return mayBeFrames ? std::optional(owner) : std::nullopt;

    std::vector<Object> detectors = detectorsOf(owner);
    if (detectors.empty() && groups.size() > 2 && classOf(owner) == "NXsubentry")
        detectors = detectorsOf(groups[groups.size() - 3]);
    for (const Object& detector : detectors) {
        const std::optional<Object> data = openChild(detector, "data");
        if (data && isSameObject(*data, reading.dataset())) return detector;
    }
    // Without a link, only the entry's main data can be taken for frames. Other groups hold derived values.
    if (detectors.empty() || !mayBeFrames || located.extents.size() < 2) return std::nullopt;
    if (!place.parent().path.ends_with("/data") && groupsOfClass(owner, "NXdata").size() != 1)
        return std::nullopt;
    std::erase_if(detectors, [&](const Object& detector) { return !looksLikeFramesOf(detector, located); });
    if (detectors.size() > 1)
        reading.refuse("pixel_mask", "the file does not say which detector measured this");
    return detectors.size() == 1 ? std::optional(detectors.front()) : std::nullopt;
}

std::optional<Object> findDetector(PackingReading& reading) {
    // This is far quicker than a search among an entry's hundreds of groups.
    for (const Place& place : reading.places()) {
        if ((place.name == "data" || isPartOfSeries(place.name)) && classOf(place.parent()) == "NXdetector")
            return place.parent();
    }
    for (const Place& place : reading.places()) {
        if (classOf(place.parent()) != "NXdata") continue;
        if (std::optional<Object> detector = findDetector(reading, place)) return detector;
    }
    return std::nullopt;
}

void readDetector(PackingReading& reading, const Object& detector) {
    for (auto& [name, mask] : masksOf(detector)) {
        const std::optional<DType> dtype = mask ? mask->leaf.type->dtype : std::nullopt;
        if (!mask) {
            reading.refuse(name, "it cannot be opened");
        } else if (!dtype || !isInteger(*dtype) || isComplex(*dtype)) {
            reading.refuse(name, "it does not hold integers");
        } else if (!fitsFrames(*mask, reading.located().extents)) {
            reading.refuse(name, "its shape, " + formatExtents(mask->extents) + ", is not that of a frame");
        } else {
            reading.mask(std::move(*mask), name);
        }
    }
    const MaybeDeclared saturation = declaredField(detector, "saturation_value");
    if (saturation && saturation->numbers.size() == 1 && saturation->numbers[0] <= 0)
        reading.refuse(saturation->name, "it is not above 0");
    else reading.limit(saturation, Limit::Highest);
    reading.limit(declaredField(detector, "underload_value"), Limit::Lowest);
}

} // namespace

void readNexusPacking(PackingReading& reading) {
    const auto isNexus = [](const Place& place) {
        return !place.name.empty() && !classOf(place.parent()).empty();
    };
    if (std::ranges::none_of(reading.places(), isNexus)) return;
    const bool isScaled = std::ranges::any_of(
        reading.places(), [&](const Place& place) { return isNexus(place) && readScaling(reading, place); });
    const std::optional<Object> detector = findDetector(reading);
    if (!detector) return;
    if (!isScaled) readScaling(reading, {{*detector}, "data"});
    readDetector(reading, *detector);
}

} // namespace h5prism::hdf5
