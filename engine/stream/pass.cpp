#include "engine/stream/pass.hpp"

#include "engine/core/error.hpp"
#include "engine/core/log.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/ranks.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/trip.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

constexpr std::uint64_t kLeastMemory = 16U << 20;

void prepare(const Array& input, const TilePlan& plan, const Job& job) {
    // An input that is read as bytes has one more axis than the box.
    const bool hasBox = plan.box && !plan.boxOfInput && plan.box->extents.size() == input.extents().size();
    const Array part = hasBox ? input.sliced(selectBox(*plan.box)) : input;
    try {
        if (elementCount(part.extents()) != 0) part.origin().prepare(part.selection(), job);
    } catch (const Error& error) {
        // The tiles that need the damaged values will meet them again, and become the holes.
        if (plan.holes == nullptr || !leavesHole(error.status())) throw;
    }
}

} // namespace

bool leavesHole(Status status) {
    return status == Status::Damaged || status == Status::ReadFailed || status == Status::MissingFilter ||
           status == Status::MissingSource;
}

bool hasRoomForResult(std::uint64_t bytes, const Job& job) {
    return bytes <= std::max(kLeastMemory, job.hostBudget());
}

void requireRoomForResult(const Work& work, const Job& job) {
    if (hasRoomForResult(work.resultBytes, job)) return;
    throw Error(Status::LimitExceeded,
                "The result takes " + formatBytes(work.resultBytes) + ", and the memory limit is " +
                    formatBytes(job.hostBudget()),
                Remedy::WriteToFile);
}

Device Pass::run(const Work& work, const Job& job, const std::function<void(const Pass&)>& attempt,
                 GpuStanding& standing) {
    const bool isFixed = work.device || job.settings.device;
    const Device device = work.device ? *work.device : chooseDevice(work, job, standing);
    if (device.isGpu() && ranks::place() != nullptr) {
        // Smaller tiles or the CPU would give other bits, so a rank does not try again.
        static_cast<void>(standing.budget(device, job));
        attempt(Pass(job, device, job.hostBudget(), work.resultBytes));
        return device;
    }
    for (std::uint64_t memory = UINT64_MAX; device.isGpu(); memory /= 4) {
        bool hasStarted = false;
        try {
            memory = std::min(memory, standing.budget(device, job));
            hasStarted = true;
            attempt(Pass(job, device, memory, work.resultBytes));
            return device;
        } catch (const Error& error) {
            const bool isFull = error.status() == Status::AllocationFailed;
            if (!isFull && (error.status() != Status::GpuError || standing.hasFaulted())) throw;
            const bool canShrink = isFull && hasStarted && memory > kLeastMemory;
            if (!canShrink && isFixed) throw;
            log(LogLevel::Warning, std::string(error.what()) +
                                       (canShrink ? "; trying smaller tiles" : "; finishing on the CPU"));
            if (isFull) releaseResident();
            else standing.setAside(device, error.what());
            if (!canShrink) break;
        }
    }
    // A small result comes on top of the budget, and a large one leaves a little for the work.
    std::uint64_t memory = job.hostBudget();
    if (work.resultBytes > kLeastMemory)
        memory = std::max(kLeastMemory, memory - std::min(memory, work.resultBytes));
    attempt(Pass(job, Device::cpu(), memory, work.resultBytes));
    return Device::cpu();
}

std::uint64_t Pass::valuesPerTile(std::uint64_t valueBytes, std::uint64_t wantedBytes) const {
    const std::uint64_t each = std::min(memory_, job_.hostBudget()) / 4 / ranks::plannedThreads();
    return std::min(wantedBytes, each) / valueBytes;
}

std::uint64_t Pass::valuesPerLoneTile(std::uint64_t valueBytes, std::uint64_t wantedBytes) const {
    return std::min(wantedBytes, job_.hostBudget() / 4) / valueBytes;
}

Tiling Pass::sharedTiles(Tiling chunks, Tiling other, std::uint64_t valueBytes,
                         std::uint64_t shortestRow) const {
    constexpr std::uint64_t kMostBytes = 128U << 20;
    const auto values = [](const Tiling& tiling) { return elementCount(tiling.tileExtents()); };
    if (values(other) > values(chunks)) std::swap(chunks, other);
    Extents spanned = other.tileExtents();
    const Extents row = tileInRows(chunks.extents(), shortestRow).tileExtents();
    std::ranges::transform(spanned, row, spanned.begin(), std::ranges::max);
    // Decoding twice costs more than leaving some cores idle.
    const std::uint64_t most = 2 * valuesPerTile(valueBytes, kMostBytes);
    return chunks.grownToSpan(spanned, most).joinedInRows(kTileBytes / valueBytes);
}

void Pass::runTrip(const TilePlan& plan, const Kernel& kernel,
                   const std::function<void(std::size_t)>& merge) const {
    for (const Array& input : plan.inputs) {
        if (plan.holes == nullptr) input.origin().requireReadable(input.selection());
        prepare(input, plan, job_);
    }
    Trip(*this, plan).run(kernel, merge);
}

Box PassTile::distinctBox() const {
    return step_.isUniform ? Box{box().origin, Extents(box().extents.size(), 1)} : box();
}

ConstTensor PassTile::read(std::size_t input) { return fetch(input, distinctBox(), true); }

ConstTensor PassTile::view(std::size_t input) { return fetch(input, box(), false); }

ConstTensor PassTile::fetch(std::size_t input, const Box& box, bool withoutGaps) {
    const Box own = trip_.boxOfInput(input, box);
    if (!trip_.usesBuffers()) return withoutGaps ? reader(input).read(own) : reader(input).view(own);

    const double start = done_;
    const double share = trip_.fetchSharePerInput();
    Job fetching = trip_.job().quiet();
    fetching.onProgress = [&](Progress progress) {
        const double part = static_cast<double>(progress.done) /
                            static_cast<double>(std::max<std::uint64_t>(progress.total, 1));
        advance(start + share * part - done_);
    };
    ConstTensor values =
        trip_.buffer(worker(), trip_.firstAlike(input, box)).fetch(own, withoutGaps, fetching);
    advance(start + share - done_);
    return values;
}

std::optional<ConstTensor> PassTile::missing(std::size_t input) {
    return trip_.usesBuffers() ? trip_.buffer(worker(), trip_.firstAlike(input, box())).missing()
                               : reader(input).missing();
}

TileReader& PassTile::reader(std::size_t input) { return trip_.reader(worker(), input); }

void PassTile::advance(double share) {
    done_ = std::clamp(done_ + share, done_, 1.0);
    trip_.reportWithin(box(), done_);
}

} // namespace h5prism::stream
