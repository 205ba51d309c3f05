#include "engine/protocol/measure.hpp"
#include "app/cli/commands.hpp"
#include "engine/core/number_text.hpp"
#include "engine/protocol/devices.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// Facts about a device, gathered for both kinds of output.
struct Listing {
    Json json = Json::object();
    Rows rows;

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

Listing describe(const protocol::DeviceEntry& entry) {
    const DeviceProperties& found = entry.properties;
    Listing listing{Json::object({{"device", found.device.name()}, {"name", found.name}})};
    if (!entry.problem.empty()) listing.addText("problem", "cannot be used", entry.problem);
    if (!found.device.isGpu()) listing.addCount("threads", "threads", found.multiprocessors);
    listing.addBytes("total_memory", "memory", found.totalMemory);
    if (entry.freeMemory) listing.addBytes("free_memory", "free memory", *entry.freeMemory);
    listing.addBytes("l2_cache", "L2 cache", found.l2Cache);
    if (!found.device.isGpu()) return listing;
    listing.addText("compute_capability", "compute capability",
                    fmt::format("{}.{}", found.capabilityMajor, found.capabilityMinor));
    listing.addCount("multiprocessors", "multiprocessors", found.multiprocessors);
    listing.addBytes("constant_memory", "constant memory", found.constantMemory);
    listing.addBytes("shared_memory_per_block", "shared memory a block", found.sharedMemoryPerBlock);
    listing.addCount("registers_per_block", "registers a block", found.registersPerBlock);
    listing.addCount("warp_size", "warp size", found.warpSize);
    listing.addText("driver_version", "driver version", found.driverVersion);
    listing.addText("runtime_version", "runtime version", found.runtimeVersion);
    return listing;
}

void addBandwidth(Listing& listing, const Bandwidth& measured) {
    listing.addRate("copy_rate", "copy, read plus written", measured.withinDevice);
    listing.addRate("pinned_to_device_rate", "pinned to GPU", measured.pinnedToDevice);
    listing.addRate("device_to_pinned_rate", "GPU to pinned", measured.deviceToPinned);
    listing.addRate("host_to_device_rate", "host to GPU", measured.hostToDevice);
    listing.addRate("device_to_host_rate", "GPU to host", measured.deviceToHost);
}

Exit listDevices(Session& session, bool bandwidth) {
    const protocol::DeviceList list = session.run(protocol::DevicesRequest{});
    Json devices = Json::array();
    std::string text;
    for (const protocol::DeviceEntry& entry : list.devices) {
        const Device device = entry.properties.device;
        Listing listing = describe(entry);
        if (bandwidth && entry.problem.empty() && session.settings().device.value_or(device) == device) {
            addBandwidth(listing, session.run(protocol::BandwidthRequest{device}));
        }
        devices.push(listing.json);
        text +=
            device.name() + "  " + printable(entry.properties.name) + '\n' + formatTable(listing.rows, "  ");
    }
    Json json = Json::object({{"devices", devices}});
    if (!list.whyNoGpu.empty()) {
        json.set("why_no_gpu", list.whyNoGpu);
        text += "No GPU: " + list.whyNoGpu + '\n';
    }
    if (session.json()) Session::printJson(json);
    else Session::printText(text);
    return Exit::Done;
}

/// One line of bars, from the lowest value to the highest.
std::string sparkline(const Histogram& histogram) {
    constexpr std::size_t kColumns = 64;
    constexpr std::array kBars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::uint64_t binsEach = divideUp(histogram.counts.size(), kColumns);
    std::vector<std::uint64_t> columns(divideUp(histogram.counts.size(), binsEach));
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin)
        columns[bin / binsEach] += histogram.counts[bin];
    const std::uint64_t step = divideUp(std::ranges::max(columns), kBars.size() - 1);
    std::string line;
    for (const std::uint64_t count : columns) line += kBars.at(divideUp(count, step));
    return line;
}

std::string statsText(const Statistics& found) {
    Rows rows{{"count", std::to_string(found.count)}};
    if (found.count != 0) {
        rows.push_back({"min", found.min->text + " at " + formatCoordinates(found.min->at)});
        rows.push_back({"max", found.max->text + " at " + formatCoordinates(found.max->at)});
        rows.push_back({"mean", fmt::format("{}", found.mean)});
        rows.push_back({"std", fmt::format("{}", found.deviation)});
    }
    rows.push_back({"zeros", std::to_string(found.zeros)});
    rows.push_back({"nan", std::to_string(found.nan)});
    rows.push_back({"+inf", std::to_string(found.positiveInfinity)});
    rows.push_back({"-inf", std::to_string(found.negativeInfinity)});
    if (found.count != 0) rows.push_back({"histogram", sparkline(found.histogram)});
    return formatTable(rows);
}

Json statsJson(const Statistics& found) {
    const auto value = [&](const std::optional<Extreme>& extreme) {
        if (extreme && found.integers) return Json::literal(extreme->text);
        return Json(extreme ? extreme->value : std::numeric_limits<double>::quiet_NaN());
    };
    const auto index = [](const std::optional<Extreme>& extreme) {
        return extreme ? Json(extreme->at) : Json();
    };
    const Histogram& histogram = found.histogram;
    return Json::object({
        {"count", found.count},
        {"min", value(found.min)},
        {"max", value(found.max)},
        {"mean", found.mean},
        {"std", found.deviation},
        {"nan", found.nan},
        {"inf", found.positiveInfinity + found.negativeInfinity},
        {"negative_inf", found.negativeInfinity},
        {"zeros", found.zeros},
        {"min_index", index(found.min)},
        {"max_index", index(found.max)},
        {"histogram",
         Json::object(
             {{"start", histogram.start}, {"width", histogram.width}, {"counts", histogram.counts}})},
    });
}

std::string comparisonText(const ComparisonReport& report) {
    Rows rows;
    for (const Finding& finding : report.findings) {
        rows.push_back({std::string(aspectName(finding.aspect)), finding.path.empty() ? "." : finding.path,
                        finding.detail});
    }
    if (!report.values) {
        std::string text = formatTable(rows);
        if (report.unlistedFindings != 0) text += fmt::format("and {} more\n", report.unlistedFindings);
        return text + fmt::format("{}; objects compared: {}\n",
                                  report.mismatches == 0 ? "equal" : "different", report.objects);
    }
    const Differences& found = *report.values;
    rows.push_back({"mismatches", fmt::format("{} of {}", found.mismatches, found.count)});
    if (found.firstMismatch) {
        rows.push_back({"first, last", formatCoordinates(*found.firstMismatch) + ", " +
                                           formatCoordinates(*found.lastMismatch)});
    }
    if (found.worst) {
        rows.push_back({"largest error", fmt::format("{:.6g} at {}: {} against {}", found.maxError,
                                                     formatCoordinates(*found.worst), report.worstValue,
                                                     report.worstReference)});
        rows.push_back({"RMS error", fmt::format("{:.6g}", found.rmsError)});
        rows.push_back({"SNR", fmt::format("{:.2f} dB", found.snrDb)});
        rows.push_back({"EVM", fmt::format("{:.4g} %", 100 * found.evm)});
    }
    return formatTable(rows) + (report.mismatches == 0 ? "equal\n" : "different\n");
}

Json comparisonJson(const ComparisonReport& report) {
    const auto figure = [&](auto member) { return report.values ? Json((*report.values).*member) : Json(); };
    Json findings = Json::array();
    for (const Finding& finding : report.findings) {
        findings.push(Json::object({{"path", finding.path},
                                    {"aspect", aspectName(finding.aspect)},
                                    {"detail", finding.detail},
                                    {"mismatches", finding.mismatches},
                                    {"index", finding.at}}));
    }
    return Json::object({
        {"mismatches", report.mismatches},
        {"max_abs_error", figure(&Differences::maxError)},
        {"worst_index", figure(&Differences::worst)},
        {"snr_db", figure(&Differences::snrDb)},
        {"evm", figure(&Differences::evm)},
        {"rms_error", figure(&Differences::rmsError)},
        {"count", figure(&Differences::count)},
        {"first_mismatch", figure(&Differences::firstMismatch)},
        {"last_mismatch", figure(&Differences::lastMismatch)},
        {"objects", report.objects},
        {"differences", findings},
        {"unlisted_differences", report.unlistedFindings},
    });
}

void addDevices(Commands& commands) {
    Command command = commands.add("devices", "List the CPU and the GPUs",
                                   {"devices", "devices --bandwidth --device gpu:0"});
    const bool& bandwidth =
        command.flag("--bandwidth", "Also time copies on each device, or on the one that --device names");
    command.onRun([&](Session& session) { return listDevices(session, bandwidth); });
}

void addStats(Commands& commands) {
    Command command =
        commands.add("stats", "Count, extremes, mean, deviation and histogram of the finite values",
                     {"stats stack.h5::/stack", "stats 'run.h5::/events/energy[:1000]' --json",
                      "stats slot.h5::/DataRx --part phase"});
    const auto& source = command.argument("SOURCE", "A dataset, a struct field, or a slice of either");
    std::vector<std::string> parts;
    parts.reserve(kComplexParts.size());
    for (const ComplexPart part : kComplexParts) parts.emplace_back(complexPartName(part));
    const auto& part = command.choice("--part", parts, "What to take of complex values (default: abs)");
    command.onRun([&](Session& session) {
        const auto reply = session.run(protocol::StatsRequest{
            session.source(source), part ? kComplexParts.at(*part) : ComplexPart::Abs});
        if (session.json())
            Session::printJson(toJson(reply.computed).set("stats", statsJson(reply.statistics)));
        else Session::printText(statsText(reply.statistics) + toText(reply.computed));
        return Exit::Done;
    });
}

void addCompare(Commands& commands) {
    Command command = commands.add(
        "compare", "Compare a dataset or a file with a reference; exit with 1 if they differ",
        {"compare slot.h5::/rx_grid slot.h5::/ref_grid --atol 0.2",
         "compare new.h5::/x old.h5::/x -o out.h5::/difference", "compare new.h5 old.h5 --rtol 1e-6"});
    const auto& a = command.argument("A", "A dataset, a field or slice of one, a group or a file");
    const auto& b = command.argument("B", "The reference");
    const auto& relative =
        command.number("--rtol", "Equal means abs(a - b) <= atol + rtol * abs(b) (default: 0)");
    const auto& absolute = command.number("--atol", "See --rtol (default: 0)");
    const auto& output = command.option("-o,--output", "DEST", "Write A - B there, as float64 or complex128");
    command.onRun([&](Session& session) {
        const auto reply = session.run(protocol::CompareRequest{session.source(a),
                                                                session.source(b),
                                                                {relative.value_or(0), absolute.value_or(0)},
                                                                session.output(output).destination});
        if (session.json())
            Session::printJson(toJson(reply.computed).set("comparison", comparisonJson(reply.report)));
        else Session::printText(comparisonText(reply.report) + toText(reply.computed));
        return reply.report.mismatches == 0 ? Exit::Done : Exit::Different;
    });
}

} // namespace

void addMeasureCommands(Commands& commands) {
    addStats(commands);
    addCompare(commands);
    addDevices(commands);
}

} // namespace h5prism::cli
