#include "engine/core/engine.hpp"
#include "engine/datasets/views/volume/render.hpp"
#include "tests/engine/views/views_fixture.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace h5prism::test {
namespace {

using stream::Array;

Vector3 cross(const Vector3& a, const Vector3& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Vector3 unit(const Vector3& a) {
    const double length = std::hypot(a[0], a[1], a[2]);
    return {a[0] / length, a[1] / length, a[2] / length};
}

class Volumes : public Views, public testing::WithParamInterface<Device> {
protected:
    void SetUp() override {
        if (!GetParam().isGpu()) return;
        H5PRISM_SKIP_WITHOUT_GPU();
    }

    static VolumeFrame render(const Array& array, const VolumeQuery& query, Job job = {}) {
        job.settings.device = GetParam();
        VolumeFrame frame = datasets::renderVolume(array, query, job);
        EXPECT_EQ(frame.device, GetParam());
        return frame;
    }

    static VolumeQuery queryFor(const Array& array, Rendering rendering) {
        const Extents& extents = array.extents();
        return {{{}, selectAll(extents)}, rendering, {{{extents[0]}, {extents[1]}, {extents[2]}}}};
    }

    /// A pixel for each `step` elements of the two other axes, which have a spacing of 1.
    static void lookAlong(VolumeQuery& query, std::size_t axis, std::uint32_t step = 1) {
        const std::size_t down = axis == 0 ? 1 : 0;
        const std::size_t across = axis == 2 ? 1 : 2;
        const Extents extents = query.cut.bounds().extents;
        Camera& camera = query.camera;
        camera = {.pixel = static_cast<double>(step),
                  .width = static_cast<std::uint32_t>(extents[across] / step),
                  .height = static_cast<std::uint32_t>(extents[down] / step)};
        camera.forward[axis] = camera.down[down] = camera.right[across] = 1;
        for (const std::size_t side : {down, across})
            camera.corner[side] = static_cast<double>(extents[side]) / -2;
    }

    /// From any side, at a square of this side around the middle.
    void lookAskew(VolumeQuery& query, double side, std::uint32_t pixels) {
        std::normal_distribution<double> normal;
        Camera& camera = query.camera;
        camera = {.pixel = side / pixels, .width = pixels, .height = pixels};
        camera.forward = unit({normal(random_), normal(random_), normal(random_)});
        camera.right = unit(cross(camera.forward, {normal(random_), normal(random_), normal(random_)}));
        camera.down = cross(camera.forward, camera.right);
        for (std::size_t axis = 0; axis < 3; ++axis)
            camera.corner[axis] = -(camera.right[axis] + camera.down[axis]) * side / 2;
    }

    static double totalOf(const VolumeFrame& frame) {
        return std::accumulate(frame.values.begin(), frame.values.end(), 0.0, [](double sum, double value) {
            return std::isnan(value) ? sum : sum + value;
        });
    }

    std::mt19937 random_{18};
};

H5PRISM_ON_EACH_DEVICE(Volumes);

TEST_P(Volumes, AlongAnAxisSumAndMaxAreThoseOfAPlainLoop) {
    constexpr std::int32_t kMissing = -7;
    for (int round = 0; round < 30; ++round) {
        const Extents extents{1 + random_() % 9, 1 + random_() % 9, 1 + random_() % 9};
        std::vector<std::int32_t> values(elementCount(extents));
        for (std::int32_t& value : values)
            value = random_() % 3 == 0 ? kMissing
                                       : static_cast<std::int32_t>(random_() % 2'000'000'000) - 900'000'000;
        const Array array = Array::of(values, extents, static_cast<std::uint32_t>(kMissing));
        const bool isSum = round % 2 == 0;
        const std::size_t axis = round % 3;
        VolumeQuery query = queryFor(array, isSum ? Rendering::Sum : Rendering::Max);
        for (Range& range : query.cut.selection) {
            range.start = random_() % range.count;
            range.count = 1 + random_() % (range.count - range.start);
        }
        // However the elements are spaced along the ray, each counts once.
        for (std::uint64_t i = 0; i < extents[axis]; ++i)
            query.spacings[axis].places.push_back(static_cast<double>(i * i));
        lookAlong(query, axis);

        const Box crop = query.cut.bounds();
        Extents pixels = crop.extents;
        pixels[axis] = 1;
        std::vector<double> expected(elementCount(pixels), NAN);
        Coordinates at(3);
        do {
            const double value = values[ravel(placeWithin(crop, {at, {}}).origin, extents)];
            Coordinates pixel = at;
            pixel[axis] = 0;
            double& soFar = expected[ravel(pixel, pixels)];
            if (value != kMissing)
                soFar = std::isnan(soFar) ? value : isSum ? soFar + value : std::max(soFar, value);
        } while (advance(at, crop.extents));
        EXPECT_THAT(render(array, query).values,
                    testing::Pointwise(testing::NanSensitiveDoubleEq(), expected))
            << round;
    }
}

TEST_P(Volumes, AnXRayFromAnySideKeepsTheTotal) {
    const Extents extents{20, 14, 9};
    std::vector<float> values(elementCount(extents));
    for (float& value : values) value = static_cast<float>(random_() % 100);
    const Array array = Array::of(values, extents);
    for (int round = 0; round < 8; ++round) {
        VolumeQuery query = queryFor(array, Rendering::Sum);
        query.spacings[2].step = 2.5;
        query.grain = round % 2 == 0 ? 0 : 2;
        lookAskew(query, 36, 180);
        // A ray passes this many elements in a length of 1, and an element's room is 2.5.
        const Vector3& forward = query.camera.forward;
        const double passed = std::hypot(forward[0], forward[1], forward[2] / 2.5);
        const double total = totalOf(render(array, query)) * 0.2 * 0.2 / passed / 2.5;
        EXPECT_NEAR(total / std::accumulate(values.begin(), values.end(), 0.0), 1, 0.01);
    }
}

TEST_P(Volumes, MaxShowsALonePeakWhereItLiesFromAnySideAndAtAnyGrain) {
    const Extents extents{40, 40, 40};
    for (int round = 0; round < 24; ++round) {
        const Coordinates peak{random_() % 40, random_() % 40, random_() % 40};
        std::vector<float> values(elementCount(extents));
        values[ravel(peak, extents)] = 9;
        const Array array = Array::of(values, extents);
        VolumeQuery query = queryFor(array, Rendering::Max);
        lookAskew(query, 72, round % 2 == 0 ? 72 : 30);
        query.grain = query.camera.pixel;
        const VolumeFrame frame = render(array, query);
        const auto pixel =
            static_cast<std::size_t>(std::ranges::find(frame.values, 9) - frame.values.begin());
        ASSERT_LT(pixel, frame.values.size()) << round;
        const Camera& camera = query.camera;
        const Coordinates place = unravel(pixel, {camera.height, camera.width});
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const double seen = camera.corner[axis] + frame.depths[pixel] * camera.forward[axis] +
                                camera.pixel * ((static_cast<double>(place[1]) + 0.5) * camera.right[axis] +
                                                (static_cast<double>(place[0]) + 0.5) * camera.down[axis]);
            EXPECT_NEAR(seen + 19.5, static_cast<double>(peak[axis]), 1.5 * camera.pixel);
        }
    }
}

TEST_P(Volumes, UnevenSpacingGivesEachElementItsOwnWidth) {
    const Array array = Array::of(std::vector<float>{1, 2, 3}, {1, 1, 3});
    VolumeQuery query = queryFor(array, Rendering::Max);
    // The cells' edges are at -1, 1, 5 and 11.
    query.spacings[2] = {3, 4, {0, 0.5, 2}};
    query.camera = {{0, -0.5, -6}, {0, 0, 1}, {0, 1, 0}, {1, 0, 0}, 1, 12, 1};
    EXPECT_THAT(render(array, query).values, testing::ElementsAre(1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3));
}

TEST_P(Volumes, ShadingAbsorbsByDepthAndTheNearHidesTheFar) {
    // Three slabs, of which the middle one is missing.
    std::vector<float> values(30, NAN);
    std::fill_n(values.begin(), 10, 10.F);
    std::fill_n(values.begin() + 20, 10, 1000.F);
    const Array array = Array::of(values, {30, 1, 1});
    VolumeQuery query = queryFor(array, Rendering::Shaded);
    lookAlong(query, 0);
    const auto pixel = [&] { return render(array, query).colours.at(0); };
    for (const std::vector<double>& bounds :
         {std::vector<double>{1, 100, 10'000}, std::vector<double>{0, 600, 1200}}) {
        query.transfer = {bounds, {0, 0xffff0000, 0xff0000ff, 0}, {0, 0.03, 0.07, 0}};
        EXPECT_NEAR(pixel() >> 24, 255 * (1 - std::exp(-0.3 - 0.7)), 2);
        query.transfer.densities = {0, 5, 5, 0};
        for (const double way : {1, -1}) {
            query.camera.forward[0] = way;
            const std::uint32_t red = pixel() >> 16 & 0xff;
            const std::uint32_t blue = pixel() & 0xff;
            EXPECT_GT(way > 0 ? red : blue, 200U);
            EXPECT_LT(way > 0 ? blue : red, 30U);
        }
    }
}

TEST_P(Volumes, LeapingOverClearSpaceChangesNoPixel) {
    const Extents extents{45, 50, 62};
    std::vector<float> values(elementCount(extents));
    for (int speck = 0; speck < 20; ++speck) values[random_() % values.size()] = 10;
    const Array array = Array::of(values, extents);
    for (int round = 0; round < 6; ++round) {
        VolumeQuery query = queryFor(array, Rendering::Shaded);
        lookAskew(query, 92, 92);
        query.transfer = {{1, 20}, {0, 0xffffffff, 0}, {0, 2, 0}};
        const std::vector<std::uint32_t> leaping =
            datasets::renderVolume(array, query, {{.device = Device::cpu()}}).colours;
        // A longer run of clear classes, which no value is in, leaves the rays nothing to leap over.
        query.transfer = {{1, 20, 30}, {0, 0xffffffff, 0, 0}, {0, 2, 0, 0}};
        const std::vector<std::uint32_t> stepping = render(array, query).colours;
        // Only the CPU leaps. A GPU rounds otherwise, which may change a colour by a level or two.
        const auto isAlike = [most = GetParam().isGpu() ? 2 : 0](std::uint32_t a, std::uint32_t b) {
            return std::ranges::all_of(std::array{0, 8, 16, 24}, [&](int shift) {
                return std::abs(static_cast<int>(a >> shift & 0xff) - static_cast<int>(b >> shift & 0xff)) <=
                       most;
            });
        };
        EXPECT_TRUE(std::ranges::equal(leaping, stepping, isAlike));
        EXPECT_GT(std::ranges::count_if(leaping, [](std::uint32_t pixel) { return pixel != 0; }), 15);
    }
}

TEST_P(Volumes, OneTooLargeForTheMemoryIsCoarserWithTheSameSumsAndSharpensWhenCropped) {
    const Extents extents{90, 96, 128};
    std::vector<std::uint16_t> values(elementCount(extents));
    for (std::uint16_t& value : values) value = static_cast<std::uint16_t>(random_() % 1000);
    const Cut cut = write(extents, values, chunked({7, 33, 50}));
    const Array array = Array::open(cut.source);
    const Job job{{.memory = 4 << 20}};
    const Extents step = datasets::surveyVolume(array, cut, Rendering::Sum, job).step;
    ASSERT_EQ(step, (Extents{2, 4, 4}));

    VolumeQuery query = queryFor(array, Rendering::Sum);
    lookAlong(query, 0, 4);
    std::vector<double> means(24 * 32);
    for (std::size_t i = 0; i < values.size(); ++i)
        means[i / 128 % 96 / 4 * 32 + i % 128 / 4] += values[i] / 16.0;
    EXPECT_THAT(render(array, query, job).values, testing::Pointwise(testing::DoubleNear(0.05), means));

    query.cut.selection = {{3, 1}, {40, 20}, {100, 28}};
    EXPECT_EQ(datasets::surveyVolume(array, query.cut, Rendering::Sum, job).step, Extents(3, 1));
    lookAlong(query, 0);
    EXPECT_EQ(render(array, query, job).values.at(29), values[ravel({3, 41, 101}, extents)]);
}

TEST_P(Volumes, ARayThroughADamagedChunkHasNoSumOrMax) {
    const Extents extents{64, 64, 128};
    const Id creation = chunked({16, 32, 32});
    ok(H5Pset_fletcher32(creation));
    const Cut cut = write(extents, std::vector<float>(elementCount(extents), 3), creation);
    damageChunk(cut, {16, 32, 64});
    const Array array = Array::open(cut.source);
    // The smaller memory merges elements as they are read, and a grain merges them afterwards.
    for (const Job& job : {Job{{.memory = 64 << 20}}, Job{{.memory = 4 << 20}}}) {
        for (int round = 0; round < 4; ++round) {
            VolumeQuery query = queryFor(array, round % 2 == 0 ? Rendering::Sum : Rendering::Max);
            query.grain = round < 2 ? 0 : 8;
            lookAlong(query, 0, 32);
            std::vector<double> expected(8, query.rendering == Rendering::Sum ? 192 : 3);
            expected[6] = NAN;
            const VolumeFrame frame = render(array, query, job);
            EXPECT_THAT(frame.values, testing::Pointwise(testing::NanSensitiveDoubleEq(), expected)) << round;
            EXPECT_NEAR(frame.depths[6], -8, 8);
        }
    }
}

TEST_P(Volumes, OneWithADamagedChunkIsKeptForTheFramesThatFollow) {
    const Extents extents{64, 64, 64};
    const Id creation = chunked({32, 32, 32});
    ok(H5Pset_fletcher32(creation));
    const Cut cut = write(extents, std::vector<std::uint8_t>(elementCount(extents), 3), creation);
    damageChunk(cut, {0, 32, 0});
    engine().cache().clear();
    const VolumeSurvey survey = datasets::surveyVolume(Array::open(cut.source), cut, Rendering::Sum);
    ASSERT_EQ(survey.holes.size(), 1U);
    EXPECT_EQ(survey.holes[0].box, (Box{{0, 32, 0}, {32, 32, 32}}));
    EXPECT_GE(engine().cache().bytes(Device::cpu()), elementCount(extents) * sizeof(float));
}

TEST_P(Volumes, AVastUnwrittenOneIsQuick) {
    const std::string file = folder_ / "vast.h5";
    const Id creation = chunked({64, 64, 64});
    const float fill = 2;
    ok(H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &fill));
    writeDataset(createFile(file), "/x", H5T_NATIVE_FLOAT, {100'000, 65'536, 65'536}, nullptr, creation);
    const Array array = Array::open(Source{file, "/x"});
    VolumeQuery query = queryFor(array, Rendering::Sum);
    lookAlong(query, 0, 16'384);
    EXPECT_THAT(render(array, query, {{.memory = 16 << 20}}).values,
                testing::AllOf(testing::SizeIs(16), testing::Each(200'000)));
}

TEST_P(Volumes, AnExpressionWithAReducedAxisIsAVolume) {
    std::vector<std::int16_t> values(2 * 3 * 2 * 2);
    std::iota(values.begin(), values.end(), 0);
    const Source source{write({2, 3, 2, 2}, values).source.file, "={/x} * 10"};
    VolumeQuery query{{source, selectAll({2, 3, 2, 2}), {{0, ReduceOp::Max}}}, Rendering::Sum};
    query.spacings = {Spacing{3}, Spacing{2}, Spacing{2}};
    lookAlong(query, 0);
    EXPECT_THAT(render(Array::open(source), query).values, testing::ElementsAre(480, 510, 540, 570));
}

TEST_P(Volumes, WhatCannotBeRenderedIsRefused) {
    const Array array = Array::of(std::vector<float>(8), {2, 2, 2});
    VolumeQuery query = queryFor(array, Rendering::Shaded);
    const auto attempt = [&] { return render(array, query); };
    lookAlong(query, 0);
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "colours", attempt));
    query.rendering = Rendering::Sum;
    query.cut.selection[0] = Range::index(0);
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "three axes", attempt));
    query.camera.width = query.camera.height = 5000;
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "pixels", attempt));
}

} // namespace
} // namespace h5prism::test
