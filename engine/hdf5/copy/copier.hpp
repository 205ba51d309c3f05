#pragma once

// What copier.cpp, attribute_copy.cpp and reference_copy.cpp share.

#include "engine/core/progress_meter.hpp"
#include "engine/hdf5/copy/link_copy.hpp"

#include <unordered_map>

namespace h5prism::hdf5 {

/// One call of copyObject. It first makes all objects, and then writes the references between them.
class Copier {
public:
    Copier(const Object& source, CopyTarget& target, std::string path, const Job& job, Recoder* recoder);

    [[nodiscard]] CopyReport run() &&;

private:
    /// What stands for an object of the source in the target's file.
    struct Counterpart {
        std::uint64_t address = 0;
        std::string path;
        /// It was there before the copy.
        bool isOld = false;
    };
    /// An attribute, or with no name a dataset's values, that holds references.
    struct Referring {
        std::uint64_t address = 0;
        std::string path;
        std::string attribute{};
    };
    struct OpenGroup {
        Object source;
        Handle copy;
        std::string path;
        std::vector<StoredLink> links;
        std::size_t next = 0;
    };
    using NewAttributes = std::map<std::string, NewAttribute>;

    // copier.cpp
    void copyTree(const Object& top, const std::string& path);
    void copyNextLink(std::deque<OpenGroup>& groups);
    /// Makes the object with its attributes. A group is added to `groups`, for its links to be copied.
    void copyOne(const Object& object, const LinkPlace& place, const std::string& path,
                 std::deque<OpenGroup>& groups);
    [[nodiscard]] Handle copyGroup(const Object& group, const LinkPlace& place,
                                   const std::string& path) const;
    void copyDataset(const Object& dataset, const LinkPlace& place, const std::string& path);
    void adopt(const Object& object, std::int64_t copy, const std::string& path,
               const NewAttributes& changes = {});
    /// The type itself, or the copy of a committed one.
    [[nodiscard]] std::int64_t typeInCopy(std::int64_t type);
    [[nodiscard]] LinkPlace placeAt(const std::string& path) const;
    void addNotes();

    // attribute_copy.cpp
    void copyAttributes(const Object& object, std::int64_t copy, NewAttributes changes);
    void copyAttribute(const Object& object, std::int64_t copy, const std::string& name, bool isUtf8);
    /// Gives netCDF's dimensions numbers that the target's file does not use yet.
    void renumberDimensions(const Object& dataset, NewAttributes& changes);

    // reference_copy.cpp
    void writeReferences();
    void writeUsersOfScale(const Referring& scale);
    void attachToOldScales(const Object& dataset);
    /// These two return true if a reference now leads to an object that was there before.
    bool writeAttributeReferences(const Referring& holder);
    bool mendReferences(const TypeNode& type, std::byte* values, std::uint64_t count);
    /// Copies an object outside the source if it must. False if nothing can stand for it.
    [[nodiscard]] bool provideCounterpart(std::uint64_t address);
    [[nodiscard]] Handle openCounterpart(std::uint64_t address) const;
    /// What hard links lead to in the target's file as it was.
    [[nodiscard]] std::optional<Object> openOld(const std::string& path) const;
    void bringAlong(const Object& outsider);
    /// A free path for a scale or a type from outside, where netCDF finds it from all that is copied.
    [[nodiscard]] std::string pathBesideCopy(const std::string& name) const;
    [[nodiscard]] std::string freePath(const std::string& wanted) const;
    [[nodiscard]] bool isTaken(const std::string& path) const;

    const Object& source_;
    CopyTarget& target_;
    std::string path_;
    const Job& job_;
    Recoder* recoder_;
    Relocation relocation_;
    ProgressMeter progress_;
    /// Link creation properties for ASCII and UTF-8 names.
    std::array<Handle, 2> linkProperties_;
    /// These two are by the address in the source.
    std::unordered_map<std::uint64_t, Counterpart> counterparts_;
    std::unordered_map<std::uint64_t, Handle> types_;
    std::deque<Referring> referring_;
    std::optional<std::int32_t> firstDimensionId_;
    CopyReport report_;

    // For the notes.
    std::vector<std::string> broughtAlong_;
    std::vector<std::string> takenIn_;
    std::vector<std::string> redirected_;
    std::uint64_t lostReferences_ = 0;
};

} // namespace h5prism::hdf5
