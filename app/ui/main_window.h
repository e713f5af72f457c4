#pragma once

#include "app/ui/explorer.h"
#include "app/ui/menus.h"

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
    QWidget* makeLeftPanel();
    QWidget* makeRightPanel();

    Explorer& m_explorer;
    PanelActions m_panels;
    QSplitter* m_columns;
};

} // namespace gnnscope
