#pragma once

#include "app/ui/explorer.h"

#include <QScrollArea>

class QHBoxLayout;
class QPushButton;

namespace gnnscope {

class VariantCard;

/// A card for each variant, with its time and verdict, and a button to add one.
class VariantStrip : public QScrollArea {
public:
    explicit VariantStrip(Explorer& explorer);

private:
    void refresh();

    Explorer& m_explorer;
    QHBoxLayout* m_row;
    QPushButton* m_add;
    std::vector<VariantCard*> m_cards;
};

/// Empty if one can be added.
std::string whyNoMoreVariants(const Explorer& explorer);

} // namespace gnnscope
