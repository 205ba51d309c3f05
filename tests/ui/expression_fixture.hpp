#pragma once

#include "tests/ui/workbench_fixture.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/widgets/controls.hpp"

#include <QLineEdit>

namespace h5prism::test {

class ExpressionTest : public WorkbenchTest {
protected:
    [[nodiscard]] QLineEdit* pathField() const { return find<QLineEdit>("Path"); }
    [[nodiscard]] std::string path() const { return pathField()->text().toStdString(); }
    [[nodiscard]] std::string status() const {
        return find<QLabel>("Expression status")->text().toStdString();
    }

    /// What the tree lists under Expressions: "name shape; " for each.
    [[nodiscard]] std::string named() const {
        const ui::TreeModel& tree = window->tree();
        const QModelIndexList folders = tree.match(tree.index(0, 0), Qt::DisplayRole, "Expressions");
        QString listed;
        for (int row = 0; !folders.isEmpty() && row < tree.rowCount(folders[0]); ++row) {
            listed += tree.index(row, 0, folders[0]).data().toString() + ' ' +
                      tree.index(row, ui::TreeModel::ShapeColumn, folders[0]).data().toString() + "; ";
        }
        return listed.toStdString();
    }

    /// All values of what is shown, by way of Save result.
    template <class T>
    std::vector<T> savedValues() {
        const std::string target = folder / ("saved" + std::to_string(++saves_) + ".h5");
        const QString name = session().subject()->givenName;
        trigger("Save result");
        chooseFile(target);
        return readDataset<T>(target, name.isEmpty() ? "values" : name.toStdString());
    }

private:
    int saves_ = 0;
};

} // namespace h5prism::test
