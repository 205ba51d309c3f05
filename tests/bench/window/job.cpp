// Starts a command's job as the window's forms do, and waits until Jobs shows it done.

#include "engine/protocol/browse.hpp"
#include "engine/protocol/contract.hpp"
#include "engine/protocol/convert.hpp"
#include "engine/protocol/measure.hpp"
#include "engine/protocol/sum.hpp"
#include "tests/bench/command_words.hpp"
#include "tests/bench/window/trial.hpp"
#include "ui/session/job_list.hpp"

namespace h5prism::bench {
namespace {

template <class Request>
void start(ui::MainWindow& window, const Request& request) {
    window.session().jobs().start("Job", "", request, &window,
                                  [](const ui::Outcome<typename Request::Reply>& outcome) {
                                      if (!outcome) qFatal("%s", outcome.failure.message.c_str());
                                  });
}

void startJob(ui::MainWindow& window, const CommandWords& words) {
    const Source& source = words.sources.front();
    const Destination result{
        .file = window.session().engine().newScratchFile("result"), .path = "/result", .isTemporary = true};
    if (words.command == "sum") {
        const bool isTotal = !words.has("--axis") && !words.has("--each-axis");
        start(window, protocol::SumRequest{.source = source,
                                           .axes = words.list("--axis"),
                                           .eachAxis = words.has("--each-axis"),
                                           .options = {.op = words.op(), .skipNan = words.has("--skip-nan")},
                                           .output = {isTotal ? std::nullopt : std::optional(result)}});
    } else if (words.command == "stats") {
        start(window, protocol::StatsRequest{source});
    } else if (words.command == "compare") {
        start(window, protocol::CompareRequest{source, words.sources.at(1)});
    } else if (words.command == "contract") {
        start(window, protocol::ContractRequest{
                          .expression = words.expression, .operands = words.sources, .output = {result}});
    } else if (words.command == "convert") {
        start(window, protocol::ConvertRequest{source, words.conversion(), result});
    } else {
        start(window, protocol::ExportRequest{source, words.text("--output")});
    }
}

const Scenario kJob("job", [](Trial& trial) {
    const CommandWords words(trial.arguments());
    ui::EngineClient& engine = trial.window().session().engine();
    Settings settings = engine.settings();
    settings.device = parseDeviceChoice(words.text("--device"));
    if (words.has("--memory")) settings.memory = std::stoull(words.text("--memory"));
    engine.setSettings(settings);
    // The peers are already running too. This request opens no file, so the caches stay empty.
    const ui::Ticket started = engine.send(protocol::VersionsRequest{}, [](const auto& /*outcome*/) {});
    trial.settle();
    trial.time("job", [&] { startJob(trial.window(), words); });
    trial.recordMemory("peak");
});

} // namespace
} // namespace h5prism::bench
