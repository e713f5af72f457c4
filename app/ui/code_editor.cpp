#include "app/ui/code_editor.h"

#include "app/charts/look.h"

#include <QKeyEvent>
#include <QPainter>
#include <QTextBlock>

namespace gnnscope {
namespace {

constexpr int indentWidth = 4;

int indentationOf(const QString& line)
{
    return static_cast<int>(std::ranges::find_if(line, [](QChar letter) { return letter != u' '; }) - line.begin());
}

} // namespace

CodeEditor::CodeEditor() : m_numbers(new QWidget(this))
{
    m_numbers->setObjectName(toQt("lineNumbers"));
    m_numbers->installEventFilter(this);
    connect(this, &QPlainTextEdit::updateRequest, this, &CodeEditor::fitMargin);
}

void CodeEditor::fitMargin()
{
    const int width = fontMetrics().horizontalAdvance(QString::number(std::max(10, blockCount()))) + 12;
    if (viewportMargins().left() != width) {
        setViewportMargins(width, 0, 0, 0);
    }
    m_numbers->setGeometry(contentsRect().left(), contentsRect().top(), width, viewport()->height());
    m_numbers->update();
}

void CodeEditor::resizeEvent(QResizeEvent* event)
{
    QPlainTextEdit::resizeEvent(event);
    fitMargin();
}

bool CodeEditor::eventFilter(QObject* watched, QEvent* event)
{
    if (event->type() == QEvent::Paint && watched->objectName() == u"lineNumbers") {
        paintNumbers();
        return true;
    }
    return QPlainTextEdit::eventFilter(watched, event);
}

void CodeEditor::paintNumbers()
{
    QPainter painter(m_numbers);
    painter.fillRect(m_numbers->rect(), QColor(look::theme().page));
    painter.setPen(look::of(Tone::Quiet));
    painter.setFont(font());
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const double top = blockBoundingGeometry(block).translated(contentOffset()).top();
        if (top > m_numbers->height()) {
            break;
        }
        painter.drawText(QRectF(0, top, m_numbers->width() - 6, fontMetrics().height()), Qt::AlignRight,
                         QString::number(block.blockNumber() + 1));
    }
}

void CodeEditor::keyPressEvent(QKeyEvent* event)
{
    const QTextCursor cursor = textCursor();
    const int column = cursor.positionInBlock();
    const bool inIndentation = !cursor.hasSelection() && column > 0 && column <= indentationOf(cursor.block().text());
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        breakLine();
    } else if (event->key() == Qt::Key_Tab && event->modifiers().testFlag(Qt::ControlModifier)) {
        setTabChangesFocus(true);
        focusNextChild();
        setTabChangesFocus(false);
    } else if (event->key() == Qt::Key_Tab || event->key() == Qt::Key_Backtab ||
               (event->key() == Qt::Key_Backspace && inIndentation)) {
        changeIndentation(event->key() == Qt::Key_Tab);
    } else {
        QPlainTextEdit::keyPressEvent(event);
    }
}

void CodeEditor::breakLine()
{
    const QString before = textCursor().block().text().left(textCursor().positionInBlock());
    const bool opensBlock = before.section(u'#', 0, 0).trimmed().endsWith(u':');
    insertPlainText(u'\n' + QString(indentationOf(before) + (opensBlock ? indentWidth : 0), u' '));
    ensureCursorVisible();
}

void CodeEditor::changeIndentation(bool deeper)
{
    QTextCursor cursor = textCursor();
    // A selection that ends at the start of a line does not take that line in.
    const int end = cursor.selectionEnd() - (cursor.hasSelection() ? 1 : 0);
    const int last = document()->findBlock(end).blockNumber();
    cursor.beginEditBlock();
    for (QTextBlock block = document()->findBlock(cursor.selectionStart());
         block.isValid() && block.blockNumber() <= last; block = block.next()) {
        QTextCursor start(block);
        const int spaces = indentationOf(block.text());
        if (deeper) {
            start.insertText(QString(indentWidth - (spaces % indentWidth), u' '));
        } else if (spaces > 0) {
            start.movePosition(QTextCursor::Right, QTextCursor::KeepAnchor, ((spaces - 1) % indentWidth) + 1);
            start.removeSelectedText();
        }
    }
    cursor.endEditBlock();
}

} // namespace gnnscope
