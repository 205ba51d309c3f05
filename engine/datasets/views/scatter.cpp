#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/datasets/views/cut_values.hpp"
#include "engine/datasets/views/pictures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

namespace h5prism::datasets {
namespace {

/// More points than this are shown as a density.
constexpr std::size_t kMaxPoints = 4000;
/// The margin on each side of the values, as a fraction of their range.
constexpr double kMargin = 0.04;

double positionOf(double value, const ScatterAxis& axis) {
    return axis.logarithmic ? std::log10(value) : value;
}

/// Visits the same tiles of two cuts.
class Pairs {
public:
    using Visitor = std::function<void(const Box&, std::span<const double> xs, std::span<const double> ys)>;

    Pairs(const Cut& x, const Cut& y, const Job& job)
        : x_(CutValues(stream::Array::open(x.source), x, job).rounded()),
          y_(CutValues(stream::Array::open(y.source), y, job).rounded()),
          same_(x.source == y.source && x.selection == y.selection && x.folds == y.folds &&
                x.skipNan == y.skipNan && x_.partBeforeReducing() == y_.partBeforeReducing() &&
                x_.held() == y_.held()),
          job_(job) {
        requireSameExtents(y_.extents(), x_.extents(),
                           fmt::format("{}, to plot {} against it", x_.input().name(), y_.input().name()));
    }

    [[nodiscard]] const Extents& extents() const { return y_.extents(); }

    std::vector<Hole> forEach(const Visitor& visit) const {
        std::vector<Hole> holes;
        stream::TilePlan plan = y_.planFor(wholeBox(extents()), &holes);
        if (!same_) plan.inputs.push_back(x_.values());
        std::vector<std::pair<HostBytes, HostBytes>> scratch(availableThreads());
        stream::Pass(job_).forEachTile(plan, [&](stream::PassTile& tile) {
            const MarkedValues ys = y_.view(tile);
            const MarkedValues xs = same_ ? ys : x_.view(tile, 1);
            auto& [xRoom, yRoom] = scratch[tile.worker()];
            visit(tile.box(), xs.reals<double>(x_.part(), xRoom), ys.reals<double>(y_.part(), yRoom));
        });
        return holes;
    }

private:
    CutValues x_;
    CutValues y_;
    bool same_;
    const Job& job_;
};

struct Reach {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    void add(const Reach& other) {
        low = std::min(low, other.low);
        high = std::max(high, other.high);
    }

    void frame(ScatterAxis& axis) const {
        if (axis.low != axis.high) return;
        if (low > high) {
            axis.high = axis.low + 1;
            return;
        }
        const double share = axis.isBinned ? 0 : kMargin;
        const double margin =
            low < high ? high * share - low * share : std::max(std::abs(low) * kMargin, 0.5);
        axis.low = std::max(low - margin, std::numeric_limits<double>::lowest());
        axis.high = std::min(high + margin, std::numeric_limits<double>::max());
    }
};

void frame(const Pairs& pairs, ScatterAxis& x, ScatterAxis& y) {
    Reach across;
    Reach up;
    std::mutex mutex;
    pairs.forEach([&](const Box& /*box*/, std::span<const double> xs, std::span<const double> ys) {
        Reach tileAcross;
        Reach tileUp;
        for (std::size_t i = 0; i < xs.size(); ++i) {
            const double px = positionOf(xs[i], x);
            const double py = positionOf(ys[i], y);
            if (!std::isfinite(px) || !std::isfinite(py)) continue;
            tileAcross.add({px, px});
            tileUp.add({py, py});
        }
        const std::scoped_lock lock(mutex);
        across.add(tileAcross);
        up.add(tileUp);
    });
    across.frame(x);
    up.frame(y);
}

/// Gives the pixel of a value, with a fraction. As in a histogram, the last bin includes its end.
class Placing {
public:
    explicit Placing(const ScatterAxis& axis)
        : axis_(axis), pixels_(static_cast<double>(axis.pixels)), scale_(pixels_ / (axis.high - axis.low)) {}

    double operator()(double value) const {
        const double position = positionOf(value, axis_);
        const double pixel = (position - axis_.low) * scale_;
        return axis_.isBinned && position <= axis_.high ? std::min(pixel, pixels_ - 1) : pixel;
    }

private:
    const ScatterAxis& axis_;
    double pixels_;
    double scale_;
};

struct Point {
    std::uint64_t index;
    double x;
    double y;
};

} // namespace

Scatter scatter(const ScatterAxis& x, const ScatterAxis& y, const Job& job) {
    Scatter made{.x = x, .y = y};
    const std::uint64_t width = made.x.pixels = std::max<std::uint64_t>(x.pixels, 1);
    const std::uint64_t height = made.y.pixels = std::max<std::uint64_t>(y.pixels, 1);
    if (checkedProduct(width, height) > kMaxPictureCells)
        throw Error(Status::LimitExceeded,
                    fmt::format("A scatter plot cannot have {} x {} pixels", width, height));
    const Pairs pairs(x.cut, y.cut, job);
    if (x.low == x.high || y.low == y.high) frame(pairs, made.x, made.y);

    made.counts.resize(width * height);
    std::vector<Point> points;
    std::mutex mutex;
    const auto columns = static_cast<double>(width);
    const auto rows = static_cast<double>(height);
    const Placing across(made.x);
    const Placing up(made.y);
    made.holes = pairs.forEach([&](const Box& box, std::span<const double> xs, std::span<const double> ys) {
        std::vector<std::uint32_t> pixels;
        std::vector<std::size_t> firstVisible;
        pixels.reserve(xs.size());
        for (std::size_t i = 0; i < xs.size(); ++i) {
            const double column = across(xs[i]);
            const double row = up(ys[i]);
            if (!(column >= 0 && column < columns && row >= 0 && row < rows)) continue;
            pixels.push_back(static_cast<std::uint32_t>(row) * width + static_cast<std::uint32_t>(column));
            if (firstVisible.size() < kMaxPoints) firstVisible.push_back(i);
        }
        const std::scoped_lock lock(mutex);
        for (const std::uint32_t pixel : pixels) ++made.counts[pixel];
        made.visible += pixels.size();
        if (made.visible > kMaxPoints) return;
        for (const std::size_t i : firstVisible)
            points.push_back({indexInWhole(i, box, pairs.extents()), xs[i], ys[i]});
    });
    if (made.visible > kMaxPoints || x.isBinned) return made;

    made.counts.clear();
    std::ranges::sort(points, {}, &Point::index);
    for (const Point& point : points) {
        made.indices.push_back(point.index);
        made.xs.push_back(point.x);
        made.ys.push_back(point.y);
    }
    return made;
}

} // namespace h5prism::datasets
