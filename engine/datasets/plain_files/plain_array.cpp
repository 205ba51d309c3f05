#include "engine/core/error.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/core/url.hpp"
#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/plain_files/plain_files.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/hdf5/file/kept_files.hpp"
#include "engine/hdf5/remote/open_remote.hpp"
#include "engine/stream/remote_bytes.hpp"
#include "engine/stream/strided_read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace h5prism::datasets {
namespace {

/// The axes from the slowest in the file to the fastest. Applied twice, it changes nothing.
template <class T>
std::vector<T> inFileOrder(std::vector<T> values, const PlainLayout& layout) {
    if (layout.isColumnMajor) std::ranges::reverse(values);
    return values;
}

class PlainArray final : public ComputedOrigin, public stream::ListsRemoteBytes {
public:
    PlainArray(hdf5::SourceFile place, PlainLayout content)
        : file(std::move(place)), layout(std::move(content)) {
        storedType = layout.type.dtype;
        extents = layout.extents;
        isBoolean = layout.type.isBoolean;
        files = {file.version};
        packing.notes = layout.notes;
        key = fmt::format("plain {} {} {} {} {} {}", file.version.text(), dtypeName(storedType),
                          layout.type.order == ByteOrder::Big, formatExtents(extents), layout.offset,
                          layout.isColumnMajor);
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& array, const Job& job,
                                                 stream::Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override {
        const Extents selected = selectedExtents(selection);
        const Tiling runs =
            tileInRows(inFileOrder(selected, layout), stream::kSmallestTileBytes / valueBytes);
        return {selected, inFileOrder(runs.cell(), layout)};
    }
    void requireUnchanged() const override { file.requireUnchanged(); }
    void listRemoteBytes(const Selection& selection, stream::RemoteBytes& list) const override {
        list.addPiece(file, 0, pieceOf(selection), byteSize(storedType));
    }

    /// Where a selection lies in the file. It has no target yet.
    [[nodiscard]] stream::Piece pieceOf(const Selection& selection) const {
        stream::Piece piece{static_cast<std::int64_t>(layout.offset),
                            {},
                            rowMajorStrides(inFileOrder(layout.extents, layout))};
        for (const Range& range : inFileOrder(selection, layout)) {
            std::int64_t& stride = piece.strides[piece.extents.size()];
            stride *= static_cast<std::int64_t>(byteSize(storedType));
            piece.offset += static_cast<std::int64_t>(range.start) * stride;
            if (range.count > 1) stride *= range.step;
            piece.extents.push_back(range.count);
        }
        return piece;
    }

    const hdf5::SourceFile file;
    const PlainLayout layout;
};

class PlainReader final : public stream::Origin::Reader {
public:
    explicit PlainReader(const PlainArray& origin)
        : origin_(origin),
          bytes_(origin.file.open()),
          // Big-endian complex values are read as two parts each, whose bytes are swapped apart.
          readsParts_(origin.layout.type.order == ByteOrder::Big && isComplex(origin.storedType)) {
        type_.dtype = readsParts_ ? partType(origin.storedType) : origin.storedType;
        type_.size = byteSize(*type_.dtype);
        type_.exact = true;
        type_.number.order = origin.layout.type.order;
    }

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        if (!origin_.isBoolean) return readStored(selection, target, targetStrides);
        // Any byte but 0 is true. Pillow's two-level images have 255.
        const auto dense = TensorDescriptor::rowMajor(DType::UInt8, selectedExtents(undropped(selection)));
        std::byte* const first = truths_.reserve(dense.size());
        readStored(selection, first, dense.strides());
        std::transform(first, first + dense.size(), first,
                       [](std::byte stored) { return std::min(stored, std::byte{1}); });
        copyOnHost(targetTensor(DType::UInt8, selection, target, targetStrides), {dense, first});
    }
    std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

private:
    void readStored(const Selection& selection, std::byte* target, const Strides& targetStrides) {
        stream::Piece piece = origin_.pieceOf(selection);
        piece.target = target;
        piece.targetStrides = inFileOrder(targetStrides, origin_.layout);
        if (readsParts_) {
            piece.extents.push_back(2);
            piece.strides.push_back(static_cast<std::int64_t>(type_.size));
            piece.targetStrides.push_back(piece.strides.back());
        }
        stream::StridedRead(type_, piece)
            .run(
                [this](std::uint64_t offset, std::span<std::byte> to) {
                    if (bytes_->readAt(offset, to) == to.size()) return;
                    origin_.requireUnchanged();
                    throw Error(Status::ReadFailed, "Cannot read all of " + origin_.file.path);
                },
                scratch_);
    }

    const PlainArray& origin_;
    std::shared_ptr<const hdf5::ByteSource> bytes_;
    bool readsParts_;
    TypeNode type_;
    HostBytes scratch_;
    HostBytes truths_;
};

std::unique_ptr<stream::Origin::Reader> PlainArray::reader(const stream::Array& /*array*/, const Job& /*job*/,
                                                           stream::Visits /*visits*/) const {
    return std::make_unique<PlainReader>(*this);
}

PlainType rawType(std::string_view name) {
    if (const std::optional<PlainType> type = PlainType::ofNumpy(name)) return *type;
    const bool isBig = name.starts_with('>');
    const DType dtype = parseDType(name.substr(isBig || name.starts_with('<') ? 1 : 0));
    if (dtype == DType::Bit)
        throw Error(Status::InvalidArgument, "Packed bits cannot be read; read them as uint8");
    return {dtype, isBig ? ByteOrder::Big : ByteOrder::Little};
}

} // namespace

stream::Array openPlainFile(const std::string& path,
                            const std::function<PlainLayout(const hdf5::ByteSource&)>& describe) {
    const std::shared_ptr<const hdf5::ByteSource> bytes =
        isUrl(path) ? hdf5::openRemote(path) : hdf5::openLocalFile(path);
    hdf5::SourceFile file{path, bytes->version()};
    if (isUrl(path)) {
        file.members = bytes;
    } else {
        file.path = std::filesystem::absolute(path);
        hdf5::noteVersion(std::filesystem::path(file.path).lexically_normal(), file.version);
    }
    PlainLayout layout = describe(*bytes);
    if (layout.extents.size() > kMaxRank) {
        throw Error(Status::UnsupportedRank, fmt::format("{} has {} axes, and the limit is {}", path,
                                                         layout.extents.size(), kMaxRank));
    }
    const std::uint64_t end =
        layout.offset + checkedProduct(elementCount(layout.extents), byteSize(layout.type.dtype));
    if (end > file.version.size) {
        throw Error(Status::Damaged,
                    fmt::format("{} is too short for {} values of {}: it has {} bytes, and should have {}",
                                path, formatExtents(layout.extents), dtypeName(layout.type.dtype),
                                file.version.size, end));
    }
    const auto origin = std::make_shared<PlainArray>(file, std::move(layout));
    origin->text = withoutSecrets(path);
    return stream::Array(origin);
}

stream::Array openRaw(const std::string& path, std::string_view type, const std::vector<std::int64_t>& shape,
                      std::int64_t offset) {
    return openPlainFile(path, [&](const hdf5::ByteSource& bytes) {
        if (offset < 0 || std::cmp_greater(offset, bytes.end())) {
            throw Error(
                Status::InvalidArgument,
                fmt::format("The offset {} lies outside {}, which has {} bytes", offset, path, bytes.end()));
        }
        const auto open = std::ranges::find(shape, -1);
        if (std::ranges::count_if(shape, [](std::int64_t extent) { return extent < 0; }) !=
            (open != shape.end() ? 1 : 0))
            throw Error(Status::InvalidArgument,
                        "A shape may have one length of -1, and no other negative length");
        PlainLayout layout{rawType(type), {shape.begin(), shape.end()}, static_cast<std::uint64_t>(offset)};
        if (open == shape.end()) return layout;

        std::uint64_t& extent = layout.extents[open - shape.begin()];
        extent = 1;
        const std::uint64_t each = checkedProduct(elementCount(layout.extents), byteSize(layout.type.dtype));
        if (each == 0) throw Error(Status::InvalidArgument, "A shape cannot have both -1 and 0");
        extent = (bytes.end() - layout.offset) / each;
        if (const std::uint64_t rest = (bytes.end() - layout.offset) % each; rest != 0) {
            layout.notes.push_back(fmt::format("The end of {} is left out, because it has only {} of the {} "
                                               "bytes that one more index needs.",
                                               withoutSecrets(path), rest, each));
        }
        return layout;
    });
}

} // namespace h5prism::datasets
