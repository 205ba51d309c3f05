#include "ui/widgets/text_pane.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/json_text.hpp"
#include "ui/widgets/text.hpp"

#include <QMimeData>
#include <QTextBlock>

namespace h5prism::ui {
namespace {

/// Qt lays out a whole line at once, and one of a megabyte would take it seconds.
constexpr qsizetype kLongestBlock = 4000;

/// The characters at which Qt starts a new block.
bool endsBlock(QChar c) { return QStringView(u"\n\r\u2029\ufdd0\ufdd1").contains(c); }

} // namespace

TextPane::TextPane() {
    setAccessibleName("Whole text");
    setReadOnly(true);
    setFrameShape(QFrame::NoFrame);
    setFont(fixedFont());
    setTabChangesFocus(true);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    document()->setDocumentMargin(10);
}

void TextPane::present(std::string_view bytes) {
    if (const QString before = std::exchange(given_, toText(bytes)); before == given_) return;
    indented_ = indentIfJson(given_);
    blockStarts_ = {0};
    QString blocks;
    for (qsizetype at = 0; at < indented_.size(); ++at) {
        const QChar c = indented_[at];
        if (endsBlock(c)) {
            if (QStringView(indented_).mid(at).startsWith(u"\r\n")) ++at;
            blockStarts_.push_back(at + 1);
            blocks += u'\n';
            continue;
        }
        if (at - blockStarts_.back() >= kLongestBlock && !c.isLowSurrogate()) {
            blockStarts_.push_back(at);
            blocks += u'\n';
        }
        blocks += c;
    }
    setPlainText(blocks);
}

qsizetype TextPane::offsetOf(int position) const {
    const QTextBlock block = document()->findBlock(position);
    return blockStarts_.at(static_cast<std::size_t>(block.blockNumber())) + position - block.position();
}

QString TextPane::selectedText() const {
    const QTextCursor cursor = textCursor();
    if (!cursor.hasSelection()) return {};
    const qsizetype start = offsetOf(cursor.selectionStart());
    const qsizetype length = offsetOf(cursor.selectionEnd()) - start;
    return length == indented_.size() ? given_ : indented_.mid(start, length);
}

QMimeData* TextPane::createMimeDataFromSelection() const {
    auto* copied = new QMimeData;
    copied->setText(selectedText());
    return copied;
}

} // namespace h5prism::ui
