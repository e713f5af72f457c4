#pragma once

#include "app/ui/explorer.h"

#include <QFrame>

class QHBoxLayout;
class QLabel;
class QMenu;
class QPushButton;

namespace gnnscope {

/// Graph, model, task, threads and host, each a button with a menu; then Run, History and Export. Other settings that
/// last stand below.
class WorkloadBar : public QFrame {
    Q_OBJECT

public:
    /// `lessons` shows and hides their panel.
    WorkloadBar(Explorer& explorer, QAction* lessons);

private:
    QPushButton* addChooser(std::string_view name, void (WorkloadBar::*fill)(QMenu&));
    /// An entry that changes the workload. It is ticked if that would change nothing.
    void addChoice(QMenu& menu, std::string_view text, const std::function<void(Workload&)>& change);
    void fillGraphMenu(QMenu& menu);
    void fillModelMenu(QMenu& menu);
    void fillTaskMenu(QMenu& menu);
    void fillThreadMenu(QMenu& menu);
    void fillHostMenu(QMenu& menu);
    void refresh();
    void showLastingSettings();

    Explorer& m_explorer;
    QHBoxLayout* m_row;
    QLabel* m_trace;
    QWidget* m_lasting;
    std::vector<std::string> m_lastingTexts;
    QPushButton* m_run;
    QPushButton* m_graph;
    QPushButton* m_model;
    QPushButton* m_task;
    QPushButton* m_threads;
    QPushButton* m_host;
    QPushButton* m_history;
    QPushButton* m_export;
};

} // namespace gnnscope
