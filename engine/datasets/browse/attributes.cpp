#include "engine/hdf5/objects/attributes.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/datasets/browse/dataset.hpp"
#include "engine/hdf5/values/value_text.hpp"
#include "engine/hdf5/values/values_tensor.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/file_watch.hpp"

#include <fmt/format.h>

namespace h5prism::datasets {
namespace {

hdf5::Object objectOf(const Source& source) {
    const hdf5::Resolved resolved = hdf5::resolve(source);
    // Locating refuses a field or a slice that is not there.
    return resolved.rest.empty() ? resolved.object : hdf5::locate(source, resolved).dataset;
}

/// The axes of an array type follow the attribute's own, as they do in a dataset.
hdf5::Values valuesOf(const hdf5::Object& object, const std::string& name) {
    // libhdf5 fails on an empty name as it does on damage.
    if (name.empty()) throw Error(Status::NoSuchName, "An attribute's name cannot be empty");
    hdf5::Values values =
        stream::FileWatch(object).during([&] { return hdf5::readAttribute(object, name).values; });
    for (; values.type->kind == TypeClass::Array; values.type = &values.type->children.front())
        values.extents.insert(values.extents.end(), values.type->extents.begin(), values.type->extents.end());
    values.strides = hdf5::packedStrides(values.extents, values.type->size);
    return values;
}

Error refusal(Status status, const hdf5::Values& values, const std::string& name, const std::string& cause) {
    return {status, fmt::format("The attribute '{}' of {} {}", name, values.owner.name(), cause)};
}

void requireOne(const hdf5::Values& values, const std::string& name) {
    if (values.size() == 1) return;
    throw refusal(Status::TensorMismatch, values, name, fmt::format("has {} values, not one", values.size()));
}

} // namespace

Attributes::Attributes(const Source& source) : object_(std::make_shared<hdf5::Object>(objectOf(source))) {}

std::vector<std::string> Attributes::names() const {
    return stream::FileWatch(*object_).during([&] { return hdf5::attributeNames(*object_); });
}

bool Attributes::has(const std::string& name) const {
    return !name.empty() &&
           stream::FileWatch(*object_).during([&] { return hdf5::hasAttribute(*object_, name); });
}

Extents Attributes::shape(const std::string& name) const { return valuesOf(*object_, name).extents; }

HostTensor Attributes::numbers(const std::string& name, DType dtype, Count count) const {
    const hdf5::Values values = valuesOf(*object_, name);
    if (!values.type->dtype) {
        throw refusal(Status::UnsupportedDatatype, values, name,
                      fmt::format("is {}, not a number", typeName(*values.type)));
    }
    if (count == Count::One) requireOne(values, name);
    if (isComplex(*values.type->dtype) && !isComplex(dtype)) {
        throw refusal(Status::ConversionFailed, values, name,
                      fmt::format("is complex, which {} is not", dtypeName(dtype)));
    }
    const HostTensor stored = hdf5::asTensor(values);
    HostTensor converted(dtype, stored.extents());
    const LossReport loss = ops::convertAndReport(converted.view(), stored.view());
    const auto refuseValue = [&](Status status, std::uint64_t index) {
        const std::byte* const value = stored.bytes().data() + index * byteSize(stored.dtype());
        return refusal(status, values, name,
                       fmt::format("holds {}, which does not fit {}", formatNumber(stored.dtype(), value),
                                   dtypeName(dtype)));
    };
    if (loss.clamped != 0) throw refuseValue(Status::ValueOutOfRange, loss.firstClamped);
    if (loss.changed != 0 && isInteger(dtype)) throw refuseValue(Status::ConversionFailed, loss.worst);
    return converted;
}

std::vector<std::string> Attributes::texts(const std::string& name, Count count) const {
    const hdf5::Values values = valuesOf(*object_, name);
    const TypeNode& type = *values.type;
    if (!type.isText() && type.kind != TypeClass::Enum)
        throw refusal(Status::UnsupportedDatatype, values, name,
                      fmt::format("is {}, not text", typeName(type)));
    // netCDF stores an empty string as an attribute without values.
    if (count == Count::One && type.isText() && values.size() == 0) return {""};
    if (count == Count::One) requireOne(values, name);
    const Job job;
    const hdf5::ValueText enumNames(values.owner, hdf5::ValueText::kWhole, job);
    std::vector<std::string> found;
    for (std::uint64_t index = 0; index < values.size(); ++index) {
        const std::byte* const value = values.at(index);
        found.push_back(type.isText() ? std::string(hdf5::stringAt(type, value))
                                      : enumNames.cell(type, value).text);
    }
    return found;
}

} // namespace h5prism::datasets
