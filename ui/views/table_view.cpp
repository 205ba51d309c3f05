#include "engine/protocol/browse.hpp"
#include "ui/views/all_views.hpp"
#include "ui/views/table_grid.hpp"
#include "ui/widgets/accessible.hpp"
#include "ui/widgets/cell_text.hpp"
#include "ui/widgets/controls.hpp"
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
constexpr std::uint64_t kWholeText = 16 << 20;
constexpr std::uint64_t kLongestTextRead = 1 << 20;

class TableView : public View {
public:
    explicit TableView(Session& session)
        : View(session, ViewId::Table, Icon::Table),
          grid_(new TableGrid),
          text_(new TextPane),
          readout_(new Label({}, Tone::Muted)),
          follow_(pushButton("Follow reference", [this] { followReference(); })) {
        readout_->setObjectName("Readout");
        readout_->setWordWrap(false);
        readout_->setMinimumHeight(28);
        auto* content = new QWidget;
        QBoxLayout* status = row();
        status->setContentsMargins(12, 0, 8, 0);
        status->addWidget(readout_, 1);
        status->addWidget(follow_);
        QBoxLayout* layout = column(content, 0, 1);
        layout->addWidget(grid_, 3);
        layout->addWidget(text_, 2);
        layout->addLayout(status);
        content->setFocusProxy(grid_);
        setContent(content);

        connect(grid_, &TableGrid::sightChanged, this, [this] {
            if (placed_) record([this](ViewState& state) { state.table = grid_->position(); });
            fetch();
        });
        connect(grid_, &TableGrid::activated, this, &TableView::followReference);
        connect(grid_, &TableGrid::currentChanged, this, [this] {
            record([this](ViewState& state) { state.mark = currentSpot(); });
            describeCurrent();
            describeColumn();
            emit regionChanged();
        });
        // Values of another slice may stand in for a moment, so that stepping does not flicker.
        patience_.setSingleShot(true);
        patience_.setInterval(150);
        connect(&patience_, &QTimer::timeout, grid_, &TableGrid::clearCells);
    }

    [[nodiscard]] int fit(const Subject& subject) const override {
        if (!subject.hasValues()) return 0;
        return subject.size() <= 16 || subject.description->meaning.text ? 60 : 10;
    }

    void stop() override {
        active_ = false;
        pageTicket_ = {};
        textTicket_ = {};
        columnTicket_ = {};
        patience_.stop();
    }

    void goTo(const Coordinates& at) override {
        View::goTo(at);
        const TableWindow axes = window({});
        pendingElement_ = {axes.rowAxis ? at.at(*axes.rowAxis) : 0,
                           axes.columnAxis ? at.at(*axes.columnAxis) : 0};
        if (grid_->rows() > 0) reachPendingElement();
    }

    [[nodiscard]] Shown shown() const override {
        Shown result = View::shown();
        if (selectsOneField()) result.column = column_;
        return result;
    }

    [[nodiscard]] std::optional<Selection> region() const override {
        const CellBlock block = grid_->selected();
        if (block.rows == 1 && block.columns == 1) return {};
        Selection selection = state().selection();
        const TableWindow axes = window({});
        if (axes.rowAxis) selection[*axes.rowAxis] = {block.first.row, block.rows};
        const std::uint64_t first = block.first.column / fields_;
        if (axes.columnAxis) selection[*axes.columnAxis] = {first, block.last().column / fields_ - first + 1};
        if (!selectsOneField()) return selection;
        selection = compose(subject().description->selection, selection);
        for (const std::uint64_t index : field_.item) selection.push_back(Range::index(index));
        return selection;
    }

    void copy() override {
        if (const std::optional<Cell>& characters = subject().description->meaning.text)
            return QApplication::clipboard()->setText(toText(characters->text));
        const CellBlock block = grid_->selected();
        if (block.rows > kMostCellsCopied / block.columns)
            return say("At most " + countText(kMostCellsCopied) +
                           " cells can be copied. Use File > Export for more.",
                       Tone::Warning);
        copyTicket_ = engine().send(request(block, kWholeText), [this](const Outcome<TablePage>& outcome) {
            if (!outcome) return;
            const TablePage& page = *outcome.reply;
            QString text;
            for (std::size_t i = 0; i < page.cells.size(); ++i)
                text +=
                    clipboardField(page.cells[i]) + ((i + 1) % page.columnNames.size() == 0 ? '\n' : '\t');
            QApplication::clipboard()->setText(page.cells.size() == 1 ? toText(page.cells[0].text) : text);
            if (std::ranges::any_of(page.cells, &Cell::cut))
                return say("Texts were copied up to " + bytesText(kWholeText) +
                               ". Use File > Export for more.",
                           Tone::Warning);
            say("Copied " + countText(page.cells.size()) + (page.cells.size() == 1 ? " cell" : " cells"));
        });
    }

protected:
    void start(ViewState& first) override {
        std::vector<Dimension>& axes = first.dimensions;
        if (!axes.empty()) axes.back().role = axes.size() == 1 ? Role::Y : Role::X;
        if (axes.size() > 1) axes.end()[-2].role = Role::Y;
        pendingElement_.reset();
        placed_ = false;
    }

    [[nodiscard]] RoleOffer offer() const override {
        return {.names = {{Role::X, "Columns"}, {Role::Y, "Rows"}}};
    }

    void refresh(bool axesChanged) override {
        active_ = false;
        if (std::exchange(described_, subject().description) != subject().description || !column_)
            forgetColumn();
        if (axesChanged) {
            placed_ = false;
            grid_->reset();
            readout_->clear();
            text_->hide();
            follow_->hide();
        }
        if (placed_) grid_->setPosition(state().table); // A linked table may have scrolled.
        grid_->setAccessibleName("Table of " + subject().name() + ", " +
                                 session().axisOrder().shapeText(subject().extents()));
        grid_->show();
        // MATLAB's characters are read as one text.
        const bool isText = subject().description->meaning.text.has_value();
        readout_->setHidden(isText);
        if (isText) dimensions().hide();
        active_ = stale_ = true;
        asked_ = {};
        patience_.start();
        fetch();
    }

private:
    /// Bad news wraps, so that all of it can be read.
    void say(const QString& text, Tone tone = Tone::Muted) {
        readout_->setWordWrap(tone != Tone::Muted);
        readout_->setText(text);
        readout_->setTone(tone);
    }

    [[nodiscard]] bool selectsOneField() const {
        const CellBlock block = grid_->selected();
        return column_ && (block.columns == 1 || fields_ == 1) && (block.rows > 1 || block.columns > 1);
    }

    void forgetColumn() {
        field_ = {};
        column_.reset();
        columnTicket_ = {};
    }

    /// A struct has no statistics, but the field in the current column may, as an array of its own.
    void describeColumn() {
        const ColumnField* field = grid_->field(grid_->current().column);
        if (field == nullptr) return forgetColumn();
        if (std::exchange(field_, *field).path == field->path) return;
        column_.reset();
        columnTicket_ = {};
        if (field->path.empty()) return;
        Source source = subject().source;
        source.path = subject().description->source.path + field->path;
        columnTicket_ = engine().send(
            protocol::DescribeRequest{source}, [this, source](Outcome<protocol::Description> outcome) {
                if (!outcome) return;
                column_ = Subject{source, std::make_shared<protocol::Description>(std::move(*outcome.reply))};
                emit regionChanged();
            });
    }

    [[nodiscard]] TableWindow window(const CellBlock& block) const {
        TableWindow result{.rowAxis = state().axisOf(Role::Y),
                           .columnAxis = state().axisOf(Role::X),
                           .firstRow = block.first.row,
                           .rows = block.rows,
                           .firstColumn = block.first.column,
                           .columns = block.columns};
        for (const Dimension& dimension : state().dimensions) result.at.push_back(dimension.index);
        return result;
    }

    [[nodiscard]] protocol::TableRequest request(const CellBlock& block, std::uint64_t textBytes) const {
        protocol::TableRequest made{subject().source, window(block)};
        made.window.textBytes = textBytes;
        return made;
    }

    /// Asks for the cells in sight and some around them, unless they have been asked for.
    void fetch() {
        if (!active_) return;
        constexpr std::uint64_t kSpareRows = 48;
        constexpr std::uint64_t kSpareColumns = 12;
        constexpr std::uint64_t kTextInCell = 120;
        const CellBlock sight = placed_ ? grid_->inSight() : CellBlock{state().table.corner};
        if (asked_.contains(sight.first) && (sight.rows == 0 || asked_.contains(sight.last()))) return;
        const GridPlace first{sight.first.row - std::min(sight.first.row, kSpareRows),
                              sight.first.column - std::min(sight.first.column, kSpareColumns)};
        asked_ = {first, sight.rows + 2 * kSpareRows, sight.columns + 2 * kSpareColumns};
        if (stale_ || !grid_->at(sight.first) || !grid_->at(sight.last())) markWaiting();
        pageTicket_ = engine().send(request(asked_, kTextInCell), [this](Outcome<TablePage> outcome) {
            patience_.stop();
            if (!outcome) return showFailure(outcome.failure);
            receive(std::move(*outcome.reply));
        });
    }

    void receive(TablePage page) {
        stale_ = false;
        for (const TableProblem& problem : page.problems)
            session().reportUnreadable(problem.status, problem.message);
        problem_ = page.problems.empty() ? std::string() : page.problems[0].message;
        const auto columnAxis = state().axisOf(Role::X);
        fields_ = std::max<std::uint64_t>(
            page.totalColumns / (columnAxis ? subject().extents()[*columnAxis] : 1), 1);
        pageTicket_ = {};
        grid_->setPage(std::move(page), fields_);
        if (!std::exchange(placed_, true)) grid_->setPosition(state().table);
        reachPendingElement();
        reachMark();
        showContent();
        if (grid_->field(grid_->current().column)) describeColumn();
        describeCurrent();
        if (pageTicket_.pending()) return;
        grid_->viewport()->repaint();
        markDrawn();
    }

    void reachPendingElement() {
        if (const auto place = std::exchange(pendingElement_, {}))
            grid_->setCurrent({place->row, place->column * fields_});
    }

    [[nodiscard]] Spot currentSpot() const {
        Spot spot;
        if (const auto axis = state().axisOf(Role::Y)) spot[*axis] = grid_->current().row;
        if (const auto axis = state().axisOf(Role::X)) spot[*axis] = grid_->current().column / fields_;
        return spot;
    }

    /// The mark is the current element, unless a linked view has moved it.
    void reachMark() {
        GridPlace place = grid_->current();
        for (const auto& [axis, index] : state().mark) {
            if (axis == state().axisOf(Role::Y)) place.row = index;
            if (axis == state().axisOf(Role::X)) place.column = index * fields_ + place.column % fields_;
        }
        if (place != grid_->current()) grid_->setCurrent(place);
    }

    [[nodiscard]] QString currentName() const {
        const GridPlace place = grid_->current();
        const TableWindow axes = window({});
        Coordinates at = axes.at;
        at.resize(subject().extents().size());
        if (axes.rowAxis) at[*axes.rowAxis] = place.row;
        if (axes.columnAxis) at[*axes.columnAxis] = place.column / fields_;
        QString name = at.empty() ? subject().name() : session().axisOrder().indexText(at);
        const ColumnField* field = grid_->field(place.column);
        return field ? name + ' ' + oneLine(field->name) : name;
    }

    /// The readout, and the whole of a text that its cell cannot hold.
    void describeCurrent() {
        const Cell* cell = grid_->at(grid_->current());
        if (!cell) return;
        textTicket_ = {};
        const bool isLong =
            cell->text.size() > TableGrid::kMostCharacters || cell->text.find('\n') != std::string::npos;
        const std::optional<Cell>& characters = subject().description->meaning.text;
        const bool isHole = cell->kind == CellKind::Hole;
        say(currentName() + (isLong ? "" : " = " + cellText(*cell)) +
                (isHole ? ": " + oneLine(problem_) : ""),
            isHole ? Tone::Error : Tone::Muted);
        setAccessibleValue(*grid_, currentName() + " = " + cellText(*cell));
        follow_->setVisible(cell->target.has_value());
        // Once open it stays, as the grid would otherwise jump from cell to cell.
        if (isLong || characters) text_->show();
        if (text_->isHidden()) return;
        grid_->setHidden(characters || (grid_->rows() == 1 && grid_->columns() == 1));
        if (characters || !cell->cut) return text_->present(characters.value_or(*cell).text);
        textTicket_ = engine().send(
            request({grid_->current(), 1, 1}, kLongestTextRead), [this](const Outcome<TablePage>& outcome) {
                text_->present(outcome && !outcome.reply->cells.empty() ? outcome.reply->cells[0].text
                                                                        : outcome.failure.message);
            });
    }

    void followReference() {
        const Cell* cell = grid_->at(grid_->current());
        if (cell && cell->target) session().open(Source(*cell->target));
    }

    TableGrid* grid_;
    TextPane* text_;
    Label* readout_;
    QPushButton* follow_;
    std::uint64_t fields_ = 1; ///< Columns to an element.
    CellBlock asked_;
    std::optional<GridPlace> pendingElement_;
    std::string problem_;
    ColumnField field_;                                      ///< Of the current column.
    std::optional<Subject> column_;                          ///< That field, once it is described.
    std::shared_ptr<const protocol::Description> described_; ///< Of the subject that the two belong to.
    bool placed_ = false; ///< The grid has its first page, and has taken the position in the state.
    bool active_ = false;
    bool stale_ = false;
    QTimer patience_;
    Ticket pageTicket_;
    Ticket textTicket_;
    Ticket copyTicket_;
    Ticket columnTicket_;
};

} // namespace

View* makeTableView(Session& session) { return new TableView(session); }

} // namespace h5prism::ui
