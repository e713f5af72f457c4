#pragma once

#include "app/ui/explorer.h"

#include <QMainWindow>

class QSplitter;

namespace gnnscope {

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(Explorer& explorer);

    /// As it was when the window was last closed.
    void restoreLayout();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void addStatusBar();
    QWidget* makeErrorBanner();
    QWidget* makeSidePanel();

    Explorer& m_explorer;
    QAction* m_lessons;
    QSplitter* m_columns;
};

} // namespace gnnscope
