// A workbook is a zip archive of XML. FreeXL would read it too, but silently loses the texts that stand in the cells
// themselves, which is how openpyxl writes a header.
#include "engine/formats/tables/workbook.h"

#include "engine/formats/bytes/input.h"
#include "engine/formats/reading.h"
#include "engine/formats/text/xml_file.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

namespace gnnscope {
namespace {

constexpr int mostSheetColumns = 16'384;
constexpr int mostSheetRows = 1 << 20;

/// A text may be in several pieces, each with a font of its own.
std::string textIn(const pugi::xml_node& item)
{
    std::string text = item.child_value("t");
    for (const pugi::xml_node& piece : item.children("r")) {
        text += piece.child_value("t");
    }
    return text;
}

/// From 0, of a place such as AB12. Negative if there is none.
int columnOf(std::string_view place)
{
    int number = 0;
    for (const char letter : place.substr(0, std::min<std::size_t>(3, place.find_first_of("0123456789")))) {
        number = (26 * number) + (letter - 'A' + 1);
    }
    return std::min(number, mostSheetColumns) - 1;
}

class Workbook {
public:
    explicit Workbook(const Location& file) : m_file(file), m_parts(filesIn(file))
    {
        for (const pugi::xml_node& item : load("sharedStrings.xml").children("si")) {
            m_texts.push_back(textIn(item));
        }
        readStyles();
    }

    MadeTable sheet(std::vector<std::string>& notes)
    {
        MadeTable table;
        int rows = 0;
        for (const pugi::xml_node& row : load(chooseSheet(notes)).child("sheetData").children("row")) {
            // Empty rows are not stored, and messages count them.
            const int number = std::max(std::min(row.attribute("r").as_int(), mostSheetRows), rows + 1);
            table.text.append(number - 1 - std::exchange(rows, number), '\n');
            std::vector<std::string> cells;
            for (const pugi::xml_node& cell : row.children("c")) {
                cells.resize(std::max<std::ptrdiff_t>(std::ssize(cells), columnOf(cell.attribute("r").value())));
                cells.push_back(textOf(cell));
            }
            const std::size_t room = table.text.capacity();
            table.addRow(cells);
            if (table.text.capacity() > room) {
                requireMemory(m_file.text(), 2.0 * static_cast<double>(table.text.capacity()));
            }
        }
        return table;
    }

private:
    /// The root of a file under xl/, which is valid until the next call. It is empty if there is no such file.
    pugi::xml_node load(const std::string& name)
    {
        m_document.reset();
        const auto part =
            std::ranges::find(m_parts, "xl/" + name, [](const Location& each) { return each.entries.back(); });
        if (part != m_parts.end()) {
            loadXml(*part, "workbook", m_document);
        }
        return m_document.document_element();
    }

    /// A date is a number of days, and only its style says that it is one.
    void readStyles()
    {
        const pugi::xml_node styles = load("styles.xml");
        std::set dateFormats{14, 15, 16, 17, 22};
        for (const pugi::xml_node& format : styles.child("numFmts").children()) {
            if (const std::string code = lowercase(format.attribute("formatCode").value());
                code.find("yy") != std::string::npos) {
                dateFormats.insert(format.attribute("numFmtId").as_int());
            }
        }
        for (const pugi::xml_node& style : styles.child("cellXfs").children()) {
            m_isDateStyle.push_back(dateFormats.contains(style.attribute("numFmtId").as_int()));
        }
    }

    std::string chooseSheet(std::vector<std::string>& notes)
    {
        const pugi::xml_node book = load("workbook.xml");
        m_countsFrom1904 = book.child("workbookPr").attribute("date1904").as_bool();
        pugi::xml_node chosen = book.child("sheets").first_child();
        std::vector<std::string> others;
        for (const pugi::xml_node& sheet : book.child("sheets").children()) {
            chosen = lowercase(others.emplace_back(sheet.attribute("name").value())) == "edges" ? sheet : chosen;
        }
        if (const std::string name = chosen.attribute("name").value();
            std::erase(others, name) > 0 && !others.empty()) {
            notes.push_back(
                std::format("The sheet {} is read. These are not used: {}.", inQuotes(name), someOf(others)));
        }
        const std::string id = chosen.attribute("r:id").value();
        const std::string target = load("_rels/workbook.xml.rels")
                                       .find_child_by_attribute("Id", id.c_str())
                                       .attribute("Target")
                                       .as_string("worksheets/sheet1.xml");
        return replaced(target, "/xl/", "");
    }

    std::string textOf(const pugi::xml_node& cell) const
    {
        const std::string_view type = cell.attribute("t").as_string("n");
        std::string value = cell.child_value("v");
        if (type == "inlineStr") {
            return textIn(cell.child("is"));
        }
        if (type == "s") {
            const std::size_t index = parseNumber<std::size_t>(value).value_or(SIZE_MAX);
            return index < m_texts.size() ? m_texts[index]
                                          : throw m_file.error("damaged: a cell refers to a text that it lacks");
        }
        constexpr double lastDay = 2'958'465;
        const double days = parseNumber<double>(value).value_or(-1);
        const unsigned style = cell.attribute("s").as_uint();
        const bool isDate =
            type == "n" && style < m_isDateStyle.size() && m_isDateStyle[style] && days >= 0 && days <= lastDay;
        if (!isDate) {
            return value;
        }
        const double sinceUnixEpoch = days - (m_countsFrom1904 ? 24'107 : 25'569);
        const double milliseconds = std::round(sinceUnixEpoch * 86'400'000);
        const double seconds = std::floor(milliseconds / 1000);
        return std::format("{}.{:03}", formatUtc(std::llround(seconds)), std::llround(milliseconds - (1000 * seconds)));
    }

    const Location& m_file;
    std::vector<Location> m_parts;
    pugi::xml_document m_document;
    std::vector<std::string> m_texts;
    std::vector<bool> m_isDateStyle;
    bool m_countsFrom1904 = false;
};

} // namespace

bool isWorkbook(const Location& file)
{
    return Input(file).isArchive() && std::ranges::any_of(filesIn(file), [](const Location& part) {
               return part.entries.back() == "xl/workbook.xml";
           });
}

MadeTable readSheet(const Location& file, std::vector<std::string>& notes)
{
    return Workbook(file).sheet(notes);
}

} // namespace gnnscope
