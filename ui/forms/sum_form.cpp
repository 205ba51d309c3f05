#include "engine/core/number_text.hpp"
#include "engine/protocol/sum.hpp"
#include "ui/forms/form.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>

namespace h5prism::ui {
namespace {

class SumForm : public Form {
public:
    explicit SumForm(Session& session)
        : Form(session, "Sum", Icon::Sum,
               "Sum, mean, deviation, median and more along any axes, kept as a result.") {
        operation_->addItems({"Sum", "Mean", "Min", "Max", "Std", "RMS", "Median", "Count"});
        part_->addItems({"The whole value", "Real part", "Imaginary part", "Magnitude", "Phase"});
        mode_->addItems({"The ticked axes", "Each axis in turn", "All values"});
        addField("Take", operation_);
        addField("Of", part_);
        addField("Over", mode_);
        addField({}, axesBox_);
        addField({}, skipNan_);
        connect(source_, &SourceField::changed, this, &SumForm::listAxes);
        connect(&session, &Session::choicesChanged, this, &SumForm::listAxes);
        connect(operation_, &QComboBox::currentIndexChanged, this, &SumForm::refresh);
        connect(part_, &QComboBox::currentIndexChanged, this, &SumForm::refresh);
        connect(mode_, &QComboBox::currentIndexChanged, this, &SumForm::refresh);
        connect(skipNan_, &QCheckBox::toggled, this, &SumForm::refresh);
        connect(&engine(), &EngineClient::settingsChanged, this, &SumForm::refresh);
    }

private:
    enum Mode { Ticked, EachAxis, AllValues };
    static constexpr int kAxisTextWidth = 240; ///< What a panel of the usual width has room for.

    /// Keeps the ticks while the rank stays the same.
    void listAxes() {
        const Subject* subject = source_->subject();
        if (subject == nullptr) return refresh();
        const std::size_t rank = subject->extents().size();
        if (axes_.size() != rank) {
            qDeleteAll(std::exchange(axes_, {}));
            while (axes_.size() < rank) {
                QCheckBox* box = axes_.emplace_back(new QCheckBox);
                box->setObjectName(QString("Axis %1").arg(axes_.size() - 1));
                box->setChecked(axes_.size() == 1);
                connect(box, &QCheckBox::toggled, this, &SumForm::refresh);
            }
        }
        for (std::size_t axis = 0; axis < rank; ++axis) {
            QString text = capitalised(session().axisOrder().axisName(axis, rank)) + " · " +
                           countText(subject->extents()[axis]);
            if (const QString label = subject->axisLabel(axis); !label.isEmpty()) text += " · " + label;
            axes_[axis]->setToolTip(plainTip(text));
            axes_[axis]->setText(
                fontMetrics().elidedText(text, Qt::ElideRight, kAxisTextWidth).replace('&', "&&"));
            axesColumn_->removeWidget(axes_[axis]);
            axesColumn_->insertWidget(session().reversedAxes() ? 0 : -1, axes_[axis]);
        }
        refresh();
    }

    void refresh() {
        plan_ = {};
        const ReduceOp op = kReduceOps.at(static_cast<std::size_t>(operation_->currentIndex()));
        const QString name = capitalised(toText(reduceOpName(op)));
        setRunText("Take the " + name.toLower());
        const Subject* subject = requireNumbers(*source_);
        axesBox_->setVisible(subject != nullptr && mode_->currentIndex() == Ticked);
        if (subject == nullptr) return;
        protocol::SumRequest request{.source = subject->source,
                                     .eachAxis = mode_->currentIndex() == EachAxis,
                                     .options = {.op = op, .skipNan = skipNan_->isChecked()}};
        if (const int part = part_->currentIndex(); part != 0)
            request.part = kComplexParts.at(static_cast<std::size_t>(part) - 1);
        const QString of = request.part ? toText(complexPartName(*request.part)) + "(" + subject->name() + ")"
                                        : subject->name();
        if (mode_->currentIndex() == Ticked) {
            for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
                if (axes_[axis]->isChecked()) request.axes.push_back(static_cast<std::int64_t>(axis));
            }
            if (request.axes.empty() && !axes_.empty()) {
                preview().clear();
                return refuse("Tick at least one axis.", Tone::Muted);
            }
        }

        // One number is shown here; anything larger becomes a result.
        const bool isTotal =
            !request.eachAxis && (request.axes.empty() || request.axes.size() == axes_.size());
        propose<protocol::SumRequest>(
            name + " of " + of + (isTotal ? QString() : " over " + axesText(request)),
            std::string(reduceOpName(request.options.op)),
            [request, isTotal](const Destination& place) {
                protocol::SumRequest placed = request;
                if (!isTotal) placed.output.destination = place;
                return placed;
            },
            [this, isTotal, name](const protocol::Computed& computed) {
                const protocol::ResultArray& total = computed.results.front();
                if (isTotal)
                    report().add(name, toText(formatNumber(total.dtype, total.values.data())), Tone::Good);
            });
        plan_ = engine().send(protocol::SumPlanRequest{request},
                              [this](const Outcome<protocol::Computed>& outcome) {
                                  preview().clear();
                                  if (outcome) showPlan(*outcome.reply);
                                  else refuse(toText(outcome.failure.message));
                              });
    }

    [[nodiscard]] QString axesText(const protocol::SumRequest& request) const {
        if (request.eachAxis) return "each axis";
        const AxisOrder order = session().axisOrder();
        QStringList names;
        for (const std::int64_t axis : order.listed(request.axes))
            names.append(order.axisName(static_cast<std::size_t>(axis), axes_.size()));
        return names.join(", ");
    }

    void showPlan(const protocol::Computed& plan) {
        const AxisOrder order = session().axisOrder();
        const std::size_t count = plan.results.size();
        for (std::size_t place = 0; place < count; ++place) {
            const std::size_t axis = order.reversed ? count - 1 - place : place;
            const protocol::ResultArray& result = plan.results[axis];
            preview().add(count == 1 ? "Result" : "Over " + order.axisName(axis, count),
                          order.shapeText(result.extents) + ", " + toText(dtypeName(result.dtype)));
        }
        preview().add("Reads", bytesText(plan.bytes));
        preview().add("Device", toText(plan.device.name()));
    }

    SourceField* source_ = addSourceField("Data", true);
    QComboBox* operation_ = new QComboBox;
    QComboBox* part_ = new QComboBox;
    QComboBox* mode_ = new QComboBox;
    QWidget* axesBox_ = new QWidget;
    QBoxLayout* axesColumn_ = column(axesBox_, 0, 4);
    std::vector<QCheckBox*> axes_;
    QCheckBox* skipNan_ = new QCheckBox("Leave out NaN");
    Ticket plan_;
};

} // namespace

Form* makeSumForm(Session& session) { return new SumForm(session); }

} // namespace h5prism::ui
