#include "ui/views/check_strip.hpp"

#include "engine/protocol/views.hpp"
#include "ui/session/job_list.hpp"
#include "ui/session/session.hpp"
#include "ui/views/canvas/ruler.hpp"
#include "ui/views/status_line.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QPushButton>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// A rounded total loses the digits that rounding may have changed.
QString shortText(const Total& total, bool complex) {
    if (total.tolerance == 0) return toText(total.text);
    if (!complex) return numberText(total.re, 11);
    return numberText(total.re, 7) + (total.im < 0 ? "" : "+") + numberText(total.im, 7) + "j";
}

} // namespace

CheckStrip::CheckStrip(Session& session)
    : session_(session),
      line_(new StatusLine("Totals", StatusLine::Left::Wrapped)),
      verify_(pushButton("Verify", [this] { verify(); })) {
    verify_->setToolTip("Read the values again through libhdf5, reduce them in a plain loop, and compare");

    QBoxLayout* layout = row(this);
    layout->setContentsMargins(0, 3, 8, 0);
    layout->addWidget(line_, 1);
    layout->addWidget(verify_);
}

void CheckStrip::wait(const QString& why) {
    ++round_;
    cuts_.clear();
    line_->setLeft(why, Tone::Muted);
    verify_->setEnabled(false);
    line_->setRight({});
}

void CheckStrip::showTotals(const std::vector<Cut>& cuts, const std::vector<std::optional<Total>>& totals,
                            bool complexSource) {
    if (std::ranges::count(totals, false, &std::optional<Total>::has_value) != 0) {
        wait({});
        return line_->setLeft("No totals: some values could not be read", Tone::Warning);
    }
    if (cuts != cuts_ || totals[0]->text != total_) {
        wait({});
        cuts_ = cuts;
        total_ = totals[0]->text;
        verify_->setEnabled(true);
    }
    const ReduceOp op = cuts[0].folds[0].op;
    if (!isFold(op) && op != ReduceOp::Count)
        return line_->setLeft("The " + toText(reduceOpName(op)) + " has no totals to compare", Tone::Muted);
    const bool agree =
        std::ranges::all_of(totals, [&](const auto& total) { return total->agreesWith(*totals[0]); });
    QStringList texts;
    for (const std::optional<Total>& total : totals)
        texts << (agree ? shortText(*total, complexSource && !cuts[0].partFirst) : toText(total->text));
    const QString name =
        op == ReduceOp::Count
            ? "Counts"
            : std::array{"Totals", "Means", "Minima", "Maxima"}.at(static_cast<std::size_t>(op));
    const bool isNan = std::isnan(totals[0]->re) || std::isnan(totals[0]->im);
    if (agree && isNan)
        return line_->setLeft(name + (cuts[0].skipNan ? " are NaN even with NaN left out"
                                                      : " are NaN; Skip NaN leaves such values out"),
                              Tone::Warning);
    const bool alike = texts.count(texts[0]) == texts.size();
    if (agree)
        line_->setLeft(name + (alike ? " agree:  " + texts.join("  =  ")
                                     : " agree within rounding:  " + texts.join(",  ")),
                       Tone::Good);
    else if (op == ReduceOp::Mean)
        line_->setLeft("Means differ, as they do where values are left out:  " + texts.join(",  "));
    else line_->setLeft(name + " differ:  " + texts.join(",  "), Tone::Error);
}

void CheckStrip::verify() {
    verify_->setEnabled(false);
    line_->setRight("Verifying…", Tone::Muted);

    const auto report = [this, round = round_](const Outcome<Verdict>& outcome) {
        if (round != round_) return;
        verify_->setEnabled(true);
        if (!outcome) return line_->setRight(oneLine(outcome.failure.message), Tone::Warning);
        const Verdict& verdict = *outcome.reply;
        const QString error = ", largest error " + numberText(verdict.largestError, 2);
        if (verdict.wrong != 0)
            return line_->setRight(countText(verdict.wrong) + " of " + countText(verdict.compared) +
                                       " values are wrong" + error,
                                   Tone::Error);
        line_->setRight("Verified" + error, Tone::Good);
    };
    session_.jobs().start("Verify the sums of " + session_.shortText(cuts_[0].source), {},
                          protocol::VerifyRequest{cuts_}, this, report);
}

} // namespace h5prism::ui
