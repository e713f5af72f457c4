#include "app/printing/html.h"

#include "app/charts/look.h"
#include "app/charts/paint.h"
#include "resources/resources.h"

#include <QBuffer>
#include <QSvgGenerator>

#include <algorithm>
#include <array>
#include <format>

namespace gnnscope {
namespace {

std::string escaped(std::string_view text)
{
    return toQt(text).toHtmlEscaped().toStdString();
}

std::string element(std::string_view tag, std::string_view text)
{
    return std::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

std::string titleAttribute(const std::string& tip)
{
    return tip.empty() ? "" : std::format(" title=\"{}\"", escaped(tip));
}

std::string tableHtml(const Table& table)
{
    constexpr std::array tones{"", " quiet", " good", " bad"};
    const auto alignment = [&](std::size_t column) { return table.columns[column].numeric ? "number" : "text"; };
    std::string html = "<div class=\"scrolls\"><table>\n<tr>";
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        html += std::format("<th class=\"{}\"{}>{}</th>", alignment(column), titleAttribute(table.columns[column].tip),
                            escaped(table.columns[column].title));
    }
    for (const Table::Row& row : table.rows) {
        html += "</tr>\n<tr>";
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const Cell& cell = row.cells[column];
            html += std::format("<td class=\"{}{}\"{}>{}</td>", alignment(column),
                                tones.at(static_cast<std::size_t>(cell.tone)), titleAttribute(cell.tip),
                                escaped(cell.text));
        }
    }
    return html + "</tr>\n</table></div>\n";
}

std::string svgOf(const Chart& chart)
{
    constexpr int width = 860;
    const QRect area(0, 0, width, printedHeight(chart, width) + 30);
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setViewBox(area);
    generator.setTitle(toQt(chart.title));
    generator.setDescription(toQt(chart.note));
    QPainter painter(&generator);
    paintChart(painter, area, chart);
    painter.end();
    const std::string document = buffer.data().toStdString();
    return document.substr(document.find("<svg"));
}

std::string sectionHtml(const Chart& chart)
{
    const std::string sources = chart.sources.empty() ? "" : std::format(" <small>{}</small>", sourcesText(chart));
    std::string html = std::format("<section>\n<h3>{}{}</h3>\n", escaped(chart.title), sources);
    if (std::holds_alternative<std::monostate>(chart.drawing)) {
        html += tableHtml(chart.table);
    } else {
        html += svgOf(chart) + "<details><summary>Table</summary>\n" + tableHtml(chart.table) + "</details>\n";
    }
    return html + (chart.note.empty() ? "" : element("footer", chart.note)) + "</section>\n";
}

std::string listHtml(const std::vector<std::string>& items)
{
    std::string html;
    for (const std::string& item : items) {
        html += element("li", item);
    }
    return items.empty() ? "" : "<ul>\n" + html + "</ul>\n";
}

} // namespace

std::string htmlOf(const Document& document)
{
    const look::OnPaper light;
    std::string html = "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n";
    html += element("title", document.title + " · gnnscope");
    html += std::format("<style>\n{}</style>\n</head>\n<body>\n", embeddedResources().at("report.css"));
    html += element("h1", document.title);
    const EachOf write{
        [](const Document::Heading& heading) { return element(std::format("h{}", heading.level), heading.text); },
        [](const Document::Paragraph& paragraph) {
            return std::format("<p{}>{}</p>\n", paragraph.leads ? " class=\"leads\"" : "", escaped(paragraph.text));
        },
        [](const Document::Items& items) { return listHtml(items.texts); },
        [](const Document::Code& code) { return element("pre", code.text); },
        [](const Chart& chart) { return sectionHtml(chart); }};
    std::ranges::for_each(document.blocks, [&](const Document::Block& block) { html += std::visit(write, block); });
    return html + "</body>\n</html>\n";
}

} // namespace gnnscope
