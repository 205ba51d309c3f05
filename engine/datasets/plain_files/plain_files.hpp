#pragma once

// Arrays that lie in a file one value after another: NumPy's .npy files, and plain binary ones.

#include "engine/core/type_tree.hpp"
#include "engine/hdf5/file/file.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

struct PlainType {
    DType dtype = DType::UInt8;
    ByteOrder order = ByteOrder::Little;
    bool isBoolean = false;

    /// Reads NumPy's code for a type of numbers, such as "<f4". Empty if it is none.
    [[nodiscard]] static std::optional<PlainType> ofNumpy(std::string_view code);
};

struct PlainLayout {
    PlainType type;
    Extents extents;
    /// The byte at which the first value starts.
    std::uint64_t offset = 0;
    /// The first axis is the fastest.
    bool isColumnMajor = false;
    std::vector<std::string> notes{};
};

/// Opens a file, and has `describe` say what it holds. The array keeps no file open. Throws FileIo, and
/// Damaged if the file is too short.
[[nodiscard]] stream::Array
openPlainFile(const std::string& path, const std::function<PlainLayout(const hdf5::ByteSource&)>& describe);

/// The source's file is a .npy file, and its path holds only slices. Throws Damaged for a header that makes
/// no sense, and UnsupportedDatatype unless it holds numbers. Pickled objects are never read.
[[nodiscard]] stream::Array openNpy(const Source& source);

/// `type` is a name such as "cint16" or a code such as "i2", after a '>' if it is big-endian. One extent may
/// be -1, which takes as much as the file has. Throws InvalidArgument.
[[nodiscard]] stream::Array openRaw(const std::string& path, std::string_view type,
                                    const std::vector<std::int64_t>& shape, std::int64_t offset);

} // namespace h5prism::datasets
