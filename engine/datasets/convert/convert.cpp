#include "engine/datasets/convert/convert.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/convert/carried_attributes.hpp"
#include "engine/datasets/convert/conversion.hpp"
#include "engine/datasets/convert/conversion_pass.hpp"
#include "engine/datasets/convert/label_results.hpp"
#include "engine/datasets/measure/exact_number.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/datasets/tables/table_source.hpp"
#include "engine/stream/unpacking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace h5prism::datasets {
namespace {

/// If a converted value would equal the mark for missing values, chooses another mark. That costs a pass.
void settleMark(ConversionPlan& plan, const Job& job) {
    if (!plan.choosesMark()) return;
    const PassReport trial = runPass(plan, nullptr, job);
    if (trial.marks.collisions == 0) return;
    if (!trial.marks.anyMissing && (plan.format != hdf5::FileFormat::Netcdf || byteSize(plan.target) == 1)) {
        plan.marks.reset();
    } else if (trial.unused || plan.rules.saturate) {
        plan.marks->target = trial.unused.value_or(plan.marks->target);
        plan.marks->nudges = plan.statesMark = true;
    }
}

/// The loss, in which a value that was moved off the mark counts as one that did not fit.
LossReport lossOf(const ConversionPlan& plan, const PassReport& report) {
    LossReport loss = report.loss;
    if (!plan.marks || report.marks.collisions == 0) return loss;
    // Those that were changed or clamped on their way to the mark are counted already.
    loss.changed = std::max(loss.changed, report.marks.collisions);
    loss.clamped = std::max(loss.clamped, report.marks.collisions);
    loss.merge({.largestError = 1,
                .worst = report.marks.firstCollision,
                .firstClamped = report.marks.firstCollision});
    return loss;
}

double relativeErrorOf(const LossReport& loss, const PassReport& report) {
    return loss.largestError == 0 ? 0 : loss.largestError / report.largestValue;
}

/// Scaling is done in float64, which may round the stored numbers before it starts.
LossReport withLossBeforeScaling(const ConversionPlan& plan, const LossReport& loss, const Job& job) {
    if (loss.changed != 0 || !plan.unpacks || !plan.packing.scales()) return loss;
    hdf5::Located raw = *plan.source;
    if (!isWiderThanFloat64(*raw.leaf.type) && !isWideInteger(*raw.leaf.type->dtype)) return loss;
    raw.source.raw = true;
    const ConversionPlan stored = ConversionPlan::of(raw, {.to = DType::Float64}, hdf5::FileFormat::Plain);
    LossReport before = runPass(stored, nullptr, job.quiet()).loss;
    before.largestError *= std::abs(plan.packing.scale.value_or(1));
    return before;
}

void requireMeaningKept(const ConversionPlan& plan, const PassReport& report) {
    const stream::Array& array = plan.array;
    if (report.marks.collisions != 0 && !plan.marks->nudges) {
        throw Error(Status::ValueOutOfRange,
                    fmt::format("The value of {} at {} would read as missing in {}, which has no unused "
                                "number to serve as the fill value",
                                array.name(),
                                formatCoordinates(unravel(report.marks.firstCollision, array.extents())),
                                dtypeName(plan.target)),
                    plan.isRaw() ? Remedy::UnpackOrWidenType : Remedy::WidenType);
    }
    if (report.firstConfused != kNowhere) {
        throw Error(
            Status::ConversionFailed,
            fmt::format("As {}, the stored value of {} at {} would no longer tell whether it is missing",
                        dtypeName(plan.target), array.name(),
                        formatCoordinates(unravel(report.firstConfused, array.extents()))),
            Remedy::Unpack);
    }
    if (plan.unpacks || report.loss.clamped == 0) return;
    const hdf5::Packing& packing = plan.packing;
    const auto fits = [&](std::optional<long double> number) {
        return !number || Element(*number, plan.target).fits;
    };
    if (std::ranges::all_of(packing.missing, fits) && fits(packing.lowest) && fits(packing.highest)) return;
    throw Error(
        Status::ConversionFailed,
        fmt::format("Clamping the stored values of {} to {} would turn missing values into ordinary numbers",
                    array.name(), dtypeName(plan.target)),
        Remedy::Unpack);
}

Changes describeChanges(const ConversionPlan& plan, const PassReport& report) {
    const hdf5::Located& source = *plan.source;
    const bool namesMark =
        plan.marks && (plan.unpacks || !plan.marks->source) && (plan.statesMark || report.marks.anyMissing);
    return {.packing = plan.packing,
            .unpacked = plan.unpacks,
            .dtype = plan.target,
            .retyped = plan.retypes(),
            .mark = namesMark ? MissingMark(plan.marks->target) : std::nullopt,
            .part = plan.rules.part,
            .isFieldOrPart = !source.fields.empty() || (isComplex(plan.readAs) && !isComplex(plan.target)),
            .values = report.loss.changed != 0,
            .sliced = source.selection != selectAll(source.extents),
            .axes = !std::ranges::is_sorted(plan.order) || plan.order.size() != source.space.extents.size()};
}

std::vector<std::string> notesOn(const ConversionPlan& plan) {
    std::vector<std::string> notes = plan.isRaw() ? std::vector<std::string>{} : plan.packing.notes;
    if (plan.source && plan.source->leaf.type->kind == TypeClass::Enum && plan.target != DType::Bit)
        notes.emplace_back("The result holds the enum's numbers, without its names.");
    return notes;
}

Labels labelsOfResult(const ConversionPlan& plan, const Job& job) {
    // A dataset's unit and the like come with its other attributes.
    if (plan.source) return {labelsOf(*plan.source, job).permuted(plan.order).axes};
    Labels labels = labelsOf(plan.array, job).permuted(plan.order);
    if (plan.rules.part == ComplexPart::Phase || plan.array.unpacking().form().part == ComplexPart::Phase)
        return {labels.axes, "rad"};
    return plan.target == DType::Bit ? Labels{labels.axes} : labels;
}

/// Whether a computed array's missing values become NaN with no mark, since it or the result is complex.
bool writesMissingAsNan(const ConversionPlan& plan) {
    return !plan.source && !isInteger(plan.target) &&
           (hasMissingComplex(plan.array) || (isComplex(plan.target) && plan.array.marksMissing()));
}

/// Returns nothing if the plan's mark turned out to be in use, and `mayGiveUp` is set.
std::optional<Converted> tryConverting(const ConversionPlan& plan, const ConvertOptions& options,
                                       hdf5::Writer& writer, const std::string& name, const Job& job,
                                       bool keepCommand, bool mayGiveUp) {
    // A dataset's mark is named later, among the attributes that it passes on.
    const bool namesMark = !plan.source && plan.marks && plan.statesMark;
    hdf5::DatasetWriter& dataset = createMarkedDataset(
        writer, name, plan.layout(options), namesMark ? MissingMark(plan.marks->target) : std::nullopt);
    if (writesMissingAsNan(plan)) {
        // netCDF allows _FillValue only in the variable's own type, but missing_value in any.
        const double nan = std::numeric_limits<double>::quiet_NaN();
        writer.setAttribute(name, "missing_value", {TensorDescriptor::rowMajor(DType::Float64, {1}), &nan});
    }
    const PassReport report = runPass(plan, &dataset, job);
    const LossReport loss = withLossBeforeScaling(plan, report.loss, job);
    plan.rules.requireAllowed(loss, plan.array.name(), plan.array.extents(), plan.target);
    if (mayGiveUp && report.marks.collisions != 0 && plan.choosesMark()) return std::nullopt;
    requireMeaningKept(plan, report);

    Converted converted{.dtype = plan.target,
                        .extents = dataset.layout().extents,
                        .loss = lossOf(plan, {loss, report.marks}),
                        .sourceExtents = plan.array.extents(),
                        .sourceBytes = plan.array.bytes(),
                        .storedBytes = dataset.storedBytes(),
                        .device = report.device,
                        .notes = notesOn(plan)};
    converted.relativeError = relativeErrorOf(converted.loss, report);
    if (plan.source) {
        carryAttributes(plan.source->dataset, describeChanges(plan, report), keepCommand, writer, name,
                        converted.notes);
    }
    return converted;
}

} // namespace

Converted convertByPlan(ConversionPlan plan, const ConvertOptions& options, const Destination& destination,
                        const Job& job) {
    const Labels labels = labelsOfResult(plan, job);
    // Values seldom need the usual mark, so only a second attempt pays for the search for another.
    for (const bool isFirst : {true, false}) {
        if (!isFirst) settleMark(plan, job);
        const hdf5::DatasetLayout layout = plan.layout(options);
        hdf5::Writer writer(destination,
                            {.bytes = layout.certainBytes(),
                             .nativeComplex = isComplex(layout.dtype) && layout.complex.isNative(),
                             .layouts = {layout}},
                            job);
        const std::vector<std::string> notes =
            labelResults(writer, {{"", layout.extents, labels, plan.unpacks ? nullptr : &plan.packing}}, job);
        std::optional<Converted> converted = tryConverting(plan, options, writer, "", job, false, isFirst);
        if (!converted) continue;
        converted->notes.insert(converted->notes.end(), notes.begin(), notes.end());
        writer.commit();
        return *converted;
    }
    throw Error(Status::Internal, "The conversion of " + plan.array.name() + " gave up twice");
}

Converted convertInto(hdf5::Writer& writer, const std::string& name, ConversionPlan plan,
                      const ConvertOptions& options, const Job& job, bool keepCommand) {
    settleMark(plan, job.quiet());
    return *tryConverting(plan, options, writer, name, job, keepCommand, false);
}

Converted convertValues(const ConversionPlan& plan, hdf5::DatasetWriter& dataset, const Job& job) {
    const PassReport report = runPassOnCpu(plan, &dataset, job);
    plan.rules.requireAllowed(report.loss, plan.array.name(), plan.array.extents(), plan.target);
    try {
        requireMeaningKept(plan, report);
    } catch (const Error& error) {
        // The user did not ask for stored values here, and so cannot ask for others.
        throw Error(error.status(), error.what(), Remedy::WidenType);
    }
    return {.loss = report.loss,
            .storedBytes = dataset.storedBytes(),
            .relativeError = relativeErrorOf(report.loss, report)};
}

Converted convert(const Source& source, const ConvertOptions& options, const Destination& destination,
                  const Job& job) {
    if (!isInHdf5(source)) {
        const bool leavesMembers = holdMoreThanMatrices(source, source, job);
        Converted converted = convert(stream::Array::open(source), options, destination, job);
        if (leavesMembers) {
            converted.notes.emplace_back("Only the matrix was written, and not the group's other members. "
                                         "A raw conversion copies the whole group.");
        }
        return converted;
    }
    return convert(hdf5::locate(source), options, destination, job);
}

Converted convert(const hdf5::DatasetHandle& source, const ConvertOptions& options,
                  const Destination& destination, const Job& job) {
    const hdf5::FileFormat format = hdf5::formatOfFile(destination.file);
    return convertByPlan(ConversionPlan::of(source, options, format), options, destination, job);
}

Converted convert(const stream::Array& source, const ConvertOptions& options, const Destination& destination,
                  const Job& job) {
    const hdf5::FileFormat format = hdf5::formatOfFile(destination.file);
    return convertByPlan(ConversionPlan::of(source, options, format), options, destination, job);
}

LossReport previewLoss(const hdf5::DatasetHandle& source, const ConvertOptions& options, const Job& job) {
    return previewLoss(stream::Array::open(source, source->source.raw), options, job);
}

LossReport previewLoss(const stream::Array& source, const ConvertOptions& options, const Job& job) {
    ConvertOptions inPlace = options;
    inPlace.permutation.clear();
    const ConversionPlan plan = ConversionPlan::of(source, inPlace, hdf5::FileFormat::Plain);
    PassReport report = runPass(plan, nullptr, job);
    report.loss = withLossBeforeScaling(plan, report.loss, job);
    return report.marks.anyMissing && !report.unused ? lossOf(plan, report) : report.loss;
}

} // namespace h5prism::datasets
