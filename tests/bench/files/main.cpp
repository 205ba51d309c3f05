// bench_files library REPEATS WORD...    a command's job as a call of the library, its caches empty
// bench_files process PROGRAM WORD...    a whole process
// bench_files read FILE...               the limits: see limits.hpp
// bench_files write FILE BYTES
// bench_files decode SOURCE

#include "engine/core/engine.hpp"
#include "engine/datasets/browse/browse.hpp"
#include "engine/datasets/browse/export.hpp"
#include "engine/datasets/browse/table.hpp"
#include "engine/datasets/contract/contract.hpp"
#include "engine/datasets/convert/convert.hpp"
#include "engine/datasets/measure/compare.hpp"
#include "engine/datasets/measure/stats.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/resident.hpp"
#include "tests/bench/command_words.hpp"
#include "tests/bench/files/limits.hpp"
#include "tests/bench/process_status.hpp"
#include "tests/bench/timing.hpp"

#include <fcntl.h>
#include <filesystem>
#include <numeric>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace h5prism::bench {
namespace {

namespace fs = std::filesystem;
using stream::Array;

std::vector<Axes> axisSets(const CommandWords& words, std::size_t rank) {
    if (words.has("--each-axis")) return datasets::eachAxis(rank);
    Axes all(rank);
    std::iota(all.begin(), all.end(), 0);
    return {words.has("--axis") ? resolveAxes(words.list("--axis"), rank) : all};
}

void callLibrary(const CommandWords& words, const Job& job) {
    const Source& source = words.sources.front();
    if (words.command == "sum") {
        const Array array = Array::open(source);
        std::ignore = datasets::sum(
            array, {axisSets(words, array.extents().size()), words.op(), words.has("--skip-nan")}, job);
    } else if (words.command == "stats") {
        std::ignore = datasets::statistics(Array::open(source), ComplexPart::Abs, job);
    } else if (words.command == "compare") {
        std::ignore = datasets::compare(source, words.sources.at(1), {}, job);
    } else if (words.command == "contract") {
        std::vector<Array> operands;
        operands.reserve(words.sources.size());
        for (const Source& operand : words.sources) operands.push_back(Array::open(operand));
        std::ignore = datasets::contract(words.expression, operands, {}, job);
    } else if (words.command == "convert") {
        datasets::convert(hdf5::locate(source), words.conversion(),
                          Destination::parse(words.text("--output")), job);
    } else if (words.command == "export") {
        datasets::exportValues(source, words.text("--output"), {}, job);
    } else if (words.command == "ls") {
        std::ignore = datasets::walk(source, true, job);
    } else {
        std::ignore = datasets::describe(source, job);
        std::ignore = datasets::readTable(source, {.rowAxis = 0, .rows = 10, .columns = 10}, job);
    }
    engine().cache().drop<hdf5::File>();
}

void forget(const CommandWords& words) {
    stream::releaseResident();
    const std::string output = words.text("--output");
    fs::remove(output.substr(0, output.find("::")));
    if (words.command != "ls" && words.command != "compare") return;
    // Setting the mode that a file has already changes its version, so that no list of links is known.
    fs::permissions(words.sources[0].file, fs::status(words.sources[0].file).permissions());
    std::this_thread::sleep_for(std::chrono::milliseconds(10)); // A fresh change is waited for.
}

void runProcess(std::vector<std::string> words) {
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t quiet{};
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int status = 0;
    constexpr int kDifferent = 1; // As `compare` ends.
    if (posix_spawn(&child, arguments[0], &quiet, nullptr, arguments.data(), environ) != 0 ||
        waitpid(child, &status, 0) < 0 || !WIFEXITED(status) ||
        WEXITSTATUS(status) > (words.at(1) == "compare" ? kDifferent : 0))
        throw Error(Status::Internal, words[0] + " failed");
}

void run(const std::vector<std::string>& words) {
    const std::string& mode = words.at(0);
    if (mode == "library") {
        const CommandWords command({words.begin() + 2, words.end()});
        // A program that goes through a file once turns the cache off, as the command line does.
        Job job{{.device = parseDeviceChoice(command.text("--device")), .keepResident = false}};
        if (command.has("--memory")) job.settings.memory = std::stoull(command.text("--memory"));
        // As the peer that contracts on the GPU has it running.
        if (command.command == "contract" && device::gpuCount() != 0) device::warmUp(Device::gpu());
        timeOnHost(
            "seconds", std::stoi(words.at(1)), [&] { callLibrary(command, job); }, [&] { forget(command); });
        fmt::print("peak\t{}\n", peakBytes("self"));
    } else if (mode == "process") {
        timeOnHost("seconds", 1, [&] { runProcess({words.begin() + 1, words.end()}); });
        rusage usage{};
        getrusage(RUSAGE_CHILDREN, &usage);
        fmt::print("peak\t{}\n", 1024 * usage.ru_maxrss);
    } else if (mode == "read") {
        timeReading({words.begin() + 1, words.end()});
    } else if (mode == "write") {
        timeWriting(words.at(1), std::stoull(words.at(2)));
    } else {
        timeDecoding(Source::parse(words.at(1)));
    }
}

} // namespace
} // namespace h5prism::bench

int main(int argc, char** argv) { return h5prism::bench::runMain(argc, argv, h5prism::bench::run); }
