#include "engine/datasets/convert/conversion_plan.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/measure/exact_number.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

using hdf5::FileFormat;

/// Whether `to` holds every value of the real type `from`, and both are integers or both floats.
bool widens(DType from, DType to) {
    if (from == to) return true;
    if (isComplex(to) || to == DType::Bit || isInteger(from) != isInteger(to)) return false;
    if (isInteger(from)) return byteSize(to) > byteSize(from) && (isUnsigned(from) || !isUnsigned(to));
    return byteSize(to) > byteSize(from) && byteSize(to) >= sizeof(float);
}

/// Whether the result would gain a missing value that the source lacks: netCDF takes its default fill value
/// for missing unless _FillValue names another.
bool gainsDefaultFill(const hdf5::Packing& packing, DType to, FileFormat format) {
    return format == FileFormat::Netcdf && isInteger(to) && !isComplex(to) && byteSize(to) > 1 &&
           packing.marksMissing() && std::ranges::count(packing.attributes, "_FillValue") == 0 &&
           !packing.excludes(*hdf5::netcdfDefaultFill(to));
}

/// Values that are only masked stay as they are stored, marks and all, where the new type holds them.
bool keepsStored(const hdf5::Located& source, const hdf5::Packing& packing, const ConvertOptions& options,
                 FileFormat format) {
    if (source.source.raw || packing.empty()) return true;
    const DType from = hdf5::withDeclaredSign(*source.leaf.type->dtype, packing);
    const DType to = options.to.value_or(from);
    if (packing.scales() || !packing.masks.empty() || options.part || !widens(from, to) ||
        isWiderThanFloat64(*source.leaf.type))
        return false;
    if (format == FileFormat::Matlab && !isInteger(to)) return false; // It knows only NaN.
    if (from == to && gainsDefaultFill(packing, to, format)) return false;
    // Elsewhere the default fill value would have to be named, although it seldom occurs.
    return !packing.onlyDefaultFill || (format == FileFormat::Netcdf && byteSize(to) > 1 &&
                                        hdf5::netcdfDefaultFill(to) == hdf5::netcdfDefaultFill(from));
}

void chooseMarks(ConversionPlan& plan) {
    const hdf5::Packing& packing = plan.packing;
    const DType target = plan.target;
    if (isComplex(target)) return;
    const bool hasOwnMark = !packing.missing.empty() && !packing.onlyDefaultFill;
    if (plan.unpacks && packing.marksMissing()) {
        plan.marks = {plan.array.missingMark(), usualMark(target), false, !isInteger(target)};
        plan.statesMark = !packing.onlyDefaultFill;
        if (!hasOwnMark || packing.scales() || plan.rules.part || !isInteger(target) || target == DType::Bit)
            return;
        if (const Element own(packing.missing.front(), target); own.isExact) plan.marks->target = own.bits();
    } else if (!plan.unpacks && hasOwnMark && plan.retypes() && !widens(plan.readAs, target)) {
        // The mark is rounded with the stored values, and none of them may become it.
        const Element rounded(packing.missing.front(), target);
        if (rounded.fits && target != DType::Bit && !plan.rules.part)
            plan.marks = {Element(packing.missing.front(), plan.readAs).bits(), rounded.bits()};
    } else if (!packing.marksMissing() && plan.format == FileFormat::Netcdf && isInteger(target) &&
               byteSize(target) > 1) {
        // netCDF takes its default fill value for missing, unless _FillValue names another.
        plan.marks = {std::nullopt, usualMark(target)};
    }
}

std::optional<hdf5::Packing> findMissingAfterwards(const ConversionPlan& plan) {
    const hdf5::Packing& before = plan.packing;
    const DType target = plan.target;
    // Bits and parts leave all the packing behind, and a note says so.
    if (plan.unpacks || !before.marksMissing() || target == DType::Bit ||
        plan.rules.part.value_or(ComplexPart::Real) != ComplexPart::Real)
        return std::nullopt;
    hdf5::Packing after;
    after.nanIsMissing = before.nanIsMissing;
    if (isComplex(target)) return after; // Complex numbers have no marks.

    // Unless the type changes, _Unsigned goes along, and netCDF's default fill value stays what it was.
    const bool gains =
        gainsDefaultFill(before, target, plan.format) && (plan.retypes() || !before.isUnsigned);
    const bool rounds = plan.retypes() && !widens(plan.readAs, target);
    // chooseMarks has a quicker check for a single mark without limits.
    const bool hasMoreRules = before.lowest || before.highest || before.missing.size() > 1;
    if (!(rounds && hasMoreRules) && !(gains && plan.isRaw() && before.masks.empty())) return std::nullopt;
    const auto rounded = [&](long double number) {
        return numberAt(target, Element(number, target).bytes.data());
    };
    for (const long double mark : before.missing) {
        if (Element(mark, target).fits) after.missing.push_back(rounded(mark));
    }
    if (gains) after.missing.push_back(*hdf5::netcdfDefaultFill(target));
    if (before.lowest) after.lowest = rounded(*before.lowest);
    if (before.highest) after.highest = rounded(*before.highest);
    return after;
}

/// What the stored element becomes; empty if it does not fit.
std::vector<std::byte> convertFill(const ConversionPlan& plan, std::vector<std::byte> fill) {
    const DType dtype = plan.readAs;
    if (plan.unpacks) {
        const DType stored = hdf5::withDeclaredSign(*plan.source->leaf.type->dtype, plan.packing);
        if (plan.marks && plan.packing.excludes(numberAt(stored, fill.data())))
            return bytesOfMark(plan.marks->target, plan.target);
        if (!plan.packing.channelScales.empty()) return {};
        if (plan.array.unpacking().converts()) {
            std::vector<std::byte> unpacked(byteSize(dtype));
            plan.array.unpacking().convert(fill.data(), 1, nullptr, unpacked.data());
            fill = std::move(unpacked);
        }
    }
    const bool toBits = plan.target == DType::Bit;
    std::vector<std::byte> result(byteSize(plan.target));
    const LossReport loss = ops::convertAndReport(
        {TensorDescriptor::rowMajor(toBits ? DType::UInt8 : plan.target, {}), result.data()},
        {TensorDescriptor::rowMajor(dtype, {}), fill.data()},
        {.part = plan.rules.part, .bitsAsBytes = toBits});
    return loss.clamped == 0 || plan.rules.saturate ? result : std::vector<std::byte>{};
}

std::vector<std::byte> chooseFill(const ConversionPlan& plan, bool sparse) {
    const bool isNetcdf = plan.format == FileFormat::Netcdf;
    // To netCDF the fill value and the mark are one thing.
    if (isNetcdf && plan.marks && plan.statesMark) return bytesOfMark(plan.marks->target, plan.target);
    if (isNetcdf && !plan.unpacks && !plan.packing.missing.empty() && !isComplex(plan.target)) {
        if (const Element mark(plan.packing.missing.front(), plan.target); mark.fits) return mark.bytes;
    }
    // A byte variable has netCDF's default fill value only while it names no fill value of its own.
    if (isNetcdf && byteSize(plan.target) == 1 && !plan.marks) return {};
    std::vector<std::byte> fill = hdf5::chosenFillOf(*plan.source);
    if (fill.empty() && sparse) fill.resize(byteSize(*plan.source->leaf.type->dtype));
    return fill.empty() ? fill : convertFill(plan, std::move(fill));
}

/// Adds what follows from the plan's array and types.
ConversionPlan completed(ConversionPlan plan, const ConvertOptions& options, FileFormat format) {
    const stream::Array& array = plan.array;
    options.check();
    plan.rules = {options.saturate, options.part};
    plan.order = options.order(array.extents().size());
    plan.format = format;
    plan.rules.requirePart(array.name(), array.dtype(), plan.target);
    array.origin().requireReadable(array.selection());
    chooseMarks(plan);
    plan.missingAfterwards = findMissingAfterwards(plan);
    return plan;
}

} // namespace

bool hasUnwrittenStorage(const stream::Array& array) {
    const hdf5::Storage& storage = array.stored()->storage;
    if (storage.chunk().empty())
        return storage.kind() == hdf5::Storage::Kind::Contiguous && !storage.offset();
    return storage.index() != nullptr &&
           storage.index()->size() < Tiling(storage.extents(), storage.chunk()).size();
}

ConversionPlan ConversionPlan::of(const hdf5::Located& source, const ConvertOptions& options,
                                  FileFormat format) {
    const DType stored = hdf5::numberType(source);
    const hdf5::Packing packing = hdf5::declaredPacking(source);
    const bool unpacks = !keepsStored(source, packing, options, format);
    stream::Array array = stream::Array::open(source, !unpacks);
    if (unpacks && !(options.to && isComplex(*options.to))) array = array.withExactIntegers();

    ConversionPlan plan{source, packing, unpacks, array, array.dtype()};
    const DType signedType = hdf5::withDeclaredSign(stored, packing);
    plan.target = options.targetType(unpacks ? array.valueType() : source.source.raw ? stored : signedType);
    if (format == FileFormat::Matlab && !options.to && source.leaf.type->isBoolean())
        plan.target = DType::Bit;
    if (!unpacks && plan.retypes()) plan.readAs = signedType;
    return completed(std::move(plan), options, format);
}

ConversionPlan ConversionPlan::of(const stream::Array& array, const ConvertOptions& options,
                                  FileFormat format) {
    if (const stream::StoredArray* const stored = array.stored();
        stored != nullptr && !array.unpacking().form().part) {
        hdf5::Located source = stored->locate(array.selection());
        source.source.raw = stored->raw;
        return of(source, options, format);
    }
    const bool toComplex = options.to && isComplex(*options.to);
    const stream::Array values =
        toComplex ? stream::withNeutral(array, stream::MissingAs::Nan) : array.withExactIntegers();
    // The array's mark stands where a file's _FillValue would.
    hdf5::Packing packing{.notes = array.origin().packing.notes};
    if (const MissingMark mark = values.missingMark()) {
        packing.missingRules = {"_FillValue"};
        if (isInteger(values.dtype()))
            packing.missing = {numberAt(values.dtype(), bytesOfMark(*mark, values.dtype()).data())};
    }
    return completed(
        {std::nullopt, packing, true, values, values.dtype(), options.targetType(values.valueType())},
        options, format);
}

bool ConversionPlan::mayLose() const {
    return rules.part || takesWideBits() || (unpacks && packing.scales()) || !widens(readAs, target);
}

bool ConversionPlan::takesWideBits() const {
    return source && isWiderThanFloat64(*source->leaf.type) && !(unpacks && packing.scales());
}

hdf5::DatasetLayout ConversionPlan::layout(const ConvertOptions& options) const {
    hdf5::DatasetLayout layout =
        source ? hdf5::layoutLike(*source, target) : hdf5::DatasetLayout{target, array.extents()};
    layout = layout.permuted(order);
    if (!chunk.empty()) layout.chunk = chunk;
    if (!options.chunks.empty()) layout.chunk = options.chunks;
    layout.compression = options.chosenCompression().value_or(layout.compression);
    layout.level = static_cast<unsigned>(options.level.value_or(0));
    if (options.complexStyle) layout.complex = hdf5::ComplexSpelling::of(*options.complexStyle);
    if (format == FileFormat::Matlab &&
        options.complexStyle.value_or(ComplexStyle::Matlab) != ComplexStyle::Matlab)
        throw Error(Status::NotSupported,
                    "MATLAB reads complex numbers only if their fields are named real and imag");
    if (!source) return layout;
    layout.sparse = hasUnwrittenStorage(array);
    layout.fill = chooseFill(*this, layout.sparse);
    return layout;
}

} // namespace h5prism::datasets
