#pragma once

#include "ui/session/session.hpp"

#include <QStringList>

namespace h5prism::ui {

/// Checks that one array can be subtracted from another, element by element, and finds what they do not
/// share.
class DifferenceCheck {
public:
    struct Listener {
        std::function<void()> onPassed;
        std::function<void(const protocol::Failure&, const Source&)> onFailure;
    };

    DifferenceCheck(Session& session, const Source& a, const Source& b, Listener listener);
    DifferenceCheck(const DifferenceCheck&) = delete;
    DifferenceCheck& operator=(const DifferenceCheck&) = delete;

    /// What the two arrays do not share, though their elements are paired by index: "units", and the names of
    /// axes that have other coordinates.
    [[nodiscard]] const QStringList& unlike() const { return unlike_; }

private:
    void lookUp(const Source& source);
    void checkOperands();
    /// Goes on through the later axes, and then to `pass`.
    void checkAxis(std::size_t axis);
    void pass();

    Session& session_;
    Source a_;
    Source b_;
    Listener listener_;
    std::vector<Subject> operands_;
    QStringList unlike_;
    Ticket ticket_;
};

} // namespace h5prism::ui
