#pragma once

#include "engine/protocol/computed.hpp"
#include "ui/client/engine_client.hpp"

#include <QAbstractTableModel>
#include <QElapsedTimer>

#include <deque>

namespace h5prism::ui {

/// What a reply says of its computation: itself, or its member `computed`, or null.
template <class Reply>
[[nodiscard]] const protocol::Computed* computedIn(const Reply& reply) {
    if constexpr (std::is_base_of_v<protocol::Computed, Reply>) return &reply;
    else if constexpr (requires { reply.computed; }) return &reply.computed;
    else return nullptr;
}

/// "12 ms · 5.2 GB/s · cpu".
[[nodiscard]] QString costText(const protocol::Computed& computed);

/// Running and finished jobs, newest first. A job keeps running even if the widget that started it is
/// deleted.
class JobList : public QAbstractTableModel {
public:
    struct Entry {
        QString title;
        QString command; ///< Empty if no command does the same.
        Ticket ticket{};
        QElapsedTimer clock{};
        Progress progress{};
        std::optional<Status> end{};
        QString report{};
        std::optional<Source> result{};
    };
    enum Column { TitleColumn, ProgressColumn, ReportColumn, CopyColumn, CancelColumn, ColumnCount };

    explicit JobList(EngineClient& engine) : engine_(engine) {}

    /// `onOutcome` is skipped if `receiver` is gone by then.
    template <class Request, class Reply = typename Request::Reply>
    void start(const QString& title, const std::string& command, const Request& request, QObject* receiver,
               const std::function<void(const Outcome<typename Request::Reply>&)>& onOutcome) {
        Entry& entry = add(title, command);
        entry.ticket = engine_.send(
            request,
            [this, &entry, alive = QPointer(receiver), onOutcome](const Outcome<Reply>& outcome) {
                finish(entry, outcome ? computedIn(*outcome.reply) : nullptr, outcome.failure);
                if (alive) onOutcome(outcome);
            },
            {}, [this, &entry](Progress progress) { advance(entry, progress); });
    }

    [[nodiscard]] const Entry& at(int row) const { return *entries_.at(static_cast<std::size_t>(row)); }
    /// The job that wrote its result into this file; null if none is remembered.
    [[nodiscard]] const Entry* makerOf(const std::string& file) const;
    [[nodiscard]] int running() const;
    void cancel(int row);
    void cancelAll();

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
    Entry& add(const QString& title, const std::string& command);
    void advance(Entry& entry, Progress progress);
    void finish(Entry& entry, const protocol::Computed* computed, const protocol::Failure& failure);
    void announce(const Entry& entry);

    EngineClient& engine_;
    std::deque<std::unique_ptr<Entry>> entries_;
};

} // namespace h5prism::ui
