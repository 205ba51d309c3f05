// This part of Array lies in a higher layer than the rest, because an expression may use any job.

#include "engine/datasets/open_array.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/core/url.hpp"
#include "engine/datasets/expression/expression.hpp"
#include "engine/datasets/plain_files/plain_files.hpp"
#include "engine/datasets/tables/table_source.hpp"

namespace h5prism {

bool datasets::isInHdf5(const Source& source) {
    return !source.isExpression() && !isNpyFile(withoutQuery(source.file)) && !isTableArray(source);
}

stream::Array stream::Array::open(const Source& source) {
    if (std::optional<Array> table = datasets::openTableArray(source)) return std::move(*table);
    if (source.isExpression()) return expression::open(source);
    if (isNpyFile(withoutQuery(source.file))) return datasets::openNpy(source);
    return open(hdf5::locate(source), source.raw);
}

} // namespace h5prism
