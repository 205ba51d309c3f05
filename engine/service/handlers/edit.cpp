#include "engine/protocol/edit.hpp"

#include "engine/hdf5/edit/editing.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

template <>
protocol::Edited answer(const protocol::EditRequest& request, Call& call) {
    if (request.edits.empty()) throw Error(Status::InvalidArgument, "No edit was given for " + request.file);
    return {request.output.empty() ? request.file : request.output,
            hdf5::editFile(request.file, request.edits, {request.output, request.replace}, call.job())};
}

template <>
protocol::DraftReply answer(const protocol::DraftRequest& request, Call& call) {
    hdf5::Drafted drafted =
        hdf5::draftEdit(request.file, request.previous, request.edit, request.layer, call.job());
    return {std::move(drafted.draft), drafted.version, std::move(drafted.change)};
}

template <>
SaveCost answer(const protocol::SaveCostRequest& request, Call& /*call*/) {
    return hdf5::costOfSaving(request.file, request.layer);
}

template <>
protocol::Edited answer(const protocol::SaveDraftRequest& request, Call& call) {
    hdf5::saveDraft(request.file, request.layer, {request.output, true}, call.job());
    return {request.output.empty() ? request.file : request.output};
}

} // namespace h5prism::service
