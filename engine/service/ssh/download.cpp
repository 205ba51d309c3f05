#include "engine/service/ssh/download.hpp"

#include "engine/datasets/views/export_drawing.hpp"
#include "engine/protocol/requests.hpp"
#include "engine/protocol/scratch.hpp"

#include <strings.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace h5prism::service {
namespace {

using namespace protocol;
namespace fs = std::filesystem;

/// This many fill ssh's flow-control window, and still let the replies to views through.
constexpr unsigned kPiecesAtOnce = 4;

std::vector<std::string> filesWritten(const Envelope& job, const std::string& output) {
    if (job.name != ExportDrawingRequest::kName) return {output};
    return datasets::filesOfDrawing(decode<ExportDrawingRequest>(job.body).drawing, output);
}

bool keepsOtherObjects(const Envelope& job, const std::string& output, IfExists ifExists) {
    const std::string extension = fs::path(output).extension();
    const bool isPlain =
        strcasecmp(extension.c_str(), ".csv") == 0 || strcasecmp(extension.c_str(), ".npy") == 0;
    return ifExists == IfExists::AddTo || (job.name == ExportDrawingRequest::kName && !isPlain);
}

/// A comparison writes no difference if the arrays have different shapes.
bool wroteNothing(const std::string& request, const std::string& reply) {
    return request == CompareRequest::kName && decode<CompareReply>(reply).computed.results.empty();
}

} // namespace

Download::Download(Host& host, const Envelope& job, const std::string& output, IfExists ifExists,
                   Host::Receiver receiver)
    : host_(host), receiver_(std::move(receiver)) {
    std::string standIn = newScratchFileOn(host.name(), "download");
    standIn = standIn.substr(0, standIn.rfind('.')) + fs::path(output).extension().string();
    standIns_.emplace(output, standIn);
    if (findRequestKind(job.name)->purpose != Purpose::Job) return;

    const std::vector<std::string> names = filesWritten(job, output);
    const std::vector<std::string> standIns = filesWritten(job, standIn);
    for (std::size_t index = 0; index < names.size(); ++index) {
        const std::string& name = names[index];
        standIns_.emplace(name, standIns.at(index));
        if (!files_.emplace_back(name).local.oldSize()) continue;
        // To add to an existing file, this side would have to open the host's untrusted file and follow its
        // links.
        if (keepsOtherObjects(job, output, ifExists)) {
            throw Error(Status::NotSupported, "'" + name + "' exists, and a result from " + host.name() +
                                                  " can go only into a new HDF5 file on this machine");
        }
        if (ifExists == IfExists::Refuse)
            throw Error(Status::AlreadyExists, name + " exists", Remedy::Replace);
        for (const ShownDraft& draft : job.drafts) {
            if (!isOnHost(draft.layer) && draft.base == FileVersion::of(name))
                throw Error(Status::FileInUse, "Cannot write '" + name + "': it has pending edits");
        }
    }
}

void Download::start(Envelope job) {
    const auto onReply = [this, request = job.name](const std::string& reply) {
        reply_ = reply;
        if (wroteNothing(request, reply)) files_.clear();
        fetch();
    };
    asked_.push_back(host_.ask(std::move(job), whenAnswered(onReply), standIns_));
}

void Download::cancel() {
    if (receiver_) finish({FrameKind::Failure, 0, encode(Failure{Status::Cancelled, "Cancelled"})});
}

Host::Receiver Download::whenAnswered(std::function<void(const std::string&)> use) {
    return [self = shared_from_this(), use = std::move(use)](Frame frame) {
        if (!self->receiver_) return;
        if (frame.kind == FrameKind::Failure) return self->finish(std::move(frame));
        if (frame.kind != FrameKind::Reply) {
            if (self->reply_.empty()) self->receiver_(std::move(frame));
            return;
        }
        try {
            use(frame.payload);
        } catch (...) {
            self->finish({FrameKind::Failure, 0, encode(Failure::of(currentError()))});
        }
    };
}

void Download::fetch() {
    for (File& file : files_) {
        while (piecesAwaited_ < kPiecesAtOnce &&
               (file.askedBytes == 0 || (file.version && file.askedBytes < file.version->size)))
            askForPiece(file);
    }
    if (piecesAwaited_ != 0) return;
    for (File& file : files_) file.local.commit();
    finish({FrameKind::Reply, 0, std::move(reply_)});
}

void Download::askForPiece(File& file) {
    const FilePieceRequest request{standIns_.at(file.local.path()), file.askedBytes};
    const auto onReply = [this, &file, offset = request.offset](const std::string& reply) {
        takePiece(file, offset, reply);
        fetch();
    };
    asked_.push_back(host_.ask(wrap(request, {}), whenAnswered(onReply)));
    file.askedBytes += FilePieceRequest::kBytes;
    ++piecesAwaited_;
}

void Download::takePiece(File& file, std::uint64_t offset, const std::string& reply) {
    const auto piece = decode<FilePiece>(reply);
    if (!file.version) {
        file.local.requireSpace(piece.version.size);
        file.version = piece.version;
        progress_.total += piece.version.size;
    }
    // After a lost connection, another node of a cluster may answer, which numbers its devices differently.
    if (piece.version.size != file.version->size || piece.version.modified != file.version->modified ||
        piece.bytes.size() != std::min(FilePieceRequest::kBytes, piece.version.size - offset)) {
        throw Error(Status::FileChanged, "The result on " + host_.name() + " changed while it was fetched");
    }
    file.local.writeAt(offset, std::as_bytes(std::span(piece.bytes)));
    --piecesAwaited_;
    progress_.done += piece.bytes.size();
    receiver_({FrameKind::Progress, 0, protocol::encode(progress_)});
}

void Download::finish(Frame answer) {
    for (const std::uint64_t number : asked_) host_.cancel(number);
    for (const auto& [local, standIn] : standIns_)
        host_.ask(wrap(RemoveScratchRequest{standIn}, {}), [](const Frame& /*frame*/) {});
    files_.clear();
    std::exchange(receiver_, nullptr)(std::move(answer));
}

} // namespace h5prism::service
