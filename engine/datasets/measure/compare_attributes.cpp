#include "engine/datasets/measure/compare_attributes.hpp"

#include "engine/datasets/measure/compare_values.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/values/value_text.hpp"
#include "engine/hdf5/write/recorded_command.hpp"

namespace h5prism::datasets {
namespace {

std::string briefText(const hdf5::Values& values, const Job& job) {
    constexpr std::size_t kMostBytes = 80;
    return hdf5::ValueText(values.owner, kMostBytes, job).cell(values).text;
}

std::optional<Finding> differenceOf(const hdf5::Attribute& a, const hdf5::Attribute& b, Tolerance tolerance,
                                    const Job& job) {
    const std::string aShape = shapeOf(a.isNull, a.values.extents);
    const std::string bShape = shapeOf(b.isNull, b.values.extents);
    if (aShape != bShape) {
        const auto shown = [&](const std::string& shape, const hdf5::Values& values) {
            return "shape " + shape + (values.size() == 0 ? "" : ": " + briefText(values, job));
        };
        const std::string value = shown(aShape, a.values);
        const std::string reference = shown(bShape, b.values);
        return Finding{.detail = against(value, reference), .value = value, .reference = reference};
    }
    const UnequalValues unequal = findUnequal(a.values, b.values, tolerance, job);
    if (unequal.count == 0) return {};
    const std::string place =
        a.values.size() > 1 ? " at " + formatCoordinates(unravel(unequal.at, a.values.extents)) : "";
    const auto [value, reference] = contrast(a.values, b.values, unequal.at, job);
    return Finding{
        .detail = against(value, reference) + place, .value = value + place, .reference = reference + place};
}

std::vector<std::string> namesOfAttributes(const hdf5::Object& object) {
    return hdf5::hasAttributes(object) ? hdf5::attributeNames(object) : std::vector<std::string>();
}

} // namespace

bool compareAttributes(const std::string& path, const hdf5::Object& a, const hdf5::Object& b,
                       Tolerance tolerance, const Exclusions& exclusions, ComparisonReport& report,
                       const Job& job) {
    const std::vector<std::string> aNames = namesOfAttributes(a);
    const std::vector<std::string> bNames = namesOfAttributes(b);
    bool areSame = true;
    for (const auto& [name, sides] : alignByName(aNames, bNames, std::identity())) {
        job.throwIfStopped();
        // The recorded command is ignored, because the same result can be made in many ways.
        if (name == hdf5::kCommandAttribute) continue;
        if (exclusions.hasAttribute(path, name)) {
            areSame = false;
            continue;
        }
        const bool inData = sides.first != nullptr;
        std::optional<Finding> finding;
        if (inData && sides.second != nullptr) {
            const hdf5::Attribute aValue = hdf5::readAttribute(a, name);
            const hdf5::Attribute bValue = hdf5::readAttribute(b, name);
            finding = differenceOf(aValue, bValue, {}, job);
            areSame = areSame && !finding && *aValue.values.type == *bValue.values.type;
            if (finding) finding = differenceOf(aValue, bValue, tolerance, job);
        } else {
            const std::string text = briefText(hdf5::readAttribute(inData ? a : b, name).values, job);
            finding = {.detail = (inData ? "not in the reference; the data has "
                                         : "only in the reference, which has ") +
                                 text};
            (inData ? finding->value : finding->reference) = text;
            areSame = false;
        }
        if (!finding) continue;
        finding->path = path;
        finding->aspect = Finding::Aspect::Attribute;
        finding->attribute = name;
        finding->detail.insert(0, name + ": ");
        report.add(std::move(*finding));
    }
    return areSame;
}

} // namespace h5prism::datasets
