// The axes, errors and auxiliary signals of a signal in an NXdata group.

#include "engine/hdf5/conventions/nexus.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

constexpr std::string_view kIndices = "_indices";

class SignalReader {
public:
    /// The signal is often a link, so it is the group it was reached through that counts.
    SignalReader(const Located& signal, Meaning& meaning, const Job& job)
        : signal_(signal),
          meaning_(meaning),
          job_(job),
          group_(resolve(siblingOf(signal.source, "")).object) {}

    void read() {
        const std::string name = nameOf(signal_.source);
        const std::vector<std::string> signals = nexusSignals(group_, job_);
        const bool isListed = std::ranges::count(signals, name) != 0;
        const bool isMain = isListed && signals[0] == name;
        const bool holdsErrors = std::ranges::any_of(
            signals, [&](const std::string& each) { return name == "errors" || name == each + "_errors"; });
        meaning_.isSignal = isListed || integersOf(signal_.dataset, "signal") == std::vector<std::int64_t>{1};

        if ((isListed || holdsErrors) && hasAttribute(group_, "axes")) {
            readNamedAxes(namesOf(group_, "axes"));
        } else if (hasAttribute(signal_.dataset, "axes")) {
            readNamedAxes(namesOf(signal_.dataset, "axes"));
        } else if (meaning_.isSignal || holdsErrors) {
            readIndexedAxes();
            readNumberedAxes();
        }
        if (meaning_.isSignal) meaning_.errors = errorsOf(signal_, signal_.selection, isMain || !isListed);
        if (!isMain) return;
        for (const std::string& other : std::span(signals).subspan(1))
            readOrSkip(job_, [&] { readAuxiliary(other); });
    }

private:
    [[nodiscard]] std::size_t rank() const { return signal_.space.extents.size(); }
    [[nodiscard]] Located field(const std::string& name) const {
        return locate(siblingOf(signal_.source, name));
    }

    /// Whether an axis has one value for each index of the dimension, or the edges of its bins.
    [[nodiscard]] bool fits(const Located& axis, std::size_t dimension) const {
        const std::uint64_t extent = signal_.extents[dimension];
        return axis.extents == Extents{extent} || axis.extents == Extents{extent + 1};
    }

    /// `axes` has a name, or ".", for each dimension. An attribute NAME_indices overrules the name's place.
    void readNamedAxes(const std::vector<std::string>& names) {
        // A stack of spectra or images may name only the axes of one.
        const std::size_t first = names.size() < rank() && hasAttribute(signal_.dataset, "interpretation")
                                      ? rank() - names.size()
                                      : 0;
        for (std::size_t place = 0; place < names.size(); ++place) {
            if (names[place] == ".") continue;
            readOrSkip(job_, [&] {
                std::vector<std::int64_t> dimensions =
                    integersOf(group_, names[place] + std::string(kIndices));
                const Located axis = field(names[place]);
                // A field of several dimensions is named in the place of each.
                for (std::size_t each = 0; dimensions.size() < axis.extents.size() && each < names.size();
                     ++each) {
                    const std::size_t at = axis.extents.size() == 1 ? place : each;
                    if (names[at] == names[place])
                        dimensions.push_back(static_cast<std::int64_t>(first + at));
                }
                attach(axis, dimensions);
            });
        }
    }

    /// Where there is no `axes`, the axes are the fields that have an attribute NAME_indices.
    void readIndexedAxes() {
        for (const std::string& attribute : attributeNames(group_)) {
            if (!attribute.ends_with(kIndices)) continue;
            readOrSkip(job_, [&] {
                attach(field(attribute.substr(0, attribute.size() - kIndices.size())),
                       integersOf(group_, attribute));
            });
        }
    }

    /// The oldest way: a field's `axis` counts from 1 at the fastest dimension, and `primary` picks among
    /// several. Many files count from the slowest instead, which shows when more of the lengths fit that way.
    void readNumberedAxes() {
        std::vector<std::pair<Located, std::size_t>> numbered;
        forEachNexusField(group_, job_, [&](const std::string& name, const Object& object) {
            const std::vector<std::int64_t> number = integersOf(object, "axis");
            if (number.size() != 1 || static_cast<std::size_t>(number[0] - 1) >= rank()) return;
            const bool isPrimary = integersOf(object, "primary") == std::vector<std::int64_t>{1};
            numbered.emplace(isPrimary ? numbered.begin() : numbered.end(), field(name), number[0]);
        });
        int leadOfSlowest = 0;
        for (const auto& [axis, number] : numbered)
            leadOfSlowest += (fits(axis, number - 1) ? 1 : 0) - (fits(axis, rank() - number) ? 1 : 0);
        for (const auto& [axis, number] : numbered)
            attach(axis, {static_cast<std::int64_t>(leadOfSlowest > 0 ? number - 1 : rank() - number)});
    }

    /// A field that spans several dimensions is a scale once the slice has left only one of them.
    void attach(const Located& axis, const std::vector<std::int64_t>& dimensions) {
        Extents spanned;
        Selection part;
        std::optional<std::size_t> left;
        for (const std::int64_t each : dimensions) {
            const auto dimension = static_cast<std::size_t>(each);
            if (dimension >= rank()) return;
            spanned.push_back(signal_.extents[dimension]);
            part.push_back(signal_.selection[dimension]);
            if (part.back().dropped) continue;
            if (left) return;
            left = dimension;
        }
        if (!left || !meaning_.axes[*left].label.empty()) return;
        const bool areEdges = part.size() == 1 && axis.extents == Extents{spanned[0] + 1};
        if (axis.extents != spanned && !areEdges) return;
        AxisInfo& info = meaning_.axes[*left] = axisNamedBy(axis);
        if (!holdsReals(axis)) return;
        if (areEdges) {
            info.bins = binsBetween(axis, part[0]);
        } else {
            info.scale = partOf(axis, part);
            info.errors = errorsOf(axis, part, false);
        }
    }

    /// A field's errors are NAME_errors, or in older files what `uncertainties` names, or for the main signal
    /// `errors`.
    [[nodiscard]] std::optional<Source> errorsOf(const Located& values, const Selection& part,
                                                 bool isMain) const {
        std::optional<Source> found;
        for (const std::string& name :
             {nameOf(values.source) + "_errors", textOf(values.dataset, "uncertainties"),
              std::string(isMain ? "errors" : "")}) {
            if (found || name.empty()) continue;
            readOrSkip(job_, [&] {
                if (!findLink(group_, name)) return;
                const Located errors = field(name);
                if (holdsReals(errors) && errors.extents == values.extents) found = partOf(errors, part);
            });
        }
        return found;
    }

    void readAuxiliary(const std::string& name) {
        const Located other = field(name);
        if (!other.leaf.type->dtype || other.extents != signal_.extents) return;
        const std::string label = textOf(other.dataset, "long_name");
        meaning_.auxiliary.push_back({label.empty() ? name : label, unitsOf(other),
                                      partOf(other, signal_.selection),
                                      errorsOf(other, signal_.selection, false)});
    }

    const Located& signal_;
    Meaning& meaning_;
    const Job& job_;
    Object group_;
};

} // namespace

void readNexusSignal(const Located& located, Meaning& meaning, const Job& job) {
    if (located.fields.empty()) SignalReader(located, meaning, job).read();
}

} // namespace h5prism::hdf5
