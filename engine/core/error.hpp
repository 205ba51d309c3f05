#pragma once

#include "engine/core/status.hpp"

#include <stdexcept>
#include <string>

namespace h5prism {

/// The one exception the engine throws. Its message names the object and the cause.
class Error : public std::runtime_error {
public:
    Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}

    [[nodiscard]] Status status() const noexcept { return status_; }

private:
    Status status_;
};

/// Inside a catch block: the exception in flight as an Error, whatever was thrown.
[[nodiscard]] Error currentError();

/// An error that reads "`what`: `errno` in words".
[[nodiscard]] Error systemError(Status status, const std::string& what);

} // namespace h5prism
