#include "engine/protocol/demo.hpp"

#include "engine/protocol/codec_definition.hpp"
#include "engine/protocol/command_line.hpp"

namespace h5prism::protocol {

template struct Codec<DemoRequest>;
template struct Codec<DemoReply>;

std::string commandLine(const DemoRequest& request, const Settings& settings) {
    return CommandLine("demo", settings).argument(request.file).flag("--force", request.replace).text();
}

} // namespace h5prism::protocol
