#include "engine/hdf5/packing/reading.hpp"

#include "engine/hdf5/objects/attributes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace h5prism::hdf5 {
namespace {

void addOnce(std::vector<std::string>& texts, const std::string& text) {
    if (std::ranges::count(texts, text) == 0) texts.push_back(text);
}

bool isOneNumber(const Declared& declared) {
    return declared.numbers.size() == 1 && std::isfinite(static_cast<double>(declared.numbers[0]));
}

std::string numberText(const MaybeDeclared& declared, double absent) {
    const double value = declared ? static_cast<double>(declared->numbers[0]) : absent;
    return declared && declared->dtype == DType::Float32 ? fmt::format("{}", static_cast<float>(value))
                                                         : fmt::format("{}", value);
}

/// `path` ends with the dataset's name and then `fields` more. `isHard` if it is known to hold no link.
Place placeOf(const std::shared_ptr<const File>& file, const std::string& path, std::size_t fields,
              bool isHard) {
    constexpr std::size_t kNearestGroups = 3;
    Place place{{openRoot(file)}};
    std::vector<std::string> names;
    for (const std::filesystem::path& part : std::filesystem::path(path).relative_path()) {
        if (!part.empty() && part != ".") names.push_back(part.string());
    }
    if (names.size() <= fields) return place; // A caller's dataset need not have a name.
    names.resize(names.size() - fields);
    place.name = names.back();
    names.pop_back();
    if (names.size() > kNearestGroups) {
        const auto rest = names.end() - (kNearestGroups - 1);
        const std::string far = fmt::format("/{}", fmt::join(names.begin(), rest, "/"));
        place.groups.push_back(isHard ? openHardPath(file, far) : openPath(place.parent(), far));
        names.erase(names.begin(), rest);
    }
    for (const std::string& name : names) {
        std::optional<Object> group =
            isHard ? openHardLink(place.parent(), name) : openChild(place.parent(), name);
        if (!group || group->kind != ObjectKind::Group) break;
        place.groups.push_back(std::move(*group));
    }
    return place;
}

} // namespace

PackingReading::PackingReading(const Located& located)
    : located_(located), hasAttributes_(hasAttributes(located.dataset)) {
    const std::optional<DType> leaf = located.leaf.type->dtype;
    if (located.fields.empty() && leaf && !isComplex(*leaf)) dtype_ = leaf;

    const std::shared_ptr<const File>& own = dataset().file;
    const Source& named = located.source;
    const bool isInNamedFile =
        named.file == own->path() || std::filesystem::absolute(named.file) == own->path();
    if (!isInNamedFile || named.path != dataset().path) {
        places_.push_back(
            placeOf(isInNamedFile ? own : File::open(named.file), named.path, located.fields.size(), false));
    }
    // The name of a caller's own dataset is the one that it was opened by.
    places_.push_back(placeOf(own, dataset().path, 0, !own->belongsToCaller()));
}

bool PackingReading::has(const std::string& attribute) const {
    return hasAttributes_ && hasAttribute(dataset(), attribute);
}

MaybeDeclared PackingReading::attribute(const std::string& name) const {
    MaybeDeclared declared = hasAttributes_ ? declaredAttribute(dataset(), name) : std::nullopt;
    if (declared) declared->isOwnAttribute = true;
    return declared;
}

std::string PackingReading::whyNothingApplies() const {
    const bool isStruct = !located_.fields.empty() || !located_.leaf.type->dtype;
    return isStruct ? "it does not say which fields it is meant for" : "the values are complex";
}

void PackingReading::scaleBy(const MaybeDeclared& scale, const MaybeDeclared& offset, Formula formula) {
    const auto equals = [](const MaybeDeclared& declared, long double number) {
        return !declared || declared->numbers == std::vector{number};
    };
    if (equals(scale, 1) && equals(offset, 0)) return;
    const std::string names =
        scale && offset ? scale->name + " with " + offset->name : (scale ? scale : offset)->name;
    std::string obstacle;
    for (const MaybeDeclared& declared : {scale, offset}) {
        if (declared && !isOneNumber(*declared))
            obstacle = (scale && offset ? declared->name : "it") + " is not one finite number";
    }
    if (packing_.scale || packing_.offset || packing_.shift) obstacle = "another scaling is declared as well";
    if (located_.leaf.type->kind == TypeClass::Enum) obstacle = "the values are an enum";
    if (!dtype_) obstacle = whyNothingApplies();
    if (!obstacle.empty()) return refuseScaling(names, obstacle);

    const bool addsFirst = formula == Formula::AddThenScale;
    if (scale) packing_.scale = static_cast<double>(scale->numbers[0]);
    if (offset) (addsFirst ? packing_.shift : packing_.offset) = static_cast<double>(offset->numbers[0]);
    // Scaled values get the type that xarray would give them.
    packing_.allowsFloat32 =
        scale && scale->dtype == DType::Float32 && (!offset || offset->dtype == DType::Float32);
    for (const MaybeDeclared& declared : {scale, offset}) {
        if (declared) applied(*declared);
    }
    const std::string times = equals(scale, 1) ? "" : " * " + numberText(scale, 1);
    const std::string plus = equals(offset, 0) ? "" : " + " + numberText(offset, 0);
    packing_.notes.push_back(addsFirst && !times.empty() && !plus.empty()
                                 ? fmt::format("Values are scaled: (stored{}){} ({}).", plus, times, names)
                                 : fmt::format("Values are scaled: stored{}{} ({}).", times, plus, names));
}

void PackingReading::scaleChannelsBy(const Declared& scales) {
    if (!scales.numbers.empty() &&
        std::ranges::all_of(scales.numbers, [](long double each) { return each == 1; }))
        return;
    if (!dtype_) return refuseScaling(scales.name, whyNothingApplies());
    // A series with one channel need not have an axis for it.
    const std::uint64_t channels = located_.extents.size() > 1 ? located_.extents[1] : 1;
    if (scales.numbers.size() != channels)
        return refuseScaling(scales.name,
                             fmt::format("it is not one number for each of {} channels", channels));
    if (channels == 1) packing_.scale = packing_.scale.value_or(1) * static_cast<double>(scales.numbers[0]);
    else packing_.channelScales.assign(scales.numbers.begin(), scales.numbers.end());
    packing_.notes.push_back(
        fmt::format("Each channel is multiplied by its {}, before any offset.", scales.name));
}

void PackingReading::readWithSign(bool isUnsigned) {
    if (!dtype_ || !isInteger(*dtype_) || h5prism::isUnsigned(*dtype_) == isUnsigned) return;
    packing_.isUnsigned = isUnsigned;
    packing_.attributes.emplace_back("_Unsigned");
    packing_.notes.push_back(fmt::format("Values are read as {}, as _Unsigned says.",
                                         dtypeName(withDeclaredSign(*dtype_, packing_))));
}

std::optional<long double> PackingReading::asStored(long double number) const {
    if (!isInteger(*dtype_)) {
        const long double nearest = visitDType(*dtype_, [number]<class T>(TypeTag<T>) -> long double {
            if constexpr (kIsSmallFloat<T>) return T::nearest(static_cast<double>(number)).toFloat();
            else if constexpr (std::is_same_v<T, float>) return static_cast<float>(number);
            else return static_cast<double>(number);
        });
        return std::isfinite(nearest) == std::isfinite(number) ? std::optional(nearest) : std::nullopt;
    }
    if (number != std::trunc(number)) return std::nullopt;
    const auto [low, high] = integerRange(withDeclaredSign(*dtype_, packing_));
    if (number >= low && number <= high) return number;
    // Under _Unsigned, attributes have the stored type, and so the other sign.
    const auto [storedLow, storedHigh] = integerRange(*dtype_);
    if (number < storedLow || number > storedHigh) return std::nullopt;
    return number + (number < low ? 1 : -1) * (high - low + 1);
}

bool PackingReading::markMissing(const MaybeDeclared& values) {
    if (!values) return false;
    // A complex array has no mark for missing values, so only expressions act on this.
    const std::optional<DType> leaf = located_.leaf.type->dtype;
    if (located_.fields.empty() && leaf && isComplex(*leaf) && !isInteger(*leaf) &&
        values->numbers.size() == 1 && std::isnan(values->numbers[0])) {
        packing_.nanIsMissing = true;
        applied(*values);
        packing_.notes.push_back("An expression takes NaN as a missing value (" + values->name + ").");
        return true;
    }
    bool anyFits = false;
    for (std::size_t i = 0; dtype_ && i < values->numbers.size(); ++i) {
        const std::optional<long double> stored = asStored(values->numbers[i]);
        if (stored && !std::isnan(*stored)) packing_.missing.push_back(*stored);
        anyFits |= stored.has_value();
    }
    if (!anyFits) {
        refuse(values->name, dtype_ ? fmt::format("it is not a value of the type {}", dtypeName(*dtype_))
                                    : whyNothingApplies());
        return false;
    }
    packing_.nanIsMissing = true;
    applied(*values);
    addMissingRule(values->name);
    return true;
}

void PackingReading::markDefaultFill(long double value) {
    const bool isAlone = !packing_.marksMissing();
    packing_.missing.push_back(value);
    addMissingRule("netCDF's default fill value");
    packing_.onlyDefaultFill = isAlone;
}

void PackingReading::limit(const MaybeDeclared& declared, Limit which) {
    if (!declared) return;
    if (!dtype_) return refuse(declared->name, whyNothingApplies());
    if (declared->numbers.size() != 1 || std::isnan(declared->numbers[0]))
        return refuse(declared->name, "it is not one number");
    const long double given = declared->numbers[0];
    if (const std::optional<long double> stored = asStored(given)) return setLimit(*declared, which, *stored);
    // A whole number that the type cannot hold lies beyond it. On the right side, it excludes nothing.
    const bool excludesNothing = given == std::trunc(given) && (given < 0) == (which == Limit::Lowest);
    if (!excludesNothing)
        refuse(declared->name, fmt::format("it is not a value of the type {}", dtypeName(*dtype_)));
}

bool PackingReading::limitTo(const MaybeDeclared& range) {
    if (!range) return false;
    const bool isPair = dtype_ && range->numbers.size() == 2;
    const std::optional<long double> lowest = isPair ? asStored(range->numbers[0]) : std::nullopt;
    const std::optional<long double> highest = isPair ? asStored(range->numbers[1]) : std::nullopt;
    // If one limit is no value of the stored type, then neither limit is meant for stored values.
    if (!lowest || !highest || std::isnan(*lowest) || std::isnan(*highest)) {
        refuse(range->name,
               dtype_ ? fmt::format("it is not two {} values", dtypeName(*dtype_)) : whyNothingApplies());
        return false;
    }
    setLimit(*range, Limit::Lowest, *lowest);
    setLimit(*range, Limit::Highest, *highest);
    return true;
}

void PackingReading::setLimit(const Declared& declared, Limit which, long double stored) {
    const bool isLowest = which == Limit::Lowest;
    std::optional<long double>& held = isLowest ? packing_.lowest : packing_.highest;
    if (!held || (isLowest ? stored > *held : stored < *held)) held = stored;
    applied(declared);
    addMissingRule(declared.name);
}

void PackingReading::mask(Located mask, const std::string& name) {
    if (!dtype_) return refuse(name, whyNothingApplies());
    packing_.masks.push_back(std::move(mask));
    addMissingRule(name);
}

void PackingReading::refuseScaling(const std::string& name, const std::string& reason) {
    packing_.unitHolds = false;
    addOnce(packing_.notes,
            fmt::format("{} is not applied, because {}. The values therefore have no unit.", name, reason));
}

void PackingReading::refuse(const std::string& name, const std::string& reason) {
    addOnce(packing_.notes, fmt::format("{} is not applied, because {}.", name, reason));
}

void PackingReading::applied(const Declared& declared) {
    if (declared.isOwnAttribute) addOnce(packing_.attributes, declared.name);
}

void PackingReading::addMissingRule(const std::string& name) {
    packing_.onlyDefaultFill = false;
    addOnce(packing_.missingRules, name);
}

Packing PackingReading::finish() && { return std::move(packing_); }

} // namespace h5prism::hdf5
