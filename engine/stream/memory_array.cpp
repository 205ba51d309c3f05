#include "engine/stream/memory_array.hpp"

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/copy.hpp"

namespace h5prism::stream {
namespace {

class MemoryReader final : public Origin::Reader {
public:
    explicit MemoryReader(ConstTensor values) : values_(std::move(values)) {}

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        copySelected(values_.sliced(selection), selection, target, targetStrides);
    }
    std::optional<ConstTensor> inPlace(const Selection& selection) override {
        return values_.device.isGpu() ? std::nullopt : std::optional(values_.sliced(selection));
    }

private:
    ConstTensor values_;
};

} // namespace

MemoryArray::MemoryArray(ConstTensor values, std::shared_ptr<const void> owner) : owner_(std::move(owner)) {
    if (values.dtype() == DType::Bit)
        throw Error(Status::UnsupportedDatatype,
                    "Packed bits cannot be an array; convert them to uint8 first");
    storedType = values.dtype();
    extents = values.extents();
    tensor = std::move(values);
}

std::unique_ptr<Origin::Reader> MemoryArray::reader(const Array& /*array*/, const Job& /*job*/,
                                                    Visits /*visits*/) const {
    return std::make_unique<MemoryReader>(*tensor);
}

Tiling MemoryArray::chunks(const Selection& selection, std::uint64_t valueBytes) const {
    // Each copy from a GPU has a large fixed cost.
    const std::uint64_t bytes = tensor->device.isGpu() ? 1U << 20 : kSmallestTileBytes;
    return tileInRows(selectedExtents(selection), bytes / valueBytes);
}

void copySelected(const ConstTensor& numbers, const Selection& selection, std::byte* target,
                  const Strides& targetStrides) {
    Strides strides;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        if (!selection[axis].dropped)
            strides.push_back(targetStrides[axis] / static_cast<std::int64_t>(byteSize(numbers.dtype())));
    }
    const Tensor place{{numbers.dtype(), numbers.extents(), std::move(strides)}, target};
    // Touching new memory takes longer than the copy, and all free cores can share that.
    constexpr std::uint64_t kHugePage = 2U << 20;
    if (availableThreads() == 1 || numbers.device.isGpu()) return device::copyFinished(place, numbers);
    const Tiling pages = tileInRows(numbers.extents(), kHugePage / byteSize(numbers.dtype()));
    parallelFor(pages.size(), availableThreads(), [&](std::uint64_t page, unsigned /*worker*/) {
        device::copyFinished(place.sliced(pages[page]), numbers.sliced(pages[page]));
    });
}

} // namespace h5prism::stream
