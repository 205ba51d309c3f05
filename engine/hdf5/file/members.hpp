#pragma once

#include "engine/core/file_version.hpp"
#include "engine/hdf5/file/superblock.hpp"

#include <memory>
#include <span>
#include <vector>

namespace h5prism::hdf5 {

/// The files that together are one HDF5 file: a family, whose members follow one another, or a split or
/// multi file, which has a member for each kind of content. It keeps none of them open.
class Members final : public ByteSource {
public:
    /// Null for an ordinary file. `first` is the member with the superblock, at `path`. Throws MissingSource
    /// if a family lacks a member, and Damaged.
    [[nodiscard]] static std::shared_ptr<const Members> of(const std::string& path, const ByteSource& first,
                                                           const Superblock& block);

    void read(std::span<ByteRange> ranges, const Deadline& deadline) const override;
    /// It changes whenever one of the members does.
    [[nodiscard]] FileVersion version() const override;
    [[nodiscard]] std::uint64_t end() const override { return members_.back().start + members_.back().size; }
    [[nodiscard]] Layout layout() const override { return layout_; }

private:
    struct Member {
        std::string path;
        std::uint64_t start = 0;
        std::uint64_t size = 0;
    };

    /// Null if no member holds the byte at `offset`.
    [[nodiscard]] const Member* memberAt(std::uint64_t offset) const;
    /// Stops at the first member that is missing or cut short, and returns what is wrong with it.
    [[nodiscard]] std::string listFamily(const std::string& path, std::uint64_t memberBytes,
                                         std::uint64_t fileBytes);
    void listByKind(const std::string& path, std::string_view note);

    Layout layout_ = Layout::Family;
    std::vector<Member> members_; // By their start.
};

/// The absolute form of a path. If no such file exists, the path may name members as libhdf5's tools do:
/// "run%d.h5" for a family, or "run" for "run-m.h5" and "run-r.h5". The result is then the member with the
/// superblock.
[[nodiscard]] std::string firstMember(const std::string& given);

/// The bytes of the HDF5 file whose superblock lies in `path`, with all its members. Throws what
/// `openLocalFile` and `Members::of` do.
[[nodiscard]] std::shared_ptr<const ByteSource> openByteSource(const std::string& path);

} // namespace h5prism::hdf5
