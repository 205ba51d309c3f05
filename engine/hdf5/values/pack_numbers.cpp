#include "engine/hdf5/values/pack_numbers.hpp"

#include "engine/core/strided_copy.hpp"
#include "engine/hdf5/filters/shuffle.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <cstring>

namespace h5prism::hdf5 {
namespace {

template <class Word>
void copyReversed(std::byte* to, const std::byte* from, Loop line) {
    if (line.in == sizeof(Word) && line.out == sizeof(Word))
        return reverseBytes({from, line.extent * sizeof(Word)}, sizeof(Word), to);
    for (std::int64_t i = 0; i < line.extent; ++i) {
        Word word = 0;
        std::memcpy(&word, from + i * line.in, sizeof word);
        word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
        std::memcpy(to + i * line.out, &word, sizeof word);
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

/// Moves each integer's bits to the bottom of its word, with its sign.
template <class Word>
void alignBits(NumberLayout number, std::byte* words, Loop line) {
    const unsigned spare = 8 * sizeof(Word) - number.bits;
    for (std::int64_t i = 0; i < line.extent; ++i) {
        Word word = 0;
        std::memcpy(&word, words + i * line.out, sizeof word);
        word = static_cast<Word>(word << (spare - number.firstBit));
        word = number.isSigned ? static_cast<Word>(static_cast<std::make_signed_t<Word>>(word) >> spare)
                               : static_cast<Word>(word >> spare);
        std::memcpy(words + i * line.out, &word, sizeof word);
    }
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
    if (!type.exact && type.kind == TypeClass::Integer && isInteger(*type.dtype) &&
        type.size == byteSize(*type.dtype)) {
        packReal(type.size, type.number.order, from, fromStrides, extents, to, toStrides);
        const auto align = type.size == 1   ? alignBits<std::uint8_t>
                           : type.size == 2 ? alignBits<std::uint16_t>
                           : type.size == 4 ? alignBits<std::uint32_t>
                                            : alignBits<std::uint64_t>;
        return forEachLine(
            to, toStrides, to, toStrides, extents,
            [&](std::byte* words, const std::byte*, Loop line) { align(type.number, words, line); });
    }
    if (!type.exact) {
        return forEachLine(to, toStrides, from, fromStrides, extents,
                           [&](std::byte* target, const std::byte* source, Loop line) {
                               for (std::int64_t i = 0; i < line.extent; ++i)
                                   decodeNumber(type, source + i * line.in, target + i * line.out);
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
