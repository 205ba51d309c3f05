#include "engine/stream/placement.hpp"

#include "engine/core/log.hpp"
#include "engine/core/ranks.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/cost_model.hpp"
#include "engine/stream/gpu_recipe.hpp"
#include "engine/stream/gpu_shelf.hpp"
#include "engine/stream/tile_buffer.hpp"
#include "engine/stream/upload.hpp"

#include <algorithm>
#include <atomic>

namespace h5prism::stream {
namespace {

/// Less than this is quick on the CPU however often it is asked for.
constexpr std::uint64_t kLiveBytes = 4U << 20;

struct Choice {
    Device device;
    std::string reason;
    /// What a GPU would have saved if it had been running.
    double lostSeconds = 0;
};

/// A job's work, weighed for each device.
class Weighing {
public:
    /// Without a `gpu`, it assumes that every recipe can be followed, since finding out may load a library.
    Weighing(const Work& work, const Job& job, GpuStanding& standing, DeviceChoice gpu = {})
        : work_(work),
          job_(job),
          standing_(standing),
          gpu_(gpu),
          arithmetic_{.flops = work.flops,
                      .measures = work.measures,
                      .contractionFlops = work.contracts ? work.flops : 0} {
        std::uint64_t bytes = 0;
        for (const Array& input : work.inputs) {
            bytes += input.bytes();
            arithmetic_.needsFloat64 |= !fitsFloat32(input.dtype());
            addInput(input);
        }
        isLive_ = work.repeated && job.settings.keepResident && bytes >= kLiveBytes;
        if (const std::uint64_t memory = job.settings.memory; memory != 0 && bytes > memory)
            tiles_ = divideUp(bytes, std::max<std::uint64_t>(roomForTiles(work.inputs, memory), 1));
        Arithmetic arithmetic = arithmetic_;
        std::vector<ReadLoad> loads;
        for (const Input& input : inputs_) {
            arithmetic.flops += input.flops;
            loads.push_back(input.load);
            for (const Input& operand : input.operands) loads.push_back(operand.load);
        }
        cpuSeconds_ = secondsOnCpu(loads, arithmetic, standing.cores());
    }

    [[nodiscard]] Choice choose() const {
        bool isSparse = false;
        forEachRead([&](const ReadLoad& load) { isSparse |= load.isVastAndSparse; });
        if (isSparse && work_.flops == 0) return {Device::cpu(), "most of the data was never written"};
        // Even counting the GPUs takes time, so first it must be worth it for the best that they could be.
        if (!standing_.areCounted()) {
            const Offer best = offerOf(bestLikelyGpu(), false);
            if (!isLive_ && best.seconds >= cpuSeconds_) return stayOnCpu(best);
        }
        // Another job may have counted them since this one began, and found none.
        if (std::string absent = standing_.whyAbsent(); !absent.empty()) return {Device::cpu(), absent};
        if (!gpu_ && std::ranges::any_of(inputs_, [](const Input& input) { return !input.operands.empty(); }))
            return Weighing(work_, job_, standing_, standing_.gpus().at(0).device).choose();
        std::vector<Offer> offers;
        for (const DeviceProperties& gpu : standing_.gpus())
            offers.push_back(offerOf(gpu, standing_.isStarted(gpu.device)));
        std::ranges::stable_sort(offers, {}, &Offer::seconds);
        std::optional<Choice> refusal;
        for (const Offer& offer : offers) {
            Choice choice = consider(offer);
            if (choice.device.isGpu()) return choice;
            if (!refusal) refusal = std::move(choice);
        }
        return refusal.value();
    }

private:
    struct Offer {
        Device gpu;
        double startSeconds = 0;
        /// The whole time, including `startSeconds`.
        double seconds = 0;
        bool hasAllData = false;
    };

    struct Input {
        Array array;
        ReadLoad load;
        /// If a GPU would compute it: from what, and with how much arithmetic.
        std::vector<Input> operands{};
        double flops = 0;
    };

    void addInput(const Array& array) {
        Input& input = inputs_.emplace_back(Input{array, ReadLoad::of(array)});
        if (gpu_ ? !canCompute(array, *gpu_) : !recipeOf(array)) return;
        const Computation computation = Computation::of(array, gpu_);
        input.load.storedBytes = 0;
        input.flops = computation.flops;
        arithmetic_.needsFloat64 |= computation.needsFloat64;
        for (const Array& operand : computation.operands)
            input.operands.emplace_back(Input{operand, ReadLoad::of(operand)}).load.isOperand = true;
    }

    /// Calls `visit` with the load of each array that is read, and not computed.
    template <class Visit>
    void forEachRead(const Visit& visit) const {
        for (const Input& input : inputs_) {
            if (input.operands.empty()) visit(input.load);
            for (const Input& operand : input.operands) visit(operand.load);
        }
    }

    [[nodiscard]] Offer offerOf(const DeviceProperties& gpu, bool isStarted) const {
        const auto onGpu = [&](const Input& input, Match match) {
            return InputOnGpu{
                .load = input.load,
                .isResident = isStarted && findOnDevice(input.array, gpu.device, match).has_value(),
                .keptBytes =
                    isStarted && input.load.gpuFilters ? GpuShelf::bytesOf(input.array, gpu.device) : 0,
                .tiles = tiles_};
        };
        Arithmetic arithmetic = arithmetic_;
        std::vector<InputOnGpu> inputs;
        bool hasAllData = !inputs_.empty();
        for (const Input& input : inputs_) {
            inputs.push_back(onGpu(input, work_.repeated ? Match::Within : Match::Exact));
            hasAllData &= inputs.back().isResident;
            if (inputs.back().isResident || input.operands.empty()) continue;
            inputs.back().isResident = true; // It is computed there.
            arithmetic.flops += input.flops;
            for (const Input& operand : input.operands) inputs.push_back(onGpu(operand, Match::Within));
        }
        const double start = isStarted ? 0 : standing_.startSeconds();
        return {gpu.device, start, start + secondsOnGpu(inputs, arithmetic, standing_.cores(), gpu),
                hasAllData};
    }

    [[nodiscard]] Choice consider(const Offer& offer) const {
        if (std::string problem = standing_.knownProblem(offer.gpu); !problem.empty())
            return {Device::cpu(), problem};
        const bool isQuicker = offer.seconds < cpuSeconds_;
        if (offer.hasAllData && (isQuicker || work_.flops == 0))
            return {offer.gpu, "the data is already there"};
        if (!isQuicker && !isLive_) return stayOnCpu(offer);
        if (std::string problem = standing_.problem(offer.gpu); !problem.empty())
            return {Device::cpu(), problem};
        if (isQuicker) {
            bool decodes = false;
            forEachRead([&](const ReadLoad& load) { decodes |= load.gpuCodec() != nullptr; });
            return {offer.gpu, work_.flops != 0 ? "the arithmetic outweighs moving the data"
                               : decodes        ? "it decodes the data sooner"
                                                : "it gets through the data sooner"};
        }
        if (!canStay(standing_.budget(offer.gpu, job_)))
            return {Device::cpu(), "the data cannot stay on the GPU"};
        return {offer.gpu, "more work on the same data will follow"};
    }

    [[nodiscard]] Choice stayOnCpu(const Offer& offer) const {
        const double lost = cpuSeconds_ - (offer.seconds - offer.startSeconds);
        if (lost <= 0) return {Device::cpu(), "the work is less than moving the data would be"};
        return {Device::cpu(), "the work is less than starting a GPU would be", lost};
    }

    /// Whether the data can stay on a GPU with this budget, either decoded or as it is stored.
    [[nodiscard]] bool canStay(std::uint64_t budget) const {
        std::uint64_t decoded = 0;
        std::uint64_t stored = 0;
        for (const Input& input : inputs_) decoded += input.load.bytes;
        forEachRead([&](const ReadLoad& load) {
            stored += load.gpuCodec() != nullptr || load.isOperand ? load.storedBytes : budget;
        });
        return decoded <= budget / 4 * 3 || stored <= GpuShelf::roomWithin(budget);
    }

    const Work& work_;
    const Job& job_;
    GpuStanding& standing_;
    DeviceChoice gpu_;
    std::vector<Input> inputs_;
    Arithmetic arithmetic_;
    bool isLive_ = false;
    std::uint64_t tiles_ = 1;
    double cpuSeconds_ = 0;
};

/// The device changes the last bits of a result. So a rank's choice goes by the size of the work alone, and
/// not by its share of the work or of the cores.
Choice chooseForRank(const Work& work, const Job& job, const GpuStanding& standing) {
    constexpr double kLargeBytes = 0x1p32;
    constexpr double kManyFlops = 1e12;
    const auto ownGpu = [&](Device first) {
        const std::vector<DeviceProperties> gpus = standing.gpus();
        return gpus.at((first.ordinal + ranks::place()->rankOnNode) % gpus.size()).device;
    };
    if (const DeviceChoice& wanted = job.settings.device) {
        device::requireDevice(*wanted);
        return {wanted->isGpu() ? ownGpu(*wanted) : *wanted, "it was asked for"};
    }
    double bytes = 0;
    for (const Array& input : work.inputs) bytes += static_cast<double>(input.bytes());
    if (!ranks::areTogether() || (bytes < kLargeBytes && work.flops < kManyFlops))
        return {Device::cpu(), "the work is small"};
    if (!ranks::isTrueOnAll("which device to use", standing.whyAbsent().empty()))
        return {Device::cpu(), "not every rank has a GPU"};
    return {ownGpu(Device::gpu(0)), "the work is large, and every rank has a GPU"};
}

Choice choose(const Work& work, const Job& job, GpuStanding& standing) {
    if (ranks::place() != nullptr) return chooseForRank(work, job, standing);
    if (job.settings.device) {
        device::requireDevice(*job.settings.device);
        return {*job.settings.device, "it was asked for"};
    }
    for (const Array& input : work.inputs) {
        const std::optional<ConstTensor> tensor = valuesInMemory(input);
        if (tensor && tensor->device.isGpu()) return {tensor->device, "the data is already there"};
    }
    if (standing.areCounted()) {
        if (std::string absent = standing.whyAbsent(); !absent.empty()) return {Device::cpu(), absent};
    }
    return Weighing(work, job, standing).choose();
}

} // namespace

Device expectedDevice(const Work& work, const Job& job) {
    return work.device ? *work.device : choose(work, job, GpuStanding::ofProcess()).device;
}

Device chooseDevice(const Work& work, const Job& job, GpuStanding& standing) {
    const Choice choice = choose(work, job, standing);
    standing.noteLost(choice.lostSeconds);
    // Live views ask many times a second, so they say only what is new.
    static std::atomic<std::size_t> lastMessage = 0;
    const std::string message = "Using " + choice.device.name() + ": " + choice.reason;
    const std::size_t hash = std::hash<std::string>()(message);
    const bool isNew = lastMessage.exchange(hash) != hash;
    log(isNew || !work.repeated ? LogLevel::Info : LogLevel::Debug, message);
    return choice.device;
}

std::optional<Device> startBestGpu(const Job& job, GpuStanding& standing) {
    const DeviceChoice& wanted = job.settings.device;
    if ((wanted && !wanted->isGpu()) || !standing.whyAbsent().empty()) return std::nullopt;
    std::vector<DeviceProperties> gpus = standing.gpus();
    std::ranges::stable_sort(gpus, std::greater(), &DeviceProperties::bytesPerSecond);
    for (const DeviceProperties& gpu : gpus) {
        if ((!wanted || *wanted == gpu.device) && standing.problem(gpu.device).empty()) return gpu.device;
    }
    return std::nullopt;
}

} // namespace h5prism::stream
