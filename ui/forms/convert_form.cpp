#include "engine/core/error.hpp"
#include "engine/core/url.hpp"
#include "engine/protocol/convert.hpp"
#include "ui/forms/form.hpp"
#include "ui/forms/tree_loss_list.hpp"
#include "ui/session/file_names.hpp"
#include "ui/session/host_dialogs.hpp"
#include "ui/widgets/text.hpp"

#include <QCheckBox>
#include <QComboBox>
#include <QDir>
#include <QFormLayout>
#include <QRegularExpression>
#include <QTimer>

namespace h5prism::ui {
namespace {

constexpr std::uint64_t kPreviewValues = 4 << 20;
constexpr int kPreviewDelayMs = 60; // Lets a slider or the keyboard come to rest.

/// It is empty for a hidden box, and for the first item, which leaves the choice to the source.
template <class Choice>
std::optional<Choice> chosenIn(const QComboBox& box) {
    if (box.isHidden() || box.currentIndex() < 1) return std::nullopt;
    return static_cast<Choice>(box.currentIndex() - 1);
}

/// In MATLAB's order the text is what its `permute` takes: the dims of the source, counted from 1.
std::vector<std::int64_t> parseAxes(const QString& text, AxisOrder order, std::int64_t rank) {
    std::vector<std::int64_t> axes;
    for (const QString& word : text.split(QRegularExpression("[,\\s]+"), Qt::SkipEmptyParts)) {
        bool isNumber = false;
        const std::int64_t number = word.toLongLong(&isNumber);
        if (!isNumber)
            throw Error(Status::InvalidArgument, "List the axes by their numbers, with commas between them");
        const bool isNewDim = number >= 1 && number <= rank && std::ranges::count(axes, rank - number) == 0;
        if (order.reversed && !isNewDim)
            throw Error(Status::InvalidArgument,
                        "List each of the dims 1 to " + std::to_string(rank) + " once");
        axes.push_back(order.reversed ? rank - number : number);
    }
    return order.listed(axes);
}

/// Reads whole numbers with commas, spaces or × between them. Throws `complaint` for anything else.
Extents parseCounts(const QString& text, const char* complaint) {
    Extents counts;
    for (const QString& word : text.split(QRegularExpression("[,x×\\s]+"), Qt::SkipEmptyParts)) {
        bool isNumber = false;
        counts.push_back(word.toUInt(&isNumber));
        if (!isNumber) throw Error(Status::InvalidArgument, complaint);
    }
    return counts;
}

/// A group, or a whole dataset that holds no numbers. It is copied to a file that the user names.
bool isCopiedWhole(const Subject& subject) {
    const protocol::Description& info = *subject.description;
    return info.kind == ObjectKind::Group || (info.kind == ObjectKind::Dataset && info.storage &&
                                              !info.dtype && info.selection == selectAll(info.fullExtents));
}

/// The start of `selection`, with its slowest axes cut until it is quick to convert.
Selection sampleOf(Selection selection) {
    for (Range& range : selection) {
        const std::uint64_t values = elementCount(selectedExtents(selection));
        if (values <= kPreviewValues) break;
        range.count = std::max<std::uint64_t>(kPreviewValues / (values / range.count), 1);
    }
    return selection;
}

void addLoss(Facts& facts, const protocol::Loss& loss, bool saturate) {
    if (loss.changed == 0) return facts.add("Loss", "None", Tone::Good);
    const double percent = 100.0 * static_cast<double>(loss.changed) / static_cast<double>(loss.values);
    facts.add("Changed", QString("%1 (%2%)").arg(countText(loss.changed)).arg(percent, 0, 'g', 3));
    if (loss.clamped != 0 && !saturate)
        facts.add("Do not fit", countText(loss.clamped) + ", so it will fail", Tone::Error);
    else facts.add("Clamped", countText(loss.clamped), loss.clamped != 0 ? Tone::Warning : Tone::Normal);
    facts.add("Flushed to 0", countText(loss.flushed), loss.flushed != 0 ? Tone::Warning : Tone::Normal);
    facts.add("Largest error", QString::number(loss.largestError, 'g', 6));
}

/// A bare name lies beside the source, unless that is a URL, where nothing can be written.
QString wholeDestination(const QString& typed, const std::string& source) {
    const std::string name = typed.toStdString();
    const bool liesBeside = !name.starts_with('/') && !isRemote(name) && !isUrl(source);
    const std::string whole = absoluteName(liesBeside ? folderOf(source) + name : name);
    return isRemote(whole) ? toText(whole) : QDir::cleanPath(toText(whole));
}

class ConvertForm : public Form {
public:
    explicit ConvertForm(Session& session)
        : Form(session, "Convert", Icon::Convert,
               "Change the type or storage of a dataset or a whole file, and see what is lost."),
          source_(addSourceField("Source", true)) {
        QStringList types{"As the source"};
        for (const DType dtype : allDTypes()) types << toText(dtypeName(dtype));
        type_ = addChoice("Type", types);
        part_ = addChoice("Part", {"Both", "Real", "Imaginary", "Magnitude", "Phase"});
        style_ = addChoice("Complex as", {"As the source", "h5py (r, i)", "cuPHY (re, im)",
                                          "MATLAB (real, imag)", "HDF5 2's own class"});
        addField("Axis order", axes_);
        compression_ = addChoice("Compress", {"As the source", "None", "gzip", "zstd", "lz4"});
        level_->setPlaceholderText("Quick");
        level_->setToolTip("1 to 9 for gzip, 1 to 22 for zstd");
        addField("Level", level_);
        chunks_->setPlaceholderText("As the source");
        chunks_->setToolTip(
            "An extent for each axis, such as 1, 512, 512. In a group, for the datasets of that rank.");
        addField("Chunks", chunks_);
        addDestination();
        saturate_->setObjectName("Saturate");
        addField({}, saturate_);

        delay_.setSingleShot(true);
        delay_.setInterval(kPreviewDelayMs);
        connect(&delay_, &QTimer::timeout, this, &ConvertForm::previewLoss);
        connect(source_, &SourceField::changed, this, &ConvertForm::refresh);
        for (QLineEdit* field : {axes_, level_, chunks_, file_})
            connect(field, &QLineEdit::textChanged, this, &ConvertForm::refresh);
        for (QCheckBox* box : {saturate_, replace_})
            connect(box, &QCheckBox::toggled, this, &ConvertForm::refresh);
        connect(&session, &Session::shownChanged, this, [this] {
            if (isVisible() && canRun()) delay_.start();
        });
        refresh();
    }

protected:
    void showEvent(QShowEvent* event) override {
        Form::showEvent(event);
        if (canRun()) delay_.start();
    }

private:
    QComboBox* addChoice(const QString& label, const QStringList& items) {
        auto* box = new QComboBox;
        box->addItems(items);
        addField(label, box);
        connect(box, &QComboBox::currentIndexChanged, this, &ConvertForm::refresh);
        return box;
    }

    void addDestination() {
        file_->setPlaceholderText("Choose, or type a name");
        QAction* choose = file_->addAction(icon(Icon::Save), QLineEdit::TrailingPosition);
        choose->setToolTip("Choose the file to write");
        connect(choose, &QAction::triggered, this, [this] {
            askWhereToWrite(
                session(), this,
                questionAboutCopy("Write the copy to", source_->subject()->source.file, "-converted", false),
                [this](const std::string& chosen) { file_->setText(toText(chosen)); });
        });
        addField("Write to", file_);
        replace_->setObjectName("Replace");
        addField({}, replace_);
        addBelowReport(losses_);
        losses_->hide();
    }

    /// Reads the compression, its level and the chunks. Throws for a bad number.
    void readStorage(ConvertOptions& options) {
        options.compression = chosenIn<Compression>(*compression_);
        fields().setRowVisible(level_, options.compression == Compression::Gzip ||
                                           options.compression == Compression::Zstd);
        const char* const kBadLevel = "The level is one whole number";
        const Extents level = parseCounts(level_->isHidden() ? "" : level_->text(), kBadLevel);
        if (level.size() > 1) throw Error(Status::InvalidArgument, kBadLevel);
        if (!level.empty()) options.level = level.front();
        options.chunks = session().axisOrder().listed(
            parseCounts(chunks_->text(), "List the extents of a chunk, with commas between them"));
        options.check();
    }

    void refreshForCopy(const Subject& subject) {
        const bool isGroup = subject.description->kind == ObjectKind::Group;
        preview().clear();
        ConvertOptions options{.to = chosenIn<DType>(*type_), .saturate = saturate_->isChecked()};
        fields().setRowVisible(part_, false);
        fields().setRowVisible(style_, options.to && isComplex(*options.to));
        options.complexStyle = chosenIn<ComplexStyle>(*style_);
        try {
            readStorage(options);
        } catch (const Error& error) {
            return refuse(toText(error.what()));
        }
        preview().add("Copies", isGroup ? "All that is in it, with attributes, links and references"
                                        : "The dataset, with its attributes");
        if (options.to) {
            const char* const kind = isComplex(*options.to)   ? "Complex numbers"
                                     : isInteger(*options.to) ? "Integers"
                                                              : "Floats";
            preview().add(
                "Converts",
                QString("%1 to %2; axes keep their type").arg(kind, toText(dtypeName(*options.to))));
        }
        if (file_->text().isEmpty()) return refuse("Choose the file to write.", Tone::Muted);

        const QString file = wholeDestination(file_->text(), subject.source.file);
        const std::string& path = subject.description->source.path;
        protocol::ConvertRequest request{
            subject.source,
            options,
            {file.toStdString(), isGroup ? "/" : path.substr(path.rfind('/')), replace_->isChecked()}};
        propose<protocol::ConvertRequest>(
            "Convert " + subject.name() + " into " + file.section('/', -1), "converted",
            [this, request](const Destination& place) {
                if (place.isTemporary) losses_->hide(); // It is being run, and not only spelled out.
                return request;
            },
            [this, source = subject.source](const protocol::ConvertReply& reply) {
                reportCopy(source, reply.tree.value());
            });
    }

    void reportCopy(const Source& source, const TreeConversion& copy) {
        report().add("Wrote", oneLine(copy.writtenTo.file).section('/', -1),
                     [this, place = copy.writtenTo] { showElement(place, {}); });
        report().add("Objects", countText(copy.objects));
        report().add("Stored", bytesText(copy.storedBytes) + ", from " + bytesText(copy.sourceStoredBytes));
        const auto lossy = std::ranges::count_if(
            copy.datasets, [](const DatasetConversion& each) { return each.loss.changed != 0; });
        if (lossy == 0) report().add("Loss", "None", Tone::Good);
        else
            report().add("Loss",
                         "In " + countText(lossy) + " of " + countText(copy.datasets.size()) + " datasets");
        losses_->present(source, copy);
    }

    /// Shows the fields that apply, and reads them. Throws for a bad order of axes.
    ConvertOptions readOptions(DType from, std::size_t rank) {
        fields().setRowVisible(part_, isComplex(from));
        ConvertOptions options{.to = chosenIn<DType>(*type_),
                               .saturate = saturate_->isChecked(),
                               .part = chosenIn<ComplexPart>(*part_)};
        readStorage(options);
        fields().setRowVisible(style_, isComplex(options.targetType(from)));
        options.complexStyle = chosenIn<ComplexStyle>(*style_);
        if (rank > 0)
            options.permutation =
                parseAxes(axes_->text(), session().axisOrder(), static_cast<std::int64_t>(rank));
        return options;
    }

    void refresh() {
        delay_.stop();
        previewing_ = {};
        const Subject* const whole =
            source_->subject() && isCopiedWhole(*source_->subject()) ? source_->subject() : nullptr;
        fields().setRowVisible(type_, whole == nullptr || !whole->isArray());
        fields().setRowVisible(axes_, whole == nullptr);
        for (QWidget* field : std::initializer_list<QWidget*>{file_, replace_})
            fields().setRowVisible(field, whole != nullptr);
        if (whole != nullptr) return refreshForCopy(*whole);
        const Subject* subject = requireNumbers(*source_);
        const DType from = subject ? *subject->dtype() : DType::Float64;
        try {
            const std::size_t rank = subject ? subject->extents().size() : 0;
            options_ = readOptions(from, rank);
            if (!subject) return;
            QStringList inOrder;
            for (std::size_t axis = 0; axis < rank; ++axis)
                inOrder << QString::number(session().reversedAxes() ? axis + 1 : axis);
            axes_->setPlaceholderText(inOrder.join(", "));
            previewSize(*subject);
        } catch (const Error& error) {
            preview().clear();
            return refuse(toText(error.what()));
        }
        if (isComplex(from) && !isComplex(options_.targetType(from)) && !options_.part) {
            return refuse("Choose the part to take of each complex value.", Tone::Muted);
        }
        const Source source = subject->source;
        propose<protocol::ConvertRequest>(
            "Convert " + subject->name() + " to " + toText(dtypeName(options_.targetType(from))), "converted",
            [source, options = options_](const Destination& place) {
                return protocol::ConvertRequest{source, options, place};
            },
            [this, source](const protocol::ConvertReply& reply) {
                losses_->hide();
                addLoss(report(), reply.loss, true);
                if (reply.loss.changed != 0)
                    report().add("Relative error", QString::number(reply.relativeError, 'g', 3));
                if (reply.loss.worst) reportElement("Worst at", source, *reply.loss.worst);
                if (reply.loss.firstClamped) reportElement("First clamped", source, *reply.loss.firstClamped);
                report().add("Stored", bytesText(reply.storedBytes));
            });
        delay_.start();
    }

    void previewSize(const Subject& subject) {
        const DType to = options_.targetType(*subject.dtype());
        const Extents extents = reordered(subject.extents(), options_.order(subject.extents().size()));
        const auto size = [&](DType dtype) {
            return bytesText(checkedProduct(elementCount(extents), byteSize(dtype)));
        };
        preview().clear();
        preview().add("Result", session().axisOrder().shapeText(extents) + ", " + toText(dtypeName(to)));
        preview().add("Size", size(to) + ", from " + size(*subject.dtype()));

        preview().add("Device", toText(engine().settings().device.value_or(Device::cpu()).name()));
    }

    /// Tries the conversion on the slice that is on the screen if the source is shown, and else on its first
    /// values.
    void previewLoss() {
        const Subject* subject = source_->subject();
        if (!subject || !subject->dtype() || !canRun()) return;
        const bool onScreen = session().subject() && session().subject()->source == subject->source &&
                              session().shown() && !session().shown()->rows;
        const Selection sample =
            sampleOf(onScreen ? session().shown()->selection : selectAll(subject->extents()));
        const protocol::LossPreviewRequest request{subject->sliced(sample), options_};
        previewing_ =
            engine().send(request, [this, sample, shown = *subject](const Outcome<protocol::Loss>& outcome) {
                previewSize(shown);
                const AxisOrder order = session().axisOrder();
                const std::string slice = formatSlice(order.listed(sample), order.listed(shown.extents()));
                preview().add("Tried on", slice.empty() ? "all values" : toText(slice));
                if (!outcome) return preview().add("Failed", toText(outcome.failure.message), Tone::Error);
                addLoss(preview(), *outcome.reply, options_.saturate);
                if (!outcome.reply->worst) return;
                const Coordinates at = placeIn(sample, *outcome.reply->worst);
                preview().add("Worst at", order.indexText(at),
                              [this, at, source = shown.source] { showElement(source, at); });
            });
    }

    SourceField* source_;
    QComboBox* type_ = nullptr;
    QComboBox* part_ = nullptr;
    QComboBox* style_ = nullptr;
    QComboBox* compression_ = nullptr;
    QLineEdit* axes_ = new QLineEdit;
    QCheckBox* saturate_ = new QCheckBox("Clamp values that do not fit");
    QLineEdit* level_ = new QLineEdit;
    QLineEdit* chunks_ = new QLineEdit;
    QLineEdit* file_ = new QLineEdit;
    QCheckBox* replace_ = new QCheckBox("Replace it if it exists");
    TreeLossList* losses_ = new TreeLossList(
        [this](const Source& source, const std::optional<Coordinates>& at) { showElement(source, at); });
    ConvertOptions options_;
    QTimer delay_;
    Ticket previewing_;
};

} // namespace

Form* makeConvertForm(Session& session) { return new ConvertForm(session); }

} // namespace h5prism::ui
