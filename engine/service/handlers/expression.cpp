#include "engine/protocol/expression.hpp"

#include "engine/core/query_text.hpp"
#include "engine/datasets/expression/function.hpp"
#include "engine/service/handlers.hpp"

#include <set>

namespace h5prism::service {
namespace {

double bytesOf(const stream::Array& array) {
    auto bytes = static_cast<double>(byteSize(array.valueType()));
    for (const std::uint64_t extent : array.extents()) bytes *= static_cast<double>(extent);
    return bytes;
}

} // namespace

template <>
protocol::ExpressionOutline answer(const protocol::ExpressionRequest& request, Call& call) {
    protocol::ExpressionOutline outline;
    std::set<std::string> sources;
    std::set<std::string> files;
    const auto onOpen = [&](const Source& source, const stream::Array& array) {
        call.job().throwIfStopped();
        if (sources.insert(source.text()).second) outline.inputBytes += bytesOf(array);
        if (files.insert(source.file).second) outline.files.push_back(source.file);
    };
    try {
        // A filter and an order may follow the expression itself.
        Source table = request.source;
        while (const std::optional<QueriedSource> split = splitAtQuery(table)) table = split->table;
        stream::Array array = expression::open(table, {.onOpen = onOpen});
        if (table != request.source) array = stream::Array::open(request.source);
        outline.extents = array.extents();
        outline.dtype = array.valueType();
        outline.bytes = bytesOf(array);
    } catch (const expression::PlacedError& error) {
        call.job().throwIfStopped();
        outline.problem = {error.status(), error.cause, error.place.begin, error.place.end};
    }
    return outline;
}

template <>
protocol::FunctionList answer(const protocol::FunctionsRequest& /*request*/, Call& /*call*/) {
    protocol::FunctionList list;
    for (const expression::Function& function : expression::allFunctions())
        list.functions.push_back({std::string(function.name()), function.signature, function.summary});
    return list;
}

} // namespace h5prism::service
