#include "engine/protocol/demo.hpp"

namespace h5prism::protocol {

void declareCommand(Syntax& command, DemoRequest& request) {
    command.describe("demo", "Write a file of sample data to try h5prism on", {"demo demo.h5"});
    command.outputFile("FILE", "", "The new HDF5 file", request.file, request.replace);
}

} // namespace h5prism::protocol
