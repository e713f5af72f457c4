#include "app/report/text_formats.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

std::string escapeMarkdown(std::string_view given)
{
    const std::string_view text = trimmed(given);
    std::string result;
    bool onlyDigits = true;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const char letter = text[index];
        const std::string_view rest = text.substr(index + 1);
        const bool beginsList = onlyDigits && (index == 0 ? letter == '-' || letter == '+' || letter == '='
                                                          : (letter == '.' || letter == ')') && rest.starts_with(' '));
        const bool beginsLink = (letter == ':' && rest.starts_with("//")) || (letter == '.' && result.ends_with("www"));
        if (beginsList || beginsLink || std::string_view("\\`*_[]<>|#~&$@").find(letter) != std::string::npos) {
            result += '\\';
        }
        result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
        onlyDigits = onlyDigits && letter >= '0' && letter <= '9';
    }
    return result;
}

std::string markdownTable(const Table& table)
{
    std::string text = "|";
    std::string rule = "|";
    for (const Table::Column& column : table.columns) {
        text += std::format(" {} |", escapeMarkdown(column.title));
        rule += column.numeric ? "--:|" : "---|";
    }
    text += "\n" + rule + "\n";
    for (const Table::Row& row : table.rows) {
        text += '|';
        std::ranges::for_each(row.cells,
                              [&](const Cell& cell) { text += std::format(" {} |", escapeMarkdown(cell.text)); });
        text += '\n';
    }
    return text;
}

} // namespace

std::string markdownOf(const Document& document)
{
    const EachOf write{
        [](const Document::Heading& heading) {
            return std::format("{} {}\n", std::string(heading.level, '#'), escapeMarkdown(heading.text));
        },
        [](const Document::Paragraph& paragraph) {
            return std::format("{0}{1}{0}\n", paragraph.leads ? "**" : "", escapeMarkdown(paragraph.text));
        },
        [](const Document::Items& items) {
            std::string text;
            std::ranges::for_each(
                items.texts, [&](const std::string& item) { text += std::format("- {}\n", escapeMarkdown(item)); });
            return text;
        },
        [](const Document::Code& code) {
            std::string fence = "```";
            while (code.text.find(fence) != std::string::npos) {
                fence += fence;
            }
            return std::format("{0}\n{1}\n{0}\n", fence, trimmed(code.text));
        },
        [](const Chart& chart) {
            return chart.table.rows.empty()
                       ? std::string()
                       : std::format("**{}**\n\n{}{}", escapeMarkdown(captionOf(chart)), markdownTable(chart.table),
                                     chart.note.empty() ? "" : "\n" + escapeMarkdown(chart.note) + "\n");
        }};
    std::string text = write(Document::Heading{document.title, 1});
    std::ranges::for_each(document.blocks,
                          [&](const Document::Block& block) { text += "\n" + std::visit(write, block); });
    return text;
}

} // namespace gnnscope
