#include "engine/ops/fft/batches.hpp"

#include "engine/core/tiling.hpp"
#include "engine/device/copy.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/ops/elementwise/gpu_program.hpp"

#include <algorithm>

namespace h5prism::ops {
namespace {

/// Only the length decides how many lines go together, so that a line has the same bits whichever others are
/// transformed with it.
std::uint64_t linesInBatch(const Fft::Options& options) {
    constexpr std::uint64_t kBatchValues = 1U << 20;
    return std::max<std::uint64_t>(kBatchValues / options.length, 1);
}

template <class Byte>
BasicTensor<Byte> asLines(const BasicTensor<Byte>& dense) {
    const std::uint64_t length = dense.extents().back();
    return {TensorDescriptor::rowMajor(dense.dtype(), {dense.descriptor.size() / length, length}), dense.data,
            dense.device};
}

void multiply(const Tensor& values, double factor, device::Stream& stream) {
    using elementwise::Step;
    const auto input = std::make_shared<const elementwise::Input>(elementwise::Input{values.dtype()});
    const auto scaled = [&](bool isImaginary) {
        const Step part = Step::load(input, isImaginary);
        return part * part.like(factor);
    };
    const elementwise::Program program({scaled(false), scaled(true)}, values.dtype(),
                                       [](const elementwise::Input&) { return 0; });
    elementwise::GpuProgram(program).run(std::array<ConstTensor, 1>{values}, values, stream);
}

} // namespace

void transformOnGpu(const Fft::Options& options, const ConstTensor& input, const Range& wanted,
                    const Tensor& output, device::Stream& stream) {
    const std::uint64_t batch = linesInBatch(options);
    const std::uint64_t given = input.extents().back();
    const bool writesResults = output.descriptor.isDense() && wanted == Range{0, options.length};
    const bool readsInput =
        input.descriptor.isDense() && input.dtype() == options.dtype && given == options.length;
    const bool areLines = output.descriptor.isDense() && input.descriptor.isDense();
    const ConstTensor from = areLines ? asLines(input) : input;
    const Tensor to = areLines ? asLines(output) : output;

    Extents lines = to.extents();
    lines.back() = 1;
    const Tiling batches = tileInRows(lines, batch);
    const device::Memory scratch(batch * options.length * byteSize(options.dtype), stream);
    withCufft(options, batch, stream, [&](const TransformLines& transform) {
        for (std::uint64_t index = 0; index < batches.size(); ++index) {
            Box box = batches[index];
            const bool isFull = elementCount(box.extents) == batch;
            box.extents.back() = wanted.count;
            const Tensor results = to.sliced(box);
            box.extents.back() = given;
            const ConstTensor values = from.sliced(box);
            box.extents.back() = options.length;
            const Tensor staged{TensorDescriptor::rowMajor(options.dtype, box.extents), scratch.data(),
                                stream.device()};

            if (!isFull || given < options.length)
                device::fillBytes(scratch.data(), stream.device(), 0, scratch.size(), stream);
            const bool readsHere = isFull && readsInput;
            if (!readsHere) convert(staged.sliced(wholeBox(values.extents())), values, stream);
            const bool writesHere = isFull && writesResults;
            transform(readsHere ? values.data : staged.data, writesHere ? results.data : staged.data);
            if (writesHere) continue;
            Selection ofLines = selectAll(box.extents);
            ofLines.back() = wanted;
            convert(results, staged.sliced(ofLines), stream);
        }
    });
    if (options.factor != 1) multiply(output, options.factor, stream);
}

std::uint64_t bytesToTransformOnGpu(const Fft::Options& options) {
    // Besides the batch itself, cuFFT needs as much again for most lengths.
    return checkedProduct(linesInBatch(options) * options.length, 2 * byteSize(options.dtype));
}

} // namespace h5prism::ops
