#include "ui/tree/search_results.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/session/file_names.hpp"
#include "ui/tree/entry_look.hpp"
#include "ui/tree/row_delegate.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/list_view.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>

#include <map>

namespace h5prism::ui {

/// A match's name, and the group that it is in.
class SearchResults::Model : public QAbstractTableModel {
public:
    Model(const Session& session, QObject* parent) : QAbstractTableModel(parent), session_(session) {}

    /// `fresh` drops what other files gave for an earlier pattern.
    void set(const std::string& file, Listing listing, bool fresh) {
        beginResetModel();
        if (fresh) found_.clear();
        found_[file] = std::move(listing);
        endResetModel();
    }
    [[nodiscard]] std::uint64_t total() const {
        std::uint64_t sum = 0;
        for (const auto& each : found_) sum += each.second.total;
        return sum;
    }
    [[nodiscard]] std::pair<Source, const Entry*> at(int row) const {
        auto rest = static_cast<std::size_t>(row);
        auto each = found_.begin();
        for (; rest >= each->second.entries.size(); ++each) rest -= each->second.entries.size();
        const Entry& entry = each->second.entries[rest];
        return {{each->first, entry.name}, &entry};
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        std::size_t sum = 0;
        for (const auto& each : found_) sum += each.second.entries.size();
        return parent.isValid() ? 0 : static_cast<int>(sum);
    }
    [[nodiscard]] int columnCount(const QModelIndex& /*parent*/) const override { return 2; }
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
        const auto [source, entry] = at(index.row());
        if (role == Qt::DecorationRole) return icon(iconOf(*entry));
        if (role == Qt::ToolTipRole) return plainTip(oneLine(source.text()));
        if (role != Qt::DisplayRole) return {};
        const QString path = oneLine(source.path);
        if (index.column() == 0) return path.section('/', -1);
        const std::vector<std::string>& files = session_.files();
        return (files.size() > 1 ? oneLine(distinctName(source.file, files)) : QString()) +
               path.section('/', 0, -2);
    }
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override {
        return QAbstractTableModel::flags(index) | Qt::ItemIsDragEnabled;
    }
    [[nodiscard]] QMimeData* mimeData(const QModelIndexList& indexes) const override {
        return dragDataOf(at(indexes[0].row()).first);
    }

private:
    const Session& session_;
    std::map<std::string, Listing> found_;
};

SearchResults::SearchResults(Session& session)
    : session_(session),
      model_(new Model(session, this)),
      list_(new ListView),
      summary_(new Label({}, Tone::Muted)) {
    setName(*list_, "Matches");
    list_->setModel(model_);
    list_->setDragEnabled(true);
    showDetailsBesideNames(*list_, 1);
    list_->onChosen([this](const QModelIndex& index) { session_.open(model_->at(index.row()).first); });
    summary_->setObjectName("Match count");
    summary_->setContentsMargins(10, 4, 10, 4);
    QBoxLayout* layout = column(this);
    layout->addWidget(list_);
    layout->addWidget(summary_);
    setFocusProxy(list_);
    connect(&session_, &Session::fileChanged, this, [this] { search(pattern_); });
    connect(&session_, &Session::filesChanged, this, [this] { search(pattern_); });
}

void SearchResults::search(const QString& pattern) {
    pattern_ = pattern;
    tickets_.clear();
    unanswered_ = pattern.isEmpty() ? 0 : session_.files().size();
    if (unanswered_ == 0) {
        model_->set({}, {}, true);
        return summarise();
    }
    // The old matches stay until the first new ones come, so the list does not flicker with each key.
    const auto fresh = std::make_shared<bool>(true);
    for (const std::string& file : session_.files()) {
        const auto take = [=, this](Listing listing) {
            model_->set(file, std::move(listing), std::exchange(*fresh, false));
            summarise();
        };
        const auto finish = [=, this](Outcome<Listing> outcome) {
            --unanswered_;
            take(std::move(outcome.reply).value_or(Listing{}));
        };
        tickets_.push_back(
            session_.engine().send(protocol::SearchRequest{file, pattern.toStdString()}, finish, take));
    }
    summarise();
}

void SearchResults::summarise() {
    const auto listed = static_cast<std::uint64_t>(model_->rowCount({}));
    const std::uint64_t total = model_->total();
    const QString count =
        (listed < total ? "The first " + countText(listed) + " of " : QString()) + countText(total);
    summary_->setText(unanswered_ > 0 ? "Searching…" : count + (total == 1 ? " match" : " matches"));
    list_->setEmptyText(unanswered_ > 0 ? QString()
                                        : "No name matches.\nA pattern with * or ? must match a whole name.");
}

} // namespace h5prism::ui
