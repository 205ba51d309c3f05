#pragma once

// Deflate's Huffman codes (RFC 1951), built by a whole thread block in shared memory.

#include "engine/decode/kernels/common.cuh"

namespace h5prism::decode {

/// Reads bits, lowest first, from words in shared memory. It reads one word ahead.
class BitReader {
public:
    H5PRISM_DEVICE BitReader(const Word* words, Word position)
        : words_(words), position_(position), low_(words[position / 32]), high_(words[position / 32 + 1]) {}

    [[nodiscard]] H5PRISM_DEVICE Word position() const { return position_; }
    /// The next 32 bits.
    [[nodiscard]] H5PRISM_DEVICE Word peek() const {
        return static_cast<Word>((std::uint64_t{high_} << 32 | low_) >> position_ % 32);
    }
    /// At most 32 bits.
    H5PRISM_DEVICE void skip(Word bits) {
        const Word next = position_ + bits;
        if (((next ^ position_) & 32) != 0) {
            low_ = high_;
            high_ = words_[next / 32 + 1];
        }
        position_ = next;
    }
    H5PRISM_DEVICE Word take(Word bits) {
        const Word taken = peek() & ((1U << bits) - 1);
        skip(bits);
        return taken;
    }

private:
    const Word* words_;
    Word position_;
    Word low_;
    Word high_;
};

/// What a codeword means, in one word: its length with and without the extra bits that follow it, its kind,
/// and the number that the extra bits are added to.
struct Symbol {
    static constexpr Word kLiteral = 0x20;
    static constexpr Word kEnd = 0x40;
    static constexpr Word kInvalid = 0x80;

    Word packed;

    static H5PRISM_DEVICE Symbol of(Word kind, Word base = 0, Word extraBits = 0) {
        return {base << 16 | kind | extraBits};
    }
    [[nodiscard]] H5PRISM_DEVICE Symbol withCodeBits(Word bits) const {
        return {packed + (bits << 8 | bits)};
    }

    [[nodiscard]] H5PRISM_DEVICE bool is(Word kinds) const { return (packed & kinds) != 0; }
    [[nodiscard]] H5PRISM_DEVICE Word allBits() const { return packed & 31; }
    [[nodiscard]] H5PRISM_DEVICE Word codeBits() const { return packed >> 8 & 255; }
    [[nodiscard]] H5PRISM_DEVICE Word base() const { return packed >> 16; }
    /// `bits` start with the codeword.
    [[nodiscard]] H5PRISM_DEVICE Word extra(Word bits) const {
        return (bits & ((1U << allBits()) - 1)) >> codeBits();
    }
    [[nodiscard]] H5PRISM_DEVICE Word value(Word bits) const { return base() + extra(bits); }
};

inline constexpr unsigned kLongestCodeword = 15;
inline constexpr unsigned kLiteralSymbols = 288;
inline constexpr unsigned kDistanceSymbols = 32;

/// The three alphabets of deflate.
struct LiteralsAndLengths {
    static H5PRISM_DEVICE Symbol meaning(Word symbol) {
        if (symbol < 256) return Symbol::of(Symbol::kLiteral, symbol);
        if (symbol == 256) return Symbol::of(Symbol::kEnd);
        if (symbol >= 285) return symbol == 285 ? Symbol::of(0, 258) : Symbol::of(Symbol::kInvalid);
        const Word step = symbol - 257;
        if (step < 8) return Symbol::of(0, 3 + step);
        const Word extraBits = step / 4 - 1;
        return Symbol::of(0, 3 + ((4 + step % 4) << extraBits), extraBits);
    }
};

struct Distances {
    static H5PRISM_DEVICE Symbol meaning(Word symbol) {
        if (symbol >= 30) return Symbol::of(Symbol::kInvalid);
        if (symbol < 4) return Symbol::of(0, 1 + symbol);
        const Word extraBits = symbol / 2 - 1;
        return Symbol::of(0, 1 + ((2 + symbol % 2) << extraBits), extraBits);
    }
};

struct CodeLengths {
    static H5PRISM_DEVICE Symbol meaning(Word symbol) {
        return Symbol::of(0, symbol, symbol < 16 ? 0 : symbol == 18 ? 7 : symbol - 14);
    }
};

/// Shared memory that is needed only while a code is built. The first index is a codeword's length.
struct CodeCensus {
    static constexpr unsigned kWords = kLiteralSymbols / 32;

    /// A bit for each symbol with that length.
    Word members[kLongestCodeword + 1][kWords];
    Word counts[kLongestCodeword + 1];
    /// The number of symbols with shorter codewords.
    Word shorter[kLongestCodeword + 1];
};

/// Codewords of up to TableBits are looked up. Longer ones are found from the order of a canonical code.
template <unsigned Symbols, unsigned TableBits>
struct HuffmanCode {
    /// 0 for the start of a longer codeword.
    Symbol table[1U << TableBits];
    /// In the order of their codewords.
    Symbol sorted[Symbols];
    /// For each length: the first 15-bit pattern that starts with a longer codeword, and what turns a
    /// codeword into an index of `sorted`.
    Word limits[kLongestCodeword + 1];
    Word offsets[kLongestCodeword + 1];

    /// The symbol whose codeword `bits` start with.
    [[nodiscard]] H5PRISM_DEVICE Symbol find(Word bits) const {
        const Symbol symbol = table[bits % (1U << TableBits)];
        return symbol.packed != 0 ? symbol : search<TableBits + 1>(bits);
    }

    /// All threads call it. False if the lengths make no code that libdeflate would take: it must be
    /// complete, or have a single codeword of one bit, or none.
    template <class Block, unsigned Threads, class Alphabet>
    H5PRISM_DEVICE bool build(const Byte* lengths, Word count, CodeCensus& census) {
        const unsigned thread = Block::thread();
        takeCensus<Block, Threads>(lengths, count, census);
        const Word used = census.shorter[kLongestCodeword] + census.counts[kLongestCodeword];
        if (limits[kLongestCodeword] != 1U << kLongestCodeword && used != census.counts[1]) return false;
        if (limits[kLongestCodeword] > 1U << kLongestCodeword) return false;

        for (Word symbol = thread; symbol < count; symbol += Threads) {
            const Word length = lengths[symbol];
            if (length == 0) continue;
            const Word* const members = census.members[length];
            Word place = census.shorter[length] + countBits(members[symbol / 32] & ((1U << symbol % 32) - 1));
            for (Word word = 0; word < symbol / 32; ++word) place += countBits(members[word]);
            sorted[place] = Alphabet::meaning(symbol).withCodeBits(length);
        }
        Block::barrier();
        for (Word bits = thread; bits < 1U << TableBits; bits += Threads) {
            const Symbol symbol = search<1>(bits);
            table[bits] = symbol.codeBits() <= TableBits ? symbol : Symbol{0};
        }
        Block::barrier();
        return true;
    }

private:
    template <unsigned Shortest>
    [[nodiscard]] H5PRISM_DEVICE Symbol search(Word bits) const {
        const Word pattern = reverseBits(bits) >> (32 - kLongestCodeword);
        if (pattern >= limits[kLongestCodeword]) return Symbol::of(Symbol::kInvalid).withCodeBits(1);
        Word length = Shortest;
        H5PRISM_UNROLL
        for (unsigned shorter = Shortest; shorter < kLongestCodeword; ++shorter)
            length += pattern >= limits[shorter] ? 1 : 0;
        return sorted[offsets[length] + (pattern >> (kLongestCodeword - length))];
    }

    template <class Block, unsigned Threads>
    H5PRISM_DEVICE void takeCensus(const Byte* lengths, Word count, CodeCensus& census) {
        const unsigned thread = Block::thread();
        const bool ownsLength = thread >= 1 && thread <= kLongestCodeword;
        if (ownsLength) {
            for (Word& word : census.members[thread]) word = 0;
        }
        Block::barrier();
        for (Word symbol = thread; symbol < count; symbol += Threads) {
            if (lengths[symbol] != 0)
                Block::setBits(census.members[lengths[symbol]][symbol / 32], 1U << symbol % 32);
        }
        Block::barrier();
        if (ownsLength) {
            Word members = 0;
            for (const Word word : census.members[thread]) members += countBits(word);
            census.counts[thread] = members;
        }
        Block::barrier();
        if (ownsLength) {
            Word shorter = 0;
            Word firstCodeword = 0;
            for (unsigned length = 1; length < thread; ++length) {
                shorter += census.counts[length];
                firstCodeword = (firstCodeword + census.counts[length]) * 2;
            }
            census.shorter[thread] = shorter;
            limits[thread] = (firstCodeword + census.counts[thread]) << (kLongestCodeword - thread);
            offsets[thread] = shorter - firstCodeword;
        }
        Block::barrier();
    }
};

} // namespace h5prism::decode
