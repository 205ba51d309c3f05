#include "engine/datasets/convert/convert.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/datasets/convert/save.hpp"
#include "engine/datasets/convert/write.hpp"
#include "engine/device/copy.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/values/values.hpp"
#include "engine/hdf5/write/recorded_command.hpp"
#include "tests/engine/convert/reference.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

namespace h5prism::test {
namespace {

using testing::ElementsAre;

Id openDataset(const std::string& file, const char* path) {
    return H5Dopen2(Id(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)), path, H5P_DEFAULT);
}

/// Through libhdf5, which converts nothing.
Bytes storedBytes(const std::string& file, const char* path) {
    const Id dataset = openDataset(file, path);
    const Id type = H5Dget_type(dataset);
    Bytes bytes(H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))) * H5Tget_size(type));
    if (!bytes.empty()) ok(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
    return bytes;
}

/// The elements that `selection` takes, with the axes that remain in `order`.
Bytes pick(const Bytes& elements, std::size_t size, const Extents& extents, const Selection& selection,
           const Axes& order) {
    const Extents picked = reordered(selectedExtents(selection), order);
    const Axes inverse = inverseOrder(order);
    Bytes result;
    Coordinates at(picked.size());
    for (std::uint64_t i = 0; i < elementCount(picked); ++i, advance(at, picked)) {
        std::uint64_t index = 0;
        for (std::size_t axis = 0, kept = 0; axis < extents.size(); ++axis) {
            index =
                index * extents[axis] + selection[axis].at(selection[axis].dropped ? 0 : at[inverse[kept++]]);
        }
        result.insert(result.end(), &elements[index * size], &elements[index * size] + size);
    }
    return result;
}

class ConvertDataset : public OnEachDevice {
protected:
    [[nodiscard]] Job job() const { return {{.device = GetParam()}}; }
    [[nodiscard]] hdf5::DatasetHandle source(const std::string& path = "/x", bool raw = false) const {
        return hdf5::locate({in, path, raw});
    }
    [[nodiscard]] hdf5::Object result() const { return hdf5::resolve({out, "/y"}).object; }
    datasets::Converted convert(const ConvertOptions& options, const std::string& path = "/x",
                                bool raw = false) {
        return datasets::convert(source(path, raw), options, {out, "/y", true}, job());
    }

    TempFolder folder;
    std::string in = folder / "in.h5";
    std::string out = folder / "out.h5";
};
H5PRISM_ON_EACH_DEVICE(ConvertDataset);

TEST_P(ConvertDataset, CombinesTypesSlicesPermutationsAndLayoutsInLittleMemory) {
    std::mt19937 random(6);
    for (int trial = 0; trial < 150; ++trial) {
        const DType from = allDTypes()[1 + random() % (allDTypes().size() - 1)];
        DType to = allDTypes()[random() % allDTypes().size()];
        if (isComplex(from) && !isComplex(to)) to = DType::Complex64;
        Extents extents(random() % 5);
        Extents chunk;
        Selection selection;
        for (std::uint64_t& extent : extents) {
            extent = 1 + random() % (extents.size() > 2 ? 17 : 150);
            chunk.push_back(divideUp(extent, 1 + random() % 4));
            const std::uint64_t start = random() % extent;
            selection.push_back(std::array{Range{0, extent}, Range{0, extent}, Range{start, extent - start},
                                           Range{start, start / 2 + 1, -2},
                                           Range::index(start)}[random() % 5]);
        }
        Bytes elements(elementCount(extents) * byteSize(from));
        for (std::uint8_t& byte : elements) byte = random();
        const int layout = extents.empty() ? 0 : static_cast<int>(random() % 3);
        {
            const Id creation = layout == 0 ? Id(H5Pcreate(H5P_DATASET_CREATE)) : chunked(chunk);
            if (layout == 2) ok(H5Pset_deflate(creation, 1));
            in = folder / ("in" + std::to_string(trial));
            writeDataset(createFile(in), "/x", makeType(from), extents, elements.data(), creation);
        }
        Axes inOrder(selectedExtents(selection).size());
        std::iota(inOrder.begin(), inOrder.end(), 0);
        Axes order = inOrder;
        std::ranges::shuffle(order, random);
        ConvertOptions options{.to = to, .saturate = true, .permutation = {order.begin(), order.end()}};
        if (random() % 2 == 0) options.compression = static_cast<Compression>(random() % 4);
        SCOPED_TRACE(testing::Message()
                     << "trial " << trial << ": " << dtypeName(from) << " to " << dtypeName(to));

        const Job small{{.device = GetParam(), .memory = trial % 2 == 0 ? 64U << 10 : 0}};
        const auto converted = datasets::convert(source("/x" + formatSlice(selection, extents)), options,
                                                 {out, "/y", true}, small);
        EXPECT_EQ(converted.device, GetParam());
        EXPECT_EQ(converted.extents, reordered(selectedExtents(selection), order));
        EXPECT_TRUE(
            storedBytes(out, "/y") ==
            referenceConversion(pick(elements, byteSize(from), extents, selection, order), from, to).values);
        const LossReport expected =
            referenceConversion(pick(elements, byteSize(from), extents, selection, inOrder), from, to).report;
        EXPECT_EQ(std::tie(converted.loss.changed, converted.loss.clamped, converted.loss.flushed,
                           converted.loss.firstClamped),
                  std::tie(expected.changed, expected.clamped, expected.flushed, expected.firstClamped));
    }
}

TEST_P(ConvertDataset, FailsWithTheCountAndTheFirstIndexAndWritesNothing) {
    std::vector<float> values(600 * 1000, 0.1F);
    values[7 * 1000 + 3] = 1e6;
    values[500 * 1000 + 1] = -2e6;
    writeDataset(createFile(in), "/x", {600, 1000}, values);
    ConvertOptions options{.to = DType::Float16, .permutation = {1, 0}};
    EXPECT_TRUE(failsWith(Status::ValueOutOfRange,
                          "2 values of " + in + "::/x do not fit float16, the first at [7, 3]",
                          [&] { return convert(options); }));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);

    options.saturate = true;
    const LossReport expected{.changed = 600'000,
                              .clamped = 2,
                              .largestError = 2e6 - 65504,
                              .worst = 500'001,
                              .firstClamped = 7003};
    EXPECT_EQ(datasets::previewLoss(source(), options, job()), expected);
    EXPECT_EQ(convert(options).loss, expected);
}

TEST_P(ConvertDataset, NeedsAPartOfComplexAndEveryAxisOnce) {
    writeDataset<Complex<std::int16_t>>(createFile(in), "/x", {1, 2}, {{3, 4}, {0, -2}});
    EXPECT_TRUE(failsWith(Status::ConversionFailed, Remedy::ChoosePart,
                          [&] { return convert({.to = DType::Float32}); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "each of the 2 axes",
                          [&] { return convert({.permutation = {0}}); }));
    EXPECT_TRUE(failsWith(Status::NotSupported, "complex class",
                          [&] { return convert({.complexStyle = ComplexStyle::Native}); }));
    EXPECT_EQ(convert({.part = ComplexPart::Abs}).dtype, DType::Float32);
    EXPECT_THAT(readDataset<float>(out, "/y"), ElementsAre(5, 2));
}

TEST_P(ConvertDataset, ConvertsAnEmptyDatasetAndOneOntoItself) {
    {
        const Id file = createFile(in);
        writeDataset<float>(file, "/empty", {4, 0}, {});
        writeDataset<float>(file, "/x", {2}, {1.5, 2.5});
    }
    EXPECT_THAT(
        convert({.to = DType::Int8, .permutation = {1, 0}, .compression = Compression::Gzip}, "/empty")
            .extents,
        ElementsAre(0, 4));
    datasets::convert(source(), {.to = DType::Int8}, {in, "/x", true}, job());
    EXPECT_THAT(storedBytes(in, "/x"), ElementsAre(2, 2));
}

TEST_P(ConvertDataset, KeepsPackingAttributesOnlyWithStoredValues) {
    {
        const Id file = createFile(in);
        writeDataset<std::int16_t>(file, "/x", {3}, {2, -999, 6});
        const float scale = 0.5;
        const std::int16_t fill = -999;
        writeAttribute(file, "/x", "scale_factor", H5T_NATIVE_FLOAT, {}, &scale);
        writeAttribute(file, "/x", "_FillValue", H5T_NATIVE_INT16, {1}, &fill);
        writeAttribute(file, "/x", "gain", H5T_NATIVE_FLOAT, {}, &scale);
    }
    EXPECT_THAT(convert({}).notes, testing::Contains(testing::HasSubstr("left out: scale_factor")));
    EXPECT_THAT(readDataset<float>(out, "/y"), ElementsAre(1, testing::IsNan(), 3));
    EXPECT_THAT(hdf5::attributeNames(result()), ElementsAre("_FillValue", "gain"));
    EXPECT_TRUE(std::isnan(hdf5::numbersOf(result(), "_FillValue").at(0)));

    convert({.to = DType::BFloat16}, "/x", true); // -999 becomes -1000, in the data and in the attribute.
    EXPECT_THAT(hdf5::attributeNames(result()), ElementsAre("_FillValue", "gain", "scale_factor"));
    EXPECT_THAT(hdf5::numbersOf(result(), "_FillValue"), ElementsAre(-1000));
}

TEST_P(ConvertDataset, MaskedIntegersKeepEveryDigitAndTheirMark) {
    constexpr std::int64_t kTime = 1'700'000'000'000'000'001;
    {
        const Id file = createFile(in);
        const std::int64_t fill = -1;
        writeDataset<std::int64_t>(file, "/x", {3}, {kTime, fill, 5});
        writeAttribute(file, "/x", "_FillValue", H5T_NATIVE_INT64, {1}, &fill);
    }
    convert({});
    EXPECT_THAT(readDataset<std::int64_t>(out, "/y"), ElementsAre(kTime, -1, 5));
    convert({.to = DType::Int16}, "/x[1:]");
    EXPECT_THAT(readDataset<std::int16_t>(out, "/y"), ElementsAre(-1, 5));
    EXPECT_THAT(hdf5::numbersOf(result(), "_FillValue"), ElementsAre(-1));
    convert({.to = DType::UInt8}, "/x[1:]");
    EXPECT_THAT(storedBytes(out, "/y"), ElementsAre(255, 5));
    EXPECT_THAT(hdf5::numbersOf(result(), "_FillValue"), ElementsAre(255));
}

TEST_P(ConvertDataset, ReadsIntoAPaddedOrPackedTensorOfAnotherType) {
    writeDataset<double>(createFile(in), "/x", {2, 3}, {0, 1.5, 2, 3, 0, 300});
    const Id dataset = openDataset(in, "/x");
    const auto array = stream::Array::open(hdf5::locate(hid_t{dataset}), false);
    device::Stream stream(GetParam());
    const auto bytesIn = [&](const device::OwnedTensor& tensor) {
        Bytes bytes(tensor.descriptor().spanBytes());
        device::copyBytes(bytes.data(), Device::cpu(), tensor.view().data, GetParam(), bytes.size(), stream);
        stream.synchronize();
        return bytes;
    };
    device::OwnedTensor padded(GetParam(), TensorDescriptor::columnMajor(DType::UInt8, {2, 3}, 4));
    device::fillBytes(padded.view().data, GetParam(), 9, padded.descriptor().spanBytes(), stream);
    EXPECT_EQ(datasets::read(array, padded.view(), stream, {.saturate = true}).changed, 2U);
    EXPECT_THAT(bytesIn(padded), ElementsAre(0, 3, 9, 9, 2, 0, 9, 9, 2, 255));
    EXPECT_TRUE(
        failsWith(Status::ValueOutOfRange, "[1, 2]", [&] { return datasets::read(array, padded.view()); }));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "3 x 2",
                          [&] { return datasets::read(array, padded.view().permuted({1, 0})); }));

    device::OwnedTensor bits(GetParam(), DType::Bit, {2, 3});
    device::fillBytes(bits.view().data, GetParam(), 0, bits.descriptor().spanBytes(), stream);
    datasets::read(array, bits.view(), stream);
    EXPECT_THAT(bytesIn(bits), ElementsAre(6, 0, 0, 0, 5, 0, 0, 0));
    datasets::write(bits.view(), {out, "/bits"});
    EXPECT_THAT(storedBytes(out, "/bits"), ElementsAre(0, 1, 1, 1, 0, 1));

    const auto pinned = device::Memory::pinned(GetParam(), 6 * sizeof(double));
    datasets::read(array, {TensorDescriptor::rowMajor(DType::Float64, {2, 3}), pinned.data()}, stream);
    EXPECT_EQ(reinterpret_cast<const double*>(pinned.data())[5], 300);
}

TEST_P(ConvertDataset, WritesATensorToAFileOrToTheCallersObjects) {
    std::vector<std::int32_t> values(700 * 900);
    std::iota(values.begin(), values.end(), 0);
    const auto owned = device::copyTo(GetParam(), datasets::asTensor(values, {700, 900}));
    const ConstTensor transposed = owned.view().permuted({1, 0});
    std::vector<double> expected(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) expected[i] = values[i % 700 * 900 + i / 700];

    datasets::write(transposed, {out, "/plain"});
    datasets::write(transposed, {out, "/a/b"}, {.to = DType::Float64, .compression = Compression::Gzip});
    {
        const Id file = createFile(in);
        datasets::write(transposed, file, "contiguous");
        datasets::write(transposed, file, "chunked", {.compression = Compression::Gzip, .chunk = {128, 100}});
        writeDataset(file, "/mine", H5T_IEEE_F32BE, {900, 700}, nullptr);
        const Id mine = H5Dopen2(file, "/mine", H5P_DEFAULT);
        datasets::write(transposed, mine);
        EXPECT_TRUE(failsWith(Status::TensorMismatch, "700 x 900",
                              [&] { return datasets::write(owned.view(), mine); }));
        EXPECT_TRUE(failsWith(Status::ObjectCreationFailed, "mine",
                              [&] { return datasets::write(transposed, file, "mine"); }));
        EXPECT_TRUE(failsWith(Status::ValueOutOfRange, "int8", [&] {
            return datasets::write(transposed, file, "small", {.to = DType::Int8});
        }));
        EXPECT_EQ(H5Lexists(file, "small", H5P_DEFAULT), 0);
    }
    for (const char* path : {"/plain", "/a/b"})
        EXPECT_TRUE(readDataset<double>(out, path) == expected) << path;
    for (const char* path : {"/contiguous", "/chunked", "/mine"})
        EXPECT_TRUE(readDataset<double>(in, path) == expected) << path;
    EXPECT_TRUE(failsWith(Status::BufferTooSmall, "701 x 900",
                          [&] { return datasets::asTensor(values, {701, 900}); }));
}

TEST_P(ConvertDataset, SavesAGroupWithItsCommandsAndItsOtherTypes) {
    {
        hdf5::Writer writer({in, "/sums", false, "h5prism-cli sum"}, {.names = {"axis0", "label"}});
        datasets::write(datasets::asTensor(std::array{1.0, 2.0}, {2}), writer, "axis0");
        writer.writeRecords("label", {.kind = TypeClass::String, .size = 3}, {}, "hi");
        writer.setAttribute("label", "tags", std::vector<std::string>{"a", "b"});
        writer.commit();
    }
    datasets::save({in, "/sums"}, {out, "/kept"}, job());
    EXPECT_THAT(readDataset<double>(out, "/kept/axis0"), ElementsAre(1, 2));
    EXPECT_EQ(hdf5::textOf(hdf5::resolve({out, "/kept/axis0"}).object, hdf5::kCommandAttribute),
              "h5prism-cli sum");
    EXPECT_THAT(storedBytes(out, "/kept/label"), ElementsAre('h', 'i', 0));
    EXPECT_THAT(hdf5::textsOf(hdf5::resolve({out, "/kept/label"}).object, "tags"), ElementsAre("a", "b"));
}

} // namespace
} // namespace h5prism::test
