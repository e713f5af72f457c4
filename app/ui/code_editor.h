#pragma once

#include <QPlainTextEdit>

namespace gnnscope {

/// An editor with line numbers. Enter keeps the indentation and deepens it after a colon, and Tab and Shift+Tab change
/// it. Ctrl+Tab leaves the editor.
class CodeEditor : public QPlainTextEdit {
    Q_OBJECT

public:
    CodeEditor();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void fitMargin();
    void paintNumbers();
    void breakLine();
    /// Of every line that the selection touches.
    void changeIndentation(bool deeper);

    QWidget* m_numbers;
};

} // namespace gnnscope
