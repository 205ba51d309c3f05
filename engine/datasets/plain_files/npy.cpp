// A .npy file starts with a signature, a version, a length, and a Python dictionary as text:
// {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }

#include "engine/core/error.hpp"
#include "engine/datasets/plain_files/plain_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kMostHeaderBytes = 1U << 20;

std::string_view withoutLeading(std::string_view text, std::string_view letters) {
    return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

class NpyHeader {
public:
    NpyHeader(const hdf5::ByteSource& bytes, std::string path) : path_(std::move(path)) {
        const std::string start = bytes.textAt(0, 12);
        if (start.starts_with("PK")) throw damaged("it is a zip archive, as .npz files are; unzip it first");
        if (start.starts_with('\x80')) throw pickled();
        if (start.size() < 12 || !start.starts_with("\x93NUMPY")) throw damaged("it lacks the signature");
        const int version = static_cast<unsigned char>(start[6]);
        if (version < 1 || version > 3)
            throw Error(Status::NotSupported,
                        fmt::format("{} has version {} of the .npy format", path_, version));
        const std::size_t lengthBytes = version == 1 ? 2 : 4;
        std::uint32_t length = 0;
        start.copy(reinterpret_cast<char*>(&length), lengthBytes, 8);
        end_ = 8 + lengthBytes + std::uint64_t{length};
        if (length > kMostHeaderBytes || end_ > bytes.end())
            throw damaged("its header is cut short or too long");
        text_ = bytes.textAt(8 + lengthBytes, length);
    }

    [[nodiscard]] PlainLayout layout() const {
        const PlainType values = type();
        const std::string_view order = valueOf("fortran_order");
        if (!order.starts_with("True") && !order.starts_with("False"))
            throw damaged("its fortran_order is neither True nor False");
        return {values, shape(), end_, order.starts_with("True")};
    }

private:
    [[nodiscard]] Error damaged(std::string_view cause) const {
        return {Status::Damaged, fmt::format("{} is not a valid .npy file: {}", path_, cause)};
    }
    [[nodiscard]] Error pickled() const {
        return {Status::UnsupportedDatatype,
                path_ + " holds pickled Python objects, which are never read, as that could run any code"};
    }

    /// The text from a key's value on.
    [[nodiscard]] std::string_view valueOf(std::string_view key) const {
        for (const char quote : {'\'', '"'}) {
            const std::size_t at = text_.find(fmt::format("{0}{1}{0}", quote, key));
            if (at != std::string::npos)
                return withoutLeading(std::string_view(text_).substr(at + key.size() + 2), ": \t\r\n");
        }
        throw damaged(fmt::format("its header has no {}", key));
    }

    [[nodiscard]] PlainType type() const {
        // Python 2 marked text with a u.
        const std::string_view value = withoutLeading(valueOf("descr"), "u");
        if (value.starts_with('[')) {
            throw Error(Status::UnsupportedDatatype,
                        path_ + " holds structs, not numbers; save one field of them by itself");
        }
        if (!value.starts_with('\'') && !value.starts_with('"')) throw damaged("its descr is not text");
        const std::string_view code = value.substr(1, std::min<std::size_t>(value.find(value[0], 1) - 1, 20));
        if (const std::optional<PlainType> known = PlainType::ofNumpy(code)) return *known;
        if (withoutLeading(code, "<>|=").starts_with('O')) throw pickled();
        throw Error(Status::UnsupportedDatatype,
                    fmt::format("{} holds values of NumPy's type {:?}; h5prism reads booleans, integers, "
                                "floats up to float64 and complex numbers up to complex128",
                                path_, code));
    }

    [[nodiscard]] Extents shape() const {
        std::string_view rest = valueOf("shape");
        if (!rest.starts_with('(')) throw damaged("its shape is not a tuple");
        Extents extents;
        // Python 2 wrote an L after each number.
        for (rest = withoutLeading(rest.substr(1), " \t\r\n"); !rest.starts_with(')');
             rest = withoutLeading(rest, "L, \t\r\n")) {
            const auto [end, error] =
                std::from_chars(rest.data(), rest.data() + rest.size(), extents.emplace_back());
            if (error != std::errc()) throw damaged("its shape is not a tuple of numbers");
            rest.remove_prefix(end - rest.data());
        }
        return extents;
    }

    std::string path_;
    std::string text_;
    std::uint64_t end_ = 0;
};

} // namespace

std::optional<PlainType> PlainType::ofNumpy(std::string_view code) {
    const ByteOrder order = code.starts_with('>') ? ByteOrder::Big : ByteOrder::Little;
    code = withoutLeading(code, "<>|=");
    if (code == "b1" || code == "?" || code == "bool") return PlainType{.isBoolean = true};
    // NumPy writes a kind and a size, as in "f8". Other writers use its letters or its names.
    constexpr std::array kTypes{DType::Int8,      DType::UInt8,   DType::Int16,   DType::UInt16,
                                DType::Int32,     DType::UInt32,  DType::Int64,   DType::UInt64,
                                DType::Float16,   DType::Float32, DType::Float64, DType::Complex64,
                                DType::Complex128};
    constexpr std::string_view kLetters = "bBhHiIqQefdFD";
    for (std::size_t i = 0; i < kTypes.size(); ++i) {
        const DType dtype = kTypes[i];
        const char kind = isComplex(dtype) ? 'c' : !isInteger(dtype) ? 'f' : isUnsigned(dtype) ? 'u' : 'i';
        if (code == kind + std::to_string(byteSize(dtype)) || code == kLetters.substr(i, 1) ||
            code == dtypeName(dtype))
            return PlainType{dtype, order};
    }
    return std::nullopt;
}

stream::Array openNpy(const Source& source) {
    stream::Array array = openPlainFile(
        source.file, [&](const hdf5::ByteSource& bytes) { return NpyHeader(bytes, source.file).layout(); });
    for (std::string_view rest = withoutLeading(source.path, "/"); !rest.empty();) {
        const std::size_t end = rest.find(']');
        if (!rest.starts_with('[') || end == std::string_view::npos) {
            throw Error(Status::NoSuchName,
                        fmt::format("{} holds one array, and nothing named '{}'", source.file, rest));
        }
        try {
            array = array.sliced(rest.substr(1, end - 1));
        } catch (const Error& error) {
            throw Error(error.status(), source.file + ": " + error.what());
        }
        rest.remove_prefix(end + 1);
    }
    return array;
}

} // namespace h5prism::datasets
