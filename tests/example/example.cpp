// The engine as a library: example DEMO.h5 OUT.h5, where DEMO.h5 comes from `h5prism-cli demo`.

#include <h5prism/datasets.hpp>
#include <h5prism/ops.hpp>

#include <iostream>

using namespace h5prism;

namespace {

void run(const std::string& demo, const std::string& out) {
    // Whole jobs take arrays of any size, and run on the device that suits them.
    const auto volume = stream::Array::open(demo + "::/volume");
    const stream::Array top = datasets::sum(volume, {0});
    datasets::write(top, {.file = out, .path = "/top", .replace = true}, {.compression = Compression::Gzip});

    // A result is an array like any other.
    const auto total = datasets::read<std::uint64_t>(datasets::sum(top));
    const auto units = datasets::Attributes(demo + "::/volume").get<std::string>("units");
    std::cout << "total " << total[0] << ' ' << units << '\n';

    // So is a vector of your own.
    const auto ones = stream::Array::of(std::vector<double>(top.extents()[1], 1));
    const HostTensor product = datasets::contract("ij,j->", {stream::Array::open(out + "::/top"), ones});
    std::cout << "total " << static_cast<std::uint64_t>(product.values<double>()[0]) << '\n';

    // An operation on tensors is planned once, and can then be executed many times.
    const ops::Context context(device::gpuCount() > 0 ? Device::gpu() : Device::cpu());
    device::Stream queue(context.device());
    device::OwnedTensor cube(context.device(), DType::Float32, volume.extents());
    device::OwnedTensor sum(context.device(), DType::Float64, {});
    datasets::read(volume, cube.view(), queue);
    const auto plan = context.plan(ops::Reduction(cube.descriptor(), {{{0, 1, 2}, sum.descriptor()}}));
    const device::Memory workspace(context.device(), plan->workspaceBytes());
    plan->execute({cube, {sum}}, workspace, queue);
    queue.synchronize();
    std::cout << "total " << datasets::read<std::uint64_t>(stream::Array::of(sum.view()))[0] << '\n';

    const datasets::StructElement cell = datasets::Dataset(demo + "::/slot/gnb_pars").element();
    std::cout << "antennas " << cell.get<int>("nRx") << '\n';
}

} // namespace

int main(int argc, char** argv) {
    try {
        if (argc != 3) throw Error(Status::InvalidArgument, "Usage: example DEMO.h5 OUT.h5");
        run(argv[1], argv[2]);
        return 0;
    } catch (...) {
        const Error error = currentError();
        std::cerr << statusName(error.status()) << ": " << error.what() << '\n';
        return 2;
    }
}
