#include "engine/datasets/convert/tree_recoder.hpp"

#include "engine/core/name_list.hpp"
#include "engine/datasets/convert/conversion.hpp"
#include "engine/datasets/measure/stored_rows.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/write/chunk_encoder.hpp"
#include "engine/stream/stored_array.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

using hdf5::DatasetLayout;

/// A smaller dataset would grow if it were given chunks, because their index takes about half of this.
constexpr std::uint64_t kLeastChunkedBytes = 4096;

/// The compression that would give these filters, checksums aside. Empty if none would.
std::optional<Compression> compressionOf(std::vector<FilterInfo> filters) {
    std::erase_if(filters, [](const FilterInfo& filter) { return filter.id == hdf5::kFletcher32Filter; });
    for (const Compression codec :
         {Compression::None, Compression::Gzip, Compression::Zstd, Compression::Lz4}) {
        if (std::ranges::equal(filters, hdf5::pipelineFor(codec), {}, &FilterInfo::id, &hdf5::FilterStep::id))
            return codec;
    }
    return std::nullopt;
}

/// The level that these filters give that codec. 0 if they give none, or one of zstd's negative ones.
unsigned levelIn(const std::vector<FilterInfo>& filters, Compression codec) {
    if (codec != Compression::Gzip && codec != Compression::Zstd) return 0;
    const auto filter = std::ranges::find(filters, hdf5::pipelineFor(codec).back().id, &FilterInfo::id);
    if (filter == filters.end() || filter->parameters.empty()) return 0;
    return static_cast<unsigned>(std::max(static_cast<int>(filter->parameters.front()), 0));
}

/// The source's shape, chunks and filters, for elements of any type.
DatasetLayout layoutOfElements(const hdf5::Located& source) {
    const DatasetLayout like = hdf5::layoutLike(source, DType::UInt8);
    DatasetLayout layout{DType::UInt8, source.space.extents, like.compression,
                         hdf5::chunkExtents(source.dataset), hdf5::unlimitedAxes(source.dataset)};
    layout.checksums = like.checksums;
    return layout;
}

bool canBeDecoded(const hdf5::Object& dataset) {
    return std::ranges::all_of(hdf5::listFilters(dataset), [](const FilterInfo& filter) {
        return filter.available || hdf5::hasOwnDecoder({filter.id, filter.parameters});
    });
}

/// Chunks of about a mebibyte.
Extents usualChunk(Extents extents, std::uint64_t elementBytes) {
    std::ranges::replace(extents, std::uint64_t{0}, std::uint64_t{1});
    return Tiling(extents, Extents(extents.size(), 1)).joinedInCubes((1U << 20) / elementBytes).tileExtents();
}

} // namespace

TreeRecoder::TreeRecoder(const hdf5::Object& top, const ConvertOptions& options, hdf5::FileFormat format,
                         const std::string& file, const Job& job)
    : options_(options),
      format_(format),
      loneDataset_(top.kind == ObjectKind::Dataset ? std::optional(top.address) : std::nullopt),
      retyper_(top, options, format, job),
      tasks_(job, top.file->version().size) {
    DatasetLayout asked{.dtype =
                            options.to.value_or(options.complexStyle ? DType::Complex64 : DType::Float64),
                        .compression = options.chosenCompression().value_or(Compression::None)};
    if (options.complexStyle) asked.complex = hdf5::ComplexSpelling::of(*options.complexStyle);
    hdf5::fitToFormat(format, file, asked).requireCreatable();
}

bool TreeRecoder::repack(const hdf5::Located& source, DatasetLayout& layout) {
    const Extents oldChunk = hdf5::chunkExtents(source.dataset);
    const std::uint64_t elementBytes = planned_ ? byteSize(layout.dtype) : source.type->size;
    const bool isLone = loneDataset_ == source.dataset.address;
    const bool takesChunks =
        !options_.chunks.empty() && (isLone || options_.chunks.size() == layout.extents.size());
    const bool isTiny = oldChunk.empty() && !isLone && !takesChunks &&
                        elementCount(layout.extents) < divideUp(kLeastChunkedBytes, elementBytes);
    const std::vector<FilterInfo> filters = hdf5::listFilters(source.dataset);
    const auto old = compressionOf(filters);
    // netCDF has no filters for values of variable length, and libhdf5 encodes them only by gzip.
    const bool takesNoFilter = source.type->isIndirect() && format_ == hdf5::FileFormat::Netcdf;
    const bool isChosen = options_.chosenCompression() && !isTiny && !takesNoFilter;
    if (isChosen) layout.compression = options_.chosenCompression().value();
    else if (old) layout.compression = *old;
    if (source.type->isIndirect() && layout.compression > Compression::Gzip) {
        if (isChosen) gzipInstead_.push_back(source.dataset.path);
        layout.compression = Compression::Gzip;
    }
    const unsigned oldLevel = levelIn(filters, layout.compression);
    const std::int64_t highest = layout.compression == Compression::Gzip ? 9 : 22;
    layout.level = static_cast<unsigned>(std::min(highest, options_.level.value_or(oldLevel)));

    usedChunks_ |= takesChunks;
    layout.chunk = takesChunks ? options_.chunks : oldChunk;
    if (layout.chunk.empty() && layout.compression != Compression::None)
        layout.chunk = usualChunk(layout.extents, elementBytes);
    const Extents wanted = layout.chunk;
    layout = layout.settled();
    // An empty dataset keeps the chunks that let it grow to its limits.
    if (layout.chunk.empty()) layout.chunk = oldChunk;
    if (elementCount(layout.chunk) > (hdf5::kMaxChunkBytes - 1) / elementBytes) {
        throw Error(Status::LimitExceeded, fmt::format("A chunk of {} would take 4 GiB or more in {}",
                                                       formatExtents(layout.chunk), source.dataset.name()));
    }
    const bool keepsFilters = !isChosen || (old == layout.compression && layout.level == oldLevel);
    return !layout.chunk.empty() && !(keepsFilters && (wanted == oldChunk || layout.chunk == oldChunk));
}

std::optional<hdf5::Recoding> TreeRecoder::plan(const hdf5::Located& source) {
    planned_.reset();
    const bool repacks = options_.chosenCompression() || !options_.chunks.empty();
    if (source.space.isNull || !(repacks || options_.to || options_.complexStyle)) return std::nullopt;
    if (!canBeDecoded(source.dataset)) {
        undecodable_.push_back(source.dataset.path);
        return std::nullopt;
    }
    if (std::optional<Retyping> retyping = retyper_.plan(source)) {
        planned_ = std::move(retyping->plan);
        repack(source, retyping->layout);
        return hdf5::Recoding{std::move(retyping->layout), true, std::move(retyping->attributes)};
    }
    // The bytes of an element are read as one more axis.
    const bool hasRoomForAxis = source.extents.size() < kMaxRank;
    if (!repacks || !hasRoomForAxis) return std::nullopt;
    DatasetLayout layout = layoutOfElements(source);
    if (!repack(source, layout)) return std::nullopt;
    if (source.type->isIndirect()) return hdf5::Recoding{std::move(layout)};

    hdf5::Located whole = source;
    whole.leaf = {source.type.get()};
    whole.extents = source.space.extents;
    whole.selection = selectAll(whole.extents);
    const stream::Array bytes = bytesOfElements(whole);
    bytes.origin().requireReadable(bytes.selection());
    planned_ = ConversionPlan{.array = bytes,
                              .readAs = DType::UInt8,
                              .target = DType::UInt8,
                              .order = allAxes(bytes.extents().size())};
    layout.sparse = hasUnwrittenStorage(bytes);
    layout.fill = hdf5::chosenFillElement(source);
    return hdf5::Recoding{std::move(layout)};
}

void TreeRecoder::fill(std::unique_ptr<hdf5::DatasetWriter> copy, DatasetConversion& row) {
    const std::uint64_t bytes = planned_->array.bytes();
    if (planned_->source) row.type = dtypeName(planned_->target);
    tasks_.add(
        {bytes, row.sourceStoredBytes,
         [plan = std::move(*planned_), writer = std::shared_ptr(std::move(copy)), &row](const Job& job) {
             const Converted converted = convertValues(plan, *writer, job);
             row.loss = converted.loss;
             row.relativeError = converted.relativeError;
             row.storedBytes = converted.storedBytes;
         }});
}

std::vector<std::string> TreeRecoder::notes() const {
    std::vector<std::string> notes = retyper_.notes();
    if (!options_.chunks.empty() && !usedChunks_) {
        notes.push_back(fmt::format("No dataset has the rank {}, so none got chunks of {}.",
                                    options_.chunks.size(), formatExtents(options_.chunks)));
    }
    if (!undecodable_.empty())
        notes.push_back(
            "These datasets are copied as they are stored, because this build lacks their filter: " +
            shortList(undecodable_) + '.');
    if (!gzipInstead_.empty())
        notes.push_back("Values of variable length and references are compressed only by gzip: " +
                        shortList(gzipInstead_) + '.');
    return notes;
}

} // namespace h5prism::datasets
