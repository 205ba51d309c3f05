#include "engine/service/ssh/reply_checks.hpp"

#include <algorithm>

namespace h5prism::service {
namespace {

template <class List>
void requireEmptyOr(std::uint64_t size, const List& list) {
    requireSound(list.empty() || list.size() == size);
}

void requireRank(std::size_t rank, const std::vector<Hole>& holes) {
    for (const Hole& hole : holes) requireSound(hole.box.extents.size() == rank);
}

bool isStillToCome(const Picture& picture) { return picture.step.empty() && picture.values.empty(); }

} // namespace

void requireSound(bool isSound) {
    if (!isSound) throw Error(Status::InvalidArgument, "Its sizes or values contradict each other");
}

void checkRecord(const Box& box) { requireSound(box.origin.size() == box.extents.size()); }

void checkRecord(const Picture& picture) {
    requireSound(picture.step.size() == picture.box.extents.size() &&
                 std::ranges::count(picture.step, 0U) == 0);
    if (isStillToCome(picture)) return;
    const std::uint64_t cells = elementCount(picture.cells());
    requireSound(picture.values.size() == checkedProduct(cells, byteSize(picture.dtype)));
    requireSound(picture.isExact() || (picture.dtype == DType::Float64 && picture.marks.size() == cells));
    requireEmptyOr(cells, picture.lows);
    requireEmptyOr(cells, picture.marks);
    requireRank(picture.step.size(), picture.holes);
}

void checkRecord(const Scatter& scatter) {
    requireSound(scatter.xs.size() == scatter.ys.size() && scatter.xs.size() == scatter.indices.size());
    requireEmptyOr(checkedProduct(scatter.x.pixels, scatter.y.pixels), scatter.counts);
}

void checkRecord(const Graduation& graduation) {
    requireSound(graduation.extent != 0 && graduation.spacing != 0);
    requireSound(graduation.values.size() == divideUp(graduation.extent - 1, graduation.spacing) + 1);
    requireSound(graduation.starts.size() == graduation.ends.size());
    requireSound(!graduation.isHistogram || !graduation.starts.empty());
    requireEmptyOr(graduation.extent, graduation.starts);
    requireEmptyOr(graduation.extent, graduation.errors);
}

void checkRecord(const TablePage& page) {
    requireSound(page.cells.size() == checkedProduct(page.rows, page.columnNames.size()));
    requireEmptyOr(page.columnNames.size(), page.columnFields);
    requireEmptyOr(page.rows, page.rowIndices);
}

void checkRecord(const TypeNode& type) {
    if (type.isList()) requireSound(type.children.size() == 1);
    if (type.kind == TypeClass::Complex) requireSound(type.children.size() == 2);
}

void checkRecord(const ObjectInfo& info) {
    if (info.kind == ObjectKind::Dataset || info.kind == ObjectKind::Field)
        requireSound(info.type.has_value());
    requireEmptyOr(info.fullExtents.size(), info.selection);
    requireEmptyOr(info.extents.size(), info.meaning.axes);
    requireSound(!info.meaning.colourAxis || *info.meaning.colourAxis < info.extents.size());
}

void checkRecord(const Statistics& statistics) {
    requireSound(statistics.count == 0 || (statistics.min && statistics.max));
}

void checkRecord(const Differences& differences) {
    requireSound(differences.firstMismatch.has_value() == differences.lastMismatch.has_value());
}

void checkRecord(const protocol::ResultArray& result) {
    requireSound(result.extents.size() <= kMaxRank);
    if (result.values.empty()) return;
    Extents kept = result.extents;
    for (std::uint64_t& extent : kept) {
        if (result.edgeItems != 0) extent = std::min(extent, checkedProduct(2, result.edgeItems));
    }
    requireSound(result.values.size() == checkedProduct(elementCount(kept), byteSize(result.dtype)));
}

void checkAnswer(const protocol::PicturesRequest& request, const Pictures& reply) {
    requireSound(reply.pictures.size() == request.queries.size());
    for (std::size_t index = 0; index < reply.pictures.size(); ++index) {
        const Picture& picture = reply.pictures[index];
        requireSound(isStillToCome(picture) || picture.step.size() == request.queries[index].pixels.size());
    }
}

void checkAnswer(const protocol::VolumeSurveyRequest& /*request*/, const VolumeSurvey& reply) {
    requireSound(reply.step.size() == 3);
}

void checkAnswer(const protocol::VolumeFrameRequest& request, const VolumeFrame& reply) {
    const std::uint64_t pixels = checkedProduct(request.query.camera.width, request.query.camera.height);
    const bool isShaded = request.query.rendering == Rendering::Shaded;
    requireSound((isShaded ? reply.colours.size() : reply.values.size()) == pixels);
    requireEmptyOr(pixels, reply.values);
    requireEmptyOr(pixels, reply.colours);
    requireEmptyOr(pixels, reply.depths);
}

void checkAnswer(const protocol::VersionsRequest& request, const protocol::FileVersions& reply) {
    requireSound(reply.versions.size() == request.files.size());
}

void checkAnswer(const protocol::ContractRequest& /*request*/, const protocol::ContractReply& reply) {
    requireSound(reply.computed.results.size() == 1);
}

void checkAnswer(const protocol::ContractPlanRequest& request, const protocol::ContractReply& reply) {
    checkAnswer(request.contract, reply);
}

void checkAnswer(const protocol::ConvertRequest& /*request*/, const protocol::ConvertReply& reply) {
    requireSound(reply.tree || (reply.computed.results.size() == 1 && reply.computed.results[0].writtenTo));
}

void checkAnswer(const protocol::DevicesRequest& /*request*/, const protocol::DeviceList& reply) {
    requireSound(!reply.devices.empty());
}

void checkAnswer(const protocol::FolderRequest& /*request*/, const protocol::FolderListing& reply) {
    requireSound(!reply.folder.empty());
    for (const protocol::FolderEntry& entry : reply.entries)
        requireSound(!entry.name.empty() && entry.name.find('/') == std::string::npos);
}

} // namespace h5prism::service
