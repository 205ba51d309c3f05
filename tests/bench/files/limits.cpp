#include "tests/bench/files/limits.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/storage/storage_reader.hpp"
#include "tests/bench/timing.hpp"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace h5prism::bench {
namespace {

constexpr std::uint64_t kBufferBytes = 256U << 10;
constexpr std::uint64_t kTaskBytes = 16 * kBufferBytes;

template <class Transfer>
void transferAll(const std::vector<std::pair<std::string, std::uint64_t>>& files, int flags,
                 const Transfer& transfer) {
    std::vector<std::pair<std::size_t, std::uint64_t>> tasks;
    for (std::size_t file = 0; file < files.size(); ++file) {
        for (std::uint64_t at = 0; at < files[file].second; at += kTaskBytes) tasks.emplace_back(file, at);
    }
    const HostBytes buffers(availableThreads() * kBufferBytes);
    std::ranges::fill(buffers.span(), std::byte{1});
    timeOnHost("seconds", 1, [&] {
        parallelFor(tasks.size(), availableThreads(), [&](std::uint64_t task, unsigned worker) {
            const auto& [path, size] = files[tasks[task].first];
            const FileDescriptor file(open(path.c_str(), flags, 0600));
            const std::uint64_t end = std::min(size, tasks[task].second + kTaskBytes);
            for (std::uint64_t at = tasks[task].second; at < end; at += kBufferBytes) {
                if (transfer(file.get(), buffers.data() + worker * kBufferBytes,
                             std::min(kBufferBytes, end - at), at) < 0)
                    throw systemError(Status::FileIo, path);
            }
        });
    });
}

} // namespace

void timeReading(const std::vector<std::string>& files) {
    std::vector<std::pair<std::string, std::uint64_t>> sized;
    sized.reserve(files.size());
    for (const std::string& file : files) sized.emplace_back(file, std::filesystem::file_size(file));
    transferAll(sized, O_RDONLY, pread);
}

void timeWriting(const std::string& file, std::uint64_t bytes) {
    transferAll({{file, bytes}}, O_WRONLY | O_CREAT, pwrite);
    std::filesystem::remove(file);
}

void timeDecoding(const Source& source) {
    constexpr std::uint64_t kSampleBytes = 32U << 20;
    const hdf5::Located located = hdf5::locate(source);
    const hdf5::Storage storage(located);
    hdf5::StorageReader reader;
    reader.turnTo(storage);
    const Tiling grid(located.space.extents, storage.chunk());
    std::vector<HostBytes> stored;
    while (stored.size() < std::min(grid.size(), divideUp(kSampleBytes, storage.chunkBytes()))) {
        const hdf5::ChunkIndex::Entry& entry = *storage.index()->find(unravel(stored.size(), grid.counts()));
        reader.readBytes(entry.offset, stored.emplace_back(entry.bytes).span());
    }
    hdf5::Pipeline codec = storage.pipeline();
    std::erase_if(codec, [](const hdf5::FilterStep& step) { return step.id == hdf5::kShuffleFilter; });

    std::vector<hdf5::ChunkDecoder> decoders(availableThreads());
    std::vector<HostBytes> outputs(availableThreads());
    const std::uint64_t share = divideUp(kSampleBytes, storage.chunkBytes());
    timeOnHost("seconds", 3, [&] {
        parallelFor(availableThreads(), availableThreads(), [&](std::uint64_t first, unsigned worker) {
            const std::span output(outputs[worker].reserve(storage.chunkBytes()), storage.chunkBytes());
            for (std::uint64_t chunk = first; chunk < first + share; ++chunk)
                decoders[worker].decode(codec, 0, stored[chunk % stored.size()].span(), output);
        });
    });
    fmt::print("bytes\t{}\n", availableThreads() * share * storage.chunkBytes());
}

} // namespace h5prism::bench
