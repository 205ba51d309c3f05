// bench_convert file SOURCE DEST TYPE COMPRESSION REPEATS [AXIS...]
// bench_convert memory DEVICE CASE...        where a case is "float32 float16 1024,1024 1,0"

#include "engine/datasets/convert.hpp"
#include "engine/device/copy.hpp"
#include "engine/ops/convert/convert.hpp"
#include "tests/bench/timing.hpp"

#include <algorithm>
#include <filesystem>
#include <random>
#include <sstream>

namespace h5prism::bench {
namespace {

using Words = std::vector<std::string>;

Extents parseList(const std::string& text) {
    Extents numbers;
    std::istringstream stream(text);
    for (std::string word; std::getline(stream, word, ',');) numbers.push_back(std::stoull(word));
    return numbers;
}

void timeFile(const Words& words) {
    const Destination destination = Destination::parse(words.at(2));
    ConvertOptions options{.to = parseDType(words.at(3))};
    options.compression = static_cast<Compression>(std::ranges::find(kCompressionNames, words.at(4)) -
                                                   kCompressionNames.begin());
    for (std::size_t i = 6; i < words.size(); ++i) options.permutation.push_back(std::stoll(words[i]));
    timeOnHost(
        "convert", std::stoi(words.at(5)),
        [&] { datasets::convert(hdf5::locate(Source::parse(words.at(1))), options, destination); },
        [&] { std::filesystem::remove(destination.file); });
}

/// Fills it with noise that most targets must round, and few clamp.
void fillWithNoise(const Tensor& target, device::Stream& stream) {
    constexpr std::uint64_t kPeriod = 1'000'003;
    std::vector<Complex<double>> noise(kPeriod);
    std::mt19937 random(1);
    std::normal_distribution<double> normal(100, 30);
    for (Complex<double>& value : noise) value = {normal(random), normal(random)};
    const auto source = device::copyTo(
        target.device, {TensorDescriptor::rowMajor(DType::Complex128, {kPeriod}), noise.data()});
    const Tensor flat{TensorDescriptor::rowMajor(target.dtype(), {target.descriptor.size()}), target.data,
                      target.device};
    for (std::uint64_t first = 0; first < flat.extents()[0]; first += kPeriod) {
        const Extents count{std::min(kPeriod, flat.extents()[0] - first)};
        ops::convert(flat.sliced(Box{{first}, count}), source.view().sliced(wholeBox(count)), stream,
                     {.part = isComplex(target.dtype()) ? std::nullopt : std::optional(ComplexPart::Real)});
    }
    stream.synchronize();
}

/// Also times a plain copy that moves as many bytes.
void timeInMemory(Device device, const std::string& name) {
    std::string from, to, shape, axes;
    std::istringstream(name) >> from >> to >> shape >> axes;
    const Extents order = parseList(axes);
    device::Stream stream(device);
    device::OwnedTensor source(device, parseDType(from), parseList(shape));
    fillWithNoise(source.view(), stream);
    const TensorDescriptor view =
        order.empty() ? source.descriptor() : source.descriptor().permuted({order.begin(), order.end()});
    device::OwnedTensor target(device, parseDType(to), view.extents());
    const bool takesAbs = isComplex(view.dtype()) && !isComplex(parseDType(to));
    const ops::Conversion conversion(view, target.descriptor(),
                                     {.part = takesAbs ? std::optional(ComplexPart::Abs) : std::nullopt});
    const auto plan = ops::Context(device).plan(conversion);
    const device::Memory workspace(device, plan->workspaceBytes());
    const device::Memory report(device, sizeof(LossReport));
    timeOnStream(name, 3, stream, [&] {
        plan->execute({source.view().data, target.view().data,
                       order.empty() ? reinterpret_cast<LossReport*>(report.data()) : nullptr},
                      {workspace.data(), workspace.size()}, stream);
    });

    const std::uint64_t half = roundUp(conversion.movedBytes() / 2, 256);
    const device::Memory copied(device, 2 * half);
    timeOnStream("copy " + name, 3, stream, [&] {
        device::copyBytes(copied.data() + half, device, copied.data(), device, half, stream);
    });
    fmt::print("bytes {}\t{}\n", name, conversion.movedBytes());
}

} // namespace
} // namespace h5prism::bench

int main(int argc, char** argv) {
    using namespace h5prism;
    return bench::runMain(argc, argv, [](const bench::Words& words) {
        if (words.at(0) == "file") return bench::timeFile(words);
        for (std::size_t i = 2; i < words.size(); ++i)
            bench::timeInMemory(parseDeviceChoice(words[1]).value(), words[i]);
    });
}
