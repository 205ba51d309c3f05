#include "engine/hdf5/storage/storage.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/layout.hpp"

#include <algorithm>

namespace h5prism::hdf5 {

Storage::Storage(const Located& located)
    : dataset_(located.dataset),
      name_(located.dataset.name()),
      file_(located.dataset.file->asSource()),
      extents_(located.padding ? located.padding->stored : located.space.extents) {
    const Object& dataset = located.dataset;
    if (dataset.file->belongsToCaller() || located.space.isNull) return;
    const Gate gate = dataset.enter();
    const H5D_layout_t layout = check(H5Pget_layout(dataset.creation()));
    if (layout == H5D_VIRTUAL) kind_ = Kind::Virtual;
    if (layout == H5D_CHUNKED) readChunking(located);
    if (layout == H5D_CONTIGUOUS && check(H5Pget_external_count(dataset.creation())) == 0) {
        // H5Dget_offset gives a plausible number for unwritten data behind a user block.
        H5D_space_status_t status{};
        check(H5Dget_space_status(dataset.id(), &status));
        if (status != H5D_SPACE_STATUS_NOT_ALLOCATED) offset_ = H5Dget_offset(dataset.id());
        const std::uint64_t bytes = checkedProduct(elementCount(extents_), located.type->size);
        if (!offset_ || (*offset_ != HADDR_UNDEF && H5Dget_storage_size(dataset.id()) == bytes))
            kind_ = Kind::Contiguous;
    }
    if (located.type->isIndirect()) kind_ = Kind::Opaque;
    if (kind_ != Kind::Opaque) readFill(located);
}

Storage::Storage(const Storage& open, std::shared_ptr<const ChunkIndex> index)
    : name_(open.name_),
      file_(open.file_),
      extents_(open.extents_),
      kind_(open.kind_),
      offset_(open.offset_),
      chunk_(open.chunk_),
      chunkBytes_(open.chunkBytes_),
      pipeline_(open.pipeline_),
      filtersEdges_(open.filtersEdges_),
      fill_(open.fill_),
      indexed_(true),
      index_(std::move(index)) {}

std::shared_ptr<const Storage> Storage::detached(const Located& located) {
    const auto storage = std::make_shared<Storage>(located);
    const bool isListed =
        storage->kind_ == Kind::Chunked && storage->index() != nullptr && storage->index()->hasOffsets();
    if (storage->kind_ != Kind::Contiguous && !isListed) return nullptr;
    storage->dataset_.reset();
    return storage;
}

void Storage::readChunking(const Located& located) {
    const hid_t creation = located.dataset.creation();
    chunk_ = chunkExtents(located.dataset);
    if (chunk_.size() != extents_.size() || elementCount(chunk_) == 0) {
        throw Error(Status::Damaged,
                    name_ + " has chunks of " + formatExtents(chunk_) + ", which do not fit its shape");
    }
    chunkBytes_ = checkedProduct(elementCount(chunk_), located.type->size);
    unsigned options = 0;
    check(H5Pget_chunk_opts(creation, &options));
    filtersEdges_ = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) == 0;

    kind_ = Kind::Chunked;
    for (FilterInfo& filter : listFilters(located.dataset)) {
        pipeline_.push_back({filter.id, std::move(filter.parameters), std::move(filter.name)});
        // A filter that libhdf5 lacks too is left to our own decoder, which names it in the error and can
        // read the chunks that skipped it.
        if (!hasOwnDecoder(pipeline_.back()) && filter.available) kind_ = Kind::Opaque;
    }
}

void Storage::readFill(const Located& located) {
    const hid_t creation = located.dataset.creation();
    fill_.resize(located.type->size);
    H5D_fill_time_t time{};
    H5D_fill_value_t value{};
    check(H5Pget_fill_time(creation, &time));
    check(H5Pfill_value_defined(creation, &value));
    // libhdf5 fills the gaps of a virtual dataset whatever its fill time.
    if ((time == H5D_FILL_TIME_NEVER && kind_ != Kind::Virtual) || value != H5D_FILL_VALUE_USER_DEFINED)
        return;
    check(H5Pget_fill_value(creation, own(H5Dget_type(located.dataset.id())).get(), fill_.data()),
          Status::Damaged, "read the fill value of");
}

const ChunkIndex* Storage::index() const {
    if (indexed_) return index_.get();
    const std::scoped_lock lock(indexMutex_);
    if (!indexed_ && !chunk_.empty()) index_ = ChunkIndex::of(*dataset_, extents_, chunk_);
    indexed_ = true;
    return index_.get();
}

bool Storage::isUnwritten(const Box& cells) const {
    if (kind_ == Kind::Contiguous) return !offset_;
    return index() != nullptr && !index()->hasAnyIn(cells);
}

bool Storage::isStoredUnfiltered(const Coordinates& cell) const {
    // A file may store its edge chunks unfiltered, and their filter mask is 0 all the same.
    for (std::size_t axis = 0; axis < cell.size() && !filtersEdges_; ++axis) {
        if ((cell[axis] + 1) * chunk_[axis] > extents_[axis]) return true;
    }
    return pipeline_.empty();
}

std::optional<std::uint64_t> Storage::claimSpan(std::uint64_t first) const {
    constexpr std::uint64_t kNear = 8;
    const std::scoped_lock lock(spansMutex_);
    for (std::uint64_t span = first; span < first + kNear; ++span) {
        if (fetchedSpans_.insert(span).second) return span;
    }
    return std::nullopt;
}

void Storage::requireUnchanged() const {
    if (dataset_) dataset_->file->requireUnchanged();
    else file_.requireUnchanged();
}

} // namespace h5prism::hdf5
