#include "engine/datasets/browse/space.hpp"

#include "engine/hdf5/objects/headers.hpp"
#include "engine/hdf5/objects/tree_walk.hpp"
#include "engine/hdf5/storage/space_used.hpp"

namespace h5prism::datasets {
namespace {

SpaceUse spaceOfMember(const hdf5::WalkStep& step, hdf5::HeaderReader& headers, const Job& job) {
    if (const auto header = headers.read(step.child.address); header && header->bytes)
        return {"", static_cast<double>(*header->bytes), static_cast<double>(*header->bytes)};
    const hdf5::Object object = hdf5::openHardLink(step.group, step.child.name);
    return object.kind == ObjectKind::Dataset ? hdf5::spaceUsedBy(object, job) : SpaceUse{};
}

void addTo(SpaceUse& sum, const SpaceUse& part) {
    sum.bytes += part.bytes;
    sum.storedBytes += part.storedBytes;
}

} // namespace

SpaceReport measureSpace(const Source& source, bool recursive, const Job& job) {
    const hdf5::Resolved resolved = hdf5::resolve(source);
    const hdf5::Object& top = resolved.object;
    SpaceReport report{{.isGroup = top.kind == ObjectKind::Group}};
    if (top.kind == ObjectKind::Dataset) report.total = hdf5::spaceUsedBy(top, job);
    report.total.path = source.path.substr(0, source.path.size() - resolved.rest.size());
    if (top.kind != ObjectKind::Group) return report;
    if (top.path == "/") report.fileBytes = top.file->version().size;

    hdf5::HeaderReader headers(*top.file);
    // The rows of the groups that the walk is in. When it leaves one, that is added to the one above.
    std::vector<std::size_t> open;
    const auto leaveUntil = [&](std::size_t depth) {
        while (open.size() > depth) {
            const SpaceUse& left = report.members[open.back()];
            open.pop_back();
            addTo(open.empty() ? report.total : report.members[open.back()], left);
            if (!recursive && !open.empty()) report.members.pop_back();
        }
    };
    const auto visit = [&](const hdf5::WalkStep& step) {
        if (step.child.link != LinkKind::Hard) return;
        leaveUntil(step.depth);
        SpaceUse use;
        try {
            if (step.earlierPath.empty() && step.child.kind != ObjectKind::Group)
                use = spaceOfMember(step, headers, job);
        } catch (const Error&) {
            job.throwIfStopped();
            ++report.unreadable;
        }
        open.push_back(report.members.size());
        report.members.push_back(
            {step.path, use.bytes, use.storedBytes, step.earlierPath, step.child.kind == ObjectKind::Group});
    };
    hdf5::walkTree(top, source.path, job, visit,
                   [&](const std::string& /*path*/, const Error& /*error*/) { ++report.unreadable; });
    leaveUntil(0);
    top.file->requireUnchanged();
    return report;
}

} // namespace h5prism::datasets
