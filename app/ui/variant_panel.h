#pragma once

#include "app/ui/explorer.h"
#include "engine/optimizations/variant.h"

#include <QFrame>

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace gnnscope {

/// The selected variant's back end and optimizations, built from their declarations.
class VariantPanel : public QFrame {
    Q_OBJECT

public:
    explicit VariantPanel(Explorer& explorer);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Control {
        const Optimization* optimization;
        QWidget* all;
        QCheckBox* check;
        QComboBox* choice; ///< null for a plain switch
        QLabel* reason;
    };

    void addControl(const Optimization& optimization, QBoxLayout* column);
    void addButtons(QBoxLayout* column);
    void apply(const Control& control);
    void askForNumber(const Optimization& optimization);
    void explain(const Optimization& optimization);
    void refresh();
    void refresh(const Control& control, const Variant& variant) const;
    /// Nothing for one that a later version of gnnscope stored.
    std::optional<Variant> selected() const;

    Explorer& m_explorer;
    QLabel* m_heading;
    QComboBox* m_backend;
    std::vector<Control> m_controls;
    std::map<std::string_view, QLabel*> m_sections;
    QPushButton* m_clone;
    QPushButton* m_remove;
    QPushButton* m_baseline;
    QPushButton* m_script;
    QLabel* m_explanation;
};

} // namespace gnnscope
