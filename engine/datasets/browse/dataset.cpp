#include "engine/datasets/browse/dataset.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/hdf5/values/stored_number.hpp"
#include "engine/hdf5/values/value_text.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/file_watch.hpp"

#include <fmt/format.h>

namespace h5prism::datasets {
namespace {

std::string fieldName(const hdf5::Located& element, std::string_view path) {
    return fmt::format("The field '{}' of {}", path, element.name());
}

/// Reads the element, and narrows it to one value.
hdf5::Values readField(const hdf5::Located& element, std::string_view path) {
    hdf5::Values value = stream::FileWatch(element, element.selection).during([&] {
        return hdf5::readValues(element, element.selection);
    });
    std::string_view rest = path;
    do {
        if (const TypeNode* const field = value.type->leadingField(rest)) {
            value.type = field;
            value.first += field->offset;
            rest.remove_prefix(field->name.size());
        } else if (value.type->isList() && rest.starts_with('[') &&
                   rest.find(']') != std::string_view::npos) {
            const hdf5::Values items = hdf5::itemsOf(*value.type, value.first);
            const Selection index = parseSlice(rest.substr(1, rest.find(']') - 1), items.extents);
            if (!selectedExtents(index).empty())
                throw Error(Status::FieldNotScalar, fieldName(element, path) + " is several values");
            value.type = items.type;
            value.first = items.first;
            for (std::size_t axis = 0; axis < index.size(); ++axis)
                value.first += index[axis].start * items.strides[axis];
            rest.remove_prefix(rest.find(']') + 1);
        } else {
            throw Error(Status::NoSuchField, fmt::format("{} has no field '{}'", element.name(), path));
        }
        if (rest.starts_with('/')) rest.remove_prefix(1);
    } while (!rest.empty());
    return value;
}

} // namespace

StoredNumber StructElement::stored(std::string_view field) const {
    const hdf5::Values value = readField(*element_, field);
    const TypeNode& type = *value.type;
    if (!type.dtype) {
        const bool isScalar = type.children.empty();
        throw Error(isScalar ? Status::UnsupportedDatatype : Status::FieldNotScalar,
                    fmt::format("{} is {}, not {}", fieldName(*element_, field), typeName(type),
                                isScalar ? "a number" : "a scalar"));
    }
    StoredNumber number{*type.dtype};
    hdf5::decodeNumber(type, value.first, number.bytes.data());
    return number;
}

StoredNumber StructElement::converted(std::string_view field, DType dtype) const {
    const StoredNumber from = stored(field);
    if (isComplex(from.dtype) && !isComplex(dtype)) {
        throw Error(Status::ConversionFailed, fmt::format("{} is complex, which {} is not",
                                                          fieldName(*element_, field), dtypeName(dtype)));
    }
    StoredNumber to{dtype};
    const LossReport loss =
        ops::convertAndReport({TensorDescriptor::rowMajor(dtype, {}), to.bytes.data()},
                              {TensorDescriptor::rowMajor(from.dtype, {}), from.bytes.data()});
    if (loss.clamped != 0) {
        throw Error(Status::ValueOutOfRange,
                    fmt::format("{} is {}, which does not fit {}", fieldName(*element_, field),
                                formatNumber(from.dtype, from.bytes.data()), dtypeName(dtype)));
    }
    return to;
}

std::string StructElement::text(std::string_view field) const {
    const hdf5::Values value = readField(*element_, field);
    return hdf5::ValueText(value.owner, hdf5::ValueText::kWhole, {}).cell(*value.type, value.first).text;
}

Dataset::Dataset(const Source& source) : located_(hdf5::locate(source)) {}

Dataset Dataset::fromId(std::int64_t dataset) { return Dataset(hdf5::locate(dataset)); }

const TypeNode& Dataset::type() const { return *located_->leaf.type; }

std::optional<Extents> Dataset::shape() const {
    return located_->space.isNull ? std::nullopt : std::optional(selectedExtents(located_->selection));
}

Attributes Dataset::attributes() const {
    return Attributes(std::make_shared<const hdf5::Object>(located_->dataset));
}

StructElement Dataset::element(const Coordinates& at) const {
    if (type().kind != TypeClass::Compound) {
        throw Error(Status::NotCompound,
                    fmt::format("{} is {}, not a compound", located_->name(), typeName(type())));
    }
    const auto element = std::make_shared<hdf5::Located>(located_);
    element->selection = located_->selectElement(at);
    return StructElement(element);
}

StructElement Dataset::element() const {
    const Extents extents = selectedExtents(located_->selection);
    if (type().kind == TypeClass::Compound && elementCount(extents) != 1) {
        throw Error(Status::BadCoordinates,
                    fmt::format("{} has {} elements, so one must be named by its coordinates",
                                located_->name(), elementCount(extents)));
    }
    return element(Coordinates(extents.size()));
}

} // namespace h5prism::datasets
