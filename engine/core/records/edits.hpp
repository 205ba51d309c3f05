#pragma once

// Changes to a file, as plain data.

#include "engine/core/records/shown_draft.hpp"
#include "engine/core/selection.hpp"

#include <optional>
#include <string>
#include <vector>

namespace h5prism {

enum class EditKind : std::uint8_t { Set, Move, Delete, Group, Copy };

/// One change, as the user asks for it.
struct Edit {
    EditKind kind = EditKind::Set;
    /// What is set, moved, deleted or made. Fields and a slice may follow a dataset that is set, and
    /// "@attribute" may follow any object. Only the file can tell which part is which.
    std::string path;
    /// The new value, the new path, or the source to copy, as in "other.h5::/x".
    std::string value{};
    /// Names an attribute of `path` beyond doubt, whatever characters the names hold.
    std::optional<std::string> attribute{};
    /// The value is a stored number, and is not packed as the file declares.
    bool raw = false;
};

/// An object, by its path once links are followed, or one of its attributes.
struct EditedPlace {
    std::string path;
    std::optional<std::string> attribute{};

    [[nodiscard]] std::string text() const { return attribute ? path + '@' + *attribute : path; }
    bool operator==(const EditedPlace&) const = default;
};

/// What an edit did.
struct Change {
    EditKind kind = EditKind::Set;
    EditedPlace place;
    /// Where a move led.
    EditedPlace to{};
    /// The values that were set: a field such as "/pos/x", and a selection of that field's axes.
    std::string field{};
    Selection selection{};
    /// One line, such as "Moved /a to /b".
    std::string summary{};
    /// What refers to the object, and how values were rounded.
    std::vector<std::string> notes{};
};

/// What saving a draft takes.
struct SaveCost {
    /// The bytes of the file that are copied. It is 0 where the file system can clone the file.
    std::uint64_t copiedBytes = 0;
    std::uint64_t changedBytes = 0;
    std::uint64_t freeBytes = 0;
    /// Hard links that will keep the old content.
    std::uint64_t otherNames = 0;
};

} // namespace h5prism
