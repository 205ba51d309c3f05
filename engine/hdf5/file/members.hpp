#pragma once

#include "engine/core/file_version.hpp"
#include "engine/hdf5/file/superblock.hpp"

#include <memory>
#include <span>
#include <vector>

namespace h5prism::hdf5 {

/// The files that together are one HDF5 file: a family, whose members follow one another, or a split or
/// multi file, which has a member for each kind of content. It keeps none of them open.
class Members {
public:
    /// Null for an ordinary file. `path` is the member with the superblock. Throws MissingSource if a family
    /// lacks a member, and Damaged.
    [[nodiscard]] static std::shared_ptr<const Members> of(const std::string& path, int descriptor,
                                                           const Superblock& block);

    [[nodiscard]] bool isFamily() const { return isFamily_; }
    /// The first address past all of them.
    [[nodiscard]] std::uint64_t end() const { return members_.back().start + members_.back().size; }
    /// As they are now. It changes whenever one of them does.
    [[nodiscard]] FileVersion version() const;
    /// Reads up to the end of one member, and returns how many bytes that were: 0 if none holds the address.
    /// Throws MissingSource, Damaged or ReadFailed.
    [[nodiscard]] std::size_t read(std::uint64_t address, std::span<std::byte> to) const;

private:
    struct Member {
        std::string path;
        std::uint64_t start = 0;
        std::uint64_t size = 0;
    };

    /// Stops at the first that is missing or cut short, and returns what is wrong with it.
    [[nodiscard]] std::string listFamily(const std::string& path, std::uint64_t memberBytes,
                                         std::uint64_t fileBytes);
    void listByKind(const std::string& path, std::string_view note);

    bool isFamily_ = false;
    std::vector<Member> members_; // By their start.
};

/// `path`, unless no such file exists and it names members as libhdf5's tools do: "run%d.h5" for a family, or
/// "run" for "run-m.h5" and "run-r.h5". Then it is the member with the superblock.
[[nodiscard]] std::string firstMember(const std::string& path);

/// What `File::open(path)` would now give as its version.
[[nodiscard]] FileVersion currentVersion(const std::string& path);

} // namespace h5prism::hdf5
