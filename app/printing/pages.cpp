#include "app/printing/pages.h"

#include "app/charts/look.h"
#include "app/charts/paint.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <QFontMetricsF>

#include <QFontDatabase>

#include <algorithm>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

constexpr int wrapping = Qt::TextWordWrap;

/// Hinting would fit the letters to a screen's pixels, and space them unevenly on paper.
QFont printFont(int pixels, bool bold = false)
{
    QFont font = look::font(pixels, bold);
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

struct Text {
    Text(std::string_view words, const QFont& ownFont, Tone ownTone = Tone::Plain, Qt::Alignment side = Qt::AlignLeft)
        : text(toQt(words)), font(ownFont), tone(ownTone), flags(wrapping | side.toInt())
    {
    }

    /// A word that is too long for the line is broken.
    double fit(double width)
    {
        const auto bounds = [&] { return QFontMetricsF(font).boundingRect(QRectF(0, 0, width, 1e6), flags, text); };
        if (bounds().width() > width + 1) {
            flags = (flags & ~wrapping) | Qt::TextWrapAnywhere;
        }
        return text.isEmpty() ? 0 : bounds().height();
    }

    QString text;
    QFont font;
    Tone tone;
    int flags;
};

class Typesetter {
public:
    Typesetter(QSize size, double margin)
        : m_pages{.size = size, .strokes = {{}}}, m_margin(margin), m_width(size.width() - (2 * margin)), m_top(margin)
    {
    }

    void operator()(const Document::Heading& heading)
    {
        // It is set with the block after it, so that it never ends a page.
        m_headings.emplace_back(heading.text,
                                printFont(heading.level == 1 ? 24 : (heading.level == 2 ? 17 : 14), true));
    }

    void operator()(const Document::Paragraph& paragraph)
    {
        write({paragraph.text, printFont(paragraph.leads ? 14 : 12, paragraph.leads)}, 0, 8);
    }

    void operator()(const Document::Items& items)
    {
        for (const std::string& item : items.texts) {
            const double top = write({item, printFont(12)}, 14, 4);
            put({"•", printFont(12)}, {m_margin + 2, top, 12, 20});
        }
        m_top += 4;
    }

    void operator()(const Document::Code& code)
    {
        QFont font = printFont(11);
        font.setFamilies({QStringLiteral("Ubuntu Mono"), QStringLiteral("DejaVu Sans Mono")});
        for (const std::string_view line : split(trimmed(code.text), '\n')) {
            write({line.empty() ? " " : line, font}, 14, 0);
        }
        m_top += 10;
    }

    void operator()(const Chart& chart)
    {
        const bool drawn = !std::holds_alternative<std::monostate>(chart.drawing);
        // A drawing that is taller than a page shrinks as a whole, since its rows cannot crowd.
        constexpr double tallest = 860;
        const double wanted = drawn ? printedHeight(chart, m_width) : 60;
        const double scale = std::min(1.0, tallest / wanted);
        const double height = wanted * scale;
        Text note(chart.note, printFont(10), Tone::Quiet);
        makeRoom(24 + height + (drawn ? note.fit(m_width) + 8 : 0));
        write({captionOf(chart), printFont(12, true)}, 0, 4);
        if (drawn) {
            putDrawing(chart, wanted, scale);
        } else {
            setTable(chart.table);
        }
        m_top += 3;
        write(note, 0, 12);
    }

    /// The only block of its sheet. A height of 0 is what it needs.
    void setFigure(const Chart& chart, const FigureStyle& style, double height)
    {
        if (style.showsTitle) {
            write({captionOf(chart), printFont(12, true)}, 0, 4);
        }
        Text note(style.showsNote ? chart.note : "", printFont(10), Tone::Quiet);
        if (std::holds_alternative<std::monostate>(chart.drawing)) {
            setTable(chart.table);
        } else {
            constexpr double leastRoom = 70;
            const double room =
                height > 0 ? height - m_top - note.fit(m_width) - 3 - m_margin : printedHeight(chart, m_width);
            if (room < leastRoom || m_width < 2 * leastRoom) {
                throw InputError("the figure is too small for its text. Choose a larger size or a smaller font, or "
                                 "leave out its title and note");
            }
            putDrawing(chart, room, 1);
        }
        m_top += 3;
        write(note, 0, m_margin);
    }

    Pages numbered()
    {
        makeRoom(0);
        const std::size_t count = m_pages.strokes.size();
        for (std::size_t page = 0; page < count; ++page) {
            m_pages.strokes[page].push_back(
                strokeOf({std::format("{} of {}", page + 1, count), printFont(10), Tone::Quiet, Qt::AlignHCenter},
                         {m_margin, m_pages.size.height() - m_margin + 16, m_width, 20}));
        }
        return m_pages;
    }

    Pages cropped()
    {
        m_pages.size.setHeight(qRound(m_top));
        return m_pages;
    }

private:
    static Pages::Stroke strokeOf(const Text& text, const QRectF& place)
    {
        return [text, place](QPainter& painter) {
            painter.setFont(text.font);
            painter.setPen(look::of(text.tone));
            painter.drawText(place, text.flags | Qt::TextDontClip, text.text);
        };
    }

    void putDrawing(const Chart& chart, double height, double scale)
    {
        m_pages.strokes.back().emplace_back(
            [chart, scale, area = QRectF(m_margin / scale, m_top / scale, m_width / scale, height)](QPainter& painter) {
                painter.scale(scale, scale);
                paintChart(painter, area, chart, {.onPaper = true});
            });
        m_top += height * scale;
    }

    void put(const Text& text, const QRectF& place) { m_pages.strokes.back().push_back(strokeOf(text, place)); }
    bool fits(double height) const { return m_top + height <= m_pages.size.height() - m_margin; }

    void makeRoom(double height)
    {
        constexpr double headingGaps = 16;
        for (Text& heading : m_headings) {
            height += heading.fit(m_width) + headingGaps;
        }
        if (!fits(height) && m_top > m_margin) {
            m_pages.strokes.emplace_back();
            m_top = m_margin;
        }
        for (Text& heading : std::exchange(m_headings, {})) {
            const double own = heading.fit(m_width);
            put(heading, {m_margin, m_top + (headingGaps / 2), m_width, own});
            m_top += own + headingGaps;
        }
    }

    /// Returns where it begins.
    double write(Text text, double indent, double gap)
    {
        const double height = text.fit(m_width - indent);
        makeRoom(height);
        put(text, {m_margin + indent, m_top, m_width - indent, height});
        return std::exchange(m_top, m_top + height + gap);
    }

    /// Where the columns do not fit, the widest give way first.
    std::vector<double> widthsOf(const Table& table, std::size_t rows) const
    {
        const QFontMetricsF metrics(printFont(cellPixels));
        std::vector<double> widths(table.columns.size(), 24);
        for (std::size_t column = 0; column < widths.size(); ++column) {
            const auto widen = [&](std::string_view text) {
                widths[column] =
                    std::max(widths[column], std::min(m_width, metrics.horizontalAdvance(toQt(text)) + 12));
            };
            std::ranges::for_each(split(table.columns[column].title, ' '), widen);
            for (const Table::Row& row : std::span(table.rows).first(rows)) {
                widen(column < row.cells.size() ? row.cells[column].text : "");
            }
        }
        const auto total = [&] { return std::accumulate(widths.begin(), widths.end(), 0.0); };
        while (total() > m_width) {
            *std::ranges::max_element(widths) *= 0.98;
        }
        std::ranges::for_each(widths, [spare = (m_width - total()) /
                                               static_cast<double>(widths.size())](double& width) { width += spare; });
        return widths;
    }

    void setTable(const Table& table)
    {
        constexpr std::size_t mostRows = 120;
        const std::size_t rows = std::min(table.rows.size(), mostRows);
        const std::vector<double> widths = widthsOf(table, rows);
        std::vector<Cell> header;
        std::ranges::transform(table.columns, std::back_inserter(header),
                               [](const Table::Column& column) { return Cell{column.title, Tone::Quiet}; });
        // A header stays with its first row.
        constexpr double usualRow = 48;
        makeRoom(2 * usualRow);
        setRow(table, header, widths);
        for (const Table::Row& row : std::span(table.rows).first(rows)) {
            if (!fits(usualRow)) {
                makeRoom(usualRow);
                setRow(table, header, widths);
            }
            setRow(table, row.cells, widths);
        }
        if (rows < table.rows.size()) {
            write({formatCount(static_cast<std::int64_t>(table.rows.size() - rows), "more row") +
                       " in the HTML and CSV forms.",
                   printFont(10), Tone::Quiet},
                  0, 2);
        }
    }

    void setRow(const Table& table, const std::vector<Cell>& cells, const std::vector<double>& widths)
    {
        std::vector<Text> texts;
        double height = 0;
        for (std::size_t column = 0; column < std::min(cells.size(), widths.size()); ++column) {
            texts.emplace_back(cells[column].text, printFont(cellPixels), cells[column].tone,
                               table.columns[column].numeric ? Qt::AlignRight : Qt::AlignLeft);
            height = std::max(height, texts.back().fit(widths[column] - 8) + 6);
        }
        makeRoom(height);
        double left = m_margin;
        for (std::size_t column = 0; column < texts.size(); left += widths[column++]) {
            put(texts[column], {left + 4, m_top + 3, widths[column] - 8, height});
        }
        m_top += height;
        m_pages.strokes.back().emplace_back(
            [rule = QLineF(m_margin, m_top, m_margin + m_width, m_top)](QPainter& painter) {
                painter.setPen(QPen(QColor(look::theme().border), 0.6));
                painter.drawLine(rule);
            });
    }

    static constexpr int cellPixels = 11;

    Pages m_pages;
    double m_margin;
    double m_width;
    double m_top;
    std::vector<Text> m_headings;
};

Pages layOutFigure(const Chart& chart, const FigureStyle& style)
{
    const QString family = toQt(style.font);
    if (!family.isEmpty() && !QFontDatabase::hasFamily(family)) {
        std::vector<std::string> known;
        std::ranges::transform(QFontDatabase::families(), std::back_inserter(known), &QString::toStdString);
        throw InputError(unknownName("font", style.font, known));
    }
    const look::OnPaper light(family);
    // Charts write their labels 12 pixels high, which is 9 points. The whole sheet is scaled to give them their size.
    const bool plain = std::holds_alternative<Bars>(chart.drawing) || std::holds_alternative<Lines>(chart.drawing);
    const double usualPoints = plain ? 8 : 6;
    const double scale = (style.fontPoints > 0 ? style.fontPoints : usualPoints) / 9;
    const int width = qRound(style.widthInches * pixelsPerInch / scale);
    Typesetter sheet({width, 1 << 20}, 6);
    sheet.setFigure(chart, style, style.heightInches * pixelsPerInch / scale);
    Pages pages = sheet.cropped();
    pages.scale = style.widthInches * pixelsPerInch / width;
    pages.font = family;
    return pages;
}

} // namespace

void Pages::paint(QPainter& painter, std::size_t page) const
{
    const look::OnPaper light(font);
    painter.fillRect(QRect({}, size), look::ground());
    for (const Stroke& stroke : strokes.at(page)) {
        painter.save();
        stroke(painter);
        painter.restore();
    }
}

Pages layOut(const Document& document)
{
    if (const Chart* chart = document.loneChart()) {
        return layOutFigure(*chart, document.figure);
    }
    Typesetter typesetter({794, 1123}, 60);
    typesetter(Document::Heading{document.title, 1});
    std::ranges::for_each(document.blocks, [&](const Document::Block& block) { std::visit(typesetter, block); });
    return typesetter.numbered();
}

} // namespace gnnscope
