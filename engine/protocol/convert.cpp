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
                     "Change the type or compression of a dataset or a file, or save an expression's values",
                     {"convert run.h5::/x --to float16 -o small.h5::/x",
                      "convert 'run.h5::/x[::2]' --to uint8 --saturate --compress gzip -o small.h5::/preview",
                      "convert slot.h5::/DataRx --part abs --permute 2,0,1 -o grid.h5::/magnitude",
                      "convert '={run.h5::/x} - mean({run.h5::/x})' -o result.h5::/centred",
                      "convert model.h5 --to float16 -o half.h5",
                      "convert run.h5 --compress gzip --level 4 -o packed.h5"});
    std::string types;
    for (const DType dtype : allDTypes()) types.append(types.empty() ? "" : ", ").append(dtypeName(dtype));

    ConvertOptions& options = request.options;
    command.argument(
        "SOURCE", "A dataset, field, slice or expression. A group or a file is copied with all that is in it",
        request.source);
    command.option("--to", "TYPE", "The new type: " + types, options.to);
    command.flag(
        "--saturate",
        "Clamp values that do not fit the new type, instead of failing. NaN becomes 0 if it does not fit",
        options.saturate);
    command.choice("--part", kComplexPartNames,
                   "The part to take of each complex value; the phase is in radians", options.part);
    command.option("--permute", "2,0,1", "Reorder the axes, as numpy.transpose does", options.permutation);
    command.choice("--compress", kCompressionNames,
                   "The codec (default: gzip if the source is compressed, otherwise none)",
                   options.compression);
    command.add({"--level", "N",
                 "The compression level: 1 to 9 for gzip, 1 to 22 for zstd (default: 1 and 3)",
                 [&options](const TypedValue& typed) {
                     std::vector<std::int64_t> numbers;
                     parseValue(typed, numbers);
                     if (numbers.size() != 1) throw typed.mismatch("one whole number");
                     options.level = numbers.front();
                 },
                 [&options](SharedOptions& /*shared*/) {
                     return options.level ? OptionValues{std::to_string(*options.level)} : OptionValues{};
                 }});
    command.option("--chunks", "1,512,512",
                   "The result's chunk shape. In a group, it applies to the datasets with that many axes",
                   options.chunks);
    command.choice("--complex-as", kComplexStyleNames,
                   "Store complex numbers as the fields r and i (h5py), re and im (cuphy) or real and imag "
                   "(matlab), or as HDF5 2's complex type (native)",
                   options.complexStyle);
    command.outputOrFile("Where to write: out.h5::/name, or out.h5 when copying a group or a file",
                         request.destination);
}

} // namespace h5prism::protocol
