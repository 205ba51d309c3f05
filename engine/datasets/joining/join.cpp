#include "engine/datasets/joining/join.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/datasets/joining/joined_array.hpp"
#include "engine/datasets/joining/patterns.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/file/draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

struct Joinable {
    stream::Array array;
    Labels labels;
};

using Parts = std::vector<Joinable>;

/// Equal for equal coordinates, and 0 if there are none. Of a long axis only the first ones count.
std::size_t hashOfCoordinates(const Joinable& part, std::size_t axis) {
    struct Hash {
        std::size_t value = 0;
    };
    constexpr std::uint64_t kMostRead = 1U << 16;
    if (part.labels.axes.empty()) return 0;
    const AxisLabels& labels = part.labels.axes[axis];
    if (!labels.hasRuler && !labels.bins) return 0;
    const Source& source = labels.hasRuler ? labels.scales.at(0) : labels.bins->starts;
    const FileVersion version = FileVersion::of(source.file);
    const std::string key = version.text() + hdf5::shownLayer(source.file) + source.text();
    if (const auto known = engine().cache().find<Hash>(key)) return known->value;
    const auto hash = std::make_shared<Hash>();
    hdf5::readOrSkip({}, [&] {
        const stream::Array scale = stream::Array::open(source);
        const std::vector<double> values =
            read<double>(scale.sliced(Selection{{0, std::min(scale.extents().at(0), kMostRead)}}));
        const std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
        // Other units may be another spelling, but another first day is another date.
        hash->value = std::hash<std::string>()((labels.calendar.empty() ? "" : labels.units) + bytes);
        if (!source.isExpression())
            engine().cache().keep(key, hash, {.files = scale.origin().files, .isMetadata = true});
    });
    return hash->value;
}

/// What these units say in `calendar`. Empty if they are no dates, or dates of a calendar that differs.
std::optional<TimeUnits> timeIn(Calendar calendar, const std::string& units, const std::string& ownCalendar) {
    const std::optional<TimeUnits> own = TimeUnits::parse(units, ownCalendar);
    if (!own || own->calendar == calendar) return own;
    // These two have had the same dates since the reform of 1582.
    const bool areGregorian = std::max(calendar, own->calendar) <= Calendar::ProlepticGregorian;
    if (!areGregorian || dateOf(own->epoch, own->calendar).year <= 1582) return std::nullopt;
    return TimeUnits::parse(units, calendarName(calendar));
}

/// Sets how each part's dates are to be changed.
void joinDates(const Parts& parts, std::vector<JoinedPart>& joined, JoinOptions& options) {
    const Labels& first = parts[0].labels;
    options.time = TimeUnits::parse(first.units, first.calendar).value();
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const Labels& labels = parts[i].labels;
        const std::optional<TimeUnits> own = timeIn(options.time.calendar, labels.units, labels.calendar);
        if (!own) {
            throw Error(Status::TensorMismatch,
                        fmt::format("{} does not fit: its calendar is {}, and that of {} is {}",
                                    parts[i].array.name(), labels.calendar, parts[0].array.name(),
                                    first.calendar));
        }
        if (own->epoch != options.time.epoch || own->nanoseconds != options.time.nanoseconds)
            joined[i].ownTime = own;
    }
}

/// A pattern that matches just these sources, if one `*` in the name of the file is enough.
std::optional<Source> patternOf(const std::vector<Source>& sources) {
    std::string_view start = sources[0].file;
    std::string_view end = start;
    for (const Source& source : sources) {
        if (source.isExpression() || source.path != sources[0].path) return std::nullopt;
        while (!source.file.starts_with(start)) start.remove_suffix(1);
        while (!source.file.ends_with(end)) end.remove_prefix(1);
    }
    Source pattern = sources[0];
    pattern.file = fmt::format("{}*{}", start, end);
    bool fits = false;
    hdf5::readOrSkip({}, [&] { fits = matchesOf(pattern) == sources; });
    return fits ? std::optional(pattern) : std::nullopt;
}

/// The expression that joins the parts' coordinates.
Source joinedScale(const Parts& parts, std::size_t axis) {
    constexpr std::size_t kMostListed = 100;
    std::vector<Source> scales;
    for (const Joinable& part : parts) scales.push_back(part.labels.axes[axis].scales[0]);
    // The text of an expression has a limit.
    if (const auto pattern = scales.size() > kMostListed ? patternOf(scales) : std::nullopt)
        scales = {*pattern};
    std::vector<std::string> operands(scales.size());
    std::ranges::transform(scales, operands.begin(), [](const Source& scale) { return asOperand(scale); });
    return {.path = fmt::format("=concat({})", fmt::join(operands, ", ")),
            .allowExternal = scales[0].allowExternal};
}

/// Gives the result the first part's labels, as far as they hold for all parts, and notes where they do not.
class LabelJoiner {
public:
    LabelJoiner(const Parts& parts, std::vector<std::string>& notes)
        : parts_(parts), first_(parts[0]), labels_(first_.labels), notes_(notes) {}

    Labels join(const JoinOptions& options, bool areDates) && {
        const Joinable* const other =
            firstWhere([&](const Joinable& part) { return part.labels.units != first_.labels.units; });
        if (other != nullptr && !areDates) {
            if (!other->labels.units.empty() && !labels_.units.empty()) {
                notes_.push_back(fmt::format("The result has no unit: {} is in {}, and {} in {}.",
                                             first_.array.name(), labels_.units, other->array.name(),
                                             other->labels.units));
            }
            labels_.units = labels_.calendar = "";
        }
        if (firstWhere([&](const Joinable& part) { return part.labels.longName != labels_.longName; }) !=
            nullptr)
            labels_.longName.clear();
        for (std::size_t axis = 0; axis < labels_.axes.size(); ++axis) {
            if (axis == options.axis && !options.stacks) joinAxis(axis);
            else compareAxis(axis);
        }
        if (options.stacks && !labels_.axes.empty()) {
            labels_.axes.emplace(labels_.axes.begin() + static_cast<std::ptrdiff_t>(options.axis));
            for (std::size_t axis = 0; axis < labels_.axes.size(); ++axis) {
                if (!labels_.axes[axis].isKnown()) labels_.axes[axis].name = fmt::format("dim_{}", axis);
            }
        }
        return std::move(labels_);
    }

private:
    template <class Test>
    [[nodiscard]] const Joinable* firstWhere(const Test& test) const {
        const auto found = std::ranges::find_if(parts_, test);
        return found != parts_.end() ? &*found : nullptr;
    }

    void dropCoordinates(std::size_t axis, const Joinable* cause, std::string_view reason) {
        AxisLabels& labels = labels_.axes[axis];
        if (labels.hasCoordinates()) {
            notes_.push_back(fmt::format("The axis {} has no coordinates: those of {} {} those of {}.",
                                         labels.name, cause->array.name(), reason, first_.array.name()));
        }
        labels = {.name = labels.name,
                  .label = labels.label,
                  .isDimension = labels.isDimension,
                  .title = labels.title};
    }

    void compareAxis(std::size_t axis) {
        AxisLabels& labels = labels_.axes[axis];
        const auto hasOtherScales = [&](const Joinable& part) {
            return !part.labels.axes.empty() && part.labels.axes[axis].scales != labels.scales;
        };
        // Only a ruler's numbers are compared, so any other coordinates might be untrue of some part.
        if (firstWhere(hasOtherScales) != nullptr) labels.scales.resize(labels.hasRuler ? 1 : 0);
        const std::size_t first = parts_.size() > 1 ? hashOfCoordinates(first_, axis) : 0;
        if (first == 0) return;
        const Joinable* const other = firstWhere([&](const Joinable& part) {
            const std::size_t own = hashOfCoordinates(part, axis);
            return own != 0 && own != first;
        });
        if (other != nullptr) dropCoordinates(axis, other, "differ from");
    }

    void joinAxis(std::size_t axis) {
        if (parts_.size() == 1) return;
        AxisLabels& labels = labels_.axes[axis];
        const std::optional<TimeUnits> time = TimeUnits::parse(labels.units, labels.calendar);
        const Joinable* const other = firstWhere([&](const Joinable& part) {
            if (part.labels.axes.empty() || !part.labels.axes[axis].hasRuler) return true;
            const AxisLabels& own = part.labels.axes[axis];
            return time ? !timeIn(time->calendar, own.units, own.calendar) : own.units != labels.units;
        });
        if (other != nullptr) return dropCoordinates(axis, other, "cannot be joined with");
        labels.scales = {joinedScale(parts_, axis)};
        labels.bins.reset();
    }

    const Parts& parts_;
    const Joinable& first_;
    Labels labels_;
    std::vector<std::string>& notes_;
};

} // namespace

stream::Array join(const std::vector<stream::Array>& arrays, std::size_t axis, bool stacks,
                   std::string name) {
    Parts parts;
    std::vector<JoinedPart> joined;
    for (const stream::Array& array : arrays) {
        parts.push_back({array, labelsOf(array)});
        joined.push_back({array});
    }
    JoinOptions options{axis, stacks};
    const bool areDates =
        std::ranges::none_of(parts, [](const Joinable& part) { return part.labels.calendar.empty(); });
    if (areDates) joinDates(parts, joined, options);
    const std::shared_ptr<ComputedOrigin> origin = joinedOrigin(std::move(joined), options);
    origin->text = std::move(name);
    origin->labelling = [labels = LabelJoiner(parts, origin->packing.notes).join(options, areDates)](
                            const Job&) { return labels; };
    return stream::Array(origin);
}

} // namespace h5prism::datasets
