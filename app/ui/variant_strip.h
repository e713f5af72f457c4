#pragma once

#include "app/ui/explorer.h"

#include <QWidget>

class QGridLayout;
class QPushButton;

namespace gnnscope {

class VariantCard;

/// A card for each variant, with its time and verdict, and a button to add one.
class VariantStrip : public QWidget {
public:
    explicit VariantStrip(Explorer& explorer);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    /// In as many rows as keep every card in sight.
    void arrange();

    Explorer& m_explorer;
    QGridLayout* m_grid;
    QPushButton* m_add;
    std::vector<VariantCard*> m_cards;
};

/// Empty if one can be added.
std::string whyNoMoreVariants(const Explorer& explorer);

} // namespace gnnscope
