#include "program.hpp"

#include <hdf5.h>

#include <atomic>
#include <fstream>

using namespace h5prism;

namespace released {
namespace {

void sumAndContract() {
    const auto volume = stream::Array::open(Source::parse("demo.h5::/volume[::2]"));
    const datasets::Sums sums = datasets::sum(volume, {.axisSets = datasets::eachAxis(3)});
    datasets::write(sums.results[0].view(), {"sums.h5", "/top"});
    for (const HostTensor& result : sums.results) show("sum", result.view());
    showDataset("sums.h5::/top");

    const auto whole = stream::Array::open({"demo.h5", "/volume"});
    std::cout << "total "
              << datasets::sum(whole, {.axisSets = {{0, 1, 2}}}).results[0].values<std::uint64_t>()[0]
              << '\n';
    for (const ReduceOp op : {ReduceOp::Mean, ReduceOp::Min, ReduceOp::Max})
        show("along rows", datasets::sum(whole, {.axisSets = {{2}}, .op = op}).results[0].view());
    show("without names", datasets::sum(whole, {{{0, 1}}, ReduceOp::Max}).results[0].view());
    show("contracted",
         datasets::contract("ijk,jk->i", {whole, stream::Array::open({"sums.h5", "/top"})}).view());
    datasets::contract("ijk->ki", {whole}, {"sums.h5", "/contracted"});
    showDataset("sums.h5::/contracted");

    showFailure("existing", [&] { return datasets::write(sums.results[1].view(), {"sums.h5", "/top"}); });
    datasets::write(sums.results[1].view(), {.file = "sums.h5", .path = "/top", .replace = true});
    showDataset("sums.h5::/top");
}

void steerJobs() {
    const auto volume = stream::Array::open({"demo.h5", "/volume"});
    std::stop_source stop;
    std::atomic<std::uint64_t> done = 0;
    const Job job{.settings = {.device = Device::cpu(), .memory = 64 << 20, .keepResident = false},
                  .stop = stop.get_token(),
                  .onProgress = [&](Progress progress) { done = progress.done; }};
    std::atomic<std::uint64_t> total = 0;
    stream::forEachTile(volume, volume.tiles(), job, [&](const stream::Tile& tile) {
        const auto* const values = static_cast<const std::uint16_t*>(tile.values.data);
        for (std::uint64_t i = 0; i < elementCount(tile.box.extents); ++i) total += values[i];
    });
    std::cout << "tiles add up to " << total << " after " << done << " bytes\n";

    bool hasLogged = false;
    setLogger(LogLevel::Debug, [&](LogLevel, std::string_view, std::string_view) { hasLogged = true; });
    static_cast<void>(datasets::sum(volume, {.axisSets = {{0}}}));
    setLogger(LogLevel::Off, {});
    std::cout << "logged " << hasLogged << '\n';

    stop.request_stop();
    showFailure("stopped", [&] { return datasets::sum(volume, {.axisSets = {{0}}}, job); });
    showFailure("no such name", [] { return stream::Array::open({"demo.h5", "/absent"}); });
    std::cout << "described " << !statusDescription(Status::NoSuchName).empty() << '\n';
}

void convertAndWrite() {
    datasets::convert(hdf5::locate(Source::parse("demo.h5::/volume")), {.to = DType::Float16},
                      {"small.h5", "/x"});

    const auto array = stream::Array::open(Source::parse("demo.h5::/volume"));
    device::Stream queue(bestDevice());
    device::OwnedTensor padded(bestDevice(),
                               TensorDescriptor::columnMajor(DType::Float32, array.extents(), 64));
    datasets::read(array, padded.view(), queue);

    device::OwnedTensor bytes(bestDevice(), DType::UInt8, array.extents());
    const LossReport loss = ops::convertAndReport(bytes.view(), padded.view(), queue);
    std::cout << "clamped " << loss.clamped << " by up to " << loss.largestError << '\n';

    datasets::write(bytes.view(), {"small.h5", "/bytes"}, {.compression = Compression::Gzip});
    datasets::write(datasets::asTensor(std::array{1.0, 2.0, 3.0, 4.0}, {2, 2}), {"small.h5", "/matrix"});
    for (const char* name : {"x", "bytes", "matrix"}) showDataset(std::string("small.h5::/") + name);
    showFailure("too narrow", [&] { return datasets::read(array, bytes.view()); });
    showFailure("other shape",
                [&] { return datasets::read(stream::Array::open({"small.h5", "/matrix"}), bytes.view()); });
}

void commitTogether() {
    const std::vector<std::int32_t> values{1, 2, 3, 4, 5, 6};
    hdf5::Writer writer({"together.h5", "/run"}, {.names = {"a", "b", "records"}});
    datasets::write(datasets::asTensor(values, {2, 3}), writer, "a");
    writer.createDataset("b", {DType::Int32, {3, 2}}).write({0, 0}, datasets::asTensor(values, {3, 2}));
    TypeNode record{.kind = TypeClass::Compound, .size = 8};
    record.children = {{.name = "x", .offset = 0, .size = 4, .dtype = DType::Int32},
                       {.name = "y", .offset = 4, .size = 4, .dtype = DType::Int32}};
    writer.writeRecords("records", record, {3}, values.data());
    writer.setAttribute("a", "units", "mm");
    writer.setAttribute("a", "limits", datasets::asTensor(values, {2}));
    writer.commit();
    for (const char* name : {"a", "b", "records/y"}) showDataset(std::string("together.h5::/run/") + name);
    for (const AttributeInfo& attribute : datasets::describe({"together.h5", "/run/a"}).attributes)
        std::cout << attribute.name << " = " << attribute.value.text << '\n';
}

void measure() {
    const auto array = stream::Array::open(Source::parse("demo.h5::/volume[0]"));
    const Statistics found = datasets::statistics(array).statistics;
    const ComparisonReport report =
        datasets::compare(Source{"new.h5"}, Source{"demo.h5"}, {.tolerance = {.relative = 1e-6}}).report;
    std::cout << "statistics " << found.count << ' ' << found.min->text << ' ' << found.max->text << ' '
              << static_cast<float>(found.mean) << '\n';
    std::cout << "mismatches " << report.mismatches << " in " << report.findings.at(0).path << '\n';
    const auto changed = stream::Array::open({"new.h5", "/volume[0]"});
    std::cout << "largest error " << datasets::compare(changed, array).report.values->maxError << '\n';
}

void browse() {
    for (const Entry& entry : datasets::list({"demo.h5"}).entries)
        std::cout << "listed " << entry.name << '\n';
    for (const Entry& entry : datasets::walk({"demo.h5", "/slot"}, true).entries)
        std::cout << "walked " << entry.name << '\n';
    for (const Entry& entry : datasets::search("demo.h5", {.pattern = "tb_*"}).entries)
        std::cout << "found " << entry.name << '\n';
    std::cout << "described " << formatExtents(datasets::describe({"demo.h5", "/volume"}).extents) << '\n';
    datasets::exportValues({"demo.h5", "/volume[1, :2]"}, "rows.csv");
    for (std::ifstream file("rows.csv"); file.peek() != EOF;) {
        if (const char letter = static_cast<char>(file.get()); letter != '\r') std::cout << letter;
    }
}

void readStructs() {
    const datasets::Dataset users(Source::parse("demo.h5::/slot/tb_pars"));
    const datasets::StructElement user = users.element({3});
    const auto mcs = user.get<std::uint8_t>("mcsIndex");
    const auto gain = user.get<double>("beamGains[2]");
    const datasets::StoredNumber rnti = user.stored("nRnti");
    const std::string symbols = user.text("dmrsSymbols");
    std::cout << "user " << int{mcs} << ' ' << gain << ' ' << dtypeName(rnti.dtype) << ' '
              << std::to_integer<int>(rnti.bytes[0]) << ' ' << symbols << '\n';
    std::cout << "lone " << datasets::Dataset({"demo.h5", "/slot/gnb_pars"}).element().get<int>("nRnti")
              << '\n';

    showFailure("field", [&] { return user.get<int>("absent"); });
    showFailure("array", [&] { return user.get<int>("beamGains"); });
    showFailure("range", [&] { return user.get<std::int8_t>("nRnti"); });
    showFailure("plain", [] { return datasets::Dataset({"demo.h5", "/volume"}).element({0, 0, 0}); });
    showFailure("outside", [&] { return users.element({4}); });
    showFailure("id", [] { return datasets::Dataset::fromId(-1); });
}

void useOwnIds() {
    const hid_t file = H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    std::vector<Complex<float>> values{{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}, {11, 12}};
    datasets::write(datasets::asTensor(values, {2, 3}), file, "z", {.complex = ComplexStyle::Cuphy});

    const hid_t id = H5Dopen2(file, "z", H5P_DEFAULT);
    {
        const datasets::Dataset dataset = datasets::Dataset::fromId(id);
        std::cout << "own " << typeName(dataset.type()) << ' ' << dataset.type().children.at(0).name << ' '
                  << formatExtents(*dataset.shape()) << '\n';
        values[4] = {-1, -2};
        datasets::write(datasets::asTensor(values, {2, 3}), id);

        device::Stream stream(bestDevice());
        device::OwnedTensor tensor(bestDevice(), DType::Complex128, {2, 3});
        datasets::read(stream::Array::open(hdf5::locate(id), false), tensor.view(), stream);
        show("read by id", tensor.view());
        datasets::write(tensor.view(), file, "copy");
        datasets::convert(hdf5::locate(id), {.part = ComplexPart::Imag}, {"part.h5", "/imag"});
        show("by dataset", datasets::sum(stream::Array::open(dataset.located(), false), {.axisSets = {{0}}})
                               .results[0]
                               .view());
    }
    H5Dclose(id);
    H5Fclose(file);
    showDataset("own.h5::/copy");
    showDataset("part.h5::/imag");
}

} // namespace

void useDatasets() {
    sumAndContract();
    steerJobs();
    convertAndWrite();
    commitTogether();
    measure();
    browse();
    readStructs();
    useOwnIds();
}

} // namespace released
