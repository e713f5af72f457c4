#pragma once

#include "app/printing/pages.h"

#include <QWidget>

namespace gnnscope {

/// Pages one below the other, as they will be printed.
class PagePreview : public QWidget {
public:
    explicit PagePreview(double zoom) : m_zoom(zoom) {}
    void setPages(Pages pages);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    double scale() const { return m_zoom * m_pages.scale; }
    int step() const { return qRound(m_pages.size.height() * scale()) + 10; }

    double m_zoom;
    Pages m_pages;
};

} // namespace gnnscope
