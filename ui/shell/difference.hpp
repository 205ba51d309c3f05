#pragma once

#include "ui/session/session.hpp"

#include <QStringList>

namespace h5prism::ui {

/// Turns two arrays into a source that holds the first minus the second. Only this class knows how: the
/// compare job writes it to a scratch file, which goes with the object.
class Difference {
public:
    struct Listener {
        /// One of the two arrays was looked up.
        std::function<void(const Subject&)> onOperand;
        /// It takes this many bytes, and waits for `compute`.
        std::function<void(std::uint64_t bytes)> onAsking;
        std::function<void(Progress)> onProgress;
        std::function<void(const Source&)> onReady;
        std::function<void(const protocol::Failure&, const Source&)> onFailure;
    };

    /// With `mayWrite`, a small difference is computed without asking.
    Difference(Session& session, const Source& a, const Source& b, bool mayWrite, Listener listener);
    Difference(const Difference&) = delete;
    Difference& operator=(const Difference&) = delete;
    ~Difference();

    void compute();
    /// False once it has failed, and under another raw switch.
    [[nodiscard]] bool isOf(const Source& a, const Source& b) const;
    /// Empty until it is ready.
    [[nodiscard]] const std::optional<Source>& result() const { return result_; }
    /// What the two arrays do not share, though their elements are paired by index: "units", and the names of
    /// axes that have other coordinates.
    [[nodiscard]] const QStringList& unlike() const { return unlike_; }

private:
    void lookUp(const Source& source);
    void checkOperands();
    /// Goes on through the later axes, and then to `plan`.
    void checkAxis(std::size_t axis);
    void plan();
    void fail(const protocol::Failure& failure, const Source& source);

    Session& session_;
    Source a_;
    Source b_;
    bool mayWrite_;
    Listener listener_;
    std::vector<Subject> operands_;
    QStringList unlike_;
    std::string file_;
    std::optional<Source> result_;
    bool failed_ = false;
    Ticket ticket_;
};

} // namespace h5prism::ui
