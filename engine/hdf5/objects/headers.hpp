#pragma once

// libhdf5 takes some 30 microseconds to open a dataset, and lets only one thread do so. For groups of many
// thousands, the headers of ordinary datasets are read here. Anything unusual or damaged is left to libhdf5.

#include "engine/core/shape.hpp"
#include "engine/hdf5/file/file.hpp"

#include <optional>

namespace h5prism::hdf5 {

struct DatasetHeader {
    Extents extents;
    /// These are the messages as they are stored. Equal ones mean the same in any file.
    std::string type;
    std::string fill;
    /// The messages of all attributes, joined. Unset if they lie outside the header, or hold pointers.
    std::optional<std::string> attributes{std::in_place};
    /// The size of the values, if they lie in one piece. Unset if they are chunked or unwritten, or hold
    /// pointers.
    std::optional<std::uint64_t> bytes;
    /// Where the values start in the file.
    std::uint64_t offset = 0;
};

/// Reads the headers of datasets. Give each thread its own. It is quickest with addresses in rising order.
class HeaderReader {
public:
    explicit HeaderReader(const File& file);

    /// Empty unless an ordinary dataset lies at that address.
    [[nodiscard]] std::optional<DatasetHeader> read(std::uint64_t address);
    /// The values of a dataset whose header has `bytes`, valid until the next call. Shorter if the file ends
    /// first.
    [[nodiscard]] std::string_view values(const DatasetHeader& header) {
        return bytesAt(header.offset, *header.bytes, values_);
    }

private:
    struct Window {
        std::uint64_t offset = 0;
        std::string bytes;
    };

    [[nodiscard]] std::string_view bytesAt(std::uint64_t offset, std::uint64_t size, Window& window) const;

    const File& file_;
    bool isUsable_ = false;
    Window headers_;
    Window values_;
};

} // namespace h5prism::hdf5
