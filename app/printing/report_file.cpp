#include "app/printing/report_file.h"

#include "app/charts/look.h"
#include "app/printing/html.h"
#include "app/printing/pages.h"
#include "app/report/text_formats.h"

#include <QBuffer>
#include <QImage>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace gnnscope {
namespace {

void writePdf(const Pages& pages, const std::string& title, QIODevice& device)
{
    QPdfWriter writer(&device);
    writer.setTitle(toQt(title));
    writer.setCreator(toQt("gnnscope " GNNSCOPE_VERSION));
    writer.setResolution(pixelsPerInch);
    writer.setPageSize(
        QPageSize(QSizeF(pages.size) * pages.scale / pixelsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
    painter.scale(pages.scale, pages.scale);
    for (std::size_t page = 0; page < pages.strokes.size(); ++page) {
        if (page > 0) {
            writer.newPage();
        }
        pages.paint(painter, page);
    }
}

void writeSvg(const Pages& pages, const std::string& title, QIODevice& device)
{
    QSvgGenerator generator;
    generator.setOutputDevice(&device);
    generator.setResolution(pixelsPerInch);
    generator.setSize(pages.size * pages.scale);
    generator.setViewBox(QRect({}, pages.size));
    generator.setTitle(toQt(title));
    QPainter painter(&generator);
    pages.paint(painter, 0);
}

void writePng(const Pages& pages, QIODevice& device)
{
    constexpr int sharpness = 4;
    QImage image(pages.size * sharpness * pages.scale, QImage::Format_RGB32);
    image.fill(Qt::white);
    QPainter painter(&image);
    painter.scale(sharpness * pages.scale, sharpness * pages.scale);
    pages.paint(painter, 0);
    painter.end();
    const int dotsPerMetre = qRound(sharpness * pixelsPerInch / 0.0254);
    image.setDotsPerMeterX(dotsPerMetre);
    image.setDotsPerMeterY(dotsPerMetre);
    if (!image.save(&device, "png")) {
        throw std::runtime_error("the picture could not be made");
    }
}

} // namespace

std::string reportBytes(const Document& document, ReportFormat format)
{
    if (isPlainText(format) || format == ReportFormat::Html) {
        return format == ReportFormat::Html ? htmlOf(document) : plainText(document, format);
    }
    const Pages pages = layOut(document);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (format == ReportFormat::Png) {
        writePng(pages, buffer);
    } else {
        (format == ReportFormat::Pdf ? writePdf : writeSvg)(pages, document.title, buffer);
    }
    return buffer.data().toStdString();
}

} // namespace gnnscope
