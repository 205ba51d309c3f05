// The filters that libhdf5 has too: it writes, and then both read.

#include "engine/ops/convert/convert.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/traverse.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace h5prism::test {
namespace {

class BuiltinFilters : public testing::Test {
protected:
    static constexpr std::uint64_t kChunk = 301;

    /// Chunks of one value, of a narrow spread around zero and the fill value, and of `spread`.
    void expectAsLibhdf5Reads(hid_t type, hid_t creation, double spread, std::uint64_t chunk = kChunk) {
        values.assign(3 * chunk - 7, 5);
        for (std::size_t i = chunk; i < values.size(); ++i) {
            const double reach = i < 2 * chunk ? 9 : spread;
            values[i] = std::uniform_real_distribution(-reach, reach)(random);
            if (H5Tget_class(type) == H5T_INTEGER) values[i] = std::floor(values[i]);
        }
        const Id dataset = H5Dcreate2(createFile(file), "x", type, makeSpace({values.size()}), H5P_DEFAULT,
                                      creation, H5P_DEFAULT);
        ok(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
        ok(H5Fflush(dataset, H5F_SCOPE_LOCAL));

        const auto array = stream::Array::open({file, "/x"});
        EXPECT_EQ(array.stored()->kind(), hdf5::Storage::Kind::Chunked);
        const auto bytesOf = [](const stream::Array& way) {
            HostTensor read(way.dtype(), way.extents());
            readInto(way, read.view(), {});
            return std::vector(read.bytes().begin(), read.bytes().end());
        };
        EXPECT_EQ(bytesOf(array), bytesOf(stream::viaLibhdf5(array)));
    }

    TempFolder folder;
    std::string file = folder / "x.h5";
    std::mt19937_64 random{3};
    std::vector<double> values; // As they were last written.
};

TEST_F(BuiltinFilters, ScaleOffsetRestoresEveryTypeWithAndWithoutAFillValue) {
    for (const DType dtype : {DType::Int8, DType::UInt8, DType::Int16, DType::UInt16, DType::Int32,
                              DType::UInt32, DType::Int64, DType::UInt64, DType::Float32, DType::Float64}) {
        for (int variant = 0; variant < 12; ++variant) {
            SCOPED_TRACE(testing::Message() << dtypeName(dtype) << ' ' << variant);
            const Id creation = chunked({kChunk});
            const int fill = 3;
            if (variant % 3 != 0)
                ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, variant % 3 == 1 ? &fill : nullptr));
            const int allBits = static_cast<int>(8 * byteSize(dtype));
            if (isInteger(dtype)) ok(H5Pset_scaleoffset(creation, H5Z_SO_INT, variant == 11 ? allBits : 0));
            else ok(H5Pset_scaleoffset(creation, H5Z_SO_FLOAT_DSCALE, variant % 4));
            expectAsLibhdf5Reads(makeType(dtype, variant % 2 == 0 ? H5T_ORDER_LE : H5T_ORDER_BE), creation,
                                 std::ldexp(1, allBits - variant));
        }
    }
}

TEST_F(BuiltinFilters, NbitRestoresAnyPrecisionAtAnyOffset) {
    for (int trial = 0; trial < 40; ++trial) {
        const DType dtype = std::array{DType::Int8, DType::UInt16, DType::Int32, DType::Int64}.at(trial % 4);
        const Id type = makeType(dtype, trial / 4 % 2 == 0 ? H5T_ORDER_LE : H5T_ORDER_BE);
        const std::size_t allBits = 8 * byteSize(dtype);
        const std::size_t bits = allBits - random() % (allBits / 2);
        ok(H5Tset_precision(type, bits));
        ok(H5Tset_offset(type, random() % (allBits - bits + 1)));
        const Id creation = chunked({kChunk});
        ok(H5Pset_nbit(creation));
        SCOPED_TRACE(trial);
        expectAsLibhdf5Reads(type, creation, std::ldexp(1, static_cast<int>(bits) - 2));
        const auto array = stream::Array::open({file, "/x"});
        HostTensor read(dtype, array.extents());
        HostTensor wide(DType::Int64, array.extents());
        readInto(array, read.view(), {});
        ops::convert(wide.view(), read.view());
        // libhdf5's own conversion loses the sign of some of these.
        for (std::size_t i = 0; i < values.size(); ++i) {
            const auto written = static_cast<std::int64_t>(values[i]);
            ASSERT_EQ(wide.values<std::int64_t>()[i], isUnsigned(dtype) && written < 0 ? 0 : written) << i;
        }
    }
}

TEST_F(BuiltinFilters, SzipRestoresEitherCoding) {
    for (const DType dtype : {DType::UInt8, DType::Int16, DType::Float32, DType::Int64}) {
        for (const unsigned coding : {H5_SZIP_EC_OPTION_MASK, H5_SZIP_NN_OPTION_MASK}) {
            const Id creation = chunked({kChunk});
            ok(H5Pset_szip(creation, coding, 8));
            SCOPED_TRACE(dtypeName(dtype));
            expectAsLibhdf5Reads(
                makeType(dtype, coding == H5_SZIP_EC_OPTION_MASK ? H5T_ORDER_BE : H5T_ORDER_LE), creation,
                40);
        }
    }
}

TEST_F(BuiltinFilters, Fletcher32AcceptsChunksOfAnyLength) {
    for (const std::uint64_t chunk : {8, 31, 32, 33, 8191, 8192, 8193, 70'001}) {
        const Id creation = chunked({chunk});
        ok(H5Pset_fletcher32(creation));
        SCOPED_TRACE(chunk);
        expectAsLibhdf5Reads(H5T_NATIVE_INT8, creation, 127, chunk);
    }
}

} // namespace
} // namespace h5prism::test
