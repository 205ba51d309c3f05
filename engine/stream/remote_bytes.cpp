#include "engine/stream/remote_bytes.hpp"

#include "engine/stream/chunk_walk.hpp"

#include <algorithm>

namespace h5prism::stream {

using hdf5::RemoteFile;

class RemoteBytes::Walk final : private ChunkWalk {
public:
    Walk(const Array& array, RemoteBytes& list) : ChunkWalk(array, list.job_), list_(list) {}

    void add(const Selection& selection) { walk(selection, nullptr, Strides(selection.size())); }

private:
    void takeChunk(const Part& part, const hdf5::ChunkIndex::Entry* entry) override {
        if (entry == nullptr || !storage().index()->hasOffsets() ||
            entry->bytes > hdf5::maxEncodedBytes(blockBytes()))
            return;
        if (storage().isFiltered() || blockBytes() <= RemoteFile::kGapBytes)
            list_.addBytes(storage().file(), entry->offset, entry->bytes);
        else list_.addPiece(storage().file(), entry->offset, part.piece, type().size);
    }
    void takeContiguous(const Selection& /*selection*/, const Piece& piece) override {
        list_.addPiece(storage().file(), *storage().offset(), piece, type().size);
    }
    void takeFill(const std::byte* /*element*/, const Piece& /*piece*/, bool /*isBackground*/) override {}
    void takeThroughLibrary(const Selection& /*selection*/, std::byte* /*target*/,
                            const Strides& /*targetStrides*/) override {}

    RemoteBytes& list_;
};

RemoteBytes::RemoteBytes(const Job& job, std::uint64_t mostBytes) : job_(job), mostBytes_(mostBytes) {}

RemoteBytes::~RemoteBytes() = default;

bool RemoteBytes::isRemote(const Array& array) {
    return std::ranges::count(array.origin().files, RemoteFile::kDevice, &FileVersion::device) != 0;
}

std::vector<RemoteBytes::FileSpan> RemoteBytes::joined(std::vector<FileSpan> spans) {
    std::ranges::sort(spans);
    std::vector<FileSpan> all;
    for (const FileSpan& next : spans) {
        if (all.empty() || all.back().file != next.file ||
            next.offset > all.back().end + RemoteFile::kGapBytes)
            all.push_back(next);
        else all.back().end = std::max(all.back().end, next.end);
    }
    return all;
}

void RemoteBytes::addValues(const Array& array, const Selection& selection) {
    const Selection own = compose(array.selection(), selection);
    if (isFull() || std::ranges::count(own, 0U, &Range::count) != 0 || !isRemote(array)) return;
    if (const auto* const other = dynamic_cast<const ListsRemoteBytes*>(&array.origin()))
        return other->listRemoteBytes(own, *this);
    if (array.stored() == nullptr) return;
    std::unique_ptr<Walk>& walk = walks_[&array.origin()];
    if (!walk) walk = std::make_unique<Walk>(array, *this);
    walk->add(own);
}

void RemoteBytes::addPiece(const hdf5::SourceFile& file, std::uint64_t offset, const Piece& piece,
                           std::uint64_t itemBytes) {
    if (RemoteFile::of(file.members.get()) == nullptr) return;
    // The last axes make one span, as long as their gaps are small.
    Extents outer = piece.extents;
    std::uint64_t span = itemBytes;
    bool isClose = true;
    offset += piece.offset;
    for (std::size_t axis = outer.size(); axis-- > 0;) {
        const std::uint64_t stride = std::abs(piece.strides[axis]);
        if (piece.strides[axis] < 0) offset -= (outer[axis] - 1) * stride;
        isClose = isClose && (outer[axis] == 1 || stride <= span + RemoteFile::kGapBytes);
        if (isClose) span += (std::exchange(outer[axis], 1) - 1) * stride;
    }
    Coordinates at(outer.size());
    do {
        std::uint64_t start = offset;
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            start += at[axis] * std::abs(piece.strides[axis]);
        addBytes(file, start, std::min(span, mostBytes_));
    } while (!isFull() && advance(at, outer));
}

void RemoteBytes::addBytes(const hdf5::SourceFile& file, std::uint64_t offset, std::uint64_t size) {
    const RemoteFile* const remote = RemoteFile::of(file.members.get());
    if (remote == nullptr || isFull() || offset >= remote->end() || size > mostBytes_) return;
    const bool continues = !spans_.empty() && spans_.back().file == remote &&
                           offset - spans_.back().end <= RemoteFile::kGapBytes;
    const std::uint64_t from = continues ? spans_.back().end : offset;
    if (!continues) spans_.push_back({remote, offset});
    spans_.back().end = offset + size;
    bytes_ += offset + size - from;
}

bool RemoteBytes::isFull() const {
    constexpr std::size_t kMostStretches = 1U << 14;
    return bytes_ >= mostBytes_ || spans_.size() >= kMostStretches;
}

std::vector<RemoteBytes::FileSpan> RemoteBytes::take() {
    bytes_ = 0;
    return joined(std::exchange(spans_, {}));
}

} // namespace h5prism::stream
