#pragma once

#include "engine/core/status.hpp"

#include <stdexcept>
#include <string>

namespace h5prism {

/// The one exception the engine throws. Its message names the object and the cause, and no option or control
/// of any program: the command line and the window each put the remedy in their own words.
class Error : public std::runtime_error {
public:
    /// Any URL in `cause` loses its secrets.
    Error(Status status, const std::string& cause, Remedy remedy = Remedy::None);

    [[nodiscard]] Status status() const noexcept { return status_; }
    [[nodiscard]] Remedy remedy() const noexcept { return remedy_; }

private:
    Status status_;
    Remedy remedy_;
};

/// Inside a catch block: the exception in flight as an Error, whatever was thrown.
[[nodiscard]] Error currentError();

/// An error that reads "`what`: `errno` in words".
[[nodiscard]] Error systemError(Status status, const std::string& what);

} // namespace h5prism
