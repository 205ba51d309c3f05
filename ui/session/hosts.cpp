#include "ui/session/hosts.hpp"

#include "ui/session/log_model.hpp"

#include <algorithm>

namespace h5prism::ui {

using HostAction = protocol::HostOrder::Action;

Hosts::Hosts(EngineClient& engine, LogModel& log) : engine_(engine), log_(log) {
    connect(&engine_, &EngineClient::hostChanged, this, &Hosts::receive);
    connect(&engine_, &EngineClient::hostAsked, this, [this](const protocol::HostPrompt& prompt) {
        connections_.try_emplace(prompt.host, Connection{{prompt.host}}).first->second.prompt = prompt;
        emit changed(prompt.host);
    });
}

bool Hosts::isIn(const std::string& host, Phase phase) const {
    return connections_.contains(host) && connections_.at(host).state.phase == phase;
}

bool Hosts::canReach(const std::string& file) const {
    return !protocol::isOnHost(file) || isIn(protocol::hostOf(file), Phase::Connected);
}

bool Hosts::isWaiting() const {
    return std::ranges::any_of(connections_, [this](const auto& each) {
        return !isIn(each.first, Phase::Connected) && !isIn(each.first, Phase::Failed);
    });
}

void Hosts::receive(const protocol::HostState& state) {
    const bool isNews = !isIn(state.host, state.phase);
    Connection& connection = connections_[state.host];
    connection = {state, {}, connection.isDismissed};
    if (isNews && state.phase == Phase::Connected) log_.add(LogLevel::Info, "Connected to " + state.host);
    if (isNews && state.phase == Phase::Lost) log_.add(LogLevel::Info, state.message);
    emit changed(state.host);
}

void Hosts::order(const protocol::HostOrder& order, Phase phase, const std::string& message) {
    engine_.order(order);
    connections_[order.host] = {{order.host, phase, message}, {}, order.action == HostAction::Disconnect};
    emit changed(order.host);
}

void Hosts::retry(const std::string& host) {
    if (isIn(host, Phase::Lost)) engine_.order({host, HostAction::Connect});
    if (!isIn(host, Phase::Failed)) return;
    order({host, HostAction::Connect}, Phase::Connecting, {});
    emit retried(host);
}

void Hosts::answer(const std::string& host, const std::string& text) {
    engine_.order({host, HostAction::Answer, text});
    connections_.at(host).prompt.reset();
    emit changed(host);
}

void Hosts::copyEngine(const std::string& host) { order({host, HostAction::CopyEngine}, Phase::Copying, {}); }

void Hosts::disconnectFrom(const std::string& host) {
    order({host, HostAction::Disconnect}, Phase::Failed, {});
}

void Hosts::dismiss(const std::string& host) {
    connections_.at(host).isDismissed = true;
    emit changed(host);
}

void Hosts::setInDialog(const std::string& host) {
    const std::string before = std::exchange(inDialog_, host);
    if (before == host) return;
    emit changed(before);
    emit changed(host);
}

} // namespace h5prism::ui
