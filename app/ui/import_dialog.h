#pragma once

#include "app/ui/explorer.h"

#include <QDialog>

class QFormLayout;
class QLabel;
class QPlainTextEdit;
class QTabWidget;

namespace gnnscope {

class ChartCanvas;
class SampleTable;
class TableView;

/// Shows how a graph would be read, and lets the user correct that. The worker reads it again after each change, and
/// keeps it, so that loading then takes no time.
class ImportDialog : public QDialog {
    Q_OBJECT

public:
    ImportDialog(QWidget* parent, Explorer& explorer, Workload workload);

private:
    QLayout* makeChoices();
    QLayout* makeResults();
    void addSwitch(QFormLayout* form, std::string_view name, std::string_view text, bool& value);
    QWidget* makeCount(std::string_view name, int least, int most, std::string_view textOfLeast, int& value);
    QLayout* makeFileField(std::string_view name, std::string& value);

    void readAgain();
    void take(const Reply& reply);
    void showSample(TableSample sample);
    SampleTable& sampleTable(TableOf of) const;
    std::string& columnsOf(TableOf of);
    /// Hides those of nodes and graphs, until a reading finds them.
    void forgetTables();

    Explorer& m_explorer;
    Workload m_workload;
    QTabWidget* m_samples; ///< a SampleTable for each TableOf
    ChartCanvas* m_schema;
    TableView* m_facts;
    QLabel* m_status;
    QLabel* m_error;
    QPlainTextEdit* m_notes;
    QPushButton* m_load;
    std::vector<QWidget*> m_tableChoices; ///< those that only a table of edges has
    bool m_isTable = false;
};

} // namespace gnnscope
