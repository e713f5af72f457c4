#pragma once

#include "app/ui/explorer.h"

#include <QMainWindow>

namespace gnnscope {

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(Explorer& explorer);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void addMenus();
    void addStatusBar();
    QWidget* makeErrorBanner();
    QWidget* makeTabs();

    Explorer& m_explorer;
};

/// The style, font and colours, for the whole application.
void applyLook();

} // namespace gnnscope
