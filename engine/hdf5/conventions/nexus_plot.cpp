// Finding what a NeXus file wants plotted.

#include "engine/core/expression_text.hpp"
#include "engine/hdf5/conventions/nexus.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/packing/reading.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace h5prism::hdf5 {
namespace {

/// How many of a group's children are opened in vain before a search gives up.
constexpr std::size_t kSearchedChildren = 200;

/// Follows `default` attributes, and where they are absent or lead nowhere, tries each entry and data group.
class PlotSearch {
public:
    explicit PlotSearch(const Job& job) : job_(job) {}

    /// Finds the path of a signal, or an expression for it, within `object`, which lies at `path`.
    std::optional<std::string> within(const Object& object, const std::string& path, int depth) {
        constexpr int kMostSteps = 8;
        if (object.kind == ObjectKind::Dataset) return path;
        if (object.kind != ObjectKind::Group || depth == kMostSteps || !visited_.insert(object.name()).second)
            return {};
        std::optional<std::string> found;
        const auto follow = [&](const std::string& name) {
            if (found || name.empty()) return;
            readOrSkip(job_, [&] {
                found = within(openPath(object, name), name.starts_with('/') ? name : joinPath(path, name),
                               depth + 1);
            });
        };
        follow(textOf(object, "default"));
        if (found) return found;
        const std::vector<std::string> signals = nexusSignals(object, job_);
        if (!signals.empty() && !isPartOfSeries(signals[0])) follow(signals[0]);
        if (!found) found = seriesIn(object, path);
        if (!signals.empty()) follow(signals[0]);
        const std::string nexusClass = textOf(object, "NX_class");
        if (found || (object.path != "/" && nexusClass != "NXentry" && nexusClass != "NXsubentry"))
            return found;

        std::vector<std::string> subentries;
        std::size_t strangers = 0;
        const std::shared_ptr<const Children> children = listChildren(object, job_);
        for (const Child& child : *children) {
            if (found || strangers == kSearchedChildren) break;
            if (child.kind == ObjectKind::Dataset) continue;
            std::string childClass;
            readOrSkip(job_, [&] { childClass = textOf(openPath(object, child.name), "NX_class"); });
            if (childClass == "NXdata" || childClass == "NXentry") follow(child.name);
            else if (childClass == "NXsubentry") subentries.push_back(child.name);
            else ++strangers;
        }
        std::ranges::for_each(subentries, follow);
        return found;
    }

private:
    /// The expression that joins the frames of a measurement in several files, or the path of its only one.
    std::optional<std::string> seriesIn(const Object& group, const std::string& path) const {
        if (textOf(group, "NX_class") != "NXdata") return {};
        std::vector<std::string> parts;
        const std::shared_ptr<const Children> children = listChildren(group, job_);
        for (const Child& child : *children) {
            if (isPartOfSeries(child.name)) parts.push_back(child.name);
        }
        if (parts.empty()) return {};
        if (parts.size() == 1) return joinPath(path, parts[0]);
        // Without the 0, the pattern would also match a field such as data_errors.
        const char* const pattern = parts.back().starts_with("data_0") ? "data_0?????" : "data_??????";
        return "=concat(" + asOperand({"", joinPath(path, pattern)}) + ')';
    }

    const Job& job_;
    std::set<std::string> visited_;
};

} // namespace

bool isPartOfSeries(std::string_view name) {
    constexpr std::string_view kStart = "data_";
    return name.size() == kStart.size() + 6 && isNumbered(name, kStart);
}

void forEachNexusField(const Object& group, const Job& job,
                       const std::function<void(const std::string& name, const Object& field)>& visit) {
    const std::shared_ptr<const Children> children = listChildren(group, job);
    for (const Child& child : std::span(*children).first(std::min(children->size(), kSearchedChildren))) {
        if (child.kind == ObjectKind::Group) continue;
        readOrSkip(job, [&] {
            if (const Object field = openPath(group, child.name); field.kind == ObjectKind::Dataset)
                visit(child.name, field);
        });
    }
}

std::vector<std::string> nexusSignals(const Object& group, const Job& job) {
    std::vector<std::string> signals;
    if (std::string main = textOf(group, "signal"); !main.empty()) {
        signals = namesOf(group, "auxiliary_signals");
        signals.insert(signals.begin(), std::move(main));
    } else if (textOf(group, "NX_class") == "NXdata") {
        // Older files number their signals from 1.
        std::multimap<std::int64_t, std::string> numbered;
        forEachNexusField(group, job, [&](const std::string& name, const Object& field) {
            for (const std::int64_t number : integersOf(field, "signal")) {
                if (number > 0) numbered.emplace(number, name);
            }
        });
        for (const auto& [number, name] : numbered) signals.push_back(name);
    }
    return signals;
}

std::optional<Source> findNexusPlot(const Source& source, const Object& group, const Job& job) {
    const std::optional<std::string> path = PlotSearch(job).within(group, source.path, 0);
    if (!path) return {};
    Source plot = source;
    plot.path = *path;
    return plot;
}

} // namespace h5prism::hdf5
