#include "engine/stream/tile_buffer.hpp"

#include "engine/core/engine.hpp"
#include "engine/device/copy.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/gpu_recipe.hpp"
#include "engine/stream/gpu_shelf.hpp"
#include "engine/stream/read_load.hpp"
#include "engine/stream/traverse.hpp"
#include "engine/stream/unpacking.hpp"
#include "engine/stream/upload.hpp"

namespace h5prism::stream {

std::optional<ResidentTensor> findOnDevice(const Array& array, Device device, Match match) {
    if (const auto values = valuesInMemory(array); values && values->device == device)
        return ResidentTensor{*values};
    return device.isGpu() ? findOnGpu(array, device, match) : std::nullopt;
}

std::uint64_t TileBuffer::bytesFor(const Array& array, std::uint64_t values) {
    const bool hasFlags = array.marksMissing() && array.unpacking().form().isNeutral();
    return checkedProduct(values, byteSize(array.dtype()) + (hasFlags ? 1 : 0));
}

bool TileBuffer::isWorthShelving(const Job& job) {
    if (!storedBytes_) {
        storedBytes_ = 0;
        for (const Array& operand : Computation::of(array_).operands)
            *storedBytes_ += ReadLoad::of(operand).storedBytes;
    }
    return job.settings.keepResident && GpuShelf::shareOf(*storedBytes_, engine().limit(device_, job)) != 0;
}

Tensor TileBuffer::roomFor(const Extents& extents) {
    const auto layout = TensorDescriptor::rowMajor(array_.dtype(), extents);
    filled_.reset();
    if (memory_.view().data == nullptr || memory_.descriptor().size() < layout.size()) {
        memory_ = {};
        memory_ = {device_, layout};
    }
    return {layout, memory_.view().data, device_};
}

ConstTensor TileBuffer::takePresent(const Box& box, bool withoutGaps) {
    ConstTensor values = present_->values.sliced(box);
    if (present_->missing) missing_ = present_->missing->sliced(box);
    if (!withoutGaps) return values;
    if (values.descriptor.isDense())
        return {TensorDescriptor::rowMajor(values.dtype(), box.extents), values.data, device_};
    const Tensor dense = roomFor(box.extents);
    device::Stream stream(device_);
    device::copy(dense, values, stream);
    stream.synchronize();
    return dense;
}

ConstTensor TileBuffer::fetch(const Box& box, bool withoutGaps, const Job& job) {
    if (present_) return takePresent(box, withoutGaps);
    if (filled_ == box)
        return {TensorDescriptor::rowMajor(array_.dtype(), box.extents), memory_.view().data, device_};

    flags_.reset();
    missing_.reset();
    const Tensor values = roomFor(box.extents);
    const Array wanted = array_.sliced(selectBox(box));
    // The buffer takes the cache's share of the memory, unless one fill is all that is needed.
    const bool isWhole = box.extents == array_.extents();
    Job filling = job;
    filling.settings.keepResident = job.settings.keepResident && isWhole;
    if (device_.isGpu()) {
        if (!tally_) tally_ = std::make_shared<ShelfTally>();
        const UploadOptions options{.keepsStored = !isWhole && isWorthShelving(job), .tally = tally_.get()};
        flags_ = upload(wanted, values, filling, options).missing;
    } else {
        readInto(wanted, values, filling);
    }
    if (flags_) missing_ = std::as_const(*flags_).view();
    filled_ = box;
    return values;
}

void TileBuffer::keepIfWhole(const Job& job) && {
    if (device_.isGpu() && filled_ && filled_->extents == array_.extents())
        keepOnGpu(array_, std::move(memory_), job, std::move(flags_));
}

} // namespace h5prism::stream
