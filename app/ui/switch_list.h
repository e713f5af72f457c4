#pragma once

#include "app/ui/explorer.h"
#include "engine/optimizations/variant.h"

#include <QWidget>

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace gnnscope {

/// Absent for a trace, and for a variant that a later version of gnnscope stored.
std::optional<Variant> selectedVariant(const Explorer& explorer);

/// The selected variant's optimizations, built from their declarations. Those of another task or back end are hidden,
/// and the advanced ones wait to be asked for.
class SwitchList : public QWidget {
    Q_OBJECT

public:
    explicit SwitchList(Explorer& explorer);

    /// Shows that switch and gives it the focus, if the variant can take it.
    void reveal(const std::string& name);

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
    void apply(const Control& control);
    void askForNumber(const Optimization& optimization);
    void explain(const Optimization& optimization);
    void refresh();
    /// Of one that its task and back end can take. Empty if it can be switched.
    std::string whyOff(const Optimization& optimization, const Variant& variant) const;
    void refresh(const Control& control, const Variant& variant, const std::string& whyNot) const;

    Explorer& m_explorer;
    std::vector<Control> m_controls;
    std::map<std::string_view, QLabel*> m_sections;
    QPushButton* m_showAll;
    QLabel* m_elsewhere;
    QLabel* m_explanation;
};

} // namespace gnnscope
