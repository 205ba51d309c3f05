#include "engine/service/demo/demo.hpp"

#include <array>
#include <cmath>
#include <random>

namespace h5prism::service::demo {
namespace {

constexpr std::uint32_t kSlotAntennas = 4;
constexpr std::uint32_t kSymbols = 14;
constexpr std::uint32_t kResourceBlocks = 273;
constexpr std::uint32_t kBlockSubcarriers = 12;
constexpr std::uint32_t kSubcarriers = kResourceBlocks * kBlockSubcarriers;
constexpr std::uint32_t kBitsPerSymbol = 6; // 64-QAM.
constexpr std::uint32_t kUsers = 7;

/// One resource block of one symbol on one antenna arrives with the wrong sign.
constexpr std::size_t kFirstFlipped = (2 * kSymbols + 7) * kSubcarriers + 1200;

struct CellParameters {
    std::uint32_t cellId = 41;
    std::uint32_t numerology = 1;
    std::uint32_t antennas = kSlotAntennas;
    std::uint32_t resourceBlocks = kResourceBlocks;
    std::uint32_t transportBlocks = kUsers;
};

struct TransportBlock {
    std::uint32_t rnti;
    std::uint32_t mcsIndex;
    std::uint32_t firstBlock;
    std::uint32_t blocks;
    std::array<float, kSlotAntennas> gains;
    struct {
        std::size_t count;
        const std::uint32_t* symbols;
    } pilots;
};

TypeNode number(DType dtype, std::string name = {}, std::size_t offset = 0) {
    return {.name = std::move(name), .offset = offset, .size = byteSize(dtype), .dtype = dtype};
}

void writeParameters(hdf5::Writer& writer) {
    const auto word = [](const char* name, std::size_t offset) {
        return number(DType::UInt32, name, offset);
    };
    const CellParameters cell;
    writer.writeRecords("slot/gnb_pars",
                        {.kind = TypeClass::Compound,
                         .size = sizeof cell,
                         .children = {word("cellId", offsetof(CellParameters, cellId)),
                                      word("mu", offsetof(CellParameters, numerology)),
                                      word("nRx", offsetof(CellParameters, antennas)),
                                      word("nPrb", offsetof(CellParameters, resourceBlocks)),
                                      word("numTb", offsetof(CellParameters, transportBlocks))}},
                        {1}, &cell);

    constexpr std::array<std::uint32_t, 4> kPilotSymbols{2, 11, 7, 5};
    constexpr std::uint32_t kShare = kResourceBlocks / kUsers;
    std::vector<TransportBlock> blocks;
    for (std::uint32_t user = 0; user < kUsers; ++user) {
        const float gain = 1 - static_cast<float>(user) / 16;
        blocks.push_back({0x4601 + user,
                          17 + user,
                          user * kShare,
                          kShare,
                          {gain, gain / 2, gain / 4, gain / 8},
                          {1 + user % kPilotSymbols.size(), kPilotSymbols.data()}});
    }
    const TypeNode gains{TypeClass::Array,
                         "beamGains",
                         offsetof(TransportBlock, gains),
                         sizeof TransportBlock::gains,
                         {number(DType::Float32)},
                         {kSlotAntennas}};
    const TypeNode pilots{TypeClass::Sequence,
                          "dmrsSymbols",
                          offsetof(TransportBlock, pilots),
                          sizeof TransportBlock::pilots,
                          {number(DType::UInt32)}};
    writer.writeRecords("slot/tb_pars",
                        {.kind = TypeClass::Compound,
                         .size = sizeof(TransportBlock),
                         .children = {word("nRnti", offsetof(TransportBlock, rnti)),
                                      word("mcsIndex", offsetof(TransportBlock, mcsIndex)),
                                      word("startPrb", offsetof(TransportBlock, firstBlock)),
                                      word("numPrb", offsetof(TransportBlock, blocks)), gains, pilots}},
                        {kUsers}, blocks.data());
}

/// One part of a Gray-coded 64-QAM symbol of unit mean power, from every other one of its bits.
double amplitude(const std::uint8_t* bits) {
    const auto sign = [bits](int index) { return 1 - 2 * bits[index]; };
    return sign(0) * (4 - sign(2) * (2 - sign(4))) / std::sqrt(42.0);
}

} // namespace

void writeSlot(hdf5::Writer& writer) {
    const Extents grid{kSlotAntennas, kSymbols, kSubcarriers};
    std::mt19937 random(5);
    std::normal_distribution<double> noise(0, 0.02);
    std::vector<std::uint8_t> bits(elementCount(grid) * kBitsPerSymbol);
    for (std::uint8_t& bit : bits) bit = random() % 2;

    std::vector<Complex<Float16>> sent;
    std::vector<Complex<Float16>> received;
    for (std::size_t index = 0; index < bits.size() / kBitsPerSymbol; ++index) {
        const double re = amplitude(&bits[index * kBitsPerSymbol]);
        const double im = amplitude(&bits[index * kBitsPerSymbol + 1]);
        const double sign = index >= kFirstFlipped && index < kFirstFlipped + kBlockSubcarriers ? -1 : 1;
        sent.push_back({Float16::nearest(re), Float16::nearest(im)});
        received.push_back(
            {Float16::nearest(sign * re + noise(random)), Float16::nearest(sign * im + noise(random))});
    }

    const hdf5::ComplexSpelling spelling = hdf5::ComplexSpelling::of(ComplexStyle::Cuphy);
    writeArray(writer, "slot/DataRx", grid, received,
               "64-QAM with noise and one fault: compare it with reference_DataRx", spelling);
    writeArray(writer, "slot/reference_DataRx", grid, sent, "What was sent", spelling);
    writeArray(writer, "slot/reference_bits", {kSlotAntennas, kSymbols, kSubcarriers * kBitsPerSymbol}, bits,
               "The bits that were sent, one in each byte");
    for (const char* name : {"slot/DataRx", "slot/reference_DataRx"}) {
        writer.setAttribute(name, "DIMENSION_LABELS",
                            std::vector<std::string>{"antenna", "symbol", "subcarrier"});
    }
    writeParameters(writer);
}

} // namespace h5prism::service::demo
