#pragma once

// Sources that are more than a part of one dataset: a sparse matrix, a pandas table, the rows that a filter
// and an order leave of any table, and a column or a slice of these.

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/hdf5/objects/object.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

class Records;

/// Whether jobs take the source as an array, and not as an object in a file. A whole pandas table is no
/// array, so to them it stays a group, as does a whole sparse matrix that is raw. This finds no rows, and so
/// is quick.
[[nodiscard]] bool isTableArray(const Source& source);
/// Whether both name a whole sparse matrix, and either group has other members too, such as barcodes.
[[nodiscard]] bool holdMoreThanMatrices(const Source& a, const Source& b, const Job& job);

// The next three give nothing for a plain dataset or any other source that is not a table source. The first
// two filter and sort rows as part of the CurrentJob.
[[nodiscard]] std::optional<stream::Array> openTableArray(const Source& source);
[[nodiscard]] std::shared_ptr<const Records> openTableRecords(const Source& source);
/// `describe` adds the facts about the type, the shape and the meaning. A whole group that is raw gives
/// nothing.
[[nodiscard]] std::optional<ObjectInfo> describeTable(const Source& source, const Job& job);

/// The values of any source.
[[nodiscard]] std::shared_ptr<const Records> openRecords(const Source& source);
/// A field of any source of structs, with the same slice. `field` is its path, such as "/pos/x".
[[nodiscard]] Source withField(const Source& source, const std::string& field);
/// The columns of a pandas table, without those named like a member of its group. Any other group has none.
[[nodiscard]] std::vector<Entry> listColumns(const Source& source, const hdf5::Object& group);

} // namespace h5prism::datasets
