#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/protocol/contract.hpp"
#include "ui/forms/einsum_text.hpp"
#include "ui/forms/form.hpp"
#include "ui/widgets/text.hpp"

#include <QCheckBox>
#include <QComboBox>
#include <QFontDatabase>
#include <QFormLayout>

#include <algorithm>

namespace h5prism::ui {
namespace {

/// As many as the engine takes.
constexpr qsizetype kMaxOperands = 32;

class ContractForm : public Form {
public:
    explicit ContractForm(Session& session)
        : Form(session, "Contract", Icon::Contract,
               "Multiply and sum datasets, in NumPy's einsum notation.") {
        preset_->setPlaceholderText("Choose…");
        for (const Preset preset : kPresets) preset_->addItem(presetName(preset));
        expression_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        expression_->setPlaceholderText("ij,jk->ik");
        addField("Preset", preset_);
        addField({}, meaning_);
        addField("Einsum", expression_);
        addOperand();
        addOperand();

        addField({}, more_);
        compute_->addItem("As the operands");
        for (const std::string_view name : kComputeTypeNames) compute_->addItem(toText(name));
        algorithm_->addItem("Quickest");
        for (const std::string_view name : kContractionAlgorithms) algorithm_->addItem(toText(name));
        workspace_->addItems({"Minimal", "Default", "Maximal"});
        workspace_->setCurrentIndex(kDefaultWorkspace);
        addField("Alpha", alpha_);
        addend_ = addSourceField("Add", false);
        addField("Beta", beta_);
        addField("Compute", compute_);
        addField("Algorithm", algorithm_);
        addField("Workspace", workspace_);

        connect(preset_, &QComboBox::activated, this, &ContractForm::choosePreset);
        connect(expression_, &QLineEdit::textEdited, this, &ContractForm::dropPreset);
        for (QLineEdit* field : {expression_, alpha_, beta_})
            connect(field, &QLineEdit::textChanged, this, &ContractForm::refresh);
        for (QComboBox* box : {compute_, algorithm_, workspace_}) {
            connect(box, &QComboBox::currentIndexChanged, this, &ContractForm::refresh);
        }
        connect(more_, &QCheckBox::toggled, this, &ContractForm::refresh);
        connect(addend_, &SourceField::changed, this, &ContractForm::refresh);
        connect(&session, &Session::choicesChanged, this, &ContractForm::followAxisOrder);
        connect(&engine(), &EngineClient::settingsChanged, this, &ContractForm::refresh);
        refresh();
    }

private:
    static constexpr int kDefaultWorkspace = 1;

    struct Operand {
        SourceField* source;
        QCheckBox* conjugate;
    };

    void addOperand() {
        const QString name = QString("Operand %1").arg(operands_.size());
        // Below the last operand, not below the options.
        const int place = 3 + 2 * static_cast<int>(operands_.size());
        const Operand operand{addSourceField(name, operands_.empty(), place), new QCheckBox("Conjugate")};
        operand.conjugate->setObjectName("Conjugate " + QString::number(operands_.size()));
        fields().insertRow(place + 1, QString(), operand.conjugate);
        if (!operands_.empty()) setTabOrder(operands_.back().conjugate, operand.source);
        setTabOrder(operand.source, operand.conjugate);
        connect(operand.source, &SourceField::changed, this, [this, isFirst = operands_.empty()] {
            if (!isFirst && chosenPreset() == Preset::Gram && !operandsAreTwins()) dropPreset();
            applyPreset();
            refresh();
        });
        connect(operand.conjugate, &QCheckBox::toggled, this, &ContractForm::refresh);
        connect(operand.conjugate, &QCheckBox::clicked, this, &ContractForm::dropPreset);
        operands_.push_back(operand);
    }

    [[nodiscard]] std::size_t rankOf(std::size_t operand) const {
        const Subject* subject = operands_[operand].source->subject();
        return subject != nullptr ? subject->extents().size() : 2;
    }

    [[nodiscard]] std::optional<Preset> chosenPreset() const {
        if (preset_->currentIndex() < 0) return {};
        return kPresets.at(static_cast<std::size_t>(preset_->currentIndex()));
    }

    [[nodiscard]] bool operandsAreTwins() const {
        return operands_[0].source->namesSameAs(*operands_[1].source);
    }

    void choosePreset() {
        operands_[0].conjugate->setChecked(false);
        operands_[1].conjugate->setChecked(chosenPreset() == Preset::Gram);
        applyPreset();
        refresh();
    }

    /// The user has changed what the preset set, so its name no longer says what is computed.
    void dropPreset() {
        preset_->setCurrentIndex(-1);
        refresh();
    }

    /// A preset follows its operands' ranks until it is dropped.
    void applyPreset() {
        const std::optional<Preset> preset = chosenPreset();
        if (!preset) return;
        meaning_->setText(presetMeaning(*preset, order_));
        expression_->setText(presetExpression(*preset, rankOf(0), rankOf(1), order_));
        const Subject* data = operands_[0].source->subject();
        if (preset == Preset::Gram && data != nullptr && !operandsAreTwins())
            operands_[1].source->setSubject(*data);
    }

    /// A preset keeps its meaning for the shapes as they are now listed. A typed expression keeps its result.
    void followAxisOrder() {
        const bool changed = std::exchange(order_, session().axisOrder()) != session().axisOrder();
        if (chosenPreset()) applyPreset();
        else if (changed && !expression_->text().isEmpty())
            expression_->setText(mirroredExpression(expression_->text(), !order_.reversed));
        refresh();
    }

    /// One field for each term of the expression. Returns how many.
    std::size_t showFields() {
        const QString text = expression_->text();
        const auto count =
            static_cast<std::size_t>(text.isEmpty() ? 2 : std::min(text.count(',') + 1, kMaxOperands));
        while (operands_.size() < count) addOperand();
        fields().setRowVisible(meaning_, chosenPreset().has_value());
        for (std::size_t i = 0; i < operands_.size(); ++i) {
            const Subject* subject = operands_[i].source->subject();
            fields().setRowVisible(operands_[i].source, i < count);
            fields().setRowVisible(operands_[i].conjugate,
                                   i < count && subject && subject->dtype() && isComplex(*subject->dtype()));
        }
        for (QWidget* option :
             std::initializer_list<QWidget*>{alpha_, addend_, beta_, compute_, algorithm_, workspace_}) {
            fields().setRowVisible(option, more_->isChecked());
        }
        return count;
    }

    /// Empty, after saying why, while something is missing. Throws InvalidArgument for a bad factor.
    std::optional<protocol::ContractRequest> readRequest(std::size_t count) {
        protocol::ContractRequest request{.expression = expression_->text().toStdString()};
        if (request.expression.empty()) {
            refuse("Type an expression, or choose a preset.", Tone::Muted);
            return {};
        }
        if (order_.reversed) request.expression = mirroredExpression(expression_->text(), true).toStdString();
        for (std::size_t i = 0; i < count; ++i) {
            const Subject* subject = requireNumbers(*operands_[i].source);
            if (subject == nullptr) return {};
            request.operands.push_back(subject->source);
            if (operands_[i].conjugate->isChecked() && isComplex(*subject->dtype())) {
                request.options.conjugate.push_back(i);
            }
        }
        if (!more_->isChecked()) return request;
        request.options.alpha = protocol::parseFactor(alpha_->text().trimmed().toStdString(), "Alpha");
        if (!addend_->text().isEmpty()) {
            const Subject* subject = requireNumbers(*addend_);
            if (subject == nullptr) return {};
            request.options.addend = subject->source;
            request.options.beta = protocol::parseFactor(beta_->text().trimmed().toStdString(), "Beta");
        }
        if (compute_->currentIndex() > 0)
            request.options.compute = static_cast<ComputeType>(compute_->currentIndex() - 1);
        if (algorithm_->currentIndex() > 0)
            request.options.preference.algorithm =
                kContractionAlgorithms.at(static_cast<std::size_t>(algorithm_->currentIndex() - 1));
        request.options.preference.workspace = static_cast<WorkspacePreference>(workspace_->currentIndex());
        return request;
    }

    void refresh() {
        plan_ = {};
        std::optional<protocol::ContractRequest> request;
        try {
            request = readRequest(showFields());
        } catch (const Error& error) {
            refuse(toText(error.what()));
        }
        if (!request) return preview().clear();
        awaitPlan();
        plan_ = engine().send(protocol::ContractPlanRequest{*request},
                              [this, request = *request](const Outcome<protocol::ContractReply>& outcome) {
                                  preview().clear();
                                  if (!outcome) return refuse(toText(outcome.failure.message));
                                  showPlan(*outcome.reply);
                                  offer(request, outcome.reply->computed.results.front().extents.empty());
                              });
    }

    /// One number is shown here; anything larger becomes a result.
    void offer(const protocol::ContractRequest& request, bool isScalar) {
        const std::optional<Preset> preset = chosenPreset();
        const QString what = preset ? presetName(*preset) : "Contraction " + expression_->text();
        propose<protocol::ContractRequest>(
            what + " of " + operands_[0].source->subject()->name(), "contraction",
            [request, isScalar](const Destination& place) {
                protocol::ContractRequest placed = request;
                if (!isScalar) placed.output.destination = place;
                return placed;
            },
            [this, isScalar](const protocol::ContractReply& reply) {
                const protocol::ResultArray& result = reply.computed.results.front();
                if (isScalar)
                    report().add("Value", toText(formatNumber(result.dtype, result.values.data())),
                                 Tone::Good);
            });
    }

    void showPlan(const protocol::ContractReply& reply) {
        const ContractionPlan& plan = reply.plan;
        for (const bool summed : {false, true}) {
            QStringList listed;
            for (const ModeExtent& mode : plan.modes) {
                if (mode.summed == summed) listed << toText(mode.name) + QChar(u'=') + countText(mode.extent);
            }
            if (!listed.isEmpty()) preview().add(summed ? "Summed" : "Kept", listed.join("  "));
        }
        const protocol::ResultArray& result = reply.computed.results.front();
        preview().add("Result", order_.shapeText(result.extents) + ", " + toText(dtypeName(result.dtype)));
        if (std::ranges::count(plan.order, '(') > 1) preview().add("Order", toText(plan.order));
        preview().add("Work", rateText(plan.flops, 1, "FLOP"));
        preview().add("Moves", bytesText(plan.movedBytes) +
                                   (plan.tiles > 1 ? ", in " + countText(plan.tiles) + " tiles" : ""));
        preview().add("Workspace", bytesText(plan.workspaceBytes));
        preview().add("Algorithm", toText(plan.algorithm));
        preview().add("Device", toText(plan.device.name()));
    }

    QComboBox* preset_ = new QComboBox;
    Label* meaning_ = new Label({}, Tone::Muted);
    AxisOrder order_ = session().axisOrder(); ///< That of the letters in `expression_`.
    QLineEdit* expression_ = new QLineEdit;
    std::vector<Operand> operands_;
    QCheckBox* more_ = new QCheckBox("More options");
    QLineEdit* alpha_ = new QLineEdit("1");
    SourceField* addend_ = nullptr;
    QLineEdit* beta_ = new QLineEdit("1");
    QComboBox* compute_ = new QComboBox;
    QComboBox* algorithm_ = new QComboBox;
    QComboBox* workspace_ = new QComboBox;
    Ticket plan_;
};

} // namespace

Form* makeContractForm(Session& session) { return new ContractForm(session); }

} // namespace h5prism::ui
