#include "app/cli/parser.hpp"
#include "engine/protocol/requests.hpp"
#include "tests/support/random_record.hpp"

#include <gmock/gmock.h>

namespace h5prism::protocol {
namespace {

/// Makes requests that a command line can say. It fills in every field that is not named here, so a new field
/// fails the test until it is declared as an option.
class Filler : public test::RandomFiller<Filler> {
public:
    explicit Filler(std::uint64_t seed) : RandomFiller(seed) {
        fill(raw_);
        fill(allowExternal_);
    }

    using RandomFiller::fill;

    void fill(Source& source) { source = {fileName(), path(), raw_, allowExternal_}; }
    void fill(Destination& destination) { destination = {fileName(), path(), below(2) == 0}; }
    void fill(Output& output) { fill(output.destination); }
    void fill(Device& device) { device.ordinal = static_cast<int>(below(4)) - 1; }
    void fill(DType& dtype) { dtype = allDTypes()[below(allDTypes().size())]; }
    void fill(ReduceOp& op) { choose(op, kReduceOpNames); }
    void fill(ComplexPart& part) { choose(part, kComplexPartNames); }
    void fill(Compression& compression) { choose(compression, kCompressionNames); }
    void fill(ComplexStyle& style) { choose(style, kComplexStyleNames); }
    void fill(ComputeType& type) { choose(type, kComputeTypeNames); }
    void fill(WorkspacePreference& workspace) { choose(workspace, kWorkspacePreferenceNames); }
    void fill(Settings& settings) {
        fill(settings.device);
        settings.memory = below(3) * below(1000) << below(43);
    }
    void fill(Binning& binning) {
        RandomFiller::fill(binning);
        if (double rounded = 0; below(2) == 0) {
            fill(rounded);
            binning.low = rounded;
        }
        binning.bins %= Binning::kMostBins + 1;
        if (binning.low && binning.high) binning.clipsOutliers = false;
    }

    void fill(SumRequest& request) {
        RandomFiller::fill(request);
        if (request.eachAxis) request.axes.clear();
        request.options.axisSets.clear(); // The engine works these out.
        request.options.repeated = false; // Only a view asks again.
    }
    void fill(StatsRequest& request) {
        RandomFiller::fill(request);
        request.cut.reset(); // Only a view has one.
    }
    void fill(CompareRequest& request) {
        RandomFiller::fill(request);
        for (std::string& pattern : request.options.exclusions) pattern.insert(0, "/");
    }
    void fill(ContractRequest& request) {
        RandomFiller::fill(request);
        request.expression.insert(0, "i");
        fill(request.operands.emplace_back());
        if (!request.options.addend) request.options.beta = {1, 0};
    }
    void fill(ExportRequest& request) {
        RandomFiller::fill(request);
        request.file = fileName();
    }
    void fill(Edit& edit) {
        edit = {static_cast<EditKind>(below(5)), path()}; // Only the window names an attribute apart.
        if (edit.kind != EditKind::Delete && edit.kind != EditKind::Group) fill(edit.value);
        edit.raw = raw_ && edit.kind == EditKind::Set;
    }
    void fill(EditRequest& request) {
        RandomFiller::fill(request);
        request.file = fileName();
        request.output = below(2) == 0 ? fileName() : "";
        request.replace &= !request.output.empty();
    }
    void fill(DemoRequest& request) {
        RandomFiller::fill(request);
        request.file = fileName();
    }

private:
    template <class Enum, class Names>
    void choose(Enum& value, const Names& names) {
        value = static_cast<Enum>(below(names.size()));
    }
    std::string path() {
        std::string text;
        fill(text);
        return "/x" + text;
    }
    std::string fileName() {
        std::string text;
        fill(text);
        std::erase(text, ':');
        return "f" + text;
    }

    bool raw_ = false;
    bool allowExternal_ = false;
};

template <class Request>
std::pair<Request, Settings> parsed(const std::vector<std::string>& words) {
    Request request{};
    SharedOptions shared;
    Syntax command;
    Syntax common;
    declareCommand(command, request);
    declareOptions(common, shared);
    EXPECT_EQ(cli::Parser(common, {&command}).parse(words, shared).command, 0);
    return {request, shared.settings};
}

TEST(RecordedCommand, ParsesBackToTheSameRequest) {
    int commands = 0;
    Requests::forEach([&commands]<class Request>(TypeTag<Request>) {
        if constexpr (HasCommand<Request>) {
            ++commands;
            for (std::uint64_t seed = 0; seed < 300; ++seed) {
                Request request{};
                Settings settings;
                Filler filler(seed);
                filler.fill(request);
                filler.fill(settings);
                SCOPED_TRACE(commandLine(request, settings));
                const auto [again, settingsAgain] = parsed<Request>(commandWords(request, settings));
                ASSERT_EQ(encode(again), encode(request));
                ASSERT_EQ(encode(settingsAgain), encode(settings));
            }
        }
    });
    EXPECT_GE(commands, 9);
}

TEST(RecordedCommand, LeavesOutDefaultsAndEndsWithTheSharedOptions) {
    const SumRequest sum{.source = {"a.h5", "/x[::2]", true, true},
                         .axes = {0, -1},
                         .output = {Destination{"out.h5", "/s", true}}};
    EXPECT_EQ(commandLine(sum, {Device::gpu(1), 512U << 20}),
              "h5prism-cli sum 'a.h5::/x[::2]' --axis 0,-1 -o out.h5::/s --force --raw --allow-external "
              "--device gpu:1 --memory 512M");
    EXPECT_EQ(commandLine(StatsRequest{{"a.h5", "/x"}}, {}), "h5prism-cli stats a.h5::/x --range all");
    EXPECT_EQ(commandLine(ContractRequest{"i->", {{"a.h5", "/x"}}, {.alpha = {1, -2}, .beta = {3, 0}}}, {}),
              "h5prism-cli contract 'i->' a.h5::/x --alpha 1-2j");
}

TEST(RecordedCommand, KeepsWhatStartsWithADashFromReadingAsAnOption) {
    EXPECT_EQ(parsed<DemoRequest>(commandWords(DemoRequest{"-a.h5"}, {})).first.file, "./-a.h5");
    const auto [request, settings] =
        parsed<ContractRequest>(commandWords(ContractRequest{"->", {{"-a.h5", "/x"}}}, {}));
    EXPECT_EQ(request.expression, " ->");
    EXPECT_THAT(request.operands, testing::ElementsAre(Source{"./-a.h5", "/x"}));
}

} // namespace
} // namespace h5prism::protocol
