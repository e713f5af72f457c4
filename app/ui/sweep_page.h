#pragma once

#include "app/scripts/experiment.h"
#include "app/ui/explorer.h"
#include "app/views/sweep_views.h"

#include <QProcess>
#include <QWidget>

class QBoxLayout;
class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;

namespace gnnscope {

/// Builds an experiment, has the command line run it, and draws the workspace's sweeps.
class SweepPage : public QWidget {
    Q_OBJECT

public:
    explicit SweepPage(Explorer& explorer);
    ~SweepPage() override;

    /// A file or a built-in example.
    void open(const std::string& name);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeBuilder();
    void addCharts(QBoxLayout* column);
    /// Absent, with the fault on show, if the text is no experiment.
    std::optional<Experiment> check();
    void takeComparison();
    void addAxis();
    void startOrStop();
    void readProgress();
    void listSweeps(const std::string& chosen);
    void showSweep();

    Explorer& m_explorer;
    QProcess m_process;
    std::string m_running; ///< its digest
    std::vector<Comparison> m_points;
    QPlainTextEdit* m_editor;
    QLabel* m_status;
    QComboBox* m_axis;
    QLineEdit* m_values;
    QPushButton* m_run;
    QComboBox* m_sweeps;
    QComboBox* m_across;
    QComboBox* m_down;
    QComboBox* m_variant;
};

} // namespace gnnscope
