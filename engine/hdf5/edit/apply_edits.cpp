#include "engine/hdf5/edit/apply_edits.hpp"

#include "engine/hdf5/copy/relocate_file.hpp"
#include "engine/hdf5/edit/edited_file.hpp"
#include "engine/hdf5/file/draft.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/located.hpp"
#include "engine/hdf5/objects/paths.hpp"
#include "engine/hdf5/objects/resolve_below.hpp"
#include "engine/hdf5/write/new_types.hpp"

#include <fmt/format.h>

#include <functional>

namespace h5prism::hdf5 {
namespace {

bool succeeds(const std::function<bool()>& attempt) {
    try {
        return attempt();
    } catch (const Error&) {
        return false;
    }
}

/// Splits "/path@attribute" at the first '@' that follows an object's name.
EditedPlace splitAttribute(const Object& root, const std::string& text) {
    for (std::size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at + 1)) {
        if (succeeds([&] { return openPath(root, text.substr(0, at)).id() > 0; }))
            return {text.substr(0, at), text.substr(at + 1)};
    }
    return {text};
}

/// The name of a link or a field wins over a reading of its end as an attribute.
EditedPlace placeOf(const Object& root, const Edit& edit) {
    if (edit.attribute || edit.path.find('@') == std::string::npos) return {edit.path, edit.attribute};
    const std::string normal = normalPath(edit.path);
    const auto isLink = [&] {
        return findLink(openPath(root, parentOf(normal)), nameOf(normal)).has_value();
    };
    const auto isValues = [&] {
        return locate({root.file->path(), edit.path}, resolveBelow(root, edit.path)).type != nullptr;
    };
    return succeeds(isLink) || succeeds(isValues) ? EditedPlace{edit.path} : splitAttribute(root, edit.path);
}

EditedPlace newPlaceOfAttribute(const Object& root, const EditedPlace& old, const std::string& text) {
    // A name may hold '@', so the attribute's own object is tried first.
    if (text.starts_with(old.path + '@')) return {old.path, text.substr(old.path.size() + 1)};
    EditedPlace place = splitAttribute(root, text);
    if (place.attribute) return place;
    throw Error(Status::InvalidArgument,
                fmt::format("Cannot move the attribute {} to '{}': write /object@name, with an object that "
                            "exists",
                            old.text(), text));
}

Change apply(const EditedFile& file, const Edit& edit) {
    if (edit.kind == EditKind::Group) return makeGroup(file, edit.path);
    if (edit.kind == EditKind::Copy) return copyIn(file, Source::parse(edit.value), edit.path);
    const EditedPlace place = placeOf(file.root(), edit);
    if (edit.kind == EditKind::Set)
        return place.attribute ? setAttribute(file, place, edit.value) : setValues(file, edit);
    if (edit.kind == EditKind::Delete)
        return place.attribute ? deleteAttribute(file, place) : deleteLink(file, place.path);
    if (!place.attribute) return moveLink(file, place.path, edit.value);
    return moveAttribute(file, place, newPlaceOfAttribute(file.root(), place, edit.value));
}

void changeDraft(WriteDriver& driver, const Job& job, const std::function<void(const EditedFile&)>& change) {
    const std::string& path = driver.draft->path();
    Handle file;
    try {
        {
            const Gate gate(path, {});
            // The newest format is allowed because the file may use it already. New objects get the oldest
            // one.
            file = driver.open(true);
        }
        change({file.get(), driver, job});
        const Gate gate(path, {});
        // libhdf5 would put off closing the file, and so leave the draft incomplete.
        if (H5Fget_obj_count(file.get(), H5F_OBJ_ALL) != 1 || H5Iget_ref(file.get()) != 1)
            throw Error(Status::Internal, "An object of " + path + " is still open after editing");
        checkWrite(H5Fclose(file.release()));
        driver.throwIfFailed();
    } catch (...) {
        const Gate gate;
        driver.abandoned = true;
        driver.throwIfFailed(); // A failed disk is the cause of whatever else went wrong.
        throw;
    }
}

} // namespace

void requireOwn(const Object& root, const Object& object) {
    if (object.file == root.file) return;
    throw Error(Status::NotAllowed, fmt::format("Cannot edit {} in {}: an external link leads to it",
                                                object.name(), root.file->path()));
}

Object openOwn(const Object& root, const std::string& path) {
    Object object = openPath(root, path);
    requireOwn(root, object);
    return object;
}

std::vector<Change> applyEdits(WriteDriver& driver, std::span<const Edit> edits, const Job& job) {
    std::vector<Change> changes;
    changeDraft(driver, job, [&](const EditedFile& file) {
        for (const Edit& edit : edits) {
            job.throwIfStopped();
            changes.push_back(apply(file, edit));
        }
    });
    return changes;
}

void relocateDraft(WriteDriver& driver, const std::string& output, const Job& job) {
    changeDraft(driver, job, [&](const EditedFile& file) { relocateFile(file.root(), output, job); });
}

} // namespace h5prism::hdf5
