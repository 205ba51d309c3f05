#include "engine/datasets/measure/exact_reader.hpp"

#include "engine/core/number_text.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/unpacking.hpp"

namespace h5prism::datasets {

bool hasWideNumbers(const stream::Array& array) {
    return array.stored() != nullptr && isWiderThanFloat64(*array.stored()->located.leaf.type) &&
           !array.unpacking().converts();
}

void addRoundingNote(const stream::Array& array, const std::string& prefix, std::vector<std::string>& notes) {
    if (array.stored() == nullptr) return;
    const TypeNode& stored = *array.stored()->located.leaf.type;
    if (isWiderThanFloat64(stored) || (isWideInteger(*stored.dtype) && !isInteger(array.valueType())))
        notes.push_back(prefix +
                        "The stored numbers may have more digits than float64, and were rounded to it.");
}

const std::byte* ExactTile::element(std::uint64_t index) const {
    return static_cast<const std::byte*>(values_.data) + index * byteSize(values_.dtype());
}

bool ExactTile::isMissing(std::uint64_t index) const {
    return mark_ && isMarked(mark_, element(index), byteSize(values_.dtype()));
}

ExactNumber ExactTile::operator[](std::uint64_t index) const {
    if (isMissing(index)) return ExactNumber::missing();
    return stored_ ? ExactNumber(*stored_->type, stored_->at(index))
                   : ExactNumber(values_.dtype(), element(index));
}

std::string ExactTile::text(std::uint64_t index) const {
    if (isMissing(index)) return "missing";
    return stored_ ? hdf5::formatStored(*stored_->type, stored_->at(index))
                   : formatNumber(values_.dtype(), element(index));
}

ExactReader::ExactReader(const stream::Array& array, stream::TilePlan& plan)
    : mark_(array.missingMark()), input_(plan.inputs.size()) {
    plan.inputs.push_back(array);
    if (hasWideNumbers(array)) stored_.emplace(array.stored()->locate(array.selection()), plan);
}

ExactTile ExactReader::read(stream::PassTile& tile) const {
    ExactTile values;
    values.mark_ = mark_;
    if (stored_) values.stored_ = stored_->read(tile, tile.box());
    if (!stored_ || mark_) values.values_ = tile.read(input_);
    return values;
}

ExactValue exactValueAt(const stream::Array& array, const Coordinates& at, const Job& job) {
    stream::TilePlan plan{.tiles = array.tiles(), .box = Box{at, Extents(at.size(), 1)}};
    const ExactReader reader(array, plan);
    std::optional<ExactValue> value;
    const Job quiet = job.quiet();
    stream::Pass(quiet).forEachTile(plan, [&](stream::PassTile& tile) {
        const ExactTile one = reader.read(tile);
        value = {one[0], one.text(0)};
    });
    return value.value();
}

} // namespace h5prism::datasets
