#pragma once

namespace h5prism::protocol {

/// What a request is for. Each request type states it as `kPurpose`.
enum class Purpose {
    /// The user is waiting to see the reply. It writes nothing, so it may safely be sent again.
    View,
    /// A preview of what a job would do. A form sends one at each keystroke, so its failures are not logged.
    Plan,
    /// It may take long, and runs at a lower priority than views.
    Job,
};

} // namespace h5prism::protocol
