#include "engine/protocol/devices.hpp"

#include "app/cli/commands.hpp"
#include "engine/core/number_text.hpp"

#include <fmt/format.h>

namespace h5prism::cli {
namespace {

/// Facts about a device, gathered for both kinds of output.
struct Facts {
    Json json = Json::object();
    std::vector<std::vector<std::string>> rows;

    void add(const char* key, const char* label, const std::string& text, const Json& value) {
        json.set(key, value);
        rows.push_back({label, text});
    }
    void addText(const char* key, const char* label, const std::string& text) { add(key, label, text, text); }
    void addCount(const char* key, const char* label, unsigned count) {
        add(key, label, std::to_string(count), count);
    }
    void addBytes(const char* key, const char* label, std::uint64_t bytes) {
        add(key, label, formatBytes(bytes), bytes);
    }
    void addRate(const char* key, const char* label, double rate) {
        if (rate > 0) add(key, label, fmt::format("{:.1f} GB/s", rate / 1e9), rate);
    }
};

Facts describe(const protocol::DeviceEntry& entry) {
    const DeviceProperties& found = entry.properties;
    Facts facts{Json::object({{"device", found.device.name()}, {"name", found.name}})};
    if (!entry.problem.empty()) facts.addText("problem", "cannot be used", entry.problem);
    if (!found.device.isGpu()) facts.addCount("threads", "threads", found.multiprocessors);
    facts.addBytes("total_memory", "memory", found.totalMemory);
    if (entry.freeMemory) facts.addBytes("free_memory", "free memory", *entry.freeMemory);
    facts.addBytes("l2_cache", "L2 cache", found.l2Cache);
    if (!found.device.isGpu()) return facts;
    facts.addText("compute_capability", "compute capability",
                  fmt::format("{}.{}", found.capabilityMajor, found.capabilityMinor));
    facts.addCount("multiprocessors", "multiprocessors", found.multiprocessors);
    facts.addBytes("constant_memory", "constant memory", found.constantMemory);
    facts.addBytes("shared_memory_per_block", "shared memory per block", found.sharedMemoryPerBlock);
    facts.addCount("registers_per_block", "registers per block", found.registersPerBlock);
    facts.addCount("warp_size", "warp size", found.warpSize);
    facts.addText("driver_version", "driver version", found.driverVersion);
    facts.addText("runtime_version", "runtime version", found.runtimeVersion);
    return facts;
}

void addBandwidth(Facts& facts, const Bandwidth& measured) {
    facts.addRate("copy_rate", "copy, read plus written", measured.withinDevice);
    facts.addRate("pinned_to_device_rate", "pinned to GPU", measured.pinnedToDevice);
    facts.addRate("device_to_pinned_rate", "GPU to pinned", measured.deviceToPinned);
    facts.addRate("host_to_device_rate", "host to GPU", measured.hostToDevice);
    facts.addRate("device_to_host_rate", "GPU to host", measured.deviceToHost);
}

struct Arguments {
    std::string host;
    bool bandwidth = false;
};

void declareCommand(Syntax& command, Arguments& arguments) {
    command.describe("devices", "List the CPU and the GPUs",
                     {"devices", "devices --bandwidth --device gpu:0", "devices ssh://gpu-node"});
    command.option("HOST", "", "Another machine, as ssh://[user@]host[:port]", arguments.host);
    command.flag("--bandwidth",
                 "Also measure how fast each device copies memory, or only the one that --device names",
                 arguments.bandwidth);
}

Exit listDevices(Session& session, const Arguments& arguments) {
    if (!arguments.host.empty()) session.useHost(arguments.host);
    const protocol::DeviceList list = session.run(protocol::DevicesRequest{});
    Json devices = Json::array();
    std::string text;
    for (const protocol::DeviceEntry& entry : list.devices) {
        const Device device = entry.properties.device;
        Facts facts = describe(entry);
        if (arguments.bandwidth && entry.problem.empty() &&
            session.settings().device.value_or(device) == device) {
            addBandwidth(facts, session.run(protocol::BandwidthRequest{device}));
        }
        devices.push(facts.json);
        text +=
            device.name() + "  " + printable(entry.properties.name) + '\n' + formatTable(facts.rows, "  ");
    }
    Json json = Json::object({{"devices", devices}});
    if (!list.whyNoGpu.empty()) {
        json.set("why_no_gpu", list.whyNoGpu);
        text += "No GPU: " + printable(list.whyNoGpu) + '\n';
    }
    if (session.json()) Session::printJson(json);
    else Session::printText(text);
    return Exit::Done;
}

const Command kDevices(listDevices);

} // namespace
} // namespace h5prism::cli
