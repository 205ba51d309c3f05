#include "ui/session/edit_marks.hpp"

#include "engine/core/records/browsing.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

bool takesIndex(const Range& range, std::uint64_t index) {
    const auto distance = static_cast<std::int64_t>(index - range.start);
    return distance % range.step == 0 && static_cast<std::uint64_t>(distance / range.step) < range.count;
}

} // namespace

Source objectOf(const Subject& subject) {
    const ObjectInfo& info = *subject.description;
    return info.kind == ObjectKind::Field ? info.location : Source{subject.source.file, info.source.path};
}

std::string fieldsOf(const Subject& subject) {
    const ObjectInfo& info = *subject.description;
    if (info.kind != ObjectKind::Field) return {};
    // Behind a link the dataset has another path, and only the last name is sure to be a field.
    return isWithin(info.source.path, info.location.path) ? info.source.path.substr(info.location.path.size())
                                                          : '/' + lastName(info.source.path);
}

bool isWithin(const std::string& path, const std::string& outer) {
    return path.starts_with(outer) && (path.size() == outer.size() || outer.ends_with('/') ||
                                       path[outer.size()] == '/' || path[outer.size()] == '[');
}

std::string groupAbove(const std::string& path) {
    return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::string lastName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

void EditMarks::add(const Change& change) {
    const std::string& path = change.place.path;
    const bool isMove = change.kind == EditKind::Move;
    if (!isMove && change.kind != EditKind::Delete) return changes_.push_back(change);

    if (!change.place.attribute) {
        const auto isAffected = [&](const Change& each) { return isWithin(each.place.path, path); };
        if (!isMove) std::erase_if(changes_, isAffected);
        for (Change& each : changes_) {
            if (isAffected(each)) each.place.path.replace(0, path.size(), change.to.path);
        }
    }
    // What has lost a member or an attribute counts as edited.
    changes_.push_back({EditKind::Delete, {change.place.attribute ? path : groupAbove(path)}});
    if (isMove) changes_.push_back({EditKind::Move, change.to});
}

QString EditMarks::ofObject(const std::string& path) const {
    const char* mark = "";
    for (const Change& change : changes_) {
        const bool isItself = change.place == EditedPlace{path};
        if (isItself && (change.kind == EditKind::Group || change.kind == EditKind::Copy)) return "new";
        if (isItself && change.kind == EditKind::Move) mark = "moved";
        if (*mark == '\0' && isWithin(change.place.path, path)) mark = "edited";
    }
    return mark;
}

bool EditMarks::hasAttribute(const std::string& path, const std::string& name) const {
    return std::ranges::count(changes_, EditedPlace{path, name}, &Change::place) != 0;
}

bool EditMarks::hasValue(const std::string& path, const Coordinates& at) const {
    return std::ranges::any_of(changes_, [&](const Change& change) {
        if (change.kind != EditKind::Set || change.place.attribute) return false;
        for (std::size_t axis = 0; axis < std::min(at.size(), change.selection.size()); ++axis) {
            if (!takesIndex(change.selection[axis], at[axis])) return false;
        }
        const std::string set = change.place.path + change.field;
        return isWithin(path, set) || isWithin(set, path);
    });
}

} // namespace h5prism::ui
