#pragma once

#include "app/ui/explorer.h"

#include <QFrame>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace gnnscope {

class HotSpotTree;

/// The tree of hot spots, between the controls that group, filter and compare it and the selected operator's source.
class HotSpotPanel : public QFrame {
    Q_OBJECT

public:
    explicit HotSpotPanel(Explorer& explorer);

    void refresh();

private:
    void changeFocus();
    void offerReferences();
    void showSource();

    Explorer& m_explorer;
    QLabel* m_title;
    QLabel* m_sources;
    QComboBox* m_grouping;
    QLineEdit* m_filter;
    QComboBox* m_against;
    HotSpotTree* m_tree;
    QLabel* m_sourceLine;
    QPushButton* m_openModel;
};

} // namespace gnnscope
