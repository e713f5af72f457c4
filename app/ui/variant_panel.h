#pragma once

#include "app/ui/explorer.h"

#include <QFrame>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace gnnscope {

class SwitchList;

/// The selected variant's label, back end and model, over its switches.
class VariantPanel : public QFrame {
    Q_OBJECT

public:
    explicit VariantPanel(Explorer& explorer);

private:
    QWidget* makeForm();
    void relabel();
    void refresh();

    Explorer& m_explorer;
    QLabel* m_heading;
    QLabel* m_about;
    QPushButton* m_clone;
    QPushButton* m_remove;
    QPushButton* m_baseline;
    QPushButton* m_script;
    QLineEdit* m_label;
    QComboBox* m_backend;
    QPushButton* m_model;
    SwitchList* m_switches;
    QWidget* m_form;
};

} // namespace gnnscope
