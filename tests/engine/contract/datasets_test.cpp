#include "engine/datasets/contract/contract.hpp"
#include "tests/engine/contract/random_einsum.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

using test::failsWith;
using test::Values;

class ContractingDatasets : public test::OnEachDevice {
protected:
    /// Each in a file of its own. With a `chunk`, compressed.
    stream::Array store(const Values& values, std::uint64_t chunk = 0) {
        const std::string path = folder / (std::to_string(files_++) + ".h5");
        {
            const test::Id creation = H5Pcreate(H5P_DATASET_CREATE);
            if (chunk != 0 && !values.extents.empty() && !values.numbers.empty()) {
                std::vector<hsize_t> cell(values.extents.begin(), values.extents.end());
                for (hsize_t& extent : cell) extent = std::min<hsize_t>(extent, chunk);
                test::ok(H5Pset_chunk(creation, static_cast<int>(cell.size()), cell.data()));
                test::ok(H5Pset_deflate(creation, 1));
            }
            test::writeDataset(test::createFile(path), "/x", test::makeType(values.dtype), values.extents,
                               values.tensor().bytes().data(), creation);
        }
        return stream::Array::open({path, "/x"});
    }

    /// It takes no room on the disk.
    stream::Array zeros(const Extents& extents) {
        const std::string path = folder / (std::to_string(files_++) + ".h5");
        test::writeDataset(test::createFile(path), "/x", H5T_NATIVE_FLOAT, extents, nullptr);
        return stream::Array::open({path, "/x"});
    }

    [[nodiscard]] Job job(std::uint64_t memory = 0) const {
        return {{.device = GetParam(), .memory = memory}};
    }

    test::TempFolder folder;
    std::mt19937_64 random{1};

private:
    int files_ = 0;
};
H5PRISM_ON_EACH_DEVICE(ContractingDatasets);

TEST_P(ContractingDatasets, RandomExpressionsAgreeWithPlainLoopsWholeAndTiled) {
    int tiled = 0;
    for (std::uint64_t seed = 10'000; seed < 11'000; ++seed) {
        const test::RandomEinsum einsum(seed, 3000);
        SCOPED_TRACE("seed " + std::to_string(seed) + ": " + einsum.description());
        std::vector<stream::Array> operands;
        operands.reserve(einsum.operands.size());
        for (const Values& values : einsum.operands) operands.push_back(store(values, seed % 5 == 0 ? 5 : 0));
        ContractOptions options{.conjugate = einsum.conjugate, .alpha = einsum.alpha, .beta = einsum.beta};
        if (einsum.addend) options.addend = store(*einsum.addend);
        options.preference.workspace = static_cast<ops::WorkspacePreference>(seed % 3);
        options.preference.algorithm = std::array{"", "direct", "tiled", "blas"}[seed / 4 % 4];

        const Contraction contraction(einsum.expression, operands, options);
        HostTensor result;
        const ContractionPlan plan =
            contraction.run(result, job(seed % 4 == 0 ? 0 : contraction.inputBytes() / 3 + 1));
        ASSERT_TRUE(einsum.agreesWith(result.view())) << plan.algorithm << " in " << plan.tiles << " tiles";
        tiled += plan.tiles > 1 ? 1 : 0;
    }
    EXPECT_GT(tiled, 400);
}

TEST_P(ContractingDatasets, ALargeOperandGoesThroughTheCoresInSmallTiles) {
    constexpr std::uint64_t kBatches = 2203, kRows = 59, kDepth = 37;
    std::vector<float> large(kBatches * kRows * kDepth), small(kBatches * kDepth);
    for (std::vector<float>* values : {&large, &small})
        std::ranges::generate(*values, [&] { return static_cast<float>(random() % 16); });
    const std::string path = folder / "operands.h5";
    {
        const test::Id file = test::createFile(path);
        test::writeDataset(file, "large", {kBatches, kRows, kDepth}, large);
        test::writeDataset(file, "small", {kBatches, kDepth}, small);
    }
    const Contraction contraction(
        "bik,bk->ib", {stream::Array::open({path, "/large"}), stream::Array::open({path, "/small"})},
        {.preference = {.algorithm = "direct"}});
    HostTensor result;
    EXPECT_EQ(contraction.run(result, job()).tiles >= 16, !GetParam().isGpu());
    std::vector<float> expected(kRows * kBatches);
    for (std::size_t i = 0; i < large.size(); ++i) {
        const std::size_t batch = i / (kRows * kDepth);
        expected[i / kDepth % kRows * kBatches + batch] += large[i] * small[batch * kDepth + i % kDepth];
    }
    EXPECT_TRUE(std::ranges::equal(result.values<float>(), expected));
}

TEST_P(ContractingDatasets, WritesATiledProductOfAnArrayWithItself) {
    const Values values = Values::random(random, DType::Float32, {90, 70});
    const stream::Array array = store(values);
    const std::string path = folder / "out.h5";
    Job watched = job(20'000);
    Progress last;
    watched.onProgress = [&](Progress progress) {
        EXPECT_GE(progress.done, last.done);
        last = progress;
    };
    EXPECT_GT(contract("ik,jk->ij", {array, array}, Destination{path, "/gram"}, {}, watched).tiles, 4);
    EXPECT_EQ(last.done, 2 * array.bytes());

    std::vector<float> expected(90 * 90);
    for (std::size_t i = 0; i < expected.size() * 70; ++i) {
        const std::size_t k = i % 70, place = i / 70;
        expected[place] += static_cast<float>(
            (values.numbers[place / 90 * 70 + k] * values.numbers[place % 90 * 70 + k]).real());
    }
    EXPECT_EQ(test::readDataset<float>(path, "/gram"), expected);
}

TEST_P(ContractingDatasets, RefusesAResultTooLargeBeforeAnyWork) {
    const stream::Array vector = zeros({100'000'000});
    Job watched = job();
    watched.onProgress = [](Progress) { FAIL() << "work began"; };
    const Destination destination{folder / "out.h5", "/outer"};
    EXPECT_TRUE(failsWith(Status::WriteFailed, "out.h5",
                          [&] { contract("i,j", {vector, vector}, destination, {}, watched); }));
    EXPECT_FALSE(std::filesystem::exists(destination.file));
    EXPECT_TRUE(failsWith(Status::LimitExceeded, Remedy::WriteToFile,
                          [&] { return contract("i,j", {vector, vector}, ContractOptions{}, watched); }));
}

TEST_P(ContractingDatasets, PlansWithinTheMemoryAndStopsWhenAsked) {
    const stream::Array matrix = zeros({200'000, 200'000});
    const Contraction contraction("ij,jk", {matrix, matrix});
    Job stopping = job(16 << 20);
    const ContractionPlan plan = contraction.plan(stopping);
    EXPECT_EQ(plan.flops, 2 * 8e15);
    EXPECT_LT(plan.workspaceBytes, 16 << 20);
    // Cubic tiles of that memory would number 8 million.
    EXPECT_LT(plan.tiles, 40'000'000);

    std::stop_source source;
    stopping.stop = source.get_token();
    stopping.onProgress = [&](Progress) { source.request_stop(); };
    EXPECT_TRUE(failsWith(Status::Cancelled, "",
                          [&] { contraction.run([](const Box&, const ConstTensor&) {}, stopping); }));
}

} // namespace
} // namespace h5prism::datasets
