#include "engine/hdf5/file/witness.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/hdf5/library/chunk_compat.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

namespace h5prism::hdf5 {
namespace {

std::size_t hashOf(std::span<const std::byte> bytes) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// A hash of the type, the shape, the filters and where the values lie. Empty if libhdf5 cannot list the
/// chunks.
std::optional<std::size_t> hashOfLayout(const Object& dataset) {
    const Gate gate = dataset.enter();
    const Handle type = own(H5Dget_type(dataset.id()));
    std::size_t size = 0;
    check(H5Tencode(type.get(), nullptr, &size));
    std::string layout(size, '\0');
    check(H5Tencode(type.get(), layout.data(), &size));

    const Extents chunk = chunkExtents(dataset);
    layout += fmt::format("{} {} {}", spaceOf(dataset).extents, chunk, H5Dget_offset(dataset.id()));
    for (const FilterInfo& filter : listFilters(dataset))
        layout += fmt::format(" {} {}", filter.id, filter.parameters);

    const ChunkVisitor add = [&](const hsize_t* origin, unsigned skipped, haddr_t offset, hsize_t bytes) {
        Gate::step();
        layout = fmt::format("{} {} {} {} {}", std::hash<std::string>()(layout),
                             fmt::join(origin, origin + chunk.size(), ","), skipped, offset, bytes);
    };
    if (!chunk.empty() && H5Dget_storage_size(dataset.id()) != 0 &&
        visitChunks(dataset.id(), own(H5Dget_space(dataset.id())).get(), add) != 0)
        return std::nullopt;
    return std::hash<std::string>()(layout);
}

} // namespace

void Witness::noteBytes(std::uint64_t address, std::span<const std::byte> bytes) {
    const Read read{address, bytes.size(), hashOf(bytes)};
    const std::scoped_lock lock(mutex_);
    reads_.push_back(read);
}

void Witness::noteLayout(const Object& dataset) {
    const std::optional<std::size_t> layout = hashOfLayout(dataset);
    const std::scoped_lock lock(mutex_);
    hasLayouts_ &= layout && layouts_.try_emplace(dataset.path, layout).first->second == layout;
}

bool Witness::findsTheSame(const Job& job) const {
    const std::shared_ptr<const File> now = File::open(file_.path);
    for (const auto& [path, layout] : layouts_) {
        if (hashOfLayout(openHardPath(now, path)) != layout) return false;
    }
    std::atomic<bool> same = true;
    std::vector<HostBytes> buffers(availableThreads());
    parallelFor(reads_.size(), buffers.size(), [&](std::uint64_t index, unsigned worker) {
        if (!same) return;
        const Read& read = reads_[index];
        ByteRange range{read.address, {buffers[worker].reserve(read.size), read.size}};
        now->bytes()->read({&range, 1}, {job.stop});
        if (range.to.size() != read.size || hashOf(range.to) != read.hash) same = false;
    });
    return same;
}

void Witness::lookAgain(bool allWasSeen, const Job& job) const {
    constexpr int kTries = 5;
    if (file_.isUnchanged()) return;
    for (int tries = 0; allWasSeen && hasLayouts_ && tries < kTries; ++tries) {
        try {
            if (findsTheSame(job)) return;
            break;
        } catch (const Error& error) {
            if (error.status() == Status::Cancelled) throw;
            // The writer may be halfway through its metadata.
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
    }
    throw Error(Status::FileChanged, file_.path + " changed while it was being read");
}

} // namespace h5prism::hdf5
