#include "engine/stream/tile_reader.hpp"

#include "engine/core/error.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/strided_read.hpp"
#include "engine/stream/tile_unpacker.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>

namespace h5prism::stream {

struct TileReader::State {
    State(Array values, const Job& forJob, Visits visits)
        : array(std::move(values)),
          job(forJob),
          numbers(array.origin().reader(array, job, visits)),
          unpacker(array, job) {}

    /// The stored numbers, into a tensor of their size.
    void readStored(const Box& box, const Tensor& target) {
        const Selection selection = compose(array.selection(), selectBox(box));
        numbers->read(selection, static_cast<std::byte*>(target.data),
                      stridesFor(selection, target.descriptor));
    }

    static Tensor denseIn(HostBytes& memory, DType dtype, const Extents& extents) {
        TensorDescriptor layout = TensorDescriptor::rowMajor(dtype, extents);
        std::byte* const data = memory.reserve(layout.spanBytes());
        return {std::move(layout), data};
    }

    /// Reads and unpacks a box into dense memory.
    void readUnpacked(const Box& box, const Tensor& dense) {
        const bool converts = array.unpacking().converts();
        const Tensor stored = converts ? denseIn(packed, array.origin().storedType, box.extents) : dense;
        readStored(box, stored);
        static_cast<void>(unpack(box, stored.data, dense.data));
    }

    const void* unpack(const Box& box, const void* stored, void* unpacked) {
        missingLayout = TensorDescriptor::rowMajor(DType::UInt8, box.extents);
        return unpacker.unpack(box, static_cast<const std::byte*>(stored), static_cast<std::byte*>(unpacked));
    }

    const Array array;
    const Job& job;
    const std::unique_ptr<Origin::Reader> numbers;
    TileUnpacker unpacker;
    HostBytes tile;
    HostBytes packed;
    TensorDescriptor missingLayout;
};

TileReader::TileReader(Array array, const Job& job, Visits visits)
    : state_(std::make_unique<State>(std::move(array), job, visits)) {}
TileReader::TileReader(TileReader&& other) noexcept = default;
TileReader::~TileReader() = default;

ConstTensor TileReader::read(const Box& box) {
    ConstTensor values = view(box);
    if (values.descriptor.isDense())
        return {TensorDescriptor::rowMajor(values.dtype(), box.extents), values.data};
    const Tensor dense = State::denseIn(state_->tile, values.dtype(), box.extents);
    readInto(box, dense);
    return dense;
}

ConstTensor TileReader::view(const Box& box) {
    const Array& array = state_->array;
    const Origin& origin = array.origin();
    state_->job.throwIfStopped();
    const bool isUnwritten = stream::isUnwritten(array, box);
    // A mask changes every frame, so its chunks are better decoded where they are then masked.
    if (!isUnwritten && !origin.mask && elementCount(box.extents) != 0) {
        const auto inPlace = state_->numbers->inPlace(compose(array.selection(), selectBox(box)));
        if (inPlace && !array.unpacking().changesBytes())
            return {{array.dtype(), box.extents, inPlace->strides()}, inPlace->data};
        if (inPlace && inPlace->descriptor.isDense()) {
            const Tensor dense = State::denseIn(state_->tile, array.dtype(), box.extents);
            return {dense.descriptor, state_->unpack(box, inPlace->data, dense.data)};
        }
    }

    // Of unwritten storage one element is read, with the axes of its array type, and repeated.
    Box part = box;
    const auto ownAxes = std::span(array.selection()).first(origin.extents.size() - origin.elementAxes);
    const auto repeated = isUnwritten ? std::ranges::count(ownAxes, false, &Range::dropped) : 0;
    std::fill_n(part.extents.begin(), repeated, 1);
    const Tensor dense = State::denseIn(state_->tile, array.dtype(), part.extents);
    readInto(part, dense);
    Strides strides = dense.strides();
    std::fill_n(strides.begin(), repeated, 0);
    if (repeated != 0) state_->missingLayout = {DType::UInt8, box.extents, strides};
    return {{array.dtype(), box.extents, std::move(strides)}, dense.data};
}

std::optional<ConstTensor> TileReader::missing() const {
    const std::uint8_t* const flags = state_->unpacker.missing();
    return flags != nullptr ? std::optional(ConstTensor{state_->missingLayout, flags}) : std::nullopt;
}

void TileReader::readInto(const Box& box, const Tensor& target) {
    const Array& array = state_->array;
    requireSameExtents(box.extents, target.extents(), "The tensor that is read into");
    if (target.dtype() != array.dtype() || target.device.isGpu()) {
        throw Error(Status::TensorMismatch, array.name() + " can be read only into " +
                                                std::string(dtypeName(array.dtype())) + " on the host");
    }
    if (target.descriptor.size() == 0) return;
    if (!array.unpacking().changesBytes()) return state_->readStored(box, target);

    const Tensor dense =
        target.descriptor.isDense() ? target : State::denseIn(state_->tile, array.dtype(), box.extents);
    state_->readUnpacked(box, dense);
    if (dense.data != target.data) copyOnHost(target, dense);
}

bool prefersBands(const Array& array, Visits visits, const Job& job) {
    // Bands are never kept, and a live view is better served by chunks that stay decoded.
    const Origin& origin = array.origin();
    const bool canStay =
        elementCount(origin.extents) <= hostCacheBytes(job) / 4 * 3 / byteSize(origin.storedType);
    return origin.costs.allowsBands && !(visits == Visits::Many && canStay);
}

std::uint64_t readerBytes(const Array& array, std::uint64_t tileValues) {
    // Unpacking may need the stored values beside the unpacked ones, a mask and flags.
    const std::uint64_t valueBytes =
        byteSize(array.dtype()) +
        (array.unpacking().changesBytes() ? byteSize(array.origin().storedType) + 2 : 0);
    return array.origin().costs.readerBytes +
           (tileValues + std::min(tileValues, kTileBytes / valueBytes)) * valueBytes;
}

} // namespace h5prism::stream
