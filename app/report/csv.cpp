#include "app/report/text_formats.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <set>

namespace gnnscope {
namespace {

std::string lineOf(std::vector<std::string> fields)
{
    for (std::string& field : fields) {
        field = spreadsheetText(field);
        // Some spreadsheets part fields at semicolons or tabs.
        if (field.find_first_of(",;\t\"\r\n") != std::string::npos) {
            field = std::format("\"{}\"", replaced(field, "\"", "\"\""));
        }
    }
    return joined(fields, ",") + "\r\n";
}

/// Of a cell such as "4.12 µs" or "1.20× slower", in one unit for each kind. Both are empty if it is no one number.
std::pair<std::string, std::string> numberIn(const std::string& cell)
{
    static const std::map<std::string_view, std::pair<double, std::string_view>> units{{"", {1, ""}},
                                                                                       {"k", {1e3, ""}},
                                                                                       {"M", {1e6, ""}},
                                                                                       {"G", {1e9, ""}},
                                                                                       {"ns", {1e-6, "ms"}},
                                                                                       {"µs", {1e-3, "ms"}},
                                                                                       {"ms", {1, "ms"}},
                                                                                       {"s", {1e3, "ms"}},
                                                                                       {"B", {1, "bytes"}},
                                                                                       {"KiB", {0x1p10, "bytes"}},
                                                                                       {"MiB", {0x1p20, "bytes"}},
                                                                                       {"GiB", {0x1p30, "bytes"}},
                                                                                       {"%", {0.01, "share"}},
                                                                                       {"×", {1, "ratio"}},
                                                                                       {"× faster", {1, "ratio"}},
                                                                                       {"× slower", {1, "ratio"}},
                                                                                       {"× inconclusive", {1, "ratio"}},
                                                                                       {"GFLOP/s", {1, "GFLOP/s"}},
                                                                                       {"FLOPs", {1, "FLOPs"}},
                                                                                       {"k FLOPs", {1e3, "FLOPs"}},
                                                                                       {"M FLOPs", {1e6, "FLOPs"}},
                                                                                       {"G FLOPs", {1e9, "FLOPs"}}};
    const std::string text = replaced(replaced(replaced(cell, ",", ""), "−", "-"), "≈ ", "");
    const std::size_t end = std::min(text.find_first_not_of("+-.0123456789"), text.size());
    const std::optional<double> number = parseNumber<double>(text.substr(0, end));
    const auto unit = units.find(trimmed(std::string_view(text).substr(end)));
    if (!number || unit == units.end()) {
        return {};
    }
    return {std::format("{:.12g}", unit->first == "× slower" ? 1 / *number : *number * unit->second.first),
            std::string(unit->second.second)};
}

std::string wide(const Table& table)
{
    std::vector<std::string> fields;
    std::ranges::transform(table.columns, std::back_inserter(fields), &Table::Column::title);
    std::string text = lineOf(fields);
    for (const Table::Row& row : table.rows) {
        std::ranges::fill(std::ranges::transform(row.cells, fields.begin(), &Cell::text).out, fields.end(), "");
        text += lineOf(fields);
    }
    return text;
}

} // namespace

std::string spreadsheetText(const std::string& text)
{
    const bool runs = trimmed(text).find_first_of("=+-@") == 0 && !parseNumber<double>(text);
    return runs ? "'" + text : text;
}

std::string dataCsvOf(const Table& table)
{
    Table plain;
    plain.rows.resize(table.rows.size());
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const auto textAt = [&](std::size_t row) {
            return column < table.rows[row].cells.size() ? table.rows[row].cells[column].text : "";
        };
        std::vector<std::pair<std::string, std::string>> numbers;
        std::set<std::string> units;
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            if (const auto& [number, unit] = numbers.emplace_back(numberIn(textAt(row)));
                !number.empty() && table.columns[column].numeric) {
                units.insert(unit);
            }
        }
        // A column of several kinds of numbers keeps its text, and one of intervals is no one number.
        const bool converts = units.size() == 1;
        plain.columns.push_back(
            {table.columns[column].title + (converts && !units.begin()->empty() ? " (" + *units.begin() + ")" : "")});
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            plain.rows[row].cells.push_back({converts ? numbers[row].first : textAt(row)});
        }
    }
    return wide(plain);
}

std::string csvOf(const Document& document)
{
    if (const Chart* lone = document.loneChart()) {
        return wide(lone->table);
    }
    std::string text = lineOf({"part", "table", "source", "row", "label", "column", "text", "number", "unit"});
    std::string part = document.title;
    for (const Document::Block& block : document.blocks) {
        if (const auto* heading = std::get_if<Document::Heading>(&block); heading != nullptr && heading->level == 2) {
            part = heading->text;
        }
        const auto* chart = std::get_if<Chart>(&block);
        for (std::size_t row = 0; chart != nullptr && row < chart->table.rows.size(); ++row) {
            const std::vector<Cell>& cells = chart->table.rows[row].cells;
            for (std::size_t column = 1; column < cells.size(); ++column) {
                const auto [number, unit] = numberIn(cells[column].text);
                text += lineOf({part, chart->title, sourcesText(*chart), std::to_string(row + 1), cells.front().text,
                                chart->table.columns[column].title, cells[column].text, number, unit});
            }
        }
    }
    return text;
}

} // namespace gnnscope
