#include "program.hpp"

using namespace h5prism;

namespace released {
namespace {

/// Holds small whole numbers.
device::OwnedTensor filled(const TensorDescriptor& layout) {
    std::vector<float> values(layout.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * 7 % 11) - 4;
    HostTensor converted(layout.dtype(), layout.extents());
    ops::convert(converted.view(), datasets::asTensor(values, layout.extents()));
    device::OwnedTensor tensor(bestDevice(), layout);
    device::copy(tensor.view(), converted.view());
    return tensor;
}

template <class Operation>
void execute(const Operation& operation, const typename Operation::Operands& operands) {
    const ops::Context context(bestDevice(), 4);
    const auto plan = context.plan(operation);
    const device::Memory workspace(context.device(), plan->workspaceBytes());
    device::Stream stream(context.device());
    plan->execute(operands, {workspace.data(), workspace.size()}, stream);
    stream.synchronize();
}

void reduce() {
    const ops::Context context(bestDevice());
    const auto in = TensorDescriptor::rowMajor(DType::Float32, {64, 48, 64});
    const auto out = TensorDescriptor::rowMajor(DType::Float64, {48, 64});
    const auto plan = context.plan(ops::Reduction(in, {{{0}, out}}, {ReduceOp::Mean}));

    const device::OwnedTensor input = filled(in);
    device::OwnedTensor output(context.device(), out);
    device::Stream stream(context.device());
    const auto run = [&](const auto* frames, auto* mean) {
        const device::Memory workspace(context.device(), plan->workspaceBytes());
        plan->execute({frames, {mean}}, {workspace.data(), workspace.size()}, stream);
        stream.synchronize();
        show("mean", output.view());
    };
    run(input.view().data, output.view().data);
    run(static_cast<const float*>(input.view().data), static_cast<double*>(output.view().data));
    run(static_cast<const std::byte*>(input.view().data), static_cast<std::byte*>(output.view().data));

    const auto sumAlong = [&](std::size_t axis) {
        return device::OwnedTensor(bestDevice(), DType::Float64, ops::reducedExtents(in.extents(), {axis}));
    };
    std::array sums{sumAlong(0), sumAlong(1), sumAlong(2)};
    ops::sumAlongEachAxis(input.view(), {sums[0].view(), sums[1].view(), sums[2].view()}, stream);
    for (const device::OwnedTensor& sum : sums) show("along an axis", sum.view());
}

void contract() {
    const auto a = TensorDescriptor::rowMajor(DType::Float32, {96, 84, 24});
    const auto b = TensorDescriptor::rowMajor(DType::Float32, {84, 50});
    const auto d = TensorDescriptor::rowMajor(DType::Float32, {24, 50, 96});
    const ops::Contraction contraction("ijk,jl->kli", {a, b}, d, {.tag = "projection"});
    const std::array inputs{filled(a), filled(b)};
    device::OwnedTensor result(bestDevice(), d);
    const void* const dataA = inputs[0].view().data;
    const auto* const dataB = static_cast<const float*>(inputs[1].view().data);
    void* const dataD = result.view().data;

    const ops::Context context(bestDevice());
    const auto plan = context.plan(contraction, {.workspace = ops::WorkspacePreference::Minimal});
    const device::Memory workspace(context.device(), plan->workspaceBytes());
    device::Stream stream(context.device());
    plan->execute({.inputs = {dataA, dataB}, .result = dataD}, {workspace.data(), workspace.size()}, stream);
    stream.synchronize();
    show("projection", result.view());

    const ops::Preference preference{"direct", ops::WorkspacePreference::Default};
    const bool isEstimated = ops::estimateWorkspace(context, contraction, preference) ==
                             context.plan(contraction, preference)->workspaceBytes();
    std::cout << dtypeName(contraction.scalarType()) << ' ' << contraction.flops() << ' '
              << contraction.movedBytes() << ' ' << isEstimated << '\n';

    const std::vector<Complex<float>> values{{1, 2}, {3, -4}};
    const device::OwnedTensor z = device::copyTo(bestDevice(), datasets::asTensor(values, {2}));
    device::OwnedTensor outer(bestDevice(), TensorDescriptor::columnMajor(DType::Complex64, {2, 2}));
    const std::vector<const void*> factors(2, z.view().data);
    execute(ops::Contraction("i,j->ij", {z.descriptor(), z.descriptor()}, outer.descriptor(),
                             {.conjugate = {1}, .compute = ComputeType::Tf32}),
            {.inputs = factors, .result = outer.view().data, .alpha = {0, 2}});
    show("outer", outer.view());
}

void convertAndAdd() {
    const device::OwnedTensor matrix = filled(TensorDescriptor(DType::Float32, {3, 5}, {8, 1}));
    device::OwnedTensor transposed(bestDevice(), DType::UInt8, {5, 3});
    const device::Memory report(bestDevice(), sizeof(LossReport));
    execute(ops::Conversion(matrix.descriptor().permuted({1, 0}), transposed.descriptor()),
            {matrix.view().data, transposed.view().data, reinterpret_cast<LossReport*>(report.data())});
    show("transposed", transposed.view());
    device::Stream stream(bestDevice());
    LossReport loss;
    device::copyBytes(&loss, Device::cpu(), report.data(), report.device(), sizeof loss, stream);
    device::OwnedTensor sum(bestDevice(), DType::Float64, {3, 5});
    ops::convert(sum.view(), matrix.view(), stream);
    stream.synchronize();
    std::cout << "clamped " << loss.clamped << '\n';

    const device::OwnedTensor row = filled(TensorDescriptor::rowMajor(DType::Int16, {5}));
    execute(ops::Addition(sum.descriptor(), row.descriptor(), sum.descriptor()),
            {sum.view().data, row.view().data, sum.view().data, {2, 0}, {-1, 0}});
    show("added", sum.view());
}

template <class Operation>
typename Operation::Result measured(const Operation& operation, typename Operation::Operands operands) {
    typename Operation::Result result;
    const device::Memory memory(bestDevice(), sizeof result);
    operands.result = reinterpret_cast<typename Operation::Result*>(memory.data());
    execute(operation, operands);
    device::Stream stream(bestDevice());
    device::copyBytes(&result, Device::cpu(), memory.data(), memory.device(), sizeof result, stream);
    stream.synchronize();
    return result;
}

void measure() {
    const device::OwnedTensor a = filled(TensorDescriptor::rowMajor(DType::Float32, {4, 4}));
    const ConstTensor b = a.view().permuted({1, 0});
    std::cout << "mean " << ops::statistics(a.view()).mean << ", mismatches "
              << ops::differences(a.view(), b).mismatches << '\n';
    auto summary = measured(ops::Summarization(a.descriptor()), {a.view().data});
    summary.merge(measured(ops::Summarization(b.descriptor), {b.data}));
    const Statistics both = ops::toStatistics(summary, DType::Float32, {4, 4});
    const auto tally = measured(ops::Comparison(a.descriptor(), b.descriptor), {a.view().data, b.data});
    std::cout << "planned " << both.count << ' ' << both.max->text << ' '
              << ops::toDifferences(tally, {4, 4}).maxError << '\n';
}

void useDevice() {
    const Device where = bestDevice();
    device::select(where);
    device::warmUp(where);
    device::setSynchronousLaunches(false);
    std::cout << "devices " << (device::allDevices().size() == 1U + device::gpuCount())
              << (device::whyNoGpu().empty() == where.isGpu()) << (device::gpuStarted() == where.isGpu())
              << (device::freeMemory(where) <= device::properties(where).totalMemory)
              << device::takeLastError().empty() << '\n';

    device::Stream stream(where);
    device::Stream wrapped = device::Stream::wrap(where, stream.native());
    device::Event start(where, device::Event::Timing::On);
    device::Event end(where, device::Event::Timing::On);
    device::OwnedTensor bytes(where, DType::UInt8, {6});
    start.record(stream);
    device::fillBytes(bytes.view().data, where, 3, 6, wrapped);
    end.record(stream);
    stream.wait(end);
    end.synchronize();
    device::synchronize(where);
    std::cout << "events " << end.reached() << (end.secondsSince(start) >= 0) << '\n';
    show("filled", bytes.view());

    device::HostBuffer<Complex<float>, 2> image({2, 3});
    device::fill(image, {0.5F, 1});
    if (where.isGpu()) {
        device::DeviceBuffer<Complex<float>, 2> onGpu({2, 3});
        device::PinnedBuffer<Complex<float>, 2> pinned({2, 3});
        device::copy(onGpu, image, stream);
        device::copy(pinned, device::DeviceView<Complex<float>, 2>(onGpu.data(), {2, 3}, onGpu.pitch()),
                     stream);
        stream.synchronize();
        device::copy(image, device::PinnedView<Complex<float>, 2>(pinned.data(), {2, 3}, pinned.pitch()));
    }
    std::vector<Complex<float>> own(8);
    const device::HostView<Complex<float>, 2> pitched(own.data(), {2, 3}, 4 * sizeof own[0]);
    device::copy(pitched, image);
    show("pitched", pitched.tensor());
}

} // namespace

void useTensors() {
    reduce();
    contract();
    convertAndAdd();
    measure();
    useDevice();
}

} // namespace released
