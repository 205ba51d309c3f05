// Apart from the other codecs because blosc.h and blosc2.h define the same names.

#include "engine/hdf5/filters/decoders.hpp"

#ifdef H5PRISM_HAS_BLOSC2

#include <b2nd.h>
#include <blosc2.h>

#include <memory>
#include <mutex>

namespace h5prism::hdf5 {
namespace {

constexpr const char* kCorrupt = "the frame is corrupt";

Bytes decodeArray(const Decoding& step, std::uint8_t* frame) {
    b2nd_array_t* opened = nullptr;
    requireIntact(b2nd_from_cframe(frame, static_cast<std::int64_t>(step.input.size()), true, &opened) >= 0,
                  kCorrupt);
    const std::unique_ptr<b2nd_array_t, decltype(&b2nd_free)> array(opened, b2nd_free);
    const std::span<std::byte> output = step.output(checkedProduct(array->nitems, array->sc->typesize));
    requireIntact(b2nd_to_cbuffer(array.get(), output.data(), static_cast<std::int64_t>(output.size())) >= 0,
                  kCorrupt);
    return output;
}

} // namespace

Bytes decodeBlosc2(const Decoding& step) {
    static std::once_flag started;
    std::call_once(started, blosc2_init);

    auto* const frame = const_cast<std::uint8_t*>(reinterpret_cast<const std::uint8_t*>(step.input.data()));
    const std::unique_ptr<blosc2_schunk, decltype(&blosc2_schunk_free)> chunks(
        blosc2_schunk_from_buffer(frame, static_cast<std::int64_t>(step.input.size()), false),
        blosc2_schunk_free);
    requireIntact(chunks != nullptr, kCorrupt);
    // A multi-dimensional chunk is stored in blocks of its own shape, not in row-major order.
    if (blosc2_meta_exists(chunks.get(), "b2nd") >= 0 || blosc2_meta_exists(chunks.get(), "caterva") >= 0) {
        return decodeArray(step, frame);
    }
    const std::span<std::byte> output = step.output(chunks->nbytes);
    const auto size = static_cast<std::int32_t>(output.size());
    requireIntact(blosc2_schunk_decompress_chunk(chunks.get(), 0, output.data(), size) == chunks->nbytes,
                  kCorrupt);
    return output;
}

} // namespace h5prism::hdf5

#endif
