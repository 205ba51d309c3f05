// ODIM, the European format for weather radar: a value is `stored * gain + offset`, from the group `what`.

#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/packing/reading.hpp"

namespace h5prism::hdf5 {

void readOdimPacking(PackingReading& reading) {
    const auto& [groups, name] = reading.places().back();
    if (name != "data" || !textOf(groups.front(), "Conventions").starts_with("ODIM_H5")) return;

    // /dataset1/data1 takes from /dataset1 what it does not say itself. A quality field takes nothing.
    const bool inherits = groups.size() > 2 && isNumbered(nameOf(groups.back().path), "data");
    const std::optional<Object> own = openChild(groups.back(), "what");
    const std::optional<Object> above =
        inherits ? openChild(groups[groups.size() - 2], "what") : std::nullopt;
    const auto what = [&](const std::string& attribute) {
        MaybeDeclared declared = own ? declaredAttribute(*own, attribute) : std::nullopt;
        return declared || !above ? declared : declaredAttribute(*above, attribute);
    };
    reading.scaleBy(what("gain"), what("offset"), PackingReading::Formula::ScaleThenAdd);
    reading.markMissing(what("nodata"));
    reading.markMissing(what("undetect"));
}

} // namespace h5prism::hdf5
