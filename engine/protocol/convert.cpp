#include "engine/protocol/convert.hpp"

#include "engine/protocol/codec_definition.hpp"
#include "engine/protocol/command_line.hpp"

namespace h5prism::protocol {

template struct Codec<ConvertRequest>;
template struct Codec<ConvertReply>;
template struct Codec<LossPreviewRequest>;
template struct Codec<Loss>;
template struct Codec<SaveRequest>;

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

std::string commandLine(const ConvertRequest& request, const Settings& settings) {
    const ConvertOptions& options = request.options;
    CommandLine line("convert", settings);
    line.source(request.source);
    if (options.to) line.option("--to", dtypeName(*options.to));
    line.flag("--saturate", options.saturate);
    if (options.part) line.option("--part", complexPartName(*options.part));
    line.integers("--permute", options.permutation);
    if (options.compression)
        line.option("--compress", kCompressionNames.at(static_cast<std::size_t>(*options.compression)));
    if (options.complexStyle)
        line.option("--complex-as", kComplexStyleNames.at(static_cast<std::size_t>(*options.complexStyle)));
    return line.destination(request.destination).text();
}

} // namespace h5prism::protocol
