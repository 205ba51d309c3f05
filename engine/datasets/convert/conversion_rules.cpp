#include "engine/datasets/convert/convert.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>

namespace h5prism::datasets {

void ConversionRules::requirePart(const std::string& name, DType source, DType target) const {
    if (part || !isComplex(source) || isComplex(target)) return;
    throw Error(Status::ConversionFailed,
                fmt::format("{} is {}, so converting it to {} needs a choice of which part to keep", name,
                            dtypeName(source), dtypeName(target)),
                Remedy::ChoosePart);
}

void ConversionRules::requireAllowed(const LossReport& loss, const std::string& name, const Extents& extents,
                                     DType target) const {
    if (saturate || loss.clamped == 0) return;
    const bool one = loss.clamped == 1;
    throw Error(Status::ValueOutOfRange,
                fmt::format("{} {} of {} {} not fit {}, {}at {}", loss.clamped, one ? "value" : "values",
                            name, one ? "does" : "do", dtypeName(target), one ? "" : "the first ",
                            formatCoordinates(unravel(loss.firstClamped, extents))),
                Remedy::Saturate);
}

} // namespace h5prism::datasets
