#include "engine/hdf5/file/byte_source.hpp"

#include "engine/hdf5/file/members.hpp"
#include "engine/hdf5/storage/storage_reader.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

namespace h5prism::test {
namespace {

constexpr std::uint64_t kChunks = 3000;
constexpr std::uint64_t kChunk = 25;

/// The parameter tells whether the file is a family.
class FileBytes : public testing::TestWithParam<bool> {
protected:
    FileBytes() {
        std::iota(values.begin(), values.end(), 0);
        const Id access = H5Pcreate(H5P_FILE_ACCESS);
        if (GetParam()) ok(H5Pset_fapl_family(access, 50'000, H5P_DEFAULT));
        writeDataset(createFile(GetParam() ? std::string(folder / "a%d.h5") : file, H5P_DEFAULT, access), "x",
                     {values.size()}, values, chunked({kChunk}));
        for (int number = 0; std::ifstream member{folder / ("a" + std::to_string(number) + ".h5")}; ++number)
            content.append(std::istreambuf_iterator<char>(member), {});
    }

    TempFolder folder;
    std::string file = folder / "a0.h5";
    std::vector<std::int32_t> values = std::vector<std::int32_t>(kChunks * kChunk);
    std::string content;
};

TEST_P(FileBytes, OfAnyBatchOfRangesAreThoseInTheFile) {
    const auto source = hdf5::openByteSource(file);
    ASSERT_EQ(source->end(), content.size());
    std::mt19937_64 random(5);
    for (int trial = 0; trial < 60; ++trial) {
        // Ranges touch, leave gaps, overlap, go backwards, are empty, and pass the end.
        std::vector<std::string> buffers(random() % 1200);
        std::vector<hdf5::ByteRange> ranges;
        std::uint64_t offset = random() % content.size();
        for (std::string& buffer : buffers) {
            buffer.resize(random() % (trial % 2 == 0 ? 100 : 20'000));
            ranges.push_back({offset, std::as_writable_bytes(std::span(buffer))});
            offset += buffer.size() + random() % 2 * (random() % 50);
            if (random() % (1 + 20 * trial) == 0) offset = random() % content.size();
        }
        source->read(ranges, {});
        for (std::size_t i = 0; i < ranges.size(); ++i) {
            ASSERT_EQ(buffers[i].substr(0, ranges[i].to.size()),
                      content.substr(std::min(ranges[i].offset, content.size()), buffers[i].size()));
        }
    }
    EXPECT_EQ(source->textAt(UINT64_MAX - 3, 8), "");
}

TEST_P(FileBytes, AreNotReadAfterAStopOrTheDeadline) {
    std::byte first{};
    hdf5::ByteRange range{0, {&first, 1}};
    const auto readBy = [&](const hdf5::Deadline& deadline) {
        hdf5::openByteSource(file)->read({&range, 1}, deadline);
        return 0;
    };
    const std::stop_source stop;
    std::stop_source(stop).request_stop();
    EXPECT_TRUE(failsWith(Status::Cancelled, "", [&] { return readBy({stop.get_token()}); }));
    EXPECT_TRUE(failsWith(Status::ReadFailed, "a0.h5",
                          [&] { return readBy({.time = std::chrono::steady_clock::now()}); }));
    EXPECT_EQ(first, std::byte{});
}

TEST_P(FileBytes, OfThousandsOfChunksGoStraightToTheirPlaces) {
    const hdf5::Storage storage(hdf5::locate({file, "/x"}));
    if (storage.index() == nullptr || !storage.index()->hasOffsets())
        GTEST_SKIP() << "This libhdf5 cannot list so many chunks";
    std::vector<std::int32_t> read(values.size());
    std::vector<hdf5::StorageReader::StoredChunk> chunks;
    chunks.reserve(kChunks);
    for (std::uint64_t i = 0; i < kChunks; ++i)
        chunks.push_back({storage.index()->find({i}), reinterpret_cast<std::byte*>(&read[i * kChunk])});
    hdf5::StorageReader reader;
    reader.turnTo(storage);
    reader.readStored(chunks, {});
    EXPECT_TRUE(read == values);

    std::filesystem::resize_file(file, 10'000);
    EXPECT_TRUE(failsWith(GetParam() ? Status::Damaged : Status::FileChanged, "cut short", [&] {
        reader.readStored(chunks, {});
        return 0;
    }));
}

INSTANTIATE_TEST_SUITE_P(, FileBytes, testing::Bool());

} // namespace
} // namespace h5prism::test
