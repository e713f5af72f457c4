#include "app/report/text_formats.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

std::string escapedLetter(std::string_view letter)
{
    static const std::map<std::string_view, std::string_view> commands{{"\\", "\\textbackslash{}"},
                                                                       {"^", "\\textasciicircum{}"},
                                                                       {"~", "\\textasciitilde{}"},
                                                                       {"[", "{[}"},
                                                                       {"]", "{]}"},
                                                                       {"*", "{*}"},
                                                                       {"-", "{-}"},
                                                                       {"'", "\\textquotesingle{}"},
                                                                       {"`", "\\textasciigrave{}"},
                                                                       {",", ",\\allowbreak{}"},
                                                                       {"/", "/\\allowbreak{}"},
                                                                       {"×", "$\\times$"},
                                                                       {"−", "$-$"},
                                                                       {"±", "$\\pm$"},
                                                                       {"µ", "\\textmu{}"},
                                                                       {"·", "$\\cdot$"},
                                                                       {"…", "\\dots{}"},
                                                                       {"→", "$\\to$"},
                                                                       {"≤", "$\\le$"},
                                                                       {"≥", "$\\ge$"},
                                                                       {"–", "--"},
                                                                       {"’", "'"}};
    const auto lead = static_cast<unsigned char>(letter.front());
    if (const auto found = commands.find(letter); found != commands.end()) {
        return std::string(found->second);
    }
    if (letter.find_first_of("#$%&_{}") == 0) {
        return "\\" + std::string(letter);
    }
    if (lead < 0x7f || (lead == 0xc3 && letter.size() == 2)) {
        return lead < ' ' ? " " : std::string(letter);
    }
    // pdflatex stops at a letter beyond those of western Europe, so its number stands for it.
    unsigned code = lead & (0x7fU >> letter.size());
    std::ranges::for_each(letter.substr(1), [&](unsigned char byte) { code = (code << 6) | (byte & 0x3fU); });
    return std::format("(U+{:04X})", code);
}

std::string escapeLatex(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        std::size_t length = 1;
        while (static_cast<unsigned char>(text.front()) >= 0xc0 && length < std::min<std::size_t>(4, text.size()) &&
               (text[length] & 0xc0) == 0x80) {
            ++length;
        }
        result += escapedLetter(text.substr(0, length));
        text.remove_prefix(length);
    }
    return result;
}

/// Long text wraps within a share of the line that follows its length.
std::string columnsOf(const Table& table)
{
    constexpr double lettersInLine = 125;
    std::vector<double> lengths(table.columns.size(), 9);
    double total = 0;
    for (std::size_t column = 0; column < lengths.size(); ++column) {
        for (const Table::Row& row : table.rows) {
            lengths[column] =
                std::clamp(column < row.cells.size() ? static_cast<double>(row.cells[column].text.size()) : 0,
                           lengths[column], 60.0);
        }
        lengths[column] += 3;
        total += lengths[column];
    }
    std::string text;
    for (std::size_t column = 0; column < lengths.size(); ++column) {
        text += std::format(R"(>{{\ragged{}\arraybackslash}}p{{\dimexpr {:.3f}\linewidth-2\tabcolsep}})",
                            table.columns[column].numeric ? "left" : "right",
                            lengths[column] / std::max(total, lettersInLine * 0.7));
    }
    return text;
}

std::string latexTable(const Chart& chart)
{
    const auto lineOf = [](const auto& items, auto member) {
        std::vector<std::string> cells;
        std::ranges::transform(items, std::back_inserter(cells), escapeLatex, member);
        return joined(cells, " & ") + " \\\\\n";
    };
    std::string text =
        std::format("{{\\footnotesize\n\\begin{{longtable}}{{{}}}\n\\caption{{{}. {}}} \\\\\n\\toprule\n{}\\midrule\n",
                    columnsOf(chart.table), escapeLatex(captionOf(chart)), escapeLatex(chart.note),
                    lineOf(chart.table.columns, &Table::Column::title));
    std::ranges::for_each(chart.table.rows, [&](const Table::Row& row) { text += lineOf(row.cells, &Cell::text); });
    return text + "\\bottomrule\n\\end{longtable}}\n";
}

} // namespace

std::string latexOf(const Document& document)
{
    const EachOf write{
        [](const Document::Heading& heading) {
            return std::format("\\{}section*{{{}}}\n", heading.level > 2 ? "sub" : "", escapeLatex(heading.text));
        },
        [](const Document::Paragraph& paragraph) {
            return std::format("{{{}{}}}\n", paragraph.leads ? "\\bfseries " : "", escapeLatex(paragraph.text));
        },
        [](const Document::Items& items) {
            std::string text = "\\begin{itemize}\n";
            std::ranges::for_each(
                items.texts, [&](const std::string& item) { text += std::format("\\item {}\n", escapeLatex(item)); });
            return text + "\\end{itemize}\n";
        },
        [](const Document::Code& code) {
            // Not verbatim, which the text itself could end.
            std::string text = "\\begin{flushleft}\\ttfamily\\small\n";
            for (const std::string_view line : split(trimmed(code.text), '\n')) {
                text += std::format("\\hspace*{{{}ex}}{}\\par\n", std::min(line.find_first_not_of(' '), line.size()),
                                    escapeLatex(line));
            }
            return text + "\\end{flushleft}\n";
        },
        [](const Chart& chart) { return chart.table.rows.empty() ? std::string() : latexTable(chart); }};
    std::string text = std::format(R"(\documentclass{{article}}
\usepackage[T1]{{fontenc}}
\usepackage[a4paper,margin=2cm]{{geometry}}
\usepackage{{array,booktabs,longtable}}
\setlength{{\LTcapwidth}}{{\linewidth}}
\begin{{document}}
{{\noindent\LARGE {}\par}}\bigskip
)",
                                   escapeLatex(document.title));
    std::ranges::for_each(document.blocks,
                          [&](const Document::Block& block) { text += "\n" + std::visit(write, block); });
    return text + "\n\\end{document}\n";
}

} // namespace gnnscope
