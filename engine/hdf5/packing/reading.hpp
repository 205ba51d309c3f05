#pragma once

// What the readers of the conventions share.

#include "engine/hdf5/packing/packing.hpp"

namespace h5prism::hdf5 {

/// Numbers that a file gives under a name, as an attribute or as a small dataset.
struct Declared {
    std::string name;
    /// Empty if it holds no numbers. Text that spells numbers counts.
    std::vector<long double> numbers;
    /// Empty for text.
    std::optional<DType> dtype;
    bool isOwnAttribute = false;
};
using MaybeDeclared = std::optional<Declared>;

/// Where a dataset lies: the root, then up to three groups that lead to it, and its name in the last.
struct Place {
    std::vector<Object> groups;
    std::string name;

    [[nodiscard]] const Object& parent() const { return groups.back(); }
};

/// Collects one dataset's Packing. Whatever cannot be applied becomes a note.
class PackingReading {
public:
    explicit PackingReading(const Located& located);

    [[nodiscard]] const Located& located() const { return located_; }
    [[nodiscard]] const Object& dataset() const { return located_.dataset; }
    /// The stored type. Empty if nothing can be applied: for a struct, a field or complex numbers.
    [[nodiscard]] std::optional<DType> dtype() const { return dtype_; }
    /// Where the source names the dataset, and then, if links lead elsewhere, where it really is. The first
    /// place that declares something counts.
    [[nodiscard]] const std::vector<Place>& places() const { return places_; }

    /// One of the dataset's own attributes.
    [[nodiscard]] MaybeDeclared attribute(const std::string& name) const;
    [[nodiscard]] bool has(const std::string& attribute) const;

    enum class Formula : bool { ScaleThenAdd, AddThenScale };
    void scaleBy(const MaybeDeclared& scale, const MaybeDeclared& offset, Formula formula);
    void scaleChannelsBy(const Declared& scales);
    void readWithSign(bool isUnsigned);
    /// Marks these values as missing. Returns false if the stored type can hold none of them.
    bool markMissing(const MaybeDeclared& values);
    void markDefaultFill(long double value);
    enum class Limit : bool { Lowest, Highest };
    void limit(const MaybeDeclared& declared, Limit which);
    /// Marks the values outside the range as missing. Returns false if there is no range, or it cannot be
    /// applied.
    bool limitTo(const MaybeDeclared& range);
    void mask(Located mask, const std::string& name);

    /// Notes a declared scaling that is not applied, which withholds the unit.
    void refuseScaling(const std::string& name, const std::string& reason);
    void refuse(const std::string& name, const std::string& reason);

    [[nodiscard]] Packing& packing() { return packing_; }
    [[nodiscard]] Packing finish() &&;

private:
    [[nodiscard]] std::optional<long double> asStored(long double number) const;
    [[nodiscard]] std::string whyNothingApplies() const;
    void setLimit(const Declared& declared, Limit which, long double stored);
    void applied(const Declared& declared);
    void addMissingRule(const std::string& name);

    const Located& located_;
    std::optional<DType> dtype_;
    bool hasAttributes_;
    std::vector<Place> places_;
    Packing packing_;
};

[[nodiscard]] MaybeDeclared declaredAttribute(const Object& object, const std::string& name);
/// The numbers of a dataset in `group`. Of a long one, only the first are read.
[[nodiscard]] MaybeDeclared declaredField(const Object& group, const std::string& name);
/// Empty if there is no such link, or if it leads nowhere.
[[nodiscard]] std::optional<Object> openChild(const Object& group, const std::string& name);
[[nodiscard]] Located locateObject(const Object& dataset);
/// Whether `name` is `stem` followed by digits.
[[nodiscard]] bool isNumbered(std::string_view name, std::string_view stem);

void readNetcdfPacking(PackingReading& reading);
void readNexusPacking(PackingReading& reading);
void readNwbPacking(PackingReading& reading);
void readOdimPacking(PackingReading& reading);
void readHdfEosPacking(PackingReading& reading);

} // namespace h5prism::hdf5
