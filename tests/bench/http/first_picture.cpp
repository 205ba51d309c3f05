// What the window asks for when it opens a volume: bench_http SOURCE

#include "engine/datasets/browse/browse.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "tests/bench/timing.hpp"

int main(int argc, char** argv) {
    using namespace h5prism;
    return bench::runMain(argc, argv, [](const std::vector<std::string>& words) {
        const Source source = Source::parse(words.at(0));
        Pictures pictures;
        bench::timeOnHost("seconds", 1, [&] {
            Cut cut{source, selectAll(datasets::describe(source).extents)};
            cut.selection.front() = {0, 1, 1, true};
            const Box frame = cut.bounds();
            pictures = datasets::takePictures({{cut, frame, frame.extents}});
        });
        const std::vector<std::uint8_t>& bytes = pictures.pictures.at(0).values;
        std::uint64_t sum = 0;
        for (const std::uint8_t byte : bytes) sum += byte;
        fmt::print("sum of bytes\t{}\n", sum);
    });
}
