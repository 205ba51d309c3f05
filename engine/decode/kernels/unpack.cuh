#pragma once

#include "engine/decode/kernels/common.cuh"

namespace h5prism::decode {

/// Scales numbers and replaces missing ones, by the rules of value_rules.hpp. A thread takes 16 bytes of
/// values at a time.
struct Unpack {
    using Task = UnpackTask;
    using Shared = NothingShared;
    static constexpr unsigned kThreads = 256;

    template <class Block>
    static H5PRISM_DEVICE bool run(const Task& task, BlockOfTask block, Shared& /*shared*/) {
        const Word first = block.index * kThreads + Block::thread();
        const Word stride = block.count * kThreads;
        if (task.valueBytes == 1) unpackAll<std::uint8_t>(task, first, stride);
        else if (task.valueBytes == 2) unpackAll<std::uint16_t>(task, first, stride);
        else if (task.valueBytes == 4) unpackAll<std::uint32_t>(task, first, stride);
        else unpackAll<std::uint64_t>(task, first, stride);
        return true;
    }

private:
    template <class T, unsigned Count>
    struct alignas(Count * sizeof(T)) Vector {
        T items[Count];
    };

    template <class Bits>
    static constexpr unsigned kPerQuad = sizeof(Quad) / sizeof(Bits);
    template <class Bits>
    using Values = Vector<Bits, kPerQuad<Bits>>;

    template <class Bits>
    static H5PRISM_DEVICE void unpackAll(const Task& task, Word firstQuad, Word stride) {
        constexpr unsigned kCount = kPerQuad<Bits>;
        auto* const all = reinterpret_cast<Bits*>(task.values);
        const Word step = stride * kCount;
        Word pixel = firstQuad * kCount % task.maskSize;
        Word anyFlags = 0;
        for (std::uint64_t at = firstQuad * kCount; at < task.count; at += step) {
            const bool isWhole = task.count - at >= kCount;
            const auto count = static_cast<unsigned>(isWhole ? kCount : task.count - at);
            Values<Bits> values{};
            if (task.storedBytes == sizeof(Bits)) load(values, all + at, count);
            else if (task.storedBytes == 1) loadNarrow<std::uint8_t>(values, all + at, count);
            else if (task.storedBytes == 2) loadNarrow<std::uint16_t>(values, all + at, count);
            else loadNarrow<std::uint32_t>(values, all + at, count);
            const Word masked = maskedOf<kCount>(task, pixel);
            const Word missing = (missingOf(task, values) | masked) & ((1U << count) - 1);
            const Word flagged = missing & ~masked;
            if (task.conversion.changesBytes()) convert(task, at, values);

            Vector<Byte, kCount> flags;
            H5PRISM_UNROLL
            for (unsigned i = 0; i < kCount; ++i) {
                if ((missing >> i & 1) != 0) values.items[i] = static_cast<Bits>(task.missingBits);
                flags.items[i] = flagged >> i & 1;
            }
            if (missing != 0 || task.conversion.changesBytes()) store(all + at, values, count);
            if (task.flags != nullptr) store(task.flags + at, flags, count);
            anyFlags |= flagged;
            pixel = (pixel + step) % task.maskSize;
        }
        if (anyFlags != 0) *task.anyFlagged = 1;
    }

    template <class T, unsigned Count>
    static H5PRISM_DEVICE void load(Vector<T, Count>& vector, const T* from, unsigned count) {
        if (count == Count && reinterpret_cast<std::uintptr_t>(from) % sizeof vector == 0) {
            vector = *reinterpret_cast<const Vector<T, Count>*>(from);
            return;
        }
        H5PRISM_UNROLL
        for (unsigned i = 0; i < Count; ++i) {
            if (i < count) vector.items[i] = from[i];
        }
    }

    /// A number that is to be widened lies at the start of its value's place. The rest of that was never
    /// written.
    template <class Stored, class T, unsigned Count>
    static H5PRISM_DEVICE void loadNarrow(Vector<T, Count>& vector, const T* from, unsigned count) {
        if constexpr (sizeof(Stored) < sizeof(T)) {
            H5PRISM_UNROLL
            for (unsigned i = 0; i < Count; ++i) {
                if (i < count) vector.items[i] = *reinterpret_cast<const Stored*>(from + i);
            }
        }
    }

    template <class T, unsigned Count>
    static H5PRISM_DEVICE void store(T* to, const Vector<T, Count>& vector, unsigned count) {
        if (count == Count && reinterpret_cast<std::uintptr_t>(to) % sizeof vector == 0) {
            *reinterpret_cast<Vector<T, Count>*>(to) = vector;
            return;
        }
        H5PRISM_UNROLL
        for (unsigned i = 0; i < Count; ++i) {
            if (i < count) to[i] = vector.items[i];
        }
    }

    /// A bit for each of the pixels from this one on.
    template <unsigned Count>
    static H5PRISM_DEVICE Word maskedOf(const Task& task, Word pixel) {
        Word masked = 0;
        if (task.mask == nullptr) return masked;
        H5PRISM_UNROLL
        for (unsigned i = 0; i < Count; ++i) {
            masked |= Word{task.mask[pixel]} << i;
            if (++pixel == task.maskSize) pixel = 0;
        }
        return masked;
    }

    /// A bit for each number. Numbers and keys are moved to the top of a word, where they wrap around as they
    /// would in their own type.
    template <class Bits, unsigned Count>
    static H5PRISM_DEVICE Word missingOf(const Task& task, const Vector<Bits, Count>& numbers) {
        using Key = std::conditional_t<sizeof(Bits) == 8, std::uint64_t, Word>;
        const unsigned spare = 8 * (sizeof(Key) - task.storedBytes);
        const Key turned = task.isStoredAsFloat ? ~Key{0} >> 1 >> spare << spare : 0;
        Word missing = 0;
        for (Word range = 0; range < task.rangeCount; ++range) {
            const auto first = static_cast<Key>(task.missingRanges[range].first << spare);
            const auto span = static_cast<Key>(task.missingRanges[range].span << spare);
            H5PRISM_UNROLL
            for (unsigned i = 0; i < Count; ++i) {
                if (isWithin(keyOf<Key>(Key{numbers.items[i]} << spare, turned), first, span))
                    missing |= 1U << i;
            }
        }
        return missing;
    }

    template <class Bits, unsigned Count>
    static H5PRISM_DEVICE void convert(const Task& task, std::uint64_t at, Vector<Bits, Count>& values) {
        visitDType(task.conversion.stored, Converter<Bits, Count>{task, at, values});
    }

    template <class Bits, unsigned Count>
    struct Converter {
        const Task& task;
        std::uint64_t at;
        Vector<Bits, Count>& values;

        template <class Stored>
        H5PRISM_DEVICE void operator()(TypeTag<Stored> /*tag*/) const {
            if constexpr ((std::is_arithmetic_v<Stored> || kIsSmallFloat<Stored>) &&
                          sizeof(Stored) <= sizeof(Bits)) {
                H5PRISM_UNROLL
                for (unsigned i = 0; i < Count; ++i) {
                    Stored number;
                    __builtin_memcpy(&number, &values.items[i], sizeof number);
                    values.items[i] = valueOf<Bits>(task, number, at + i);
                }
            }
        }
    };

    template <class Bits, class Stored>
    static H5PRISM_DEVICE Bits valueOf(const Task& task, Stored number, std::uint64_t index) {
        const Conversion& conversion = task.conversion;
        if constexpr (sizeof(Bits) == sizeof(float)) {
            if (conversion.value == DType::Float32) return bitCast<Bits>(scaled<float>(task, number, index));
        } else if constexpr (sizeof(Bits) == sizeof(double)) {
            if (conversion.value == DType::Float64) {
                const double value = conversion.takesPart && !conversion.scales ? toDouble(number)
                                     : conversion.takesPart && conversion.scaled == DType::Float32
                                         ? scaled<float>(task, number, index)
                                         : scaled<double>(task, number, index);
                return bitCast<Bits>(value) & (conversion.takesMagnitude ? ~Bits{0} >> 1 : ~Bits{0});
            }
        }
        if constexpr (std::is_integral_v<Stored>) return static_cast<Bits>(number);
        else return 0;
    }

    template <class Float, class Stored>
    static H5PRISM_DEVICE Float scaled(const Task& task, Stored number, std::uint64_t index) {
        using Bits = std::conditional_t<std::is_same_v<Float, float>, Word, std::uint64_t>;
        constexpr Bits kQuiet = Bits{1} << (std::is_same_v<Float, float> ? 22 : 51);
        const Conversion& conversion = task.conversion;
        auto scale = static_cast<Float>(conversion.scale);
        if (task.factors != nullptr) scale *= static_cast<Float>(factorAt(task, index));
        const auto value = scaledNumber<Float>(number, static_cast<Float>(conversion.shift), scale,
                                               static_cast<Float>(conversion.offset));
        if (value == value) return value;
        // A GPU has one NaN for all results. An x86 keeps the bits of a NaN that it is given, and they may
        // say that the value is missing. Any new NaN of its own is negative.
        Float given = 0;
        if constexpr (kIsSmallFloat<Stored>) given = number.toFloat();
        else if constexpr (std::is_floating_point_v<Stored>) given = static_cast<Float>(number);
        return bitCast<Float>(given != given ? bitCast<Bits>(given) | kQuiet : ~(kQuiet - 1));
    }

    static H5PRISM_DEVICE double factorAt(const Task& task, std::uint64_t index) {
        return task.factors[index / task.valuesPerFactor % task.factorCount];
    }
};

} // namespace h5prism::decode
