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

constexpr int pixelsPerInch = 96;

void writePdf(const Pages& pages, const std::string& title, QIODevice& device)
{
    QPdfWriter writer(&device);
    writer.setTitle(toQt(title));
    writer.setCreator(toQt("gnnscope " GNNSCOPE_VERSION));
    writer.setResolution(pixelsPerInch);
    writer.setPageSize(QPageSize(QSizeF(pages.size) / pixelsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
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
    generator.setSize(pages.size);
    generator.setViewBox(QRect({}, pages.size));
    generator.setTitle(toQt(title));
    QPainter painter(&generator);
    pages.paint(painter, 0);
}

void writePng(const Pages& pages, QIODevice& device)
{
    constexpr int sharpness = 4;
    QImage image(pages.size * sharpness, QImage::Format_RGB32);
    image.setDevicePixelRatio(sharpness);
    QPainter painter(&image);
    pages.paint(painter, 0);
    painter.end();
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
