// HDF-EOS5, and the other spellings that satellite products use. They disagree on whether an offset is
// added or subtracted, and when, so only a factor without an offset is certain.

#include "engine/hdf5/packing/reading.hpp"

namespace h5prism::hdf5 {
namespace {

bool isOtherThan(const MaybeDeclared& declared, long double number) {
    return declared && declared->numbers != std::vector{number};
}

} // namespace

void readHdfEosPacking(PackingReading& reading) {
    const MaybeDeclared scale = reading.attribute("ScaleFactor");
    const bool marks = reading.markMissing(reading.attribute("MissingValue"));
    for (const char* const name : {"FillValue", "CodeMissingValue"})
        reading.markMissing(reading.attribute(name));
    // In other files, an attribute named Offset may be a position.
    const bool isEos =
        scale || marks || reading.has("_FillValue") || reading.dataset().path.starts_with("/HDFEOS/");
    const MaybeDeclared offset = isEos ? reading.attribute("Offset") : std::nullopt;
    if (isOtherThan(offset, 0))
        reading.refuseScaling(scale ? "ScaleFactor with Offset" : "Offset",
                              "HDF-EOS products apply these with different formulas");
    else reading.scaleBy(scale, std::nullopt, PackingReading::Formula::ScaleThenAdd);

    if (reading.packing().scales()) return;
    constexpr const char* kUnknown = "no convention that h5prism knows defines its formula";
    for (const char* const name : {"SCALE_FACTOR", "Scale_Factor", "Scale Factor", "scaleFactor", "Slope"}) {
        if (isOtherThan(reading.attribute(name), 1)) reading.refuseScaling(name, kUnknown);
    }
    for (const char* const name : {"ADD_OFFSET", "Add_Offset", "AddOffset", "Intercept"}) {
        if (isOtherThan(reading.attribute(name), 0)) reading.refuseScaling(name, kUnknown);
    }
}

} // namespace h5prism::hdf5
