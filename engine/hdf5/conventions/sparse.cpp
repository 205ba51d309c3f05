// Sparse matrices as AnnData, 10x Genomics and MATLAB store them.

#include "engine/core/error.hpp"
#include "engine/hdf5/conventions/group_arrays.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

void require(bool holds, const Source& source, const std::string& problem) {
    if (!holds)
        throw Error(Status::Damaged,
                    fmt::format("The sparse matrix {} is damaged: {}", source.text(), problem));
}

Located listIn(const Source& source, const Object& group, const std::string& name, bool ofIntegers) {
    require(findLink(group, name).has_value(), source, fmt::format("it has no '{}'", name));
    Located list = locateMember(source, name);
    const std::optional<DType> dtype = list.leaf.type->dtype;
    require(list.extents.size() == 1 && dtype && (!ofIntegers || (isInteger(*dtype) && !isComplex(*dtype))),
            source, fmt::format("'{}' is not a list of {}", name, ofIntegers ? "integers" : "numbers"));
    return list;
}

/// `names` are those of the starts, the places and the values.
SparseMatrix matrixOf(const Source& source, const Object& group, std::string layout,
                      const std::vector<std::int64_t>& shape, std::size_t lineAxis,
                      const std::array<const char*, 3>& names) {
    require(shape.size() == 2 && shape[0] >= 0 && shape[1] >= 0, source, "its shape is not two lengths");
    SparseMatrix matrix{
        std::move(layout), {shape.begin(), shape.end()}, lineAxis, listIn(source, group, names[0], true)};
    const std::uint64_t lines = matrix.extents[lineAxis];
    require(matrix.starts.extents[0] == lines + 1, source,
            fmt::format("'{}' has {} values, and its shape needs {}", names[0], matrix.starts.extents[0],
                        lines + 1));
    if (!findLink(group, names[1]) && !findLink(group, names[2])) return matrix;
    matrix.places = listIn(source, group, names[1], true);
    matrix.values = listIn(source, group, names[2], false);
    matrix.dtype = *matrix.values->leaf.type->dtype;
    return matrix;
}

constexpr std::array kScipyNames{"indptr", "indices", "data"};

/// MATLAB compresses columns. Like its full arrays, the matrix has its axes in HDF5's order.
SparseMatrix matlabMatrix(const Source& source, const Object& group) {
    std::vector<std::int64_t> shape = integersOf(group, "MATLAB_sparse");
    shape.insert(shape.begin(), static_cast<std::int64_t>(listIn(source, group, "jc", true).extents[0]) - 1);
    SparseMatrix matrix = matrixOf(source, group, "sparse, MATLAB", shape, 0, {"jc", "ir", "data"});
    if (!matrix.values && textOf(group, "MATLAB_class") == "logical") matrix.dtype = DType::UInt8;
    return matrix;
}

/// 10x Genomics' matrix has no attribute that marks it, and is known by its members. Its rows are features,
/// and its columns are barcodes.
std::optional<SparseMatrix> genomicsMatrix(const Source& source, const Object& group) {
    const auto has = [&](const char* name) { return findLink(group, name).has_value(); };
    if (!has("barcodes") || !has("shape") || !std::ranges::all_of(kScipyNames, has)) return std::nullopt;
    const Located stored = listIn(source, group, "shape", true);
    std::vector<std::int64_t> shape;
    if (stored.extents[0] == 2) {
        requireSources(stored, stored.selection);
        const Values values = readValues(stored, stored.selection);
        for (const std::uint64_t axis : {0, 1})
            shape.push_back(static_cast<std::int64_t>(integerAt(*values.type, values.at(axis))));
    }
    return matrixOf(source, group, "sparse CSC, 10x Genomics", shape, 1, kScipyNames);
}

} // namespace

std::optional<SparseMatrix> readSparseMatrix(const Source& source, const Object& group) {
    std::string format;
    bool isMatlabs = false;
    readOrSkip({}, [&] {
        format = firstText(group, {"encoding-type", "h5sparse_format"});
        isMatlabs = hasAttribute(group, "MATLAB_sparse");
    });
    if (isMatlabs) return matlabMatrix(source, group);
    const bool hasRows = format == "csr_matrix" || format == "csr";
    if (!hasRows && format != "csc_matrix" && format != "csc") return genomicsMatrix(source, group);
    const char* const shape = hasAttribute(group, "shape") ? "shape" : "h5sparse_shape";
    return matrixOf(source, group, hasRows ? "sparse CSR" : "sparse CSC", integersOf(group, shape),
                    hasRows ? 0 : 1, kScipyNames);
}

} // namespace h5prism::hdf5
