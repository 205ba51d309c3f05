// What an upload leaves behind when it is cancelled.

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/device/lane.hpp"
#include "engine/stream/upload.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

namespace h5prism::test {
namespace {

class CancelledUpload : public OnEachDevice {};

H5PRISM_ON_EACH_DEVICE(CancelledUpload);

void cancelInsteadOfLaunching(const decode::Launch& /*launch*/, device::Stream& /*stream*/) {
    throw Error(Status::Cancelled, "Cancelled");
}

TEST_P(CancelledUpload, KeepsItsPinnedMemoryAndReservesNothing) {
    const TempFolder folder;
    const std::string file = folder / "counts.h5";
    {
        const Id h5 = createFile(file);
        const Id creation = chunked({1, 500});
        ok(H5Pset_deflate(creation, 1));
        const std::vector<std::uint8_t> values(2000, 7);
        writeDataset(h5, "x", H5T_NATIVE_UINT8, {4, 500}, values.data(), creation);
    }
    const stream::Array array = stream::Array::open({file, "/x"});
    device::OwnedTensor target(GetParam(), array.dtype(), array.extents());
    stream::releaseUploadBuffers();
    const std::uint64_t reserved = engine().reserved(GetParam());

    EXPECT_TRUE(failsWith(Status::Cancelled, "Cancelled", [&] {
        return stream::upload(array, target.view(), {}, {.launcher = cancelInsteadOfLaunching});
    }));
    EXPECT_NE(engine().cache().takeSpare<device::Lane>(GetParam()), nullptr);
    EXPECT_EQ(engine().reserved(GetParam()), reserved);
}

} // namespace
} // namespace h5prism::test
