#include "engine/datasets/measure/group_stats.hpp"

#include "engine/core/name_list.hpp"
#include "engine/core/ranks.hpp"
#include "engine/datasets/measure/carried_results.hpp"
#include "engine/datasets/measure/exact_reader.hpp"
#include "engine/datasets/measure/population.hpp"
#include "engine/datasets/measure/stats.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/datasets/task_batch.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/tree_walk.hpp"
#include "engine/hdf5/storage/space_used.hpp"

#include <array>
#include <cmath>
#include <deque>

namespace h5prism::datasets {
namespace {

/// Records why a dataset cannot be read, unless the whole job is over.
void noteProblem(DatasetStatistics& row, const Error& error) {
    if (error.status() == Status::Cancelled || error.status() == Status::FileChanged ||
        error.status() == Status::GpuError || error.status() == Status::EngineStopped)
        throw;
    row.problem = error.what();
}

class GroupDescriber {
public:
    GroupDescriber(const Source& source, const hdf5::Object& group, ComplexPart part, const Job& job)
        : source_(source), part_(part), tasks_(job, group.file->version().size) {}

    void visit(const hdf5::WalkStep& step) {
        if (step.child.link == LinkKind::External) unfollowed_.push_back(step.path);
        const ObjectKind kind = step.child.kind;
        if (step.child.link != LinkKind::Hard || !step.earlierPath.empty() || kind == ObjectKind::Group ||
            kind == ObjectKind::Datatype)
            return;
        DatasetStatistics& row = rows_.emplace_back(DatasetStatistics{step.path});
        std::vector<TaskBatch::Task> tasks;
        try {
            describe(row, hdf5::openHardLink(step.group, step.child.name), "", tasks);
        } catch (const Error& error) {
            noteProblem(row, error);
        }
        for (TaskBatch::Task& task : tasks) tasks_.add(std::move(task));
    }

    void addDamaged(const std::string& path, const Error& error) {
        rows_.push_back({.path = path, .problem = error.what()});
    }

    GroupStatistics finish() && {
        tasks_.finish();
        std::ranges::move(rows_, std::back_inserter(result_.datasets));
        if (metComplex_)
            result_.notes.push_back("Complex values are described by " + std::string(complexPartName(part_)) +
                                    "(z).");
        if (metPacking_) result_.notes.emplace_back("Values are scaled and masked as their file declares.");
        if (!unfollowed_.empty())
            result_.notes.push_back("Links into other files were not followed: " + shortList(unfollowed_) +
                                    '.');
        return std::move(result_);
    }

private:
    /// `fields` is empty for the dataset itself, or else a path such as "/position/x".
    void describe(DatasetStatistics& row, const hdf5::Object& dataset, const std::string& fields,
                  std::vector<TaskBatch::Task>& tasks) {
        Source source = source_;
        source.path = row.path;
        const hdf5::Located located = hdf5::locate(source, {dataset, fields});
        const TypeNode& type = *located.leaf.type;
        row.type = typeName(type);
        if (!located.space.isNull) row.shape = located.extents;
        // A netCDF dimension without a variable has a length, but no values.
        if (located.extents.size() == 1 && hdf5::storedBytesOf(dataset) == 0 &&
            hdf5::isBareDimension(dataset))
            return;
        if (type.dtype) return tasks.push_back(taskFor(row, located));
        for (const TypeNode& member : type.children) {
            if (!type.isStruct() || !(member.innermost().dtype || member.innermost().isStruct())) continue;
            describe(rows_.emplace_back(DatasetStatistics{row.path + '/' + member.name}), dataset,
                     fields + '/' + member.name, tasks);
        }
    }

    TaskBatch::Task taskFor(DatasetStatistics& row, const hdf5::Located& located) {
        const stream::Array array = stream::Array::open(located, source_.raw).withExactIntegers();
        metComplex_ |= isComplex(array.dtype());
        metPacking_ |= !array.notes().empty();
        result_.bytes += array.bytes();
        const auto work = [this, &row, array](const Job& job) {
            try {
                if (TaskBatch::isSmall(array.bytes()) && !hasWideNumbers(array)) {
                    const stream::Pass pass(job);
                    row.statistics = populationOf(array, part_, pass)->describe(-HUGE_VALL, HUGE_VALL);
                } else {
                    Summarized found = statistics(array, part_, job);
                    row.statistics = std::move(found.statistics);
                    // Only a large array, which runs alone, can have gone to a GPU.
                    if (found.device.isGpu()) result_.device = found.device;
                }
                row.statistics->histogram = {};
            } catch (const Error& error) {
                noteProblem(row, error);
            }
        };
        const std::uint64_t stored = hdf5::storedBytesOf(located.dataset);
        return {array.bytes(),
                located.fields.empty() ? stored : stored / located.type->size * located.leaf.type->size, work,
                [&row](Letter& letter) { letter.carry(row.statistics, row.problem); }};
    }

    const Source& source_;
    ComplexPart part_;
    std::deque<DatasetStatistics> rows_;
    TaskBatch tasks_;
    GroupStatistics result_{.device = Device::cpu()};
    std::vector<std::string> unfollowed_;
    bool metComplex_ = false;
    bool metPacking_ = false;
};

} // namespace

bool namesGroup(const Source& source) {
    return isInHdf5(source) && hdf5::resolve(source).object.kind == ObjectKind::Group;
}

GroupStatistics groupStatistics(const Source& group, ComplexPart part, const Job& job) {
    const hdf5::Object top = hdf5::resolve(group).object;
    if (top.kind != ObjectKind::Group) throw Error(Status::WrongObjectKind, group.text() + " is not a group");
    ranks::requireSameFiles(std::array{top.file->version()}, top.file->path());
    GroupDescriber describer(group, top, part, job);
    return stream::FileWatch(top).during([&] {
        hdf5::walkTree(
            top, group.path, job, [&](const hdf5::WalkStep& step) { describer.visit(step); },
            [&](const std::string& path, const Error& error) { describer.addDamaged(path, error); });
        return std::move(describer).finish();
    });
}

} // namespace h5prism::datasets
