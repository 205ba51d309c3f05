#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>
#include <h5prism/datasets.hpp>

#include <bit>
#include <complex>
#include <numeric>

namespace h5prism::test {
namespace {

using datasets::read;
using stream::Array;
using testing::ElementsAre;

constexpr std::int64_t kLarge = (1LL << 60) + 1;

class Library : public testing::Test {
protected:
    Library() {
        const Id file = createFile(in);
        std::vector<std::int16_t> counting(24);
        std::iota(counting.begin(), counting.end(), 0);
        writeDataset(file, "/x", {2, 3, 4}, counting);
        const double gain = 2;
        writeAttribute(file, "/x", "gain", H5T_NATIVE_DOUBLE, {}, &gain);
        // The second column has no value left, and the sum of the third is beyond a double.
        const std::int64_t fill = -9;
        writeDataset<std::int64_t>(file, "/holes", {2, 3}, {1, fill, kLarge, fill, fill, 2});
        writeAttribute(file, "/holes", "_FillValue", H5T_NATIVE_INT64, {1}, &fill);
    }

    [[nodiscard]] Array open(const std::string& path) const { return Array::open(in + "::" + path); }
    [[nodiscard]] std::string to(const std::string& path) const { return out + "::" + path; }
    template <class T>
    [[nodiscard]] T fillValueOf(const char* path) const {
        const Id file = H5Fopen(out.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
        T fill{};
        ok(H5Aread(Id(H5Aopen_by_name(file, path, "_FillValue", H5P_DEFAULT, H5P_DEFAULT)),
                   makeType(kDTypeOf<T>), &fill));
        return fill;
    }

    TempFolder folder;
    std::string in = folder / "in.h5";
    std::string out = folder / "out.h5";
};

TEST_F(Library, TakesTextOfEveryKindAndBracedNames) {
    const std::string text = in + "::/x[1, ::2, -1]";
    const char* const inPointer = in.c_str();
    for (const Array& array :
         {Array::open(text), Array::open(text.c_str()), Array::open(std::string_view(text)),
          Array::open({inPointer, "/x[1, ::2, -1]"}), open("/x").sliced("1, ::2, -1")})
        EXPECT_THAT(read<int>(array), ElementsAre(15, 23));
    EXPECT_THAT(read<double>(text), ElementsAre(15, 23));
    EXPECT_THAT(*datasets::Dataset(text).shape(), ElementsAre(2));
    EXPECT_THAT(*datasets::Dataset({inPointer, "/x"}).shape(), ElementsAre(2, 3, 4));
    EXPECT_THAT(datasets::describe(text).extents, ElementsAre(2));
    EXPECT_EQ(datasets::list(in).total, 2);
    EXPECT_EQ(datasets::list({in}).total, 2);
    EXPECT_EQ(datasets::walk(in + "::/x", false).entries.at(0).name, "/x");
    EXPECT_EQ(datasets::readElement(text, {1}).value.text, "23");
    EXPECT_EQ(datasets::readTable(text, {.rowAxis = 0, .rows = 2, .columns = 1}).cells.at(0).text, "15");
    EXPECT_THAT(datasets::exportValues(text, folder / "x.npy").extents, ElementsAre(2));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "names no file", [] { return Array::open(""); }));
}

TEST_F(Library, TakesTextOnEitherSideOfAJob) {
    const char* const inPointer = in.c_str();
    const char* const outPointer = out.c_str();
    datasets::convert(in + "::/x[0, 0]", {.to = DType::Float32}, to("/a"));
    datasets::convert({inPointer, "/x[0, 1]"}, {}, to("/b"));
    datasets::convert(in + "::/x[0, 2]", {}, {outPointer, "/c"});
    datasets::convert({inPointer, "/x[1, 0]"}, {}, {outPointer, "/d"});
    datasets::contract("ijk->i", {open("/x")}, to("/e"));
    EXPECT_THAT(readDataset<int>(out, "/a"), ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(readDataset<int>(out, "/b"), ElementsAre(4, 5, 6, 7));
    EXPECT_THAT(readDataset<int>(out, "/c"), ElementsAre(8, 9, 10, 11));
    EXPECT_THAT(readDataset<int>(out, "/d"), ElementsAre(12, 13, 14, 15));
    EXPECT_THAT(readDataset<int>(out, "/e"), ElementsAre(66, 210));

    EXPECT_EQ(datasets::compare(to("/a"), to("/b")).report.mismatches, 4);
    EXPECT_EQ(datasets::compare({in, "/x[0, 0]"}, to("/a")).report.mismatches, 0);
    EXPECT_EQ(datasets::compare(Array::of(std::vector{0, 1, 2, 9}), to("/a")).report.mismatches, 1);
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "names no dataset",
                          [&] { return datasets::write(open("/x"), out); }));
}

TEST_F(Library, WritesAndReadsVectorsOfStandardTypes) {
    const std::vector<std::complex<float>> signal{{1, 2}, {3, -4}};
    datasets::write(signal, to("/z"));
    datasets::write(std::array{1LL, -2LL}, {out, "/n"}, {.to = DType::Int8});
    datasets::write(std::vector<double>(), to("/none"));
    datasets::write(datasets::asTensor(signal, {2, 1}), to("/column"));
    EXPECT_THAT(readDataset<Complex<float>>(out, "/z"),
                ElementsAre(Complex<float>{1, 2}, Complex<float>{3, -4}));
    EXPECT_THAT(readDataset<int>(out, "/n"), ElementsAre(1, -2));

    EXPECT_THAT(read<std::complex<double>>(to("/column")),
                ElementsAre(std::complex(1.0, 2.0), std::complex(3.0, -4.0)));
    EXPECT_THAT(read<float>(to("/z"), {.part = ComplexPart::Imag}), ElementsAre(2, -4));
    EXPECT_THAT(read<float>(to("/none")), ElementsAre());
    EXPECT_EQ(
        datasets::contract("i,i", {Array::of(signal), Array::of(signal)}).values<std::complex<float>>()[0],
        signal[0] * signal[0] + signal[1] * signal[1]);
    EXPECT_TRUE(
        failsWith(Status::ConversionFailed, Remedy::ChoosePart, [&] { return read<float>(to("/z")); }));
    EXPECT_TRUE(
        failsWith(Status::ValueOutOfRange, Remedy::Saturate, [&] { return read<unsigned>(to("/n")); }));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "2 values", [&] { return Array::of(signal, {3}); }));
}

TEST_F(Library, RefusesAVectorThatIsLargerThanTheMemory) {
    const std::uint8_t one = 1;
    const Array huge = Array::of(ConstTensor{{DType::UInt8, {1ULL << 50}, {0}}, &one});
    EXPECT_TRUE(
        failsWith(Status::AllocationFailed, "more than the memory", [&] { return read<float>(huge); }));
}

TEST_F(Library, SumsOverAxesAsNumPyCountsThem) {
    const Array x = open("/x");
    EXPECT_THAT(datasets::sum(x, {0}).extents(), ElementsAre(3, 4));
    EXPECT_THAT(read<int>(datasets::sum(x, {0, -1})), ElementsAre(60, 92, 124));
    EXPECT_THAT(read<int>(datasets::sum(x, Axes{1, 2})), ElementsAre(66, 210));
    EXPECT_THAT(read<int>(datasets::sum(datasets::sum(x, {-1}), {0})), ElementsAre(60, 92, 124));
    EXPECT_THAT(read<int>(datasets::sum(x)), ElementsAre(276));
    EXPECT_THAT(read<int>(datasets::sum(datasets::sum(x))), ElementsAre(276));
    EXPECT_THAT(read<double>(datasets::reduce(x, {-1, -2}, ReduceOp::Mean)), ElementsAre(5.5, 17.5));
    for (const std::vector<int>& axes : {std::vector{3}, {-4}, {0, -3}})
        EXPECT_TRUE(failsWith(Status::InvalidArgument, "", [&] { return datasets::sum(x, axes); }));

    const std::vector<Array> each = datasets::toArrays(datasets::sum(x, {.axisSets = {{0, 1}, {1, 2}}}));
    EXPECT_THAT(read<int>(each.at(0)), ElementsAre(60, 66, 72, 78));
    EXPECT_THAT(read<int>(each.at(1)), ElementsAre(66, 210));
    static_assert(std::is_same_v<decltype(datasets::sum(x, {{Axes{0}}})), datasets::Sums>);
}

TEST_F(Library, TakesAnExpressionAsAnArray) {
    const Array doubled = Array::open("=2 * {" + open("/x").name() + "}[1]");
    EXPECT_THAT(read<int>(datasets::sum(doubled, {1})), ElementsAre(108, 140, 172));
    EXPECT_THAT(read<double>(datasets::reduce(doubled, {1}, ReduceOp::Median)), ElementsAre(27, 35, 43));
}

TEST_F(Library, PassesMissingValuesFromJobToJob) {
    const Array columns = datasets::sum(open("/holes"), {0});
    EXPECT_THAT(columns.notes(), testing::Contains(testing::HasSubstr("3 values are missing")));
    EXPECT_EQ(datasets::statistics(columns).statistics.missing, 1);
    EXPECT_THAT(read<std::int64_t>(datasets::sum(columns)), ElementsAre(kLarge + 3));
    EXPECT_THAT(read<std::int64_t>(datasets::reduce(columns, {0}, ReduceOp::Min)), ElementsAre(1));

    datasets::write(columns, to("/sums"));
    EXPECT_THAT(readDataset<std::int64_t>(out, "/sums"),
                ElementsAre(1, fillValueOf<std::int64_t>("/sums"), kLarge + 2));
    datasets::convert(columns.sliced(":2"), {.to = DType::UInt8}, to("/bytes"));
    EXPECT_THAT(readDataset<std::uint8_t>(out, "/bytes"),
                ElementsAre(1, fillValueOf<std::uint8_t>("/bytes")));
    datasets::write(columns.sliced(":2"), to("/floats"), {.to = DType::Float32});
    EXPECT_THAT(readDataset<float>(out, "/floats"), ElementsAre(1, testing::IsNan()));
    EXPECT_THAT(fillValueOf<float>("/floats"), testing::IsNan());
}

TEST_F(Library, NeverReadsAMissingValueAsANumber) {
    const Array holes = open("/holes");
    EXPECT_THAT(read<std::int64_t>(holes.sliced(":, 2")), ElementsAre(kLarge, 2));
    EXPECT_THAT(read<std::int64_t>(holes.sliced("0"), {.saturate = true}), ElementsAre(1, 0, kLarge));
    EXPECT_THAT(read<std::int64_t>(holes.withExactIntegers().sliced("0")), ElementsAre(1, -9, kLarge));
    const Array narrow = Array::of<std::int16_t>({4, 7, 5}, {3}, 7);
    for (const Array& array : {holes.sliced("0"), narrow}) {
        EXPECT_TRUE(
            failsWith(Status::ValueOutOfRange, "[1] is missing", [&] { return read<std::int64_t>(array); }));
        EXPECT_TRUE(isMissing(read<double>(array)[1]));
        EXPECT_TRUE(isMissing(read<float>(array.withExactIntegers())[1]));
    }
}

TEST_F(Library, FindsAMarkThatNoValueUses) {
    // The usual mark of uint8 is 255, and the next candidate 254.
    datasets::convert(Array::of<std::int32_t>({255, -1, 254}, {3}, 0xffffffff), {.to = DType::UInt8},
                      to("/y"));
    EXPECT_THAT(readDataset<int>(out, "/y"), ElementsAre(255, 253, 254));
    EXPECT_EQ(fillValueOf<int>("/y"), 253);

    // These sums take more values at the far end of their type than a conversion would look through.
    std::vector<std::int64_t> lowest(70'000);
    std::iota(lowest.begin(), lowest.end(), INT64_MIN);
    lowest.push_back(5);
    const Array sums = datasets::sum(Array::of(lowest, {1, lowest.size()}, 5), {0});
    EXPECT_EQ(datasets::statistics(sums).statistics.missing, 1);
    lowest.pop_back();
    EXPECT_EQ(read<std::int64_t>(sums.sliced(":-1")), lowest);
}

TEST_F(Library, WritesADatasetsArrayWithItsAttributes) {
    datasets::write(open("/x").sliced("1, :2, ::-2"), to("/y"),
                    {.compression = Compression::Gzip, .chunk = {1, 2}});
    EXPECT_THAT(readDataset<int>(out, "/y"), ElementsAre(15, 13, 19, 17));
    EXPECT_EQ(datasets::Attributes(to("/y")).get<double>("gain"), 2);
    EXPECT_THAT(datasets::describe(to("/y")).storage->chunk, ElementsAre(1, 2));
    datasets::write(open("/holes"), to("/holes"));
    EXPECT_EQ(readDataset<std::int64_t>(out, "/holes"), readDataset<std::int64_t>(in, "/holes"));
    EXPECT_EQ(fillValueOf<std::int64_t>("/holes"), -9);
}

class ArrayInMemory : public OnEachDevice {};
H5PRISM_ON_EACH_DEVICE(ArrayInMemory);

TEST_P(ArrayInMemory, IsConvertedAndWrittenLikeADataset) {
    const TempFolder folder;
    const std::string out = folder / "out.h5";
    const device::OwnedTensor tensor =
        device::copyTo(GetParam(), datasets::asTensor(std::array{1.5, 2.0, 3.0, 4.0, 5.0, 300.0}, {2, 3}));
    const Array array = Array::of(tensor.view());
    const Job job{{.device = GetParam()}};
    EXPECT_TRUE(failsWith(Status::ValueOutOfRange, "[1, 2]",
                          [&] { return datasets::convert(array, {.to = DType::UInt8}, {out, "/y"}, job); }));
    const datasets::Converted converted = datasets::convert(
        array, {.to = DType::UInt8, .saturate = true, .permutation = {1, 0}}, {out, "/y"}, job);
    EXPECT_EQ(converted.loss.changed, 2);
    EXPECT_THAT(readDataset<int>(out, "/y"), ElementsAre(2, 4, 2, 5, 3, 255));

    hdf5::Writer writer(out + "::/both", {.names = {"a", "b"}});
    datasets::write(array.sliced("::-1, 1"), writer, "a", {}, job);
    datasets::write(std::vector{7, 8}, writer, "b");
    writer.commit();
    EXPECT_THAT(readDataset<double>(out, "/both/a"), ElementsAre(5, 2));
    EXPECT_THAT(readDataset<int>(out, "/both/b"), ElementsAre(7, 8));
}

TEST_F(Library, RefusesAMarkThatNoElementCanHave) {
    const auto total = [](auto values, std::uint64_t mark) {
        return read<double>(datasets::sum(Array::of(std::move(values), {3}, mark))).front();
    };
    const std::vector<float> floats{1, -999, 3};
    const std::vector<double> doubles{1, -999, 3};
    const std::vector<std::int16_t> shorts{1, -999, 3};
    EXPECT_EQ(total(floats, std::bit_cast<std::uint32_t>(-999.0F)), 4);
    EXPECT_EQ(total(doubles, std::bit_cast<std::uint64_t>(-999.0)), 4);
    EXPECT_EQ(total(shorts, -999), 4);
    EXPECT_EQ(total(shorts, static_cast<std::uint16_t>(-999)), 4);
    for (const int value : {-999, 9999}) {
        EXPECT_TRUE(failsWith(Status::InvalidArgument, "bit_cast", [&] { return total(floats, value); }));
        EXPECT_TRUE(failsWith(Status::InvalidArgument, "bit_cast", [&] { return total(doubles, value); }));
    }
    for (const int value : {-32769, 65536 + 3})
        EXPECT_TRUE(failsWith(Status::InvalidArgument, "fit int16", [&] { return total(shorts, value); }));
}

} // namespace
} // namespace h5prism::test
