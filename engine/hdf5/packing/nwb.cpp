// Neurodata Without Borders: a series' data is `stored * conversion * channel_conversion + offset`.

#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/packing/reading.hpp"

#include <algorithm>

namespace h5prism::hdf5 {

void readNwbPacking(PackingReading& reading) {
    const std::vector<Place>& places = reading.places();
    const auto series = std::ranges::find_if(places, [](const Place& place) {
        return place.name == "data" && (hasAttribute(place.parent(), "neurodata_type") ||
                                        hasAttribute(place.groups.front(), "nwb_version"));
    });
    // A dataset that was copied out of its series still has the pair of attributes.
    if (series == places.end() && !(reading.has("conversion") && reading.has("unit"))) return;
    reading.scaleBy(reading.attribute("conversion"), reading.attribute("offset"),
                    PackingReading::Formula::ScaleThenAdd);
    for (const Place& place : places) {
        const MaybeDeclared channels =
            place.name == "data" ? declaredField(place.parent(), "channel_conversion") : std::nullopt;
        if (!channels) continue;
        reading.scaleChannelsBy(*channels);
        break;
    }
    if (reading.packing().scales()) reading.packing().allowsFloat32 = false;
}

} // namespace h5prism::hdf5
