#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/service/demo/demo.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

namespace h5prism::service::demo {
namespace {

constexpr std::size_t kVolumeSide = 256;
constexpr std::uint64_t kChunkSide = 64;
constexpr float kBrightestVoxel = 4095; // A 12-bit detector.
constexpr float kMicrometresPerVoxel = 0.5F;

/// In a picture that spans -1 to 1; the imaginary axis points down.
using Point = std::complex<float>;
using Stroke = std::vector<Point>;
/// kVolumeSide rows of kVolumeSide values.
using Picture = std::vector<float>;

float distanceTo(const Stroke& stroke, Point point) {
    float nearest = std::numeric_limits<float>::max();
    for (std::size_t end = 1; end < stroke.size(); ++end) {
        const Point along = stroke[end] - stroke[end - 1];
        const Point away = point - stroke[end - 1];
        const float part = (away.real() * along.real() + away.imag() * along.imag()) / std::norm(along);
        nearest = std::min(nearest, std::norm(away - std::clamp(part, 0.F, 1.F) * along));
    }
    return std::sqrt(nearest);
}

/// A glowing tube along `stroke`, with a ripple between -1 and 1 laid over it.
Picture drawTube(const Stroke& stroke, float (*ripple)(Point)) {
    constexpr float kRadius = 0.16F;
    const auto place = [](std::size_t index) {
        return (static_cast<float>(index) + 0.5F) * 2 / kVolumeSide - 1;
    };
    Picture picture(kVolumeSide * kVolumeSide);
    for (std::size_t at = 0; at < picture.size(); ++at) {
        const Point point(place(at % kVolumeSide), place(at / kVolumeSide));
        const float distance = distanceTo(stroke, point);
        const float tube = std::sqrt(std::max(0.F, 1 - distance * distance / (kRadius * kRadius)));
        const float glow = 0.36F * std::exp(-distance / 0.3F);
        const float wave = ripple(point);
        picture[at] = tube * (1 + 0.2F * wave) + glow * (1 + 0.6F * wave);
    }
    return picture;
}

/// Waves from two slits.
Picture drawH() {
    return drawTube(
        {{-0.45F, -0.55F}, {-0.45F, 0.55F}, {-0.45F, 0}, {0.45F, 0}, {0.45F, 0.55F}, {0.45F, -0.55F}},
        [](Point point) {
            return (std::cos(70 * std::abs(point + 0.45F)) + std::cos(70 * std::abs(point - 0.45F))) / 2;
        });
}

/// A spiral.
Picture drawFive() {
    static constexpr Point kBowl(0.14F, 0.235F);
    constexpr int kArcSteps = 16;
    Stroke stroke{{0.42F, -0.55F}, {-0.36F, -0.55F}, {-0.44F, -0.06F}};
    for (int step = 0; step <= kArcSteps; ++step) {
        const float turn = static_cast<float>(step) / kArcSteps - 0.5F;
        stroke.push_back(kBowl + std::polar(0.315F, turn * std::numbers::pi_v<float>));
    }
    stroke.emplace_back(-0.45F, 0.55F);
    return drawTube(stroke, [](Point point) {
        return std::cos(9 * std::arg(point - kBowl) + 60 * std::abs(point - kBowl));
    });
}

/// Rays.
Picture drawPrism() {
    return drawTube({{0, -0.55F}, {0.6F, 0.52F}, {-0.6F, 0.52F}, {0, -0.55F}},
                    [](Point point) { return std::cos(36 * std::arg(point - Point(0, 0.16F))); });
}

Picture transposed(const Picture& picture) {
    Picture result(picture.size());
    for (std::size_t at = 0; at < picture.size(); ++at)
        result[at] = picture[at % kVolumeSide * kVolumeSide + at / kVolumeSide];
    return result;
}

Picture matrixProduct(const Picture& left, const Picture& right) {
    Picture product(left.size());
    for (std::size_t at = 0; at < left.size(); ++at) {
        float* const row = &product[at / kVolumeSide * kVolumeSide];
        const float* const other = &right[at % kVolumeSide * kVolumeSide];
        const float weight = left[at];
        for (std::size_t column = 0; column < kVolumeSide; ++column) row[column] += weight * other[column];
    }
    return product;
}

/// The voxel at (z, y, x) is yx[y, x] * zx[z, x] * zy[z, y].
struct Sculpture {
    Picture yx;
    Picture zx;
    Picture zy;

    [[nodiscard]] std::array<float, kVolumeSide> row(std::size_t z, std::size_t y) const {
        std::array<float, kVolumeSide> voxels{};
        for (std::size_t x = 0; x < kVolumeSide; ++x) {
            voxels[x] = yx[y * kVolumeSide + x] * zx[z * kVolumeSide + x] * zy[z * kVolumeSide + y];
        }
        return voxels;
    }
};

/// The shadow is `factor` times `others`. This moves it half of the way to `wanted`.
Picture corrected(Picture factor, const Picture& others, const Picture& wanted) {
    const float total = std::accumulate(wanted.begin(), wanted.end(), 0.F);
    for (std::size_t at = 0; at < factor.size(); ++at) {
        factor[at] = std::sqrt(factor[at] * wanted[at] / total / others[at]);
    }
    return factor;
}

/// Iterative proportional fitting: the product of three pictures, bent until they are its shadows.
Sculpture carve(const Job& job) {
    constexpr int kRounds = 6;
    const Sculpture wanted{drawH(), drawFive(), drawPrism()};
    Sculpture now = wanted;
    for (int round = 0; round < kRounds; ++round) {
        job.throwIfStopped();
        now = {corrected(now.yx, matrixProduct(transposed(now.zy), now.zx), wanted.yx),
               corrected(now.zx, matrixProduct(now.zy, now.yx), wanted.zx),
               corrected(now.zy, matrixProduct(now.zx, transposed(now.yx)), wanted.zy)};
    }
    return now;
}

void writeAxes(hdf5::Writer& writer) {
    std::vector<float> positions(kVolumeSide);
    for (std::size_t index = 0; index < kVolumeSide; ++index) {
        positions[index] = static_cast<float>(index) * kMicrometresPerVoxel;
    }
    // The pictures' first rows are their tops, so the axes that run along rows fall.
    const std::vector<float> falling(positions.rbegin(), positions.rend());
    for (const std::string axis : {"z", "y", "x"}) {
        writeArray(writer, axis, {kVolumeSide}, axis == "x" ? positions : falling,
                   "Positions along an axis of /volume");
        writer.setAttribute(axis, "units", "\xC2\xB5m");
    }
    writer.setAttribute("volume", "axes", "z:y:x");
    writer.setAttribute("volume", "DIMENSION_LABELS", std::vector<std::string>{"z", "y", "x"});
}

} // namespace

void writeVolume(hdf5::Writer& writer, const Job& job) {
    const Sculpture sculpture = carve(job);
    float brightest = 0;
    for (std::size_t line = 0; line < kVolumeSide * kVolumeSide; ++line) {
        brightest =
            std::max(brightest, std::ranges::max(sculpture.row(line / kVolumeSide, line % kVolumeSide)));
    }

    hdf5::DatasetWriter& dataset = writer.createDataset(
        "volume", {DType::UInt16, Extents(3, kVolumeSide), Compression::Gzip, Extents(3, kChunkSide)});
    const Tiling bars(Extents(3, kVolumeSide), {kChunkSide, kChunkSide, kVolumeSide});
    parallelFor(bars.size(), availableThreads(), [&](std::uint64_t index, unsigned /*worker*/) {
        job.throwIfStopped();
        const Box bar = bars[index];
        const float scale = kBrightestVoxel / brightest;
        HostTensor counts(DType::UInt16, bar.extents);
        std::uint16_t* next = counts.values<std::uint16_t>().data();
        for (std::size_t line = 0; line < kChunkSide * kChunkSide; ++line) {
            const auto voxels =
                sculpture.row(bar.origin[0] + line / kChunkSide, bar.origin[1] + line % kChunkSide);
            for (const float voxel : voxels) *next++ = static_cast<std::uint16_t>(voxel * scale);
        }
        dataset.write(bar.origin, counts.view());
    });
    writer.setAttribute("volume", "long_name", "Brightness");
    writer.setAttribute("volume", "units", "counts");
    writer.setAttribute("volume", "description", "A shadow sculpture: sum it along each axis");
    writeAxes(writer);
}

} // namespace h5prism::service::demo
