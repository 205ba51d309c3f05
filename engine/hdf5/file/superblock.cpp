#include "engine/hdf5/file/superblock.hpp"

#include <algorithm>

namespace h5prism::hdf5 {

using namespace std::string_view_literals;

std::uint64_t numberAt(std::string_view bytes, std::size_t offset, std::size_t size) {
    std::uint64_t value = 0;
    if (offset < bytes.size())
        bytes.copy(reinterpret_cast<char*>(&value), std::min(size, sizeof value), offset);
    return value;
}

std::optional<Superblock> findSuperblock(const ByteSource& file) {
    for (std::uint64_t position = 0;; position = std::max<std::uint64_t>(512, 2 * position)) {
        const std::string bytes = file.textAt(position, 64);
        if (bytes.empty()) return std::nullopt;
        if (!bytes.starts_with("\x89HDF\r\n\x1a\n")) continue;
        Superblock block{position};
        const std::uint64_t version = numberAt(bytes, 8, 1);
        const std::size_t width = std::clamp<std::size_t>(numberAt(bytes, version < 2 ? 13 : 9, 1), 1, 8);
        block.addressBytes = width;
        block.lengthBytes = numberAt(bytes, version < 2 ? 14 : 10, 1);
        if (bytes.size() < (version < 2 ? 64 : 16 + 4 * width)) return block;
        const auto address = [&](std::size_t index) {
            return numberAt(bytes, (version < 2 ? 24 + 4 * version : 12) + index * width, width);
        };
        block.fileSize = address(2) - address(0) + position; // The end, less the base address.
        block.hasWriter = version == 3 && (bytes[11] & 1) != 0;
        block.hasSwmrWriter = version == 3 && (bytes[11] & 4) != 0;
        block.hasExtension = version >= 2;
        const std::uint64_t note = address(block.hasExtension ? 1 : 3);
        if (note != UINT64_MAX >> (64 - 8 * width)) block.driverNote = position + note;
        return block;
    }
}

std::string explainOtherFormat(const ByteSource& file) {
    const std::string start = file.textAt(0, 64);
    if (start.starts_with("CDF\x01") || start.starts_with("CDF\x02") || start.starts_with("CDF\x05")) {
        return "is a netCDF-3 file, not HDF5. 'nccopy -k nc4' converts it to netCDF-4, which is HDF5";
    }
    if (start.starts_with("\x0e\x03\x13\x01"sv)) return "is an HDF4 file, not HDF5. 'h4toh5' converts it";
    if (start.starts_with("MATLAB 5.0")) {
        return "is a MATLAB file older than version 7.3, not HDF5. Save it again with '-v7.3'";
    }
    if (start.starts_with("version https://git-lfs")) {
        return "is a Git LFS pointer, not HDF5. 'git lfs pull' fetches the file";
    }
    if (start.starts_with("PK\x03\x04"))
        return "is a zip archive, as .npz files are, not HDF5. Unzip it first";
    return "is not an HDF5 file";
}

} // namespace h5prism::hdf5
