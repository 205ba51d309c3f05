#pragma once

// The one list of requests. The engine routes each of them to its handler, and does not link if one has none.
// A request that is not listed cannot be sent.
//
// A request is a plain struct with a unique `kName`, a `kPurpose` and a `Reply` type.

#include "engine/protocol/browse.hpp"
#include "engine/protocol/contract.hpp"
#include "engine/protocol/convert.hpp"
#include "engine/protocol/demo.hpp"
#include "engine/protocol/devices.hpp"
#include "engine/protocol/edit.hpp"
#include "engine/protocol/expression.hpp"
#include "engine/protocol/files.hpp"
#include "engine/protocol/measure.hpp"
#include "engine/protocol/messages.hpp"
#include "engine/protocol/scales.hpp"
#include "engine/protocol/shapes.hpp"
#include "engine/protocol/sum.hpp"
#include "engine/protocol/tables.hpp"
#include "engine/protocol/views.hpp"
#include "engine/protocol/volume.hpp"

namespace h5prism::protocol {

template <class... Request>
struct RequestList {
    template <class Wanted>
    static constexpr bool kHas = (std::is_same_v<Wanted, Request> || ...);

    /// Calls `visit(TypeTag<Request>{})` for each request.
    template <class Visitor>
    static void forEach(const Visitor& visit) {
        (visit(TypeTag<Request>{}), ...);
    }
};

using Requests = RequestList<
    // Browsing
    ListRequest, WalkRequest, SearchRequest, DescribeRequest, TableRequest, ElementRequest, VersionsRequest,
    CloseFileRequest, SpaceRequest,
    // Expressions
    ExpressionRequest, FunctionsRequest,
    // Tables
    FindRequest, FindRowRequest,
    // Views
    PicturesRequest, ScatterRequest, GraduationRequest, VerifyRequest,
    // Volumes and image tools
    VolumeSurveyRequest, VolumeFrameRequest, ShapeRequest, ExportShapeRequest,
    // Operations
    SumRequest, SumPlanRequest, ConvertRequest, LossPreviewRequest, ContractRequest, ContractPlanRequest,
    StatsRequest, CompareRequest, PlacementRequest,
    // Writing files
    SaveRequest, ExportRequest, ExportDrawingRequest, DemoRequest,
    // Editing
    EditRequest, DraftRequest, SaveCostRequest, SaveDraftRequest,
    // Files as bytes
    FolderRequest, FilePieceRequest, RemoveScratchRequest,
    // The machine
    DevicesRequest, ActivityRequest, StartGpuRequest, BandwidthRequest>;

template <class Request>
[[nodiscard]] Envelope wrap(const Request& request, const Settings& settings) {
    static_assert(Requests::kHas<Request>, "Add the request to the list in engine/protocol/requests.hpp");
    return {std::string(Request::kName), settings, encode(request)};
}

} // namespace h5prism::protocol
