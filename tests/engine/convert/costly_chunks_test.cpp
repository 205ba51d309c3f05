#include "engine/core/strided_copy.hpp"
#include "engine/datasets/convert/convert.hpp"
#include "engine/stream/origin.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <atomic>

namespace h5prism::test {
namespace {

/// Zeros that are computed a whole chunk at a time, as spectra are. It counts how many chunks it computes.
class CountedChunks final : public stream::Origin {
public:
    CountedChunks(Extents whole, Extents chunk) : grid(whole, std::move(chunk)) {
        extents = std::move(whole);
        storedType = DType::Float32;
        costs.computesWholeChunks = true;
    }

    [[nodiscard]] std::string name() const override { return "counted"; }
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t /*valueBytes*/) const override {
        Box box{{}, selectedExtents(selection)};
        for (const Range& range : selection) box.origin.push_back(range.start);
        return grid.within(box);
    }
    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& /*array*/, const Job& /*job*/,
                                                 stream::Visits /*visits*/) const override {
        return std::make_unique<Counter>(*this);
    }

    const Tiling grid;
    mutable std::atomic<std::uint64_t> computed = 0;

private:
    struct Counter final : Reader {
        explicit Counter(const CountedChunks& counted) : origin(counted) {}

        void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
            origin.computed += origin.chunks(selection, 1).size();
            constexpr std::array<std::byte, sizeof(float)> kZero{};
            copyStrided(target, targetStrides, kZero.data(), Strides(selection.size()),
                        selectedExtents(selection), kZero.size());
        }
        std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

        const CountedChunks& origin;
    };
};

TEST(CostlyChunks, AreComputedOnceWhateverTheLayoutOfTheResult) {
    const TempFolder folder;
    int number = 0;
    for (const ConvertOptions& options : {ConvertOptions{}, ConvertOptions{.permutation = {2, 0, 1}},
                                          ConvertOptions{.chunks = {1, 64, 128}}}) {
        // Each chunk reaches along the whole of the slowest axis, as the lines of a transform along it do.
        const auto origin = std::make_shared<CountedChunks>(Extents{300, 256, 128}, Extents{300, 4, 16});
        datasets::convert(stream::Array(origin), options, folder / "out.h5::/x" + std::to_string(++number));
        EXPECT_EQ(origin->computed, origin->grid.size()) << number;
    }
}

} // namespace
} // namespace h5prism::test
