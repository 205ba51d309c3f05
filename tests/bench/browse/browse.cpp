// bench_browse MANY.h5 TABLE.h5 FOLDER

#include "engine/datasets/browse.hpp"
#include "engine/datasets/export.hpp"
#include "engine/datasets/table.hpp"
#include "tests/bench/timing.hpp"

#include <sys/stat.h>

namespace {

using namespace h5prism;

/// Setting the mode it has already changes the file's version, so that no cache knows it.
void forget(const std::string& file) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0 || chmod(file.c_str(), status.st_mode) != 0)
        throw systemError(Status::FileIo, file);
    static_cast<void>(datasets::list({file})); // The window has shown the root by then.
}

void run(const std::vector<std::string>& arguments) {
    const Source runs{arguments.at(0), "/runs"};
    const Source events{arguments.at(1), "/events"};
    const auto expand = [&] {
        static_cast<void>(datasets::list(runs, {.detailed = false}));
        static_cast<void>(datasets::list(runs, {0, 50}));
    };
    const auto search = [&] { static_cast<void>(datasets::search(runs.file, {"_0999"})); };
    const auto lastRows = [&] {
        const std::uint64_t rows = datasets::describe(events).extents.at(0);
        static_cast<void>(
            datasets::readTable(events, {.rowAxis = 0, .firstRow = rows - 100, .rows = 100, .columns = 20}));
    };
    bench::timeOnHost("expand", 5, expand, [&] { forget(runs.file); });
    bench::timeOnHost("first search", 5, search, [&] { forget(runs.file); });
    bench::timeOnHost("next search", 5, search);
    bench::timeOnHost("last rows", 5, lastRows, [&] { forget(events.file); });
    bench::timeOnHost("export", 3, [&] {
        datasets::exportValues({events.file, "/events[:200000]"}, arguments.at(2) + "/events.csv", {true});
    });
}

} // namespace

int main(int argc, char** argv) { return h5prism::bench::runMain(argc, argv, run); }
