#include "engine/protocol/browse.hpp"

#include "engine/datasets/browse/browse.hpp"
#include "engine/datasets/browse/export.hpp"
#include "engine/datasets/browse/table.hpp"
#include "engine/hdf5/file/kept_files.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {
namespace {

using namespace protocol;

Listing list(const ListRequest& request, Call& call) {
    return datasets::list(request.source,
                          {request.first, request.count, request.detailed, request.withValues}, call.job());
}

Listing walk(const WalkRequest& request, Call& call) {
    return datasets::walk(request.source, request.recursive, call.job());
}

Listing search(const SearchRequest& request, Call& call) {
    const auto sendPartial = [&call](const Listing& found) { call.sendPartial(found); };
    return datasets::search(request.file, {request.pattern, request.limit, sendPartial}, call.job());
}

Description describe(const DescribeRequest& request, Call& call) {
    return datasets::describe(request.source, call.job());
}

TablePage table(const TableRequest& request, Call& call) {
    return datasets::readTable(request.source, request.window, call.job());
}

ValueNode element(const ElementRequest& request, Call& call) {
    return datasets::readElement(request.source, request.at, call.job(), request.wholeLists);
}

FileVersions versions(const VersionsRequest& request, Call& /*call*/) {
    FileVersions reply;
    for (const std::string& file : request.files) reply.versions.push_back(hdf5::currentVersion(file));
    return reply;
}

FileClosed closeFile(const CloseFileRequest& request, Call& /*call*/) {
    hdf5::closeFile(request.file);
    return {};
}

Exported exportValues(const ExportRequest& request, Call& call) {
    datasets::ExportReport report =
        datasets::exportValues(request.source, request.file, {request.replace, request.permute}, call.job());
    return {request.file, std::move(report.extents), report.bytes, std::move(report.notes)};
}

} // namespace

void addBrowseHandlers(Router& router) {
    router.add<ListRequest>(list);
    router.add<WalkRequest>(walk);
    router.add<SearchRequest>(search);
    router.add<DescribeRequest>(describe);
    router.add<TableRequest>(table);
    router.add<ElementRequest>(element);
    router.add<VersionsRequest>(versions);
    router.add<CloseFileRequest>(closeFile);
    router.add<ExportRequest>(exportValues);
}

} // namespace h5prism::service
