#include "ui/views/table_field.hpp"

#include "engine/protocol/browse.hpp"

namespace h5prism::ui {

void CurrentField::choose(const Subject& table, const ColumnField& field) {
    if (std::exchange(field_, field).path == field.path) return;
    subject_.reset();
    describing_ = {};
    if (field.path.empty()) return;
    Source source = table.source;
    source.path = table.description->source.path + field.path;
    describing_ = engine_.send(
        protocol::DescribeRequest{source}, [this, source](Outcome<protocol::Description> outcome) {
            if (!outcome) return;
            subject_ = Subject{source, std::make_shared<protocol::Description>(std::move(*outcome.reply))};
            onDescribed_();
        });
}

void CurrentField::forget() {
    field_ = {};
    subject_.reset();
    describing_ = {};
}

} // namespace h5prism::ui
