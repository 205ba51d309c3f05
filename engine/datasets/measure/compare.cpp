#include "engine/datasets/measure/compare.hpp"

#include "engine/core/error.hpp"
#include "engine/core/ranks.hpp"
#include "engine/datasets/convert/label_results.hpp"
#include "engine/datasets/measure/compare_arrays.hpp"
#include "engine/datasets/measure/compare_folders.hpp"
#include "engine/datasets/measure/compare_objects.hpp"
#include "engine/datasets/measure/exact_reader.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/datasets/tables/table_source.hpp"
#include "engine/hdf5/objects/located.hpp"
#include "engine/hdf5/write/writer.hpp"
#include "engine/stream/box_relay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace h5prism::datasets {
namespace {

std::vector<std::string> notesOn(const stream::Array& a, const stream::Array& b, const Differences& found) {
    std::vector<std::string> notes;
    for (const auto& [prefix, array] : {std::pair("Data: ", &a), std::pair("Reference: ", &b)}) {
        for (const std::string& note : array->notes(0)) notes.push_back(prefix + note);
        if (!hasWideNumbers(*array)) addRoundingNote(*array, prefix, notes);
    }
    if (found.missing != 0) notes.emplace_back("Missing values are compared as NaN.");
    if (found.nonFinite != 0 && found.worst) {
        notes.push_back(fmt::format("The RMS error, SNR and EVM leave out the elements that are missing, NaN "
                                    "or infinite on either side ({} in all).",
                                    found.nonFinite));
    }
    return notes;
}

/// The data's axes, or else the reference's. A unit holds only if both have it, and a difference of dates is
/// no date.
Labels labelsOfDifference(const stream::Array& a, const stream::Array& b, const Job& job) {
    const Labels data = labelsOf(a, job).reduced({}, ReduceOp::Sum);
    const Labels reference = labelsOf(b, job).reduced({}, ReduceOp::Sum);
    const bool hasAxes = std::ranges::any_of(data.axes, [](const AxisLabels& axis) {
        return axis.isDimension || axis.hasCoordinates() || !axis.label.empty();
    });
    return {.axes = hasAxes ? data.axes : reference.axes,
            .units = data.units == reference.units ? data.units : ""};
}

} // namespace

Compared compare(const stream::Array& a, const stream::Array& b, const CompareOptions& options,
                 const Job& job) {
    options.tolerance.check();
    Compared result{.report = {.objects = 1}};
    if (a.extents() != b.extents()) {
        result.device = stream::chooseDevice({}, job);
        result.report.add(contrastFinding("", Finding::Aspect::Shape, formatExtents(a.extents()),
                                          formatExtents(b.extents())));
        if (options.difference) result.notes.emplace_back("The shapes differ, so no difference was written.");
        return result;
    }

    ArrayPair pair{a.withExactIntegers(), b.withExactIntegers(), options.tolerance};
    std::optional<hdf5::Writer> writer;
    std::optional<stream::BoxRelay> relay;
    if (options.difference) {
        const hdf5::DatasetLayout layout{differenceType(a.dtype(), b.dtype()), a.extents()};
        stream::BoxRelay::Sink write;
        if (ranks::isFirst()) {
            const ranks::Alone alone;
            writer.emplace(*options.difference,
                           hdf5::WritePlan{.bytes = layout.certainBytes(), .layouts = {layout}}, job);
            result.notes = labelResults(*writer, {{"", a.extents(), labelsOfDifference(a, b, job)}}, job);
            write = [dataset = &writer->createDataset("", layout)](
                        const Box& box, const ConstTensor& values) { dataset->write(box.origin, values); };
        }
        result.difference = TensorDescriptor::rowMajor(layout.dtype, layout.extents);
        pair.difference = &relay.emplace(write);
        relay->mailing().bytesInAll = result.difference->spanBytes();
    }
    Differences& found = result.report.values.emplace();
    result.device = stream::Pass::run(workOf(pair), job,
                                      [&](const stream::Pass& pass) { found = compareIn(pass, pair); });
    result.report.mismatches = found.mismatches;
    if (found.worst)
        std::tie(result.report.worstValue, result.report.worstReference) = contrast(pair, *found.worst, job);
    std::ranges::move(notesOn(pair.a, pair.b, found), std::back_inserter(result.notes));
    result.bytes = pair.a.bytes() + pair.b.bytes();
    if (!writer) return result;
    if (found.missing != 0 && result.difference->dtype() == DType::Float64) {
        const double fill = std::numeric_limits<double>::quiet_NaN();
        writer->setAttribute("", "_FillValue",
                             ConstTensor{TensorDescriptor::rowMajor(DType::Float64, {1}), &fill});
    }
    writer->commit();
    return result;
}

Compared compare(const Source& a, const Source& b, const CompareOptions& options, const Job& job) {
    options.tolerance.check();
    if (namesFolder(a) || namesFolder(b)) return compareFolders(a, b, options, job);
    // Groups whose matrices are equal may still differ in their other members.
    if ((!isInHdf5(a) || !isInHdf5(b)) && (options.difference || !holdMoreThanMatrices(a, b, job)))
        return compare(stream::Array::open(a), stream::Array::open(b), options, job);
    const hdf5::Resolved aPlace = hdf5::resolve(a);
    const hdf5::Resolved bPlace = hdf5::resolve(b);
    const bool datasets =
        aPlace.object.kind == ObjectKind::Dataset && bPlace.object.kind == ObjectKind::Dataset;
    if (!datasets && !options.difference)
        return compareObjects({a, aPlace.object}, {b, bPlace.object}, options.tolerance,
                              {options.exclusions, a, b}, job);

    // These refuse whatever has no difference to write.
    const hdf5::Located aValues = hdf5::locate(a, aPlace);
    const hdf5::Located bValues = hdf5::locate(b, bPlace);
    const bool numbers = aValues.leaf.type->dtype && bValues.leaf.type->dtype;
    // An array does not know a null dataspace from an empty one.
    if (options.difference || (numbers && aValues.space.isNull == bValues.space.isNull)) {
        return compare(stream::Array::open(aValues, a.raw), stream::Array::open(bValues, b.raw), options,
                       job);
    }
    return compareDatasets(aValues, bValues, options.tolerance, {options.exclusions, a, b}, job);
}

} // namespace h5prism::datasets
