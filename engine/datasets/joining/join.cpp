#include "engine/datasets/joining/join.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/datasets/joining/joined_array.hpp"
#include "engine/datasets/joining/patterns.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/file/draft.hpp"
#include "engine/hdf5/remote/open_remote.hpp"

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

/// The numbers of an axis's ruler, or the starts of its bins. Null if it has neither.
const Source* coordinatesOf(const Joinable& part, std::size_t axis) {
    if (part.labels.axes.empty()) return nullptr;
    const AxisLabels& labels = part.labels.axes[axis];
    return labels.hasRuler ? &labels.scales.at(0) : labels.bins ? &labels.bins->starts : nullptr;
}

/// Equal for equal numbers, and 0 if they cannot be read. Of a long axis only the two ends count.
std::size_t hashOfCoordinates(const Source& source) {
    struct Hash {
        std::size_t value = 0;
    };
    constexpr std::uint64_t kEndLength = 1U << 15;
    const std::string key =
        hdf5::versionByName(source.file).text() + hdf5::shownLayer(source.file) + source.text();
    if (const auto known = engine().cache().find<Hash>(key)) return known->value;
    const auto hash = std::make_shared<Hash>();
    hdf5::readOrSkip({}, [&] {
        const stream::Array scale = stream::Array::open(source);
        const std::uint64_t length = scale.extents().at(0);
        const std::uint64_t head = std::min(length, kEndLength);
        const std::uint64_t tail = std::min(length - head, kEndLength);
        std::string bytes;
        for (const Range& end : {Range{0, head}, Range{length - tail, tail}}) {
            if (end.count == 0) continue;
            std::vector<double> values = read<double>(scale.sliced(Selection{end}));
            std::ranges::replace(values, -0.0, 0.0);
            bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
        }
        hash->value = std::hash<std::string>()(bytes);
        if (!source.isExpression())
            engine().cache().keep(key, hash, {.files = scale.origin().files, .isMetadata = true});
    });
    return hash->value;
}

/// Parses the units as dates of `calendar`. Empty if they are not dates, or if their own calendar gives other
/// dates.
std::optional<TimeUnits> timeIn(Calendar calendar, const std::string& units, const std::string& ownCalendar) {
    const std::optional<TimeUnits> own = TimeUnits::parse(units, ownCalendar);
    if (!own || own->calendar == calendar) return own;
    // These two have had the same dates since the reform of 1582.
    const bool areGregorian = std::max(calendar, own->calendar) <= Calendar::ProlepticGregorian;
    if (!areGregorian || dateOf(own->epoch, own->calendar).year <= 1582) return std::nullopt;
    return TimeUnits::parse(units, calendarName(calendar));
}

/// Whether equal numbers on these two axes are the same coordinates.
bool countAlike(const AxisLabels& first, const AxisLabels& other) {
    const std::optional<TimeUnits> time = TimeUnits::parse(first.units, first.calendar);
    if (!time) return first.units == other.units || first.units.empty() || other.units.empty();
    const std::optional<TimeUnits> own = timeIn(time->calendar, other.units, other.calendar);
    return own && own->epoch == time->epoch && own->nanoseconds == time->nanoseconds;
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
                        fmt::format("{} cannot be joined: its calendar is {}, and that of {} is {}",
                                    parts[i].array.name(), labels.calendar, parts[0].array.name(),
                                    first.calendar));
        }
        if (own->epoch != options.time.epoch || own->nanoseconds != options.time.nanoseconds)
            joined[i].ownTime = own;
    }
}

/// What the paths have in common, with one `*` in each name that is not the same in all of them.
std::string withWildcards(std::vector<std::string_view> paths) {
    const auto firstName = [](std::string_view path) { return path.substr(0, path.find('/')); };
    std::string pattern;
    while (true) {
        const std::string_view model = firstName(paths[0]);
        const bool isLast = model.size() == paths[0].size();
        std::string_view start = model;
        std::string_view end = model;
        bool differs = false;
        for (std::string_view& path : paths) {
            const std::string_view name = firstName(path);
            differs |= name != model;
            while (!name.starts_with(start)) start.remove_suffix(1);
            while (!name.ends_with(end)) end.remove_prefix(1);
            path.remove_prefix(std::min(name.size() + 1, path.size()));
        }
        pattern += differs ? fmt::format("{}*{}", start, end) : std::string(model);
        if (isLast) return pattern;
        pattern += '/';
    }
}

/// A pattern that matches just these sources, if one `*` in each name is enough.
std::optional<Source> patternOf(const std::vector<Source>& sources) {
    std::vector<std::string_view> files;
    std::vector<std::string_view> paths;
    for (const Source& source : sources) {
        if (source.isExpression()) return std::nullopt;
        files.emplace_back(source.file);
        paths.emplace_back(source.path);
    }
    Source pattern = sources[0];
    pattern.file = withWildcards(std::move(files));
    pattern.path = withWildcards(std::move(paths));
    bool fits = false;
    hdf5::readOrSkip({}, [&] { fits = matchesOf(pattern) == sources; });
    return fits ? std::optional(pattern) : std::nullopt;
}

/// The expression that joins the parts' coordinates.
Source joinedScale(const Parts& parts, std::size_t axis) {
    constexpr std::size_t kMostListed = 100;
    std::vector<Source> scales;
    std::uint64_t length = 0;
    for (const Joinable& part : parts) {
        scales.push_back(part.labels.axes[axis].scales[0]);
        length += part.array.extents()[axis];
    }
    // The text of an expression has a limit.
    if (const auto pattern = scales.size() > kMostListed ? patternOf(scales) : std::nullopt)
        scales = {*pattern};
    std::vector<std::string> operands(scales.size());
    std::ranges::transform(scales, operands.begin(), [](const Source& scale) { return asOperand(scale); });
    // The slice leaves out the files that a running measurement adds later.
    return {.path = fmt::format("=concat({})[:{}]", fmt::join(operands, ", "), length),
            .allowExternal = scales[0].allowExternal};
}

/// Gives the result the first part's labels, as far as they hold for all parts, and notes where they do not.
class LabelJoiner {
public:
    LabelJoiner(const Parts& parts, std::vector<std::string>& notes)
        : parts_(parts), first_(parts[0]), labels_(first_.labels), notes_(notes) {}

    Labels join(const JoinOptions& options, bool areDates) && {
        if (!areDates) joinUnits();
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

    void joinUnits() {
        if (firstWhere([&](const Joinable& part) { return part.labels.units != labels_.units; }) == nullptr)
            return;
        labels_.units = labels_.calendar = "";
        const Joinable* const one =
            firstWhere([](const Joinable& part) { return !part.labels.units.empty(); });
        const Joinable* const other = firstWhere([&](const Joinable& part) {
            return !part.labels.units.empty() && part.labels.units != one->labels.units;
        });
        if (other == nullptr) return;
        notes_.push_back(fmt::format("The result has no unit: {} is in {}, and {} in {}.", one->array.name(),
                                     one->labels.units, other->array.name(), other->labels.units));
    }

    void dropCoordinates(std::size_t axis, const Joinable* cause, std::string_view reason) {
        AxisLabels& labels = labels_.axes[axis];
        if (labels.hasCoordinates()) {
            notes_.push_back(fmt::format(
                "The axis {} has no coordinates: those of {} {}.", labels.name, cause->array.name(),
                cause == &first_ ? "are not one number for each index"
                                 : fmt::format("{} those of {}", reason, first_.array.name())));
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
        const Source* const first = coordinatesOf(first_, axis);
        if (first == nullptr) return;
        std::optional<std::size_t> firstHash;
        const Joinable* const other = firstWhere([&](const Joinable& part) {
            const Source* const own = coordinatesOf(part, axis);
            if (own == nullptr) return false;
            if (!countAlike(labels, part.labels.axes[axis])) return true;
            if (*own == *first) return false;
            if (!firstHash) firstHash = hashOfCoordinates(*first);
            return hashOfCoordinates(*own) != *firstHash;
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
