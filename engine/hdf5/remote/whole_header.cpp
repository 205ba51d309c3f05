#include "engine/hdf5/remote/whole_header.hpp"

#include "engine/hdf5/file/header_form.hpp"
#include "engine/hdf5/library/gate.hpp"

#include <iterator>
#include <utility>

namespace h5prism::hdf5 {

void WholeHeader::complete(const RemoteFile& file, std::uint64_t address, std::string_view start) {
    constexpr std::uint64_t kContinuation = 0x10;
    // A later part may look like the start of a header.
    if (const auto next = parts_.upper_bound(address);
        next != parts_.begin() && address < std::prev(next)->second)
        return;
    const std::optional<HeaderForm> form = HeaderForm::of(start);
    if (form && !superblock_) superblock_ = findSuperblock(file);
    if (!form || !superblock_) return;
    const Superblock& block = *superblock_;
    // Each part of a new header has a signature and a checksum of this length.
    const std::uint64_t frame = form->isOld ? 0 : 4;

    std::map<std::uint64_t, std::uint64_t> parts;
    RemoteFile::Pieces pieces;
    for (std::vector coming{std::pair(address, form->end + frame)}; !coming.empty();) {
        const auto [offset, size] = coming.back();
        coming.pop_back();
        // Damage is for libhdf5 to report.
        if (offset > file.end() || size > file.end() - offset || !parts.emplace(offset, offset + size).second)
            continue;
        Gate::step();
        const bool isFirst = offset == address;
        const std::string bytes =
            isFirst && size <= start.size() ? std::string(start.substr(0, size)) : file.textAt(offset, size);
        for (RemoteFile::Piece& piece : file.fetch(offset, size))
            await(pieces.emplace_back(std::move(piece)));
        form->forEachMessage(std::string_view(bytes).substr(0, size - frame), isFirst ? form->first : frame,
                             [&](std::uint64_t type, std::string_view content) {
                                 if (type != kContinuation) return true;
                                 coming.emplace_back(
                                     block.position + numberAt(content, 0, block.addressBytes),
                                     numberAt(content, block.addressBytes, block.lengthBytes));
                                 return true;
                             });
    }
    parts_ = std::move(parts);
    pieces_ = std::move(pieces);
}

} // namespace h5prism::hdf5
