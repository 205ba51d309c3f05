// The layouts are those of the HDF5 file format specification, section IV.A.

#include "engine/hdf5/objects/headers.hpp"

#include "engine/hdf5/file/header_form.hpp"
#include "engine/hdf5/file/superblock.hpp"
#include "engine/hdf5/library/compat.hpp"

#include <bit>

namespace h5prism::hdf5 {
namespace {

constexpr std::uint64_t kUndefinedAddress = UINT64_MAX;
constexpr std::uint64_t kMostBlockBytes = 256U << 10;
constexpr std::size_t kMostBlocks = 16;

enum Message : std::uint8_t {
    Nothing = 0x0,
    Dataspace = 0x1,
    Datatype = 0x3,
    OldFill = 0x4,
    Fill = 0x5,
    Layout = 0x8,
    Filters = 0xB,
    Attribute = 0xC,
    OldTime = 0xE,
    Continuation = 0x10,
    Time = 0x12,
    AttributeInfo = 0x15,
    LinkCount = 0x16,
};

/// Bob Jenkins's lookup3, with which a header of version 2 ends.
std::uint32_t checksumOf(std::string_view bytes) {
    std::array<std::uint32_t, 3> state{};
    state.fill(0xdeadbeef + static_cast<std::uint32_t>(bytes.size()));
    for (std::size_t at = 0; at < bytes.size(); at += 12) {
        for (std::size_t word = 0; word < 3; ++word)
            state[word] += static_cast<std::uint32_t>(numberAt(bytes, at + 4 * word, 4));
        const bool isLast = at + 12 >= bytes.size();
        std::size_t step = 0;
        if (isLast) {
            for (const int turn : {14, 11, 25, 16, 4, 14, 24}) {
                const std::uint32_t other = state[(step + 1) % 3];
                std::uint32_t& own = state[(step++ + 2) % 3];
                own = (own ^ other) - std::rotl(other, turn);
            }
            break;
        }
        for (const int turn : {4, 6, 8, 16, 19, 4}) {
            std::uint32_t& other = state[(step + 2) % 3];
            state[step % 3] = (state[step % 3] - other) ^ std::rotl(other, turn);
            other += state[++step % 3];
        }
    }
    return state[2];
}

/// Whether it is a number, a time, fixed text, a bitfield, opaque data or an enum. Those hold no pointers.
bool isSimpleType(std::string_view type) {
    const std::uint64_t typeClass = numberAt(type, 0, 1) & 0xF;
    return type.size() >= 8 && (typeClass <= 5 || typeClass == 8);
}

/// Takes the messages of one header.
class Parser {
public:
    explicit Parser(std::uint64_t userBlock) : userBlock_(userBlock) {}

    /// The offset and size of each further block of messages.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> blocks;

    /// `offset` is where the body lies in the file. Returns false for what is left to libhdf5.
    bool take(std::uint64_t type, std::string_view body, std::uint64_t offset) {
        switch (type) {
        case Dataspace: return takeSpace(body);
        case Datatype: header_.type = body; return true;
        case OldFill:
        case Fill: header_.fill += body; return true;
        case Layout: return takeLayout(body, offset);
        case Attribute: takeAttribute(body); return true;
        case AttributeInfo:
            if (numberAt(body, (numberAt(body, 1, 1) & 1) != 0 ? 4 : 2) != kUndefinedAddress)
                header_.attributes.reset();
            return true;
        case Continuation:
            blocks.emplace_back(userBlock_ + numberAt(body, 0), numberAt(body, 8));
            return true;
        case Nothing:
        case Filters:
        case OldTime:
        case Time:
        case LinkCount: return true;
        default: return false;
        }
    }

    std::optional<DatasetHeader> finish(std::uint64_t fileBytes) && {
        if (!hasSpace_ || !hasLayout_ || header_.type.size() < 8) return std::nullopt;
        if (header_.bytes && (*header_.bytes > fileBytes || header_.offset > fileBytes - *header_.bytes))
            return std::nullopt;
        if (!isSimpleType(header_.type)) header_.bytes.reset();
        auto expected = static_cast<long double>(numberAt(header_.type, 4, 4));
        for (const std::uint64_t extent : header_.extents) expected *= extent;
        if (header_.bytes && *header_.bytes != expected) return std::nullopt;
        return std::move(header_);
    }

private:
    bool takeSpace(std::string_view body) {
        constexpr std::uint64_t kNull = 2;
        const std::uint64_t version = numberAt(body, 0, 1);
        const std::uint64_t rank = numberAt(body, 1, 1);
        const bool hasLimits = (numberAt(body, 2, 1) & 1) != 0;
        const std::size_t first = version == 1 ? 8 : 4;
        if (version < 1 || version > 2 || rank > kMaxRank ||
            body.size() < first + 8 * rank * (hasLimits ? 2 : 1) ||
            (version == 2 && numberAt(body, 3, 1) >= kNull) || std::exchange(hasSpace_, true))
            return false;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            header_.extents.push_back(numberAt(body, first + 8 * axis));
            if (hasLimits && header_.extents.back() > numberAt(body, first + 8 * (rank + axis))) return false;
        }
        return true;
    }

    bool takeLayout(std::string_view body, std::uint64_t offset) {
        const std::uint64_t version = numberAt(body, 0, 1);
        const std::uint64_t kind = numberAt(body, 1, 1);
        if (version < 3 || version > 4 || std::exchange(hasLayout_, true)) return false;
        if (kind == H5D_COMPACT) {
            header_.bytes = numberAt(body, 2, 2);
            header_.offset = offset + 4;
            return *header_.bytes + 4 <= body.size();
        }
        if (kind == H5D_CONTIGUOUS && numberAt(body, 2) != kUndefinedAddress) {
            header_.bytes = numberAt(body, 10);
            header_.offset = userBlock_ + numberAt(body, 2);
        }
        return kind == H5D_CONTIGUOUS || kind == H5D_CHUNKED;
    }

    void takeAttribute(std::string_view body) {
        const std::uint64_t version = numberAt(body, 0, 1);
        const std::uint64_t nameBytes = numberAt(body, 2, 2);
        const std::uint64_t typeAt =
            version == 1 ? 8 + roundUp(nameBytes, 8) : (version == 2 ? 8 : 9) + nameBytes;
        const bool isShared = version != 1 && numberAt(body, 1, 1) != 0;
        if (version < 1 || version > 3 || isShared || typeAt > body.size() ||
            !isSimpleType(body.substr(typeAt)))
            header_.attributes.reset();
        if (header_.attributes) *header_.attributes += body;
    }

    std::uint64_t userBlock_;
    DatasetHeader header_;
    bool hasSpace_ = false;
    bool hasLayout_ = false;
};

} // namespace

HeaderReader::HeaderReader(const File& file) : file_(file) {
    // A witness must see each dataset that is opened, and a SWMR writer changes headers.
    if (file.belongsToCaller() || file.witness() || file.isSwmr() || file.asSource().members) return;
    const Gate gate(file.path(), "");
    std::size_t addressBytes = 0;
    std::size_t lengthBytes = 0;
    check(H5Pget_sizes(own(H5Fget_create_plist(file.id())).get(), &addressBytes, &lengthBytes));
    isUsable_ = addressBytes == 8 && lengthBytes == 8;
}

std::string_view HeaderReader::bytesAt(std::uint64_t offset, std::uint64_t size, Window& window) const {
    constexpr std::uint64_t kWindowBytes = 8U << 10;
    if (offset >= file_.version().size) return {};
    if (offset < window.offset || offset + size > window.offset + window.bytes.size()) {
        window.offset = offset;
        window.bytes.resize(std::max(size, kWindowBytes));
        window.bytes.resize(file_.bytes()->readAt(offset, std::as_writable_bytes(std::span(window.bytes))));
    }
    return std::string_view(window.bytes).substr(offset - window.offset, size);
}

std::optional<DatasetHeader> HeaderReader::read(std::uint64_t address) {
    if (!isUsable_) return std::nullopt;
    const std::uint64_t start = file_.userBlock() + address;
    const std::string_view prefix = bytesAt(start, 40, headers_);
    const std::optional<HeaderForm> form = HeaderForm::of(prefix);
    if (!form || !(form->isOld || prefix.starts_with("OHDR\2"))) return std::nullopt;
    const bool isOld = form->isOld;
    const std::size_t typeWidth = isOld ? 2 : 1;
    const std::size_t checksumBytes = isOld ? 0 : 4;
    constexpr std::uint64_t kShared = 2;

    Parser parser(file_.userBlock());
    parser.blocks.emplace_back(start, form->first + std::min(form->end - form->first, kMostBlockBytes) +
                                          checksumBytes);
    for (std::size_t number = 0; number < parser.blocks.size(); ++number) {
        const auto [offset, size] = parser.blocks[number];
        if (number == kMostBlocks || size > kMostBlockBytes || size < 8) return std::nullopt;
        const std::string_view whole = bytesAt(offset, size, headers_);
        if (whole.size() != size) return std::nullopt;
        const std::string_view block = whole.substr(0, size - checksumBytes);
        if (!isOld && checksumOf(block) != numberAt(whole, block.size(), checksumBytes)) return std::nullopt;
        // A later block of version 2 starts with a signature that is as long as its checksum.
        for (std::size_t at = number == 0 ? form->first : checksumBytes;
             at + form->prefixBytes <= block.size();) {
            const std::size_t body = at + form->prefixBytes;
            const std::uint64_t bytes = numberAt(block, at + typeWidth, 2);
            if (bytes > block.size() - body || (numberAt(block, at + typeWidth + 2, 1) & kShared) != 0 ||
                !parser.take(numberAt(block, at, typeWidth), block.substr(body, bytes), offset + body))
                return std::nullopt;
            at = body + bytes;
        }
    }
    return std::move(parser).finish(file_.version().size);
}

} // namespace h5prism::hdf5
