#include "engine/protocol/sum.hpp"

namespace h5prism::protocol {

void declareCommand(Syntax& command, SumRequest& request) {
    command.describe("sum", "Sum, mean, deviation, median and more over any axes",
                     {"sum demo.h5::/volume", "sum 'demo.h5::/volume[10:20]' --axis 1,2 --op max",
                      "sum demo.h5::/volume --each-axis -o sums.h5::/volume"});
    command.argument("SOURCE", "file.h5::/dataset, with any fields and a slice", request.source);
    command.option("--axis", "0,2", "The axes to reduce; negative counts from the end (default: all)",
                   request.axes);
    command
        .flag("--each-axis", "One result for each axis, from one pass: axis0, axis1, ...", request.eachAxis)
        .excludes = "--axis";
    command.choice("--op", kReduceOpNames, "What to compute", request.options.op);
    command.choice("--part", kComplexPartNames, "The real number to take of each value first", request.part);
    command.flag("--skip-nan", "Leave NaN out", request.options.skipNan);
    command.output(request.output);
}

} // namespace h5prism::protocol
