#include "engine/datasets/browse/export_formats.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/browse/browse.hpp"
#include "engine/hdf5/values/pack_numbers.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace h5prism::datasets {
namespace {

std::string pythonTuple(const Extents& extents) {
    std::string text = "(";
    for (const std::uint64_t extent : extents) text += std::to_string(extent) + ",";
    return text + ")";
}

std::string npyDescription(const TypeNode& type, const ValueReader& reader) {
    if (type.isBoolean() && type.size == 1) return "'|b1'";
    if (type.kind == TypeClass::Time && !type.tag.empty()) return "'" + type.tag + "'"; // pandas' dates.
    if (type.dtype) return npyTypeText(numpyType(*type.dtype));
    if (type.kind == TypeClass::Array) {
        return fmt::format("({}, {})", npyDescription(type.children.front(), reader),
                           pythonTuple(type.extents));
    }
    if (type.isStruct()) {
        std::string fields;
        for (const TypeNode& field : type.children) {
            // fmt quotes and escapes a string as Python does.
            fields += fmt::format("({:?}, {}), ", field.name, npyDescription(field, reader));
        }
        return "[" + fields + "]";
    }
    if (type.isIndirect()) {
        throw Error(
            Status::UnsupportedDatatype,
            fmt::format("{} holds {} values, which have no fixed size in a .npy file; export it as .csv",
                        reader.located().name(), type.isText() ? "variable-length string" : typeName(type)));
    }
    return fmt::format("'|{}{}'", type.isText() ? 'S' : 'V', type.size);
}

void appendNpyNumber(std::string& bytes, const TypeNode& type, const std::byte* value) {
    std::array<std::byte, hdf5::kMaxNumberBytes> number{};
    hdf5::decodeNumber(type, value, number.data());
    const auto appendBytes = [&](const void* data, std::size_t size) {
        bytes.append(static_cast<const char*>(data), size);
    };
    const DType wide = numpyType(*type.dtype);
    if (wide == type.dtype) return appendBytes(number.data(), byteSize(wide));
    const DType part = partType(*type.dtype);
    for (std::size_t offset = 0; offset < byteSize(*type.dtype); offset += byteSize(part)) {
        const double real = visitDType(part, [&]<class T>(TypeTag<T>) {
            std::conditional_t<kIsComplex<T> || std::is_same_v<T, Bit>, std::uint8_t, T> stored{};
            std::memcpy(&stored, &number.at(offset), sizeof stored);
            return toDouble(stored);
        });
        const auto single = static_cast<float>(real);
        if (wide == DType::Complex128) appendBytes(&real, sizeof real);
        else appendBytes(&single, sizeof single);
    }
}

/// Fields follow each other without padding.
void appendNpy(std::string& bytes, const TypeNode& type, const std::byte* value) {
    if (type.dtype) {
        appendNpyNumber(bytes, type, value);
    } else if (type.kind == TypeClass::Array) {
        const TypeNode& item = type.children.front();
        for (std::uint64_t index = 0; index < elementCount(type.extents); ++index)
            appendNpy(bytes, item, value + index * item.size);
    } else if (type.isStruct()) {
        for (const TypeNode& field : type.children) appendNpy(bytes, field, value + field.offset);
    } else if (type.isText()) {
        const std::string_view text = hdf5::stringAt(type, value);
        bytes.append(text).append(type.size - text.size(), '\0');
    } else {
        bytes.append(reinterpret_cast<const char*>(value), type.size);
    }
}

void noteChangedTypes(const TypeNode& type, std::vector<std::string>& notes) {
    if (!type.dtype) {
        for (const TypeNode& child : type.children) noteChangedTypes(child, notes);
        return;
    }
    if (type.exact && numpyType(*type.dtype) == type.dtype) return;
    const std::string note =
        fmt::format("{} is written as {}", typeName(type), dtypeName(numpyType(*type.dtype)));
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
}

} // namespace

void appendCsvText(std::string& row, std::string_view text) {
    const std::size_t start = text.find_first_not_of(' ');
    const bool looksLikeFormula = start != std::string_view::npos &&
                                  std::string_view("=+-@\t\r\n").find(text[start]) != std::string_view::npos;
    const bool quoted = looksLikeFormula || text.find_first_of(",;\"\t\r\n") != std::string_view::npos ||
                        text.starts_with(' ') || text.ends_with(' ');
    if (!quoted) {
        row += text;
        return;
    }
    row += looksLikeFormula ? "\"'" : "\"";
    for (const char letter : text) row.append(letter == '"' ? 2 : 1, letter);
    row += '"';
}

DType numpyType(DType dtype) {
    if (!isComplex(dtype))
        return dtype == DType::BFloat16 || dtype == DType::Float8E4M3 || dtype == DType::Float8E5M2
                   ? DType::Float32
                   : dtype;
    return dtype == DType::Complex64 || byteSize(dtype) <= 4 ? DType::Complex64 : DType::Complex128;
}

std::string npyTypeText(DType dtype) {
    const char kind = isComplex(dtype) ? 'c' : !isInteger(dtype) ? 'f' : isUnsigned(dtype) ? 'u' : 'i';
    return fmt::format("'{}{}{}'", byteSize(dtype) == 1 ? '|' : '<', kind, byteSize(dtype));
}

std::string npyHeader(const std::string& description, const Extents& extents) {
    std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}", description,
                                   pythonTuple(extents));
    // Version 1 has a 16-bit length and Latin-1 text, version 3 a 32-bit length and UTF-8.
    const bool simple =
        text.size() < 65000 && std::ranges::none_of(text, [](unsigned char byte) { return byte >= 0x80; });
    std::string header = std::string("\x93NUMPY") + (simple ? '\1' : '\3') + '\0';
    const std::size_t lengthBytes = simple ? 2 : 4;
    const std::size_t start = header.size() + lengthBytes;
    const std::size_t length = roundUp(start + text.size() + 1, 64) - start;
    for (std::size_t byte = 0; byte < lengthBytes; ++byte) header += static_cast<char>(length >> (8 * byte));
    text.resize(length - 1, ' ');
    return header + text + '\n';
}

ExportFormat csvFormat(const ValueReader& reader, const Extents& extents, const Job& job) {
    const std::uint64_t perRow = extents.size() > 1 ? extents.back() : 1;
    const std::uint64_t width = checkedProduct(perRow, reader.columns().size());
    ExportFormat format;
    if (reader.type().isStruct() && width > kMaxPageCells) {
        throw Error(Status::LimitExceeded, fmt::format("{} would take {} named columns, and the limit is {}",
                                                       reader.located().name(), width, kMaxPageCells));
    }
    for (std::uint64_t column = 0; reader.type().isStruct() && column < width; ++column) {
        appendCsvText(format.header, reader.columnName(column, extents.size() > 1));
        format.header += column + 1 == width ? '\n' : ',';
    }
    const hdf5::ValueText text(reader.owner(), hdf5::ValueText::kWhole, job);
    format.append = [&reader, text, perRow, width](std::string& row, const std::byte* value,
                                                   std::uint64_t index) {
        for (const Column& column : reader.columns()) {
            const Cell cell = reader.cell(text, column, value);
            if (cell.text.empty() && width == 1) row += "\"\""; // Readers skip a blank line.
            else if (cell.kind == CellKind::Text) appendCsvText(row, cell.text);
            else row += cell.text;
            row += ',';
        }
        if ((index + 1) % perRow == 0) row.back() = '\n';
    };
    return format;
}

ExportFormat npyFormat(const ValueReader& reader, const Extents& extents) {
    const TypeNode& type = reader.type();
    const bool isLogical = reader.isLogical() && type.size == 1;
    ExportFormat format{npyHeader(isLogical ? "'|b1'" : npyDescription(type, reader), extents)};
    format.append = [&type](std::string& bytes, const std::byte* value, std::uint64_t) {
        appendNpy(bytes, type, value);
    };
    format.isVerbatim = type.dtype && hdf5::isNative(type) && numpyType(*type.dtype) == type.dtype;
    noteChangedTypes(type, format.notes);
    return format;
}

} // namespace h5prism::datasets
