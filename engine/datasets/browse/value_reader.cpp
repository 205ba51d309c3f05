#include "engine/datasets/browse/value_reader.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/datasets/tables/records.hpp"
#include "engine/datasets/tables/table_source.hpp"
#include "engine/hdf5/values/stored_number.hpp"
#include "engine/stream/traverse.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

/// An array that would need more columns than this is shown in one.
constexpr std::uint64_t kSpreadColumns = 64;

bool isSpread(const TypeNode& type, std::uint64_t columnsPerItem) {
    return elementCount(type.extents) <= kSpreadColumns / columnsPerItem;
}

std::uint64_t countColumns(const TypeNode& type) {
    if (type.kind == TypeClass::Array) {
        const std::uint64_t perItem = countColumns(type.children.front());
        return isSpread(type, perItem) ? perItem * elementCount(type.extents) : 1;
    }
    std::uint64_t count = 0;
    for (std::size_t index = 0; type.isStruct() && index < type.children.size(); ++index) {
        count += countColumns(type.children[index]);
    }
    return std::max<std::uint64_t>(count, 1);
}

void addColumns(const Column& value, std::vector<Column>& columns) {
    const TypeNode& type = *value.type;
    if (type.isStruct() && !type.children.empty()) {
        for (const TypeNode& field : type.children) {
            addColumns({value.name + (value.name.empty() ? "" : "/") + field.name, &field,
                        value.offset + field.offset},
                       columns);
        }
    } else if (type.kind == TypeClass::Array && isSpread(type, countColumns(type.children.front()))) {
        const TypeNode& item = type.children.front();
        for (std::uint64_t index = 0; index < elementCount(type.extents); ++index) {
            addColumns({fmt::format("{}[{}]", value.name, fmt::join(unravel(index, type.extents), ",")),
                        &item, value.offset + index * item.size},
                       columns);
        }
    } else {
        columns.push_back(value);
    }
}

/// Finds the way from `type` down to a column, which lies `offset` bytes into it. False if there is none.
bool tracePath(const TypeNode& type, std::uint64_t offset, const Column& column, ColumnField& field) {
    if (&type == column.type) return true;
    if (type.kind == TypeClass::Array) {
        const TypeNode& item = type.children.front();
        if (!tracePath(item, offset % item.size, column, field)) return false;
        const Coordinates at = unravel(offset / item.size, type.extents);
        field.item.insert(field.item.begin(), at.begin(), at.end());
        return true;
    }
    for (const TypeNode& member : type.children) {
        const bool holds = offset - member.offset < member.size;
        if (!holds || !tracePath(member, offset - member.offset, column, field)) continue;
        field.path.insert(0, '/' + member.name);
        return true;
    }
    return false;
}

} // namespace

std::vector<Column> columnsOf(const TypeNode& type) {
    std::vector<Column> columns;
    addColumns({"", &type}, columns);
    return columns;
}

ColumnField fieldOf(const TypeNode& element, const Column& column) {
    ColumnField field{column.name};
    tracePath(element, column.offset, column, field);
    return field;
}

TypeNode booleanType(DType dtype) {
    TypeNode type = hostType(dtype);
    type.kind = TypeClass::Enum;
    type.members = {{"FALSE", 0}, {"TRUE", 1}};
    return type;
}

TypeNode hostType(DType dtype) {
    TypeNode type{.kind = isInteger(dtype) ? TypeClass::Integer : TypeClass::Float,
                  .size = byteSize(dtype),
                  .dtype = dtype,
                  .exact = true};
    type.number = {.isSigned = !isUnsigned(dtype), .bits = static_cast<std::uint32_t>(8 * type.size)};
    if (!isComplex(dtype)) return type;
    type.kind = TypeClass::Complex;
    type.children.assign(2, hostType(partType(dtype)));
    type.children[0].name = "real";
    type.children[1].name = "imag";
    type.children[1].offset = type.size / 2;
    return type;
}

ValueReader::ValueReader(const Source& source, Use use) : records_(openTableRecords(source)) {
    // Only an Array can turn missing numbers into NaN. Dates have a missing value of their own.
    const TypeNode* const own = records_ ? records_->type.get() : nullptr;
    if (own != nullptr && use == Use::AllAsNumbers && own->dtype && own->tag.empty() && !own->isBoolean())
        records_ = nullptr;
    if (records_) {
        type_ = records_->type;
        located_ = {
            .source = source, .extents = records_->extents, .selection = selectAll(records_->extents)};
    } else if (isInHdf5(source)) {
        openDataset(source, use);
    } else {
        numbers_ = stream::Array::open(source);
        located_ = {
            .source = source, .extents = numbers_->extents(), .selection = selectAll(numbers_->extents())};
    }
    extents_ = selectedExtents(located_.selection);
    if (numbers_) {
        if (use != Use::AllAsNumbers) numbers_ = numbers_->withExactIntegers();
        type_ = std::make_shared<TypeNode>(hostType(numbers_->dtype()));
    }
    columns_ = columnsOf(*type_);
}

void ValueReader::openDataset(const Source& source, Use use) {
    located_ = hdf5::locate(source);
    type_ = {located_.type, located_.leaf.type};
    if (use != Use::Pages) hdf5::refuseMatlabObject(located_);
    if (!source.raw) matlab_ = hdf5::matlabKind(located_);
    packing_ = hdf5::readPacking(located_);
    // Reading as an Array would lose an enum's names, a bitfield's hex and a wide float's last digits.
    const bool isPlain = type_->exact && type_->kind != TypeClass::Enum && type_->kind != TypeClass::Bitfield;
    const bool needsStream = packing_.scales() || packing_.isUnsigned || !packing_.masks.empty();
    if (needsStream || (use != Use::Pages && isPlain) || (use == Use::AllAsNumbers && !packing_.empty()))
        numbers_ = stream::Array::open(located_, source.raw);
}

const hdf5::Object& ValueReader::owner() const { return records_ ? records_->owner : located_.dataset; }

std::vector<FileVersion> ValueReader::files() const {
    if (!isComputed()) return {located_.dataset.file->version()};
    return filesOf(records_ ? records_->inputs : std::vector{*numbers_});
}

std::string ValueReader::columnName(std::uint64_t column, bool hasColumnAxis) const {
    const std::string& name = columns_[column % columns_.size()].name;
    if (!hasColumnAxis) return name.empty() ? "value" : name;
    return std::to_string(column / columns_.size()) + (name.empty() ? "" : "/") + name;
}

std::vector<std::string> ValueReader::notes() const {
    if (records_) return records_->notes;
    return numbers_ ? numbers_->notes() : packing_.explained();
}

std::uint64_t ValueReader::bytesPerValue() const {
    if (records_) return records_->bytesPerValue;
    if (numbers_) return type_->size;
    // libhdf5 reads whole leaves, however few of their items are selected.
    std::uint64_t unselected = 1;
    for (std::size_t axis = located_.space.extents.size(); axis < located_.extents.size(); ++axis) {
        unselected *=
            divideUp(located_.extents[axis], std::max<std::uint64_t>(located_.selection[axis].count, 1));
    }
    constexpr std::uint64_t kGuessedIndirectBytes = 256;
    return unselected * type_->size + (type_->isIndirect() ? kGuessedIndirectBytes : 0);
}

hdf5::Values ValueReader::read(const Box& box, const Job& job) const {
    if (records_) {
        records_->requireReadable();
        hdf5::Values values = records_->read(box, job);
        records_->requireUnchanged();
        return values;
    }
    if (!numbers_) return hdf5::readValues(located_, place(box));
    const auto tensor = std::make_shared<HostTensor>(numbers_->dtype(), box.extents);
    stream::readInto(numbers_->sliced(selectBox(box)), tensor->view(), job.quiet());
    return {located_.dataset,       type_.get(), box.extents, hdf5::packedStrides(box.extents, type_->size),
            tensor->bytes().data(), tensor};
}

Cell ValueReader::cell(const hdf5::ValueText& text, const Column& column, const std::byte* element) const {
    if (records_) return records_->cell(text, column, element);
    if (numbers_ ? isMarked(numbers_->missingMark(), element, type_->size)
                 : packing_.marksMissing() && packing_.excludes(hdf5::realAt(*type_, element)))
        return {.kind = CellKind::Missing};
    if (matlab_ != hdf5::MatlabKind::Plain && type_->kind == TypeClass::Integer) {
        const Int128 code = hdf5::integerAt(*type_, element);
        if (isLogical()) return {code != 0 ? "true" : "false"};
        return {hdf5::matlabCharacter(code)};
    }
    return text.cell(*column.type, element + column.offset);
}

} // namespace h5prism::datasets
