#pragma once

// A zlib stream (RFC 1950), decoded by one thread block.
//
// Nothing says where a codeword starts but the one before it. So in each round, every thread decodes a span
// of bits from a guessed start, and starts again from where its neighbour really ended, until no start moves.
// Huffman codes soon fall into step, so that takes two or three tries. The spans' sizes then tell each thread
// where its output goes, and it decodes once more to mark that output in the window.

#include "engine/decode/kernels/huffman.cuh"
#include "engine/decode/kernels/match_window.cuh"

namespace h5prism::decode {

struct Inflate {
    using Task = Step;
    static constexpr unsigned kThreads = 256;
    /// An odd number, so that the threads start in different banks of shared memory.
    static constexpr unsigned kSpanWords = 9;
    static constexpr unsigned kSpanBits = 32 * kSpanWords;
    /// It holds all that a round of literals gives.
    static constexpr unsigned kWindowBytes = 12288;
    /// A round starts within its first word, its last symbol may take 48 bits, and readers look ahead.
    static constexpr unsigned kRoundWords = kThreads * kSpanWords + 4;
    /// Enough for the longest header of a block, which has 316 code lengths of 14 bits.
    static constexpr unsigned kHeaderWords = 148;
    /// One prefix sum adds up the spans' bytes below this bit, and counts those that stop above it.
    static constexpr unsigned kStopShift = 24;
    static_assert(kThreads <= 256 && kThreads * (kSpanBits / 2 + 1) * 258 < 1U << kStopShift);
    static_assert(kRoundWords >= kHeaderWords);

    using Window = MatchWindow<kThreads, kWindowBytes>;

    /// What decoding from some bit onwards gave.
    struct Span {
        Word end;
        Word bytes;
        /// Symbol::kEnd or Symbol::kInvalid, if it met one.
        Word stop;
    };

    struct Shared {
        HuffmanCode<kLiteralSymbols, 10> literals;
        /// It holds the code of the code lengths first.
        HuffmanCode<kDistanceSymbols, 8> distances;
        Word input[kRoundWords];
        Window window;
        union {
            CodeCensus census;
            Word spanEnds[kThreads];
        };
        Byte lengths[kLiteralSymbols + kDistanceSymbols];
        Word warpTotals[kThreads / kLanes];
        /// What one thread found out for all.
        Span outcome;
    };

    template <class Block>
    class Inflater {
    public:
        H5PRISM_DEVICE Inflater(const Step& step, Shared& shared)
            : step_(step),
              shared_(shared),
              lead_(static_cast<Word>(reinterpret_cast<std::uintptr_t>(step.from) % 4)),
              endBit_(8 * (lead_ + step.fromBytes - kChecksumBytes)),
              position_(8 * (lead_ + kHeaderBytes)) {}

        H5PRISM_DEVICE bool run() {
            if (!hasZlibHeader()) return false;
            shared_.window.template clear<Block>();
            // Every block costs some microseconds, so a stream of far too many is left to the CPU.
            for (Word blocksLeft = 1024 + step_.toBytes / 1024; blocksLeft > 0; --blocksLeft) {
                BitReader header = load(kHeaderWords);
                const bool isLast = header.take(1) != 0;
                const Word type = header.take(2);
                if (type == 3 || !(type == 0 ? copyStoredBlock(header) : decodeBlock(header, type == 1)))
                    return false;
                if (isLast) return done_ == step_.toBytes && checksumMatches();
            }
            return false;
        }

    private:
        static constexpr Word kHeaderBytes = 2;
        static constexpr Word kChecksumBytes = 4;

        [[nodiscard]] H5PRISM_DEVICE bool hasZlibHeader() const {
            if (step_.fromBytes < kHeaderBytes + kChecksumBytes) return false;
            const Word header = Word{step_.from[0]} << 8 | step_.from[1];
            // Deflate with a window of at most 32 KiB and no preset dictionary.
            return (header & 0x8f20) == 0x0800 && header % 31 == 0;
        }

        /// Brings words into shared memory, from the one that holds the next bit. Zeros follow the stream.
        H5PRISM_DEVICE BitReader load(Word count) {
            const auto* const words = reinterpret_cast<const Word*>(step_.from - lead_);
            const Word first = position_ / 32;
            const Word available = quotientUp(endBit_, 32);
            Block::barrier();
            for (Word i = Block::thread(); i < count; i += kThreads)
                shared_.input[i] = first + i < available ? words[first + i] : 0;
            Block::barrier();
            return {shared_.input, position_ % 32};
        }

        /// Moves on to a bit of what was loaded last. False if that lies past the stream's end.
        H5PRISM_DEVICE bool advanceTo(Word loadedBit) {
            position_ = position_ / 32 * 32 + loadedBit;
            return position_ <= endBit_;
        }

        H5PRISM_DEVICE bool copyStoredBlock(BitReader& header) {
            header.skip((0U - header.position()) % 8);
            const Word bytes = header.take(16);
            if (header.take(16) != (bytes ^ 0xffff) || bytes > step_.toBytes - done_ ||
                !advanceTo(header.position() + 8 * bytes))
                return false;
            Byte* const to = step_.to + done_;
            const Word bytesLeft = step_.toBytes - done_;
            forEachByte<kThreads>(step_.from + (position_ / 8 - lead_ - bytes), Block::thread(), bytes,
                                  [&](Word i, Byte byte) {
                                      to[i] = byte;
                                      sums_.add(byte, bytesLeft - i);
                                  });
            done_ += bytes;
            return true;
        }

        H5PRISM_DEVICE bool decodeBlock(BitReader& header, bool hasFixedCodes) {
            Word literals = kLiteralSymbols;
            Word distances = kDistanceSymbols;
            if (hasFixedCodes) {
                for (Word i = Block::thread(); i < literals + distances; i += kThreads)
                    shared_.lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < literals ? 8 : 5;
                if (!advanceTo(header.position())) return false;
            } else {
                literals = 257 + header.take(5);
                distances = 1 + header.take(5);
                if (literals > 286 || distances > 30 || !readLengths(header, literals + distances))
                    return false;
            }
            if (!shared_.literals.template build<Block, kThreads, LiteralsAndLengths>(
                    shared_.lengths, literals, shared_.census) ||
                !shared_.distances.template build<Block, kThreads, Distances>(shared_.lengths + literals,
                                                                              distances, shared_.census))
                return false;
            Word stop = 0;
            while (stop == 0) stop = decodeRound();
            return stop == Symbol::kEnd;
        }

        H5PRISM_DEVICE bool readLengths(BitReader& header, Word count) {
            constexpr unsigned kSymbols = 19;
            const unsigned thread = Block::thread();
            const Word given = 4 + header.take(4);
            if (thread < kSymbols) {
                // They come in the order 16, 17, 18, 0, and then 8, 7, 9, 6 and so on outwards.
                const Word symbol = thread < 4        ? (16 + thread) % kSymbols
                                    : thread % 2 == 0 ? 6 + thread / 2
                                                      : 9 - thread / 2;
                const Word length = BitReader(shared_.input, header.position() + 3 * thread).take(3);
                shared_.lengths[symbol] = static_cast<Byte>(thread < given ? length : 0);
            }
            if (!shared_.distances.template build<Block, kThreads, CodeLengths>(shared_.lengths, kSymbols,
                                                                                shared_.census))
                return false;
            for (Word i = thread; i < count; i += kThreads) shared_.lengths[i] = 0;
            Block::barrier();
            if (thread == 0) shared_.outcome = expandLengths(header.position() + 3 * given, count);
            Block::barrier();
            return shared_.outcome.stop == 0 && advanceTo(shared_.outcome.end);
        }

        /// On one thread, into lengths that are all 0.
        H5PRISM_DEVICE Span expandLengths(Word start, Word count) {
            constexpr Word kRepeatLast = 16;
            constexpr Word kManyZeros = 18;
            BitReader reader(shared_.input, start);
            Word last = 0;
            for (Word done = 0; done < count;) {
                const Word bits = reader.peek();
                const Symbol symbol = shared_.distances.find(bits);
                if (symbol.is(Symbol::kInvalid)) return {0, 0, Symbol::kInvalid};
                reader.skip(symbol.allBits());
                if (symbol.base() < kRepeatLast) {
                    last = symbol.base();
                    shared_.lengths[done++] = static_cast<Byte>(last);
                    continue;
                }
                const Word end = done + (symbol.base() == kManyZeros ? 11 : 3) + symbol.extra(bits);
                if (end > count || (symbol.base() == kRepeatLast && done == 0))
                    return {0, 0, Symbol::kInvalid};
                if (symbol.base() != kRepeatLast) last = 0;
                for (; last != 0 && done < end; ++done) shared_.lengths[done] = static_cast<Byte>(last);
                done = end;
            }
            return {reader.position(), 0, 0};
        }

        /// Decodes the symbols that start from `start` up to `limit`, and only counts their bytes.
        [[nodiscard]] H5PRISM_DEVICE Span measure(Word start, Word limit) const {
            BitReader reader(shared_.input, start);
            Word bytes = 0;
            Word stop = 0;
            while (reader.position() < limit && stop == 0) {
                const Word bits = reader.peek();
                Symbol symbol = shared_.literals.find(bits);
                reader.skip(symbol.allBits());
                if (symbol.is(Symbol::kLiteral)) {
                    ++bytes;
                } else if (!symbol.is(Symbol::kEnd | Symbol::kInvalid)) {
                    bytes += symbol.value(bits);
                    symbol = shared_.distances.find(reader.peek());
                    reader.skip(symbol.allBits());
                }
                stop = symbol.packed & (Symbol::kEnd | Symbol::kInvalid);
            }
            return {reader.position(), bytes, stop};
        }

        /// Moves `start` to where the thread's first symbol really starts, and returns its span. That holds
        /// up to the first thread that stops. Each try settles one more thread at least.
        H5PRISM_DEVICE Span settle(Word& start) {
            constexpr Word kStopped = ~0U;
            const unsigned thread = Block::thread();
            const Word limit = start + kSpanBits;
            Span span{start, 0, Symbol::kInvalid};
            bool moved = position_ + thread * kSpanBits < endBit_;
            const bool isWithinStream = moved;
            do {
                if (moved) span = measure(start, limit);
                shared_.spanEnds[thread] = span.stop != 0 ? kStopped : span.end;
                Block::barrier();
                const Word before = thread == 0 ? start : shared_.spanEnds[thread - 1];
                moved = isWithinStream && before != kStopped && before != start;
                if (moved) start = before;
            } while (Block::any(moved));
            return span;
        }

        /// Returns the symbol that stopped it, or 0.
        H5PRISM_DEVICE Word decodeRound() {
            const unsigned thread = Block::thread();
            Word start = load(kRoundWords).position() + thread * kSpanBits;
            const Span span = settle(start);
            const Word before = sumOfEarlierThreads<Block>(
                span.bytes + (span.stop != 0 ? 1U << kStopShift : 0), shared_.warpTotals);
            const bool counts = before >> kStopShift == 0;
            if (counts && (span.stop != 0 || thread == kThreads - 1))
                shared_.outcome = {span.end, before + span.bytes, span.stop};
            Block::barrier();
            const Span round = shared_.outcome;
            if (round.stop == Symbol::kInvalid || round.bytes > step_.toBytes - done_ ||
                !write(start, before, counts ? before + span.bytes : before, round.bytes) ||
                !advanceTo(round.end))
                return Symbol::kInvalid;
            done_ += round.bytes;
            return round.stop;
        }

        /// Writes a round's `total` bytes, of which the symbols from `start` give those from `at` to `end`.
        /// False if a match reaches before the chunk.
        H5PRISM_DEVICE bool write(Word start, Word at, Word end, Word total) {
            BitReader reader(shared_.input, start);
            Word matchStart = at;
            Word matchEnd = at;
            Word distance = 0;
            bool reachesOutside = false;
            for (Word first = 0; first < total; first += kWindowBytes) {
                const Word limit = lesser(end, first + kWindowBytes);
                while (at < limit) {
                    Word mark = distance == 1 ? at - matchStart + 1 : distance;
                    if (at == matchEnd) {
                        Word bits = reader.peek();
                        Symbol symbol = shared_.literals.find(bits);
                        reader.skip(symbol.allBits());
                        mark = Window::kLiteral + symbol.base();
                        matchEnd = at + 1;
                        if (!symbol.is(Symbol::kLiteral)) {
                            matchStart = at;
                            matchEnd = at + symbol.value(bits);
                            bits = reader.peek();
                            symbol = shared_.distances.find(bits);
                            reader.skip(symbol.allBits());
                            mark = distance = symbol.value(bits);
                            reachesOutside |= distance > done_ + at;
                        }
                    }
                    shared_.window.marks[at - first] = static_cast<typename Window::Mark>(mark);
                    at = lesser(matchEnd, (at | (kLanes - 1)) + 1);
                }
                if (Block::any(reachesOutside)) return false;
                shared_.window.template flush<Block>(lesser(total - first, kWindowBytes),
                                                     step_.to + done_ + first, step_.toBytes - done_ - first,
                                                     sums_);
            }
            return true;
        }

        /// Only the last thread finds out; the others say yes.
        H5PRISM_DEVICE bool checksumMatches() {
            constexpr Word kModulus = AdlerSums::kModulus;
            Word plain = sums_.plain % kModulus;
            auto weighted = static_cast<Word>(sums_.weighted % kModulus);
            plain += sumOfEarlierThreads<Block>(plain, shared_.warpTotals);
            weighted += sumOfEarlierThreads<Block>(weighted, shared_.warpTotals);
            const Word actual = (weighted + step_.toBytes) % kModulus << 16 | (plain + 1) % kModulus;
            return Block::thread() != kThreads - 1 ||
                   actual == bigEndianAt(step_.from + (quotientUp(position_, 8) - lead_));
        }

        const Step& step_;
        Shared& shared_;
        /// Bits are counted from the start of the aligned word that holds the first byte, this many bytes
        /// before.
        const Word lead_;
        const Word endBit_;
        Word position_;
        Word done_ = 0;
        AdlerSums sums_;
    };

    template <class Block>
    static H5PRISM_DEVICE bool run(const Step& step, BlockOfTask /*block*/, Shared& shared) {
        return Inflater<Block>(step, shared).run();
    }
};

} // namespace h5prism::decode
