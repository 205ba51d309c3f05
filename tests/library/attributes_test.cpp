#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>
#include <h5prism/datasets.hpp>

#include <complex>

namespace h5prism::test {
namespace {

using datasets::Attributes;
using testing::ElementsAre;
using Texts = std::vector<std::string>;

class TypedAttributes : public testing::Test {
protected:
    TypedAttributes() {
        const Id file = createFile(in);
        writeDataset<float>(file, "/group/x", {2}, {1, 2});
        const auto add = [&](const char* name, hid_t type, const Extents& extents, const auto& values) {
            writeAttribute(file, "/group", name, type, extents, &values);
        };
        add("large", H5T_NATIVE_UINT64, {}, UINT64_MAX);
        add("half", H5T_NATIVE_DOUBLE, {1}, 0.5);
        add("swapped", H5T_STD_I16BE, {2, 2}, std::array<std::uint8_t, 8>{0, 1, 0, 2, 1, 0, 255, 255});
        add("z", makeType(DType::Complex64), {}, Complex<float>{1, -2});
        const hsize_t three = 3;
        add("triple", Id(H5Tarray_create2(H5T_NATIVE_INT, 1, &three)), {}, std::array{4, 5, 6});

        const Id flag = H5Tenum_create(H5T_NATIVE_INT8);
        for (const std::int8_t value : {0, 1})
            ok(H5Tenum_insert(flag, value != 0 ? "TRUE" : "FALSE", &value));
        add("flag", flag, {}, std::int8_t{1});
        const Id fixed = H5Tcopy(H5T_C_S1);
        ok(H5Tset_size(fixed, 8));
        const Id variable = H5Tcopy(H5T_C_S1);
        ok(H5Tset_size(variable, H5T_VARIABLE));
        add("names", variable, {2}, std::array{"one", "a \"b\"\n"});
        const Id null = H5Screate(H5S_NULL);
        const Id empty =
            H5Acreate_by_name(file, "/group", "empty", fixed, null, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        writeAttribute(file, "/group/x", "units", fixed, {}, std::array<char, 8>{"mm"}.data());
        writeAttribute(file, "/", "title", fixed, {}, std::array<char, 8>{"run 7"}.data());
    }

    TempFolder folder;
    std::string in = folder / "in.h5";
};

TEST_F(TypedAttributes, GiveNumbersVectorsAndStrings) {
    const Attributes group(in + "::/group");
    EXPECT_THAT(group.names(),
                ElementsAre("empty", "flag", "half", "large", "names", "swapped", "triple", "z"));
    EXPECT_TRUE(group.has("half"));
    EXPECT_FALSE(group.has("units"));
    EXPECT_THAT(group.shape("swapped"), ElementsAre(2, 2));

    EXPECT_EQ(group.get<std::uint64_t>("large"), UINT64_MAX);
    EXPECT_EQ(group.get<float>("half"), 0.5F);
    EXPECT_EQ(group.get<std::complex<double>>("z"), std::complex(1.0, -2.0));
    EXPECT_THAT(group.get<std::vector<int>>("swapped"), ElementsAre(1, 2, 256, -1));
    EXPECT_THAT(group.get<std::vector<double>>("triple"), ElementsAre(4, 5, 6));
    EXPECT_TRUE(group.get<bool>("flag"));
    EXPECT_EQ(group.get<std::string>("flag"), "TRUE");
    EXPECT_THAT(group.get<Texts>("names"), ElementsAre("one", "a \"b\"\n"));
    EXPECT_EQ(group.get<std::string>("empty"), "");

    EXPECT_EQ(Attributes(in).get<std::string>("title"), "run 7");
    EXPECT_EQ(Attributes({in, "/group/x[1:]"}).get<std::string>("units"), "mm");
    EXPECT_THAT(datasets::Dataset(in + "::/group/x").attributes().get<Texts>("units"), ElementsAre("mm"));
}

TEST_F(TypedAttributes, SayWhatIsWrong) {
    const Attributes group(in + "::/group");
    EXPECT_TRUE(failsWith(Status::NoSuchName, "'absent'", [&] { return group.get<int>("absent"); }));
    EXPECT_TRUE(
        failsWith(Status::UnsupportedDatatype, "not a number", [&] { return group.get<int>("names"); }));
    EXPECT_TRUE(failsWith(Status::UnsupportedDatatype, "float64, not text",
                          [&] { return group.get<std::string>("half"); }));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "has 4 values", [&] { return group.get<int>("swapped"); }));
    EXPECT_TRUE(
        failsWith(Status::TensorMismatch, "has 2 values", [&] { return group.get<std::string>("names"); }));
    EXPECT_TRUE(failsWith(Status::ValueOutOfRange, "holds 256, which does not fit int8",
                          [&] { return group.get<std::vector<std::int8_t>>("swapped"); }));
    EXPECT_TRUE(failsWith(Status::ConversionFailed, "holds 0.5", [&] { return group.get<int>("half"); }));
    EXPECT_TRUE(failsWith(Status::ConversionFailed, "is complex", [&] { return group.get<double>("z"); }));
    EXPECT_TRUE(failsWith(Status::NoSuchName, "empty", [&] { return group.get<int>(""); }));
    EXPECT_TRUE(failsWith(Status::NotCompound, "typo", [&] { return Attributes(in + "::/group/x/typo"); }));
}

TEST_F(TypedAttributes, AreWrittenFromNumbersAndVectors) {
    const std::string out = folder / "out.h5";
    hdf5::Writer writer(out + "::/y");
    datasets::write(std::vector{1, 2}, writer, "");
    writer.setAttribute("", "gain", 2.5);
    writer.setAttribute("", "range", std::vector<std::int16_t>{-1, 9});
    writer.setAttribute("", "units", std::string("mm"));
    writer.commit();

    const Id file = H5Fopen(out.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    std::array<double, 3> found{};
    for (const auto& [name, into] : {std::pair("gain", found.data()), std::pair("range", &found[1])})
        ok(H5Aread(Id(H5Aopen_by_name(file, "/y", name, H5P_DEFAULT, H5P_DEFAULT)), H5T_NATIVE_DOUBLE, into));
    EXPECT_THAT(found, ElementsAre(2.5, -1, 9));
}

} // namespace
} // namespace h5prism::test
