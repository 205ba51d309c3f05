#include "engine/protocol/sum.hpp"

namespace h5prism::protocol {

void declareCommand(Syntax& command, SumRequest& request) {
    command.describe("sum",
                     "Compute the sum, mean, standard deviation, median or another reduction over any axes",
                     {"sum demo.h5::/volume", "sum 'demo.h5::/volume[10:20]' --axis 1,2 --op max",
                      "sum demo.h5::/volume --each-axis -o sums.h5::/volume"});
    command.argument("SOURCE", "A dataset, field, slice or expression", request.source);
    command.option("--axis", "0,2",
                   "The axes to reduce; a negative number counts from the end (default: all)", request.axes);
    command
        .flag("--each-axis",
              "Compute one result for each axis, in a single pass. The result axis0 is reduced over axis 0",
              request.eachAxis)
        .excludes = "--axis";
    command.choice("--op", kReduceOpNames, "What to compute", request.options.op);
    command.choice("--part", kComplexPartNames, "Take this part of each value before reducing", request.part);
    command.flag("--skip-nan", "Leave out NaN", request.options.skipNan);
    command.output(request.output);
}

} // namespace h5prism::protocol
