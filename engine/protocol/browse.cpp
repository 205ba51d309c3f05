#include "engine/protocol/browse.hpp"

#include "engine/protocol/codec_definition.hpp"
#include "engine/protocol/command_line.hpp"

namespace h5prism::protocol {

template struct Codec<ListRequest>;
template struct Codec<WalkRequest>;
template struct Codec<SearchRequest>;
template struct Codec<Listing>;
template struct Codec<DescribeRequest>;
template struct Codec<Description>;
template struct Codec<TableRequest>;
template struct Codec<TablePage>;
template struct Codec<ElementRequest>;
template struct Codec<ValueNode>;
template struct Codec<VersionsRequest>;
template struct Codec<CloseFileRequest>;
template struct Codec<FileClosed>;
template struct Codec<FileVersions>;
template struct Codec<ExportRequest>;
template struct Codec<Exported>;

std::string commandLine(const ExportRequest& request, const Settings& settings) {
    return CommandLine("export", settings)
        .source(request.source)
        .integers("--permute", request.permute)
        .option("-o", request.file)
        .flag("--force", request.replace)
        .text();
}

} // namespace h5prism::protocol
