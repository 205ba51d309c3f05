#include "engine/protocol/browse.hpp"
#include "tests/ui/soak.hpp"
#include "tests/ui/window_fixture.hpp"

#include <filesystem>
#include <iostream>

namespace h5prism::test {
namespace {

namespace fs = std::filesystem;

using Endurance = WindowTest;

TEST_F(Endurance, RandomActionsLeaveMemoryAndDescriptorsFlat) {
    soak(*window, folder.path(), folder.path());
    EXPECT_THAT(logText(), testing::Not(testing::HasSubstr("restarted")));
}

TEST_F(Endurance, EveryObjectOfTheCorpusShows) {
    const std::string corpus = qEnvironmentVariable("H5PRISM_CORPUS").toStdString();
    if (corpus.empty()) GTEST_SKIP() << "Set H5PRISM_CORPUS to a folder of real files";
    // Of each file, this many objects, evenly spread.
    const std::size_t sampled = std::max(qEnvironmentVariableIntValue("H5PRISM_CORPUS_OBJECTS"), 2);
    int shown = 0;
    for (const fs::directory_entry& each : fs::recursive_directory_iterator(corpus)) {
        if (!each.is_regular_file() || each.path().parent_path() == corpus) continue;
        Listing all;
        const ui::Ticket walk = session().engine().send(
            protocol::WalkRequest{{each.path()}, true},
            [&](const ui::Outcome<Listing>& outcome) { all = outcome.reply.value_or(all); });
        settle();
        for (std::size_t i = 0; i < all.entries.size(); i += divideUp(all.entries.size(), sampled)) {
            const Entry& entry = all.entries[all.entries.size() - 1 - i];
            if (!entry.problem.empty()) continue;
            open(each.path(), entry.name);
            const protocol::Failure& failure = window->viewArea().failure();
            EXPECT_THAT(failure.status, testing::AnyOf(Status::Ok, Status::MissingFilter)) << failure.message;
            if (!session().subject()) continue;
            for (const AttributeInfo& attribute : session().subject()->description->attributes)
                EXPECT_EQ(attribute.problem, "");
            ++shown;
        }
        trigger("Close file");
    }
    std::cout << shown << " objects were shown\n";
    EXPECT_GT(shown, 0);
}

} // namespace
} // namespace h5prism::test
