#include "engine/protocol/browse.hpp"

namespace h5prism::protocol {

void declareCommand(Syntax& command, WalkRequest& request) {
    command.describe("ls", "List a group's objects, or a dataset's fields",
                     {"ls run.h5", "ls run.h5::/entry -r", "ls run.h5::/events --json"});
    command.argument("SOURCE", "What to list, as file.h5 or file.h5::/group", request.source);
    command.flag("-r,--recursive", "Also list what is in each group; links are not followed",
                 request.recursive);
}

void declareCommand(Syntax& command, DescribeRequest& request) {
    command.describe(
        "show", "Show an object's type, shape, storage, attributes and first values",
        {"show run.h5::/events", "show 'run.h5::/events/energy[-5:]'", "show sst.nc::/sst --raw --json"});
    command.argument("SOURCE", "The object, as file.h5::/path[slice]", request.source);
}

void declareCommand(Syntax& command, ExportRequest& request) {
    command.describe(
        "export", "Write a dataset, a field or a slice to a CSV or NumPy file",
        {"export run.h5::/events -o events.csv", "export 'cube.h5::/x[10]' --permute 1,0 -o plane.npy"});
    command.argument("SOURCE", "The values, as file.h5::/path[slice]", request.source);
    command.option("--permute", "1,0", "Reorder the axes, as numpy.transpose does", request.options.permute);
    command.outputFile("-o,--output", "OUT.csv|OUT.npy", "The file to write; if it exists, add --force",
                       request.file, request.options.replace);
}

} // namespace h5prism::protocol
