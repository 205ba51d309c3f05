// bench_measure DEVICE A [B]: times the statistics of A, or its comparison with B.

#include "engine/datasets/compare.hpp"
#include "engine/datasets/stats.hpp"
#include "tests/bench/timing.hpp"

using namespace h5prism;

int main(int argc, char** argv) {
    return bench::runMain(argc, argv, [](const std::vector<std::string>& words) {
        Job job{.settings = {.device = parseDeviceChoice(words.at(0)), .keepResident = false}};
        const auto run = [&] {
            const stream::Array a = stream::Array::open(Source::parse(words.at(1)));
            if (words.size() == 2) static_cast<void>(datasets::statistics(a, ComplexPart::Abs, job));
            else
                static_cast<void>(
                    datasets::compare(a, stream::Array::open(Source::parse(words[2])), {}, job));
        };
        bench::timeOnHost("file", 3, run);
        job.settings.keepResident = true;
        if (job.settings.device && job.settings.device->isGpu()) bench::timeOnHost("resident", 5, run);
    });
}
