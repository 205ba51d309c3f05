#include "engine/datasets/convert/axis_values.hpp"

#include "engine/datasets/convert/carried_attributes.hpp"
#include "engine/datasets/convert/conversion.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/values/values.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/traverse.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

/// An axis is read in tiles, because it may be longer than the memory.
constexpr std::uint64_t kTileValues = 1 << 18;

void requireSound(const stream::Array& array, const Job& job) {
    stream::forEachTile(array, array.tiles(), job.quiet(), [](const stream::Tile&) {});
}

/// Visits one tile after another, on the calling thread.
void forEachBox(const Tiling& tiles, const Job& job, const std::function<void(const Box&)>& visit) {
    const Job quiet = job.quiet();
    stream::Pass(quiet).forEachTile({.tiles = tiles, .inOrder = true},
                                    [&](const stream::PassTile& tile) { visit(tile.box()); });
}

HostTensor readBox(const stream::Array& array, const Box& box, DType dtype, const Job& job) {
    HostTensor values(dtype, box.extents);
    read(array.sliced(selectBox(box)), values.view(), {}, job.quiet());
    return values;
}

/// The type that a format without small floats stores numbers in.
DType typeWithin(hdf5::FileFormat format, DType dtype) {
    return hdf5::formatHolds(format, dtype) ? dtype : DType::Float32;
}

} // namespace

AxisValues::AxisValues(const Source& scale, const AxisLabels& axis, const Job& job)
    : job_(job), key_(scale.text()), units_(axis.units), calendar_(axis.calendar) {
    if (isInHdf5(scale)) {
        scale_ = hdf5::locate(scale);
        extents_ = selectedExtents(scale_->selection);
        units_ = hdf5::unitsOf(*scale_);
        calendar_ = hdf5::cfCalendar(scale_->dataset, units_);
    }
    if (isText()) {
        static_cast<void>(texts());
    } else {
        arrays_.push_back(
            (scale_ ? stream::Array::open(*scale_, false) : stream::Array::open(scale)).withExactIntegers());
        extents_ = arrays_[0].extents();
        requireSound(arrays_[0], job);
    }
}

AxisValues::AxisValues(const Bins& bins, const AxisLabels& axis, const Job& job)
    : job_(job),
      key_(bins.starts.text() + ' ' + bins.ends.text()),
      arrays_{stream::Array::open(bins.starts), stream::Array::open(bins.ends)},
      extents_(arrays_[0].extents()),
      units_(axis.units),
      calendar_(isInHdf5(bins.starts) ? hdf5::cfCalendar(hdf5::locate(bins.starts)->dataset, units_)
                                      : axis.calendar) {
    for (const stream::Array& array : arrays_) requireSound(array, job);
}

HostTensor AxisValues::numbers(const Box& box) const {
    if (arrays_.size() == 1) return readBox(arrays_[0], box, arrays_[0].dtype(), job_);
    HostTensor middles = readBox(arrays_[0], box, DType::Float64, job_);
    const HostTensor ends = readBox(arrays_[1], box, DType::Float64, job_);
    std::ranges::transform(middles.values<double>(), ends.values<double>(), middles.values<double>().begin(),
                           [](double start, double end) { return start / 2 + end / 2; });
    return middles;
}

std::vector<std::string> AxisValues::texts() const {
    std::vector<std::string> texts;
    if (elementCount(extents_) == 0) return texts;
    const hdf5::Values values = stream::FileWatch(*scale_, scale_->selection).during([this] {
        return hdf5::readValues(*scale_, scale_->selection);
    });
    for (std::uint64_t index = 0; index < values.size(); ++index)
        texts.emplace_back(hdf5::stringAt(*values.type, values.at(index)));
    return texts;
}

bool AxisValues::equals(const AxisValues& other) const {
    if (extents_ != other.extents_ || units_ != other.units_ || calendar_ != other.calendar_ ||
        isText() != other.isText())
        return false;
    if (isText()) return texts() == other.texts();
    bool isEqual = true;
    forEachBox(tileInRows(extents_, kTileValues), job_, [&](const Box& box) {
        if (!isEqual) return;
        const HostTensor mine = numbers(box);
        const HostTensor theirs = other.numbers(box);
        HostTensor retyped(mine.dtype(), mine.extents());
        isEqual = !isComplex(mine.dtype()) && !isComplex(theirs.dtype()) &&
                  ops::convertAndReport(retyped.view(), theirs.view()).changed == 0 &&
                  std::ranges::equal(mine.bytes(), retyped.bytes());
    });
    return isEqual;
}

void AxisValues::write(hdf5::Writer& writer, const std::string& name) const {
    if (isText()) {
        const std::vector<std::string> all = texts();
        std::vector<const char*> pointers(all.size());
        std::ranges::transform(all, pointers.begin(), [](const std::string& text) { return text.c_str(); });
        writer.writeRecords(name, {.kind = TypeClass::VariableString}, extents_,
                            all.empty() ? nullptr : static_cast<const void*>(pointers.data()));
        std::vector<std::string> notes;
        carryAttributes(scale_->dataset, {.sliced = true}, false, writer, name, notes);
    } else if (arrays_.size() == 1) {
        ConvertOptions options;
        if (!hdf5::formatHolds(formatOf(writer), arrays_[0].dtype())) options.to = DType::Float32;
        ConversionPlan plan = scale_ ? ConversionPlan::of(*scale_, options, formatOf(writer))
                                     : ConversionPlan::of(arrays_[0], options, formatOf(writer));
        convertInto(writer, name, std::move(plan), options, {{.memory = job_.settings.memory}, job_.stop});
    } else {
        hdf5::DatasetWriter& dataset = writer.createDataset(name, {DType::Float64, extents_});
        forEachBox(dataset.chunks().joinedInRows(kTileValues), job_,
                   [&](const Box& box) { dataset.write(box.origin, numbers(box).view()); });
    }
    if (scale_) return;
    if (!units_.empty()) writer.setAttribute(name, "units", units_);
    if (!calendar_.empty()) writer.setAttribute(name, "calendar", calendar_);
}

void writeBounds(const Bins& bins, hdf5::Writer& writer, const std::string& name, const Job& job) {
    std::array sides{stream::Array::open(bins.starts), stream::Array::open(bins.ends)};
    for (stream::Array& side : sides) {
        if (side.origin().packing.onlyDefaultFill) side = side.withExactIntegers();
    }
    const std::uint64_t count = sides[0].extents().at(0);
    const DType dtype = typeWithin(formatOf(writer), sides[0].dtype());
    hdf5::DatasetWriter& dataset = writer.createDataset(name, {dtype, {count, 2}});
    forEachBox(tileInRows({count}, kTileValues), job, [&](const Box& box) {
        HostTensor bounds(dtype, {box.extents[0], 2});
        for (std::size_t side = 0; side < sides.size(); ++side) {
            const Tensor column = bounds.view().sliced(Selection{{0, box.extents[0]}, Range::index(side)});
            read(sides.at(side).sliced(selectBox(box)), column, {}, job.quiet());
        }
        dataset.write({box.origin[0], 0}, bounds.view());
    });
}

} // namespace h5prism::datasets
