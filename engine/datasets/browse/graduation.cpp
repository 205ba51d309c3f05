#include "engine/datasets/browse/graduation.hpp"

#include "engine/core/error.hpp"
#include "engine/stream/traverse.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace h5prism::datasets {
namespace {

using Order = Graduation::Order;

/// Whether a sequence of numbers rises or falls. A long double holds every 64-bit integer.
struct Course {
    long double first = 0;
    long double last = 0;
    bool neverFalls = true;
    bool neverRises = true;

    void append(const Course& next) {
        neverFalls = neverFalls && next.neverFalls && last <= next.first;
        neverRises = neverRises && next.neverRises && last >= next.first;
        last = next.last;
    }

    [[nodiscard]] Order order() const {
        if (neverFalls == neverRises || !std::isfinite(first) || !std::isfinite(last)) return Order::Neither;
        return neverFalls ? Order::Rising : Order::Falling;
    }
};

/// The numbers that a graduation keeps of a sequence, and the direction of the whole sequence.
struct Survey {
    std::uint64_t extent = 0;
    std::uint64_t spacing = 1;
    DType dtype = DType::Float64;
    std::vector<long double> kept{};
    Course course{};
};

template <class T>
auto exactly(T value) {
    if constexpr (std::is_integral_v<T>) return value;
    else return toDouble(value);
}

template <class T>
Course surveyTile(std::span<const T> values, std::uint64_t start, MissingMark mark, Survey& survey) {
    const auto isAbsent = [mark](const T& value) { return isMarked(mark, &value, sizeof value); };
    Course course{static_cast<long double>(exactly(values.front())),
                  static_cast<long double>(exactly(values.back()))};
    for (std::size_t i = 1; i < values.size(); ++i) {
        course.neverFalls &= exactly(values[i - 1]) <= exactly(values[i]);
        course.neverRises &= exactly(values[i - 1]) >= exactly(values[i]);
    }
    for (std::uint64_t at = roundUp(start, survey.spacing); at - start < values.size(); at += survey.spacing)
        survey.kept[at / survey.spacing] =
            isAbsent(values[at - start]) ? NAN : static_cast<long double>(exactly(values[at - start]));
    if (mark && std::ranges::any_of(values, isAbsent))
        return {NAN, isAbsent(values.back()) ? NAN : course.last, false, false};
    return course;
}

Survey surveyOf(const Source& source, const Job& job) {
    const stream::Array array = stream::Array::open(source).withExactIntegers();
    if (array.extents().size() != 1 || array.extents()[0] == 0 || isComplex(array.dtype()))
        throw Error(Status::InvalidArgument,
                    array.name() + " is not a one-dimensional array of real numbers");
    const std::uint64_t extent = array.extents()[0];
    Survey survey{extent, divideUp(extent, Graduation::kMostValues), array.dtype()};
    survey.kept.resize(divideUp(extent - 1, survey.spacing) + 1);
    const Tiling tiles = array.tiles();
    std::vector<Course> courses(tiles.size());
    stream::forEachTile(array, tiles, job.quiet(), [&](const stream::Tile& tile) {
        visitDType(array.dtype(), [&]<class T>(TypeTag<T>) {
            if constexpr (!kIsComplex<T> && !std::is_same_v<T, Bit>) {
                const std::span values(static_cast<const T*>(tile.values.data), tile.box.extents[0]);
                courses[tile.index] = surveyTile(values, tile.box.origin[0], array.missingMark(), survey);
            }
        });
    });
    survey.course = courses.front();
    for (const Course& next : std::span(courses).subspan(1)) survey.course.append(next);
    survey.kept.back() = survey.course.last;
    return survey;
}

Survey middlesOf(Survey starts, const Survey& ends) {
    for (std::size_t i = 0; i < starts.kept.size(); ++i) starts.kept[i] = (starts.kept[i] + ends.kept[i]) / 2;
    // One bin has a direction too.
    starts.course.append(
        {ends.course.last, ends.course.last, ends.course.neverFalls, ends.course.neverRises});
    return starts;
}

/// See Graduation::origin.
long double originFor(const std::vector<long double>& values) {
    long double low = HUGE_VALL;
    long double high = -HUGE_VALL;
    for (const long double value : values) {
        if (!std::isfinite(value)) continue;
        low = std::min(low, value);
        high = std::max(high, value);
    }
    const long double size = std::min(std::abs(low), std::abs(high));
    const long double span = std::max(high - low, 1.0L);
    const bool losesDigits = size > 0x1p53L && span < 0x1p52L;
    if (low > high || size > 0x1p64L || !(losesDigits || size > 1e10L * span)) return 0;
    long double round = 1;
    while (round * 10 <= span) round *= 10;
    return low - std::fmod(low, round);
}

std::vector<double> countedFrom(long double origin, const Survey& survey) {
    std::vector<double> offsets;
    offsets.reserve(survey.kept.size());
    for (const long double value : survey.kept) offsets.push_back(static_cast<double>(value - origin));
    return offsets;
}

} // namespace

Graduation readGraduation(const AxisInfo& axis, const Job& job) {
    if (!axis.scale && !axis.bins) throw Error(Status::InvalidArgument, "The axis has no coordinates");
    const Survey first = surveyOf(axis.scale ? *axis.scale : axis.bins->starts, job);
    const auto surveyBeside = [&](const Source& source) {
        Survey other = surveyOf(source, job);
        requireSameExtents({first.extent}, {other.extent}, source.text());
        return other;
    };
    const Survey middles = axis.scale ? first : middlesOf(first, surveyBeside(axis.bins->ends));
    const long double origin = originFor(first.kept);
    Graduation graduation{first.extent, middles.course.order(), first.dtype, countedFrom(origin, middles),
                          first.spacing};
    graduation.originParts[0] = static_cast<double>(origin);
    graduation.originParts[1] = static_cast<double>(origin - graduation.originParts[0]);
    if (first.spacing > 1) return graduation;
    if (axis.errors) graduation.errors = countedFrom(0, surveyBeside(*axis.errors));
    if (axis.bins) {
        graduation.starts = countedFrom(origin, surveyBeside(axis.bins->starts));
        graduation.ends = countedFrom(origin, surveyBeside(axis.bins->ends));
        graduation.isHistogram = axis.bins->areEdges && graduation.isOrdered();
    }
    return graduation;
}

} // namespace h5prism::datasets
