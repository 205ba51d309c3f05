#include "engine/protocol/tables.hpp"

#include "engine/datasets/tables/find.hpp"
#include "engine/service/handlers.hpp"

namespace h5prism::service {

template <>
protocol::FoundCell answer(const protocol::FindRequest& request, Call& call) {
    const std::optional<Coordinates> cell =
        datasets::findCell(request.source, request.from, request.value, request.backwards, call.job());
    return cell ? protocol::FoundCell{true, (*cell)[0], (*cell)[1]} : protocol::FoundCell{};
}

template <>
protocol::FoundCell answer(const protocol::FindRowRequest& request, Call& call) {
    const std::optional<std::uint64_t> row = datasets::findRow(request.source, request.index, call.job());
    return {row.has_value(), row.value_or(0)};
}

} // namespace h5prism::service
