#include "engine/datasets/sum.hpp"

#include "engine/core/progress_meter.hpp"
#include "engine/datasets/placement.hpp"
#include "engine/ops/reduce/totals.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/tile_reader.hpp"
#include "engine/stream/traverse.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

class Summation {
public:
    Summation(const stream::Array& array, const SumOptions& options, const Job& job, Device device)
        : array_(array),
          options_(options),
          job_(job),
          device_(device),
          totals_(array.dtype(), array.extents(), options.axisSets,
                  {options.op, options.skipNan || array.marksMissing()}) {}

    Sums run(std::uint64_t memory) && {
        if (device_.isGpu()) addOnGpu(memory);
        else addOnCpu(memory);
        return described(std::move(totals_).results());
    }

private:
    void addOnCpu(std::uint64_t memory) {
        array_.requireReadable();
        const std::size_t elementBytes = byteSize(array_.dtype());
        ProgressMeter progress(job_, array_.bytes());
        stream::Readers readers(array_, job_);
        totals_.add(
            {.grain = array_.grain(),
             .view =
                 [&](const Box& box, unsigned worker) {
                     ConstTensor values = readers[worker].view(box);
                     progress.add(values.descriptor.size() * elementBytes);
                     return values;
                 },
             .isUniform = [&](const Box& box) { return array_.isUnwritten(box); },
             .workers = [&](std::uint64_t bytes) { return stream::affordableReaders(array_, job_, bytes); },
             .budget = memory,
             .onPause = options_.onPartial ? [this] { showPartial(); } : std::function<void()>()});
        array_.requireUnchanged();
    }

    void addOnGpu(std::uint64_t memory) {
        const ops::Context& context = contextFor(device_);
        const Box whole = wholeBox(array_.extents());
        if (const auto held =
                options_.repeated ? findOnGpu(array_, device_, stream::Match::Within) : std::nullopt) {
            return totals_.add(whole, held->values, context);
        }
        stream::forEachPanel(array_, device_, panelBytes(memory), job_,
                             [&](const Box& box, const ConstTensor& values) {
                                 totals_.add(box, values, context);
                                 if (options_.onPartial && box != whole) showPartial();
                             });
    }

    /// Leaves room for a panel's states and workspace.
    [[nodiscard]] std::uint64_t panelBytes(std::uint64_t memory) const {
        constexpr double kWorkspaceShare = 0.25;
        constexpr double kStateBytes = 16;
        const auto share = [&](std::uint64_t bytes) {
            const Extents panel = array_.grain().joinedInRows(bytes / byteSize(array_.dtype())).tileExtents();
            double total =
                (1 + kWorkspaceShare) * static_cast<double>(elementCount(panel) * byteSize(array_.dtype()));
            for (const Axes& axes : options_.axisSets)
                total += kStateBytes * static_cast<double>(elementCount(ops::reducedExtents(panel, axes)));
            return total / static_cast<double>(memory);
        };
        std::uint64_t bytes = std::min(memory, array_.bytes());
        while (bytes > 1024 && share(bytes) > 1) bytes = bytes / 4 * 3;
        return bytes;
    }

    void showPartial() { options_.onPartial(described(totals_.resultsSoFar())); }

    [[nodiscard]] Sums described(std::vector<HostTensor> results) const {
        Sums sums{std::move(results), device_, array_.notes()};
        const DType planned = ops::reducedType(array_.dtype(), options_.op);
        if (std::ranges::any_of(sums.results,
                                [planned](const HostTensor& result) { return result.dtype() != planned; })) {
            sums.notes.push_back("A sum does not fit " + std::string(dtypeName(planned)) +
                                 ", so its result is rounded to float64.");
        }
        return sums;
    }

    const stream::Array& array_;
    const SumOptions& options_;
    const Job& job_;
    Device device_;
    ops::Totals totals_;
};

} // namespace

std::vector<Axes> eachAxis(std::size_t rank) {
    std::vector<Axes> sets(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) sets[axis] = {axis};
    return sets;
}

Sums sum(const stream::Array& array, const SumOptions& options, const Job& job) {
    Sums sums;
    runOnBestDevice({.inputs = {array}, .repeated = options.repeated}, job,
                    [&](Device device, std::uint64_t memory) {
                        sums = Summation(array, options, job, device).run(memory);
                    });
    return sums;
}

} // namespace h5prism::datasets
