#include "engine/datasets/convert/carried_attributes.hpp"

#include "engine/datasets/convert/label_results.hpp"
#include "engine/datasets/convert/missing_marks.hpp"
#include "engine/datasets/convert/scale_placement.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/packing/reading.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace h5prism::datasets {
namespace {

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

// Marks, limits and scalings with these names apply in any file, so a copy of stored values must keep them.
bool isMark(std::string_view name) {
    return isOneOf(name, {"_FillValue", "missing_value", "MissingValue", "FillValue", "CodeMissingValue"});
}
bool isLimit(std::string_view name) { return isOneOf(name, {"valid_range", "valid_min", "valid_max"}); }
bool isScaling(std::string_view name) { return isOneOf(name, {"scale_factor", "add_offset", "ScaleFactor"}); }

/// These attributes are not copied, because labelResults makes them anew.
bool tiesScales(const hdf5::Object& source, std::string_view name) {
    return isOneOf(name, {"DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST", "_Netcdf4Dimid",
                          "_Netcdf4Coordinates"}) ||
           (isOneOf(name, {"CLASS", "NAME"}) && hdf5::isScale(source));
}

class Carrier {
public:
    Carrier(const hdf5::Object& source, const Changes& changes, hdf5::Writer& writer, const std::string& name)
        : source_(source), changes_(changes), packing_(changes.packing), writer_(writer), name_(name) {
        const std::optional<hdf5::Object> old = findOld(writer, writer.sourceOf(name).path);
        inPlace_ = old && old->address == source.address && old->file->version() == source.file->version();
        const std::optional<hdf5::Packing> there = packingOfReplaced(writer, name);
        keepsSurroundings_ = inPlace_ || (there && isScaledFromOutside(*there));
    }

    /// Returns false if the attribute is left out.
    [[nodiscard]] bool carry(const std::string& attribute) const {
        // The NaN of a missing complex value stays NaN in each of its parts and in every type of floats.
        if (isMark(attribute) && isApplied(attribute) && !packing_.marksMissing())
            return !isInteger(changes_.dtype) && copyAttribute(writer_, name_, source_, attribute);
        if (!stillFits(attribute)) return false;
        // netCDF's tools ignore a mark or a limit that is not a value of the variable's type.
        const bool needsOwnType = changes_.retyped || (formatOf(writer_) == hdf5::FileFormat::Netcdf &&
                                                       isApplied(attribute) && !packing_.isUnsigned);
        if (!needsOwnType || !(isMark(attribute) || isLimit(attribute)))
            return copyAttribute(writer_, name_, source_, attribute);
        return setStored(attribute, storedValuesOf(attribute), isLimit(attribute));
    }

    /// Restates in CF's attributes a packing that came from the source's surroundings.
    void restatePacking(std::vector<std::string>& notes) const {
        if (changes_.unpacked || !keepsStoredValues() || isComplex(changes_.dtype)) return;
        restateMarks();
        if (keepsSurroundings_) return;
        if (!packing_.masks.empty())
            notes.emplace_back("The result holds stored values, without the detector's mask.");
        if (!packing_.channelScales.empty()) {
            notes.emplace_back(
                "The result holds stored values, without the scaling of each channel and the unit.");
        } else if (packing_.scales() && std::ranges::none_of(packing_.attributes, isScaling)) {
            const double scale = packing_.scale.value_or(1);
            const double offset = packing_.shift.value_or(0) * scale + packing_.offset.value_or(0);
            const auto number = TensorDescriptor::rowMajor(DType::Float64, {1});
            writer_.setAttribute(name_, "scale_factor", {number, &scale});
            if (offset != 0) writer_.setAttribute(name_, "add_offset", {number, &offset});
            notes.emplace_back("The source's scaling is stated in scale_factor and add_offset.");
        }
    }

private:
    [[nodiscard]] bool isApplied(const std::string& attribute) const {
        return std::ranges::count(packing_.attributes, attribute) != 0;
    }

    [[nodiscard]] bool keepsStoredValues() const {
        return !changes_.isFieldOrPart && changes_.dtype != DType::Bit &&
               changes_.part.value_or(ComplexPart::Real) == ComplexPart::Real;
    }

    [[nodiscard]] bool keepsUnit() const {
        if (changes_.part == ComplexPart::Phase || changes_.dtype == DType::Bit) return false;
        if (!packing_.unitHolds) {
            // The source's scaling could not be applied. The unit may stay only if the copy keeps that
            // scaling, so that its unit is not shown either.
            return !changes_.isFieldOrPart && !changes_.unpacked &&
                   (inPlace_ || std::ranges::any_of(hdf5::attributeNames(source_), isScaling));
        }
        return changes_.unpacked || !packing_.scales() ||
               (keepsStoredValues() && (keepsSurroundings_ || packing_.channelScales.empty()));
    }

    [[nodiscard]] bool stillFits(const std::string& name) const {
        const bool keepsPacking = !changes_.unpacked && keepsStoredValues();
        // One that did not apply to the source might to another type.
        if (isMark(name) || isLimit(name)) return keepsPacking && (isApplied(name) || !changes_.retyped);
        if (isScaling(name)) return keepsPacking;
        if (name == "_Unsigned") return keepsPacking && !changes_.retyped;
        if (isApplied(name))
            return keepsPacking && (inPlace_ || (keepsSurroundings_ && !packing_.channelScales.empty()));
        if (isOneOf(name, {"units", "unit", "Units", "UNITS"})) return keepsUnit();
        if (isOneOf(name, {"MATLAB_class", "MATLAB_int_decode"}))
            return !changes_.retyped && !changes_.isFieldOrPart;
        if (isOneOf(name, {"actual_range", "IMAGE_MINMAXRANGE"}))
            return !changes_.part && !changes_.values && !changes_.sliced;
        if (isOneOf(name, {"_ARRAY_DIMENSIONS", "interpretation", "INTERLACE_MODE"})) return !changes_.axes;
        // These name other datasets, which are neither sliced with this one nor always beside it.
        if (isOneOf(name, {"coordinates", "ancillary_variables", "cell_measures"})) return !changes_.sliced;
        if (name == "axes") return !changes_.axes && !changes_.sliced;
        if (isOneOf(name, {"bounds", "climatology"})) return inPlace_ && !changes_.sliced;
        return true;
    }

    /// The stored values that an attribute stands for. Its own type may be wider than theirs, or text.
    [[nodiscard]] std::vector<long double> storedValuesOf(const std::string& attribute) const {
        const DType stored = *hdf5::typeOf(source_).innermost().dtype;
        const hdf5::MaybeDeclared declared = hdf5::declaredAttribute(source_, attribute);
        std::vector<long double> values;
        for (const long double number : declared->numbers) {
            if (isInteger(stored)) {
                if (number == std::trunc(number)) values.push_back(withDeclaredSign(number, stored));
            } else if (const Element nearest(number, stored); nearest.fits) {
                values.push_back(numberAt(stored, nearest.bytes.data()));
            }
        }
        return values;
    }

    /// Under _Unsigned an attribute has the stored type, and so the other sign.
    [[nodiscard]] long double withDeclaredSign(long double number, DType stored) const {
        if (!packing_.isUnsigned) return number;
        const long double count = std::ldexp(1.0L, static_cast<int>(8 * byteSize(stored)));
        if (*packing_.isUnsigned) return number < 0 ? number + count : number;
        return number >= count / 2 ? number - count : number;
    }

    /// Rounds them as the data was, so that the two still match. A limit beyond the type becomes the type's
    /// own, and a mark beyond it is left out.
    bool setStored(const std::string& attribute, const std::vector<long double>& numbers,
                   bool areLimits) const {
        if (isComplex(changes_.dtype)) return false;
        std::vector<std::byte> bytes;
        for (const long double number : numbers) {
            const Element element(number, changes_.dtype);
            if (element.fits || areLimits)
                bytes.insert(bytes.end(), element.bytes.begin(), element.bytes.end());
        }
        if (bytes.empty()) return false;
        const Extents count{bytes.size() / byteSize(changes_.dtype)};
        writer_.setAttribute(name_, attribute,
                             {TensorDescriptor::rowMajor(changes_.dtype, count), bytes.data()});
        return true;
    }

    void restateMarks() const {
        const auto isOwn = [&](const std::string& rule) { return isApplied(rule); };
        if (std::ranges::all_of(packing_.missingRules, isOwn) || (inPlace_ && !changes_.retyped)) return;
        if (!isApplied("_FillValue") && !packing_.missing.empty()) {
            const long double last = packing_.missing.back();
            const bool goesWithoutSaying = formatOf(writer_) == hdf5::FileFormat::Netcdf &&
                                           last == hdf5::netcdfDefaultFill(changes_.dtype);
            if (!goesWithoutSaying) setStored("_FillValue", {packing_.missing.front()}, false);
            if (packing_.missing.size() > 1 && !goesWithoutSaying)
                setStored("missing_value", packing_.missing, false);
        }
        if (std::ranges::any_of(packing_.attributes, isLimit)) return;
        if (packing_.lowest) setStored("valid_min", {*packing_.lowest}, true);
        if (packing_.highest) setStored("valid_max", {*packing_.highest}, true);
    }

    const hdf5::Object& source_;
    const Changes& changes_;
    const hdf5::Packing& packing_;
    hdf5::Writer& writer_;
    const std::string& name_;
    /// The copy replaces the source.
    bool inPlace_ = false;
    /// What lies beside the copy will scale it as the source was scaled.
    bool keepsSurroundings_ = false;
};

} // namespace

void carryAttributes(const hdf5::Object& source, const Changes& changes, bool keepCommand,
                     hdf5::Writer& writer, const std::string& name, std::vector<std::string>& notes) {
    const Carrier carrier(source, changes, writer, name);
    std::vector<std::string> dropped;
    for (const std::string& attribute : hdf5::attributeNames(source)) {
        if (attribute == hdf5::kCommandAttribute) {
            if (keepCommand)
                writer.setAttribute(name, attribute, hdf5::withoutFolders(hdf5::textOf(source, attribute)));
        } else if (!tiesScales(source, attribute) && !(attribute == "_FillValue" && changes.mark) &&
                   !carrier.carry(attribute)) {
            dropped.push_back(attribute);
        }
    }
    carrier.restatePacking(notes);
    if (changes.mark) {
        const DType stored = changes.dtype == DType::Bit ? DType::UInt8 : changes.dtype;
        writer.setAttribute(name, "_FillValue", {TensorDescriptor::rowMajor(stored, {1}), &*changes.mark});
    }
    if (!dropped.empty())
        notes.push_back(fmt::format("Attributes that do not apply to the new values were left out: {}",
                                    fmt::join(dropped, ", ")));
}

} // namespace h5prism::datasets
