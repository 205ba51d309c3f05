#pragma once

#include "engine/core/job.hpp"
#include "engine/protocol/codec.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/purpose.hpp"

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace h5prism::service {

/// What a handler gets beside its request: the job's settings and stop token, and a way to reply in part.
class Call {
public:
    explicit Call(Job job = {}, std::function<void(std::string)> sendEncoded = {})
        : job_(std::move(job)), sendEncoded_(std::move(sendEncoded)) {}

    [[nodiscard]] const Job& job() const { return job_; }

    /// Sends what is known so far, as the request's Reply type. Any thread may call it.
    template <class Reply>
    void sendPartial(const Reply& reply) const {
        if (sendEncoded_) sendEncoded_(protocol::encode(reply));
    }

private:
    Job job_;
    std::function<void(std::string)> sendEncoded_;
};

/// Knows the handler of each request. Handlers run side by side, each on a thread of its own, and
/// fail by throwing. Adding a handler must not start a thread or a GPU, because the worker is forked later.
class Router {
public:
    template <class Request>
    using Handler = typename Request::Reply (*)(const Request&, Call&);

    struct Route {
        bool isJob = false;
        std::function<std::string(std::string_view request, Call&)> serve;
    };

    template <class Request>
    void add(Handler<Request> handle) {
        const auto serve = [handle](std::string_view bytes, Call& call) {
            auto request = protocol::decode<Request>(bytes);
            if constexpr (protocol::HasCommand<Request>)
                protocol::recordCommand(request, call.job().settings);
            return protocol::encode(handle(request, call));
        };
        insert(Request::kName, {Request::kPurpose == protocol::Purpose::Job, serve});
    }

    /// Throws NotSupported.
    [[nodiscard]] const Route& find(const std::string& name) const;

private:
    void insert(std::string_view name, Route route);

    std::map<std::string, Route> routes_;
};

} // namespace h5prism::service
