#include "engine/protocol/browse.hpp"
#include "engine/protocol/tables.hpp"
#include "ui/client/url_secrets.hpp"
#include "ui/views/all_views.hpp"
#include "ui/views/cell_editor.hpp"
#include "ui/views/table_field.hpp"
#include "ui/views/table_grid.hpp"
#include "ui/views/table_readout.hpp"
#include "ui/views/table_source.hpp"
#include "ui/views/table_tools.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>

#include <algorithm>

namespace h5prism::ui {
namespace {

class TableView : public View {
public:
    TableView(Session& session, std::function<void(const ViewState&)> onPlot)
        : View(session, ViewId::Table, Icon::Table),
          onPlot_(std::move(onPlot)),
          tools_(toolBar(), {.onFilter = [this](const std::string& condition) { filter(condition); },
                             .onSort = [this](bool descending) { sort(descending); },
                             .onPlot = [this] { plot(); },
                             .onFind = [this](const std::string& value, bool back) { find(value, back); }}),
          bar_(toolBar().parentWidget()),
          grid_(new TableGrid),
          readout_(session, *grid_),
          field_(session.engine(), [this] { emit regionChanged(); }) {
        auto* content = new QWidget;
        QBoxLayout* layout = column(content, 0, 1);
        layout->addWidget(grid_, 3);
        readout_.addTo(*layout);
        content->setFocusProxy(grid_);
        setContent(content);
        new CellEditor(session, subject(), *grid_, [this](GridPlace place) { return elementAt(place); });

        connect(grid_, &TableGrid::sightChanged, this, [this] {
            if (placed_) record([this](ViewState& state) { state.table = grid_->position(); });
            fetch();
        });
        connect(grid_, &TableGrid::headingActivated, this, [this] {
            if (canQuery(state(), subject())) sort(state().rows.sortColumn == currentColumnName());
        });
        connect(grid_, &TableGrid::currentChanged, this, [this] {
            markCurrent();
            describeCurrent();
            describeColumn();
            showTools();
            emit regionChanged();
        });
        // Values of another slice may stand in for a moment, so that stepping does not flicker.
        staleTimer_.setSingleShot(true);
        staleTimer_.setInterval(150);
        connect(&staleTimer_, &QTimer::timeout, grid_, &TableGrid::clearCells);
    }

    [[nodiscard]] int fit(const Subject& subject) const override {
        if (!subject.hasValues()) return 0;
        return subject.size() <= 16 || subject.description->meaning.text ? 60 : 10;
    }

    void stop() override {
        active_ = false;
        readout_.stop();
        field_.stop();
        pageTicket_ = {};
        rowsTicket_ = {};
        findTicket_ = {};
        markTicket_ = {};
        staleTimer_.stop();
    }

    void goTo(const Coordinates& at) override {
        View::goTo(at);
        if (rows_) {
            reached_.reset();
            owesMark_ = false;
            return change([&](ViewState& state) {
                for (const std::size_t axis : state.drawnAxes()) state.mark[axis] = at.at(axis);
            });
        }
        const TableWindow axes = window({});
        pendingElement_ = {axes.rowAxis ? at.at(*axes.rowAxis) : 0,
                           axes.columnAxis ? at.at(*axes.columnAxis) : 0};
        if (grid_->rows() > 0) reachPendingElement();
    }

    [[nodiscard]] Shown shown() const override {
        Shown result = View::shown();
        if (rows_) {
            result.rows = rows_;
            result.selection = rows_->description ? wholeSelection() : Selection();
            result.cuts = {{subject().name(), {rows_->source, result.selection}}};
        }
        if (selectsOneField()) result.column = field_.subject();
        return result;
    }

    [[nodiscard]] std::optional<Selection> region() const override {
        const CellBlock block = grid_->selected();
        if ((block.rows == 1 && block.columns == 1) || !hasRows() || (rows_ && !placed_)) return {};
        Selection selection = wholeSelection();
        const TableWindow axes = window({});
        if (axes.rowAxis) selection[*axes.rowAxis] = {block.first.row, block.rows};
        const std::uint64_t first = block.first.column / fields_;
        if (axes.columnAxis) selection[*axes.columnAxis] = {first, block.last().column / fields_ - first + 1};
        if (!selectsOneField()) return selection;
        selection = compose(listed().description->selection, selection);
        for (const std::uint64_t index : field_.item()) selection.push_back(Range::index(index));
        return selection;
    }

    void copy() override {
        if (const std::optional<Cell>& characters = subject().description->meaning.text)
            return QApplication::clipboard()->setText(toText(characters->text));
        if (hasRows()) readout_.copy(request(grid_->selected()));
    }

protected:
    void start(ViewState& first) override {
        std::vector<Dimension>& axes = first.dimensions;
        if (!axes.empty()) axes.back().role = axes.size() == 1 ? Role::Y : Role::X;
        if (axes.size() > 1) axes.end()[-2].role = Role::Y;
        pendingElement_.reset();
        placed_ = owesMark_ = false;
        tools_.forgetTyping();
    }

    [[nodiscard]] RoleOffer offer() const override {
        return {.names = {{Role::X, "Columns"}, {Role::Y, "Rows"}}};
    }

    void refresh(bool axesChanged) override {
        active_ = false;
        const bool isRedescribed = std::exchange(described_, subject().description) != subject().description;
        const std::optional<Source> queried = queriedSource(state(), subject());
        const bool hasOtherRows = queried != (rows_ ? std::optional(rows_->source) : std::nullopt);
        if (isRedescribed || hasOtherRows || !field_.subject()) field_.forget();
        if (isRedescribed || hasOtherRows || (rows_ && !rows_->description && !rowsTicket_.pending()))
            findRows(queried);
        if (hasOtherRows) placed_ = false;
        grid_->setOrder(rows_ ? state().rows.sortColumn : "", state().rows.descending);
        grid_->setIndexLimit(rows_ ? subject().extents()[*state().axisOf(Role::Y)] : 0);
        if (axesChanged) {
            placed_ = false;
            reached_.reset();
            grid_->reset();
            readout_.clear();
        }
        if (placed_) grid_->setPosition(state().table); // A linked table may have scrolled.
        grid_->setAccessibleName("Table of " + subject().name() + ", " +
                                 session().axisOrder().shapeText(subject().extents()));
        grid_->show();
        // MATLAB's characters are read as one text.
        const bool isText = subject().description->meaning.text.has_value();
        readout_.setLineHidden(isText);
        if (isText) dimensions().hide();
        bar_->setVisible(!isText && subject().size() > 1);
        showTools();
        active_ = stale_ = true;
        asked_ = {};
        staleTimer_.start();
        fetch();
    }

private:
    /// What the grid shows: the subject, or the rows that a filter and an order leave of it.
    [[nodiscard]] const Subject& listed() const { return rows_ ? *rows_ : subject(); }
    /// False while the engine looks for the filtered rows, if that failed, and if the filter keeps none.
    [[nodiscard]] bool hasRows() const { return listed().description && listed().hasValues(); }
    [[nodiscard]] Selection wholeSelection() const {
        return rows_ ? selectAll(rows_->extents()) : state().selection();
    }
    [[nodiscard]] std::string currentColumnName() const { return grid_->exactName(grid_->current().column); }

    /// Describing the rows is what makes the engine find them. It then keeps them for the pages.
    void findRows(const std::optional<Source>& queried) {
        rowsTicket_ = {};
        pageTicket_ = {};
        findTicket_ = {};
        markTicket_ = {};
        reached_.reset();
        rows_.reset();
        if (!queried) return;
        rows_ = Subject{*queried, nullptr};
        const auto onOutcome = [this](Outcome<protocol::Description> outcome) {
            rowsTicket_ = {};
            if (!outcome) return showFailure(outcome.failure);
            rows_->description = std::make_shared<protocol::Description>(std::move(*outcome.reply));
            showTools();
            fetch();
        };
        rowsTicket_ =
            engine().send(protocol::DescribeRequest{*queried}, onOutcome, {}, [this](Progress progress) {
                readout_.say("Finding the rows… " + percentText(progress.done, progress.total));
            });
        emit regionChanged();
    }

    void showTools() {
        TableTools::Situation now{canQuery(state(), subject()), state().rows, currentColumnName()};
        now.canPlot = now.canQuery && sourceOf(grid_->current().column);
        if (rows_ && rows_->description && !state().rows.filter.empty()) {
            now.count = countText(rows_->extents()[0]) + " of " +
                        countText(subject().extents()[*state().axisOf(Role::Y)]) + " rows";
        }
        tools_.show(now);
    }

    /// The new rows are shown from the top, and the first of them gets the mark.
    void changeQuery(const RowQuery& query) {
        if (query == state().rows) return;
        owesMark_ = !state().mark.empty();
        change([&](ViewState& state) {
            state.rows = query;
            state.table.corner.row = state.table.current.row = 0;
            // A column that is selected stays so, for its statistics.
            const bool wasWhole = grid_->rows() > 1 && grid_->selected().rows == grid_->rows();
            state.table.anchor.row = wasWhole ? subject().extents()[*state.axisOf(Role::Y)] - 1 : 0;
            state.mark.clear();
        });
    }

    void filter(const std::string& condition) {
        changeQuery({withPublicNames(condition), state().rows.sortColumn, state().rows.descending});
    }

    /// Asking for the order that the rows already have takes it away, as does asking when none are shown.
    void sort(bool descending) {
        const RowQuery wanted{state().rows.filter, currentColumnName(), descending};
        changeQuery(wanted == state().rows || !hasRows() ? RowQuery{wanted.filter} : wanted);
        showTools();
    }

    /// Empty unless the column is in sight and holds numbers.
    [[nodiscard]] std::optional<Source> sourceOf(std::uint64_t column) const {
        const ColumnField* field = grid_->field(column);
        if (!placed_ || !hasRows() || (field != nullptr ? field->path.empty() : !listed().dtype())) return {};
        Selection selection = wholeSelection();
        if (const auto axis = window({}).columnAxis) selection[*axis] = Range::index(column / fields_);
        return columnSource(listed(), selection, field);
    }

    void plot() {
        const GridPosition position = grid_->position();
        const std::optional<Source> values = sourceOf(position.current.column);
        if (!values) return;
        const Cell* cell = grid_->at(position.current);
        ViewState wanted{
            ViewId::Plot, *values, cell && cell->kind == CellKind::Complex, {{grid_->rows(), Role::X}}};
        if (position.anchor.column != position.current.column)
            wanted.plot.against = sourceOf(position.anchor.column);
        onPlot_(wanted);
    }

    void find(const std::string& value, bool backwards) {
        findTicket_ = {};
        if (value.empty() || !hasRows()) return describeCurrent();
        const auto onOutcome = [=, this](const Outcome<protocol::FoundCell>& outcome) {
            if (!outcome) readout_.say(oneLine(outcome.failure.message), Tone::Error);
            else if (outcome.reply->isFound) grid_->setCurrent({outcome.reply->row, outcome.reply->column});
            else readout_.say("No cell has '" + oneLine(value) + "'", Tone::Warning);
        };
        findTicket_ = engine().send(
            protocol::FindRequest{listed().source, window({grid_->current()}), value, backwards}, onOutcome,
            {}, [this](Progress progress) {
                readout_.say("Searching… " + percentText(progress.done, progress.total));
            });
    }

    [[nodiscard]] bool selectsOneField() const {
        const CellBlock block = grid_->selected();
        return field_.subject() && (block.columns == 1 || fields_ == 1) &&
               (block.rows > 1 || block.columns > 1);
    }

    void describeColumn() {
        const ColumnField* field = grid_->field(grid_->current().column);
        if (field != nullptr && hasRows()) field_.choose(listed(), *field);
        else field_.forget();
    }

    [[nodiscard]] TableWindow window(const CellBlock& block) const {
        TableWindow result{.rowAxis = state().axisOf(Role::Y),
                           .columnAxis = state().axisOf(Role::X),
                           .firstRow = block.first.row,
                           .rows = block.rows,
                           .firstColumn = block.first.column,
                           .columns = block.columns};
        if (rows_) {
            result.rowAxis = 0;
            if (result.columnAxis) result.columnAxis = 1;
            return result;
        }
        for (const Dimension& dimension : state().dimensions) result.at.push_back(dimension.index);
        return result;
    }

    [[nodiscard]] protocol::TableRequest request(const CellBlock& block) const {
        return {listed().source, window(block)};
    }

    /// Asks for the cells in sight and some around them, unless they have been asked for.
    void fetch() {
        if (!active_ || !listed().description) return;
        if (!hasRows())
            return showEmpty("No row meets the condition", "Change the filter, or clear it with Esc.");
        constexpr std::uint64_t kSpareRows = 48;
        constexpr std::uint64_t kSpareColumns = 12;
        constexpr std::uint64_t kTextInCell = 120;
        const CellBlock sight = placed_ ? grid_->inSight() : CellBlock{state().table.corner};
        if (asked_.contains(sight.first) && (sight.rows == 0 || asked_.contains(sight.last()))) return;
        const GridPlace first{sight.first.row - std::min(sight.first.row, kSpareRows),
                              sight.first.column - std::min(sight.first.column, kSpareColumns)};
        asked_ = {first, sight.rows + 2 * kSpareRows, sight.columns + 2 * kSpareColumns};
        if (stale_ || !grid_->at(sight.first) || !grid_->at(sight.last())) markWaiting();
        protocol::TableRequest page = request(asked_);
        page.window.textBytes = kTextInCell;
        pageTicket_ = engine().send(page, [this](Outcome<TablePage> outcome) {
            staleTimer_.stop();
            if (!outcome) return showFailure(outcome.failure);
            receive(std::move(*outcome.reply));
        });
    }

    void receive(TablePage page) {
        stale_ = false;
        for (const TableProblem& problem : page.problems)
            session().reportUnreadable(problem.status, problem.message);
        readout_.setProblem(page.problems.empty() ? std::string() : page.problems[0].message);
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
        showTools();
        if (pageTicket_.pending()) return;
        grid_->viewport()->repaint();
        markDrawn();
    }

    void reachPendingElement() {
        if (const auto place = std::exchange(pendingElement_, {}))
            grid_->setCurrent({place->row, place->column * fields_});
    }

    /// The subject's element that a cell shows. Empty for a filtered or sorted row that has not arrived.
    [[nodiscard]] std::optional<Coordinates> elementAt(GridPlace place) const {
        if (rows_ && stale_) return {};
        const std::optional<std::uint64_t> row = rows_ ? grid_->indexOf(place.row) : place.row;
        if (!row) return {};
        Coordinates at;
        for (const Dimension& each : state().dimensions)
            at.push_back(each.role == Role::Y   ? *row
                         : each.role == Role::X ? place.column / fields_
                                                : each.index);
        return at;
    }

    void markCurrent() {
        const std::optional<Coordinates> at = elementAt(grid_->current());
        owesMark_ = !at;
        if (!at) return;
        markTicket_ = {};
        if (rows_) reached_ = at->at(*state().axisOf(Role::Y));
        record([&](ViewState& state) {
            state.mark.clear();
            for (const std::size_t axis : state.drawnAxes()) state.mark[axis] = at->at(axis);
        });
    }

    /// The mark is the current element, unless a linked view has moved it.
    void reachMark() {
        if (owesMark_) return markCurrent();
        GridPlace place = grid_->current();
        std::optional<std::uint64_t> row;
        for (const auto& [axis, index] : state().mark) {
            if (axis == state().axisOf(Role::Y)) row = index;
            if (axis == state().axisOf(Role::X)) place.column = index * fields_ + place.column % fields_;
        }
        if (rows_ && row && row != reached_) return reachRow(*row, place.column);
        if (!rows_) place.row = row.value_or(place.row);
        if (place != grid_->current() && !markTicket_.pending()) grid_->setCurrent(place);
    }

    /// Only the engine knows where a filter and an order have put a row.
    void reachRow(std::uint64_t index, std::uint64_t column) {
        reached_ = index;
        markTicket_ = engine().send(protocol::FindRowRequest{rows_->source, index},
                                    [=, this](const Outcome<protocol::FoundCell>& outcome) {
                                        if (!outcome) return;
                                        const GridPlace place{outcome.reply->row, column};
                                        if (!outcome.reply->isFound)
                                            readout_.say(QString("The filter leaves out row %1").arg(index),
                                                         Tone::Warning);
                                        else if (place != grid_->current()) grid_->setCurrent(place);
                                    });
    }

    [[nodiscard]] QString currentName() const {
        const GridPlace place = grid_->current();
        Coordinates at = elementAt(place).value_or(Coordinates());
        // A subject may itself be filtered, and the index is then the one beside the row.
        if (const auto axis = state().axisOf(Role::Y); axis && !at.empty())
            at[*axis] = grid_->indexOf(place.row).value_or(at[*axis]);
        QString name = at.empty() ? subject().name() : session().axisOrder().indexText(at);
        const ColumnField* field = grid_->field(place.column);
        return field ? name + ' ' + oneLine(field->name) : name;
    }

    void describeCurrent() {
        if (!grid_->at(grid_->current()) || !hasRows()) return;
        readout_.describe(currentName(), request({grid_->current(), 1, 1}),
                          subject().description->meaning.text);
    }

    std::function<void(const ViewState&)> onPlot_;
    TableTools tools_;
    QWidget* bar_;
    TableGrid* grid_;
    TableReadout readout_;
    CurrentField field_;
    std::uint64_t fields_ = 1; ///< How many columns each element takes.
    CellBlock asked_;
    std::optional<GridPlace> pendingElement_;
    std::shared_ptr<const protocol::Description> described_; ///< That of the subject at the last refresh.
    /// Set while a filter or an order applies. It has no description until the engine has found the rows.
    std::optional<Subject> rows_;
    std::optional<std::uint64_t> reached_; ///< The marked row that was last looked for among those.
    bool owesMark_ = false;                ///< The current row is to be marked once its index is known.
    bool placed_ = false; ///< The grid has its first page, and has taken the position in the state.
    bool active_ = false;
    bool stale_ = false; ///< The grid's cells are still those of the state before.
    QTimer staleTimer_;
    Ticket pageTicket_;
    Ticket rowsTicket_;
    Ticket findTicket_;
    Ticket markTicket_;
};

} // namespace

View* makeTableView(Session& session, std::function<void(const ViewState&)> onPlot) {
    return new TableView(session, std::move(onPlot));
}

} // namespace h5prism::ui
