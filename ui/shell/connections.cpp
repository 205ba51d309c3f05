#include "ui/session/edits.hpp"
#include "ui/session/file_names.hpp"
#include "ui/session/host_dialogs.hpp"
#include "ui/session/hosts.hpp"
#include "ui/session/job_list.hpp"
#include "ui/shell/main_window.hpp"
#include "ui/shell/results.hpp"
#include "ui/widgets/questions.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>

namespace h5prism::ui {

void MainWindow::askForRemoteFiles() {
    const auto last =
        std::ranges::find_if(recent_, [](const QString& file) { return isRemote(file.toStdString()); });
    askToConnect(*session_, this, last == recent_.end() ? "" : last->toStdString(),
                 [this](const std::vector<Source>& sources) { open(sources); });
}

std::vector<Action> MainWindow::disconnectActions() {
    std::vector<Action> actions;
    for (const auto& each : session_->hosts().all()) {
        if (each.second.state.phase == Hosts::Phase::Failed) continue;
        actions.push_back({oneLine(each.first), {}, [this, host = each.first] { disconnectFrom(host); }});
    }
    if (actions.empty()) actions.push_back({.text = "No host is connected", .enabled = [] { return false; }});
    return actions;
}

void MainWindow::disconnectFrom(const std::string& host) {
    const auto filesThere = [=, this] {
        std::vector<std::string> files = session_->files();
        for (const std::string& file : results_->files()) files.push_back(file);
        std::erase_if(files, [&](const std::string& file) { return protocol::hostOf(file) != host; });
        return files;
    };
    const auto leave = [=, this] {
        session_->hosts().disconnectFrom(host);
        for (const std::string& file : filesThere()) {
            session_->edits().stop(file);
            forgetFile(file);
        }
    };
    const auto holdsWork = [this](const std::string& file) {
        return session_->edits().hasUnsaved(file) || results_->wouldLose(file);
    };
    if (session_->jobs().running() == 0 && std::ranges::none_of(filesThere(), holdsWork)) return leave();
    ask(this, "Disconnect from " + oneLine(host) + '?',
        "That stops its jobs, and discards the results and edits there that are not saved.", "Disconnect",
        leave);
}

} // namespace h5prism::ui
