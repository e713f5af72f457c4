#pragma once

#include "app/ui/explorer.h"

#include <QTextBrowser>

namespace gnnscope {

/// The selected operator's and variant's main figures, each with its source, and the notes on the comparison.
class DetailPanel : public QTextBrowser {
public:
    explicit DetailPanel(Explorer& explorer);

private:
    void refresh();

    Explorer& m_explorer;
    bool m_showsAll = false; ///< of the variant's metrics
};

} // namespace gnnscope
