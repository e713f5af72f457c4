#pragma once

#include "app/ui/explorer.h"

#include <QTextBrowser>

namespace gnnscope {

/// The selected operator's and variant's figures, each with its source, and the notes on the comparison.
class DetailPanel : public QTextBrowser {
public:
    explicit DetailPanel(Explorer& explorer);
};

} // namespace gnnscope
