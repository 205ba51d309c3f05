#include "ui/widgets/file_dialogs.hpp"

#include <QFileDialog>
#include <QRegularExpression>

namespace h5prism::ui {

void askForBinaryFile(QWidget* parent, const QString& folder, std::function<void(const QString&)> onChosen) {
    auto* dialog = new QFileDialog(parent, "Open a plain binary file", folder);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFile);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, std::move(onChosen));
    dialog->open();
}

void askForFilesToOpen(QWidget* parent, const QString& folder,
                       std::function<void(const QStringList&)> onChosen) {
    auto* dialog = new QFileDialog(
        parent, "Open", folder,
        "HDF5 files, NumPy arrays and saved states (*.h5 *.hdf5 *.hdf *.he5 *.h5ad *.nc *.nc4 "
        "*.nxs *.nx *.nwb *.mat *.npy *.h5prism);;All files (*)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    QObject::connect(dialog, &QFileDialog::filesSelected, parent, std::move(onChosen));
    dialog->open();
}

void askForFolder(QWidget* parent, const QString& title, const QString& start,
                  std::function<void(const QString&)> onChosen) {
    auto* dialog = new QFileDialog(parent, title, start);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::Directory);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, std::move(onChosen));
    dialog->open();
}

QString fileStem(const QString& name) {
    return QString(name).replace(QRegularExpression("[^\\w-]+"), "_").left(80);
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& proposal,
                    const QStringList& filters, bool replaces, std::function<void(const QString&)> onChosen) {
    auto* dialog = new QFileDialog(parent, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setOption(QFileDialog::DontConfirmOverwrite, !replaces);
    dialog->setNameFilters(filters);
    const auto takeSuffix = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section("*.", -1).chopped(1));
    };
    takeSuffix(filters.first());
    dialog->selectFile(proposal + '.' + dialog->defaultSuffix());
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, takeSuffix);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, std::move(onChosen));
    dialog->open();
}

} // namespace h5prism::ui
