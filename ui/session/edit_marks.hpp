#pragma once

#include "engine/core/records/edits.hpp"
#include "ui/session/subject.hpp"

namespace h5prism::ui {

/// What pending edits have touched in one file, under the names that it has after all of them.
class EditMarks {
public:
    /// Takes the changes in their order.
    void add(const Change& change);

    /// "new", "moved" or "edited"; empty if neither the object nor anything in it was changed.
    [[nodiscard]] QString ofObject(const std::string& path) const;
    [[nodiscard]] bool hasAttribute(const std::string& path, const std::string& name) const;
    /// `path` names a dataset and perhaps a field, and `at` has an index for each of that field's axes.
    [[nodiscard]] bool hasValue(const std::string& path, const Coordinates& at) const;

private:
    std::vector<Change> changes_;
};

/// The object that a subject is, or is a field or a slice of.
[[nodiscard]] Source objectOf(const Subject& subject);
/// The fields in a subject's path, such as "/pos/x"; mostly empty.
[[nodiscard]] std::string fieldsOf(const Subject& subject);
/// Whether `path` is `outer`, or a member, a field or a slice of it.
[[nodiscard]] bool isWithin(const std::string& path, const std::string& outer);
/// "/a" for "/a/b".
[[nodiscard]] std::string groupAbove(const std::string& path);
/// "b" for "/a/b".
[[nodiscard]] std::string lastName(const std::string& path);

} // namespace h5prism::ui
