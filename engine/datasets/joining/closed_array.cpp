#include "engine/datasets/joining/closed_array.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/url.hpp"
#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/hdf5/remote/open_remote.hpp"
#include "engine/stream/pixel_mask.hpp"
#include "engine/stream/remote_bytes.hpp"
#include "engine/stream/segments.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/unpacking.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

using stream::Array;
using stream::StoredArray;
using stream::Visits;

struct ClosedDataset {
    /// It knows where the bytes are, and has no handle and no mask.
    std::shared_ptr<const StoredArray> layout;
    /// Its bytes can be read without libhdf5. Otherwise each reader opens the dataset again.
    bool isDirect = false;
    std::vector<Array> masks;
    std::vector<hdf5::SourceFile> files;
    /// Of the whole dataset.
    Labels labels;
};

bool isDirect(const StoredArray& dataset) {
    using Kind = hdf5::Storage::Kind;
    if (!dataset.sources.isComplete || dataset.chunkBytes() > hdf5::kMaxChunkBytes) return false;
    if (dataset.map) return !dataset.map->needsLibrary();
    if (dataset.kind() != Kind::Chunked) return dataset.kind() == Kind::Contiguous;
    return dataset.storage.index() != nullptr && dataset.storage.index()->hasOffsets();
}

/// Reads the stored numbers of a dataset that it keeps alive.
class HoldingReader final : public stream::Origin::Reader {
public:
    HoldingReader(Array array, const Job& job, Visits visits)
        : array_(std::move(array)), reader_(array_.origin().reader(array_, job, visits)) {}

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        reader_->read(selection, target, targetStrides);
    }
    std::optional<ConstTensor> inPlace(const Selection& selection) override {
        return reader_->inPlace(selection);
    }

private:
    Array array_;
    std::unique_ptr<Reader> reader_;
};

class ClosedArray final : public ComputedOrigin,
                          public stream::ListsRemoteBytes,
                          public stream::MadeOfDatasets {
public:
    explicit ClosedArray(std::shared_ptr<const ClosedDataset> closedDataset)
        : dataset(std::move(closedDataset)) {
        const StoredArray& layout = *dataset->layout;
        storedType = layout.storedType;
        extents = layout.extents;
        elementAxes = layout.elementAxes;
        key = layout.key;
        files = layout.files;
        costs = layout.costs;
        packing = layout.packing;
        text = layout.name();
        isBoolean = layout.located.leaf.type->isBoolean();
        labelling = [all = dataset](const Job&) { return all->labels; };
        if (!dataset->masks.empty()) mask = std::make_shared<stream::PixelMask>(dataset->masks, extents);
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const Array& array, const Job& job,
                                                 Visits visits) const override {
        return std::make_unique<HoldingReader>(
            Array(dataset->isDirect ? dataset->layout : reopen(), array.selection(), {}), job, visits);
    }
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override {
        return dataset->layout->chunks(selection, valueBytes);
    }
    [[nodiscard]] std::uint64_t wastedBytesPerValue(const Selection& selection) const override {
        return dataset->layout->wastedBytesPerValue(selection);
    }
    [[nodiscard]] bool isUnwritten(const Selection& selection) const override {
        return dataset->isDirect && dataset->layout->isUnwritten(selection);
    }
    void requireReadable(const Selection& selection) const override {
        if (!dataset->layout->sources.isComplete) reopen()->requireReadable(selection);
    }
    void listRemoteBytes(const Selection& selection, stream::RemoteBytes& list) const override {
        if (dataset->isDirect) list.addValues(Array(dataset->layout, selectAll(extents), {}), selection);
    }
    [[nodiscard]] std::vector<stream::Segment> segmentsOf(const Selection& selection) const override {
        if (!dataset->isDirect) return {};
        std::vector<stream::Segment> segments = stream::segmentsOf(Array(dataset->layout, selection, {}));
        for (stream::Segment& segment : segments) segment.owner = this;
        return segments;
    }
    void requireUnchanged() const override {
        std::ranges::for_each(dataset->files, &hdf5::SourceFile::requireUnchanged);
    }

    const std::shared_ptr<const ClosedDataset> dataset;

private:
    [[nodiscard]] std::shared_ptr<const StoredArray> reopen() const {
        const StoredArray& layout = *dataset->layout;
        auto again = std::make_shared<const StoredArray>(hdf5::locate(layout.located.source), true, false);
        requireUnchanged();
        // A file with a SWMR writer may have grown.
        if (again->storedType != storedType ||
            !std::ranges::equal(again->extents, extents, std::greater_equal()))
            throw Error(Status::FileChanged, name() + " changed while it was being read");
        return again;
    }
};

std::shared_ptr<ClosedDataset> detach(const StoredArray& open) {
    const auto dataset = std::make_shared<ClosedDataset>();
    dataset->isDirect = isDirect(open);
    dataset->layout = open.withoutFile();
    dataset->files = open.sources.files;
    dataset->files.push_back(open.located.dataset.file->asSource());
    for (const hdf5::Located& mask : open.packing.masks) {
        dataset->masks.emplace_back(
            std::make_shared<const ClosedArray>(detach(*Array::open(mask, true).stored())));
        dataset->files.push_back(mask.dataset.file->asSource());
    }
    return dataset;
}

} // namespace

Array openClosed(const Source& source) {
    if (!isInHdf5(source)) return Array::open(source);
    // Only opening a remote file asks its server whether it has changed.
    const FileVersion version =
        isUrl(source.file) ? hdf5::openRemote(source.file)->version() : FileVersion::of(source.file);
    // Each request of a view opens its array anew, and a thousand files would take it a second or more.
    Cache& cache = engine().cache();
    const std::string key =
        fmt::format("{} {} {} {}", version.text(), source.raw, source.allowExternal, source.text());
    std::shared_ptr<const ClosedDataset> dataset = cache.find<ClosedDataset>(key);
    if (!dataset || !std::ranges::all_of(dataset->files, &hdf5::SourceFile::isCurrent)) {
        const Array array = Array::open(source);
        const StoredArray& open = *array.stored();
        const std::shared_ptr<ClosedDataset> made = detach(open);
        made->labels = labelsOf(open.locate(selectAll(open.extents)));
        dataset = made;
        const hdf5::ChunkIndex* const chunks = made->layout->storage.index();
        const std::uint64_t bytes =
            4096 + (chunks != nullptr ? chunks->size() * sizeof(hdf5::ChunkIndex::Entry) : 0);
        if (!open.key.empty())
            cache.keep(key, dataset, {.bytes = bytes, .files = open.files, .isMetadata = true});
    }
    return {std::make_shared<const ClosedArray>(dataset), dataset->layout->located.selection, {}};
}

Array withOwnMask(const Array& array) {
    const auto* const origin = dynamic_cast<const ClosedArray*>(&array.origin());
    if (origin == nullptr || !origin->mask) return array;
    return {std::make_shared<const ClosedArray>(origin->dataset), array.selection(),
            array.unpacking().form()};
}

} // namespace h5prism::datasets
