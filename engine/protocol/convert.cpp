#include "engine/protocol/convert.hpp"

namespace h5prism::protocol {

Loss Loss::of(const LossReport& report, const Extents& extents) {
    const auto place = [&](std::uint64_t index) {
        return index == LossReport::kNowhere ? std::nullopt : std::optional(unravel(index, extents));
    };
    return {elementCount(extents),
            report.changed,
            report.clamped,
            report.flushed,
            report.largestError,
            place(report.worst),
            place(report.firstClamped)};
}

void declareCommand(Syntax& command, ConvertRequest& request) {
    command.describe("convert",
                     "Change the type or storage of a dataset or a whole file, and say what was lost",
                     {"convert run.h5::/x --to float16 -o small.h5::/x",
                      "convert 'run.h5::/x[::2]' --to uint8 --saturate --compress gzip -o small.h5::/preview",
                      "convert slot.h5::/DataRx --part abs --permute 2,0,1 -o grid.h5::/magnitude",
                      "convert model.h5 --to float16 -o half.h5",
                      "convert run.h5 --compress gzip --level 4 -o packed.h5"});
    std::string types;
    for (const DType dtype : allDTypes()) types.append(types.empty() ? "" : ", ").append(dtypeName(dtype));

    ConvertOptions& options = request.options;
    command.argument("SOURCE", "A dataset, a field or a slice, or a group or a file to copy whole",
                     request.source);
    command.option("--to", "TYPE", "The new type: " + types, options.to);
    command.flag("--saturate", "Clamp values that do not fit (NaN to 0) instead of failing",
                 options.saturate);
    command.choice("--part", kComplexPartNames, "The real number to take of a complex one", options.part);
    command.option("--permute", "2,0,1", "The source's axes in their new order", options.permutation);
    command.choice("--compress", kCompressionNames, "By default gzip if the source is compressed, else none",
                   options.compression);
    command.add({"--level", "N", "How hard to compress: 1 to 9 for gzip, 1 to 22 for zstd",
                 [&options](const TypedValue& typed) {
                     std::vector<std::int64_t> numbers;
                     parseValue(typed, numbers);
                     if (numbers.size() != 1) throw typed.mismatch("one whole number");
                     options.level = numbers.front();
                 },
                 [&options](SharedOptions& /*shared*/) {
                     return options.level ? OptionValues{std::to_string(*options.level)} : OptionValues{};
                 }});
    command.option("--chunks", "1,512,512", "The chunk shape; in a group, of the datasets of that rank",
                   options.chunks);
    command.choice("--complex-as", kComplexStyleNames,
                   "The parts' names: r/i, re/im, real/imag, or HDF5 2's own class", options.complexStyle);
    command.outputOrFile("Where to write: out.h5::/name, or for a group out.h5", request.destination);
}

} // namespace h5prism::protocol
