#include "engine/stream/gpu_shelf.hpp"

#include "engine/core/engine.hpp"
#include "engine/stream/segments.hpp"

namespace h5prism::stream {
namespace {

std::string keyOf(const StoredArray& dataset, Device gpu) { return gpu.name() + ' ' + dataset.datasetKey; }

} // namespace

std::shared_ptr<const GpuShelf> GpuShelf::find(const StoredArray& dataset, Device gpu) {
    return dataset.datasetKey.empty() ? nullptr : engine().cache().find<GpuShelf>(keyOf(dataset, gpu));
}

std::uint64_t GpuShelf::bytesOf(const Array& array, Device gpu) {
    std::uint64_t bytes = 0;
    for (const Segment& segment : segmentsOf(array)) {
        if (const auto shelf = find(*segment.stored.stored(), gpu)) bytes += shelf->bytes();
    }
    return bytes;
}

std::uint64_t GpuShelf::keep(const StoredArray& dataset, Device gpu, std::vector<Page> pages) {
    if (dataset.datasetKey.empty() || pages.empty()) return 0;
    std::shared_ptr<const GpuShelf> shelf = find(dataset, gpu);
    if (!shelf) shelf = std::make_shared<const GpuShelf>();
    std::uint64_t added = 0;
    {
        const std::scoped_lock lock(shelf->mutex_);
        for (Page& page : pages) {
            const std::size_t before = shelf->chunks_.size();
            shelf->chunks_.insert(page.chunks.begin(), page.chunks.end());
            if (shelf->chunks_.size() == before) continue; // Another job has brought the same.
            added += page.memory->size();
            shelf->memory_.push_back(std::move(page.memory));
        }
        shelf->bytes_ += added;
    }
    engine().cache().keep(keyOf(dataset, gpu), shelf,
                          {.bytes = shelf->bytes(), .device = gpu, .files = dataset.files});
    return added;
}

const std::byte* GpuShelf::find(Name name) const {
    const std::scoped_lock lock(mutex_);
    const auto found = chunks_.find(name);
    return found != chunks_.end() ? found->second : nullptr;
}

std::uint64_t GpuShelf::bytes() const {
    const std::scoped_lock lock(mutex_);
    return bytes_;
}

std::uint64_t ShelfTally::bytesOf(const Array& array, Device gpu) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = bytes_.find(&array.origin()); known != bytes_.end()) return known->second;
    const std::uint64_t counted = GpuShelf::bytesOf(Array(array.sharedOrigin()), gpu);
    bytes_.emplace(&array.origin(), counted);
    return counted;
}

void ShelfTally::add(const Array& array, std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    bytes_.at(&array.origin()) += bytes;
}

} // namespace h5prism::stream
