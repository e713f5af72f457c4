#pragma once

#include "app/ui/explorer.h"

#include <QFrame>
#include <QTimer>

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace gnnscope {

/// The model's text, checked as it is typed, over the code that it generates.
class ModelEditor : public QFrame {
    Q_OBJECT

public:
    explicit ModelEditor(Explorer& explorer);

private:
    void followComparison();
    void check();
    void markSelectedOperator();
    void markFault(int line, int column);
    void runText();

    std::string text() const;
    /// Those of the workload that the text still declares.
    std::map<std::string, double> settings() const;

    Explorer& m_explorer;
    QPlainTextEdit* m_editor;
    QLabel* m_verdict;
    QPushButton* m_run;
    QComboBox* m_framework;
    QPlainTextEdit* m_code;
    QTimer m_pause;
    std::string m_source; ///< of the comparison on screen
    std::string m_script;
};

} // namespace gnnscope
