#include "app/ui/page_preview.h"

#include <QPaintEvent>
#include <QPainter>

namespace gnnscope {

void PagePreview::setPages(Pages pages)
{
    m_pages = std::move(pages);
    setFixedSize(std::max(0, qRound(m_pages.size.width() * scale())),
                 step() * static_cast<int>(m_pages.strokes.size()));
    update();
}

void PagePreview::paintEvent(QPaintEvent* event)
{
    QPainter painter(this);
    for (int page = event->rect().top() / step();
         page < std::ssize(m_pages.strokes) && page * step() <= event->rect().bottom(); ++page) {
        painter.setTransform(QTransform(scale(), 0, 0, scale(), 0, page * step()));
        m_pages.paint(painter, page);
    }
}

} // namespace gnnscope
