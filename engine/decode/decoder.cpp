#include "engine/decode/decoder.hpp"

#include "engine/core/error.hpp"
#include "engine/decode/launch_plan.hpp"
#include "engine/device/copy.hpp"

#include <algorithm>
#include <bit>

namespace h5prism::decode {

Decoder::~Decoder() {
    try {
        stream_.synchronize();
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): a failed GPU no longer uses the memory.
    }
}

void Decoder::start(std::span<const Chunk> chunks, Launcher launcher) {
    constexpr std::uint64_t kLeastStagingBytes = 256U << 10;
    const Device device = stream_.device();
    std::uint64_t workspace = 0;
    for (const Chunk& chunk : chunks) workspace += workspaceBytes(chunk);
    workspace_ = device::Memory(workspace, stream_);
    LaunchPlan plan(workspace_.data());
    for (std::uint32_t number = 0; number < chunks.size(); ++number) {
        if (canDecode(chunks[number])) plan.add(chunks[number], number);
    }

    const std::uint64_t tableBytes = plan.tableBytes();
    const std::uint64_t bytes = tableBytes + chunks.size();
    if (bytes > staging_.size())
        staging_ = device::Memory::pinned(device, std::bit_ceil(std::max(bytes, kLeastStagingBytes)));
    tables_ = device::Memory(bytes, stream_);
    verdicts_ = {staging_.data() + tableBytes, chunks.size()};
    std::ranges::transform(chunks, verdicts_.begin(),
                           [](const Chunk& chunk) { return canDecode(chunk) ? std::byte{0} : std::byte{1}; });
    std::vector<Launch> launches = plan.write(staging_.data(), tables_.data());

    std::byte* const rejected = tables_.data() + tableBytes;
    device::copyBytes(tables_.data(), device, staging_.data(), Device::cpu(), bytes, stream_);
    for (Launch& launch : launches) {
        launch.rejected = reinterpret_cast<std::uint8_t*>(rejected);
        launcher(launch, stream_);
    }
    device::copyBytes(verdicts_.data(), Device::cpu(), rejected, device, verdicts_.size(), stream_);
}

std::vector<std::size_t> Decoder::finish() {
    stream_.synchronize();
    workspace_ = {};
    tables_ = {};
    std::vector<std::size_t> rejected;
    for (std::size_t number = 0; number < verdicts_.size(); ++number) {
        if (verdicts_[number] != std::byte{0}) rejected.push_back(number);
    }
    verdicts_ = {};
    return rejected;
}

} // namespace h5prism::decode
