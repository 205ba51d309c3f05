#pragma once

#include "ui/session/session.hpp"

namespace h5prism::ui {

/// The field of a struct in a table's current column, as an array of its own. A struct has no statistics, but
/// such a field may.
class CurrentField {
public:
    /// `onDescribed` is called when `subject()` becomes known.
    CurrentField(EngineClient& engine, std::function<void()> onDescribed)
        : engine_(engine), onDescribed_(std::move(onDescribed)) {}

    /// Asks the engine about a field of `table`, unless that is the field already.
    void choose(const Subject& table, const ColumnField& field);
    void forget();
    void stop() { describing_ = {}; }

    /// Empty until the engine has answered, and for a field that holds no numbers.
    [[nodiscard]] const std::optional<Subject>& subject() const { return subject_; }
    /// The column's index along each axis that the field adds to the table's.
    [[nodiscard]] const Coordinates& item() const { return field_.item; }

private:
    EngineClient& engine_;
    std::function<void()> onDescribed_;
    ColumnField field_;
    std::optional<Subject> subject_;
    Ticket describing_;
};

} // namespace h5prism::ui
