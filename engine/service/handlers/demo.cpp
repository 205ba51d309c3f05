#include "engine/protocol/demo.hpp"

#include "engine/core/error.hpp"
#include "engine/core/file_version.hpp"
#include "engine/service/demo/demo.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

template <>
protocol::DemoReply answer(const protocol::DemoRequest& request, Call& call) {
    if (!request.replace && FileVersion::of(request.file).size != 0) {
        throw Error(Status::AlreadyExists, request.file + " exists", Remedy::AddToFile);
    }
    // Each dataset is named, so that what the user has added to the demo's groups stays.
    const hdf5::WritePlan plan{.names = {"volume", "z", "y", "x", "slot/DataRx", "slot/reference_DataRx",
                                         "slot/reference_bits", "slot/gnb_pars", "slot/tb_pars",
                                         "tensors/signals", "tensors/steering", "tensors/cosines"}};
    hdf5::Writer writer({request.file, "/", request.replace}, plan, call.job());
    demo::writeVolume(writer, call.job());
    demo::writeSlot(writer);
    demo::writeTensors(writer);
    writer.commit();
    return {{request.file, "/volume"}};
}

} // namespace h5prism::service
