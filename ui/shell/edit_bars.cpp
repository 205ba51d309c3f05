#include "ui/session/edits.hpp"
#include "ui/session/file_names.hpp"
#include "ui/shell/editing.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QPushButton>

namespace h5prism::ui {
namespace {

class EditBar : public QWidget {
public:
    EditBar(Session& session, Editing& editing, const std::string& file) : session_(session), file_(file) {
        setObjectName("Edit bar");
        Edits& edits = session.edits();
        QBoxLayout* texts = column(nullptr, 0, 2);
        texts->addWidget(status_);
        texts->addWidget(news_);
        QBoxLayout* line = row();
        line->setContentsMargins(12, 6, 8, 6);
        line->addLayout(texts, 1);
        const auto add = [line](const QString& text, std::function<void()> act) {
            QPushButton* button = pushButton(text, std::move(act));
            button->setObjectName(QString(text).remove(u'…'));
            line->addWidget(button);
            return button;
        };
        cancel_ = add("Cancel", [&edits] { edits.cancel(); });
        undo_ = add("Undo", [&edits, file] { edits.travel(file, -1); });
        redo_ = add("Redo", [&edits, file] { edits.travel(file, 1); });
        again_ = add("Apply to the new file", [&edits, file] { edits.applyAgain(file); });
        save_ = add("Save…", [&editing, file] { editing.askToSave(file); });
        stop_ = add("Stop editing", [&editing, file] { editing.askToStop(file); });
        QBoxLayout* layout = column(this);
        layout->addLayout(line);
        layout->addWidget(divider());
    }

    void refresh(const EditHistory& history) {
        const Edits& edits = session_.edits();
        const Progress progress = edits.progress();
        // Most edits take a few milliseconds, and the strip should not flicker for them.
        const bool isWorking = edits.working() == file_ && progress.done != progress.total;
        status_->setText(statusOf(history));
        status_->setTone(history.isOutdated()   ? Tone::Error
                         : history.pending != 0 ? Tone::Warning
                                                : Tone::Normal);
        const QString idle = history.isOutdated() || !history.steps.empty()
                                 ? " "
                                 : "Type in a table's cell, drag objects in the tree, or use the Edit menu.";
        news_->setText(isWorking ? "Making the edit… " + percentText(progress.done, progress.total)
                       : history.news.isEmpty() ? idle
                                                : history.news);
        news_->setTone(history.isBadNews && !isWorking ? Tone::Error : Tone::Muted);
        cancel_->setVisible(isWorking);
        again_->setVisible(history.state == EditHistory::State::Outdated);
        const bool isOpen = history.state == EditHistory::State::Open;
        for (QPushButton* button : {undo_, redo_, save_}) button->setVisible(!history.isOutdated());
        undo_->setEnabled(isOpen && history.pending != 0);
        redo_->setEnabled(isOpen && history.pending != history.steps.size());
        save_->setEnabled(isOpen && history.pending != 0);
        stop_->setEnabled(history.state != EditHistory::State::Saving);
    }

private:
    [[nodiscard]] QString statusOf(const EditHistory& history) const {
        const QString name = oneLine(distinctName(file_, session_.files()));
        const QString edits = pendingText(history.pending);
        switch (history.state) {
        case EditHistory::State::Open: break;
        case EditHistory::State::Saving: return "Saving " + edits + " of " + name + "…";
        case EditHistory::State::Outdated:
            return "Another program changed " + name + ". It is shown as it is now, without your " + edits +
                   '.';
        case EditHistory::State::PerhapsSaved:
            return name + " has changed since a save was cut off, and may hold your " + edits +
                   " already. It is shown as it is now.";
        }
        if (history.pending == 0) return "Editing " + name + ". Nothing is pending.";
        return name + " has " + edits + ". Views and jobs show the edited file; the disk has the old one.";
    }

    Session& session_;
    std::string file_;
    Label* status_ = new Label;
    Label* news_ = new Label;
    QPushButton* cancel_;
    QPushButton* undo_;
    QPushButton* redo_;
    QPushButton* again_;
    QPushButton* save_;
    QPushButton* stop_;
};

} // namespace

QWidget* makeEditBars(Session& session, Editing& editing) {
    auto* holder = new QWidget;
    column(holder);
    holder->hide();
    const auto bars = std::make_shared<std::map<std::string, EditBar*>>();
    QObject::connect(&session.edits(), &Edits::changed, holder, [=, &session, &editing] {
        std::erase_if(*bars, [&](const auto& each) {
            if (session.edits().historyOf(each.first)) return false;
            each.second->hide();
            each.second->deleteLater(); // Its own button may have been pressed.
            return true;
        });
        for (const auto& [file, history] : session.edits().files()) {
            EditBar*& bar = (*bars)[file];
            if (!bar) {
                bar = new EditBar(session, editing, file);
                holder->layout()->addWidget(bar);
            }
            bar->refresh(history);
        }
        holder->setVisible(!bars->empty());
    });
    return holder;
}

} // namespace h5prism::ui
