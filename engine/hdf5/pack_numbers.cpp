#include "engine/hdf5/pack_numbers.hpp"

#include "engine/core/strided_copy.hpp"
#include "engine/hdf5/stored_number.hpp"

#include <cstring>

namespace h5prism::hdf5 {
namespace {

template <class Word>
void copyReversed(std::byte* to, const std::byte* from, CopyLine line) {
    for (std::int64_t i = 0; i < line.extent; ++i) {
        Word word = 0;
        std::memcpy(&word, from + i * line.from, sizeof word);
        word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
        std::memcpy(to + i * line.to, &word, sizeof word);
    }
}

void packReal(std::size_t bytes, ByteOrder order, const std::byte* from, const Strides& fromStrides,
              const Extents& extents, std::byte* to, const Strides& toStrides) {
    if (order == ByteOrder::Little || bytes == 1)
        return copyStrided(to, toStrides, from, fromStrides, extents, bytes);
    forEachLine(to, toStrides, from, fromStrides, extents,
                bytes == 2   ? copyReversed<std::uint16_t>
                : bytes == 4 ? copyReversed<std::uint32_t>
                             : copyReversed<std::uint64_t>);
}

} // namespace

bool isNative(const TypeNode& type) {
    const auto parts = complexParts(type);
    const bool ordered = type.number.order == ByteOrder::Little || byteSize(partType(*type.dtype)) == 1;
    return type.exact && ordered && type.size == byteSize(*type.dtype) &&
           (!parts || parts->first->offset == 0);
}

void packNumbers(const TypeNode& type, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents, std::byte* to, const Strides& toStrides) {
    if (isNative(type)) return copyStrided(to, toStrides, from, fromStrides, extents, type.size);
    if (!type.exact) {
        return forEachLine(to, toStrides, from, fromStrides, extents,
                           [&](std::byte* target, const std::byte* source, CopyLine line) {
                               for (std::int64_t i = 0; i < line.extent; ++i)
                                   decodeNumber(type, source + i * line.from, target + i * line.to);
                           });
    }
    const std::size_t bytes = byteSize(partType(*type.dtype));
    const auto parts = complexParts(type);
    packReal(bytes, type.number.order, from + (parts ? parts->first->offset : 0), fromStrides, extents, to,
             toStrides);
    if (parts)
        packReal(bytes, type.number.order, from + parts->second->offset, fromStrides, extents, to + bytes,
                 toStrides);
}

} // namespace h5prism::hdf5
