#pragma once

#include "engine/service/ssh/askpass.hpp"

#include <sys/types.h>

#include <string>

namespace h5prism::service {

/// The system's ssh, running `sh` on a host. It is ended when this object is destroyed.
class SshProcess {
public:
    /// With no `askpass`, ssh asks its questions on the terminal. The caller must have no other threads.
    /// Throws FileIo.
    SshProcess(const protocol::HostAddress& address, const Askpass* askpass);
    SshProcess(const SshProcess&) = delete;
    SshProcess& operator=(const SshProcess&) = delete;
    ~SshProcess();

    /// The standard input and output of the shell.
    [[nodiscard]] int stream() const { return stream_.get(); }
    /// What ssh and the host print as errors, or -1 once that has ended.
    [[nodiscard]] int errors() const { return errors_.get(); }
    /// Some of that text, without waiting for it.
    [[nodiscard]] std::string readErrors();

private:
    FileDescriptor stream_;
    FileDescriptor errors_;
    pid_t pid_ = -1;
};

} // namespace h5prism::service
