#pragma once

#include "app/report/document.h"

#include <QPainter>

#include <functional>

namespace gnnscope {

/// A document laid out at 96 pixels to the inch, on A4, or for a lone chart on a sheet as wide as a journal's column.
/// The PDF, the pictures and the preview all paint these.
struct Pages {
    using Stroke = std::function<void(QPainter&)>;

    void paint(QPainter& painter, std::size_t page) const;

    QSize size;
    std::vector<std::vector<Stroke>> strokes; ///< by page
};

Pages layOut(const Document& document);

} // namespace gnnscope
