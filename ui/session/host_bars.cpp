#include "ui/session/host_bars.hpp"

#include "ui/session/hosts.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>

namespace h5prism::ui {
namespace {

using HostPhase = Hosts::Phase;
using PromptKind = protocol::HostPrompt::Kind;

/// A host may write several lines, but not fill the window.
QString hostLines(const std::string& text) {
    constexpr qsizetype kMostHostLines = 10;
    constexpr std::size_t kLongestHostLine = 400;
    QStringList lines = toText(text).remove('\r').trimmed().split('\n');
    if (lines.size() > kMostHostLines) lines.remove(kMostHostLines / 2, lines.size() - kMostHostLines);
    for (QString& line : lines) line = oneLine(line.toStdString(), kLongestHostLine);
    return lines.join('\n');
}

class HostBar : public QWidget {
public:
    HostBar(Hosts& hosts, std::string host, HostBarsPlace place) : hosts_(hosts), host_(std::move(host)) {
        setObjectName("Host bar");
        setName(*secret_, "Answer");
        secret_->setEchoMode(QLineEdit::Password);
        secret_->setFixedWidth(160);
        connect(secret_, &QLineEdit::returnPressed, accept_, &QPushButton::click);
        QBoxLayout* line = row(nullptr, 0, 8);
        if (place == HostBarsPlace::Window) line->setContentsMargins(12, 6, 8, 6);
        line->addWidget(text_, 1);
        for (QWidget* part : std::initializer_list<QWidget*>{secret_, accept_, refuse_})
            line->addWidget(part);
        QBoxLayout* layout = column(this);
        layout->addLayout(line);
        if (place == HostBarsPlace::Window) layout->addWidget(divider());
        for (QPushButton* button : {accept_, refuse_}) button->setAutoDefault(true);
    }

    void present(const Hosts::Connection& connection) {
        secret_->setVisible(connection.prompt && connection.prompt->kind == PromptKind::Secret);
        if (secret_->isHidden()) secret_->setText({}); // Unlike clear(), this cannot be undone.
        if (connection.prompt) presentPrompt(*connection.prompt);
        else presentState(connection.state);
        show();
        // Where the answer is a button, a stray Enter must not agree.
        const bool isQuestion = connection.prompt ? connection.prompt->kind != PromptKind::Notice
                                                  : connection.state.phase == HostPhase::NeedsEngine;
        if (isQuestion) takeKeys(secret_->isHidden() ? static_cast<QWidget*>(refuse_) : secret_);
    }

    void withdraw() {
        if (isAncestorOf(window()->focusWidget()) && keysFrom_) keysFrom_->setFocus();
        secret_->setText({});
        hide();
    }

private:
    void takeKeys(QWidget* target) {
        if (!isAncestorOf(window()->focusWidget())) keysFrom_ = window()->focusWidget();
        target->setFocus();
        QApplication::alert(window());
    }

    void set(const QString& text, Tone tone, const QString& refusal, const QString& deed = {},
             std::function<void()> act = {}) {
        text_->setText(text);
        text_->setTone(tone);
        for (const auto& [button, name] : {std::pair{accept_, deed}, {refuse_, refusal}}) {
            button->setText(name);
            button->setObjectName(name);
            button->setVisible(!name.isEmpty());
        }
        act_ = std::move(act);
    }

    void presentPrompt(const protocol::HostPrompt& prompt) {
        const QString text = "Connecting to " + oneLine(host_) + '\n' + hostLines(prompt.text);
        if (prompt.kind == PromptKind::Notice) return set(text, Tone::Normal, "Cancel");
        if (prompt.kind == PromptKind::YesOrNo)
            return set(text, Tone::Normal, "No", "Yes", [this] { hosts_.answer(host_, "yes"); });
        set(text, Tone::Normal, "Cancel", "Continue",
            [this] { hosts_.answer(host_, secret_->text().toStdString()); });
    }

    void presentState(const protocol::HostState& state) {
        const QString host = oneLine(host_);
        const QString message = hostLines(state.message);
        const auto retry = [this] { hosts_.retry(host_); };
        switch (state.phase) {
        case HostPhase::Connected:
        case HostPhase::Connecting:
            return set(message.isEmpty() ? "Connecting to " + host + "…" : message, Tone::Muted, "Cancel");
        case HostPhase::NeedsEngine:
            return set(message, Tone::Normal, "Cancel",
                       "Copy the engine (" + bytesText(state.progress.total) + ')',
                       [this] { hosts_.copyEngine(host_); });
        case HostPhase::Copying:
            return set("Copying the engine to " + host + ": " + bytesText(state.progress.done) + " sent",
                       Tone::Muted, "Cancel");
        case HostPhase::Lost:
            return set(message + ". Trying again…", Tone::Warning, "Stop trying", "Try now", retry);
        case HostPhase::Stalled: return set(message, Tone::Warning, {});
        case HostPhase::Failed: return set(message, Tone::Error, "Dismiss", "Try again", retry);
        }
    }

    void refuse() {
        if (hosts_.isIn(host_, HostPhase::Failed)) hosts_.dismiss(host_);
        else hosts_.disconnectFrom(host_);
    }

    Hosts& hosts_;
    std::string host_;
    std::function<void()> act_;
    Label* text_ = new Label;
    QLineEdit* secret_ = new QLineEdit;
    QPushButton* accept_ = pushButton({}, [this] {
        // Acting replaces `act_`.
        if (const std::function<void()> act = act_) act();
    });
    QPushButton* refuse_ = pushButton({}, [this] { refuse(); });
    QPointer<QWidget> keysFrom_;
};

class HostBars : public QWidget {
public:
    HostBars(Hosts& hosts, HostBarsPlace place) : hosts_(hosts), place_(place), layout_(column(this)) {
        connect(&hosts_, &Hosts::changed, this, &HostBars::present);
    }

private:
    void present(const std::string& host) {
        if (!hosts_.all().contains(host)) return;
        const Hosts::Connection& connection = hosts_.all().at(host);
        HostBar*& bar = bars_[host];
        if (bar == nullptr) layout_->addWidget(bar = new HostBar(hosts_, host, place_));
        const bool belongsHere = (hosts_.inDialog() == host) == (place_ == HostBarsPlace::Dialog);
        const bool isQuiet = hosts_.isIn(host, HostPhase::Connected) ||
                             (connection.isDismissed && hosts_.isIn(host, HostPhase::Failed));
        if (belongsHere && (connection.prompt || !isQuiet)) bar->present(connection);
        else bar->withdraw();
    }

    Hosts& hosts_;
    HostBarsPlace place_;
    QBoxLayout* layout_;
    std::map<std::string, HostBar*> bars_;
};

} // namespace

QWidget* makeHostBars(Hosts& hosts, HostBarsPlace place) { return new HostBars(hosts, place); }

} // namespace h5prism::ui
