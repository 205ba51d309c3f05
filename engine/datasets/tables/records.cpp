#include "engine/datasets/tables/records.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/measure/stored_rows.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/hdf5/values/pack_numbers.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/traverse.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kReadBytes = 512U << 10;

/// Whole chunks of rows that take about kReadBytes.
std::uint64_t rowsPerReadOf(const stream::Array& array) {
    if (array.extents().empty() || elementCount(array.extents()) == 0) return 1;
    const std::uint64_t rowValues = elementCount(array.extents()) / array.extents()[0];
    const std::uint64_t values =
        std::max(kReadBytes / byteSize(array.dtype()), array.origin().costs.valuesPerParallelRead);
    return roundUp(divideUp(values, rowValues), array.chunks().tileExtents()[0]);
}

/// `array` has the axes of the box, and perhaps one more along the bytes of a value.
hdf5::Values readArray(const Records& records, const stream::Array& array, const Box& box, const Job& job) {
    Selection selection = selectAll(array.extents());
    std::ranges::copy(selectBox(box), selection.begin());
    const stream::Array part = array.sliced(selection);
    const auto tensor = std::make_shared<HostTensor>(part.dtype(), part.extents());
    stream::readInto(part, tensor->view(), job.quiet());
    return {records.owner,
            records.type.get(),
            box.extents,
            hdf5::packedStrides(box.extents, records.type->size),
            tensor->bytes().data(),
            tensor};
}

class ArrayRecords final : public Records {
public:
    explicit ArrayRecords(const stream::Array& array) {
        numbers = array.withExactIntegers();
        name = array.name();
        type = std::make_shared<TypeNode>(isBoolean(array) ? booleanType(numbers->dtype())
                                                           : hostType(numbers->dtype()));
        extents = array.extents();
        mark = numbers->missingMark();
        notes = numbers->origin().packing.notes;
        inputs = {*numbers};
        rowsPerRead = rowsPerReadOf(*numbers);
        bytesPerValue = type->size;
        isScattered = array.origin().costs.valuesPerParallelRead != 0;
    }

    [[nodiscard]] hdf5::Values read(const Box& box, const Job& job) const override {
        return readArray(*this, *numbers, box, job);
    }
};

class StoredRecords final : public Records {
public:
    explicit StoredRecords(const Source& source) : reader_(source, ValueReader::Use::AllAsText) {
        const hdf5::Located& located = reader_.located();
        name = located.name();
        type = {std::shared_ptr<void>(), &reader_.type()};
        extents = reader_.extents();
        owner = located.dataset;
        notes = reader_.notes();
        inputs = {type->dtype ? stream::Array::open(located, source.raw) : bytesOfElements(located)};
        rowsPerRead = rowsPerReadOf(inputs[0]);
        bytesPerValue = reader_.bytesPerValue();
        readsBytes_ = !type->dtype && !type->isIndirect() && !located.padding;
    }

    // As an array of bytes, structs and text are read outside libhdf5's lock, and their chunks are cached.
    [[nodiscard]] hdf5::Values read(const Box& box, const Job& job) const override {
        return readsBytes_ ? readArray(*this, inputs[0], box, job) : reader_.read(box, job);
    }
    [[nodiscard]] Cell cell(const hdf5::ValueText& text, const Column& column,
                            const std::byte* element) const override {
        return reader_.cell(text, column, element);
    }

private:
    ValueReader reader_;
    bool readsBytes_ = false;
};

class RecordsArray final : public ComputedOrigin {
public:
    explicit RecordsArray(std::shared_ptr<const Records> records) : records_(std::move(records)) {
        text = records_->name;
        storedType = *records_->type->dtype;
        extents = records_->extents;
        mark = records_->mark;
        isBoolean = records_->type->isBoolean();
        for (const stream::Array& input : records_->inputs) addInput(input);
        setKey(records_->operation);
        packing.notes = records_->notes;
        if (mark) packing.missingRules = {"in the table"};
        costs.readerBytes = elementCount(records_->tiles().tileExtents()) * records_->bytesPerValue;
        if (records_->isScattered) costs.valuesPerParallelRead = elementCount(records_->tiles().cell());
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& /*array*/, const Job& job,
                                                 stream::Visits /*visits*/) const override {
        return std::make_unique<RecordsReader>(records_, job);
    }
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t /*valueBytes*/) const override {
        return tileInRows(selectedExtents(selection), elementCount(records_->tiles().cell()));
    }
    void requireReadable(const Selection& /*selection*/) const override { records_->requireReadable(); }

private:
    class RecordsReader final : public Reader {
    public:
        RecordsReader(std::shared_ptr<const Records> records, const Job& job)
            : records_(std::move(records)), job_(job) {}

        void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
            const std::shared_ptr<const Records> part = picked(records_, {}, undropped(selection));
            const hdf5::Values values = part->read(wholeBox(part->extents), job_);
            hdf5::packNumbers(*values.type, values.first, values.strides, values.extents, target,
                              targetStrides);
        }
        std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

    private:
        std::shared_ptr<const Records> records_;
        const Job& job_;
    };

    std::shared_ptr<const Records> records_;
};

} // namespace

Cell Records::cell(const hdf5::ValueText& text, const Column& column, const std::byte* element) const {
    if (isMarked(mark, element, type->size)) return {.kind = CellKind::Missing};
    return text.cell(*column.type, element + column.offset);
}

std::vector<std::uint64_t> Records::indicesOf(std::uint64_t /*first*/, std::uint64_t /*count*/) const {
    return {};
}

std::string keyOf(const std::string& operation, const std::vector<stream::Array>& inputs) {
    std::string all = operation;
    for (const stream::Array& input : inputs) {
        const std::string own = stream::keyOf(input);
        if (own.empty()) return {};
        all += fmt::format(" {}:{}", own.size(), own);
    }
    return all;
}

std::vector<FileVersion> filesOf(const std::vector<stream::Array>& inputs) {
    std::vector<FileVersion> files;
    for (const stream::Array& input : inputs)
        files.insert(files.end(), input.origin().files.begin(), input.origin().files.end());
    return files;
}

void Records::requireReadable() const {
    for (const stream::Array& input : inputs) input.origin().requireReadable(input.selection());
}

void Records::requireUnchanged() const {
    for (const stream::Array& input : inputs) input.origin().requireUnchanged();
}

Tiling Records::tiles() const {
    constexpr std::uint64_t kMostBytes = 4U << 20;
    if (extents.empty() || elementCount(extents) == 0) return tileInRows(extents, 1);
    const std::uint64_t values = std::min(rowsPerRead, extents[0]) * (elementCount(extents) / extents[0]);
    return tileInRows(extents, isScattered ? values : std::min(values, kMostBytes / bytesPerValue));
}

std::shared_ptr<const Records> recordsOf(const stream::Array& array) {
    return std::make_shared<ArrayRecords>(array);
}

std::shared_ptr<const Records> storedRecords(const Source& source) {
    return std::make_shared<StoredRecords>(source);
}

stream::Array arrayOf(const std::shared_ptr<const Records>& records) {
    if (records->numbers) return *records->numbers;
    const TypeNode& type = *records->type;
    if (type.dtype) return stream::Array(std::make_shared<const RecordsArray>(records));
    const auto numeric = std::ranges::find_if(
        type.children, [](const TypeNode& member) { return member.dtype && member.kind != TypeClass::Time; });
    const bool hasHint = type.isStruct() && numeric != type.children.end();
    throw Error(Status::UnsupportedDatatype,
                fmt::format("{} holds {} values, not numbers{}", records->name, typeName(type),
                            hasHint ? "; name a column, as in /" + numeric->name : ""));
}

void widenIntegers(const ConstTensor& integers, std::uint64_t* into) {
    visitDType(integers.dtype(), [&]<class T>(TypeTag<T>) {
        if constexpr (std::is_integral_v<T>)
            std::copy_n(static_cast<const T*>(integers.data), integers.descriptor.size(), into);
    });
}

std::optional<std::string_view> textAt(const Records& records, const std::byte* element) {
    if (isMarked(records.mark, element, sizeof(const char*))) return std::nullopt;
    return hdf5::stringAt(*records.type, element);
}

} // namespace h5prism::datasets
