#include "ui/shell/figure_dialog.hpp"

#include "engine/core/error.hpp"
#include "ui/session/log_model.hpp"
#include "ui/shell/figure.hpp"
#include "ui/shell/figure_file.hpp"
#include "ui/shell/panes.hpp"
#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/text.hpp"

#include <QCheckBox>
#include <QDialog>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPainter>
#include <QPushButton>

namespace h5prism::ui {
namespace {

/// In the order of TextKind.
constexpr std::array kTextKindNames{"Title", "Heading", "X axis", "Y axis", "Colour bar", "Key"};

class FigurePreview : public QWidget {
public:
    FigurePreview() {
        setObjectName("Preview");
        setMinimumSize(320, 240);
    }

    [[nodiscard]] QSize room() const { return (size() - QSize(2, 2)) * devicePixelRatioF(); }
    void setImage(QImage image) {
        image_ = std::move(image);
        update();
    }

    std::function<void()> onResized;

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { onResized(); }
    void paintEvent(QPaintEvent* /*event*/) override {
        if (image_.isNull()) return;
        QRect place({}, image_.size() / devicePixelRatioF());
        place.moveCenter(rect().center());
        QPainter painter(this);
        painter.fillRect(place.adjusted(-1, -1, 1, 1), colours().border);
        painter.drawImage(place, image_);
    }

private:
    QImage image_;
};

QFormLayout* figureForm() {
    auto* form = new QFormLayout;
    form->setHorizontalSpacing(10);
    form->setVerticalSpacing(6);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    return form;
}

class FigureDialog : public QDialog {
public:
    FigureDialog(Session& session, Panes& panes, FigureSettings& settings)
        : QDialog(&panes), session_(session), panes_(panes), settings_(settings) {
        setAttribute(Qt::WA_DeleteOnClose);
        setObjectName("Figure");
        setWindowTitle("Save figure");
        status_->setObjectName("Figure status");
        addNumber("Width", " mm", &FigureSettings::width, FigureSettings::kSides);
        addNumber("Height", " mm", &FigureSettings::height, FigureSettings::kSides);
        addNumber("Resolution", " dpi", &FigureSettings::resolution, FigureSettings::kResolutions);
        addNumber("Text size", " pt", &FigureSettings::textSize, FigureSettings::kTextSizes);
        if (panes.isSplit()) addPaneChoice();
        layOut();
        preview_->onResized = [this] {
            if (figure_->isDrawn()) showPreview();
        };
        makeFigure();
        resize(QSize(940, 560).boundedTo(panes.window()->size()));
    }

private:
    void layOut() {
        auto* fields = new QWidget;
        QBoxLayout* list = column(fields, 0, 12);
        list->addLayout(numbers_);
        list->addWidget(divider());
        list->addLayout(labels_);
        list->addStretch();
        save_->setDefault(true);
        QBoxLayout* buttons = row();
        buttons->addWidget(save_, 1);
        buttons->addWidget(pushButton("Close", [this] { close(); }));
        auto* side = new QWidget;
        side->setFixedWidth(290);
        QBoxLayout* controls = column(side, 0, 10);
        controls->addWidget(scrolling(fields), 1);
        controls->addWidget(status_);
        controls->addLayout(buttons);
        QBoxLayout* layout = row(this, 16, 16);
        layout->addWidget(preview_, 1);
        layout->addWidget(side);
    }

    void addNumber(const QString& name, const QString& unit, double FigureSettings::* member,
                   FigureSettings::Limits limits) {
        auto* box = new QDoubleSpinBox;
        setName(*box, name);
        box->setDecimals(member == &FigureSettings::resolution ? 0 : 1);
        box->setRange(limits.least, limits.most);
        box->setSuffix(unit);
        box->setKeyboardTracking(false);
        box->setValue(settings_.*member);
        connect(box, &QDoubleSpinBox::valueChanged, this, [=, this](double value) {
            settings_.*member = value;
            figure_->setSettings(settings_);
            wait();
        });
        numbers_->addRow(caption(name), box);
    }

    void addPaneChoice() {
        auto* box = new QCheckBox("Only the active pane");
        box->setObjectName(box->text());
        box->setChecked(settings_.activePaneOnly);
        connect(box, &QCheckBox::toggled, this, [this](bool only) {
            settings_.activePaneOnly = only;
            makeFigure();
        });
        numbers_->addRow(box);
    }

    void makeFigure() try {
        figure_ = std::make_unique<Figure>(session_, panes_, settings_);
        figure_->onDrawn = [this] { arrive(); };
        settings_ = figure_->settings();
        wait();
    } catch (const Error& error) {
        report(error); // The panes have lost their views since the dialog opened.
    }

    void wait() {
        status_->setText("Drawing…");
        status_->setTone(Tone::Muted);
    }

    void report(const Error& error) {
        status_->setText(oneLine(error.what()));
        status_->setTone(Tone::Error);
    }

    void arrive() {
        showPreview();
        showLabels();
        if (!wanted_.empty()) write(std::exchange(wanted_, {}));
    }

    void showPreview() try {
        figure_->check();
        preview_->setImage(previewOf(*figure_, preview_->room()));
        const QSize pixels = settings_.pixels();
        status_->setText(QString("%1 × %2 pixels. In PDF and SVG, text and lines are vectors.")
                             .arg(pixels.width())
                             .arg(pixels.height()));
        status_->setTone(Tone::Muted);
        save_->setEnabled(true);
    } catch (const Error& error) {
        preview_->setImage({});
        save_->setEnabled(false);
        report(error);
    }

    /// The fields stay while they stand for the same texts, as one of them may be being typed in.
    void showLabels() {
        const std::vector<Relabel> texts = figure_->texts();
        const auto isSame = [](const Relabel& a, const Relabel& b) {
            return a.kind == b.kind && a.automatic == b.automatic;
        };
        if (std::ranges::equal(texts, std::exchange(listed_, texts), isSame)) return;
        while (labels_->rowCount() > 0) labels_->removeRow(0);
        QWidget* before = numbers_->itemAt(numbers_->count() - 1)->widget();
        std::map<TextKind, int> counts;
        for (const Relabel& label : texts) {
            QString name = kTextKindNames.at(static_cast<std::size_t>(label.kind));
            if (std::ranges::count(texts, label.kind, &Relabel::kind) > 1)
                name += QString(" %1").arg(++counts[label.kind]);
            auto* field = new QLineEdit(label.text);
            setName(*field, name);
            field->setCursorPosition(0);
            field->setPlaceholderText("None");
            field->setToolTip(plainTip(label.automatic));
            connect(field, &QLineEdit::textEdited, this, [this, label](const QString& text) {
                figure_->relabel({label.kind, label.automatic, text});
                settings_ = figure_->settings();
            });
            labels_->addRow(caption(name), field);
            setTabOrder(before, field);
            before = field;
        }
    }

    void askForName() {
        const Subject* subject = session_.subject();
        askWhereToSave(this, "Save figure", subject ? fileStem(subject->name()) : "figure",
                       {"PDF document (*.pdf)", "SVG drawing (*.svg)", "PNG image (*.png)"}, true,
                       [this](const QString& chosen) {
                           if (figure_->isDrawn()) write(chosen.toStdString());
                           else wanted_ = chosen.toStdString();
                       });
    }

    void write(const std::string& file) try {
        writeFigure(*figure_, file);
        session_.log().add(LogLevel::Info, "Wrote '" + file + "'");
        close();
    } catch (const Error& error) {
        session_.log().add(LogLevel::Error, error.what(), error.status());
        report(error);
    }

    Session& session_;
    Panes& panes_;
    FigureSettings& settings_;
    std::unique_ptr<Figure> figure_;
    FigurePreview* preview_ = new FigurePreview;
    QFormLayout* numbers_ = figureForm();
    QFormLayout* labels_ = figureForm();
    Label* status_ = new Label;
    QPushButton* save_ = pushButton("Save…", [this] { askForName(); });
    std::vector<Relabel> listed_;
    std::string wanted_; ///< The file to write once the figure is drawn.
};

} // namespace

void showFigureDialog(Session& session, Panes& panes, FigureSettings& settings) {
    (new FigureDialog(session, panes, settings))->open();
}

} // namespace h5prism::ui
