#pragma once

// Writes arrays, vectors and tensors of any layout, on the host or a GPU, as datasets. Work that is queued
// for a GPU's tensor must have finished. Each call returns what converting to the dataset's type lost.

#include "engine/core/missing.hpp"
#include "engine/datasets/convert/convert.hpp"
#include "engine/hdf5/write/writer.hpp"

#include <span>

namespace h5prism::datasets {

struct WriteOptions {
    std::optional<DType> to{}; ///< Empty keeps the tensor's type.
    ConversionRules rules{};
    Compression compression = Compression::None;
    Extents chunk{};
    ComplexStyle complex = ComplexStyle::H5py;
    /// The element of a tensor that stands for a missing value; an array knows its own. The dataset names it
    /// in _FillValue. It needs real values that keep their type, and a Destination or a Writer.
    MissingMark missing{};
};

/// Writes safely: the destination stays as it was unless all goes well.
LossReport write(const ConstTensor& tensor, const Destination& destination, const WriteOptions& options = {},
                 const Job& job = {});
/// Writes one of several datasets that are committed together.
LossReport write(const ConstTensor& tensor, hdf5::Writer& writer, const std::string& name,
                 const WriteOptions& options = {}, const Job& job = {});
/// Writes a new dataset in a file or group that the caller opened with libhdf5.
LossReport write(const ConstTensor& tensor, std::int64_t group, const std::string& name,
                 const WriteOptions& options = {}, const Job& job = {});
/// Writes into a dataset that the caller opened with libhdf5. Throws TensorMismatch unless the shapes agree.
LossReport write(const ConstTensor& tensor, std::int64_t dataset, const ConversionRules& rules = {},
                 const Job& job = {});

/// An array of any size. Its missing values stay missing, and a dataset's values keep their axes and
/// attributes, as with `convert`.
LossReport write(const stream::Array& array, const Destination& destination, const WriteOptions& options = {},
                 const Job& job = {});
/// As one of several datasets that are committed together, and without axes.
LossReport write(const stream::Array& array, hdf5::Writer& writer, const std::string& name,
                 const WriteOptions& options = {}, const Job& job = {});

/// A plain row-major host array as a tensor. Throws BufferTooSmall.
[[nodiscard]] ConstTensor asTensor(DType dtype, std::span<const std::byte> bytes, Extents extents);
template <class Array>
[[nodiscard]] ConstTensor asTensor(const Array& values, Extents extents) {
    const std::span view(values);
    return asTensor(kDTypeOf<typename decltype(view)::value_type>, std::as_bytes(view), std::move(extents));
}

/// A std::vector, std::array or std::span, as a dataset with one axis. asTensor gives it another shape.
template <ElementContainer Values>
LossReport write(const Values& values, const Destination& destination, const WriteOptions& options = {},
                 const Job& job = {}) {
    return write(asTensor(values, {values.size()}), destination, options, job);
}
template <ElementContainer Values>
LossReport write(const Values& values, hdf5::Writer& writer, const std::string& name,
                 const WriteOptions& options = {}, const Job& job = {}) {
    return write(asTensor(values, {values.size()}), writer, name, options, job);
}

/// Any of these, to a destination that is given as "file.h5::/path".
template <class Values = ConstTensor, StringLike Text>
LossReport write(const Values& values, const Text& destination, const WriteOptions& options = {},
                 const Job& job = {}) {
    return write(values, Destination::parse(destination), options, job);
}

} // namespace h5prism::datasets
