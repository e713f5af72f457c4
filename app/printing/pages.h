#pragma once

#include "app/report/document.h"

#include <QPainter>

#include <functional>

namespace gnnscope {

inline constexpr int pixelsPerInch = 96;

/// A document laid out at 96 pixels to the inch, on A4, or for a lone chart on a sheet of its figure style.
/// The PDF, the pictures and the preview all paint these.
struct Pages {
    using Stroke = std::function<void(QPainter&)>;

    void paint(QPainter& painter, std::size_t page) const;

    QSize size;
    double scale = 1;                         ///< by which its pixels are larger on paper
    QString font;                             ///< empty for the usual one
    std::vector<std::vector<Stroke>> strokes; ///< by page
};

/// Throws InputError for a figure whose font is not installed, or that has no room for its drawing.
Pages layOut(const Document& document);

} // namespace gnnscope
