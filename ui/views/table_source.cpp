#include "ui/views/table_source.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/core/query_text.hpp"

namespace h5prism::ui {

bool canQuery(const ViewState& state, const Subject& subject) {
    const std::optional<std::size_t> rows = state.axisOf(Role::Y);
    const std::optional<std::size_t> columns = state.axisOf(Role::X);
    if (!rows || subject.description->meaning.text) return false;
    if (!columns) return true;
    return *columns < *rows ? subject.dtype().has_value()
                            : !subject.description->type->innermost().isStruct();
}

std::optional<Source> queriedSource(const ViewState& state, const Subject& subject) {
    if (state.rows.empty() || !canQuery(state, subject)) return std::nullopt;
    Source table = subject.sliced(state.selection());
    if (const auto columns = state.axisOf(Role::X); columns && columns < state.axisOf(Role::Y))
        table.path = '=' + asOperand(table, table.file) + ".T";
    return withQuery(table, state.rows);
}

Source columnSource(const Subject& table, const Selection& selection, const ColumnField* field) {
    if (field == nullptr) return table.sliced(selection);
    const ObjectInfo& info = *table.description;
    Source source = table.source;
    source.path =
        info.source.path + field->path + formatSlice(compose(info.selection, selection), info.fullExtents);
    std::string item;
    for (const std::uint64_t index : field->item) item += ',' + std::to_string(index);
    return item.empty() ? source : source.sliced("[:" + item + ']');
}

} // namespace h5prism::ui
