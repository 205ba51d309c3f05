#include "ui/views/table_readout.hpp"

#include "ui/widgets/accessible.hpp"
#include "ui/widgets/cell_text.hpp"
#include "ui/widgets/text.hpp"
#include "ui/widgets/text_pane.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QPushButton>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr std::uint64_t kMostCellsCopied = 250'000;
constexpr std::uint64_t kLongestTextCopied = 16 << 20;
constexpr std::uint64_t kLongestTextRead = 1 << 20;

} // namespace

TableReadout::TableReadout(Session& session, TableGrid& grid)
    : session_(session),
      grid_(grid),
      text_(new TextPane),
      line_(new Label({}, Tone::Muted)),
      follow_(pushButton("Follow reference", [this] { followReference(); })) {
    line_->setObjectName("Readout");
    line_->setWordWrap(false);
    line_->setMinimumHeight(28);
    QObject::connect(&grid, &TableGrid::activated, follow_, [this] { followReference(); });
}

void TableReadout::addTo(QBoxLayout& layout) {
    QBoxLayout* status = row();
    status->setContentsMargins(12, 0, 8, 0);
    status->addWidget(line_, 1);
    status->addWidget(follow_);
    layout.addWidget(text_, 2);
    layout.addLayout(status);
}

void TableReadout::describe(const QString& name, protocol::TableRequest cell,
                            const std::optional<Cell>& characters) {
    const Cell& shown = *grid_.at(grid_.current());
    reading_ = {};
    const bool isLong =
        shown.text.size() > TableGrid::kMostCharacters || shown.text.find('\n') != std::string::npos;
    const bool isHole = shown.kind == CellKind::Hole;
    say(name + (isLong ? "" : " = " + cellText(shown)) + (isHole ? ": " + oneLine(problem_) : ""),
        isHole ? Tone::Error : Tone::Muted);
    setAccessibleValue(grid_, name + " = " + cellText(shown));
    follow_->setVisible(shown.target.has_value());

    // Once open the pane stays, as the grid would otherwise jump from cell to cell.
    if (isLong || characters) text_->show();
    if (text_->isHidden()) return;
    grid_.setHidden(characters || (grid_.rows() == 1 && grid_.columns() == 1));
    if (characters || !shown.cut) return text_->present(characters.value_or(shown).text);
    cell.window.textBytes = kLongestTextRead;
    reading_ = session_.engine().send(cell, [this](const Outcome<TablePage>& outcome) {
        text_->present(outcome && !outcome.reply->cells.empty() ? outcome.reply->cells[0].text
                                                                : outcome.failure.message);
    });
}

void TableReadout::say(const QString& text, Tone tone) {
    line_->setWordWrap(tone != Tone::Muted);
    line_->setText(text);
    line_->setTone(tone);
}

void TableReadout::copy(protocol::TableRequest cells) {
    if (cells.window.rows > kMostCellsCopied / cells.window.columns)
        return say("At most " + countText(kMostCellsCopied) +
                       " cells can be copied. Use File > Export for more.",
                   Tone::Warning);
    cells.window.textBytes = kLongestTextCopied;
    copying_ = session_.engine().send(cells, [this](const Outcome<TablePage>& outcome) {
        if (!outcome) return say(oneLine(outcome.failure.message), Tone::Error);
        const TablePage& page = *outcome.reply;
        QString text;
        for (std::size_t i = 0; i < page.cells.size(); ++i)
            text += clipboardField(page.cells[i]) + ((i + 1) % page.columnNames.size() == 0 ? '\n' : '\t');
        QApplication::clipboard()->setText(page.cells.size() == 1 ? toText(page.cells[0].text) : text);
        if (std::ranges::any_of(page.cells, &Cell::cut))
            return say("Texts were copied up to " + bytesText(kLongestTextCopied) +
                           ". Use File > Export for more.",
                       Tone::Warning);
        say("Copied " + countText(page.cells.size()) + (page.cells.size() == 1 ? " cell" : " cells"));
    });
}

void TableReadout::clear() {
    line_->clear();
    text_->hide();
    follow_->hide();
}

void TableReadout::followReference() {
    const Cell* cell = grid_.at(grid_.current());
    if (cell && cell->target) session_.open(Source(*cell->target));
}

} // namespace h5prism::ui
