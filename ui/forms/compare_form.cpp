#include "engine/protocol/measure.hpp"
#include "ui/forms/form.hpp"
#include "ui/session/difference_list.hpp"
#include "ui/session/file_names.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/text.hpp"

#include <QCheckBox>
#include <QDir>
#include <QFormLayout>
#include <QProcess>
#include <QPushButton>

#include <cmath>

namespace h5prism::ui {
namespace {

/// An error of this many times the RMS error is more than noise.
constexpr double kOutlierFactor = 5;

QString figure(double value) { return QString::number(value, 'g', 4); }

/// Empty unless the field is blank or holds a finite number that is not negative.
std::optional<double> toleranceIn(const QLineEdit& field) {
    bool isNumber = true;
    const double value = field.text().trimmed().isEmpty() ? 0 : field.text().toDouble(&isNumber);
    return isNumber && value >= 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

class CompareForm : public Form {
public:
    explicit CompareForm(Session& session)
        : Form(session, "Compare", Icon::Compare,
               "Find where a dataset, a file or a folder differs from its reference.") {
        absolute_->setPlaceholderText("0");
        relative_->setPlaceholderText("0");
        for (QLineEdit* field : {absolute_, relative_}) {
            field->setToolTip("Equal means |a − b| ≤ absolute + relative × |b|");
            connect(field, &QLineEdit::textChanged, this, &CompareForm::refresh);
        }
        keep_->setChecked(true);
        b_->offerCounterpartsOf(*a_);
        addField("Abs. tolerance", absolute_);
        addField("Rel. tolerance", relative_);
        exclusions_->setPlaceholderText("/log  *@date");
        exclusions_->setToolTip(
            "Paths and PATH@ATTRIBUTE to leave out, with spaces between them. * and ? are wildcards.");
        addField("Exclude", exclusions_);
        addField({}, keep_);
        folders_->setObjectName("Folders");
        addField({}, folders_);
        connect(exclusions_, &QLineEdit::textChanged, this, &CompareForm::refresh);
        connect(folders_, &QCheckBox::toggled, this, &CompareForm::refresh);
        showFields();
        sideBySide_->setToolTip("Show the data, the reference and their difference in linked panes");
        sideBySide_->hide();
        addButton(sideBySide_);
        connect(a_, &SourceField::changed, this, &CompareForm::refresh);
        connect(b_, &SourceField::changed, this, &CompareForm::refresh);
        connect(keep_, &QCheckBox::toggled, this, &CompareForm::refresh);
        connect(&engine(), &EngineClient::settingsChanged, this, &CompareForm::refresh);
    }

private:
    void refresh() { prepare({}); }

    QLineEdit* addFolderField(const QString& label) {
        auto* field = new QLineEdit;
        field->setPlaceholderText("Choose, or type");
        QAction* choose = field->addAction(icon(Icon::Open), QLineEdit::TrailingPosition);
        choose->setToolTip("Choose a folder");
        connect(choose, &QAction::triggered, this, [=, this] {
            askForFolder(this, label, field->text(),
                         [field](const QString& folder) { field->setText(folder); });
        });
        connect(field, &QLineEdit::textChanged, this, &CompareForm::refresh);
        addField(label, field);
        return field;
    }

    void showFields() {
        const bool folders = folders_->isChecked();
        for (QWidget* field : std::initializer_list<QWidget*>{a_, b_, keep_})
            fields().setRowVisible(field, !folders);
        for (QWidget* field : {aFolder_, bFolder_}) fields().setRowVisible(field, folders);
        const bool holdsNumbers = a_->subject() != nullptr && a_->subject()->dtype();
        fields().setRowVisible(exclusions_, folders || !holdsNumbers);
    }

    /// Refuses, and gives nothing, for a bad tolerance.
    std::optional<CompareOptions> readOptions() {
        const auto relative = toleranceIn(*relative_);
        const auto absolute = toleranceIn(*absolute_);
        if (!relative || !absolute) {
            refuse("A tolerance is a number from 0 up, such as 0.01 or 1e-6.");
            return std::nullopt;
        }
        CompareOptions options{.tolerance = {*relative, *absolute}};
        for (const QString& pattern :
             QProcess::splitCommand(exclusions_->isHidden() ? "" : exclusions_->text()))
            options.exclusions.push_back(pattern.toStdString());
        return options;
    }

    void prepareFolders() {
        sideBySide_->hide();
        if (aFolder_->text().isEmpty() || bFolder_->text().isEmpty())
            return refuse("Choose both folders.", Tone::Muted);
        const std::optional<CompareOptions> options = readOptions();
        if (!options) return;
        const QDir data(aFolder_->text());
        const QDir reference(bFolder_->text());
        protocol::CompareRequest request{{absoluteName(aFolder_->text().toStdString()), "/", session().raw()},
                                         {absoluteName(bFolder_->text().toStdString()), "/", session().raw()},
                                         *options};
        preview().add("Compares", "The HDF5 files of the same names");
        propose<protocol::CompareRequest>(
            "Compare " + data.dirName() + " with " + reference.dirName(), "difference",
            [request](const Destination& /*place*/) { return request; },
            [this, request](const protocol::CompareReply& reply) {
                reportFindings({request.a}, {request.b}, reply.report);
            });
    }

    /// With a `difference` that an earlier run wrote, no other is written.
    void prepare(const std::optional<Source>& difference) {
        placement_ = {};
        preview().clear();
        showFields();
        if (folders_->isChecked()) return prepareFolders();
        const auto hasValues = [](const SourceField* field) {
            return field->subject() && field->subject()->hasValues();
        };
        sideBySide_->setVisible(hasValues(a_) && hasValues(b_));
        for (const SourceField* field : {a_, b_}) {
            if (!field->problem().isEmpty()) return refuse(field->problem());
        }
        if (a_->subject() == nullptr)
            return refuse("Select a dataset, a group or a file in the tree.", Tone::Muted);
        if (b_->subject() == nullptr)
            return refuse("Pick the reference from its menu, or drag it from the tree.", Tone::Muted);
        const std::optional<CompareOptions> options = readOptions();
        if (!options) return;

        const Subject& a = *a_->subject();
        const Subject& b = *b_->subject();
        const protocol::CompareRequest request{a.source, b.source, *options};
        const bool elementwise = a.dtype() && b.dtype() && a.extents() == b.extents();
        keep_->setEnabled(elementwise);
        const bool keeps = elementwise && keep_->isChecked() && !difference;
        if (elementwise) previewArrays(a, b, keeps);
        else
            preview().add("Compares",
                          a.dtype() && b.dtype() ? "Only the shapes, which differ" : "Structure and values");
        const auto nameOf = [&](const Subject& side) {
            return a.name() == b.name() ? session().shortText(side.source) : side.name();
        };
        propose<protocol::CompareRequest>(
            "Compare " + nameOf(a) + " with " + nameOf(b), "difference",
            [request, keeps](const Destination& place) {
                protocol::CompareRequest placed = request;
                if (keeps) placed.options.difference = place;
                return placed;
            },
            [this, a, b, request, difference](const protocol::CompareReply& reply) {
                const auto& results = reply.computed.results;
                if (reply.report.values)
                    reportValues(request, reply, results.empty() ? difference : results.front().writtenTo);
                else reportFindings(a, b, reply.report);
            });
    }

    void previewArrays(const Subject& a, const Subject& b, bool keeps) {
        const auto bytes = [&](std::size_t each) {
            return bytesText(
                static_cast<std::uint64_t>(std::min(a.size() * static_cast<double>(each), 0x1p63)));
        };
        const DType result = differenceType(*a.dtype(), *b.dtype());
        preview().add("Shape", shapeText(a.extents(), session().reversedAxes()));
        preview().add("Reads", bytes(byteSize(*a.dtype()) + byteSize(*b.dtype())));
        if (keeps) preview().add("Writes", bytes(byteSize(result)) + " of " + toText(dtypeName(result)));
        placement_ = engine().send(protocol::PlacementRequest{{a.source, b.source}},
                                   [this](const Outcome<Device>& outcome) {
                                       if (outcome) preview().add("Device", toText(outcome.reply->name()));
                                       else refuse(toText(outcome.failure.message));
                                   });
    }

    void reportValues(const protocol::CompareRequest& request, const protocol::CompareReply& reply,
                      const std::optional<Source>& difference) {
        const Differences& found = *reply.report.values;
        report().add("Mismatches", countText(found.mismatches) + " of " + countText(found.count),
                     found.mismatches == 0 ? Tone::Good : Tone::Warning);
        if (found.missing != 0) report().add("Missing", countText(found.missing));
        if (!found.worst) return;
        const double threshold = figure(kOutlierFactor * found.rmsError).toDouble();
        if (found.mismatches != 0 && request.options.tolerance.absolute < threshold &&
            threshold < found.maxError && found.rmsError > 0) {
            report().add("Outliers", "Count only errors above " + figure(threshold), [=, this] {
                absolute_->setText(figure(threshold));
                const bool samePair =
                    canRun() && a_->subject()->source == request.a && b_->subject()->source == request.b;
                if (samePair) prepare(difference);
                run();
                refresh();
                keepReport();
            });
        }
        // Where the difference was kept, an element stands out best in it.
        const Source shown = difference.value_or(request.a);
        if (found.firstMismatch) reportElement("First", shown, *found.firstMismatch);
        if (found.mismatches > 1) reportElement("Last", shown, *found.lastMismatch);
        reportElement("Worst", shown, *found.worst);
        report().add("Its error", figure(found.worstError));
        report().add("Its value", toText(reply.report.worstValue),
                     [=, this] { showElement(request.a, found.worst); });
        report().add("Reference", toText(reply.report.worstReference),
                     [=, this] { showElement(request.b, found.worst); });
        report().add("RMS error", figure(found.rmsError));
        report().add("SNR", QString::number(found.snrDb, 'f', 2) + " dB");
        report().add("EVM", figure(100 * found.evm) + " %");
    }

    void reportFindings(const Subject& a, const Subject& b, const ComparisonReport& found) {
        const DifferenceList list{
            a, b, found,
            [this](const Source& source, const std::optional<Coordinates>& at) { showElement(source, at); }};
        const auto showList = [this, list] { emit session().differencesFound(list); };
        const std::uint64_t count = found.findings.size() + found.unlistedFindings;
        report().add("Differences", count == 0 ? "None" : countText(count),
                     count == 0 ? Tone::Good : Tone::Warning);
        report().add("Objects", countText(found.objects));
        if (count != 0) report().add("List", "Show the differences", showList);
        showList();
    }

    SourceField* a_ = addSourceField("Data", true);
    SourceField* b_ = addSourceField("Reference", false);
    QLineEdit* aFolder_ = addFolderField("Folder");
    QLineEdit* bFolder_ = addFolderField("Reference folder");
    QLineEdit* exclusions_ = new QLineEdit;
    QCheckBox* folders_ = new QCheckBox("Compare two folders");
    QLineEdit* absolute_ = new QLineEdit;
    QLineEdit* relative_ = new QLineEdit;
    QCheckBox* keep_ = new QCheckBox("Show the difference");
    QPushButton* sideBySide_ = pushButton("Compare side by side", [this] {
        // These are copies, as the first field follows what is opened.
        emit session().sideBySideRequested(Subject(*a_ -> subject()), Subject(*b_->subject()));
    });
    Ticket placement_;
};

} // namespace

Form* makeCompareForm(Session& session) { return new CompareForm(session); }

} // namespace h5prism::ui
