#include "engine/service/ssh/translation.hpp"

#include "engine/protocol/requests.hpp"
#include "engine/service/handlers.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

namespace h5prism::service {
namespace {

using namespace protocol;
using testing::ElementsAre;

/// Runs requests in this process, with the names and the checks that a connection would put between.
class Translated : public testing::Test {
protected:
    Translated() { showpiece = run(DemoRequest{"ssh://far/~/demo.h5"}).showpiece; }

    /// `spoil` changes the reply on its way.
    template <class Request, class Reply = typename Request::Reply>
    Reply run(const Request& request, const std::function<void(typename Request::Reply&)>& spoil = {}) {
        Envelope envelope = wrap(request, {});
        const Translation translation("far", {home.path(), "/scratch"}, envelope, {});
        Call call({},
                  [&](const std::string& part) { EXPECT_NO_THROW(std::ignore = translation.reply(part)); });
        auto reply = decode<Reply>(makeRouter().find(envelope.name).serve(envelope.body, call));
        if (spoil) spoil(reply);
        return decode<Reply>(translation.reply(encode(reply)));
    }

    template <class Request>
    void expectRefused(const Request& request, const std::function<void(typename Request::Reply&)>& spoil) {
        EXPECT_TRUE(
            test::failsWith(Status::InvalidArgument, "contradict", [&] { return run(request, spoil); }));
    }

    [[nodiscard]] Cut cutOf(Selection selection) const { return {showpiece, std::move(selection)}; }

    test::TempFolder home;
    Source showpiece;
};

TEST_F(Translated, ViewsPassTheChecksUntilTheirSizesAreWrong) {
    const Cut slice = cutOf({Range::index(3), {0, 20}, {0, 30}});
    Cut sum = cutOf({{0, 4}, {0, 20}, {0, 30}});
    sum.folds = {{0}};
    const Box box = slice.bounds();
    const PicturesRequest pictures{{{slice, box, {20, 30}},
                                    {slice, box, {7, 7}},
                                    {slice, box, {20, 4}, true},
                                    {sum, box, {7, 7}, false, true}}};
    EXPECT_EQ(run(pictures).pictures.at(0).cells(), (Extents{20, 30}));
    expectRefused(pictures, [](Pictures& reply) { reply.pictures.pop_back(); });
    expectRefused(pictures, [](Pictures& reply) { reply.pictures[0].values.pop_back(); });
    expectRefused(pictures, [](Pictures& reply) { reply.pictures[1].step[0] = 0; });
    expectRefused(pictures, [](Pictures& reply) { reply.pictures[2].lows.pop_back(); });

    const ScatterRequest scatter{{.cut = slice, .pixels = 5, .isBinned = true}, {.cut = slice, .pixels = 6}};
    EXPECT_EQ(run(scatter).x.cut, slice);
    expectRefused(scatter, [](Scatter& reply) { ++reply.x.pixels; });

    const TableRequest table{showpiece, {.rowAxis = 1, .columnAxis = 2, .rows = 3, .columns = 4}};
    EXPECT_EQ(run(table).cells.size(), 12);
    expectRefused(table, [](TablePage& reply) { ++reply.rows; });

    const Cut volume = cutOf({{0, 8}, {0, 8}, {0, 8}});
    EXPECT_EQ(run(VolumeSurveyRequest{volume}).step, (Extents{1, 1, 1}));
    VolumeFrameRequest frame{{volume}};
    frame.query.spacings.fill({256});
    frame.query.camera = {{-9, -4, -4}, {0, 0, 1}, {0, 1, 0}, {1, 0, 0}, 1, 8, 9};
    EXPECT_EQ(run(frame).values.size(), 72);
    expectRefused(frame, [](VolumeFrame& reply) { reply.depths.pop_back(); });

    const AxisInfo axis = run(DescribeRequest{showpiece}).meaning.axes.at(0);
    EXPECT_EQ(axis.scale, (Source{"ssh://far/~/demo.h5", "/z"}));
    EXPECT_EQ(run(GraduationRequest{axis}).extent, 256);
    expectRefused(GraduationRequest{axis}, [](Graduation& reply) { ++reply.extent; });
}

TEST_F(Translated, MeasurementsMustHaveThePlacesThatArePrinted) {
    const StatsRequest stats{showpiece.sliced("[128]")};
    EXPECT_EQ(run(stats).statistics.count, 256 * 256);
    expectRefused(stats, [](StatsReply& reply) { reply.statistics.max.reset(); });

    const CompareRequest compare{{showpiece.file, "/z[:4]"}, {showpiece.file, "/z[1:5]"}};
    EXPECT_EQ(run(compare).report.mismatches, 4);
    expectRefused(compare, [](CompareReply& reply) { reply.report.values.value().lastMismatch.reset(); });
}

TEST_F(Translated, ExpressionsKeepTheirTextAndTheirPlaces) {
    const Source sound{showpiece.file, "={/z} + {ssh://far/~/demo.h5::/y}"};
    EXPECT_THAT(run(ExpressionRequest{sound}).files, ElementsAre(showpiece.file));
    EXPECT_EQ(run(DescribeRequest{sound}).source, sound);

    const Source faulty{"local.h5", "={ssh://far/~/demo.h5::/y} + {ssh://far/~/demo.h5::/none} + 1"};
    const ExpressionProblem problem = run(ExpressionRequest{faulty}).problem.value_or(ExpressionProblem{});
    EXPECT_EQ(faulty.path.substr(problem.begin, problem.end - problem.begin), "{ssh://far/~/demo.h5::/none}");
    EXPECT_EQ(problem.message, "ssh://far/~/demo.h5::/none does not exist");

    for (const Source& source : {Source{"local.h5", "=2 * {ssh://far/~/demo.h5::/y}"},
                                 Source{showpiece.file, "=raw({ssh://far/~/demo.h5}, 'uint8')[:4]"}})
        EXPECT_EQ(run(DescribeRequest{source}).source, source);
}

TEST_F(Translated, AReplyCanNameOnlyFilesOnItsHost) {
    const Description reply = run(DescribeRequest{showpiece}, [](Description& info) {
        info.location = {"/etc/data.h5"};
        info.meaning.defaultPlot = {"", "={/a.npy} + {b.h5::/x}"};
        info.meaning.errors = {"ssh://other/c.h5", "/t[where {/d.h5::/x} > {/y}]"};
    });
    EXPECT_EQ(reply.location.file, "ssh://far/etc/data.h5");
    EXPECT_EQ(reply.meaning.defaultPlot, (Source{"", "={ssh://far/a.npy} + {ssh://far/~/b.h5::/x}"}));
    EXPECT_EQ(reply.meaning.errors,
              (Source{"ssh://far/~/ssh://other/c.h5", "/t[where {ssh://far/d.h5::/x} > {/y}]"}));
}

} // namespace
} // namespace h5prism::service
