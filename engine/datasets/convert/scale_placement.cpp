#include "engine/datasets/convert/scale_placement.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace h5prism::datasets {
namespace {

using hdf5::FileFormat;

/// A label, made into a name that the format allows.
std::string nameWithin(FileFormat format, std::string name) {
    const bool isMatlab = format == FileFormat::Matlab;
    const auto isLetter = [&](unsigned char letter) {
        return std::isalpha(letter) != 0 || (!isMatlab && letter > 127);
    };
    for (char& letter : name) {
        const auto code = static_cast<unsigned char>(letter);
        const bool isSign = !isMatlab && std::string_view("-+.").find(letter) != std::string::npos;
        const bool keepsSpace = !isMatlab && letter == ' ' && &letter != &name.back();
        if (!isLetter(code) && std::isdigit(code) == 0 && !isSign && !keepsSpace) letter = '_';
    }
    const bool startsWell = !name.empty() && (isLetter(name[0]) || (!isMatlab && name[0] == '_'));
    if (!startsWell) name.insert(0, "axis_");
    // This leaves room for a number, and cuts no character in two.
    std::size_t length = std::min<std::size_t>(name.size(), isMatlab ? 50 : 200);
    while (length < name.size() && (name[length] & 0xc0) == 0x80) --length;
    return name.substr(0, length);
}

std::string numbered(const std::string& name, unsigned number) {
    return number == 0 ? name : fmt::format("{}_{}", name, number);
}

/// The group that holds `path` in the old file, if all the way there leads through groups.
std::optional<hdf5::Object> oldParent(const hdf5::Writer& writer, const std::string& path) {
    std::optional<hdf5::Object> group = oldRootOf(writer);
    for (const std::string& name : hdf5::partsOf(hdf5::parentOf(path))) {
        if (!group || !hdf5::findLink(*group, name)) return std::nullopt;
        // A link that stands where the results' group will be is replaced, and may dangle.
        if (removesLink(writer, hdf5::joinPath(group->path, name))) return std::nullopt;
        group = hdf5::openPath(*group, name);
        if (group->kind != ObjectKind::Group) return std::nullopt;
    }
    return group;
}

} // namespace

std::optional<hdf5::Object> findOld(const hdf5::Writer& writer, const std::string& path) {
    if (path == "/") return oldRootOf(writer);
    const std::optional<hdf5::Object> group = oldParent(writer, path);
    const auto link = group ? hdf5::findLink(*group, hdf5::nameOf(path)) : std::nullopt;
    if (!link || link->kind != LinkKind::Hard) return std::nullopt;
    return hdf5::openHardLink(*group, hdf5::nameOf(path));
}

bool ScalePlacement::isFree(const std::string& path) const {
    if (takesPath(writer_, path) || written_.contains(path)) return false;
    const std::optional<hdf5::Object> group = oldParent(writer_, path);
    return !group || !hdf5::findLink(*group, hdf5::nameOf(path));
}

std::optional<hdf5::Object> ScalePlacement::findVisible(const std::string& group,
                                                        const std::string& name) const {
    if (!isFree(hdf5::joinPath(group, name))) return findOld(writer_, hdf5::joinPath(group, name));
    // netCDF's variables see the dimensions of the groups above theirs. A new one must not hide those from
    // the variables that the group has already.
    if (formatOf(writer_) != FileFormat::Netcdf || !findOld(writer_, group)) return std::nullopt;
    for (std::string above = group; above != "/";) {
        above = hdf5::parentOf(above);
        std::optional<hdf5::Object> old = findOld(writer_, hdf5::joinPath(above, name));
        if (old && old->kind == ObjectKind::Dataset && hdf5::isScale(*old)) return old;
    }
    return std::nullopt;
}

std::optional<ScalePlacement::Scale> ScalePlacement::reuse(const hdf5::Object& old, const Wish& wish,
                                                           const AxisValues* values) {
    if (old.kind != ObjectKind::Dataset || takesPath(writer_, old.path)) return std::nullopt;
    const bool isMatlab = formatOf(writer_) == FileFormat::Matlab;
    const Extents extents = hdf5::spaceOf(old).extents;
    const hdf5::Dimension dimension = hdf5::describeDimension(old);
    bool isEqual = isMatlab
                       ? extents == Extents{1, wish.length}
                       : extents.size() == 1 && dimension.canBeScale && dimension.length == wish.length &&
                             dimension.hasValues == (values != nullptr);
    if (isEqual && values != nullptr) {
        isEqual = false;
        hdf5::readOrSkip(job_, [&] {
            isEqual =
                values->equals(AxisValues({old.file->path(), old.path + (isMatlab ? "[0]" : "")}, job_));
        });
    }
    if (!isEqual) return std::nullopt;
    if (!isMatlab) useAsScale(writer_, old.path);
    return Scale{old.path, dimension.unlimited};
}

ScalePlacement::Scale ScalePlacement::placeOne(const Wish& wish, const std::string& wanted,
                                               const AxisValues* values, const Bins* bins) {
    for (const std::string& path : wish.preferred) {
        if (hdf5::nameOf(path) != wanted) continue;
        if (const auto scale = reuse(hdf5::openPath(*oldRootOf(writer_), path), wish, values)) return *scale;
    }
    const std::string stem = nameWithin(formatOf(writer_), wanted);
    const std::string key = values != nullptr ? values->key() : std::to_string(wish.length);
    for (unsigned number = 0;; ++number) {
        const std::string name = numbered(stem, number);
        const std::string path = hdf5::joinPath(wish.group, name);
        if (const auto made = written_.find(path); made != written_.end()) {
            if (made->second.key == key && std::ranges::count(wish.used, path) == 0)
                return {path, made->second.unlimited};
        } else if (const std::optional<hdf5::Object> old = findVisible(wish.group, name)) {
            if (std::ranges::count(wish.used, old->path) != 0) continue;
            if (const auto scale = reuse(*old, wish, values)) return *scale;
        } else if (isFree(path)) {
            const bool unlimited = wish.axis.unlimited && formatOf(writer_) == FileFormat::Netcdf;
            written_[path] = {key, unlimited};
            if (values != nullptr) writeScale(wish, path, wanted, *values, bins);
            else createDimension(writer_, path, wish.length, unlimited);
            if (number != 0 && (values != nullptr || wish.axis.isDimension))
                notes_.push_back(
                    fmt::format("The axis {} is written as {}, because its name is taken.", wanted, path));
            return {path, unlimited};
        }
    }
}

void ScalePlacement::writeScale(const Wish& wish, const std::string& path, const std::string& name,
                                const AxisValues& values, const Bins* bins) {
    hdf5::Description description;
    if (formatOf(writer_) != FileFormat::Matlab) description.scaleName = name;
    if (formatOf(writer_) == FileFormat::Netcdf) description.unlimited = {wish.axis.unlimited};
    describeDataset(writer_, path, description);
    values.write(writer_, path);
    if (bins != nullptr) addBounds(*bins, path, wish.axis.unlimited);
}

void ScalePlacement::addBounds(const Bins& bins, const std::string& scale, bool unlimited) {
    const std::string group = hdf5::parentOf(scale);
    const std::string stem = nameWithin(formatOf(writer_), bins.areEdges ? hdf5::nameOf(scale) + "_bounds"
                                                                         : hdf5::nameOf(bins.path));
    std::string path;
    for (unsigned number = 0; path.empty() || !isFree(path); ++number)
        path = hdf5::joinPath(group, numbered(stem, number));
    written_[path] = {};
    if (formatOf(writer_) != FileFormat::Matlab) {
        const Scale sides = placeOne({{"bnds"}, 2, group, {}, {scale}}, "bnds", nullptr, nullptr);
        hdf5::Description description{.scales = {{scale}, {sides.path}}};
        if (formatOf(writer_) == FileFormat::Netcdf) description.unlimited = {unlimited, sides.unlimited};
        describeDataset(writer_, path, description);
    }
    writeBounds(bins, writer_, path, job_);
    writer_.setAttribute(scale, "bounds", hdf5::nameOf(path));
}

std::vector<ScalePlacement::Scale> ScalePlacement::place(const Wish& wish) {
    const AxisLabels& axis = wish.axis;
    std::vector<Scale> scales;
    // A scale that cannot be read is no reason to lose the result.
    const auto open = [&](const auto& from) -> std::optional<AxisValues> {
        try {
            return AxisValues(from, axis, job_);
        } catch (const Error& error) {
            job_.throwIfStopped();
            notes_.push_back(
                fmt::format("The axis {} is left without coordinates: {}", axis.name, error.what()));
            return std::nullopt;
        }
    };
    const std::optional<AxisValues> middles = axis.bins ? open(*axis.bins) : std::nullopt;
    const Bins* const bins = middles ? &*axis.bins : nullptr;
    if (middles && axis.bins->areEdges) scales.push_back(placeOne(wish, axis.name, &*middles, bins));
    for (const Source& source : axis.scales) {
        if (!scales.empty() && formatOf(writer_) == FileFormat::Netcdf) break; // It allows one.
        const std::optional<AxisValues> values = open(source);
        if (!values || (values->isText() && formatOf(writer_) == FileFormat::Matlab)) continue;
        Wish next = wish;
        for (const Scale& scale : scales) next.used.push_back(scale.path);
        const bool hasOwnName = !scales.empty() && isInHdf5(source);
        scales.push_back(placeOne(next, hasOwnName ? hdf5::nameOf(hdf5::locate(source)->source) : axis.name,
                                  &*values, scales.empty() ? bins : nullptr));
    }
    if (scales.empty() && formatOf(writer_) != FileFormat::Matlab)
        scales.push_back(placeOne(wish, axis.name, nullptr, nullptr));
    return scales;
}

} // namespace h5prism::datasets
