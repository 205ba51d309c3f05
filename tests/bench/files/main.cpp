// bench_files library                  Does each line of input, the words of a command between tabs, as a
// call
//                                      of the library, and answers with a line of JSON.
// bench_files process PROGRAM WORD...  Runs a program, and adds a line of JSON to what it prints.

#include "tests/bench/command_words.hpp"
#include "tests/bench/timing.hpp"

#include <h5prism/datasets.hpp>
#include <nlohmann/json.hpp>

#include <iostream>
#include <memory>
#include <numeric>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace h5prism::bench {
namespace {

using Json = nlohmann::json;
using stream::Array;

struct Outcome {
    Device device = Device::cpu();
    /// Presents the result as the command does, in the reply or in the output file. This is not timed.
    std::function<void(Json& reply)> present = [](Json&) {};
};

Outcome sum(const CommandWords& words, const Job& job) {
    const Array array = Array::open(words.sources.front());
    const std::size_t rank = array.extents().size();
    Axes axes = parseList<std::size_t>(words.text("--axis"));
    if (axes.empty()) {
        axes.resize(rank);
        std::iota(axes.begin(), axes.end(), 0);
    }
    const bool eachAxis = words.has("--each-axis");
    const auto sums = std::make_shared<datasets::Sums>(datasets::sum(
        array, {.axisSets = eachAxis ? datasets::eachAxis(rank) : std::vector<Axes>{axes}, .op = words.op()},
        job));
    return {sums->device, [sums, eachAxis, output = words.text("--output")](Json&) {
                for (std::size_t i = 0; i < sums->results.size(); ++i) {
                    datasets::write(
                        sums->results[i].view(),
                        Destination::parse(eachAxis ? fmt::format("{}/axis{}", output, i) : output),
                        {.missing = sums->missingMarks.empty() ? MissingMark{} : sums->missingMarks.at(i)});
                }
            }};
}

Outcome stats(const CommandWords& words, const Job& job) {
    auto done = datasets::statistics(Array::open(words.sources.front()), ComplexPart::Abs, job);
    return {
        done.device, [found = std::move(done.statistics)](Json& reply) {
            reply["stats"] = {
                {"count", found.count},           {"zeros", found.zeros}, {"min", found.min.value().value},
                {"max", found.max.value().value}, {"mean", found.mean},   {"std", found.deviation}};
        }};
}

Outcome compare(const CommandWords& words, const Job& job) {
    auto done = datasets::compare(words.sources.front(), words.sources.at(1), {}, job);
    return {done.device, [report = std::move(done.report)](Json& reply) {
                const Differences values = report.values.value_or(Differences{});
                reply["comparison"] = {{"mismatches", report.mismatches},
                                       {"max_abs_error", values.maxError},
                                       {"rms_error", values.rmsError}};
            }};
}

Outcome contract(const CommandWords& words, const Job& job) {
    std::vector<Array> operands;
    operands.reserve(words.sources.size());
    for (const Source& operand : words.sources) operands.push_back(Array::open(operand));
    const auto result = std::make_shared<HostTensor>();
    const Device device = datasets::Contraction(words.expression, operands).run(*result, job).device;
    return {device, [result, output = words.text("--output")](Json&) {
                datasets::write(result->view(), Destination::parse(output));
            }};
}

Outcome convert(const CommandWords& words, const Job& job) {
    if (words.sources.front().path == "/") {
        datasets::convertTree(words.sources.front(), words.conversion(), {words.text("--output"), "/"}, job);
        return {};
    }
    const Destination output = Destination::parse(words.text("--output"));
    return {datasets::convert(hdf5::locate(words.sources.front()), words.conversion(), output, job).device};
}

Outcome exportValues(const CommandWords& words, const Job& job) {
    datasets::exportValues(words.sources.front(), words.text("--output"), {}, job);
    return {};
}

Outcome list(const CommandWords& words, const Job& job) {
    return {.present = [listing = datasets::walk(words.sources.front(), false, job)](Json& reply) {
        for (const Entry& entry : listing.entries)
            reply["objects"].push_back({{"path", entry.name}, {"shape", entry.shape.value()}});
    }};
}

Outcome show(const CommandWords& words, const Job& job) {
    const Source& source = words.sources.front();
    return {.present = [shape = datasets::describe(source, job).extents,
                        page = datasets::readTable(source, {.rowAxis = 0, .rows = 10, .columns = 10}, job)](
                           Json& reply) {
        reply["shape"] = shape;
        for (std::size_t cell = 0; cell < page.cells.size(); ++cell)
            reply["preview"]["rows"][cell / page.columnNames.size()].push_back(page.cells[cell].text);
    }};
}

Json callLibrary(const CommandWords& words) {
    static const std::map<std::string, Outcome (*)(const CommandWords&, const Job&)> kCalls{
        {"sum", sum},         {"stats", stats},         {"compare", compare}, {"contract", contract},
        {"convert", convert}, {"export", exportValues}, {"ls", list},         {"show", show}};
    // A program that goes through a file once keeps no decoded data, and neither does the command line.
    Job job{.settings = {.device = parseDeviceChoice(words.text("--device")), .keepResident = false}};
    if (words.has("--memory")) job.settings.memory = std::stoull(words.text("--memory"));
    if (words.text("--device") != "cpu" && device::gpuCount() != 0) device::warmUp(Device::gpu());

    const Stopwatch stopwatch;
    const Outcome outcome = kCalls.at(words.command)(words, job);
    const double seconds = stopwatch.seconds();
    Json reply{{"seconds", seconds}, {"device", outcome.device.name()}};
    if (words.has("--present")) outcome.present(reply);
    return reply;
}

void serveLibrary() {
    for (std::string line; std::getline(std::cin, line);) {
        std::vector<std::string> words;
        std::istringstream stream(line);
        for (std::string word; std::getline(stream, word, '\t');) words.push_back(word);
        Json reply;
        try {
            reply = callLibrary(CommandWords(words));
        } catch (const std::exception& error) {
            reply["error"]["message"] = error.what();
        }
        std::cout << reply << '\n' << std::flush;
    }
}

/// A child inherits the peak memory of its parent, so this small program starts it in place of Python.
void runProcess(std::vector<std::string> words) {
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    pid_t child = 0;
    int status = 0;
    rusage usage{};
    const Stopwatch stopwatch;
    if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0 || !WIFEXITED(status))
        throw Error(Status::Internal, words.at(0) + " did not start, or was killed");
    const double seconds = stopwatch.seconds();
    std::cout << '\n' << Json{{"seconds", seconds}, {"peak", 1024 * usage.ru_maxrss}} << '\n';
}

void run(const std::vector<std::string>& words) {
    if (words.at(0) == "library") serveLibrary();
    else runProcess({words.begin() + 1, words.end()});
}

} // namespace
} // namespace h5prism::bench

int main(int argc, char** argv) { return h5prism::bench::runMain(argc, argv, h5prism::bench::run); }
