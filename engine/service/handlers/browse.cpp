#include "engine/protocol/browse.hpp"

#include "engine/datasets/browse/browse.hpp"
#include "engine/hdf5/file/kept_files.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

using namespace protocol;

template <>
Listing answer(const ListRequest& request, Call& call) {
    return datasets::list(request.source, request.options, call.job());
}

template <>
Listing answer(const WalkRequest& request, Call& call) {
    return datasets::walk(request.source, request.recursive, call.job());
}

template <>
Listing answer(const SearchRequest& request, Call& call) {
    const auto sendPartial = [&call](const Listing& found) { call.sendPartial(found); };
    return datasets::search(request.file, {request.pattern, request.limit, sendPartial}, call.job());
}

template <>
Description answer(const DescribeRequest& request, Call& call) {
    return datasets::describe(request.source, call.job());
}

template <>
TablePage answer(const TableRequest& request, Call& call) {
    return datasets::readTable(request.source, request.window, call.job());
}

template <>
ValueNode answer(const ElementRequest& request, Call& call) {
    return datasets::readElement(request.source, request.at, call.job(), request.wholeLists);
}

template <>
FileVersions answer(const VersionsRequest& request, Call& /*call*/) {
    FileVersions reply;
    for (const std::string& file : request.files) reply.versions.push_back(hdf5::currentVersion(file));
    return reply;
}

template <>
FileClosed answer(const CloseFileRequest& request, Call& /*call*/) {
    hdf5::closeFile(request.file);
    return {};
}

template <>
Exported answer(const ExportRequest& request, Call& call) {
    datasets::ExportReport report =
        datasets::exportValues(request.source, request.file, request.options, call.job());
    return {request.file, std::move(report.extents), report.bytes, std::move(report.notes)};
}

} // namespace h5prism::service
