#pragma once

#include "ui/session/session.hpp"

#include <QWidget>

namespace h5prism::ui {

class Label;
class ListView;

/// The links of all open files whose names match a pattern.
class SearchResults : public QWidget {
public:
    explicit SearchResults(Session& session);
    /// An empty pattern finds nothing.
    void search(const QString& pattern);

private:
    class Model;

    void summarise();

    Session& session_;
    QString pattern_;
    Model* model_;
    ListView* list_;
    Label* summary_;
    std::vector<Ticket> tickets_;
    std::size_t unanswered_ = 0;
};

} // namespace h5prism::ui
